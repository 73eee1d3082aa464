"""The AND of many wires, gathered on one or two of them at 3 CX for each wire."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum

from qiskit.synthesis import synth_mcx_n_dirty_m15

from qutuner.passes.structures.controls.sketch import Move, around, loose_toffoli, moves_of, x

_HALVED_FROM = 5  # Each half needs two clean wires, and joining them takes one.


class Shape(IntEnum):
    LINE = 1  # Controls and ancillas alternate on a line, and the AND moves along it at 1 CX a step.
    COMB = 2  # The ancillas are a chain, with a control beside each.
    TREE = 3  # Balanced, for the least depth where all pairs are coupled.


class Ladder:
    """Each move permutes basis states and may add a phase, so whatever is diagonal can go in the middle."""

    def __init__(self, shape: Shape) -> None:
        self._shape = shape
        self.moves: list[Move] = []

    def onto_two(self, wires: Sequence[int], clean: Sequence[int]) -> tuple[int, int]:
        """Two wires that are both 1 just if all of these were. Three or more need a clean wire."""
        half = (len(wires) + 1) // 2
        if len(clean) >= len(wires) - 2 or len(clean) >= 4:
            share = min(half - 1, (len(clean) + 1) // 2)
            return self.onto_one(wires[:half], clean[:share]), self.onto_one(
                wires[: half - 1 : -1], clean[share:]
            )
        return self._head_and_rest(wires, clean[0])

    def onto_one(self, wires: Sequence[int], clean: Sequence[int]) -> int:
        """It needs two clean wires, or one for a pair."""
        if len(clean) >= len(wires) - 1:
            return self._shaped(wires, clean)
        if len(clean) >= _HALVED_FROM:
            return self._join(*self.onto_two(wires, clean[1:]), clean[0])
        return self._join(*self._head_and_rest(wires, clean[0]), clean[1])

    def _head_and_rest(self, wires: Sequence[int], clean: int) -> tuple[int, int]:
        """Where the head is 1 so are its two wires, which then serve as ancillas for the rest.

        These are the conditionally clean qubits of Khattar and Gidney (arXiv:2407.17966).
        """
        heads, pending = list[int](), list[int]()
        while len(wires) > 2 or (heads and len(wires) == 2):
            first, second, *wires = wires
            heads.append(self._join(first, second, clean))
            if len(wires) > 1:
                self.moves += [x(first), x(second)]
            clean = second
            pending.append(first)
        rest = wires[0] if wires else heads.pop()
        while len(heads) > 1:
            rest = self._join(heads.pop(), rest, pending[len(heads) - 1])
        return heads[0], rest

    def _shaped(self, wires: Sequence[int], clean: Sequence[int]) -> int:
        if self._shape is Shape.TREE and len(wires) > 1:
            return self._join(*self.onto_two(wires, clean[1:]), clean[0])
        gathered = wires[0]
        for wire, ancilla in zip(wires[1:], clean, strict=False):
            exchanges = self._shape is Shape.LINE
            self.moves += loose_toffoli(gathered, wire, ancilla, exchanges=exchanges)
            gathered = wire if exchanges else ancilla
        return gathered

    def _join(self, first: int, second: int, clean: int) -> int:
        self.moves += loose_toffoli(first, second, clean)
        return clean


def served(legs: Sequence[int]) -> list[int]:
    """Those that the ancillas of `onto_two` lie beside: all but the outer end of either arm."""
    half = (len(legs) + 1) // 2
    return [*legs[1:half], *legs[-2 : half - 1 : -1]]


def signed_with_dirty(wires: Sequence[int], dirty: Sequence[int]) -> list[Move]:
    """Negates the state in which all the wires are 1, with the help of others in any state."""
    if len(dirty) >= (len(wires) - 2) // 2:
        return around(
            [Move("h", (wires[-1],))], moves_of(synth_mcx_n_dirty_m15(len(wires) - 1), [*wires, *dirty])
        )
    # The rest's sign is applied twice, and cancels unless the first two wires flip a dirty one in between.
    ladder = Ladder(Shape.COMB)
    rest = ladder.onto_one(wires[2:], wires[1::-1])
    signed = around([x(wires[0]), x(wires[1]), *ladder.moves], [Move("cz", (dirty[0], rest))])
    return around(loose_toffoli(wires[0], wires[1], dirty[0]), signed) + signed
