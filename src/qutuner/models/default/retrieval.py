"""Retrieval by FAISS: from a predicted pass embedding to the recipes that did best on similar samples."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from qutuner.models.advice import approach_of
from qutuner.models.default.dataset import Example
from qutuner.models.default.situation import OBJECTIVE_NAMES
from qutuner.models.index import MAX_NEIGHBOURS, flat_index
from qutuner.steps import Steps, without_effort

_KEPT = 4  # Recipes of one sample: its best, and the best approaches that gave other results.
_NEAR = 0.15  # In gain, to the best approach.


@dataclass(frozen=True)
class Library:
    """A row for each sample: its embedding, and its places in `recipes`, padded with -1."""

    vectors: np.ndarray
    places: np.ndarray
    recipes: list[Steps]

    def extended(
        self, examples: Sequence[Example], objective: str, usual: Sequence[tuple[str, ...]]
    ) -> Library:
        """With more samples. `usual` holds each ending with its efforts in their proportions."""
        endings = {tuple(map(without_effort, ending)): ending for ending in usual}
        numbers = {steps: number for number, steps in enumerate(self.recipes)}
        places = np.full((len(examples), _KEPT), -1, np.int32)
        for row, example in zip(places, examples, strict=True):
            for place, recipe in enumerate(_best_of(example, OBJECTIVE_NAMES.index(objective))):
                bare = replace(recipe, seed=0).map(without_effort)
                row[place] = numbers.setdefault(
                    replace(bare, after=endings.get(bare.after, bare.after)), len(numbers)
                )
        vectors = np.array([example.embedding for example in examples], np.float32)
        return Library(
            np.concatenate([self.vectors, vectors]), np.concatenate([self.places, places]), [*numbers]
        )

    @classmethod
    def empty(cls, columns: int) -> Library:
        return cls(np.empty((0, columns), np.float32), np.empty((0, _KEPT), np.int32), [])


def _best_of(example: Example, objective: int) -> list[Steps]:
    known = [each for each in example.outcomes[1:] if not math.isnan(each.gains[objective])]
    compared = {approach_of(each.steps) for each in example.outcomes[1 : 1 + example.compared]}
    # Of equal results the first is kept, which is the one that the others came to by doing nothing.
    by_gain = {each.gains[objective]: each.recipe for each in reversed(known[: len(compared)])}
    gains = [gain for gain in sorted(by_gain, reverse=True) if gain > max(by_gain) - _NEAR]
    best = sorted(known, key=lambda each: -each.gains[objective])[:1]
    return [*(each.recipe for each in best), *(by_gain[gain] for gain in gains)][:_KEPT]


class Retrieval:
    def __init__(self, library: Library) -> None:
        self._library = library
        vectors = library.vectors.astype(np.float32)
        # With this last column, the largest inner product is the least distance.
        self._index = flat_index(np.column_stack([vectors, -np.square(vectors).sum(1) / 2]))
        if library.places.max() >= len(library.recipes):
            raise ValueError("its index names a recipe that it lacks")

    def around(self, embedding: np.ndarray) -> Iterator[Steps]:
        """Distinct recipes, those of the nearest samples first."""
        query = np.append(embedding, 1).astype(np.float32)[None]
        _, found = self._index.search(query, min(len(self._library.vectors), MAX_NEIGHBOURS))
        places = dict.fromkeys(self._library.places[found[0]].ravel().tolist())
        return (self._library.recipes[place] for place in places if place >= 0)
