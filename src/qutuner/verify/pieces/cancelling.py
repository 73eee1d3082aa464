"""Shows that controlled gates cancel in pairs, once some of the wires are known to be 0 or 1."""

from __future__ import annotations

import cmath
from collections import defaultdict
from collections.abc import Iterable, Mapping

from qutuner.verify.pieces.controlled_gates import FLIP, Factor

_NEAR = 1e-9


def cancelled(gates: Iterable[Factor], given: Mapping[int, bool]) -> tuple[float, float] | None:
    """The phase that is left, and a bound on the distance from it. None if any gate is left."""
    known, pile = dict(given), _Pile()
    for controls, target, matrix in gates:
        if not all(known.get(wire, True) for wire in controls):
            continue
        controls = tuple(wire for wire in controls if wire not in known)
        if target in known:
            bit = known[target]
            if not controls and 0 in matrix[bit::2]:
                known[target] = matrix[bit] == 0
                pile.phase += cmath.phase(matrix[bit] + matrix[2 + bit])
                continue
            if known.pop(target) != given[target]:
                pile.add(Factor((), target, FLIP))
        pile.add(Factor(controls, target, matrix))
    is_restored = known.items() <= given.items() and not any(pile.on_wire.values())
    return (pile.phase, pile.lost) if is_restored else None


class _Pile:
    """A gate merges with the last one if that has the same controls and target, and nothing lies between."""

    def __init__(self) -> None:
        self.on_wire: dict[int, list[Factor]] = defaultdict(list)
        self.phase = self.lost = 0.0

    def add(self, gate: Factor) -> None:
        stacks = [self.on_wire[wire] for wire in (gate.target, *gate.controls)]
        a, b, c, d = gate.matrix
        if (
            stacks[0]
            and (last := stacks[0][-1]).target == gate.target
            and len(last.controls) == len(gate.controls)
            and all(stack and stack[-1] is last for stack in stacks)
        ):
            e, f, g, h = last.matrix
            a, b, c, d = a * e + b * g, a * f + b * h, c * e + d * g, c * f + d * h
            for stack in stacks:
                stack.pop()
        phase = 0.0 if gate.controls else cmath.phase(a)
        unit = cmath.exp(1j * phase)
        if (distance := abs(a - unit) + abs(b) + abs(c) + abs(d - unit)) < _NEAR:
            self.phase += phase
            self.lost += distance
            return
        merged = gate._replace(matrix=(a, b, c, d))
        for stack in stacks:
            stack.append(merged)
