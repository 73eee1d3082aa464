"""Which routers may end ahead. The last passes gain far more on some routers' circuits than on others'."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from qutuner.search.admission import is_near
from qutuner.search.policies.interface import SearchState
from qutuner.search.policies.starts import Suggestions
from qutuner.search.trials import Trial
from qutuner.steps import Steps, name_of

_REACH = 1.15  # Times the least cost that any router is expected to end with.
_POLISHING_SHARE, _MOST_EFFORT = 0.25, 800  # Of the budget, and as far as the labels go.


def router_of(trial: Trial) -> str:
    return name_of(trial.steps.router)


class Outlooks:
    def __init__(self, state: SearchState, suggestions: Suggestions) -> None:
        self._state, self._suggestions = state, suggestions
        self._shrinkage: dict[Steps, float] = {}
        self._polished: dict[str, Trial] = {}

    def observe_polish(self, trial: Trial) -> None:
        best = self._polished.get(router := router_of(trial))
        if best is None or not self._state.trials.counts(best) or trial.score > best.score:
            self._polished[router] = trial

    def hopeful(self, ranked: Sequence[Trial]) -> set[str]:
        """The routers that are expected to come near the best once polished, or that have."""
        bests = {router_of(trial): trial for trial in reversed(ranked)}
        if len(bests) < 2:
            return set(bests)
        costs = {router: self._final_cost(trial) for router, trial in bests.items()}
        return {router for router, cost in costs.items() if cost <= _REACH * min(costs.values())}

    def is_beaten(self, router: str) -> bool:
        polished, leader = self._polished.get(router), self._state.trials.leader
        return polished is not None and leader is not None and not is_near(polished, leader)

    def _final_cost(self, trial: Trial) -> float:
        if (polished := self._polished.get(router_of(trial))) and self._state.trials.counts(polished):
            return 1 - max(polished.score, trial.score)
        if trial.steps not in self._shrinkage:
            self._shrinkage[trial.steps] = math.exp(-self._headroom(trial.steps))
        return (1 - trial.score) * self._shrinkage[trial.steps]

    def _headroom(self, steps: Steps) -> float:
        advice, efforts = self._suggestions.advice, self._state.forecast.efforts
        if advice.estimate is None:
            return 0.0
        effort = int(min(1000 * _POLISHING_SHARE * self._state.budget.total_s, _MOST_EFFORT))
        after = efforts.planned(replace(steps, after=advice.ending), 0, effort, 0).after
        now, then = advice.estimate([steps, replace(steps, after=after)]).gains
        return max(float(then - now), 0.0)
