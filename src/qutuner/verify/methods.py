"""Which methods are tried on two programs, in what order and with how much work."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from contextlib import suppress
from random import Random

from qutuner.verify._native import Budget, OutOfBudget
from qutuner.verify.blocks import cancel_blocks, cancel_blocks_from_zero
from qutuner.verify.branches import compare_branches
from qutuner.verify.chains import compare_chains
from qutuner.verify.dense import compare_from_zero, compare_states, compare_unitaries
from qutuner.verify.effort import Effort
from qutuner.verify.network import Network, network_of
from qutuner.verify.program import Clear, Program, Read
from qutuner.verify.rotations import cancel_rotations, cancel_rotations_from_zero
from qutuner.verify.verdict import Check, combined, undecided

Method = Callable[[Network, Network, bool, Budget], Check | None]

# Each method with its limit on work. The quick ones are tried before any slow one, on every step.
QUICK: tuple[tuple[Method, float], ...] = (
    (compare_unitaries, 2e6),
    (compare_from_zero, 2e7),
    (cancel_rotations, 1e8),
    (cancel_blocks, 1e8),
    (cancel_rotations_from_zero, 5e7),
    (cancel_blocks_from_zero, 5e7),
    (compare_unitaries, 5e7),
    (compare_states, 1e8),
    (compare_chains, 1e8),
)
SLOW: tuple[tuple[Method, float], ...] = (
    (compare_states, 3e9),
    (cancel_blocks, 1e9),
    (compare_chains, 1e9),
    (cancel_rotations, 1e9),
)

MAX_PATHS = 8
READING_WORK = 1e10
_BRANCH_WORK = {QUICK: 2e8, SLOW: 2e9}


def compare(
    source: Program,
    compiled: Program,
    from_zero: bool,
    effort: Effort,
    methods: tuple[tuple[Method, float], ...],
) -> Check:
    if source.branches or compiled.branches:
        return _by_branches(source, compiled, from_zero, effort, methods) or _by_paths(
            source, compiled, from_zero, effort, methods
        )
    first, second = (
        network_of(program, source.measures, effort.budget(READING_WORK)) for program in (source, compiled)
    )
    answer = _by_networks(first, second, from_zero, effort, methods)
    if answer is None and any(isinstance(step, Read | Clear) for step in source.steps):
        answer = _by_branches(source, compiled, from_zero, effort, methods)
    return answer or undecided("no method could decide within its limits")


def _by_networks(
    source: Network,
    compiled: Network,
    from_zero: bool,
    effort: Effort,
    methods: tuple[tuple[Method, float], ...],
) -> Check | None:
    if source.observed.keys() != compiled.observed.keys():
        return None
    for method, work in methods:
        with suppress(OutOfBudget):
            if answer := method(source, compiled, from_zero, effort.budget(work)):
                return answer
    return None


def _by_branches(
    source: Program,
    compiled: Program,
    from_zero: bool,
    effort: Effort,
    methods: tuple[tuple[Method, float], ...],
) -> Check | None:
    try:
        return compare_branches(source, compiled, from_zero, effort.budget(_BRANCH_WORK[methods]))
    except OutOfBudget:
        return None


def _by_paths(
    source: Program,
    compiled: Program,
    from_zero: bool,
    effort: Effort,
    methods: tuple[tuple[Method, float], ...],
) -> Check:
    """Fix which conditions hold, and compare what is left.

    Agreement on every path is enough. A difference proves nothing, since that path may never be taken.
    """
    checks = []
    for path in range(MAX_PATHS):
        holds = _Path(path)
        first, second = (
            network_of(program, source.measures, effort.budget(READING_WORK), holds)
            for program in (source, compiled)
        )
        answer = _by_networks(first, second, from_zero, effort, methods)
        if answer is None or not answer.same:
            return undecided("the circuits could not be matched on one path through their conditions")
        checks.append(answer)
    return combined(checks, f"{MAX_PATHS} paths through the conditions agree", exact=False)


class _Path:
    """Path 0 has every condition hold and path 1 none. Each later pair is random, and its opposite."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.random = Random(number // 2)
        self.chosen: dict[Hashable, bool] = {}

    def __call__(self, condition: Hashable) -> bool:
        if condition not in self.chosen:
            self.chosen[condition] = (self.number < 2 or self.random.random() < 0.5) != self.number % 2
        return self.chosen[condition]
