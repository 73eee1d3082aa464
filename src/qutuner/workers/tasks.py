"""A job with its limits and its result, and a worker with what it holds for one call."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from qutuner.steps import Prefix, Steps, name_of, prefixes
from qutuner.workers.jobs import Job
from qutuner.workers.pool import Worker


class Status(Enum):
    DONE = auto()
    RAISED = auto()
    KILLED = auto()
    CRASHED = auto()


@dataclass(eq=False)
class Task:
    """`status` is None until the job has ended. `step` is the step that ran last."""

    job: Job
    cap_s: float = math.inf
    step_caps_s: dict[str, float] = field(default_factory=dict)  # By the step's bare name.
    may_use_spare: bool = False
    is_extra: bool = False  # It runs on top of the dispatcher's size.
    retries: int = 0  # How often it starts again after a crash.
    status: Status | None = None
    value: Any = None
    step: str = ""
    step_seconds: dict[str, float] = field(default_factory=dict)
    started: float = math.inf
    step_started: float = math.inf
    seconds: float = 0.0
    worker: BorrowedWorker | None = field(default=None, repr=False)

    @property
    def kill_at(self) -> float:
        step_cap_s = self.step_caps_s.get(name_of(self.step), math.inf)
        return min(self.started + self.cap_s, self.step_started + step_cap_s)


@dataclass(eq=False)
class BorrowedWorker:
    process: Worker
    peers: list[BorrowedWorker] = field(repr=False)
    was_sent_problem: bool = False
    has_problem: bool = False
    has_baseline_prefix: bool = False
    low_priority: bool = False
    task: Task | None = None
    cached: set[Prefix] = field(default_factory=set)
    last_used: float = 0.0

    @property
    def is_busy(self) -> bool:
        return self.task is not None or self.was_sent_problem != self.has_problem

    def cached_steps(self, steps: Steps) -> int:
        """How many of the recipe's first steps this worker has already run."""
        return sum(prefix in self.cached for prefix in prefixes(steps))

    def should_leave(self, steps: Steps) -> bool:
        """Whether it would have to route a circuit that a working peer holds."""
        routed = prefixes(steps)[len(steps.before)]
        return routed not in self.cached and any(peer.task and routed in peer.cached for peer in self.peers)
