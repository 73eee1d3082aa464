"""The static features of a circuit: scale, structure, interaction graph and gate DAG.

Qiskit is not imported here, so that training can use `Features` on a machine without it.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse.csgraph import shortest_path

from qutuner.circuits.readout import is_measurement, is_readout

if TYPE_CHECKING:
    from qiskit import QuantumCircuit

MAX_NODES = 2048
MAX_OPERATIONS = 30_000  # Only this many are read, which bounds the time on huge or deeply nested circuits.

SCALE = ("qubits", "depth", "gates", "entangling_gates")
STRUCTURE = (
    "communication",
    "critical_depth",
    "entanglement_ratio",
    "parallelism",
    "liveness",
    "measurement",
)
INTERACTION = ("mean_path_length", "max_degree", "min_degree", "adjacency_deviation")
SCALARS = (*SCALE, *STRUCTURE, *INTERACTION)

_FIXED = "id h x y z s t sx cx cy cz swap iswap ecr ccx cswap measure reset other1 other2 other3"
_ROTATIONS = ("rx", "ry", "rz", "u", "cp", "cu", "rzz", "rxx")
# Trained weights depend on this order. Clifford angles get their own ids, as they compile differently.
GATE_KINDS = (*_FIXED.split(), *_ROTATIONS, *(f"clifford {name}" for name in _ROTATIONS))
_ALIKE = {
    "s": "sdg",
    "t": "tdg",
    "sx": "sxdg",
    "rz": "p u1",
    "u": "u2 u3 r",
    "cp": "cu1 crz cs csdg",
    "cu": "cu3 crx cry ch csx",
    "rxx": "ryy rzx xx_plus_yy xx_minus_yy",
    "iswap": "dcx",
    "ccx": "ccz rccx",
}
_IDS = {name: index for index, name in enumerate(GATE_KINDS)}
_IDS |= {name: _IDS[kind] for kind, names in _ALIKE.items() for name in names.split()}
_MEASURE, _RESET = _IDS["measure"], _IDS["reset"]
_WINDOWS = 4

Operation = tuple[int, list[int]]


@dataclass(frozen=True, eq=False)
class Features:
    """`scalars` follows `SCALARS`. A DAG node has an index into `GATE_KINDS` and a position from 0 to 1."""

    scalars: np.ndarray
    gate_ids: np.ndarray
    positions: np.ndarray
    edges: np.ndarray  # Shape (2, edges): earlier nodes, then later ones.

    def thinned(self, max_nodes: int) -> Features:
        """Keep a few evenly spaced runs of nodes. The start alone is often a layer of H."""
        count = len(self.gate_ids)
        if count <= max_nodes:
            return self
        width = max_nodes // _WINDOWS
        starts = np.linspace(0, count - width, _WINDOWS).astype(np.int64)
        kept = (starts[:, None] + np.arange(width)).ravel()
        renumbered = np.full(count, -1)
        renumbered[kept] = np.arange(len(kept))
        edges = renumbered[self.edges]
        return Features(self.scalars, self.gate_ids[kept], self.positions[kept], edges[:, edges.min(0) >= 0])


def features_of(circuit: QuantumCircuit) -> Features:
    """Describe a circuit with its own gates inlined and each control-flow block counted once."""
    width = circuit.num_qubits
    operations = list(islice(_operations(circuit, range(width)), MAX_OPERATIONS))
    layers, edges, critical = _schedule(operations, width)
    weights = _interaction_weights(operations, width)
    gate_ids = np.array([gate for gate, _ in operations], dtype=np.int64)

    depth = max(layers, default=0)
    gates = int(np.count_nonzero((gate_ids != _MEASURE) & (gate_ids != _RESET)))
    entangling = sum(len(wires) > 1 for _, wires in operations)
    structure = (
        _ratio(int(np.count_nonzero(weights)), width * (width - 1)),
        _ratio(critical, entangling),
        _ratio(entangling, gates),
        max(_ratio(_ratio(gates, depth) - 1, max(width - 1, 0)), 0.0),
        _ratio(sum(len(wires) for _, wires in operations), width * depth),
        _ratio(_layers_measured_midway(gate_ids, layers, edges), depth),
    )
    scalars = np.array([width, depth, gates, entangling, *structure, *_graph_features(weights)], np.float32)
    positions = np.linspace(0, 1, len(operations), dtype=np.float32)
    return Features(scalars, gate_ids, positions, edges).thinned(MAX_NODES)


def _operations(circuit: QuantumCircuit, wires: Sequence[int]) -> Iterator[Operation]:
    wire_of = dict(zip(circuit.qubits, wires, strict=True))
    for step in circuit.data:
        on = [wire_of[qubit] for qubit in step.qubits]
        name = step.name
        if not on or name in ("barrier", "delay"):
            continue
        if name in _IDS and step.is_standard_gate():
            yield _gate_id(name, step.params), on
        elif is_readout(name):
            yield _MEASURE if is_measurement(name) else _RESET, on
        elif step.is_control_flow():
            for block in step.operation.blocks:
                yield from _operations(block, on)
        elif (body := _body(step.operation)) is not None:
            yield from _operations(body, on)
        else:
            yield _IDS[f"other{min(len(on), 3)}"], on


def _body(operation: Any) -> QuantumCircuit | None:
    """A gate's definition, unless that means synthesising a matrix or a state, in exponential time."""
    if operation.name == "PauliEvolution":
        from qutuner.circuits.evolutions import is_plain_product, written_in_given_order

        if is_plain_product(operation):
            return written_in_given_order(operation)
    params = getattr(operation, "params", ())
    if len(params) > 32 or any(isinstance(param, np.ndarray) and param.size > 16 for param in params):
        from qutuner.circuits.qiskit_internals import stored_definition

        return stored_definition(operation)
    return getattr(operation, "definition", None)


