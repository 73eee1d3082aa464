"""What a bundle tells a search. It needs no torch."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from qutuner.models.portfolio import greedy_order
from qutuner.steps import Steps, without_effort

TIME_PENALTY = 0.015  # Gain that is given up for each doubling of a recipe's time, where no budget prices it.
_LEAST_COST = 0.03  # Of the reference's, so that a circuit which vanishes has a finite gain.
_DRAWS = 256
_MISMATCH = 0.005  # In gain, between a trial and the recipe that it is taken for.

Approach = tuple[tuple[str, ...], str]


def approach_of(steps: Steps) -> Approach:
    """The passes before routing and the router, whatever their efforts."""
    return tuple(map(without_effort, steps.before)), without_effort(steps.router)


def gain_of(score: Any) -> Any:
    """The log of the factor by which the cost fell. Gains add up, whatever the score refers to."""
    return -np.log(np.maximum(1 - score, _LEAST_COST))


def doublings(seconds: Any) -> Any:
    """How slow a recipe is, on a scale where anything under a tenth of a second is about free."""
    return np.log2(1 + seconds / 0.1)


class StepTime(NamedTuple):
    fixed_s: float
    slowness: float  # The seconds that each nominal second of effort takes.


@dataclass(frozen=True)
class Estimates:
    """For some recipes on one problem. The errors of their gains are normal, and move together."""

    gains: np.ndarray
    factors: np.ndarray  # The errors' covariance is this times its transpose, plus the square of `noise`.
    noise: np.ndarray
    seconds: np.ndarray
    seconds_spread: np.ndarray  # The mean error of their logs.
    steps: Sequence[Mapping[str, StepTime]]  # By name.

    @property
    def worth(self) -> np.ndarray:
        return self.gains - TIME_PENALTY * doublings(self.seconds * np.exp(self.seconds_spread**2))

    def of(self, rows: Sequence[int]) -> Estimates:
        arrays = (self.gains, self.factors, self.noise, self.seconds, self.seconds_spread)
        gains, factors, noise, seconds, spread = (array[list(rows)] for array in arrays)
        return Estimates(gains, factors, noise, seconds, spread, [self.steps[row] for row in rows])

    def draws(self) -> np.ndarray:
        """Gains that might come true, a column for each case. They are the same in every call."""
        shocks = _shocks(sum(self.factors.shape))
        return self.gains[:, None] + np.hstack([self.factors, np.diag(self.noise)]) @ shocks

    def weights_on(self, rows: Sequence[int]) -> np.ndarray:
        """How far each gain should move for a surprise in each of these, which are known up to a constant."""
        rows = list(rows)
        shared = self.factors @ self.factors[rows].T + 1.0
        shared[rows, range(len(rows))] += self.noise[rows] ** 2
        return np.linalg.solve(shared[rows] + _MISMATCH**2 * np.eye(len(rows)), shared.T).T

    def portfolio_order(self) -> list[int]:
        """The best recipe, and then each time the one that is expected to add most to those before it."""
        return greedy_order(self.worth, self.draws() + (self.worth - self.gains)[:, None])


@lru_cache(maxsize=32)
def _shocks(count: int) -> np.ndarray:
    """In opposite pairs, so that their mean is exactly 0."""
    half = np.random.default_rng(0).standard_normal((count, _DRAWS // 2))
    return np.hstack([half, -half])


@dataclass(frozen=True)
class Advice:
    """`recipes` is best first. Without `estimates`, as from the published models, that order is all."""

    recipes: Sequence[Steps] = ()
    ending: tuple[str, ...] = ()  # The passes after routing that make the most of a long run.
    estimates: Estimates | None = None  # Of `recipes`.
    estimate: Callable[[Sequence[Steps]], Estimates] | None = field(default=None, repr=False)
    # What eight times the usual effort gains on the first recipe, in its router and in its last passes.
    effort_gains: tuple[float, float] = (0.055, 0.045)
