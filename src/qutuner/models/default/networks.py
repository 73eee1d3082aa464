"""The pruning model and the ranker. Each is an ensemble, whose members disagree on the unfamiliar."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, gelu, softplus
from torch_geometric.nn import global_mean_pool

from qutuner.models.default.situation import NODE_FEATURES, OBJECTIVE_NAMES, Situation

MEMBERS = 6
WIDTH = 96
FACTORS = 5
_NODE_WIDTH, _GRAPH_WIDTH = 16, 8
_DROPOUT = 0.1
_LONGEST_EFFORT_S = 1.5  # Labels go no further, so more is taken to gain what this does.


class Inputs(NamedTuple):
    figures: Tensor
    nodes: Tensor
    graph_of_node: Tensor
    neighbours: Tensor  # Sparse. Each row takes the mean over a qubit's partners, by their entanglers.

    def to(self, device: torch.device) -> Inputs:
        return Inputs(*(part.to(device) for part in self))


def inputs_of(situations: Sequence[Situation], names: Sequence[str]) -> Inputs:
    """A figure that a situation lacks is 0."""
    sizes = [len(each.nodes) for each in situations]
    firsts = np.cumsum([0, *sizes])
    edges = np.concatenate([each.edges + first for each, first in zip(situations, firsts, strict=False)], 1)
    strengths = np.tile(np.concatenate([each.strengths for each in situations]), 2)
    edges = np.concatenate([edges, edges[::-1]], axis=1)
    shares = torch.tensor(strengths / np.bincount(edges[0], strengths)[edges[0]], dtype=torch.float32)
    return Inputs(
        torch.tensor(
            np.array([[each.figures.get(name, 0.0) for name in names] for each in situations], "f4")
        ),
        torch.tensor(np.concatenate([each.nodes for each in situations])),
        torch.tensor(np.repeat(np.arange(len(sizes)), sizes)),
        torch.sparse_coo_tensor(edges, shares, (firsts[-1],) * 2, check_invariants=False).coalesce(),
    )


class Layer(nn.Module):
    """A linear layer for each member. Its input has the members first, or is one for them all."""

    def __init__(self, inputs: int, outputs: int, scale: float = 1.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(MEMBERS, inputs, outputs) * scale / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(MEMBERS, 1, outputs))

    def forward(self, rows: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, rows.expand(MEMBERS, -1, -1), self.weight)


class Context(NamedTuple):
    figures: Tensor
    hidden: Tensor
    embeddings: Tensor


class PruningModel(nn.Module):
    """Predicts the pass embedding: how far each common approach falls behind the best."""

    def __init__(self, figures: int, columns: int) -> None:
        super().__init__()
        self.rounds = nn.ModuleList(
            nn.Linear(2 * width, _NODE_WIDTH) for width in (NODE_FEATURES, _NODE_WIDTH)
        )
        self.graph = nn.Linear(_NODE_WIDTH, _GRAPH_WIDTH)
        self.first, self.second = Layer(figures + _GRAPH_WIDTH, WIDTH), Layer(WIDTH, WIDTH)
        self.head = Layer(WIDTH, columns, 0.1)
        self.register_buffer("mean", torch.zeros(figures))
        self.register_buffer("deviation", torch.ones(figures))

    def calibrate(self, figures: Tensor) -> None:
        self.mean.copy_(figures.mean(0))
        self.deviation.copy_(figures.std(0, correction=0).clamp(min=0.25))

    def forward(self, inputs: Inputs) -> Context:
        nodes = inputs.nodes
        for layer in self.rounds:
            with torch.autocast(nodes.device.type, enabled=False):  # Sparse products need full precision.
                around = torch.sparse.mm(inputs.neighbours, nodes.float())
            nodes = gelu(layer(torch.cat([nodes, around], dim=1)))
        graphs = self.graph(global_mean_pool(nodes, inputs.graph_of_node, size=len(inputs.figures))).tanh()
        figures = ((inputs.figures - self.mean) / self.deviation).clamp(-4, 4)
        every = torch.cat([figures, graphs], dim=1).expand(MEMBERS, -1, -1)
        hidden = gelu(self.first(dropout(every, _DROPOUT, self.training)))
        hidden = hidden + gelu(self.second(dropout(hidden, _DROPOUT, self.training)))
        return Context(figures, hidden, self.head(hidden))


class Predictions(NamedTuple):
    """By member, situation and recipe, and then by objective or by token."""

    gains: Tensor
    factors: Tensor
    noise: Tensor
    fixed_s: Tensor
    slowness: Tensor
    seconds_spread: Tensor


class Ranker(nn.Module):
    """Predicts a recipe's gain under each objective, and the seconds of each of its steps."""

    def __init__(self, figures: int, columns: int, tokens: int) -> None:
        super().__init__()
        self.context = Layer(WIDTH + columns, 2 * WIDTH, 0.5)
        self.recipe = Layer(2 * tokens, WIDTH, 2.0)
        self.mix = Layer(WIDTH, WIDTH)
        self.gains = Layer(WIDTH, len(OBJECTIVE_NAMES), 0.1)
        self.doubt = nn.Sequential(
            Layer(WIDTH, 32), nn.GELU(), Layer(32, len(OBJECTIVE_NAMES) * (FACTORS + 1) + 1, 0.3)
        )
        self.times = Layer(WIDTH, 2 * tokens, 0.1)
        # A step's time is mostly a power of the circuit's size, which a linear term carries past the labels.
        self.powers = Layer(figures, tokens, 0.0)

    def forward(self, context: Context, recipes: Tensor) -> Predictions:
        """`recipes` is what the encoder gives, for each situation."""
        shape = (MEMBERS, *recipes.shape[:2], -1)
        uses, efforts = recipes.flatten(0, 1).unbind(1)
        steps = self.recipe(
            torch.cat([uses, (efforts.clamp(max=_LONGEST_EFFORT_S) / 0.02).log1p() / 2], dim=1)
        )
        shift, scale = self.context(torch.cat([context.hidden, context.embeddings], -1))[:, :, None].chunk(
            2, -1
        )
        hidden = gelu(steps.view(shape) * (1 + scale) + shift).flatten(1, 2)
        hidden = hidden + gelu(self.mix(hidden))
        doubt = self.doubt(hidden.detach()).view(shape).float()
        errors = doubt[..., 1:].unflatten(-1, (len(OBJECTIVE_NAMES), -1))
        fixed, slowness = self.times(hidden).view(shape).float().chunk(2, -1)
        return Predictions(
            gains=self.gains(hidden).view(shape).float(),
            factors=errors[..., 1:] / 5,
            noise=0.003 + softplus(errors[..., 0] - 2) / 4,
            fixed_s=(fixed + self.powers(context.figures)[:, :, None] - 5).clamp(max=7).exp(),
            slowness=2 * slowness.sigmoid(),
            seconds_spread=0.05 + softplus(doubt[..., 0]),
        )
