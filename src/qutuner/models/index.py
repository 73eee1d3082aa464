"""Retrieval by FAISS: from a pass embedding to the recipes of similar circuits."""

from __future__ import annotations

from dataclasses import dataclass

import faiss
import numpy as np

MAX_NEIGHBOURS = 2048  # The most that FAISS returns on a GPU.
_NEARBY = 8  # A neighbour's say in the nearby advantage falls by 1/e for each this many ranks.


@dataclass(frozen=True)
class Entries:
    """The labelled circuits, one row each."""

    vectors: np.ndarray
    recipes: np.ndarray
    from_zero: np.ndarray
    circuits: np.ndarray  # Equal for rows of one circuit under different input states.
    tried: np.ndarray  # Other circuits' recipes that were scored on this one, padded with -1.
    advantages: np.ndarray  # How far each of those beat their mean.


@dataclass(frozen=True)
class Neighbourhood:
    """`recipes` is distinct and nearest first. The other arrays cover every recipe of the bundle."""

    recipes: np.ndarray
    ranks: np.ndarray
    overall: np.ndarray
    nearby: np.ndarray

    def shortlist(self, count: int, best_overall: int) -> np.ndarray:
        """`count` recipes: the `best_overall` that did best on all circuits, and then the nearest."""
        best = self.recipes[np.argsort(-self.overall[self.recipes], kind="stable")[:best_overall]]
        return np.concatenate([best, self.recipes[~np.isin(self.recipes, best)]])[:count]


class Index:
    """Inner-product search. `normalised` centres vectors and scales them to length 1, so none dominates."""

    def __init__(self, entries: Entries, *, normalised: bool) -> None:
        self.entries = entries
        self._normalised = normalised
        self._centre = entries.vectors.astype(np.float32).mean(0)
        self._recipe_count = int(entries.recipes.max()) + 1
        # A recipe found for any input also holds from |0...0>, but not the other way round.
        self._rows = {False: np.flatnonzero(~entries.from_zero), True: np.arange(len(entries.recipes))}
        self._indexes = {
            flag: flat_index(self._prepared(entries.vectors[rows])) for flag, rows in self._rows.items()
        }

    def around(self, embedding: np.ndarray, from_zero: bool, *, without: int | None = None) -> Neighbourhood:
        """Search from one embedding. `without` is a circuit to ignore: in training, the one that asks."""
        every = rows = self._rows[from_zero]
        if len(rows):
            _, found = self._indexes[from_zero].search(
                self._prepared(embedding[None]), min(len(rows), MAX_NEIGHBOURS)
            )
            rows = rows[found[0]]
        if without is not None:
            every, rows = (some[self.entries.circuits[some] != without] for some in (every, rows))
        recipes = np.array(list(dict.fromkeys(self.entries.recipes[rows].tolist())), dtype=np.int64)
        ranks = np.full(self._recipe_count, len(recipes))
        ranks[recipes] = np.arange(len(recipes))
        same_state = np.where(self.entries.from_zero == from_zero, 1.0, 0.5)
        scored = rows[(self.entries.tried[rows] >= 0).any(1)]
        closeness = np.exp(-np.arange(len(scored)) / _NEARBY)
        return Neighbourhood(
            recipes,
            ranks,
            overall=self._mean_advantage(every, same_state[every], doubt=4.0),
            nearby=self._mean_advantage(scored, same_state[scored] * closeness, doubt=1.0),
        )

    def _mean_advantage(self, rows: np.ndarray, weights: np.ndarray, doubt: float) -> np.ndarray:
        """A weighted mean for each recipe, drawn towards 0 by `doubt` imagined trials of no advantage."""
        tried = self.entries.tried[rows]
        real = tried >= 0
        each = np.broadcast_to(weights[:, None], tried.shape)[real]
        totals = np.bincount(tried[real], each * self.entries.advantages[rows][real], self._recipe_count)
        return totals / (np.bincount(tried[real], each, self._recipe_count) + doubt)

    def _prepared(self, vectors: np.ndarray) -> np.ndarray:
        vectors = np.ascontiguousarray(vectors, dtype=np.float32)
        if not self._normalised:
            return vectors
        centred = vectors - self._centre
        return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-9)


def flat_index(vectors: np.ndarray) -> faiss.Index:
    index = faiss.IndexFlatIP(vectors.shape[1])
    index.add(vectors)
    return faiss.index_cpu_to_all_gpus(index, ngpu=1) if faiss.get_num_gpus() else index
