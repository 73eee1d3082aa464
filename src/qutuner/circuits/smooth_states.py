"""States whose amplitudes vary slowly, on which Qiskit's synthesis can lose its digits and fail."""

from __future__ import annotations

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import library

_FEWEST_QUBITS = 5
_ROUGHNESS = 0.3  # A random state has about 0.7.


def is_smooth(gate: library.StatePreparation | library.Initialize) -> bool:
    """Whether neighbouring amplitudes all stand in nearly one ratio."""
    if gate.num_qubits < _FEWEST_QUBITS or len(gate.params) != 2**gate.num_qubits:
        return False
    return bool(np.linalg.norm(np.array(gate.params, complex).reshape(-1, 2), -2) < _ROUGHNESS)


def by_rotations(gate: library.StatePreparation) -> QuantumCircuit:
    """Multiplexed rotations share out the weight and a diagonal sets the phases (Möttönen et al., 2005)."""
    state, width = np.array(gate.params, complex), gate.num_qubits
    circuit = QuantumCircuit(width)
    for target in reversed(range(width)):
        zero, one = np.linalg.norm(state.reshape(-1, 2, 2**target), axis=2).T
        circuit.append(library.UCRYGate((2 * np.arctan2(one, zero)).tolist()), range(target, width))
    if (phases := np.angle(state)).any():
        circuit.append(library.DiagonalGate(np.exp(1j * phases).tolist()), circuit.qubits)
    return circuit.inverse() if gate.name.endswith("_dg") else circuit
