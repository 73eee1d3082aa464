"""About how many standard gates Qiskit's synthesis of an operation has, worked out without running it.

The constants are fitted to that synthesis, and tests/library/test_sizes.py holds them to it.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from qiskit.circuit import library
from qiskit.quantum_info import Clifford, SparsePauliOp
from qiskit.synthesis import MatrixExponential, QDrift

_NEGLIGIBLE = 1e-10


def forecast(operation: Any, has_spare: bool) -> int | None:
    """None for an operation whose definition is quick to build and count. A spare qubit is one to borrow."""
    width = operation.num_qubits
    match operation:
        case library.MCXGrayCode():
            return 2**width
        case library.MCXVChain() | library.MCXRecursive():
            return None
        case library.MCXGate():
            return controlled_x(width - 1, has_spare)
        case library.MCPhaseGate() | library.MCU1Gate():
            return controlled_phase(width - 1)
        case library.QFTGate():
            return width * (width + 2) // 2
        case library.MSGate():
            return width * (width - 1) // 2
        case library.StatePreparation() | library.Initialize():
            is_vector = len(operation.params) == 2**width and not isinstance(operation.params[0], str)
            return _state(np.array(operation.params)) if is_vector else width
        case library.Isometry():
            data = operation.iso_data
            return _state(data[:, 0]) if data.shape[1] == 1 else 2 * data.size
        case library.UnitaryGate() | library.HamiltonianGate():
            return _unitary(operation.params[0], width)
        case library.DiagonalGate():
            return 2 ** (width + 1)
        case library.UCPauliRotGate() | library.ExactReciprocalGate():
            return 2**width
        case library.MCGupDiag():
            return 2 ** (operation.num_controls + 1)
        case library.UCGate():
            return len(operation.params) * (2 if operation.up_to_diagonal else 6)
        case library.PauliEvolutionGate():
            return _evolution(operation)
        case library.MultiplierGate():
            return _multiplier(operation.num_state_qubits, operation.num_result_qubits, has_spare)
        case library.QuadraticFormGate():
            return _quadratic_form(operation)
        case library.WeightedSumGate():
            bits = operation.num_sum_qubits
            lowest_ones = (int(weight) & -int(weight) for weight in operation.params if weight)
            return bits * (bits + 2) + sum(bits + 1 - one.bit_length() for one in lowest_ones)
        case library.GraphStateGate():
            return width + np.count_nonzero(np.triu(operation.adjacency_matrix, 1))
        case library.PolynomialPauliRotationsGate():
            degree = min(len(operation.coeffs), width) - 1
            return sum(math.comb(width - 1, bits) * controlled_rotation(bits) for bits in range(degree + 1))
        case library.LinearFunction():
            return 3 * _irregularity(operation.linear) // 2
        case Clifford():
            return _irregularity(operation.symplectic_matrix) // 2
    return None


def tabulated_bits(operation: Any) -> int:
    """Qiskit builds some gates from a table of every value of this many bits, however few gates result."""
    match operation:
        case library.PhaseOracleGate() | library.BitFlipOracleGate():
            return operation.boolean_expression.num_bits
        case (
            library.PolynomialPauliRotationsGate()
            | library.PiecewisePolynomialPauliRotationsGate()
            | library.PiecewiseChebyshevGate()
        ):
            return operation.num_qubits - 2
    return 0


def controlled_x(controls: int, has_spare: bool) -> int:
    if controls <= 2:
        return 1
    if has_spare:
        return 20 * controls - 29
    return controlled_phase(controls) if controls <= 32 else 286 * controls - 465


def controlled_phase(controls: int) -> int:
    return 2 * controls * (controls - 1) + 1


def controlled_rotation(controls: int) -> int:
    return (1, 1, 8)[controls] if controls <= 2 else min(4 * controls**2, 40 * controls - 44)


def enumerating_comparator(gate: library.IntegerComparatorGate, has_spare: bool) -> int:
    """With no clean ancillas, Qiskit has a multi-controlled X for each number on the bound's smaller side."""
    width, bound = gate.num_qubits - 1, math.ceil(gate.value)
    return max(min(bound, 2**width - bound), 0) * (controlled_x(width, has_spare) + width)


