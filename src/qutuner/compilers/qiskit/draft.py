"""A circuit between two passes, and how Qiskit's layout properties fold into it."""

from __future__ import annotations

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import lru_cache
from operator import attrgetter
from typing import Any, ClassVar

from qiskit import QuantumCircuit, QuantumRegister
from qiskit.circuit import Qubit
from qiskit.converters import circuit_to_dag, dag_to_circuit
from qiskit.dagcircuit import DAGCircuit
from qiskit.passmanager import PassManagerState, PropertySet, Task, WorkflowStatus
from qiskit.transpiler import Layout, TranspileLayout
from qiskit.transpiler.passes import ApplyLayout

from qutuner.circuits.cost import Cost
from qutuner.circuits.placed import Placed
from qutuner.circuits.qiskit_internals import circuit_sharing
from qutuner.circuits.tolerance import ROUNDED, SPENDABLE
from qutuner.compilers.qiskit.barriers import forgetting_at_barriers
from qutuner.compilers.qiskit.comparing import is_unchanged
from qutuner.compilers.qiskit.directions import minding_variables
from qutuner.compilers.qiskit.flows import with_each_pass
from qutuner.compilers.qiskit.free_angles import FreeAngles
from qutuner.compilers.qiskit.rounding import (
    TOO_MUCH_ROUNDING,
    WITHHELD,
    guarded,
    matrix_rounding,
    with_exact_matrices,
)


@dataclass(frozen=True, eq=False)
class Given:
    """The source, before any step has needed it as a graph."""

    circuit: QuantumCircuit
    angles: FreeAngles
    rounded: float
    withheld: str = ""
    size: int = 0
    is_compact: ClassVar[bool] = True

    @classmethod
    def of(cls, circuit: QuantumCircuit, rounded: float = 0.0) -> Given:
        """Its matrices are paid for now, or written out exactly if that would take too much."""
        angles = FreeAngles.of(circuit)
        if (total := rounded + matrix_rounding(circuit)) <= SPENDABLE:
            return cls(circuit, angles, total)
        return cls(with_exact_matrices(circuit), angles, rounded, TOO_MUCH_ROUNDING)

    @property
    def starts(self) -> tuple[int, ...]:
        return tuple(range(self.circuit.num_qubits))

    def signature(self) -> int:
        return id(self)

    def same_as(self, other: object) -> bool:
        return self is other

    def placed(self, width: int) -> Placed:
        return Placed(self.circuit, self.starts, self.starts)

    def draft(self) -> Draft:
        return Draft(
            circuit_to_dag(self.circuit), self.starts, self.starts, self.angles, self.rounded, self.withheld
        )


@dataclass(frozen=True, eq=False)
class Draft:
    """Qubit `i` enters on wire `starts[i]` and leaves on `ends[i]`: the source's qubits, then ancillas.

    Drafts are shared between recipes, so nothing may change `dag` in place.
    """

    is_compact: ClassVar[bool] = False

    dag: DAGCircuit
    starts: tuple[int, ...]
    ends: tuple[int, ...]
    angles: FreeAngles = field(default_factory=FreeAngles)
    rounded: float = 0.0  # A bound on the distance from the source.
    withheld: str = ""  # Why one of Qiskit's passes was held back, if one was.
    dead_baseline: Cost | None = None  # What level 3 costs, if it was routed again to avoid a dead coupler.
    is_untranslated: bool = False  # Routed in the native form, and not yet seen by the device's translation.

    @classmethod
    def of(cls, circuit: QuantumCircuit, rounded: float = 0.0) -> Draft:
        return Given.of(circuit, rounded).draft()

    @property
    def size(self) -> int:
        return sum(self.dag.count_ops(recurse=False).values())

    def signature(self) -> tuple[object, ...]:
        return (frozenset(self.dag.count_ops(recurse=False).items()), self.starts, self.ends)

    def same_as(self, other: Any) -> bool:
        facts = attrgetter("angles", "rounded", "withheld", "dead_baseline", "is_untranslated")
        return facts(self) == facts(other) and is_unchanged(self.dag, other.dag)

    def canonical(self) -> Draft:
        """The same circuit with its graph rebuilt in a fixed order, so that equal circuits compare equal."""
        return replace(self, dag=circuit_to_dag(circuit_sharing(self.dag), copy_operations=False))

    def run(self, task: Task, *, routed: bool = False) -> Draft:
        """Run a pass or flow controller on a copy, with a fresh property set and within the error budget."""
        indices, layout = _trivial(tuple(self.dag.qubits))
        trivial = layout.copy() if routed else None  # A pass after routing expects some layout.
        properties = PropertySet(
            original_qubit_indices=dict(indices), num_input_qubits=len(self.starts), layout=trivial
        )
        properties.update({ROUNDED: self.rounded, WITHHELD: self.withheld})
        state = PassManagerState(WorkflowStatus(), properties)
        mended = with_each_pass(task, lambda part: minding_variables(forgetting_at_barriers(part)))
        dag, state = guarded(mended).execute(deepcopy(self.dag), state)
        if state.property_set["post_layout"] is not None:
            dag, state = ApplyLayout().execute(dag, state)
        left = state.property_set
        result = replace(self, dag=dag, rounded=left[ROUNDED], withheld=left[WITHHELD])
        if left["layout"] is trivial and left["final_layout"] is left["virtual_permutation_layout"] is None:
            return result
        entries, exits = wires_of(TranspileLayout.from_property_set(dag, left))
        added = range(len(self.starts), dag.num_qubits())
        starts = tuple(entries[wire] for wire in (*self.starts, *added))
        return replace(result, starts=starts, ends=tuple(exits[wire] for wire in (*self.ends, *added)))

    def placed(self, width: int) -> Placed:
        return Placed(dag_to_circuit(self.dag), self.starts[:width], self.ends[:width])

    def layout(self, qubits: Sequence[Qubit], registers: Sequence[QuantumRegister]) -> TranspileLayout:
        return layout_of(self.starts, self.ends, self.dag.qubits, qubits, registers)


def layout_of(
    starts: Sequence[int],
    ends: Sequence[int],
    wires: Sequence[Qubit],
    qubits: Sequence[Qubit],
    registers: Sequence[QuantumRegister],
) -> TranspileLayout:
    """Qiskit's record of `starts` and `ends`, over the source's own qubits and registers."""
    name = "ancilla"
    while any(register.name == name for register in registers):
        name += "_"
    ancillas = QuantumRegister(len(starts) - len(qubits), name)
    virtual = [*qubits, *ancillas]
    initial = Layout(dict(zip(virtual, starts, strict=True)))
    for register in (*registers, ancillas):
        if register.size:
            initial.add_register(register)
    wires = list(wires)
    final = None
    if ends != starts:
        final = Layout({wires[start]: end for start, end in zip(starts, ends, strict=True)})
    indices = {qubit: index for index, qubit in enumerate(virtual)}
    return TranspileLayout(initial, indices, final, len(qubits), wires)


@lru_cache(maxsize=16)
def _trivial(qubits: tuple[Qubit, ...]) -> tuple[dict[Qubit, int], Layout]:
    indices = {qubit: index for index, qubit in enumerate(qubits)}
    return indices, Layout(indices)


def wires_of(layout: TranspileLayout) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Where each qubit starts and ends, ancillas included."""
    starts = tuple(layout.initial_index_layout(filter_ancillas=False))
    permutation = layout.routing_permutation()
    return starts, tuple(permutation[wire] for wire in starts)
