"""Finds networks of two-qubit blocks that move free fermions along a line of wires.

One-qubit gates may dress a block, so each wire carries a vector: the state that counts as empty there.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from qutuner.circuits.matrices import Matrix
from qutuner.passes.structures.units import Unit, Units

NEAR = 1e-6  # A file holds few digits.
_LEAST_HOPPING = 1e-9
_NEVER_HOP = frozenset({"cx", "cy", "cz", "ch", "ecr", "cp", "crx", "cry", "crz", "rxx", "ryy", "rzz", "rzx"})
_PAULIS = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
_ON_LEG = np.array([np.kron(np.eye(2), _PAULIS), np.kron(_PAULIS, np.eye(2))])


class Hop(NamedTuple):
    """A unit with its matrix, of which its first wire is the lower bit."""

    unit: Unit
    matrix: Matrix
    empties: Matrix  # Before it, on each wire. Either may be the filled state instead.


# Empty states that have mixed, so that they can be exchanged for the filled ones only all together.
# Each is a wire's list of them and a place in it.
_Family = list[tuple[list[Matrix], int]]


@dataclass(eq=False)
class Network:
    line: list[int]
    empties: dict[int, list[Matrix]]  # On each wire, the empty state before its first hop and after each.
    families: dict[int, _Family]  # Of each wire's last empty state.
    hops: list[Hop] = field(default_factory=list)  # In an order in which they can run.

    @classmethod
    def of_wire(cls, wire: int, empty: Matrix) -> Network:
        return cls([wire], {wire: (empties := [empty])}, {wire: [(empties, 0)]})

    def add(self, hop: Hop, ends: Sequence[Matrix], mixes: bool) -> None:
        families = [self.families[wire] for wire in hop.unit.wires]
        if mixes and families[0] is not families[1]:
            lesser, greater = sorted(families, key=len)
            greater += lesser
            self.families |= {wire: greater for wire, family in self.families.items() if family is lesser}
            families = [greater, greater]
        for wire, end, family in zip(hop.unit.wires, ends, reversed(families), strict=True):
            family.append((self.empties[wire], len(self.empties[wire])))
            self.empties[wire].append(end)
            self.families[wire] = family
        self.hops.append(hop)


def frame_of(empty: Matrix) -> Matrix:
    """Its columns are the empty state and the filled one."""
    return np.array([[empty[0], -empty[1].conjugate()], [empty[1], empty[0].conjugate()]])


def on_pair(lower: Matrix, upper: Matrix) -> Matrix:
    return (upper[:, None, :, None] * lower[None, :, None, :]).reshape(4, 4)


def as_rotation(block: Matrix) -> tuple[Matrix, float]:
    """What a block does to one particle, less its phase on none, and how far it is from doing just that."""
    rest = block / np.exp(1j * np.angle(block[0, 0]))
    one = rest[1:3, 1:3].copy()
    rest[0, 0] -= 1
    rest[1:3, 1:3] = 0
    rest[3, 3] -= one[0, 0] * one[1, 1] - one[0, 1] * one[1, 0]
    return one, float(np.linalg.norm(rest))


def hops_in(units: Units) -> list[Hop]:
    """The units that may be rotations: each wire hands just one of its Paulis over to the other."""
    pairs = [
        unit
        for unit in units
        if unit.is_fixed
        and len(unit.wires) == 2
        and (len(unit.core) > 1 or units.steps[unit.core[0]].name not in _NEVER_HOP)
    ]
    if not pairs:
        return []
    matrices = np.array([units.applied(unit.core, unit.wires, np.eye(4, dtype=complex)) for unit in pairs])
    moved = matrices[:, None, None] @ _ON_LEG @ matrices.conj().mT[:, None, None]
    handed = np.einsum("lqji,nlpij->nlqp", _ON_LEG[::-1], moved).real / 4
    _, sizes, axes = np.linalg.svd(handed)
    may_hop = ((sizes[..., 0] > _LEAST_HOPPING) & (sizes[..., 1] < NEAR)).all(axis=1)
    empties = np.linalg.eigh(np.tensordot(axes[:, :, 0], _PAULIS, 1))[1][..., 1]
    return [Hop(pairs[index], matrices[index], empties[index]) for index in np.flatnonzero(may_hop)]


def networks_in(units: Units) -> list[Network]:
    """Hops take even levels and all else odd ones, the lowest they can, so nothing lies inside a network."""
    hop_of = {hop.unit: hop for hop in hops_in(units)}
    levels: dict[int, int] = {}
    network_on: dict[tuple[int, int], Network] = {}
    for unit in units if hop_of else ():
        level = max((levels.get(wire, 0) for wire in unit.wires), default=0)
        if hop := hop_of.get(unit):
            even = level + level % 2
            joins = (each for each in (even, even + 2) if _join(units, hop, network_on, each))
            level = next(joins, level | 1)
        else:
            level |= 1
        levels.update(dict.fromkeys(unit.wires, level))
    return list(dict.fromkeys(network_on.values()))


def _join(units: Units, hop: Hop, network_on: dict[tuple[int, int], Network], level: int) -> bool:
    wires = hop.unit.wires
    first, second = sides = [
        network_on.get((level, wire)) or Network.of_wire(wire, empty)
        for wire, empty in zip(wires, hop.empties, strict=True)
    ]
    if (line := _line_through(first, second, wires)) is None:
        return False
    frames, families = [], []
    for side, wire, lead in zip(sides, wires, hop.unit.leads, strict=True):
        frames.append(units.applied(lead if side.hops else (), [wire], frame_of(side.empties[wire][-1])))
        families.append(side.families[wire])
    outcome = _outcome(hop.matrix @ on_pair(*frames))
    if not outcome and families[0] is not families[1]:
        lesser = int(len(families[1]) < len(families[0]))
        frames[lesser] = frames[lesser][:, ::-1]
        if outcome := _outcome(hop.matrix @ on_pair(*frames)):
            for empties, place in families[lesser]:
                empties[place] = frame_of(empties[place])[:, 1]
    if not outcome:
        return False
    if first is not second:
        first.line = line
        first.hops += second.hops
        first.empties |= second.empties
        first.families |= second.families
        network_on.update({(level, wire): first for wire in (*second.line, *wires)})
    first.add(hop, *outcome)
    return True


def _line_through(first: Network, second: Network, wires: Sequence[int]) -> list[int] | None:
    a, b = wires
    if first is second:
        return first.line if abs(first.line.index(a) - first.line.index(b)) == 1 else None
    before = first.line if first.line[-1] == a else first.line[::-1]
    after = second.line if second.line[0] == b else second.line[::-1]
    return before + after if (before[-1], after[0]) == (a, b) else None


def _outcome(block: Matrix) -> tuple[Sequence[Matrix], bool] | None:
    """If it is a rotation of the modes at its input: the empty states after it, and whether it mixes them."""
    vacuum = block[:, 0].reshape(2, 2)
    row, column = divmod(int(np.abs(vacuum).argmax()), 2)
    ends = [each / np.linalg.norm(each) for each in (vacuum[row], vacuum[:, column])]
    one, error = as_rotation(on_pair(*map(frame_of, ends)).conj().T @ block)
    return (ends, abs(one[0, 0]) > NEAR) if error < NEAR else None
