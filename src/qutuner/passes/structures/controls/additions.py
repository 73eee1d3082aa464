"""Whether a circuit of X gates with controls adds one register to another."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from operator import and_, xor

from qutuner.passes.structures.controls.carries import Addition
from qutuner.passes.structures.controls.leaves import Leaf

_MOST_WIRES = 400  # Diagrams are walked by recursion.
_MOST_RESULTS = 300_000
_Operator = Callable[[int, int], int]


def as_addition(leaves: Sequence[Leaf], width: int) -> Addition | None:
    """Wire 0 is the control. The others' roles follow from where single bits and single carries go."""

    def flipped(trials: Sequence[Iterable[int]]) -> list[set[int]]:
        """The wires that change, for each set of wires that start as 1. A value has a bit for each trial."""
        given = [sum(1 << place for place, on in enumerate(trials) if w in on) for w in range(width)]
        reached = _after(leaves, given, (1 << len(trials)) - 1, and_, xor)
        return [{w for w in range(width) if (given[w] ^ reached[w]) >> p & 1} for p in range(len(trials))]

    pairs = [(wire, min(to)) for wire, to in enumerate(flipped([[w] for w in range(width)])) if wire and to]
    addend_of = {total: addend for addend, total in reversed(pairs)}
    cells = [(addend, total) for total, addend in addend_of.items()]
    above = {
        total: min(to - {total}, default=None) for (_, total), to in zip(cells, flipped(cells), strict=True)
    }
    totals, top = [], min(above.keys() - above.values(), default=None)
    while top is not None and top in above:
        totals.append(top)
        top = above.pop(top)
    carry_in = next((addend for addend, total in pairs if addend_of[total] != addend), None)
    addition = Addition([addend_of[total] for total in totals], totals, carry_in, top, 0)
    used = [*addition.addend, *totals, *(wire for wire in (carry_in, top) if wire is not None)]
    is_whole = sorted(used) == list(range(1, width)) and width <= _MOST_WIRES
    return addition if is_whole and _adds(leaves, addition, width) else None


def _after(
    leaves: Iterable[Leaf], given: Sequence[int], one: int, both: _Operator, either: _Operator
) -> list[int]:
    values = list(given)
    for controls, _, (target,) in leaves:
        values[target] = either(values[target], reduce(both, (values[wire] for wire in controls), one))
    return values


def _adds(leaves: Sequence[Leaf], addition: Addition, width: int) -> bool:
    """On every input, since an exception may hide behind many controls."""
    functions, cells = _Functions(), list(zip(addition.addend, addition.total, strict=True))
    level_of = {wire: level for level, wire in enumerate(wire for cell in cells[::-1] for wire in cell)}
    given = [functions.node(level_of.get(wire, width + wire), 0, 1) for wire in range(width)]
    expected, carry = given.copy(), 0 if addition.carry_in is None else given[addition.carry_in]
    both, either = functions.both, functions.either
    try:
        for a, b in cells:
            expected[b] = either(odd := either(given[a], given[b]), carry)
            carry = either(both(given[a], given[b]), both(odd, carry))
        if addition.carry_out is not None:
            expected[addition.carry_out] = either(given[addition.carry_out], carry)
        return _after(leaves, given, 1, both, either) == expected
    except _TooLarge:
        return False


class _TooLarge(Exception):
    pass


class _Functions:
    """Boolean functions as the numbers of Bryant's decision diagrams, so that equal ones have one number."""

    def __init__(self) -> None:
        self._nodes = [(_MOST_RESULTS, 0, 0), (_MOST_RESULTS, 1, 1)]  # The constants lie below every level.
        self._numbers: dict[tuple[int, int, int], int] = {}
        self._results: dict[tuple[_Operator, int, int], int] = {}

    def node(self, level: int, low: int, high: int) -> int:
        if low == high:
            return low
        if (number := self._numbers.setdefault((level, low, high), len(self._nodes))) == len(self._nodes):
            self._nodes.append((level, low, high))
        return number

    def both(self, first: int, second: int) -> int:
        return self._combined(and_, first, second)

    def either(self, first: int, second: int) -> int:
        """But not both."""
        return self._combined(xor, first, second)

    def _combined(self, operator: _Operator, first: int, second: int) -> int:
        first, second = sorted((first, second))
        if first == 0 or first == second:
            return operator(first, second)
        if first == 1 and operator is and_:
            return second
        if (key := (operator, first, second)) not in self._results:
            if len(self._results) > _MOST_RESULTS:
                raise _TooLarge
            level = min(self._nodes[first][0], self._nodes[second][0])
            (a, b), (c, d) = (
                self._nodes[each][1:] if self._nodes[each][0] == level else (each, each)
                for each in (first, second)
            )
            self._results[key] = self.node(
                level, self._combined(operator, a, c), self._combined(operator, b, d)
            )
        return self._results[key]
