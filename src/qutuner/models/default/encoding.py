"""Recipes as the ranker reads them: which steps they have, and with what effort."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from qutuner.steps import EFFORT, OPENING, WORK, Steps, name_of, parameters_of, without_effort

CLOSING = ""


def tokens_of(steps: Steps) -> Iterator[tuple[str, str]]:
    """Each step with its token. The work before the first and after the last has tokens too."""
    yield f"before:{OPENING}", OPENING
    for stage, part in (("before", steps.before), ("router", (steps.router,)), ("after", steps.after)):
        yield from ((f"{stage}:{without_effort(text)}", text) for text in part)
    yield f"after:{CLOSING}", CLOSING


class Encoder:
    """Steps must have their parameters written out. Unknown settings count as known ones of the same step."""

    def __init__(self, tokens: Sequence[str]) -> None:
        self.size = len(tokens)
        self._places = {name_of(token): place for place, token in reversed(list(enumerate(tokens)))}
        self._places |= {token: place for place, token in enumerate(tokens)}

    def places(self, steps: Steps) -> Iterator[tuple[int, str]]:
        for token, text in tokens_of(steps):
            if (place := self._places.get(token, self._places.get(name_of(token)))) is not None:
                yield place, text

    def encode(self, recipes: Sequence[Steps]) -> np.ndarray:
        """For each recipe and token: how often it is used, and its nominal seconds of effort."""
        table = np.zeros((len(recipes), 2, self.size), np.float32)
        for row, steps in zip(table, recipes, strict=True):
            for place, text in self.places(steps):
                parameters = parameters_of(text)
                row[0, place] += 1
                row[1, place] += parameters.get(EFFORT, parameters.get(WORK, 0)) / 1000
        return table
