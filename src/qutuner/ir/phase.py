"""Recovers the global phase that a library's resynthesis has dropped."""

from __future__ import annotations

import numpy as np
from qiskit import QuantumCircuit
from qiskit.quantum_info import Statevector

from qutuner.circuits.placed import Placed
from qutuner.ir import _native
from qutuner.ir.reading import read

MAX_DENSE_QUBITS = 14


def phase_between(first: QuantumCircuit, second: QuantumCircuit) -> float | None:
    """The angle with `first = exp(i angle) second`, for unitary circuits that are equal up to a phase.

    None if that cannot be told: the circuits are wide, and their Pauli rotations do not cancel.
    """
    there_and_back = first.compose(second.inverse())
    wires = tuple(range(first.num_qubits))
    circuit, origin = read(Placed(there_and_back, wires, wires))
    if (phase := _native.phase_of_identity(circuit)) is not None:
        return phase + float(origin.phase)
    if first.num_qubits > MAX_DENSE_QUBITS:
        return None
    return float(np.angle(Statevector(there_and_back).data[0]))
