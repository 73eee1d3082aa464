"""`ControlLadders`: a one-qubit gate under many controls, through a ladder of ANDs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import pi
from typing import Any, NamedTuple

import numpy as np
from qiskit import QuantumCircuit
from scipy.linalg import schur

from qutuner.circuits.certificate import Substitution
from qutuner.circuits.controlled import as_controlled
from qutuner.ir.reading import Angle
from qutuner.passes.catalogue import hardware_for
from qutuner.passes.entry import PassContext
from qutuner.passes.structures.controls.borrowing import Lender
from qutuner.passes.structures.controls.kinds import is_one_qubit_gate, wide_steps
from qutuner.passes.structures.controls.ladders import Ladder, Shape
from qutuner.passes.structures.controls.sketch import (
    Move,
    around,
    circuit_of,
    cx,
    loose_toffoli,
    opened,
    turn,
    x,
)
from qutuner.passes.structures.entry import spare_qubits

_EXACT = 1e-12
_FEWEST_FOR_DIRTY = 5  # Below this many qubits, a gate that borrows nothing is cheaper.


class _Action(NamedTuple):
    """What the controls switch, between `frame` and its inverse."""

    frame: list[Move]
    turns: list[tuple[str, Angle]]  # Rotations of the target, `ry` or `rz`.
    phase: Angle  # With no turns it is on the target's |1> alone, and the target is one more control.

    @property
    def is_reflection(self) -> bool:
        return not self.turns and isinstance(self.phase, float) and abs(abs(self.phase) - pi) < _EXACT


def find_ladders(
    context: PassContext, circuit: QuantumCircuit, shape: int, ancillas: int
) -> Iterator[Substitution]:
    lender = Lender(circuit.num_qubits, min(ancillas, spare_qubits(context, circuit)))
    chosen = Shape(shape) if shape else _shape_for(context, circuit)
    built: dict[object, QuantumCircuit] = {}
    for position, operation, wires in wide_steps(circuit):
        states, base, power, copies = as_controlled(operation)
        if copies > 1 or not is_one_qubit_gate(base) or not (action := _action_of(base, power, len(states))):
            continue
        # In one order for every gate, so that gates on the same wires fit on the same line.
        legs = sorted(range(len(states) + (not action.turns)), key=wires.__getitem__)
        if len(legs) < (2 if action.turns else 4):
            continue
        neighbours = [wires[leg] for leg in _served(legs)]
        borrowed = lender.lend(neighbours[: lender.count])
        is_dirty = bool(neighbours) and not borrowed
        if is_dirty:
            idle = sorted(set(range(circuit.num_qubits)) - set(wires), key=lambda w: abs(w - wires[legs[0]]))
            if not (borrowed := idle[:1]) or not action.is_reflection or len(legs) < _FEWEST_FOR_DIRTY:
                continue
        own = range(len(wires), width := len(wires) + len(borrowed))
        key = (states, tuple(legs), width, repr(action))
        if key not in built:
            middle = _with_dirty(legs, own[0]) if is_dirty else _with_clean(action, legs, own, chosen)
            built[key] = circuit_of(around([*opened(states), *action.frame], middle), width)
        yield Substitution([position], [*wires, *borrowed], built[key])


def _served(legs: Sequence[int]) -> list[int]:
    """The legs that an ancilla each would lie beside: all but the outer end of either arm."""
    half = (len(legs) + 1) // 2
    return [*legs[1:half], *legs[-2 : half - 1 : -1]]


def _shape_for(context: PassContext, circuit: QuantumCircuit) -> Shape:
    hardware = hardware_for(context, circuit.num_qubits)
    couplers = hardware.target.build_coupling_map()
    if couplers is None:
        return Shape.TREE
    degree = 2 * len({frozenset(pair) for pair in couplers}) / max(1, hardware.width)
    return Shape.LINE if degree < 3 else Shape.COMB if degree < hardware.width / 2 else Shape.TREE


def _action_of(gate: Any, power: int, target: int) -> _Action | None:
    if not gate.is_parameterized():
        return _diagonalised(np.linalg.matrix_power(gate.to_matrix(), power), target)
    angle = power * gate.params[0]
    if gate.name in ("p", "u1"):
        return _Action([], [], angle)
    if gate.name in ("ry", "rz"):
        return _Action([], [(gate.name, angle)], 0.0)
    if gate.name in ("rx", "r"):
        axis = gate.params[1] if gate.name == "r" else 0.0
        return _Action([turn("rz", target, pi / 2 - axis)], [("ry", angle)], 0.0)
    if abs(power) != 1:
        return None
    theta, phi, lam = (pi / 2, *gate.params)[-3:]
    turns = [("rz", power * lam), ("ry", power * theta), ("rz", power * phi)]
    return _Action([], turns[::power], power * (phi + lam) / 2)


def _diagonalised(matrix: np.ndarray, target: int) -> _Action:
    triangle, vectors = schur(matrix, output="complex")
    kept = int(abs(triangle[1, 1] - 1) < _EXACT)
    low, high = (float(np.angle(triangle[place, place])) for place in (kept, 1 - kept))
    up, down = vectors[:, kept]
    tilt, heading = 2 * np.arctan2(abs(down), abs(up)), np.angle(down * np.conj(up))
    frame = [turn(name, target, -float(angle)) for name, angle in (("rz", heading), ("ry", tilt)) if angle]
    if abs(low) < _EXACT:
        return _Action(frame, [], high)
    return _Action(frame, [("rz", high - low)], (low + high) / 2)


def _with_clean(action: _Action, legs: Sequence[int], clean: Sequence[int], shape: Shape) -> list[Move]:
    ladder, target = Ladder(shape), len(legs)
    pair = ladder.onto_two(legs, clean)
    middle = [
        move
        for name, angle in action.turns
        for control, sign in zip(2 * pair, (1, -1, 1, -1), strict=True)
        for move in (turn(name, target, sign * angle / 4), cx(control, target))
    ]
    if action.is_reflection:
        middle.append(Move("cz", pair))
    elif not isinstance(action.phase, float) or abs(action.phase) > _EXACT:
        middle.append(Move("cp", pair, (action.phase,)))
    return around(ladder.moves, middle)


def _with_dirty(legs: Sequence[int], dirty: int) -> list[Move]:
    """The rest's sign is applied twice, and cancels unless the first two legs flip `dirty` in between."""
    ladder = Ladder(Shape.COMB)
    rest = ladder.onto_one(legs[2:], legs[1::-1])
    signed = around([x(legs[0]), x(legs[1]), *ladder.moves], [Move("cz", (dirty, rest))])
    return around(loose_toffoli(legs[0], legs[1], dirty), signed) + signed
