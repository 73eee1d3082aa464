"""The pruning model, which predicts a circuit's pass embedding from its static features."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric.data import Batch, Data
from torch_geometric.nn import TransformerConv, global_mean_pool

from qutuner.circuits.features import GATE_KINDS, SCALARS, Features

NODE_WIDTH = 192
GRAPH_LAYERS = 5
HEADS = 4
GRAPH_WIDTH = 256
CIRCUIT_WIDTH = GRAPH_WIDTH + len(SCALARS)


def graph_of(features: Features, from_zero: bool, max_nodes: int) -> Data:
    """One circuit as model input. `gate_mix` covers all nodes, including those that the cap leaves out."""
    counts = np.bincount(features.gate_ids, minlength=len(GATE_KINDS))
    kept = features.thinned(max_nodes)
    return Data(
        num_nodes=len(kept.gate_ids),
        gate_ids=torch.tensor(kept.gate_ids),
        positions=torch.tensor(kept.positions)[:, None],
        edge_index=torch.tensor(kept.edges),
        gate_mix=torch.tensor(np.sqrt(counts / max(counts.sum(), 1)), dtype=torch.float32)[None],
        scalars=torch.tensor(np.log1p(features.scalars))[None],
        from_zero=torch.tensor([int(from_zero)]),
    )


def dense_layers(widths: Sequence[int]) -> nn.Sequential:
    """A stack whose output starts at zero, so that training starts from the model's simple baseline."""
    layers: list[nn.Module] = []
    for width_in, width_out in pairwise(widths):
        layers += [nn.Linear(width_in, width_out), nn.GELU()]
    stack = nn.Sequential(*layers[:-1])
    nn.init.zeros_(stack[-1].weight)
    nn.init.zeros_(stack[-1].bias)
    return stack


class PruningModel(nn.Module):
    def __init__(self, columns: int) -> None:
        super().__init__()
        self.gate = nn.Embedding(len(GATE_KINDS), NODE_WIDTH)
        self.position = nn.Linear(1, NODE_WIDTH)
        self.norms = nn.ModuleList(nn.LayerNorm(NODE_WIDTH) for _ in range(GRAPH_LAYERS + 1))
        self.layers = nn.ModuleList(
            TransformerConv(NODE_WIDTH, NODE_WIDTH // HEADS, heads=HEADS) for _ in range(GRAPH_LAYERS)
        )
        self.project = nn.Linear(NODE_WIDTH, GRAPH_WIDTH)
        self.input_state = nn.Embedding(2, GRAPH_WIDTH)
        nn.init.normal_(self.input_state.weight, std=0.3)
        self.head = dense_layers([CIRCUIT_WIDTH, 256, 256, 256, columns])
        self.register_buffer("scalar_mean", torch.zeros(len(SCALARS)))
        self.register_buffer("scalar_deviation", torch.ones(len(SCALARS)))
        self.register_buffer("embedding_mean", torch.zeros(columns))

    def calibrate(self, scalars: Tensor, embeddings: Tensor) -> None:
        """Take the scale of inputs and outputs from the training set."""
        self.scalar_mean.copy_(scalars.mean(0))
        self.scalar_deviation.copy_(scalars.std(0, correction=0).clamp(min=0.05))
        self.embedding_mean.copy_(embeddings.mean(0))

    def forward(self, graphs: Batch) -> tuple[Tensor, Tensor]:
        """The circuits' representations, which the ranker reads too, and their predicted embeddings."""
        nodes = self.gate(graphs.gate_ids) + self.position(graphs.positions)
        for norm, layer in zip(self.norms, self.layers, strict=False):
            nodes = nodes + nn.functional.gelu(layer(norm(nodes), graphs.edge_index))
        pooled = global_mean_pool(self.norms[-1](nodes), graphs.batch, size=graphs.num_graphs)
        whole = self.project(pooled + graphs.gate_mix @ self.gate.weight) + self.input_state(graphs.from_zero)
        whole = nn.functional.layer_norm(whole, (GRAPH_WIDTH,))
        # Halved, or 256 learned values would drown the 14 that carry most of the signal in a small corpus.
        scalars = ((graphs.scalars - self.scalar_mean) / self.scalar_deviation).clamp(-4, 4)
        circuits = torch.cat([whole / 2, scalars], dim=1)
        return circuits, self.embedding_mean + self.head(circuits)
