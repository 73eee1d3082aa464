"""Compiles the baseline, and what takes its place if it does not finish in time."""

from __future__ import annotations

import math
import time

from qutuner.compilers.interface import Space
from qutuner.errors import InputError
from qutuner.search.admission import is_near
from qutuner.search.budget import Budget
from qutuner.search.forecast import Forecast
from qutuner.search.trials import Trials
from qutuner.search.winner import WinnerSelection
from qutuner.steps import Steps, name_of
from qutuner.workers.dispatcher import Dispatcher
from qutuner.workers.jobs import Compile, CountOriginal
from qutuner.workers.tasks import Status, Task
from qutuner.workers.threads import baseline_threads

# Gates. Packing the routed baseline holds it up, which pays less where other routers are on offer.
_LARGEST_SHARED = 50_000
_LARGEST_SHARED_AMONG_ROUTERS = 10_000
_LARGEST_KEPT = 100_000  # Gates of a beaten baseline, above which its worker is replaced to free the memory.

_STAND_IN_SHARE = 0.15  # Of the budget, before which the stand-in does not start.
_USUAL_BASELINE_S = 0.3  # Even a small circuit can take this long.
_CORE_SHARE = 0.25  # Of the budget, for which the baseline keeps its core in any case.
_STUCK = 1.5  # Times the stand-in's time.
_HOPELESS = 3.0  # Times the budget, by a forecast that can be out by nearly as much.
_SLOW_FIRST_SHARE = 0.4  # Of the budget. If the quickest recipe needs more, the baseline has no chance.
_ORIGINAL_SHARE = 0.1  # Of the budget, for which a second run of the compiler keeps its core.


def baseline_task(space: Space, workers: int, timed: bool = False) -> Task:
    shared = _LARGEST_SHARED_AMONG_ROUTERS if timed and len(space.routers) > 1 else _LARGEST_SHARED
    threaded = timed and workers >= baseline_threads()
    job = Compile(space.baseline, is_first=True, threaded=threaded, shares_prefix_up_to=shared)
    # The system may have killed its worker, and all the others with it.
    return Task(job, may_use_spare=True, retries=workers + 1)


