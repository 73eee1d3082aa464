"""The part of a device around a compiled circuit, with the qubits and couplers that it uses."""

from __future__ import annotations

from collections import Counter
from typing import Any

import networkx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from qiskit import QuantumCircuit
from qiskit.circuit import CONTROL_FLOW_OP_NAMES
from qiskit.transpiler import Target

from qutuner.circuits.cost import tally
from qutuner.circuits.placed import Placed
from qutuner.explain.drawing import BLUE, ORANGE

_SURROUNDINGS = 30  # Unused qubits to show.
_MOST_NAMED = 30
_MOST_DRAWN = 500  # Placing them takes time that grows with the square.
_FAINT = "#dadce0"


def draw_placement(axes: Axes, compiled: QuantumCircuit, target: Target | None) -> None:
    starts = Placed.of(compiled).starts
    used, gates = set(starts), Counter[tuple[int, ...]]()
    for (name, wires), count in tally(compiled).items():
        if name not in ("barrier", "delay", *CONTROL_FLOW_OP_NAMES):
            used.update(wires)
            if len(wires) == 2:
                gates[tuple(sorted(wires))] += count
    axes.set_axis_off()
    width = target and target.num_qubits
    axes.set_title(f"Placement on {len(used):,} of {width:,} qubits" if width else "Qubits that interact")
    if len(used) > _MOST_DRAWN:
        axes.text(0.5, 0.5, "Too many qubits to draw", ha="center")
        return
    couplers, places = _map_around(used, target)

    def lines(pairs: Any, **style: Any) -> None:
        axes.add_collection(LineCollection([[places[a], places[b]] for a, b in pairs], zorder=1, **style))

    lines(couplers, colors=_FAINT, linewidths=1.5)
    busiest = max(gates.values(), default=1)
    thickest = 5 if len(gates) <= 2 * len(used) else 1.5
    lines(gates, colors=BLUE, linewidths=[thickest * (0.25 + 0.75 * n / busiest) for n in gates.values()])
    diameter = float(np.clip(105 / np.sqrt(len(places)), 4, 18))
    colours = [BLUE if qubit in starts else ORANGE if qubit in used else _FAINT for qubit in places]
    xs, ys = np.transpose(list(places.values()))
    axes.scatter(xs, ys, s=diameter**2, c=colours, zorder=2)
    for qubit, (x, y) in places.items() if diameter >= 8 else ():
        colour = "white" if qubit in used else "#5f6368"
        axes.text(x, y, str(qubit), size=0.45 * diameter, color=colour, ha="center", va="center_baseline")
    for index, qubit in enumerate(starts if len(starts) <= _MOST_NAMED and width else ()):
        near = [
            places[other] for pair in (*couplers, *gates) if qubit in pair for other in pair if other != qubit
        ]
        offset = (diameter / 2 + 7) * _open_side(places[qubit], near)
        axes.annotate(
            f"q{index}", places[qubit], offset, textcoords="offset points", size=8, ha="center", va="center"
        )
    axes.set_aspect("equal", adjustable="datalim")
    axes.margins(0.09)
    keys = [Line2D([], [], color=BLUE, marker="o", linestyle="", label="A circuit qubit starts here")]
    if used - set(starts):
        keys.append(Line2D([], [], color=ORANGE, marker="o", linestyle="", label="Also used"))
    if gates:
        keys.append(
            Line2D([], [], color=BLUE, linewidth=thickest, label=f"Most gates on a coupler: {busiest:,}")
        )
    style = {"frameon": False, "ncols": 3, "fontsize": 9}
    axes.legend(handles=keys, loc="upper center", bbox_to_anchor=(0.5, 0), **style)


def _open_side(place: np.ndarray, neighbours: list[np.ndarray]) -> np.ndarray:
    """The direction that is furthest from every coupler's."""
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    ways = np.column_stack([np.sin(angles), np.cos(angles)])
    return min(
        ways,
        key=lambda way: max(
            (way @ (other - place) / np.linalg.norm(other - place) for other in neighbours), default=0
        ),
    )


def _map_around(used: set[int], target: Target | None) -> tuple[list[tuple[int, int]], dict[int, Any]]:
    """The couplers to show and a place for each qubit. Where all pairs are coupled, a ring of those used."""
    coupling = target.build_coupling_map() if target else None
    device = networkx.Graph(list(coupling.get_edges()) if coupling else [])
    if not coupling or (networkx.density(device) == 1 and len(device) > 3):
        return [], networkx.circular_layout(sorted(used))
    device.add_nodes_from(used)
    shown: list[int] = []
    for layer in networkx.bfs_layers(device, sorted(used)):
        shown += layer
        if len(shown) >= len(used) + _SURROUNDINGS:
            break
    reached = [networkx.single_source_shortest_path_length(device, qubit) for qubit in shown]
    hops = np.array([[row.get(qubit, np.nan) for qubit in shown] for row in reached])
    hops[np.isnan(hops)] = np.nanmax(hops) + 2
    distances = {qubit: dict(zip(shown, row, strict=True)) for qubit, row in zip(shown, hops, strict=True)}
    part = device.subgraph(shown)
    start = dict(zip(shown, _classical_scaling(hops), strict=True))
    return list(part.edges), networkx.kamada_kawai_layout(part, distances, start)


def _classical_scaling(distances: np.ndarray) -> np.ndarray:
    """Points with about those distances. From any other start, springs leave a lattice folded."""
    centring = np.eye(len(distances)) - 1 / len(distances)
    values, vectors = np.linalg.eigh(-centring @ distances**2 @ centring / 2)
    points = (vectors * np.sqrt(np.abs(values)))[:, :-3:-1]
    return points + np.random.default_rng(0).normal(0, 0.01, (len(distances), 2))
