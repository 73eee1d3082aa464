"""The order in which a rival ran a Hamiltonian's terms, which its result is checked against."""

from __future__ import annotations

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit.circuit.library import PauliEvolutionGate

from qutuner.circuits.evolutions import has_free_order


def free_step(circuit: QuantumCircuit) -> PauliEvolutionGate | None:
    """The circuit's only gate, if that is one first-order Trotter step with its terms in any order."""
    if len(circuit.data) != 1 or not has_free_order(circuit) or circuit.num_parameters:
        return None
    step = circuit.data[0]
    formula = step.operation.synthesis
    is_plain = (formula.order, formula.reps) == (1, 1) and list(step.qubits) == circuit.qubits
    return step.operation if is_plain else None


def in_order_of(network: QuantumCircuit, step: PauliEvolutionGate) -> QuantumCircuit:
    """The step, with each term where `network`, made of Cliffords and rotations, first rotates about it.

    Every term is there once whatever `network` holds, so a misreading cannot make a wrong result pass.
    """
    flat = transpile(network, basis_gates=["cx", "h", "rz"], optimization_level=0)
    terms, order, cliffords = step.operator.paulis, [], flat.copy_empty_like()
    for gate in flat.data:
        if gate.name != "rz":
            cliffords.append(gate)
        elif np.isclose(quarters := gate.params[0] / (np.pi / 2), round(quarters), rtol=0):
            if round(quarters) % 2:
                cliffords.s(gate.qubits)  # Signs do not matter here.
        else:
            terms, cliffords = terms.evolve(cliffords, frame="s"), flat.copy_empty_like()
            on_its_axis = terms.z[:, flat.find_bit(gate.qubits[0]).index] & (terms.z.sum(1) == 1)
            order += np.flatnonzero(on_its_axis & ~terms.x.any(1)).tolist()
    order = list(dict.fromkeys([*order, *range(len(terms))]))
    circuit = QuantumCircuit(step.num_qubits)
    circuit.append(PauliEvolutionGate(step.operator[order], step.time), circuit.qubits)
    return circuit
