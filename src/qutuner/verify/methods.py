"""Which methods are tried on two programs, in what order and with how much work."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from random import Random

from qutuner.verify._native import Budget, OutOfBudget
from qutuner.verify.blocks import cancel_blocks, cancel_blocks_from_zero
from qutuner.verify.branches import compare_branches
from qutuner.verify.chains import compare_chains
from qutuner.verify.claim import Claim
from qutuner.verify.dense import compare_from_zero, compare_states, compare_unitaries
from qutuner.verify.effort import READING_WORK, Effort
from qutuner.verify.network import Network, network_of, with_final_states
from qutuner.verify.program import Program
from qutuner.verify.rotations import cancel_rotations, cancel_rotations_from_zero
from qutuner.verify.verdict import Check, combined, undecided

# A method answers None, or raises OutOfBudget, where it cannot tell.
Method = Callable[[Network, Network, Claim, Budget], Check | None]


@dataclass(frozen=True)
class Plan:
    """Methods in order, each with its limit on work, and the limit for following branches."""

    methods: tuple[tuple[Method, float], ...]
    branch_work: float


# Tiny circuits are simulated at once. Then come the exact methods, and last the sampled ones.
QUICK = Plan(
    (
        (compare_unitaries, 2e6),
        (compare_from_zero, 2e7),
        (cancel_rotations, 5e7),
        (cancel_rotations_from_zero, 3e7),
        (cancel_blocks, 2e7),
        (cancel_blocks_from_zero, 2e7),
        (compare_unitaries, 5e7),
        (compare_states, 1e8),
        (compare_chains, 3e7),
    ),
    branch_work=1e8,
)
SLOW = Plan(
    (
        (compare_states, 3e9),
        (compare_chains, 2e8),
        (cancel_blocks, 1.5e8),
        (cancel_blocks_from_zero, 1e8),
        (cancel_rotations, 5e8),
    ),
    branch_work=1e9,
)

PATHS = 8
_LONG = 15_000  # Past this many gates in the two programs, the limits grow in proportion.


def compare(source: Program, compiled: Program, claim: Claim, effort: Effort, plan: Plan) -> Check:
    scale = max(1, (source.gate_count + compiled.gate_count) / _LONG)

    def by_networks(first: Network, second: Network) -> Check | None:
        if first.observed.keys() != second.observed.keys():
            return None
        if not claim.bits_only:
            first, second = with_final_states(first, second)
        for method, work in plan.methods:
            with suppress(OutOfBudget):
                if not effort.expired and (
                    answer := method(first, second, claim, effort.budget(work * scale))
                ):
                    return answer
        return None

    def by_branches() -> Check | None:
        with suppress(OutOfBudget):
            return compare_branches(source, compiled, claim, effort.budget(plan.branch_work))
        return None

    straighten = partial(network_of, budget=effort.budget(READING_WORK))

    def by_paths() -> Check | None:
        """Agreement on every path is enough. A difference proves nothing: the path may never be taken."""
        checks = []
        for number in range(PATHS):
            first = straighten(source, holds=(path := _Path(number)))
            second = straighten(compiled, holds=(replay := _Path(number, known=path.asked)))
            answer = by_networks(first, second) if path.asked == replay.asked else None
            if answer is None or not answer.same:
                return None
            checks.append(answer)
        return combined(checks, f"{PATHS} paths through the conditions agree", exact=False)

    if source.branches or compiled.branches:
        answer = by_branches() or by_paths()
    else:
        first, second = straighten(source), straighten(compiled)
        answer = by_networks(first, second)
        if answer is None and (
            first.added or second.added or first.observed.keys() != second.observed.keys()
        ):
            answer = by_branches()
    if answer and answer.same and claim.phased:
        return replace(
            answer, gap=answer.gap._replace(phase=answer.gap.phase + compiled.phase - source.phase)
        )
    return answer or undecided("no method could decide within its limits")


@dataclass
class _Path:
    """Path 0 has every condition hold and path 1 none. Each later pair is random, and its opposite."""

    number: int
    known: dict[Hashable, bool] = field(default_factory=dict)
    asked: dict[Hashable, bool] = field(default_factory=dict)

    def __call__(self, condition: Hashable) -> bool:
        if condition not in self.asked:
            heads = self.number < 2 or Random(f"{self.number // 2} {len(self.asked)}").random() < 0.5
            self.asked[condition] = self.known.get(condition, heads != self.number % 2)
        return self.asked[condition]
