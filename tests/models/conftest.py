"""A made-up world with a known answer: circuits of CX want recipe 0, and circuits of T want recipe 1."""

import numpy as np
import pytest

from qutuner.circuits.features import GATE_KINDS, Features
from qutuner.models.dataset import Dataset
from qutuner.models.fitting import Schedule
from qutuner.models.training import Settings, train_bundle
from qutuner.steps import Steps

ROWS = 48
RECIPES = [
    Steps(("Untangle",), "sabre", 0, ("Merge",)),
    Steps(("Fold",), "sabre", 0, ()),
    Steps((), "sabre", 0, ("Merge", "Merge")),
    Steps((), "sabre", 0, ("FromZero",)),
]


def chain_of(gate, length):
    scalars = np.array([2, length, length, length * (gate == "cx"), *[0.5] * 10], dtype=np.float32)
    edges = np.stack([np.arange(length - 1), np.arange(1, length)])
    positions = np.linspace(0, 1, length, dtype=np.float32)
    return Features(scalars, np.full(length, GATE_KINDS.index(gate)), positions, edges)


@pytest.fixture(scope="session")
def chain():
    return chain_of


@pytest.fixture(scope="session")
def dataset():
    random = np.random.default_rng(0)
    rows = np.arange(ROWS)
    kinds, from_zero = rows % 2, rows % 8 >= 6
    candidates = np.array([random.permutation(3) for _ in rows])
    # Many labels are the useless recipe 2, so that retrieval alone cannot give the answer.
    labels = np.where(from_zero, 3, np.where(rows % 3 == 0, kinds, 2))
    return Dataset(
        about={
            "name": "qiskit-gates-default",
            "compiler": "qiskit",
            "compiler_version": "1",
            "objective": "gates",
            "preset": "default",
            "device": "line",
            "candidates": 4,
            "normalised": True,
        },
        columns=["before:Untangle:two_qubit", "before:Fold:two_qubit", "after:Merge:two_qubit"],
        recipes=RECIPES,
        features=[chain_of(("cx", "t")[kind], 4 + row % 5) for row, kind in enumerate(kinds)],
        circuits=rows // 2,
        from_zero=from_zero,
        embeddings=(np.eye(3)[kinds] * 0.4 + random.normal(0, 0.01, (ROWS, 3))).astype(np.float32),
        labels=labels,
        candidates=candidates,
        scores=np.where(candidates == kinds[:, None], 0.3, 0.0),
    )


@pytest.fixture(scope="session")
def settings():
    return Settings(
        seed=1,
        validation_share=0.2,
        max_nodes=8,
        temperature=0.03,
        pruning=Schedule(learning_rate=2e-3, weight_decay=1e-2, batch_size=8, max_epochs=6, patience=6),
        ranker=Schedule(learning_rate=1e-4, weight_decay=1e-3, batch_size=8, max_epochs=2, patience=2),
    )


@pytest.fixture(scope="session")
def trained(dataset, settings, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    train_bundle(dataset, settings, folder / "bundle", folder / "checkpoints")
    return folder / "bundle"
