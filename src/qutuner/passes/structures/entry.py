"""What a structural step is: a function that finds parts of a circuit and offers substitutes for them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar
from weakref import ref

from qiskit import QuantumCircuit

from qutuner.circuits.certificate import Substitution
from qutuner.passes.catalogue import hardware_for
from qutuner.passes.entry import CatalogueEntry, PassContext, Setting, Stage

_Found = TypeVar("_Found")


def structure_entry(
    name: str,
    find: Callable[..., Iterable[Substitution]],
    summary: str,
    seconds_per_gate: float,
    suits: Callable[[QuantumCircuit], bool],
    **settings: Setting,
) -> CatalogueEntry:
    """`find` takes the context, the circuit and each setting by its name. Its parts must not overlap."""

    def build(context: PassContext, **values: Any) -> Callable[[QuantumCircuit], Iterable[Substitution]]:
        return partial(find, context, **values)

    return CatalogueEntry(
        name,
        build,
        frozenset({Stage.BEFORE}),
        summary=summary,
        seeded=False,
        seconds_per_gate=seconds_per_gate,
        parameters=settings,
        suits=suits,
    )


def shared_look(look: Callable[[QuantumCircuit], _Found]) -> Callable[[QuantumCircuit], _Found]:
    """For a look that several steps take in a row. It keeps its answer for the last circuit."""
    last: tuple[ref[QuantumCircuit], _Found] | None = None

    def remembering(circuit: QuantumCircuit) -> _Found:
        nonlocal last
        if (known := last) is None or known[0]() is not circuit:
            known = last = ref(circuit), look(circuit)
        return known[1]

    return remembering


def spare_qubits(context: PassContext, circuit: QuantumCircuit) -> int:
    """How many may be borrowed in |0>. A pinned layout is for composing, so the others may be in use."""
    if context.initial_layout is not None:
        return 0
    return max(0, len(hardware_for(context, circuit.num_qubits).coupling().sites) - circuit.num_qubits)
