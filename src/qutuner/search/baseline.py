"""Compiles the baseline, and what takes its place if it does not finish in time."""

from __future__ import annotations

import math
import time
from dataclasses import replace

from qutuner.compilers.interface import Space
from qutuner.errors import InputError
from qutuner.models.advice import Advice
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
# Of the budget. A baseline that needs more to route has about as much again to do.
_ROUTING_SHARE, _MOST_ROUTING_SHARE = 0.45, 0.65
_TIGHT = 0.5  # Of the budget. A baseline that is forecast to need more may not finish on shared cores.
_QUICK_SHARE, _SAFE_LEAD = 0.2, 0.1  # Of the budget, and in gain.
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
        self._may_be_hard_to_beat = False

    @property
    def tasks(self) -> list[Task]:
        return [task for task in (self.baseline, self.original, self.quickest, self._stand_in) if task]

    @property
    def is_awaited(self) -> bool:
        return self.baseline.status is None or self.original.status is None

    @property
    def awaits_first_circuit(self) -> bool:
        return self._trials.floor is None and self.quickest is not None and self.quickest.status is None

    @property
    def holds_up_candidates(self) -> bool:
        """They wait for a first circuit, and for the routing of a baseline that they might starve."""
        if self.awaits_first_circuit:
            return True
        is_routing = self.baseline.status is None and not _is_routed(self.baseline)
        is_tight = self._routed_forecast_s() > _TIGHT * self._budget.total_s
        is_early = self._budget.spent_share < _ROUTING_SHARE
        return self._may_be_hard_to_beat and is_routing and is_tight and is_early and not self._is_hopeless()

    def heed(self, advice: Advice) -> Advice:
        """Note whether the models expect the baseline's routing to be about as good as any quick recipe."""
        if advice.estimate and isinstance(job := self.baseline.job, Compile) and job.threaded:
            found = advice.estimate([replace(job.steps, after=()), *advice.recipes])
            quick = found.gains[1:][found.seconds[1:] < _QUICK_SHARE * self._budget.total_s]
            is_known = name_of(job.steps.router) in found.steps[0]
            self._may_be_hard_to_beat = is_known and bool((quick < found.gains[0] + _SAFE_LEAD).all())
        return advice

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
        total_s, listed_s = self._budget.total_s, self._forecast.listed_s(self._space.baseline)
        is_too_long = listed_s > _HOPELESS * total_s or self._routed_forecast_s() > total_s
        share = _MOST_ROUTING_SHARE if self._may_be_hard_to_beat else _ROUTING_SHARE
        is_late = _running_s(self.baseline) > share * total_s
        return (is_late or is_too_long) and not _is_routed(self.baseline)

    def _routed_forecast_s(self) -> float:
        """A circuit's length once routed forecasts the baseline's time better than the source's does."""
        floor, forecast = self._trials.floor, self._forecast
        per_gate_s = forecast.listed_s(self._space.baseline) / max(forecast.gates, 1)
        return per_gate_s * floor.cost.two_qubit if floor else 0.0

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
