"""Whether a recipe is worth a worker's time now, later or never."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from qutuner.search.ledger import Ledger, Trial
from qutuner.search.pace import Pace
from qutuner.steps import Steps
from qutuner.workers.dispatcher import Seat

_NEAR_THE_LEAD = 1.2  # Times the leader's cost.


@dataclass(frozen=True)
class Proposal:
    steps: Steps
    move: str
    parent: Trial | None = None
    predicted_s: float = 0.0
    is_refinement: bool = False


@dataclass(frozen=True)
class Slot:
    """A free worker and the time it has. With no budget, the worker is not known yet."""

    seat: Seat | None
    within_s: float


class Admission:
    def __init__(self, ledger: Ledger, pace: Pace, baseline: Steps, quicker: Mapping[str, str]) -> None:
        self._ledger = ledger
        self._pace = pace
        self._baseline = baseline
        self._quicker = quicker
        self._seen = {baseline}
        self._running: Counter[str] = Counter()
        self._best_by_router: dict[str, Trial] = {}

    def issue(self, steps: Steps) -> None:
        self._seen.add(steps)
        self._running.update(steps.names)

    def settle(self, steps: Steps, trial: Trial | None) -> None:
        self._running.subtract(steps.names)
        best = self._best_by_router.get(steps.router)
        if trial is not None and (best is None or trial.score > best.score):
            self._best_by_router[steps.router] = trial

    def must_wait(self, steps: Steps) -> bool:
        """Whether a job that is running will make this one cheaper, or show it to be a waste."""
        if self._ledger.baseline is None and replace(steps, after=self._baseline.after) == self._baseline:
            return True
        quicker = self._quicker.get(steps.router, "")
        if self._running[quicker] and quicker not in self._best_by_router:
            return True
        return any(self._running[name] and self._pace.may_be_slow(name) for name in steps.names)

    def rehearsal(self, steps: Steps) -> Steps | None:
        """The recipe with the quick form of its router, until one form has been timed.

        The long form can take ten times its forecast, and so lose a worker for most of a short budget.
        """
        quicker = self._quicker.get(steps.router)
        if quicker and self._pace.timed and self._best_by_router.keys().isdisjoint((quicker, steps.router)):
            return replace(steps, router=quicker)
        return None

    def admit(self, steps: Steps | None, move: str, parent: Trial | None, slot: Slot) -> Proposal | None:
        if steps is None or steps in self._seen or steps in self._ledger.trials:
            return None
        if self.must_wait(steps) or self._is_hopeless(steps.router):
            return None
        predicted_s = self._pace.predict_s(steps, slot.seat)
        # Until something beats the baseline, a try that may come too late is better than an idle worker.
        hope = 0.5 if self._ledger.leader in (None, self._ledger.baseline) else 1.0
        return Proposal(steps, move, parent, predicted_s) if hope * predicted_s < slot.within_s else None

    def _is_hopeless(self, router: str) -> bool:
        """A longer run of a router that is far behind."""
        leader = self._ledger.leader
        quick = self._best_by_router.get(self._quicker.get(router, ""))
        if leader is None or quick is None or leader.steps.router == router:
            return False
        return 1 - quick.score > _NEAR_THE_LEAD * (1 - leader.score)
