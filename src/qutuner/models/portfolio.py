"""An order of recipes in which each adds most to the best of those before it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

# How far a pass's effect on one circuit may be from the ranker's guess, in logits.
_DOUBT = {"router": 1.0, "before": 0.5, "after": 0.2}
_DOUBT_OF_A_RECIPE = 0.1
_DRAWS = 256


def portfolio_order(logits: np.ndarray, token_ids: np.ndarray, tokens: Sequence[str]) -> list[int]:
    """Positions in `logits`, best first. `token_ids` has each recipe's passes, from 1 and padded with 0.

    A search keeps only its best result, so a near copy of an earlier recipe is worth little, however good.
    Each pass gets random effects, which the recipes that use it share.
    """
    uses = np.zeros((len(logits), len(tokens) + 1))
    np.put_along_axis(uses, token_ids, 1.0, axis=1)
    doubts = np.array([0.0, *(_DOUBT[token.partition(":")[0]] for token in tokens)])
    random = np.random.default_rng(0)
    outcomes = logits[:, None] + (uses * doubts) @ random.standard_normal((len(doubts), _DRAWS))
    outcomes += _DOUBT_OF_A_RECIPE * random.standard_normal(outcomes.shape)
    return greedy_order(logits, outcomes)


def greedy_order(expected: np.ndarray, outcomes: np.ndarray) -> list[int]:
    """The row that is `expected` to be best, then each time the one whose `outcomes` add most."""
    left = np.argsort(-expected, kind="stable").tolist()  # So the ranker breaks ties.
    order = [left.pop(0)]
    best = outcomes[order[0]]
    while left:
        order.append(left.pop(int(np.maximum(outcomes[left], best).mean(1).argmax())))
        best = np.maximum(best, outcomes[order[-1]])
    return order
