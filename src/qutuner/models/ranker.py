"""The ranker, which orders retrieved recipes for one circuit."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from qutuner.models.index import Neighbourhood
from qutuner.models.pruning import CIRCUIT_WIDTH, HEADS, dense_layers
from qutuner.steps import Steps, name_of

WIDTH = 256
HINTS = (
    "overall advantage",
    "nearby advantage",
    "retrieval rank",
    "effect before routing",
    "effect of router",
)


def tokens_of(steps: Steps) -> list[str]:
    before = [f"before:{name}" for name in steps.before]
    return [*before, f"router:{steps.router}", *(f"after:{name}" for name in steps.after)]


class RecipeTable:
    """A bundle's recipes as padded token ids, with the embedding column that predicts each token's effect."""

    def __init__(self, recipes: Sequence[Steps], tokens: Sequence[str], columns: Sequence[str]) -> None:
        ids = {token: number for number, token in enumerate(tokens, start=1)}
        rows = [torch.tensor([ids[token] for token in tokens_of(steps)]) for steps in recipes]
        self.token_ids = nn.utils.rnn.pad_sequence(rows, batch_first=True)
        first_column = {column.rpartition(":")[0]: at for at, column in reversed(list(enumerate(columns)))}
        # A pass is profiled under few of its settings, and one of those stands in for the others.
        of_the_pass = {name_of(token): at for token, at in first_column.items()}
        places = {token: first_column.get(token, of_the_pass.get(name_of(token), -1)) for token in tokens}
        self._columns = [
            np.array([-1, *(places[token] if token.startswith(stage) else -1 for token in tokens)])
            for stage in ("before:", "router:")
        ]

    def hints(self, recipes: np.ndarray, near: Neighbourhood, embedding: np.ndarray) -> Tensor:
        """`HINTS` for each recipe: what can be said of it without the network."""
        effects = np.append(embedding, 0.0)
        token_ids = self.token_ids.numpy()[recipes]
        before, router = (effects[columns[token_ids]] for columns in self._columns)
        hints = [
            near.overall[recipes] * 10,
            near.nearby[recipes] * 10,
            -np.log1p(near.ranks[recipes]) / 4,
            (before.max(1) + before.min(1)) * 3,
            router.sum(1) * 3,
        ]
        return torch.tensor(np.stack(hints, axis=1), dtype=torch.float32)


class Ranker(nn.Module):
    """A network that corrects a weighted sum of hints, which alone is a sound order when data is scarce."""

    def __init__(self, columns: int, tokens: int) -> None:
        super().__init__()
        self.fuse = nn.Sequential(nn.Linear(CIRCUIT_WIDTH + columns, WIDTH), nn.LayerNorm(WIDTH))
        self.token = nn.Embedding(tokens + 1, 64, padding_idx=0)
        self.gru = nn.GRU(64, WIDTH, batch_first=True)
        self.query = nn.Linear(WIDTH, WIDTH)
        self.key_value = nn.Linear(WIDTH, 2 * WIDTH)
        self.dropout = nn.Dropout(0.1)
        self.head = dense_layers([WIDTH, 128, 64, 32, 1])
        self.register_buffer("hint_weights", torch.zeros(len(HINTS)))

    def forward(
        self, circuits: Tensor, embeddings: Tensor, candidates: Tensor, token_ids: Tensor, hints: Tensor
    ) -> Tensor:
        """Logits for `candidates`, which holds rows of `token_ids` for each circuit, padded with -1."""
        context = self.fuse(torch.cat([circuits, embeddings], dim=1))
        distinct, where = candidates.clamp(min=0).unique(return_inverse=True)
        tokens = token_ids[distinct]
        present = (tokens > 0)[:, : int((tokens > 0).sum(1).max())]
        states, _ = self.gru(self.token(tokens[:, : present.shape[1]]))
        pooled = (states * present[..., None]).sum(1) / present.sum(1, keepdim=True)
        joined = self._attend(context, states, present, where) + pooled[where] * (1 + context[:, None])
        logits = self.head(self.dropout(joined)).squeeze(-1).float() + hints @ self.hint_weights
        return logits.masked_fill(candidates < 0, -1e4)

    def _attend(self, context: Tensor, states: Tensor, present: Tensor, where: Tensor) -> Tensor:
        """Cross-attention from each circuit to its candidates' passes. Shared recipes are projected once."""
        keys, values = self.key_value(states).unflatten(-1, (2, HEADS, -1)).permute(2, 0, 3, 1, 4)
        queries = self.query(context).unflatten(-1, (HEADS, -1))[:, None]
        affinity = (keys[where] * queries[..., None, :]).sum(-1) / queries.shape[-1] ** 0.5
        weights = affinity.masked_fill(~present[where][:, :, None], -1e4).softmax(-1)
        return (weights[..., None] * values[where]).sum(-2).flatten(-2)
