"""The limits of a call, and how long each pass has been taking in it."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from qutuner.passes.entry import CatalogueEntry
from qutuner.search.options import seconds, whole_number
from qutuner.search.plans import Plan
from qutuner.steps import Steps
from qutuner.workers.dispatcher import Fate, Seat, Task

_LEAST_STEP_S = 0.001


@dataclass(frozen=True)
class Limits:
    """With no `budget_s`, a clock matters only to `last_start_s`, and to kill a job that passes `hang_s`."""

    budget_s: float | None = None
    max_evaluations: int | None = None
    started: float = field(default_factory=time.monotonic)
    hang_s: float | None = None  # By default a minute plus twenty times the baseline's time.
    last_start_s: float | None = None  # No candidate starts later. It gives up repeatability.

    @classmethod
    def of(cls, plan: Plan, budget_s: object, max_evaluations: object) -> Limits:
        """The caller's limits, checked, or the plan's if there are none."""
        if max_evaluations is None:
            return cls(plan.default_budget_s if budget_s is None else seconds("budget_s", budget_s))
        most = whole_number("max_evaluations", max_evaluations, 1)
        return cls(None if budget_s is None else seconds("budget_s", budget_s), most)


class Pace:
    """Predicts a recipe's time from its passes' times, or in a repeatable search from the catalogue's."""

    def __init__(
        self, limits: Limits, workers: int, catalogue: Mapping[str, CatalogueEntry], gates: int
    ) -> None:
        self.timed = limits.budget_s is not None
        self.measures = self.timed or limits.last_start_s is not None
        self.budget_s = limits.budget_s or math.inf
        self.deadline = limits.started + self.budget_s
        self.workers = workers
        self.baseline_s = 0.0
        self.gates = gates
        self._catalogue = catalogue
        self._started = limits.started
        self._step_s: dict[str, float] = {}
        self._finished: set[str] = set()

    @property
    def elapsed_s(self) -> float:
        return time.monotonic() - self._started

    @property
    def left_s(self) -> float:
        return self.deadline - time.monotonic()

    @property
    def spent_share(self) -> float:
        return self.elapsed_s / self.budget_s if self.timed else 0.0

    def record(self, task: Task) -> None:
        # A first run pays for imports and tables, so a faster one is believed at once.
        for name, took_s in task.step_seconds.items():
            self._step_s[name] = min(took_s, (self._step_s.get(name, took_s) + took_s) / 2)
        self._finished.update(task.step_seconds)
        if task.fate is Fate.KILLED and task.step:
            self._step_s[task.step] = task.started + task.seconds - task.step_started

    def watch(self, task: Task) -> None:
        """A step that is still on its first run takes at least as long as it has taken so far."""
        if task.step and task.step_started < math.inf:
            so_far = time.monotonic() - task.step_started
            self._step_s[task.step] = max(self._step_s.get(task.step, 0.0), so_far)

    def step_s(self, name: str) -> float:
        if self.measures and name in self._step_s:
            return self._step_s[name]
        entry = self._catalogue.get(name)
        if entry is None:  # The closing translation and count.
            return _LEAST_STEP_S + self.gates * CatalogueEntry.seconds_per_gate
        return _LEAST_STEP_S + self.gates * entry.seconds_per_gate

    def may_be_slow(self, name: str) -> bool:
        """Whether a pass has yet to finish once, and is forecast to take a noticeable part of the budget."""
        return name not in self._finished and self.step_s(name) > 0.03 * self.budget_s

    def predict_s(self, steps: Steps, seat: Seat | None = None) -> float:
        uncached = steps.names[seat.cached_steps(steps) if seat else 0 :]
        return sum(map(self.step_s, uncached)) + self.step_s("") + _LEAST_STEP_S

    def step_cap_s(self, name: str, share: float) -> float:
        """How long one pass may run before its worker is killed."""
        usual_s = self._step_s.get(name, 0.0)
        return max(0.5, share * self.budget_s, 3 * usual_s, min(self.baseline_s, 0.7 * self.budget_s))
