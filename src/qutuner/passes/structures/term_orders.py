"""An evolution whose terms may go in any order, written out in a chosen one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from qiskit import QuantumCircuit
from qiskit.circuit.library import PauliEvolutionGate
from qiskit.synthesis import LieTrotter, SuzukiTrotter

from qutuner.circuits.certificate import Substitution
from qutuner.circuits.evolutions import free_order_positions

Order = Sequence[int]


def choices_in(gate: PauliEvolutionGate) -> int:
    """Each first-order step has an order of its own. A higher order rests on mirroring a single one."""
    return gate.synthesis.reps if gate.synthesis.order == 1 else 1


def in_order(gate: PauliEvolutionGate, order: Order) -> PauliEvolutionGate:
    """One of the gate's `choices_in` parts."""
    operator, formula = gate.operator[list(order)], gate.synthesis
    if formula.order == 1:
        time = gate.time if formula.reps == 1 else gate.time / formula.reps
        return PauliEvolutionGate(operator, time, gate.label, LieTrotter())
    return PauliEvolutionGate(operator, gate.time, gate.label, SuzukiTrotter(formula.order, formula.reps))


def substitution_at(
    circuit: QuantumCircuit, position: int, parts: Sequence[PauliEvolutionGate]
) -> Substitution:
    wires = [circuit.find_bit(qubit).index for qubit in circuit.data[position].qubits]
    body = QuantumCircuit(len(wires))
    for part in parts:
        body.append(part, body.qubits, copy=False)
    return Substitution([position], wires, body)


def given_orders(circuit: QuantumCircuit) -> Iterator[Substitution]:
    """Qiskit's own order takes time that is quadratic in the terms, and parts those that are alike."""
    for position in free_order_positions(circuit):
        gate = circuit.data[position].operation
        yield substitution_at(
            circuit, position, [in_order(gate, range(gate.operator.size))] * choices_in(gate)
        )
