"""Reads and checks every circuit of a batch before any work starts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from qiskit import QuantumCircuit

from qutuner.circuits.read import Source, read_circuit
from qutuner.circuits.sizes import lowered_size
from qutuner.errors import InputError
from qutuner.problem import Problem

_SHOWN = 5
_SETTING_UP = 300  # Gates. What a circuit costs however small it is.


@dataclass(frozen=True)
class Member:
    label: str
    source: Source
    problem: Problem
    size: int

    def error(self, cause: object) -> InputError:
        return InputError(f"{self.label}: {str(cause).removeprefix(f'{self.source.name}: ')}")


def members_of(circuits: Any, pose: Callable[[Source], Problem]) -> list[Member]:
    """Raises one `InputError` for all the bad circuits."""
    if isinstance(circuits, str | bytes | Mapping | QuantumCircuit) or not isinstance(circuits, Iterable):
        raise InputError(f"circuits must be a list, not a {type(circuits).__name__}. For one, use tune.")
    members, faults = [], dict[str, list[str]]()
    for index, circuit in enumerate(circuits):
        name = getattr(circuit, "name", None)
        label = name if isinstance(circuit, Source) else f"circuits[{index}]" + (f" ({name})" if name else "")
        try:
            source = read_circuit(circuit)
            size = _SETTING_UP + lowered_size(source.circuit, source.name)
            members.append(Member(str(label), source, pose(source), size))
        except InputError as error:
            faults.setdefault(str(error).removeprefix(f"{name}: "), []).append(str(label))
    if faults:
        raise InputError(summary(faults))
    return members


def summary(faults: Mapping[str, list[str]]) -> str:
    """The first few causes, each with the first few circuits that have it."""

    def some(texts: list[str], joint: str, more: str) -> str:
        rest = len(texts) - _SHOWN
        return joint.join(texts[:_SHOWN]) + (more.format(rest) if rest > 0 else "")

    lines = [f"{some(labels, ', ', ' and {:,} more')}: {cause}" for cause, labels in faults.items()]
    return some(lines, " ", " There are {:,} more faults.")
