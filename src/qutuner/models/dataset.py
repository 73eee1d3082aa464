"""Everything that one bundle is trained on, as arrays that need no quantum library to read."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from qutuner.circuits.features import Features
from qutuner.errors import InputError
from qutuner.migration import steps_from_format_1, token_from_format_1
from qutuner.steps import Steps

FORMAT_VERSION = 2
_ARRAYS = ("circuits", "from_zero", "embeddings", "labels", "candidates", "scores")


@dataclass(frozen=True, kw_only=True)
class Dataset:
    """One row for each profiled circuit and input state."""

    about: dict[str, Any]  # The fields of the manifest that are known before training.
    columns: list[str]
    recipes: list[Steps]
    features: list[Features]
    circuits: np.ndarray
    from_zero: np.ndarray
    embeddings: np.ndarray
    labels: np.ndarray  # The row's best recipe, or -1 if it was only profiled.
    candidates: np.ndarray  # Retrieved recipes, padded with -1.
    scores: np.ndarray  # Of the candidates; NaN where one failed.

    def save(self, path: Path) -> None:
        arrays = {name: np.ascontiguousarray(getattr(self, name)) for name in _ARRAYS}
        arrays |= {
            "scalars": np.stack([each.scalars for each in self.features]),
            "sizes": np.array([(len(each.gate_ids), each.edges.shape[1]) for each in self.features]),
            "gate_ids": np.concatenate([each.gate_ids for each in self.features]).astype(np.int16),
            "positions": np.concatenate([each.positions for each in self.features]),
            "edges": np.concatenate([each.edges.T for each in self.features]).astype(np.int16, order="C"),
        }
        header = {
            "format_version": FORMAT_VERSION,
            "about": self.about,
            "columns": self.columns,
            "recipes": [steps.to_dict() for steps in self.recipes],
        }
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(save(arrays, metadata={"qutuner": json.dumps(header)}))

    @classmethod
    def load(cls, path: Path) -> Dataset:
        with safe_open(path, framework="np") as file:
            header = json.loads(file.metadata()["qutuner"])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path}: the dataset was written by a newer QuTuner. Upgrade QuTuner.")
        columns, recipes = header["columns"], [Steps.from_dict(fields) for fields in header["recipes"]]
        if header["format_version"] == 1:
            columns, recipes = [*map(token_from_format_1, columns)], [*map(steps_from_format_1, recipes)]
        node_ends, edge_ends = arrays["sizes"].cumsum(0)[:-1].T
        graphs = zip(
            arrays["scalars"],
            np.split(arrays["gate_ids"].astype(np.int64), node_ends),
            np.split(arrays["positions"], node_ends),
            np.split(arrays["edges"].astype(np.int64).T, edge_ends, axis=1),
            strict=True,
        )
        return cls(
            about=header["about"],
            columns=columns,
            recipes=recipes,
            features=[Features(*graph) for graph in graphs],
            **{name: arrays[name] for name in _ARRAYS},
        )
