"""An evolution that allows any order of its terms, against the same formula in some order."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from qiskit import QuantumCircuit
from qiskit.quantum_info import SparsePauliOp

from qutuner.circuits.evolutions import free_order_positions, is_plain_product
from qutuner.verify.claim import Claim
from qutuner.verify.effort import Effort
from qutuner.verify.pieces.piece import Piece
from qutuner.verify.verdict import Check, Gap, by_gap, differed

METHOD = "term order"


def compare_orders(piece: Piece, claim: Claim, effort: Effort) -> Check | None:
    """A first-order formula is one gate for each step. A higher order stays one gate, with one order."""
    if len(piece.before.data) != 1 or not free_order_positions(piece.before):
        return None
    given, steps = piece.before.data[0], piece.after.data
    if not all(is_plain_product(step.operation) for step in steps) or piece.after.global_phase != 0:
        return None
    gate, formula = given.operation, given.operation.synthesis
    count = formula.reps if formula.order == 1 else 1
    if len(steps) != count:
        return differed(METHOD, "the formula has another number of steps")
    legs, terms, distance = _legs(piece.before, given), _sorted_terms(gate.operator), 0.0
    for step in steps:
        part = step.operation
        if (part.synthesis.order, part.synthesis.reps * count) != (formula.order, formula.reps):
            return differed(METHOD, "the formula is another")
        if _legs(piece.after, step) != legs or not np.array_equal(_sorted_terms(part.operator), terms):
            return differed(METHOD, "a step does not have each term exactly once")
        lag = abs(piece.draw.value_of(part.time) - piece.draw.value_of(gate.time) / count)
        distance += lag * formula.order * float(np.abs(gate.operator.coeffs).sum())
    return by_gap(METHOD, Gap(distance**2), "every input", claim.tolerance, exact=True)


def _legs(circuit: QuantumCircuit, step: Any) -> list[int]:
    return [circuit.find_bit(qubit).index for qubit in step.qubits]


def _sorted_terms(operator: SparsePauliOp) -> NDArray[np.uint8]:
    weights = np.ascontiguousarray(operator.coeffs, dtype=complex).view(np.uint8).reshape(operator.size, -1)
    rows = np.hstack([np.packbits(np.hstack([operator.paulis.x, operator.paulis.z]), axis=1), weights])
    return rows[np.lexsort(rows.T)]
