"""Drops a candidate once it is routed, if its remaining passes cannot be expected to make it lead."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from qutuner.circuits.cost import Cost
from qutuner.search.trials import Trial, Trials
from qutuner.steps import Steps
from qutuner.workers.jobs import Evaluated, Screen

_UNKNOWN_SHRINKAGE = 0.55


class Screening:
    """Learns the shrinkage of recipes: the share of a routed circuit's cost that is left at the end."""

    def __init__(self, trials: Trials) -> None:
        self._trials = trials
        self._routed: dict[Steps, Cost] = {}
        self._shrinkages: defaultdict[object, list[float]] = defaultdict(list)

    def screen(self, steps: Steps) -> Screen | None:
        trials = self._trials
        if not steps.after or (replace(steps, after=()) in self._routed and trials.leader is not None):
            return None
        if trials.leader is None or trials.reference is None:
            return Screen()
        hoped, _ = self._shrinkage(steps)
        return Screen(trials.reference, 1 - (1 - trials.leader.score) / hoped)

    def record(self, evaluated: Evaluated, found_s: float) -> Trial:
        steps, cost, routed = evaluated
        trials, bare = self._trials, replace(steps, after=())
        if routed is not None:
            self._routed[bare] = routed
        if cost is None:
            assert routed is not None
            return trials.add_estimate(steps, routed, self._shrinkage(steps)[1], found_s)
        trial = trials.add(steps, cost, found_s)
        if bare in self._routed and (before := 1 - trials.score(self._routed[bare])) > 0:
            for key in _keys(steps):
                self._shrinkages[key].append((1 - trial.score) / before)
        return trial

    def _shrinkage(self, steps: Steps) -> tuple[float, float]:
        """A hopeful and a likely value, from the recipes most like this one."""
        for key, hope in zip(_keys(steps), (0.97, 0.92, 0.85), strict=True):
            if seen := self._shrinkages.get(key, [])[-8:]:
                hope = 0.995 if hope > 0.95 and len(seen) >= 4 else hope
                return max(hope * min(seen), 0.01), sum(seen) / len(seen)
        return _UNKNOWN_SHRINKAGE, 1.0


def _keys(steps: Steps) -> tuple[object, ...]:
    return replace(steps, seed=0), (steps.router, steps.after), (steps.before, steps.router)
