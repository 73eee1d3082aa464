"""Comparing two networks of any width by cancelling their Pauli rotations through a Clifford tableau."""

from __future__ import annotations

import numpy as np

from qutuner.verify import gates
from qutuner.verify._native import Budget, compare_rotations
from qutuner.verify.network import Network, aligned, same_state_is_enough
from qutuner.verify.verdict import TOLERANCE, Check, agreed, differed


def cancel_rotations(source: Network, compiled: Network, from_zero: bool, budget: Budget) -> Check | None:
    """Cancel from the inputs on, then compare what is measured or kept."""
    source, compiled = aligned(source, compiled)
    observables = [(False, a, b) for a, b in zip(source.outputs, compiled.outputs, strict=True)]
    observables += [(True, a, b) for a, b in zip(source.kept, compiled.kept, strict=True)]
    observables += [(False, -1, wire) for wire in compiled.spare]
    zero = [from_zero or wire >= len(source.inputs) for wire in range(source.width)]
    return _answer(*compare_rotations(source.rows, compiled.rows, zero, observables, budget))


def cancel_rotations_from_zero(
    source: Network, compiled: Network, from_zero: bool, budget: Budget
) -> Check | None:
    """Cancel from the outputs back, and see whether what is left keeps |0...0> as it is."""
    if not from_zero or not same_state_is_enough(source, compiled):
        return None
    source, compiled = aligned(source, compiled, at_end=True)
    there_and_back = np.concatenate([source.rows, gates.inverted(compiled.rows)])
    observables = [(False, -1, wire) for wire in range(source.width)]
    zero = [True] * source.width
    same, lost, _ = compare_rotations(gates.as_rows([]), there_and_back, zero, observables, budget)
    return _answer(same, lost, clifford=False) if same else None


def _answer(same: bool | None, lost: float, clifford: bool) -> Check | None:
    if same is None or lost > TOLERANCE:
        return None
    method = "tableau" if clifford else "Pauli rotations"
    if not same:
        return differed(method, "the circuits differ by a Clifford operation")
    return agreed(method, f"infidelity {lost:.1e} from small angles", exact=True)
