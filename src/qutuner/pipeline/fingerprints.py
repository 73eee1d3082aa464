"""Digests of what a circuit does, whatever its formatting, register names or order of independent gates."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from qiskit import QuantumCircuit
from qiskit.circuit.library import get_standard_gate_name_mapping

_SYNONYMS = {"u1": "rz", "p": "rz", "u3": "u", "cu1": "cp"}
_DISTINCTIVE = 8  # Unrelated circuits with fewer two-qubit gates than this share their pattern by chance.

Step = tuple[str, tuple[str, ...], tuple[int, ...]]


@dataclass(frozen=True)
class Fingerprint:
    """`identity` is equal for duplicates. Circuits that share any of `likeness` are too alike to test on."""

    identity: str
    likeness: frozenset[str]
    two_qubit: int  # Once every gate is written with CX.


def fingerprint_of(circuit: QuantumCircuit) -> Fingerprint:
    """The likeness ignores measurements and barriers, and on its second count angles and gate set too."""
    steps = list(_inlined(circuit, range(circuit.num_qubits)))
    gates = [step for step in steps if step[0] not in ("measure", "barrier")]
    pattern: list[Step] = [
        ("", (), tuple(sorted((wires[first], wires[second]))))
        for name, _, wires in gates
        for first, second in _pairs_of(name)
    ]
    likeness = {_digest(gates), *([_digest(pattern)] if len(pattern) >= _DISTINCTIVE else [])}
    return Fingerprint(_digest(steps), frozenset(likeness), len(pattern))


def _inlined(circuit: QuantumCircuit, wires: Sequence[int]) -> Iterator[Step]:
    wire_of = dict(zip(circuit.qubits, wires, strict=True))
    for step in circuit.data:
        on = tuple(wire_of[qubit] for qubit in step.qubits)
        if step.is_control_flow():
            yield step.name, (), on
            for block in step.operation.blocks:
                yield from _inlined(block, on)
        elif (
            not step.is_standard_gate() and (body := getattr(step.operation, "definition", None)) is not None
        ):
            yield from _inlined(body, on)
        else:
            yield _SYNONYMS.get(step.name, step.name), tuple(map(_angle, step.params)), on


def _angle(value: Any) -> str:
    return f"{round(value, 5) + 0.0:.5f}" if isinstance(value, float | int) else str(value)


@cache
def _pairs_of(name: str) -> tuple[tuple[int, int], ...]:
    """Where a standard gate has its CX gates."""
    gate = get_standard_gate_name_mapping().get(name)
    if gate is None or gate.num_qubits < 2:
        return ()
    if name == "cx":
        return ((0, 1),)
    parts = _inlined(gate.definition, range(gate.num_qubits))
    return tuple((on[first], on[second]) for part, _, on in parts for first, second in _pairs_of(part))


def _digest(steps: Iterable[Step]) -> str:
    by_wire = defaultdict(list)
    for step in steps:
        for wire in step[2]:
            by_wire[wire].append(step)
    return hashlib.sha256(repr(sorted(by_wire.items())).encode()).hexdigest()[:16]
