"""Recovers the global phase that a library's resynthesis has dropped."""

from __future__ import annotations

import numpy as np
from qiskit import QuantumCircuit
from qiskit.converters import circuit_to_dag
from qiskit.quantum_info import Statevector

from qutuner.passes import _native
from qutuner.passes.program import Program

MAX_DENSE_QUBITS = 14


def phase_between(first: QuantumCircuit, second: QuantumCircuit) -> float | None:
    """The angle with `first = exp(i angle) second`, for unitary circuits that are equal up to a phase.

    None if that cannot be told: the circuits are wide, and their Pauli rotations do not cancel.
    """
    there_and_back = first.compose(second.inverse())
    program = Program.of(circuit_to_dag(there_and_back, copy_operations=False))
    if (phase := _native.phase_of_identity(program.circuit)) is not None:
        return phase + program.phase + float(there_and_back.global_phase)
    if first.num_qubits > MAX_DENSE_QUBITS:
        return None
    return float(np.angle(Statevector(there_and_back).data[0]))
