"""The published models and the index together: from features to ranked recipes, and to and from disk."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from torch_geometric.data import Batch

from qutuner.circuits.features import Features
from qutuner.migration import steps_from_format_1
from qutuner.models.files import PRUNING_FILE, RANKER_FILE, load_index, load_weights, save_index, save_weights
from qutuner.models.index import Entries, Index
from qutuner.models.manifest import Manifest
from qutuner.models.portfolio import portfolio_order
from qutuner.models.pruning import PruningModel, graph_of
from qutuner.models.ranker import Ranker, RecipeTable
from qutuner.models.threads import one_thread
from qutuner.steps import Steps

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
        with torch.random.fork_rng(devices=[]):  # Building layers draws numbers from the caller's generator.
            pruning = PruningModel(len(manifest.columns)).eval()
            ranker = Ranker(len(manifest.columns), len(manifest.tokens)).eval()
        load_weights(pruning, folder / PRUNING_FILE)
        load_weights(ranker, folder / RANKER_FILE)
        arrays, recipes = load_index(folder)
        index = Index(Entries(**arrays), normalised=manifest.normalised)
        if manifest.format_version == 1:
            recipes = [steps_from_format_1(steps) for steps in recipes]
        table = RecipeTable(recipes, manifest.tokens, manifest.columns)
        return cls(manifest, pruning, ranker, index, recipes, table)

    def suggest(self, features: Features, from_zero: bool, *, ranked: bool = True) -> list[Steps]:
        """Recipes of similar circuits, best first, with seed 0. `ranked=False` keeps retrieval's order."""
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
    save_weights(pruning, folder / PRUNING_FILE)
    save_weights(ranker, folder / RANKER_FILE)
    save_index(folder, asdict(entries), recipes)
