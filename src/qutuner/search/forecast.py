"""How long a recipe will take: from its passes' times in this call, or else from the catalogue's."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping
from statistics import fmean

from qutuner.passes.entry import CatalogueEntry
from qutuner.search.budget import Budget
from qutuner.search.efforts import Efforts
from qutuner.steps import STOP, Steps, name_of, parameters_of
from qutuner.workers.jobs import Evaluate, Evaluated, Profile
from qutuner.workers.tasks import BorrowedWorker, Status, Task

_LEAST_STEP_S = 0.001
_LEAST_PACE, _MOST_PACE = 0.7, 3.0  # Below that, a step has run out of things to try.


class Forecast:
    """A step takes a fixed time, plus its effort times its slowness. A repeatable search measures neither."""

    def __init__(self, catalogue: Mapping[str, CatalogueEntry], gates: int, budget: Budget) -> None:
        self.efforts = Efforts(catalogue)
        self.gates = gates
        self.baseline_s = 0.0
        self._catalogue = catalogue
        self._budget = budget
        self._fixed_s: dict[str, float] = {}
        self._slowness: dict[str, float] = {}
        self._pace: dict[str, float] = {}  # The slowness of runs that used their whole effort.
        self._finished: set[str] = set()

    def record(self, task: Task) -> None:
        self._finished.update(map(name_of, task.step_seconds))
        if not self._budget.reads_clock or isinstance(task.job, Profile):
            return
        ran = task.value.steps if isinstance(task.value, Evaluated) else task.job.steps
        cut = {name_of(step) for step in ran.names if parameters_of(step).get(STOP)}
        for step, took_s in task.step_seconds.items():
            if name_of(step) in cut:
                if took_s > self.step_s(step):  # Otherwise it says nothing about the whole effort.
                    self._learn(step, took_s)
            elif step or isinstance(task.job, Evaluate):  # Only a fetched circuit is converted and packed.
                self._learn(step, took_s)
        if task.status is Status.KILLED and task.step:
            self._at_least(task.step, task.started + task.seconds - task.step_started)

    def watch(self, task: Task) -> None:
        """A step that is still on its first run takes at least as long as it has taken so far."""
        if task.step and task.step_started < math.inf and not self.efforts.of(task.step):
            self._at_least(task.step, time.monotonic() - task.step_started)

    def step_s(self, step: str) -> float:
        """The step "" is the closing translation and count."""
        name = name_of(step)
        return self._fixed_s.get(name, self._listed_s(name)) + self._effort_s(step)

    def recipe_s(self, steps: Steps, worker: BorrowedWorker | None = None) -> float:
        uncached = steps.names[worker.cached_steps(steps) if worker else 0 :]
        return sum(map(self.step_s, uncached)) + self.step_s("") + _LEAST_STEP_S

    def listed_s(self, steps: Steps) -> float:
        """By the catalogue alone, which a search that is stuck does not inflate."""
        return sum(self._listed_s(name_of(step)) + self.efforts.of(step) / 1000 for step in steps.names)

    def effort_for(self, step: str, seconds: float) -> int:
        """The effort that makes an anytime step take that much longer than it does with none."""
        pace = self._pace.get(name_of(step)) or max(1.0, fmean(self._pace.values() or [1.0]))
        return max(0, int(1000 * seconds / min(pace, _MOST_PACE)))

    def may_be_slow(self, step: str) -> bool:
        """Whether a pass has yet to finish once, and is forecast to take a noticeable part of the budget."""
        return name_of(step) not in self._finished and self.step_s(step) > 0.03 * self._budget.total_s

    def step_cap_s(self, step: str, share: float) -> float:
        """How long one pass may run before its worker is killed."""
        total_s = self._budget.total_s
        usual_s = self._fixed_s.get(name_of(step), 0.0) + max(
            self._effort_s(step), self.efforts.of(step) / 1000
        )
        return max(0.5, share * total_s, 3 * usual_s, min(self.baseline_s, 0.7 * total_s))

    def _listed_s(self, name: str) -> float:
        return _LEAST_STEP_S + self.gates * self._catalogue.get(name, CatalogueEntry).seconds_per_gate

    def _effort_s(self, step: str) -> float:
        effort = self.efforts.of(step)
        return effort and effort / 1000 * self._slowness.get(name_of(step), 1.0)

    def _learn(self, step: str, took_s: float) -> None:
        name, nominal_s = name_of(step), self.efforts.of(step) / 1000
        fixed_s = self._fixed_s.get(name, self._listed_s(name))
        if nominal_s > fixed_s:
            _update(self._slowness, name, slowness := max(took_s - fixed_s, 0.1 * took_s) / nominal_s)
            if slowness >= _LEAST_PACE:
                _update(self._pace, name, slowness)
        else:
            _update(self._fixed_s, name, max(took_s - self._effort_s(step), 0.5 * took_s))

    def _at_least(self, step: str, took_s: float) -> None:
        name = name_of(step)
        self._fixed_s[name] = max(self._fixed_s.get(name, 0.0), took_s - self._effort_s(step))


def _update(known: dict[str, float], name: str, measured: float) -> None:
    # A first run pays for imports and tables, so a faster one is believed at once.
    known[name] = min(measured, (known.get(name, measured) + measured) / 2)
