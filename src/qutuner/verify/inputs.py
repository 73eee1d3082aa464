"""The input states on which two circuits are simulated."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np

from qutuner.verify import gates
from qutuner.verify._native import Budget, OutOfBudget
from qutuner.verify.claim import Claim
from qutuner.verify.gates import Rows
from qutuner.verify.verdict import Gap

SEEDS = (0, None, *range(1, 11))
FEW_INPUTS = 3
CHEAP_WORK = 2e7


def preparation(wires: Sequence[int], seed: int | None) -> Rows:
    """Gates that put each wire in a uniformly random state, or with no seed leave it as |0>."""
    if seed is None:
        return gates.as_rows([])
    heights, turns = np.random.default_rng(seed).random((2, len(wires)))
    angles = zip(wires, np.arccos(1 - 2 * heights), 2 * np.pi * turns, strict=True)
    return gates.as_rows([gates.u(wire, theta, phi, 0.0) for wire, theta, phi in angles])


def worst_over_inputs(gap_on: Callable[[int | None], Gap], claim: Claim, budget: Budget) -> tuple[Gap, str]:
    """Try one input, two more if the budget lasts, and the rest if they are cheap. Says which were tried."""
    if claim.from_zero:
        return gap_on(None), "|0...0>"
    start = budget.work
    found = [gap_on(SEEDS[0])]
    with suppress(OutOfBudget):
        for seed in SEEDS[1:]:
            is_enough = len(found) >= FEW_INPUTS and start - budget.work > CHEAP_WORK
            if is_enough or max(found).infidelity > claim.tolerance:
                break
            found.append(gap_on(seed))
    return max(found), f"{len(found)} product state{'s' * (len(found) > 1)}"