class BaselineJobs:
    """The baseline, the quickest recipe, the stand-in, and the count of the compiler's own result."""

    def __init__(
        self,
        dispatcher: Dispatcher,
        space: Space,
        trials: Trials,
        budget: Budget,
        forecast: Forecast,
        selection: WinnerSelection,
    ) -> None:
        self._dispatcher, self._space, self._trials = dispatcher, space, trials
        self._budget, self._forecast, self._selection = budget, forecast, selection
        self._has_other_routers = len(space.routers) > 1
        self.baseline = baseline_task(space, budget.workers, budget.timed)
        self.original = Task(CountOriginal(space.baseline))
        self.quickest = _compiling(space.quickest)
        self._stand_in: Task | None = None

    @property
    def tasks(self) -> list[Task]:
        return [task for task in (self.baseline, self.original, self.quickest, self._stand_in) if task]

    @property
    def is_awaited(self) -> bool:
        return self.baseline.status is None or self.original.status is None

    @property
    def awaits_first_circuit(self) -> bool:
        return self._trials.floor is None and self.quickest is not None and self.quickest.status is None

    def review(self) -> None:
        """Under a budget: start the stand-in when it is due, and take the core from a run that is stuck."""
        total_s = self._budget.total_s
        if self.baseline.status is not None:
            if _running_s(self.original) > max(_ORIGINAL_SHARE * total_s, _USUAL_BASELINE_S):
                self._give_up_core(self.original)
            return
        if self._stand_in is None and self._is_stand_in_due():
            self._stand_in = _compiling(self._space.stand_in)
            if self._stand_in:
                self._stand_in.is_extra = True
                self._dispatcher.enqueue(self._stand_in)
        if _running_s(self.baseline) > _CORE_SHARE * total_s and (self._is_stuck() or self._is_hopeless()):
            self._give_up_core(self.baseline)

    def absorb(self, task: Task) -> None:
        if task is self.original:
            self._absorb_original()
        elif task.status is Status.DONE:
            assert isinstance(task.job, Compile)
            if task.job.steps not in self._trials.by_recipe:
                self._trials.add(task.job.steps, task.value.cost, self._budget.elapsed_s)
            self._selection.keep(task.job.steps, task.value)
            task.value = None
        elif task is self.baseline and not (task.status is Status.CRASHED and self._selection.has_result):
            raise InputError(f"this circuit cannot be compiled for the device: {task.value}")
        if task is self.baseline:
            self._forecast.baseline_s = task.seconds
            if self._stand_in:
                self._dispatcher.cancel(self._stand_in)
        if self._trials.baseline is not None and task is not self.original:
            self._drop_outsiders()

    def stand_in_reason(self) -> str | None:
        """What scores refer to in place of the compiler's own result, or why that could not win."""
        floor = self._trials.floor
        if self._trials.baseline is None:
            is_stand_in = floor is not None and floor.steps == self._space.stand_in
            ending = "crashed" if self.baseline.status is Status.CRASHED else "did not finish in time"
            which = "a shortened form of it" if is_stand_in else "the first valid circuit"
            return f"the baseline {ending}, so {which} stood in"
        if self.original.status is not Status.DONE:
            return "the compiler's own result was not counted in time, so scores refer to its corrected form"
        return self.original.value and f"the compiler's own result was ruled out, as {self.original.value[1]}"

    def _absorb_original(self) -> None:
        if self.original.status is Status.DONE and self.original.value:
            self._trials.compare_with(self.original.value[0])
        baseline, leader, worker = self._trials.baseline, self._trials.leader, self.original.worker
        if not (self._budget.timed and baseline and leader and worker) or is_near(baseline, leader):
            return
        is_large = baseline.cost.two_qubit + baseline.cost.one_qubit > _LARGEST_KEPT
        if is_large and worker.cached_steps(leader.steps) <= len(leader.steps.before):
            self._dispatcher.renew(worker)

    def _drop_outsiders(self) -> None:
        """A recipe from outside the space may only make up for a missing baseline."""
        space = self._space
        for steps in (space.quickest, space.stand_in):
            trial = self._trials.by_recipe.get(steps) if steps else None
            if trial and not trial.names <= {*space.before, *space.routers, *space.after}:
                self._trials.reject(trial)

    def _is_stand_in_due(self) -> bool:
        """Not while the baseline may be slow from sheer size, as the stand-in would be no quicker."""
        if self._space.stand_in is None or self.baseline.worker is None or self.awaits_first_circuit:
            return False
        needs_s, left_s = self._forecast.listed_s(self._space.stand_in), self._budget.left_s
        due_s = max(_STAND_IN_SHARE * self._budget.total_s, 2 * needs_s, _USUAL_BASELINE_S)
        return _running_s(self.baseline) > due_s and (self._trials.floor is None or 1.5 * needs_s < left_s)

    def _is_stuck(self) -> bool:
        """Whether the stand-in, which started later, has overtaken it."""
        if (task := self._stand_in) is None:
            return False
        if task.status is None:
            return _is_routed(task) and not _is_routed(self.baseline)
        return task.status is Status.DONE and _running_s(self.baseline) > _STUCK * task.seconds

    def _is_hopeless(self) -> bool:
        total_s = self._budget.total_s
        is_first_slow = self.quickest is not None and _running_s(self.quickest) > _SLOW_FIRST_SHARE * total_s
        is_too_long = self._forecast.listed_s(self._space.baseline) > _HOPELESS * total_s
        return (is_first_slow or is_too_long) and not _is_routed(self.baseline)

    def _give_up_core(self, task: Task) -> None:
        """It goes on with the time that the candidates leave, since it still counts if it finishes."""
        if self._has_other_routers and (self._selection.has_result or self.awaits_first_circuit):
            self._dispatcher.lower_priority(task)


def _compiling(steps: Steps | None) -> Task | None:
    return None if steps is None else Task(Compile(steps, is_first=True), may_use_spare=True)


def _is_routed(task: Task) -> bool:
    assert isinstance(task.job, Compile)
    return any(
        name_of(step) in map(name_of, task.job.steps.after) for step in (*task.step_seconds, task.step)
    )


def _running_s(task: Task) -> float:
    return time.monotonic() - task.started if task.status is None and task.started < math.inf else 0.0
