"""A one-qubit gate as rotations and a phase, which are cheap to put under two controls."""

from __future__ import annotations

from math import pi
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import schur

from qutuner.ir.reading import Angle
from qutuner.passes.structures.controls.sketch import Move, cx, turn

_EXACT = 1e-12


class Action(NamedTuple):
    """What the controls switch, between `frame` and its inverse."""

    frame: list[Move]
    turns: list[tuple[str, Angle]]  # Rotations of the target, `ry` or `rz`.
    phase: Angle  # With no turns it is on the target's |1> alone, and the target is one more control.

    @property
    def is_reflection(self) -> bool:
        return not self.turns and isinstance(self.phase, float) and abs(abs(self.phase) - pi) < _EXACT

    def switched_by(self, pair: tuple[int, int], target: int) -> list[Move]:
        moves = [
            move
            for name, angle in self.turns
            for control, sign in zip(2 * pair, (1, -1, 1, -1), strict=True)
            for move in (turn(name, target, sign * angle / 4), cx(control, target))
        ]
        if self.is_reflection:
            moves.append(Move("cz", pair))
        elif not isinstance(self.phase, float) or abs(self.phase) > _EXACT:
            moves.append(Move("cp", pair, (self.phase,)))
        return moves


def action_of(gate: Any, power: int, target: int) -> Action | None:
    if not gate.is_parameterized():
        return _diagonalised(np.linalg.matrix_power(gate.to_matrix(), power), target)
    angle = power * gate.params[0]
    if gate.name in ("p", "u1"):
        return Action([], [], angle)
    if gate.name in ("ry", "rz"):
        return Action([], [(gate.name, angle)], 0.0)
    if gate.name in ("rx", "r"):
        axis = gate.params[1] if gate.name == "r" else 0.0
        return Action([turn("rz", target, pi / 2 - axis)], [("ry", angle)], 0.0)
    if abs(power) != 1:
        return None
    theta, phi, lam = (pi / 2, *gate.params)[-3:]
    turns = [("rz", power * lam), ("ry", power * theta), ("rz", power * phi)]
    return Action([], turns[::power], power * (phi + lam) / 2)


def _diagonalised(matrix: np.ndarray, target: int) -> Action:
    triangle, vectors = schur(matrix, output="complex")
    kept = int(abs(triangle[1, 1] - 1) < _EXACT)
    low, high = (float(np.angle(triangle[place, place])) for place in (kept, 1 - kept))
    up, down = vectors[:, kept]
    tilt, heading = 2 * np.arctan2(abs(down), abs(up)), np.angle(down * np.conj(up))
    frame = [turn(name, target, -float(angle)) for name, angle in (("rz", heading), ("ry", tilt)) if angle]
    if abs(low) < _EXACT:
        return Action(frame, [], high)
    return Action(frame, [("rz", high - low)], (low + high) / 2)
