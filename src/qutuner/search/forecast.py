"""How long a recipe will take: as the models or the catalogue expect, corrected by this call's times."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping, Sequence
from statistics import fmean

from qutuner.compilers.efforts import Efforts
from qutuner.models.advice import Estimates, StepTime
from qutuner.passes.entry import CatalogueEntry
from qutuner.search.budget import Budget
from qutuner.steps import OPENING, STOP, WORK, Steps, name_of, parameters_of
from qutuner.workers.jobs import Evaluate, Evaluated, Profile
from qutuner.workers.tasks import BorrowedWorker, Status, Task

_LEAST_STEP_S = 0.001
_LEAST_PACE, _MOST_PACE = 0.7, 3.0  # Below that, a step has run out of things to try.
_TELLING_S = 0.05  # Steps that take much less say little about the machine or the circuit.

# The names of the steps up to the router. They decide the length of what the later ones work on.
Route = tuple[str, ...]


def _route(steps: Steps | None) -> Route:
    return () if steps is None else tuple(map(name_of, (*steps.before, steps.router)))


class Forecast:
    """A step takes a fixed time, plus its effort times its slowness. A repeatable search measures neither."""

    def __init__(self, catalogue: Mapping[str, CatalogueEntry], gates: int, budget: Budget) -> None:
        self.efforts = Efforts(catalogue)
        self.gates = gates
        self.baseline_s = 0.0
        self._catalogue = catalogue
        self._budget = budget
        self._expected: dict[Route, dict[str, StepTime]] = {}  # Under (), each step's first expectation.
        self._measured: dict[str, tuple[float, Route]] = {}  # The fixed time, and where it was last seen.
        self._slowness: dict[str, float] = {}
        self._pace: dict[str, float] = {}  # The slowness of runs that used their whole effort.
        self._finished: set[str] = set()
        self._surprise = 1.0  # The factor by which the steps that ran were slower than expected.

    def expect(self, recipes: Sequence[Steps], estimates: Estimates) -> None:
        for steps, times in zip(recipes, estimates.steps, strict=True):
            work_s = {name_of(step): parameters_of(step).get(WORK, 0) / 1000 for step in steps.before}
            for name, (fixed_s, slowness) in times.items():
                expected = StepTime(fixed_s + work_s.get(name, 0.0) * slowness, slowness)
                for route in (_route(steps), ()):
                    self._expected.setdefault(route, {}).setdefault(name, expected)
        self._weigh_surprise()

    def record(self, task: Task) -> None:
        self._finished.update(map(name_of, task.step_seconds))
        if not self._budget.reads_clock or isinstance(task.job, Profile):
            return
        ran = task.value.steps if isinstance(task.value, Evaluated) else task.job.steps
        cut, route = {name_of(step) for step in ran.names if parameters_of(step).get(STOP)}, _route(ran)
        for step, took_s in task.step_seconds.items():
            if name_of(step) in cut:
                if took_s > self._step_s(step, route):  # Otherwise it says nothing about the whole effort.
                    self._learn(step, route, took_s)
            elif step or isinstance(task.job, Evaluate):  # Only a fetched circuit is converted and packed.
                self._learn(step, route, took_s)
        if task.status is Status.KILLED and task.step:
            self._at_least(task.step, route, task.started + task.seconds - task.step_started)
        self._weigh_surprise()

    def watch(self, task: Task) -> None:
        """A step that is still on its first run takes at least as long as it has taken so far."""
        if task.step and task.step_started < math.inf and not self.efforts.of(task.step):
            route = () if isinstance(task.job, Profile) else _route(task.job.steps)
            self._at_least(task.step, route, time.monotonic() - task.step_started)

    def step_s(self, step: str) -> float:
        """In the recipe that was advised first. The step "" is the closing translation and count."""
        return self._step_s(step, ())

    def recipe_s(self, steps: Steps, worker: BorrowedWorker | None = None) -> float:
        route, uncached = _route(steps), steps.names[worker.cached_steps(steps) if worker else 0 :]
        opening = None if worker and worker.cached else self._expectation(OPENING, route)
        opening_s = _LEAST_STEP_S + (opening.fixed_s if opening else 0.0)
        return opening_s + sum(self._step_s(step, route) for step in (*uncached, ""))

    def listed_s(self, steps: Steps) -> float:
        """By the catalogue alone, which a search that is stuck does not inflate."""
        return sum(self._listed_s(name_of(step)) + self.efforts.of(step) / 1000 for step in steps.names)

    def effort_for(self, step: str, seconds: float) -> int:
        """The effort that makes an anytime step take that much longer than it does with none."""
        expected = self._expectation(name := name_of(step), ())
        guess = expected.slowness if expected else fmean(self._pace.values() or [1.0])
        return max(0, int(1000 * seconds / min(self._pace.get(name) or max(1.0, guess), _MOST_PACE)))

    def may_be_slow(self, step: str) -> bool:
        """Whether a pass has yet to finish once, and is forecast to take a noticeable part of the budget."""
        return name_of(step) not in self._finished and self.step_s(step) > 0.03 * self._budget.total_s

    def step_cap_s(self, step: str, share: float) -> float:
        """How long one pass may run before its worker is killed."""
        total_s, (measured_s, _) = self._budget.total_s, self._measured.get(name_of(step), (0.0, ()))
        usual_s = measured_s + max(self._effort_s(step, ()), self.efforts.of(step) / 1000)
        return max(0.5, share * total_s, 3 * usual_s, min(self.baseline_s, 0.7 * total_s))

    def _step_s(self, step: str, route: Route) -> float:
        return self._fixed_s(name_of(step), route) + self._effort_s(step, route)

    def _expectation(self, name: str, route: Route) -> StepTime | None:
        return self._expected.get(route, {}).get(name) or self._expected.get((), {}).get(name)

    def _fixed_s(self, name: str, route: Route) -> float:
        expected = self._expectation(name, route)
        if name not in self._measured:
            return self._surprise * expected.fixed_s if expected else self._listed_s(name)
        measured_s, seen_on = self._measured[name]
        there = self._expectation(name, seen_on)
        if expected is None or there is None:
            return measured_s
        return measured_s * (expected.fixed_s + _LEAST_STEP_S) / (there.fixed_s + _LEAST_STEP_S)

    def _listed_s(self, name: str) -> float:
        return _LEAST_STEP_S + self.gates * self._catalogue.get(name, CatalogueEntry).seconds_per_gate

    def _effort_s(self, step: str, route: Route) -> float:
        if not (effort := self.efforts.of(step)):
            return 0.0
        expected = self._expectation(name := name_of(step), route)
        return effort / 1000 * self._slowness.get(name, expected.slowness if expected else 1.0)

    def _learn(self, step: str, route: Route, took_s: float) -> None:
        name, nominal_s = name_of(step), self.efforts.of(step) / 1000
        fixed_s = self._fixed_s(name, route)
        if nominal_s > fixed_s:
            slowness = max(took_s - fixed_s, 0.1 * took_s) / nominal_s
            self._slowness[name] = _updated(self._slowness.get(name), slowness)
            if slowness >= _LEAST_PACE:
                self._pace[name] = _updated(self._pace.get(name), slowness)
        else:
            measured_s = max(took_s - self._effort_s(step, route), 0.5 * took_s)
            self._measured[name] = _updated(fixed_s if name in self._measured else None, measured_s), route

    def _at_least(self, step: str, route: Route, took_s: float) -> None:
        name, least_s = name_of(step), took_s - self._effort_s(step, route)
        is_guessed = name not in self._measured and self._expectation(name, route) is None
        if is_guessed or least_s > self._fixed_s(name, route):
            self._measured[name] = max(least_s, 0.0), route

    def _weigh_surprise(self) -> None:
        pairs = [
            (took_s, self._expectation(name, route))
            for name, (took_s, route) in self._measured.items()
            if name
        ]
        taken_s = sum(took_s for took_s, expected in pairs if expected)
        expected_s = sum(expected.fixed_s for _, expected in pairs if expected)
        self._surprise = min(max((taken_s + _TELLING_S) / (expected_s + _TELLING_S), 0.5), 3.0) ** 0.7


def _updated(known: float | None, measured: float) -> float:
    # A first run pays for imports and tables, so a faster one is believed at once.
    return measured if known is None else min(measured, (known + measured) / 2)
