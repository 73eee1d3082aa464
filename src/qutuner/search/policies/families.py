"""Recipes that differ only in their seed and last passes, and which of them is worth another seed."""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import NormalDist

from qutuner.circuits.cost import Cost
from qutuner.search.trials import Trial, Trials
from qutuner.steps import Steps

_PRIOR_SPREAD = 0.04  # Of a score between seeds, as a share of the cost that is left.
_CONTENDERS = 10
_NORMAL = NormalDist()


@dataclass(eq=False)
class Family:
    best: Trial
    seeds: set[int] = field(default_factory=set)
    mean: float = 0.0
    squares: float = 0.0

    def add(self, trial: Trial) -> None:
        if trial.steps.seed not in self.seeds:
            self.seeds.add(trial.steps.seed)
            gap = trial.score - self.mean
            self.mean += gap / len(self.seeds)
            self.squares += gap * (trial.score - self.mean)

    def expected_gain(self, best_score: float) -> float:
        """The expected improvement of one more seed, taking its score as normal."""
        count = len(self.seeds)
        prior = _PRIOR_SPREAD * max(1 - self.mean, 0.05)
        spread = math.sqrt((prior**2 * min(1, 2 / count) + self.squares) / count * (1 + 2 / count))
        z = (self.mean - best_score) / spread
        return spread * (z * _NORMAL.cdf(z) + _NORMAL.pdf(z))


class Families:
    def __init__(self, trials: Trials, left_out: Steps | None = None) -> None:
        """`left_out` is a recipe whose family is too bare to build on."""
        self._left_out = left_out and (left_out.before, left_out.router)
        self._trials = trials
        self._revision = -1
        self._counted = 0
        self._leading: list[Family] = []
        self._families: dict[tuple[tuple[str, ...], str], Family] = {}
        self._outcomes: set[tuple[str, int, Cost]] = set()

    def leading(self) -> list[Family]:
        if (self._revision, self._counted) != (self._trials.revision, len(self._trials.by_recipe)):
            self._catch_up()
            families = self._families.values()
            self._leading = heapq.nlargest(_CONTENDERS, families, key=lambda f: self._standing(f.best))
        return self._leading

    def worth_a_seed(self, seconds: Callable[[Steps], float]) -> list[Trial]:
        """The best recipe of each leading family, by the gain that another seed promises for its time."""
        families = self.leading()
        top = families[0].best.score
        ranked = sorted(families, key=lambda family: -family.expected_gain(top) / seconds(family.best.steps))
        return [family.best for family in ranked]

    def _catch_up(self) -> None:
        trials = self._trials
        if self._revision != trials.revision:
            self._revision, self._counted = trials.revision, 0
            self._families.clear()
            self._outcomes.clear()
        for trial in list(trials.by_recipe.values())[self._counted :]:
            if trials.is_believed(trial) and (trial.steps.before, trial.steps.router) != self._left_out:
                self._count(trial)
        self._counted = len(trials.by_recipe)

    def _count(self, trial: Trial) -> None:
        steps = trial.steps
        family = self._families.get((steps.before, steps.router))
        outcome = (steps.router, steps.seed, trial.cost)
        if family is None:
            if outcome in self._outcomes:  # Its change before routing did nothing.
                return
            family = self._families[steps.before, steps.router] = Family(trial)
        self._outcomes.add(outcome)
        family.add(trial)
        if self._standing(trial) > self._standing(family.best):
            if steps.seed == family.best.steps.seed:  # Better last passes would lift every seed alike.
                family.mean += trial.score - family.best.score
            family.best = trial

    def _standing(self, trial: Trial) -> tuple[bool, float, int]:
        # Noise is left out, so that no pass is carried along for a tie-break.
        return self._trials.is_promising(trial), round(trial.score, 12), -len(trial.steps.names)
