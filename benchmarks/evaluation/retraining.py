"""The models trained again, briefly, on less data or without one kind of input."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import yaml

from benchmarks.evaluation.corpus import StaticIndex, dataset_of
from benchmarks.evaluation.terms import SEED, Row
from qutuner.circuits.features import INTERACTION, SCALARS, SCALE, STRUCTURE
from qutuner.models.dataset import Dataset
from qutuner.models.index import Index
from qutuner.models.manifest import MANIFEST_FILE, read_manifest
from qutuner.models.ranker import tokens_of
from qutuner.models.training import entries_of, train_bundle, worth_of
from qutuner.pipeline import layout
from qutuner.pipeline.train import settings_of

EPOCHS = 6


def _without_scalars(names: tuple[str, ...], dataset: Dataset) -> Dataset:
    kept = np.array([name not in names for name in SCALARS], dtype=np.float32)
    return replace(
        dataset, features=[replace(each, scalars=each.scalars * kept) for each in dataset.features]
    )


def _without_graph(dataset: Dataset) -> Dataset:
    one_node = {
        "gate_ids": np.zeros(1, np.int64),
        "positions": np.zeros(1, np.float32),
        "edges": np.zeros((2, 0), np.int64),
    }
    return replace(dataset, features=[replace(each, **one_node) for each in dataset.features])


def _without_embeddings(dataset: Dataset) -> Dataset:
    """The pruning model then has nothing to learn, so only the ranker's figures mean anything."""
    return replace(dataset, embeddings=np.zeros_like(dataset.embeddings))


REMOVALS: dict[str, Callable[[Dataset], Dataset]] = {
    "nothing": lambda dataset: dataset,
    "scale features": partial(_without_scalars, SCALE),
    "structure features": partial(_without_scalars, STRUCTURE),
    "interaction features": partial(_without_scalars, INTERACTION),
    "the gate DAG": _without_graph,
    "pass embeddings": _without_embeddings,
}


def share_of(dataset: Dataset, share: float) -> Dataset:
    """A random share of the circuits, with only their labels left to retrieve."""
    draws = np.random.default_rng(SEED).random(dataset.circuits.max() + 1)
    rows = np.flatnonzero(draws[dataset.circuits] < share)
    kept = np.setdiff1d(dataset.labels[rows], [-1])
    numbers = np.full(len(dataset.recipes) + 1, -1)  # The extra place maps the padding to itself.
    numbers[kept] = np.arange(len(kept))
    return replace(
        dataset,
        recipes=[dataset.recipes[number] for number in kept],
        features=[dataset.features[row] for row in rows],
        labels=numbers[dataset.labels[rows]],
        candidates=numbers[dataset.candidates[rows]],
        **{
            name: getattr(dataset, name)[rows]
            for name in ("circuits", "from_zero", "embeddings", "scores", "seconds")
        },
    )


def smaller_bundle(training: Path, bundle: str, share: float) -> Path:
    return _trained(training, bundle, f"share {share:g}", partial(share_of, share=share))


def losses_without(training: Path, bundle: str, removed: str) -> Row:
    figures = read_manifest(_trained(training, bundle, f"without {removed}", REMOVALS[removed])).training
    return {
        "epochs": EPOCHS,
        "mse": "" if removed == "pass embeddings" else figures["pruning"]["mse"],
        "cross_entropy": figures["ranker"]["cross_entropy"],
        "score_after_1": figures["ranker"]["ranker"]["score_after_1"],
    }


def _trained(training: Path, bundle: str, title: str, change: Callable[[Dataset], Dataset]) -> Path:
    folder = training / "evaluation" / read_manifest(training / layout.bundle_folder(bundle)).version / title
    if not (folder / MANIFEST_FILE).exists():
        settings = settings_of(yaml.safe_load((training / "params.yaml").read_bytes()), bundle)
        short = {name: replace(getattr(settings, name), max_epochs=EPOCHS) for name in ("pruning", "ranker")}
        checkpoints = folder / "checkpoints"
        train_bundle(change(dataset_of(training, bundle)), replace(settings, **short), folder, checkpoints)
        shutil.rmtree(checkpoints)
    return folder


def neighbours_recipes(training: Path, bundle: str) -> Row:
    """How alike a circuit's label and its nearest neighbour's are: shared passes over passes in either."""
    dataset = dataset_of(training, bundle)
    passes = [set(tokens_of(steps)) for steps in dataset.recipes]
    rows = np.flatnonzero(dataset.labels >= 0)
    by_effect = Index(entries_of(dataset, worth_of(dataset, 0.0)), normalised=dataset.about["normalised"])
    by_features, rng = StaticIndex(dataset), np.random.default_rng(SEED)

    def likeness(row: int) -> list[float]:
        asker = {"from_zero": bool(dataset.from_zero[row]), "without": dataset.circuits[row]}
        found = (
            by_effect.around(dataset.embeddings[row], **asker).recipes[0],
            by_features.around(dataset.features[row], **asker).recipes[0],
            dataset.labels[rng.choice(rows)],
        )
        own = passes[dataset.labels[row]]
        return [len(own & passes[other]) / len(own | passes[other]) for other in found]

    means = np.mean([likeness(row) for row in rows], axis=0).round(4).tolist()
    return dict(zip(("by_embedding", "by_features", "at_random"), means, strict=True)) | {
        "circuits": len(rows)
    }
