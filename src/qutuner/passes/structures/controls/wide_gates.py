"""`ControlLadders`: a one-qubit gate under many controls, through a ladder of ANDs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from qiskit import QuantumCircuit

from qutuner.circuits.certificate import Substitution
from qutuner.circuits.controlled import as_controlled
from qutuner.passes.catalogue import hardware_for
from qutuner.passes.entry import PassContext
from qutuner.passes.structures.controls.actions import Action, action_of
from qutuner.passes.structures.controls.borrowing import Lender
from qutuner.passes.structures.controls.halves import halved_rotations
from qutuner.passes.structures.controls.kinds import is_one_qubit_gate, wide_steps
from qutuner.passes.structures.controls.ladders import Ladder, Shape, served, signed_with_dirty
from qutuner.passes.structures.controls.sketch import around, opened
from qutuner.passes.structures.entry import spare_qubits
from qutuner.passes.structures.gate_lists import circuit_of

_FEWEST_FOR_DIRTY = 5  # Below this many qubits, a gate that borrows nothing is cheaper.


class _Wide(NamedTuple):
    position: int
    wires: list[int]
    states: tuple[bool, ...]
    action: Action
    legs: tuple[int, ...]  # Those under the AND. They go by wire, so that gates on one set fit on one line.


def find_ladders(
    context: PassContext, circuit: QuantumCircuit, shape: int, ancillas: int
) -> Iterator[Substitution]:
    """A `shape` of 0, and 0 `ancillas`, leave the choice to the device and the circuit."""
    if not (gates := list(_wide_gates(circuit))):
        return
    chosen, spare = Shape(shape) if shape else _shape_for(context, circuit), spare_qubits(context, circuit)
    # On a sparse device, ancillas between wires that have many partners keep those apart.
    wanted = ancillas or (1 if chosen is Shape.LINE and _are_scattered(gates) else spare)
    lender = Lender(circuit.num_qubits, min(wanted, spare))
    taken: set[int] = set()
    for found in halved_rotations(circuit, lender, chosen):
        taken.update(found.positions)
        yield found
    built: dict[object, QuantumCircuit] = {}
    for position, wires, states, action, legs in (gate for gate in gates if gate.position not in taken):
        borrowed = lender.lend([wires[leg] for leg in served(legs)][: lender.count])
        if is_dirty := len(legs) > 2 and not borrowed:
            borrowed = _nearest_idle(circuit, wires)[: (len(legs) - 2) // 2]
            if not borrowed or not action.is_reflection or len(legs) < _FEWEST_FOR_DIRTY:
                continue
        own = range(len(wires), width := len(wires) + len(borrowed))
        if (key := (states, legs, width, repr(action))) not in built:
            if is_dirty:
                middle = signed_with_dirty(legs, own)
            else:
                pair = (ladder := Ladder(chosen)).onto_two(legs, own)
                middle = around(ladder.moves, action.switched_by(pair, len(states)))
            built[key] = circuit_of(around([*opened(states), *action.frame], middle), width)
        yield Substitution([position], [*wires, *borrowed], built[key])


def _wide_gates(circuit: QuantumCircuit) -> Iterator[_Wide]:
    for position, operation, wires in wide_steps(circuit):
        states, base, power, copies = as_controlled(operation)
        if copies == 1 and is_one_qubit_gate(base) and (action := action_of(base, power, len(states))):
            legs = sorted(range(len(states) + (not action.turns)), key=wires.__getitem__)
            if action.turns or len(legs) > 3:
                yield _Wide(position, wires, states, action, tuple(legs))


def _are_scattered(gates: Sequence[_Wide]) -> bool:
    """Whether their wires have many more neighbours than a line would give them."""
    pairs = {(gate.wires[a], gate.wires[b]) for gate in gates for a, b in pairwise(gate.legs)}
    return len(pairs) > 2 * len({wire for pair in pairs for wire in pair})


def _nearest_idle(circuit: QuantumCircuit, wires: Sequence[int]) -> list[int]:
    idle = sorted(set(range(circuit.num_qubits)) - set(wires))
    return sorted(idle, key=lambda other: min(abs(other - wire) for wire in wires))


def _shape_for(context: PassContext, circuit: QuantumCircuit) -> Shape:
    hardware = hardware_for(context, circuit.num_qubits)
    couplers = hardware.target.build_coupling_map()
    if couplers is None:
        return Shape.TREE
    degree = 2 * len({frozenset(pair) for pair in couplers}) / max(1, hardware.width)
    return Shape.LINE if degree < 3 else Shape.COMB if degree < hardware.width / 2 else Shape.TREE
