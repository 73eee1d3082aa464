"""What the models know of a call. It needs no quantum library."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

NODE_FEATURES = 6
OBJECTIVE_NAMES = ("gates", "fidelity", "depth")  # Trained weights depend on this order.


@dataclass(frozen=True, eq=False)
class Situation:
    """Figures go by name, so a bundle reads those that it was trained on. The graph's nodes are qubits."""

    figures: dict[str, float]
    nodes: np.ndarray
    edges: np.ndarray  # Shape (2, edges), each pair once.
    strengths: np.ndarray  # Of the edges.
