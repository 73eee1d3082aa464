"""Finds the gates that are given as a state, an isometry or a unitary."""

from __future__ import annotations

from collections.abc import Iterator
from math import inf

import numpy as np
from qiskit import QiskitError, QuantumCircuit
from qiskit.circuit import Operation, library
from qiskit.synthesis import qs_decomposition

from qutuner.circuits.certificate import Substitution
from qutuner.circuits.matrices import Matrix
from qutuner.circuits.qiskit_internals import instructions_of
from qutuner.passes.entry import PassContext
from qutuner.passes.structures.matrices.rebuilding import MOST_BITS, Part, rebuilt

_NAMES = frozenset({"unitary", "isometry", "state_preparation", "initialize"})
_LEAST_WIDTH = 3  # The later steps know the best circuits on two qubits.
_WIDEST_COMPARED = 6


def holds_matrices(circuit: QuantumCircuit) -> bool:
    return not _NAMES.isdisjoint(circuit.count_ops()) and any(
        step.name in _NAMES and len(step.qubits) >= _LEAST_WIDTH for step in instructions_of(circuit)
    )


def fit_matrices(
    context: PassContext, circuit: QuantumCircuit, work: int, rounding: int
) -> Iterator[Substitution]:
    if holds_matrices(circuit):
        yield from rebuilt(list(_parts(circuit, context.from_zero)), context, work, rounding)


def _parts(circuit: QuantumCircuit, from_zero: bool) -> Iterator[Part]:
    zero = set(circuit.qubits if from_zero else ())
    for position, step in enumerate(instructions_of(circuit)):
        if step.name in _NAMES and len(step.qubits) >= _LEAST_WIDTH:
            wires = [circuit.find_bit(qubit).index for qubit in step.qubits]
            if part := _part(step.operation, position, wires, [qubit in zero for qubit in step.qubits]):
                yield part
        zero.update(step.qubits) if step.name == "reset" else zero.difference_update(step.qubits)


def _part(operation: Operation, position: int, wires: list[int], is_zero: list[bool]) -> Part | None:
    """None where the gate meets an input that its matrix says nothing of."""
    if (matrix := _matrix_of(operation)) is None:
        return None
    width, inputs = (size.bit_length() - 1 for size in matrix.shape)
    resets = isinstance(operation, library.Initialize)
    clean = width + getattr(operation, "num_ancillas_zero", 0)
    live = [leg for leg in range(inputs) if not is_zero[leg]]
    if not (resets or all(is_zero[inputs:clean])) or len(live) + len(wires) * 2 - width > MOST_BITS:
        return None
    order = live + [leg for leg in range(len(wires)) if leg not in live]
    numbers = np.arange(len(matrix))
    rows = np.sum([(numbers >> bit & 1) << leg for bit, leg in enumerate(order[:width])], axis=0)
    columns = matrix[np.ix_(rows, rows[: 2 ** len(live)])]
    entanglers = _entanglers(matrix) if inputs == width <= _WIDEST_COMPARED else inf
    return Part([position], [wires[leg] for leg in order], columns, entanglers, resets)


def _matrix_of(operation: Operation) -> Matrix | None:
    if isinstance(operation, library.UnitaryGate):
        return np.asarray(operation.to_matrix())
    if isinstance(operation, library.Isometry):
        return np.asarray(operation.iso_data)
    if isinstance(operation, library.StatePreparation | library.Initialize):
        is_vector = len(operation.params) == 2**operation.num_qubits  # And not a label or a number.
        return np.array(operation.params, complex)[:, None] if is_vector else None
    return None


def _entanglers(unitary: Matrix) -> float:
    """Qiskit's own synthesis is short for some matrices with structure."""
    try:
        return float(qs_decomposition(unitary).num_nonlocal_gates())
    except QiskitError:
        return inf
