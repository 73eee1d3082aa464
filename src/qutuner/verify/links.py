"""One link of a certificate: replayed in linear time, or else compared by the general methods."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from qutuner.circuits.certificate import Change, Snapshot
from qutuner.circuits.tolerance import ROUNDING_BUDGET
from qutuner.verify._native import OutOfBudget, Terms, replay_aligned, replay_rotations, replay_windows
from qutuner.verify.barriers import kicked
from qutuner.verify.claim import Claim
from qutuner.verify.effort import READING_WORK, REPLAY_WORK, Effort
from qutuner.verify.flows import compare_flows
from qutuner.verify.methods import Plan, compare
from qutuner.verify.program import flattened
from qutuner.verify.reading import Reading
from qutuner.verify.verdict import REPLAY, Check, Gap, agreed, chained, differed, undecided

_GUESS_WORK = 10_000  # For each gate, to see whether a link that promises nothing keeps its rotations.


def replay_link(
    before: Reading,
    after: Reading,
    snapshot: Snapshot | None,
    claim: Claim,
    effort: Effort,
    *,
    may_resynthesise: bool = False,
) -> Check:
    """`snapshot` is what `after` was read from, if any. A link that fails may still join equal circuits.

    Without one, the two must have the same runs of gates, or with `may_resynthesise` the same rotations.
    """
    listings = before.listing, after.listing
    terms = Terms(claim.from_zero, claim.bits_only, claim.phased, ROUNDING_BUDGET, claim.ends_at_barrier)
    budget = effort.budget(REPLAY_WORK)
    try:
        if snapshot is None:
            replayed = replay_aligned(*listings, terms, budget)
            if replayed[0] and may_resynthesise:
                with suppress(OutOfBudget):
                    short = effort.budget(_GUESS_WORK * sum(map(len, listings)))
                    as_rotations = replay_rotations(*listings, terms, short)
                    replayed = replayed if as_rotations[0] else as_rotations
        elif (change := Change(snapshot.change)) is Change.ROTATIONS:
            replayed = replay_rotations(*listings, terms, budget)
        else:
            is_read = change is Change.READ
            earlier = np.arange(before.length, dtype=np.int32) if is_read else snapshot.windows_before
            if (len(earlier), len(snapshot.windows)) != (before.length, after.length):
                raise ValueError("it does not have one window for each operation")
            replayed = replay_windows(*listings, earlier, snapshot.windows, change, terms, budget)
    except OutOfBudget:
        return undecided("the link is too long to replay in the time left")
    fault, lost, phase, counterparts = replayed
    if fault:
        return differed(REPLAY, fault)
    checks = [agreed(REPLAY, "", Gap(lost**2, phase), exact=True)]
    checks += compare_flows(before, after, counterparts, claim, effort)
    return (all(check.same for check in checks) and chained(checks, "it replays")) or undecided(
        "its control flow could not be matched"
    )


def compare_readings(before: Reading, after: Reading, claim: Claim, effort: Effort, plan: Plan) -> Check:
    first, second = (flattened(reading, effort.budget(READING_WORK)) for reading in (before, after))
    if (claim.bits_only and first.measures != second.measures) or (
        claim.phased and not (first.is_unitary and second.is_unitary)
    ):
        return undecided("only one of the circuits measures, resets or branches")
    return compare(*kicked(first, second), claim, effort, plan)