def _state(amplitudes: np.ndarray) -> int:
    """Each qubit takes a rotation for each value of the qubits that its own state depends on."""
    gates = 0
    while len(amplitudes) > 1:
        pairs = amplitudes.reshape(-1, 2)
        amplitudes = np.linalg.norm(pairs, axis=1)
        states = pairs / np.maximum(amplitudes, _NEGLIGIBLE)[:, None]
        halves = (states.reshape(-1, 2, 2 << bit) for bit in range(len(states).bit_length() - 1))
        gates += 2 ** (1 + sum(_differ(half[:, 0], half[:, 1]) for half in halves))
    return gates


def _differ(first: np.ndarray, second: np.ndarray) -> bool:
    return not (np.allclose(first[0, :2], second[0, :2]) and np.allclose(first, second))


def _unitary(matrix: np.ndarray, width: int) -> int:
    """A qubit whose value the matrix never changes doubles the count, and any other quadruples it."""
    used = np.abs(matrix) > _NEGLIGIBLE
    blocks = (used.reshape(2**bit, 2, -1, 2**bit, 2, len(used) >> bit + 1) for bit in range(width))
    return 6 * 2 ** (width + sum(bool(block[:, 0, :, :, 1].any()) for block in blocks)) // 5


def _irregularity(matrix: np.ndarray) -> int:
    """Ones, or changes from row to row if those are fewer: a ladder of CX fills half of its matrix."""
    return int(min(np.count_nonzero(matrix), np.count_nonzero(matrix[1:] != matrix[:-1])))


def _multiplier(inputs: int, results: int, has_spare: bool) -> int:
    """A controlled adder for each bit: with a carry where the result has room for one, else modular."""
    with_carry = min(inputs, results - inputs)
    modular = sum(results - place for place in range(with_carry, inputs))
    return with_carry * inputs * (34 if has_spare else 24 * max(inputs.bit_length() - 1, 1)) + 25 * modular


def _quadratic_form(gate: library.QuadraticFormGate) -> int:
    """Two Fourier transforms, and for each term a controlled phase on each bit of the result."""
    matrix, results = np.atleast_2d(gate.quadratic) != 0, gate.num_result_qubits
    pairs = np.count_nonzero(np.triu(matrix | matrix.T, 1)) if matrix.size else 0
    return int(results * (results + 2 + gate.num_input_qubits + 10 * pairs))


def _evolution(gate: library.PauliEvolutionGate) -> int:
    formula = gate.synthesis
    if isinstance(formula, MatrixExponential):
        return 6 * 4**gate.num_qubits // 5
    parts = gate.operator if isinstance(gate.operator, list) else [gate.operator]
    costs = np.concatenate([_term_costs(part) for part in parts])
    reps, order = getattr(formula, "reps", 1), getattr(formula, "order", 1)
    if isinstance(formula, QDrift) and not gate.is_parameterized():
        weights = np.abs(np.concatenate([part.coeffs for part in parts]))
        draws_per_weight = 2 * weights.sum() * float(gate.time) ** 2 * reps
        return int(min(draws_per_weight * (weights @ costs), 1e18))
    if order == 1:
        return reps * int(costs.sum())
    middle = len(parts[-1]) if isinstance(gate.operator, list) else 1  # These terms are not halved.
    return reps * 5 ** (order // 2 - 1) * int(2 * costs.sum() - costs[-middle:].sum())


def _term_costs(operator: Any) -> np.ndarray:
    """A rotation between two ladders of CX and two changes of basis."""
    if isinstance(operator, SparsePauliOp):
        x, z = operator.paulis.x, operator.paulis.z
        weights, turned, projectors = (x | z).sum(axis=1), x.sum(axis=1), np.zeros(len(x), dtype=int)
    else:
        ends, letters = np.array(operator.boundaries[:], dtype=int), np.array(operator.bit_terms[:])

        def count(chosen: np.ndarray) -> np.ndarray:
            return np.diff(np.concatenate([[0], np.cumsum(chosen)])[ends])

        # In a letter's code, the bit of value 2 marks X or Y, and the bits above it a projector.
        weights, turned, projectors = count(letters < 4), count(letters & 2 > 0), count(letters >= 4)
    is_one_gate = (weights <= 2) & (projectors == 0)
    counts, places = np.unique(projectors, return_inverse=True)
    rotation = np.array([controlled_rotation(count) for count in counts], dtype=int)[places]
    return np.where(is_one_gate, 1, 2 * np.maximum(weights - 1, 0) + 2 * turned + rotation)
