"""Comparing two networks of any width by cancelling their Pauli rotations through a Clifford tableau."""

from __future__ import annotations

import numpy as np

from qutuner.circuits.tolerance import ROUNDING_BUDGET
from qutuner.verify import gates
from qutuner.verify._native import Budget, compare_rotations
from qutuner.verify.claim import Claim
from qutuner.verify.network import Network, aligned, ending_like, same_state_is_enough
from qutuner.verify.verdict import Check, Gap, agreed, differed


def cancel_rotations(source: Network, compiled: Network, claim: Claim, budget: Budget) -> Check | None:
    """Cancel from the inputs on, then compare what is measured or kept."""
    source, compiled = aligned(source, compiled)
    if claim.phased:
        compiled = ending_like(source, compiled)
    observables = [(False, a, b) for a, b in zip(source.outputs, compiled.outputs, strict=True)]
    observables += [(True, a, b) for a, b in zip(source.kept, compiled.kept, strict=True)]
    observables += [(False, -1, wire) for wire in compiled.spare]
    zero = [claim.from_zero or wire >= len(source.inputs) for wire in range(source.width)]
    return _answer(
        claim, *compare_rotations(source.rows, compiled.rows, zero, observables, claim.phased, budget)
    )


def cancel_rotations_from_zero(
    source: Network, compiled: Network, claim: Claim, budget: Budget
) -> Check | None:
    """Cancel from the outputs back, and see whether what is left keeps |0...0> as it is."""
    if not claim.from_zero or not same_state_is_enough(source, compiled):
        return None
    source, compiled = aligned(source, compiled, at_end=True)
    there_and_back = np.concatenate([source.rows, gates.inverted(compiled.rows)])
    observables = [(False, -1, wire) for wire in range(source.width)]
    zero, nothing = [True] * source.width, gates.as_rows([])
    same, lost, _, phase = compare_rotations(nothing, there_and_back, zero, observables, claim.phased, budget)
    return _answer(claim, same, lost, False, phase and -phase) if same else None


def _answer(
    claim: Claim, same: bool | None, lost: float, clifford: bool, phase: float | None
) -> Check | None:
    if same is None or lost > ROUNDING_BUDGET:
        return None
    method = "tableau" if clifford else "Pauli rotations"
    if not same:
        return differed(method, "the circuits differ by a Clifford operation")
    if claim.phased and phase is None:
        return None
    return agreed(
        method, f"infidelity {lost**2:.1e} from small angles", Gap(lost**2, phase or 0.0), exact=True
    )
