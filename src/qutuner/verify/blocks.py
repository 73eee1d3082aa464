"""Comparing two networks of any width by cancelling small dense blocks against each other."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from math import sqrt

from qutuner.circuits.tolerance import ROUNDING_BUDGET, TOLERANCE
from qutuner.verify._native import Budget, Chains, Fused, Miter, OutOfBudget
from qutuner.verify.claim import Claim
from qutuner.verify.network import Network, aligned, same_state_is_enough
from qutuner.verify.verdict import Check, Gap, agreed, differed

METHOD = "block cancellation"
MAX_CLUSTER = 8
# An error of this many tolerances cannot come from the approximations that the cancelling itself is allowed.
_CLEAR = 10
_REMAINDER_WORK = 3e6
# What one factorisation may lose: first all that a compiler may round, and if that adds up too far, nothing.
_NEAR = (2e-8, 1e-14)


def cancel_blocks(source: Network, compiled: Network, claim: Claim, budget: Budget) -> Check | None:
    """Cancel from the inputs on, then follow what is measured or kept through whatever is left."""
    source, compiled = aligned(source, compiled)
    paired = len(source.inputs) + len(source.added)
    spare = [wire >= paired for wire in range(source.width)]
    first, second = (
        Fused(side.rows, side.width, budget)
        .fold_known(spare, budget)
        .light_cone([*side.outputs, *side.spare])
        for side in (source, compiled)
    )
    for remainder, lost in _remainders(first, second, budget):
        error, final = _error_at_outputs(source, compiled, remainder, budget)
        if (infidelity := (sqrt(error) + lost) ** 2) <= TOLERANCE:
            phase = Chains(remainder, budget).phase_of_zero(budget) if claim.phased else 0.0
            return agreed(
                METHOD, f"infidelity {infidelity:.1e} on all inputs", Gap(infidelity, phase), exact=True
            )
        # Where a wire starts as |0>, a difference might show only on inputs that never occur.
        free_inputs = not (
            claim.from_zero or source.added or any(spare[w] for w in remainder.entangled_lines())
        )
        if final and error > _CLEAR * claim.tolerance and free_inputs:
            return differed(METHOD, f"a difference of about {min(error, 1):.1e} does not cancel")
    return None


def cancel_blocks_from_zero(source: Network, compiled: Network, claim: Claim, budget: Budget) -> Check | None:
    """Cancel from the outputs back, and see whether what is left keeps |0...0> as it is."""
    if not claim.from_zero or not same_state_is_enough(source, compiled):
        return None
    wires = list(range(max(source.width, compiled.width)))
    first, second = (
        Fused(side.rows, side.width, budget).fold_known([True] * side.width, budget).inverse()
        for side in aligned(source, compiled, at_end=True)
    )
    for remainder, lost in _remainders(first, second, budget):
        budget.spend(_REMAINDER_WORK)
        with suppress(OutOfBudget):
            state = Chains(remainder, Budget(_REMAINDER_WORK, None))
            error = max(0.0, 1 - state.chance(wires, [0] * len(wires), budget))
            if (infidelity := (sqrt(error) + lost) ** 2) <= claim.tolerance:
                gap = Gap(infidelity, -state.phase_of_zero(budget))
                return agreed(METHOD, f"infidelity {infidelity:.1e} on |0...0>", gap, exact=True)
            if error > _CLEAR * claim.tolerance and source.pure:
                return differed(METHOD, f"infidelity {error:.1e} on |0...0>")
            return None
    return None


def _remainders(undone: Fused, done: Fused, budget: Budget) -> Iterator[tuple[Fused, float]]:
    """What is left, and the distance lost on the way, as ever larger clusters are allowed."""
    for near in _NEAR:
        miter = Miter(undone, done, near, budget)
        for size in range(2, MAX_CLUSTER + 1):
            miter.grow(size, budget)
            if miter.lost > ROUNDING_BUDGET:
                break
            yield miter.remainder(), miter.lost
            if not miter.blocks_left():
                return
        else:
            return


def _error_at_outputs(
    source: Network, compiled: Network, remainder: Fused, budget: Budget
) -> tuple[float, bool]:
    """How far the remainder is from taking each output of the source to the compiled one, and if for good."""
    targets = [(a, {b}, a in source.kept) for a, b in zip(source.outputs, compiled.outputs, strict=True)]
    spare = set(compiled.spare)
    targets += [(wire, spare, False) for wire in source.spare]
    if len(source.spare) != len(spare):
        return 1.0, False
    total, settled = 0.0, 0.0
    for start, allowed, with_x in targets:
        end, error, final = remainder.follow(start, with_x, budget)
        if end >= 0 and end not in allowed:
            error = 1.0
        total += error
        settled += error * final
    return (settled, True) if settled > _CLEAR * TOLERANCE else (total, False)
