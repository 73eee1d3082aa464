"""Sharing the time, or a fixed amount of work, among the methods."""

from __future__ import annotations

import time
from dataclasses import dataclass

from qutuner.verify._native import Budget

# A unit of work is about one complex multiplication. This converts time left to work that may be started.
WORK_PER_SECOND = 6e8
READING_WORK = 3e9  # The limit for reading a circuit: about thirty million standard gates.
REPLAY_WORK = 3e10  # And for one link of a certificate.


@dataclass(frozen=True)
class Effort:
    """With no deadline nothing reads the clock, so the answer depends on the circuits alone."""

    deadline: float | None

    def budget(self, work: float) -> Budget:
        if self.deadline is None:
            return Budget(work, None)
        seconds = self.deadline - time.monotonic()
        return Budget(min(work, seconds * WORK_PER_SECOND), seconds)

    @property
    def expired(self) -> bool:
        return self.deadline is not None and time.monotonic() >= self.deadline
