"""Gates that are given as matrices on two qubits or more, written out with no rounding.

Qiskit's synthesis takes a nearly degenerate matrix for a degenerate one, and can be off by 1e-3.
"""

from __future__ import annotations

from functools import lru_cache
from math import inf, isqrt, sqrt

import numpy as np
from numpy.typing import NDArray
from qiskit import QiskitError, QuantumCircuit
from qiskit.circuit.library import UnitaryGate
from qiskit.quantum_info import Operator, random_statevector
from qiskit.synthesis import TwoQubitWeylDecomposition, qs_decomposition
from scipy.linalg import polar

Matrix = NDArray[np.complex128]

_MAX_OPERATOR_QUBITS = 4


def exact_circuit(matrix: Matrix) -> QuantumCircuit:
    if len(matrix) == 4:
        return TwoQubitWeylDecomposition(polar(matrix)[0], fidelity=None).circuit(simplify=True)
    # Unlike the transpiler, the gate checks its synthesis, and falls back on a longer one.
    return UnitaryGate(matrix, check_input=False).definition


def synthesis_error(matrix: Matrix) -> float:
    """The distance between a matrix and the gates that the transpiler makes of it."""
    return _synthesis_error(np.asarray(matrix, complex).tobytes())


@lru_cache(maxsize=64)
def _synthesis_error(entries: bytes) -> float:
    flat = np.frombuffer(entries, complex)
    given = flat.reshape(isqrt(flat.size), -1).copy()
    try:
        circuit = qs_decomposition(given)
    except QiskitError:
        return inf
    matrix = polar(given)[0]  # A file holds few digits.
    if circuit.num_qubits <= _MAX_OPERATOR_QUBITS:
        return float(np.linalg.norm(Operator(circuit).data - matrix, 2))
    # A random state has an equal share of each direction, so this estimates a norm that is no smaller.
    state = random_statevector(len(matrix), seed=0)
    return sqrt(len(matrix)) * float(np.linalg.norm(state.evolve(circuit).data - matrix @ state.data))
