"""The limits of a call, and how much of its time is left."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, field

from qutuner.search.options import seconds, whole_number

# For a call that sets no limit. The paper's schedule ends by itself.
DEFAULT_BUDGET_S: dict[str, float | None] = {"default": 10.0, "paper": None}


@dataclass(frozen=True)
class Limits:
    """With no `budget_s`, a clock matters only to `last_start_s`, and to kill a job that passes `hang_s`."""

    budget_s: float | None = None
    max_evaluations: int | None = None
    started: float = field(default_factory=time.monotonic)
    hang_s: float | None = None  # By default a minute plus twenty times the baseline's time.
    last_start_s: float | None = None  # No candidate starts later. It gives up repeatability.

    @classmethod
    def of(cls, preset: str, budget_s: object, max_evaluations: object) -> Limits:
        """The caller's limits, checked, or the preset's if there are none."""
        if max_evaluations is None:
            return cls(DEFAULT_BUDGET_S[preset] if budget_s is None else seconds("budget_s", budget_s))
        most = whole_number("max_evaluations", max_evaluations, 1)
        return cls(None if budget_s is None else seconds("budget_s", budget_s), most)


class Budget:
    def __init__(self, limits: Limits, workers: int) -> None:
        self.timed = limits.budget_s is not None
        self.reads_clock = self.timed or limits.last_start_s is not None
        self.total_s = limits.budget_s or math.inf
        self.deadline = limits.started + self.total_s
        self.workers = workers
        self._started = limits.started

    @property
    def elapsed_s(self) -> float:
        return time.monotonic() - self._started

    @property
    def left_s(self) -> float:
        return self.deadline - time.monotonic()

    @property
    def spent_share(self) -> float:
        return self.elapsed_s / self.total_s if self.timed else 0.0
