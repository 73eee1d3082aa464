"""The global phase that a rewriting lost."""

from __future__ import annotations

from cmath import phase

from qiskit import QuantumCircuit
from qiskit.quantum_info import random_statevector

MAX_QUBITS = 14


def phase_between(first: QuantumCircuit, second: QuantumCircuit) -> float | None:
    """The angle with `first = exp(i angle) second`, or None if it cannot be told.

    Both are unitary circuits of standard gates on the same wires, and equal up to a phase.
    """
    if first.num_qubits > MAX_QUBITS:
        return None
    state = random_statevector(2**first.num_qubits, seed=0)
    return phase(state.evolve(second).inner(state.evolve(first)))
