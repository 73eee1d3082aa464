"""The two default models together, with the names of their inputs and outputs, and to and from disk."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import nn

from qutuner.models.default.encoding import Encoder
from qutuner.models.default.networks import PruningModel, Ranker
from qutuner.models.files import PRUNING_FILE, RANKER_FILE, load_weights, save_weights


class Models(nn.Module):
    def __init__(self, figures: Sequence[str], columns: Sequence[str], tokens: Sequence[str]) -> None:
        super().__init__()
        self.figures, self.columns, self.tokens = list(figures), list(columns), list(tokens)
        self.encoder = Encoder(tokens)
        self.pruning = PruningModel(len(figures), len(columns))
        self.ranker = Ranker(len(figures), len(columns), len(tokens))

    @classmethod
    def load(
        cls, folder: Path, figures: Sequence[str], columns: Sequence[str], tokens: Sequence[str]
    ) -> Models:
        with torch.random.fork_rng(devices=[]):  # Building layers draws numbers from the caller's generator.
            models = cls(figures, columns, tokens)
        load_weights(models.pruning, folder / PRUNING_FILE)
        load_weights(models.ranker, folder / RANKER_FILE)
        return models.eval()

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        save_weights(self.pruning, folder / PRUNING_FILE)
        save_weights(self.ranker, folder / RANKER_FILE)
