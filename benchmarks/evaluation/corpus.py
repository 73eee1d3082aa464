"""The training data, for the methods that learn or retrieve in a way of their own."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from qutuner.circuits.features import Features
from qutuner.models.dataset import Dataset
from qutuner.models.index import Index, Neighbourhood
from qutuner.models.training import entries_of, worth_of
from qutuner.pipeline import layout


@cache
def dataset_of(training: Path, bundle: str) -> Dataset:
    return Dataset.load(training / layout.dataset(bundle))


class StaticIndex:
    """Retrieval by the 14 scalar features, each on the same scale."""

    def __init__(self, dataset: Dataset) -> None:
        scalars = np.log1p([features.scalars for features in dataset.features])
        self._deviation = scalars.std(0).clip(0.05)
        by_scalars = replace(dataset, embeddings=scalars / self._deviation)
        entries = entries_of(by_scalars, worth_of(dataset))
        self._index = Index(entries, normalised=True)

    def around(self, features: Features, from_zero: bool, without: int | None = None) -> Neighbourhood:
        return self._index.around(np.log1p(features.scalars) / self._deviation, from_zero, without=without)
