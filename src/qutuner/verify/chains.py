"""Comparing two wide networks that entangle little, as matrix-product states."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from qutuner.circuits.tolerance import TOLERANCE
from qutuner.verify import gates
from qutuner.verify._native import Budget, Chains, Fused, OutOfBudget
from qutuner.verify.claim import Claim
from qutuner.verify.inputs import preparation, worst_over_inputs
from qutuner.verify.network import Network, aligned
from qutuner.verify.verdict import Check, Gap, by_gap

METHOD = "matrix product state"
SAMPLES = 32  # Outcomes drawn from each circuit.
_MAX_LOST = TOLERANCE / 100
_BASIS_SEED = 1000


def compare_chains(source: Network, compiled: Network, claim: Claim, budget: Budget) -> Check | None:
    exact = claim.from_zero

    def gap_on(seed: int | None) -> Gap:
        nonlocal exact
        if source.pure and compiled.pure:
            return _state_gap(source, compiled, seed, budget)
        infidelity, complete = _outcome_infidelity(source, compiled, seed, budget)
        exact &= complete and not source.kept
        return Gap(infidelity)

    gap, inputs = worst_over_inputs(gap_on, claim, budget)
    if not exact and claim.tolerance < gap.infidelity < 10 * claim.tolerance:
        return None  # An estimate this near the limit could be on either side of it.
    return by_gap(METHOD, gap, inputs, claim.tolerance, exact=exact)


def _simulated(circuit: Fused, budget: Budget) -> Chains:
    state = Chains(circuit, budget)
    if state.lost > _MAX_LOST:
        raise OutOfBudget
    return state


def _state_gap(source: Network, compiled: Network, seed: int | None, budget: Budget) -> Gap:
    """Run one circuit and undo the other, which must bring back |0...0>."""
    first, second = (
        np.concatenate([preparation(n.inputs, seed), n.rows]) for n in aligned(source, compiled, at_end=True)
    )
    width = max(source.width, compiled.width)
    fused = Fused(np.concatenate([first, gates.inverted(second)]), width, budget)
    state = _simulated(fused.fold_known([True] * width, budget), budget)
    return Gap(1 - state.chance(list(range(width)), [0] * width, budget), -state.phase_of_zero(budget))


def _in_random_bases(network: Network, seed: int | None) -> Network:
    """With each kept qubit turned, so that reading it shows its state and not only its value."""
    turns = gates.inverted(preparation(network.kept, _BASIS_SEED + (seed or 0)))
    return replace(network, rows=np.concatenate([network.rows, turns]))


def _outcome_infidelity(
    source: Network, compiled: Network, seed: int | None, budget: Budget
) -> tuple[float, bool]:
    """The infidelity of the two distributions, and whether the drawn outcomes were all that there are."""
    sides = [
        (
            _simulated(_in_random_bases(n, seed).from_zero(preparation(n.inputs, seed), budget), budget),
            n.outputs,
        )
        for n in (source, compiled)
    ]
    if (dirt := max(sides[1][0].chances_of_one(list(compiled.spare)), default=0.0)) > TOLERANCE:
        return dirt, True
    drawn: list[Sequence[int]]
    if 2 ** len(source.outputs) <= 2 * SAMPLES:
        drawn = list(product((0, 1), repeat=len(source.outputs)))
    else:
        drawn = [
            state.sample(wires, 2 * draw + side, budget)
            for side, (state, wires) in enumerate(sides)
            for draw in range(SAMPLES)
        ]
    outcomes, counts = np.unique(np.array(drawn, dtype=int), axis=0, return_counts=True)
    p, q = (
        np.array([state.chance(wires, outcome, budget) for outcome in outcomes.tolist()])
        for state, wires in sides
    )
    if min(p.sum(), q.sum()) > 1 - _MAX_LOST:
        return float(1 - np.sqrt(p * q).sum() ** 2), True
    if not np.all(p + q > 0):
        raise OutOfBudget  # Past a thousand random bits, the chances underflow.

    # Twice the squared Hellinger distance, estimated from the even mixture of the two.
    estimate = np.average((np.sqrt(p) - np.sqrt(q)) ** 2 / ((p + q) / 2), weights=counts)
    # Each bit's own distribution is exact, and shows changes among outcomes too rare to be drawn.
    a, b = (np.clip(state.chances_of_one(wires), 0, 1) for state, wires in sides)
    by_bit = 1 - (np.sqrt(a * b) + np.sqrt((1 - a) * (1 - b))) ** 2
    return float(min(1, max(estimate, by_bit.max()))), False
