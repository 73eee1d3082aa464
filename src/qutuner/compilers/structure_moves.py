"""Structural steps as moves, for either compiler. They work on the circuit as the user wrote it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

from qiskit import QuantumCircuit

from qutuner.circuits.certificate import Substitution
from qutuner.circuits.tolerance import SPENDABLE
from qutuner.compilers.prefixes import Move
from qutuner.compilers.qiskit.draft import Given
from qutuner.compilers.states import Restructured, State
from qutuner.passes.entry import CatalogueEntry, PassContext, Stage
from qutuner.passes.structures.substituting import substituted
from qutuner.passes.structures.term_orders import given_orders


def structure_moves(entries: Iterable[CatalogueEntry], context: PassContext) -> list[Move[State]]:
    """For those of the entries that are structural. They must be a recipe's first moves."""
    context = replace(context, seed=0, stage=Stage.BEFORE)
    steps = (_move(entry.name, entry.build(context), entry.name) for entry in entries if entry.is_structural)
    return [_move("terms in their given order", given_orders), *steps]


def _move(
    name: str, find: Callable[[QuantumCircuit], Iterable[Substitution]], entry: str = ""
) -> Move[State]:
    def apply(state: State) -> State:
        if not isinstance(state, Given):  # The caller has put a pass of their own before it.
            return state
        found = list(find(state.circuit))
        if not found or (rounded := state.rounded + sum(each.rounded for each in found)) > SPENDABLE:
            return state
        circuit, link = substituted(state.circuit, found)
        earlier = state.items if isinstance(state, Restructured) else (state.placed(0),)
        return Restructured(
            circuit, state.angles, rounded, state.withheld, len(circuit.data), (*earlier, link)
        )

    return Move(name, 0, apply, entry)
