"""The two models and the index together: from features to ranked recipes, and to and from disk."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch
from torch_geometric.data import Batch

from qutuner.circuits.features import Features
from qutuner.migration import steps_from_format_1
from qutuner.models.index import Entries, Index
from qutuner.models.manifest import Manifest
from qutuner.models.portfolio import portfolio_order
from qutuner.models.pruning import PruningModel, graph_of
from qutuner.models.ranker import Ranker, RecipeTable
from qutuner.models.threads import one_thread
from qutuner.steps import Steps

FILES = ("pruning.safetensors", "ranker.safetensors", "index.safetensors", "recipes.json")
# Of the ranker's candidates, chosen without the embedding, which misleads on an unfamiliar kind of circuit.
_HEDGE_SHARE = 0.3


@dataclass(frozen=True)
class Selector:
    manifest: Manifest
    pruning: PruningModel
    ranker: Ranker
    index: Index
    recipes: Sequence[Steps]
    table: RecipeTable

    @classmethod
    def load(cls, folder: Path, manifest: Manifest) -> Selector:
        pruning_file, ranker_file, index_file, recipes_file = (folder / name for name in FILES)
        with torch.random.fork_rng(devices=[]):  # Building layers draws numbers from the caller's generator.
            pruning = PruningModel(len(manifest.columns)).eval()
            ranker = Ranker(len(manifest.columns), len(manifest.tokens)).eval()
        pruning.load_state_dict(safetensors.torch.load_file(pruning_file))
        ranker.load_state_dict(safetensors.torch.load_file(ranker_file))
        if not all(t.isfinite().all() for model in (pruning, ranker) for t in model.state_dict().values()):
            raise ValueError("some weights are not finite")
        index = Index(Entries(**safetensors.numpy.load_file(index_file)), normalised=manifest.normalised)
        recipes = [Steps.from_dict(fields) for fields in json.loads(recipes_file.read_bytes())]
        if manifest.format_version == 1:
            recipes = [steps_from_format_1(steps) for steps in recipes]
        table = RecipeTable(recipes, manifest.tokens, manifest.columns)
        return cls(manifest, pruning, ranker, index, recipes, table)

    def suggest(self, features: Features, from_zero: bool, *, ranked: bool) -> list[Steps]:
        with one_thread(), torch.inference_mode():
            graph = graph_of(features, from_zero, self.manifest.max_nodes)
            circuits, embeddings = self.pruning(Batch.from_data_list([graph]))
            embedding = embeddings[0].numpy()
            near = self.index.around(embedding, from_zero)
            count, hedges = self.manifest.candidates, ranked and self.manifest.preset != "paper"
            found = near.shortlist(count, int(_HEDGE_SHARE * count) if hedges else 0)
            if ranked and len(found):
                hints = self.table.hints(found, near, embedding)[None]
                logits = self.ranker(
                    circuits, embeddings, torch.tensor(found)[None], self.table.token_ids, hints
                )
                token_ids = self.table.token_ids.numpy()[found]
                found = found[portfolio_order(logits[0].numpy(), token_ids, self.manifest.tokens)]
        return [self.recipes[recipe] for recipe in found]


def save_parts(
    folder: Path, pruning: PruningModel, ranker: Ranker, entries: Entries, recipes: Sequence[Steps]
) -> None:
    """Write `FILES`, with floats in half precision."""
    pruning_file, ranker_file, index_file, recipes_file = (folder / name for name in FILES)
    for model, path in ((pruning, pruning_file), (ranker, ranker_file)):
        halves = {name: tensor.cpu().half().contiguous() for name, tensor in model.state_dict().items()}
        path.write_bytes(safetensors.torch.save(halves))
    arrays = {
        name: np.ascontiguousarray(array, dtype=np.float16 if array.dtype.kind == "f" else None)
        for name, array in asdict(entries).items()
    }
    index_file.write_bytes(safetensors.numpy.save(arrays))
    lines = ",\n".join(json.dumps(steps.to_dict()) for steps in recipes)
    recipes_file.write_text(f"[\n{lines}\n]\n", encoding="utf-8")
