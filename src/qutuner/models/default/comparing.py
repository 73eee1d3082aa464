"""How well models choose among the recipes that were measured on examples which they have not seen."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from qutuner.models.advice import TIME_PENALTY, doublings
from qutuner.models.default.advisor import context_of, estimates_of
from qutuner.models.default.dataset import FAILED, Example
from qutuner.models.default.situation import OBJECTIVE_NAMES
from qutuner.models.default.weights import Models

BETTER, WORSE, UNCLEAR = "better", "worse", "not clearly better or worse"
_RESAMPLES = 2000


def worth_of(example: Example) -> np.ndarray:
    """Of each outcome, under the example's own objective and less the price of its time."""
    own = OBJECTIVE_NAMES.index(example.about["objective"])
    gains, seconds = np.array([(each.gains[own], each.seconds) for each in example.outcomes]).T
    return np.nan_to_num(gains, nan=FAILED) - TIME_PENALTY * doublings(seconds)


def choices_of(models: Models, examples: Sequence[Example]) -> tuple[np.ndarray, np.ndarray]:
    """For each example: how far the first choice trails the best, and the share of times within twofold."""
    behind, timely = [], []
    for example in examples:
        context, recipes = context_of(models, example.situation), [each.steps for each in example.outcomes]
        estimates, worth = (
            estimates_of(models, context, example.about["objective"], recipes),
            worth_of(example),
        )
        behind.append(worth.max() - worth[estimates.worth.argmax()])
        ratios = estimates.seconds / np.array([max(each.seconds, 1e-4) for each in example.outcomes])
        timely.append(np.mean(np.abs(np.log2(ratios)) <= 1))
    return np.array(behind), np.array(timely)


def compared(new: Models, old: Models, examples: Sequence[Example]) -> dict[str, Any]:
    """The verdict needs a 90% bootstrap interval that leaves out zero."""
    (new_behind, new_timely), (old_behind, old_timely) = (choices_of(each, examples) for each in (new, old))
    means = np.random.default_rng(0).choice(old_behind - new_behind, (_RESAMPLES, len(examples))).mean(1)
    low, high = np.quantile(means, (0.05, 0.95)) if len(examples) > 2 else (-1, 1)
    figures = {
        "behind_the_best": new_behind.mean(),
        "shipped_behind_the_best": old_behind.mean(),
        "times_within_twofold": new_timely.mean(),
        "shipped_times_within_twofold": old_timely.mean(),
    }
    verdict = BETTER if low > 0 else WORSE if high < 0 else UNCLEAR
    return {"samples": len(examples), "verdict": verdict} | {
        k: round(float(v), 4) for k, v in figures.items()
    }
