"""Whether a recipe is worth a worker's time now, later or never."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace

from qutuner.compilers.efforts import derived
from qutuner.search.budget import Budget
from qutuner.search.forecast import Forecast
from qutuner.search.trials import Trial, Trials
from qutuner.steps import Steps, name_of
from qutuner.workers.tasks import BorrowedWorker

NEAR_THE_LEAD = 1.2  # Times the leader's cost.


@dataclass(frozen=True)
class Proposal:
    steps: Steps
    move: str
    parent: Trial | None = None
    predicted_s: float = 0.0
    is_refinement: bool = False
    screened: bool = False  # It may be dropped once it is routed.
    step_share: float = 0.5  # Of the budget, after which a pass other than its router is killed.
    within_s: float | None = None  # When to cut its anytime steps short, if before the search ends.


@dataclass(frozen=True)
class Slot:
    """A free worker and the time it has. With no budget, the worker is not known yet."""

    worker: BorrowedWorker | None
    within_s: float


def is_near(trial: Trial, best: Trial, factor: float = NEAR_THE_LEAD) -> bool:
    return 1 - trial.score <= factor * (1 - best.score)


class Admission:
    """Knows what has been proposed and what is running."""

    def __init__(self, trials: Trials, budget: Budget, forecast: Forecast, baseline: Steps) -> None:
        self.issued = 0
        self.pending = 0
        self._trials, self._budget, self._forecast = trials, budget, forecast
        self._baseline = baseline
        self._seen = {baseline}
        self._running: Counter[str] = Counter()
        self._running_low: Counter[str] = Counter()  # Routers at no more than their default effort.
        self._best_by_router: dict[str, Trial] = {}

    def issue(self, steps: Steps) -> None:
        self._seen.add(steps)
        self.issued += 1
        self._count(steps, 1)

    def settle(self, steps: Steps, trial: Trial | None) -> None:
        self._count(steps, -1)
        best = self._best_by_router.get(router := name_of(steps.router))
        if trial is not None and (best is None or trial.score > best.score):
            self._best_by_router[router] = trial

    def must_wait(self, steps: Steps) -> bool:
        """Whether a job that is running will make this one cheaper, or show it to be a waste."""
        baseline = self._baseline
        if self._trials.baseline is None and (steps.before, steps.router) == (
            baseline.before,
            baseline.router,
        ):
            return True
        if self._is_high_and_untried(steps.router) and self._running_low[name_of(steps.router)]:
            return True
        return any(self._running[name_of(step)] and self._forecast.may_be_slow(step) for step in steps.names)

    def low_effort_first(self, steps: Steps) -> Steps | None:
        """Under a budget, the recipe with its router at the default effort, until it has a result."""
        if not self._budget.timed or not self._is_high_and_untried(steps.router):
            return None
        efforts = self._forecast.efforts
        return replace(steps, router=efforts.set(steps.router, efforts.of(name_of(steps.router))))

    def admit(self, steps: Steps | None, move: str, parent: Trial | None, slot: Slot) -> Proposal | None:
        """A high effort runs only where a low one came near the lead."""
        if steps is None or self._is_far_behind(steps.router):
            return None
        return self.admit_any_effort(steps, move, parent, slot)

    def admit_any_effort(self, steps: Steps, move: str, parent: Trial | None, slot: Slot) -> Proposal | None:
        trials, steps = self._trials, derived(steps, parent.steps if parent else None)
        if steps in self._seen or steps in trials.by_recipe or self.must_wait(steps):
            return None
        predicted_s = self._forecast.recipe_s(steps, slot.worker)
        return Proposal(steps, move, parent, predicted_s) if self._is_in_time(predicted_s, slot) else None

    def fits(self, steps: Steps, slot: Slot) -> bool:
        return self._is_in_time(self._forecast.recipe_s(steps, slot.worker), slot)

    def _is_in_time(self, predicted_s: float, slot: Slot) -> bool:
        """Until a candidate leads, a try that may come too late is better than an idle worker."""
        leader = self._trials.leader
        has_gained = leader not in (None, self._trials.floor) and bool(self._best_by_router)
        hope = 1.0 if has_gained else 0.5 if self.issued else 0.25
        return hope * predicted_s < slot.within_s

    def _count(self, steps: Steps, change: int) -> None:
        self.pending += change
        for step in steps.names:
            self._running[name_of(step)] += change
        if not self._forecast.efforts.is_high(steps.router):
            self._running_low[name_of(steps.router)] += change

    def _is_high_and_untried(self, router: str) -> bool:
        return self._forecast.efforts.is_high(router) and name_of(router) not in self._best_by_router

    def _is_far_behind(self, router: str) -> bool:
        leader, best = self._trials.leader, self._best_by_router.get(name_of(router))
        if leader is None or best is None or not self._forecast.efforts.is_high(router):
            return False
        return name_of(leader.steps.router) != name_of(router) and not is_near(best, leader)
