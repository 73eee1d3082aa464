"""What a search believes of the advised recipes: the models' estimates, corrected by its own trials."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from qutuner.compilers.efforts import Efforts
from qutuner.models.advice import Advice, Approach, Estimates, approach_of, gain_of
from qutuner.search.trials import Trial, Trials
from qutuner.steps import STOP, Steps, name_of, parameters_of

# With an order and no estimates: the gain lost for each place, and the doubt about a router and an approach.
_PER_PLACE, _ROUTER_DOUBT, _APPROACH_DOUBT = 0.005, 0.25, 0.03


class Beliefs:
    """A gain is known only up to a constant, since the search scores against its own baseline."""

    def __init__(self, advice: Advice, trials: Trials, efforts: Efforts) -> None:
        self._recipes, self._trials, self._efforts = advice.recipes, trials, efforts
        self._keeps_order = advice.estimates is None
        self._estimates = advice.estimates or _guessed(advice.recipes)
        self._prior = self._estimates.draws()
        self._row_of = {steps: row for row, steps in enumerate(advice.recipes)}
        self._rows: defaultdict[Approach, list[int]] = defaultdict(list)
        for steps, row in self._row_of.items():
            self._rows[approach_of(steps)].append(row)
        self._seen: dict[int, Trial] = {}
        self._posterior, self._as_of = self._prior, (0, -1)

    def observe(self, trial: Trial) -> None:
        steps = trial.steps
        is_whole = trial.shrinkage is None and not any(STOP in parameters_of(step) for step in steps.names)
        if is_whole and (rows := self._rows.get(approach_of(steps))):
            self._seen.setdefault(min(rows, key=lambda row: self._distance(steps, self._recipes[row])), trial)

    def recipes_by_promise(self, untried: Sequence[Steps], tried: Collection[Steps]) -> dict[Steps, float]:
        """With what each is expected to add to the best of those tried, less the price of its time."""
        worth = self._draws() + (self._estimates.worth - self._estimates.gains)[:, None]
        held = worth[self._standing(self._row_of[steps] for steps in tried)]
        promises = _promises(worth[[self._row_of[steps] for steps in untried]], held)
        return self._ordered(untried, promises, promises)

    def approaches_by_promise(self, tried: Collection[Approach]) -> dict[Steps, float]:
        """A recipe of each other approach, with what a long run of it would add. The quick go early."""
        draws, seconds = self._draws(), self._estimates.seconds
        longest = {each: max(rows, key=seconds.__getitem__) for each, rows in self._rows.items()}
        others = [each for each in longest if each not in tried]
        held = draws[self._standing(longest[each] for each in tried if each in longest)]
        promises = _promises(draws[[longest[each] for each in others]], held)
        slowness = np.array([0.05 + seconds[self._rows[each]].min() for each in others])
        keys = np.log(promises + 1e-9) - np.log(slowness) / 4
        if not len(held):  # The first is the one that will most likely be built on.
            keys = np.array([-min(self._rows[each]) for each in others])
        return self._ordered([self._recipes[longest[each]] for each in others], promises, keys)

    def _ordered(
        self, recipes: Sequence[Steps], promises: np.ndarray, keys: np.ndarray
    ) -> dict[Steps, float]:
        order = range(len(recipes)) if self._keeps_order else np.argsort(-keys, kind="stable")
        return {recipes[place]: float(promises[place]) for place in order}

    def _draws(self) -> np.ndarray:
        """The prior's draws, each moved so as to agree with the trials."""
        if self._as_of != (now := (len(self._seen), self._trials.revision)):
            rows = [row for row, trial in self._seen.items() if self._trials.counts(trial)]
            surprises = (
                np.array([gain_of(self._seen[row].score) for row in rows])[:, None] - self._prior[rows]
            )
            moves = self._estimates.weights_on(rows) @ surprises if rows else 0
            self._posterior, self._as_of = self._prior + moves, now
        return self._posterior

    def _standing(self, rows: Iterable[int]) -> list[int]:
        """An approach whose every result has been thrown out sets no bar for the others."""

        def stands(row: int) -> bool:
            seen = [self._seen[at] for at in self._rows[approach_of(self._recipes[row])] if at in self._seen]
            return not seen or any(map(self._trials.counts, seen))

        return list(filter(stands, rows))

    def _distance(self, steps: Steps, other: Steps) -> float:
        def efforts(recipe: Steps) -> tuple[int, int]:
            return self._efforts.of(recipe.router), sum(map(self._efforts.of, recipe.after))

        return sum(
            abs(math.log((a + 20) / (b + 20))) for a, b in zip(efforts(steps), efforts(other), strict=True)
        )


def _promises(draws: np.ndarray, held: np.ndarray) -> np.ndarray:
    """With nothing held, any recipe promises much."""
    return np.maximum(draws - held.max(0), 0).mean(1) if len(held) else np.exp(draws.mean(1))


def _guessed(recipes: Sequence[Steps]) -> Estimates:
    def uses(kinds: Sequence[object]) -> np.ndarray:
        return np.array([[kind == each for each in dict.fromkeys(kinds)] for kind in kinds]).reshape(size, -1)

    size = len(recipes)
    routers, approaches = [name_of(steps.router) for steps in recipes], list(map(approach_of, recipes))
    factors = (
        np.hstack([_ROUTER_DOUBT * uses(routers), _APPROACH_DOUBT * uses(approaches)]) if size else np.eye(0)
    )
    nothing = np.zeros(size)
    return Estimates(-_PER_PLACE * np.arange(size), factors, nothing + 0.01, nothing, nothing, [{}] * size)
