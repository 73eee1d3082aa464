"""The device qubits that all the circuits of a sweep share."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from qiskit import QuantumCircuit
from qiskit.transpiler import Target

from qutuner.circuits.cost import tally


def used_qubits(compiled: QuantumCircuit) -> set[int]:
    return {wire for name, wires in tally(compiled) if name not in ("barrier", "delay") for wire in wires}


def connected_region(
    target: Target, starts: Sequence[int], used: Collection[int] = (), allowed: Collection[int] | None = None
) -> set[int] | None:
    """As many connected qubits as `starts`: those if they are connected, and else by preference `used` ones.

    On them any circuit can be routed with no other qubit. None if there are too few.
    """
    if (coupling := target.build_coupling_map()) is None:
        return set(starts)
    graph, own = coupling.graph, set(starts)
    tried: set[int] = set()
    for first in sorted(starts, key=lambda qubit: -len(own.intersection(graph.neighbors_undirected(qubit)))):
        region: set[int] = set()
        frontier = {} if first in tried else {first: None}
        while frontier and len(region) < len(starts):
            qubit = max(frontier, key=lambda each: (each in own, each in used))
            region.add(qubit)
            del frontier[qubit]
            near = (each for each in sorted(graph.neighbors_undirected(qubit)) if each not in region)
            frontier |= dict.fromkeys(each for each in near if allowed is None or each in allowed)
        if len(region) == len(starts):
            return region
        tried |= region
    return None
