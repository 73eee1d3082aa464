"""Writes rotations of modes as gates: two CZ and one phase for each, and one CZ for a lone particle."""

from __future__ import annotations

from math import atan2

import numpy as np
from qiskit import QuantumCircuit

from qutuner.circuits.matrices import Matrix
from qutuner.circuits.modes import Modes
from qutuner.passes.structures.gate_lists import Gates, circuit_of
from qutuner.passes.structures.givens.networks import frame_of
from qutuner.passes.structures.givens.rotations import Route

# Between the CZs the empty state is |+>, where they act as XX does on modes in the usual basis.
_HADAMARD = np.array([[1, 1], [1, -1]], complex) / np.sqrt(2)


def written(route: Route, starts: Matrix, ends: Matrix, phase: float) -> tuple[QuantumCircuit, Modes]:
    """`starts` and `ends` are the wires' empty states. A route to a state starts from |0...0> instead."""
    if route.filled is not None:
        starts = np.eye(2, dtype=complex)[route.filled.astype(int)]
    # What has yet to be applied to each wire, to bring its modes into the usual basis.
    owed = [frame_of(start).conj().T for start in starts]
    phase += _phase_of_start(route)
    untouched = set(range(len(starts)) if route.filled is not None else ())
    phases = np.ones(len(starts), complex)  # Of the modes, and not yet applied.
    gates: Gates = []
    closings: dict[int, Matrix] = {}
    for low, matrix in route.rotations:
        pair = low, low + 1
        before, angle, phases[low : low + 2] = _as_real(matrix * phases[low : low + 2])
        owed[low] = np.diag([1, before]) @ owed[low]
        if route.filled is not None and untouched.issuperset(pair) and sum(route.filled[low : low + 2]) == 1:
            holder, other = pair if route.filled[low] else pair[::-1]
            phase += float(np.angle(owed[holder][1, 0] * owed[other][0, 0]))
            turn = 2 * angle if holder == low else -2 * angle
            gates += [("ry", (other,), (turn,)), ("x", (holder,), ()), ("cx", (other, holder), ())]
            basis = np.eye(2, dtype=complex)
        else:
            gates += [("turn", (wire,), _HADAMARD @ owed[wire]) for wire in pair]
            gates += [
                ("cz", pair, ()),
                ("ry", pair[:1], (angle,)),
                ("ry", pair[1:], (-angle,)),
                ("cz", pair, ()),
            ]
            basis = _HADAMARD
        closings[len(gates) - 1] = basis[[0, 0]]
        owed[low : low + 2] = basis, basis
        untouched.difference_update(pair)
    for wire, (end, last) in enumerate(zip(ends, phases * route.phases, strict=True)):
        gates.append(("turn", (wire,), frame_of(end) @ np.diag([1, last]) @ owed[wire]))
    return circuit_of(gates, len(starts), phase + route.phase), Modes(starts, closings)


def _phase_of_start(route: Route) -> float:
    """The frame of a filled mode has -|0> as its filled state."""
    return 0.0 if route.filled is None else float(np.pi * route.filled.sum())


def _as_real(matrix: Matrix) -> tuple[complex, float, tuple[complex, complex]]:
    """A phase on the lower mode, the angle of a real rotation, and phases on both modes."""
    lower, upper = np.exp(1j * np.angle([-matrix[0, 1], matrix[1, 1]]))
    before = np.exp(1j * np.angle(matrix[0, 0] / lower + matrix[1, 0] / upper))
    return before, atan2(abs(matrix[1, 0]), abs(matrix[0, 0])), (lower, upper)
