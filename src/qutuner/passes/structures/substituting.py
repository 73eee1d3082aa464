"""Puts substitutes in the place of the parts that they stand for."""

from __future__ import annotations

from collections.abc import Sequence

import rustworkx as rx
from qiskit import QuantumCircuit
from qiskit.circuit import Qubit

from qutuner.circuits.certificate import Substituted, Substitution
from qutuner.circuits.qiskit_internals import append_unchecked, instructions_of

_CLASSICAL = "classical"  # One wire for all bits and variables.


def substituted(
    circuit: QuantumCircuit, substitutions: Sequence[Substitution]
) -> tuple[QuantumCircuit, Substituted]:
    """The new circuit, with borrowed qubits after the others, and its link of the certificate."""
    steps, out = instructions_of(circuit), circuit.copy_empty_like()
    width = max([circuit.num_qubits, *(1 + max(each.wires) for each in substitutions)])
    out.add_bits([Qubit() for _ in range(width - circuit.num_qubits)])
    parts = _in_order(circuit, substitutions)
    for part in parts:
        if isinstance(part, int):
            append_unchecked(out, steps[part])
        else:
            out.compose(part.circuit, part.wires, inplace=True, copy=False)
    return out, Substituted(parts, width)


def _in_order(circuit: QuantumCircuit, substitutions: Sequence[Substitution]) -> list[int | Substitution]:
    """As near to the given order as lets each part stand in one place."""
    steps = instructions_of(circuit)
    firsts = {min(each.positions): each for each in substitutions}
    leader = {position: first for first, each in firsts.items() for position in each.positions}
    order: Sequence[int] = [place for place in range(len(steps)) if leader.get(place, place) == place]
    if any(max(each.positions) - first >= len(each.positions) for first, each in firsts.items()):
        graph, last = rx.PyDiGraph(), dict[object, int]()
        graph.add_nodes_from(range(len(steps)))
        for position, step in enumerate(steps):
            node = leader.get(position, position)
            is_classical = step.clbits or step.is_control_flow() or step.name == "store"
            for wire in (*step.qubits, *([_CLASSICAL] if is_classical else ())):
                if last.get(wire, node) != node:
                    graph.add_edge(last[wire], node, None)
                last[wire] = node
        if not rx.is_directed_acyclic_graph(graph):
            raise ValueError("a part to be substituted has other instructions inside it")
        ranked = rx.lexicographical_topological_sort(graph, key=lambda place: f"{place:09}")
        order = [place for place in ranked if leader.get(place, place) == place]
    return [firsts.get(place, place) for place in order]
