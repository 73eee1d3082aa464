"""The files of a bundle, beside its manifest. Floats are kept in half precision."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import safetensors.numpy

from qutuner.steps import Steps

if TYPE_CHECKING:
    from torch import nn

PRUNING_FILE, RANKER_FILE = "pruning.safetensors", "ranker.safetensors"
INDEX_FILE, RECIPES_FILE = "index.safetensors", "recipes.json"
FILES = (PRUNING_FILE, RANKER_FILE, INDEX_FILE, RECIPES_FILE)


def save_weights(model: nn.Module, path: Path) -> None:
    import safetensors.torch  # Packing a bundle does without torch.

    halves = {name: tensor.cpu().half().contiguous() for name, tensor in model.state_dict().items()}
    path.write_bytes(safetensors.torch.save(halves))


def load_weights(model: nn.Module, path: Path) -> None:
    import safetensors.torch

    model.load_state_dict(safetensors.torch.load_file(path))
    if not all(tensor.isfinite().all() for tensor in model.state_dict().values()):
        raise ValueError("some weights are not finite")


def save_index(folder: Path, arrays: Mapping[str, np.ndarray], recipes: Sequence[Steps]) -> None:
    halves = {
        name: np.ascontiguousarray(array, dtype=np.float16 if array.dtype.kind == "f" else None)
        for name, array in arrays.items()
    }
    (folder / INDEX_FILE).write_bytes(safetensors.numpy.save(halves))
    lines = ",\n".join(json.dumps(steps.to_dict()) for steps in recipes)
    (folder / RECIPES_FILE).write_text(f"[\n{lines}\n]\n", encoding="utf-8")


def load_index(folder: Path) -> tuple[dict[str, np.ndarray], list[Steps]]:
    recipes = [Steps.from_dict(fields) for fields in json.loads((folder / RECIPES_FILE).read_bytes())]
    return safetensors.numpy.load_file(folder / INDEX_FILE), recipes


def version_of(folder: Path) -> str:
    return hashlib.sha256(b"".join((folder / name).read_bytes() for name in FILES)).hexdigest()[:12]
