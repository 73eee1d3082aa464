"""The gates of a controlled circuit, and which of them can do without its control."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from qiskit.circuit import AnnotatedOperation, ControlModifier

from qutuner.circuits.vocabulary import STANDARD_GATES

_STANDARD_WHEN_CONTROLLED = frozenset({"h", "p", "rx", "ry", "rz", "sx", "x", "y", "z"})


class Leaf(NamedTuple):
    controls: tuple[int, ...]
    gate: Any
    targets: tuple[int, ...]

    def under(self, controls: Sequence[int]) -> tuple[Any, list[int]]:
        """The operation and its wires, with these controls as well."""
        gate, count = self.gate, len(controls) + len(self.controls)
        if count and (gate.name == "x" or (count == 1 and gate.name in _STANDARD_WHEN_CONTROLLED)):
            gate = gate.control(count, annotated=False)
        elif count:
            gate = AnnotatedOperation(gate, ControlModifier(count))
        return gate, [*controls, *self.controls, *self.targets]


def needing_no_control(leaves: Sequence[Leaf]) -> set[int]:
    """The places of gates and their inverses, nested on every wire. They cancel when the others are off."""

    def saving(places: set[int]) -> int:
        return sum(3 if leaves[place].controls else 1 for place in places)

    return max((_pairs(leaves, farthest) for farthest in (True, False)), key=saving)


def _pairs(leaves: Sequence[Leaf], farthest: bool) -> set[int]:
    standard = [(place, leaf) for place, leaf in enumerate(leaves) if leaf.gate.name in STANDARD_GATES]
    places = defaultdict(list)
    for place, leaf in standard:
        places[_key(leaf, leaf.gate)].append(place)
    paired: set[int] = set()
    open_ends: dict[int, list[int]] = defaultdict(lambda: [len(leaves)])
    for place, leaf in standard:
        stacks = [open_ends[wire] for wire in (*leaf.controls, *leaf.targets)]
        if place in paired:
            for stack in stacks:
                stack.pop()
            continue
        partners, limit = places[_key(leaf, leaf.gate.inverse())], min(stack[-1] for stack in stacks)
        if within := range(bisect_right(partners, place), bisect_left(partners, limit)):
            paired |= {place, end := partners[within[-1 if farthest else 0]]}
            for stack in stacks:
                stack.append(end)
    return paired


def _key(place: Leaf, gate: Any) -> object:
    angles = (angle if isinstance(angle, int | float) else str(angle) for angle in gate.params)
    return frozenset(place.controls), place.targets, gate.name, *angles
