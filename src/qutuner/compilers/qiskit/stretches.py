"""Rewrites the unitary stretches of a circuit, leaving everything between them in place."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from qiskit import QuantumCircuit
from qiskit.circuit import CircuitInstruction
from qiskit.converters import circuit_to_dag, dag_to_circuit
from qiskit.dagcircuit import DAGCircuit
from qiskit.transpiler import Layout, PassManager, TransformationPass

from qutuner.circuits.qiskit_internals import append_unchecked, standard_instruction
from qutuner.circuits.readout import hides_phase
from qutuner.circuits.tolerance import ROUNDED, SPENDABLE
from qutuner.compilers.qiskit.blocks import cx_count

T = TypeVar("T")


class Gate(NamedTuple):
    """A standard gate by its Qiskit name, with angles in radians."""

    name: str
    angles: Sequence[float]
    wires: Sequence[int]


@dataclass(frozen=True)
class Rewritten:
    """Gates that do the work of a stretch, but leave what belongs on wire `i` on wire `ends[i]`."""

    gates: Sequence[Gate]
    ends: Sequence[int]
    phase: float = 0.0


Rewrite = Callable[[Sequence[Gate], int], Rewritten]


class RewriteStretches(TransformationPass):
    """Offers each stretch to `rewrite`, on wires 0 to n-1, and keeps the answer unless it has more CX gates.

    Barriers, measurements, resets, control flow and free parameters end a stretch. Each gate that is
    rewritten takes `rounding` from the error budget. `up_to_phase` serves where no phase can be seen.
    """

    def __init__(self, rewrite: Rewrite, rounding: float, up_to_phase: Rewrite | None = None) -> None:
        super().__init__()
        self._rewrite = rewrite
        self._rounding = rounding
        self._up_to_phase = up_to_phase or rewrite

    def run(self, dag: DAGCircuit) -> DAGCircuit:
        circuit = dag_to_circuit(dag, copy_operations=False)
        out = circuit.copy_empty_like()
        rewrite = self._up_to_phase if hides_phase(dag.count_ops()) else self._rewrite
        qubits = list(circuit.qubits)
        now = dict(zip(qubits, qubits, strict=True))  # The wire that holds each qubit's state.
        for unitary, steps in layered(_with_wires(circuit)):
            active = sorted(
                {q for step in steps for q in step.qubits}, key=lambda q: circuit.find_bit(q).index
            )
            index = {qubit: wire for wire, qubit in enumerate(active)}
            better = None
            if unitary:
                gates = [Gate(s.name, s.params, [index[q] for q in s.qubits]) for s in steps]
                better = self._improve(rewrite, gates, len(active))
            if better is None:
                for step in steps:
                    append_unchecked(out, step.replace(qubits=[now[qubit] for qubit in step.qubits]))
                continue
            wires = [now[qubit] for qubit in active]
            for gate in better.gates:
                append_unchecked(out, instruction(gate, wires))
            out.global_phase += better.phase
            now.update({qubit: wires[end] for qubit, end in zip(active, better.ends, strict=True)})
        earlier = self.property_set["virtual_permutation_layout"]
        moved = Layout({now[qubit]: index for index, qubit in enumerate(qubits)})
        self.property_set["virtual_permutation_layout"] = moved.compose(earlier, qubits) if earlier else moved
        return circuit_to_dag(out, copy_operations=False)

    def _improve(self, rewrite: Rewrite, gates: Sequence[Gate], width: int) -> Rewritten | None:
        rounded = (self.property_set[ROUNDED] or 0.0) + self._rounding * len(gates)
        if rounded > SPENDABLE or sum(len(gate.wires) > 1 for gate in gates) < 2:
            return None
        rewritten = rewrite(gates, width)
        if _cx_total(rewritten.gates) > _cx_total(gates):
            return None
        self.property_set[ROUNDED] = rounded
        return rewritten


def instruction(gate: Gate, qubits: Sequence[object]) -> CircuitInstruction:
    on = [qubits[wire] for wire in gate.wires]
    return standard_instruction(gate.name, on, gate.angles)


def gates_of(circuit: QuantumCircuit) -> list[Gate]:
    wire = {qubit: index for index, qubit in enumerate(circuit.qubits)}
    return [Gate(step.name, step.params, [wire[qubit] for qubit in step.qubits]) for step in circuit.data]


def rewrite_by(passes: PassManager) -> Rewrite:
    """Qiskit passes that take only unitary circuits and leave standard gates, as a rewriting of stretches."""

    def rewrite(gates: Sequence[Gate], width: int) -> Rewritten:
        circuit = QuantumCircuit(width)
        qubits = list(circuit.qubits)
        for gate in gates:
            append_unchecked(circuit, instruction(gate, qubits))
        circuit = passes.run(circuit)
        return Rewritten(gates_of(circuit), range(width), circuit.global_phase)

    return rewrite


def _cx_total(gates: Sequence[Gate]) -> int:
    return sum(cx_count(gate.name, len(gate.wires)) for gate in gates)


def layered(steps: Iterable[tuple[T, Iterable[Hashable], bool]]) -> Iterator[tuple[bool, list[T]]]:
    """Alternate layers of unitary steps and of all others, each as early and as large as it can be.

    Each step comes with its wires, and with whether it is unitary.
    """
    layers: defaultdict[int, list[T]] = defaultdict(list)
    reached: defaultdict[Hashable, int] = defaultdict(int)
    for step, wires, unitary in steps:
        layer = max((reached[wire] for wire in wires), default=0)
        layer += (layer % 2 == 0) != unitary
        reached.update(dict.fromkeys(wires, layer))
        layers[layer].append(step)
    for layer in sorted(layers):
        yield layer % 2 == 0, layers[layer]


def _with_wires(circuit: QuantumCircuit) -> Iterator[tuple[CircuitInstruction, list[Hashable], bool]]:
    # A condition or a store uses bits that it does not list, so then all classical steps keep their order.
    reads_bits = circuit.has_control_flow_op() or "store" in circuit.count_ops()
    for step in circuit.data:
        wires = [*step.qubits, *step.clbits]
        if reads_bits and (step.clbits or step.is_control_flow() or step.name == "store"):
            wires.append("classical")
        yield step, wires, step.is_standard_gate() and bool(step.qubits) and not step.is_parameterized()