def _gate_id(name: str, angles: Sequence[Any]) -> int:
    for angle in angles:
        if not isinstance(angle, float) or abs((angle + 1e-6) % (math.pi / 2)) > 2e-6:
            return _IDS[name]
    return _IDS[name] + len(_ROTATIONS) if angles else _IDS[name]


def _schedule(operations: list[Operation], width: int) -> tuple[list[int], np.ndarray, int]:
    """Each operation's layer, the DAG's edges, and the most entangling gates on a longest path."""
    last = [-1] * width
    paths: list[tuple[int, int]] = []
    edges: list[int] = []
    for node, (_, wires) in enumerate(operations):
        longest = (0, 0)
        for parent in {last[wire] for wire in wires}:
            if parent >= 0:
                edges += (parent, node)
                longest = max(longest, paths[parent])
        paths.append((longest[0] + 1, longest[1] + (len(wires) > 1)))
        for wire in wires:
            last[wire] = node
    pairs = np.array(edges, dtype=np.int64).reshape(-1, 2).T
    return [layer for layer, _ in paths], pairs, max(paths, default=(0, 0))[1]


def _layers_measured_midway(gate_ids: np.ndarray, layers: list[int], edges: np.ndarray) -> int:
    followed = np.zeros(len(gate_ids), dtype=bool)
    followed[edges[0]] = True
    midway = (gate_ids == _RESET) | ((gate_ids == _MEASURE) & followed)
    return len({layers[node] for node in np.flatnonzero(midway)})


def _interaction_weights(operations: list[Operation], width: int) -> np.ndarray:
    pairs = [pair for _, wires in operations if len(wires) > 1 for pair in combinations(wires, 2)]
    weights = np.zeros((width, width))
    np.add.at(weights, tuple(np.array(pairs, dtype=np.int64).reshape(-1, 2).T), 1)
    return weights + weights.T


def _graph_features(weights: np.ndarray) -> tuple[float, ...]:
    if not weights.any():
        return (0.0,) * len(INTERACTION)
    hops = shortest_path(weights, method="D", unweighted=True)
    degrees = np.count_nonzero(weights, axis=0)
    return hops[np.isfinite(hops) & (hops > 0)].mean(), degrees.max(), degrees.min(), weights.std()


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
