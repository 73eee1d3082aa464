"""How far Qiskit's cancelling passes would move a circuit by dropping rotations."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from math import pi, remainder

import numpy as np
from qiskit.circuit import Qubit
from qiskit.dagcircuit import DAGCircuit, DAGOpNode

NEAR_IDENTITY = 2e-6  # A gate this close to the identity is dropped, or taken to commute with anything.
_NEAR_WHOLE = 4e-5 * pi  # A merged angle this close to a whole turn is taken for one.
_UNITS = {"z": 2 * pi, "x": pi / 2}  # About X, a right angle counts as whole, since `sx` can stand for it.

# The axis with which a gate commutes on each of its qubits, and the angle of a fixed rotation.
_AXES = {"cx": "zx", "cy": "zy", "cz": "zz"}
_TURNS: dict[str, tuple[str, float | None]] = {
    **dict.fromkeys(("rz", "p", "u1"), ("z", None)),
    **{name: ("z", turn * pi / 4) for name, turn in {"z": 4, "s": 2, "sdg": -2, "t": 1, "tdg": -1}.items()},
    **{name: ("x", turn * pi / 2) for name, turn in {"x": 2, "sx": 1, "sxdg": -1}.items()},
    "rx": ("x", None),
}


def dropped_gates(dag: DAGCircuit, names: Collection[str]) -> float:
    """The total distance from the identity of those gates with these names that are next to it."""
    by_width: dict[int, list[np.ndarray]] = {}
    for node in dag.named_nodes(*names):
        if node.num_qubits and not node.is_parameterized() and (matrix := node.matrix) is not None:
            by_width.setdefault(node.num_qubits, []).append(matrix)
    total = 0.0
    for matrices in map(np.array, by_width.values()):
        side = matrices.shape[1]
        traces = np.trace(matrices, axis1=1, axis2=2) / side
        near = 1 - np.abs(traces) ** 2 < NEAR_IDENTITY**2
        if near.any():
            gaps = matrices[near] / traces[near, None, None] - np.eye(side)
            total += np.linalg.norm(gaps, ord=2, axis=(1, 2)).sum()
    return float(total)


def merged_rotations(dag: DAGCircuit) -> float:
    """The total distance by which `CommutativeCancellation` would round the angles that it merges."""
    total = 0.0
    for qubit in dag.qubits:
        for axis, angles in _commuting_angles(dag.nodes_on_wire(qubit, only_ops=True), qubit):
            excess = abs(remainder(sum(angles), _UNITS.get(axis, 2 * pi)))
            if len(angles) > 1 and excess < _NEAR_WHOLE:
                total += excess / 2
            elif len(angles) == 1 and abs(remainder(angles[0], 2 * pi)) < 2 * NEAR_IDENTITY:
                total += excess  # Moving a gate costs twice its distance.
    return total


def _commuting_angles(nodes: Iterable[DAGOpNode], qubit: Qubit) -> Iterator[tuple[str, list[float]]]:
    """The angles in each run of gates that commute on a wire, and each tiny angle on its own."""
    axis, angles = "", list[float]()
    partners: dict[Qubit, str] = {}
    for node in nodes:
        name, angle, here, partner = node.name, None, "", None
        if name in _TURNS:
            here, angle = _TURNS[name]
            if angle is None and not node.is_parameterized():
                angle = float(node.params[0])
                if abs(remainder(angle, 2 * pi)) < 2 * NEAR_IDENTITY:
                    yield here, [angle]
                    continue
        elif name in _AXES:
            leg = node.qargs[1] == qubit
            here, partner, there = _AXES[name][leg], node.qargs[not leg], _AXES[name][not leg]
        if here != axis or (partner is not None and partners.get(partner, there) != there):
            if angles:
                yield axis, angles
            axis, angles, partners = here, [], {}
        if angle is not None:
            angles.append(angle)
        elif partner is not None:
            partners[partner] = there
    yield axis, angles
