"""Substitutes as lists of standard gates, and the pieces that ladders and adders share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import pi
from typing import NamedTuple

from qiskit import QuantumCircuit

from qutuner.ir.reading import Angle


class Move(NamedTuple):
    name: str
    wires: tuple[int, ...]
    angles: tuple[Angle, ...] = ()


def x(wire: int) -> Move:
    return Move("x", (wire,))


def cx(control: int, target: int) -> Move:
    return Move("cx", (control, target))


def ccx(first: int, second: int, target: int) -> Move:
    return Move("ccx", (first, second, target))


def turn(name: str, wire: int, angle: Angle) -> Move:
    return Move(name, (wire,), (angle,))


def loose_toffoli(inner: int, outer: int, target: int, *, exchanges: bool = False) -> list[Move]:
    """Margolus's gate: a Toffoli but for one sign, in 3 CX. One more `exchanges` `outer` and `target`."""
    last = [cx(target, outer), cx(outer, target)] if exchanges else [cx(outer, target)]
    return [
        turn("ry", target, pi / 4),
        cx(outer, target),
        turn("ry", target, pi / 4),
        cx(inner, target),
        turn("ry", target, -pi / 4),
        *last,
        turn("ry", outer if exchanges else target, -pi / 4),
    ]


def undone(moves: Sequence[Move]) -> list[Move]:
    """For gates that are their own inverses, or that their negated angles undo."""
    return [Move(name, wires, tuple(-angle for angle in angles)) for name, wires, angles in reversed(moves)]


def around(outer: Sequence[Move], inner: Iterable[Move]) -> list[Move]:
    return [*outer, *inner, *undone(outer)]


def opened(states: Sequence[bool]) -> list[Move]:
    """Flips the open ones among the first wires."""
    return [x(wire) for wire, state in enumerate(states) if not state]


def moves_of(circuit: QuantumCircuit, wires: Sequence[int]) -> list[Move]:
    return [
        Move(step.name, tuple(wires[circuit.find_bit(qubit).index] for qubit in step.qubits), (*step.params,))
        for step in circuit.data
    ]
