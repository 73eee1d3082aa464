"""Which spare qubits each gate borrows."""

from __future__ import annotations

from collections.abc import Sequence


class Lender:
    """An ancilla stays with the wire that it first served, so that it can stay beside it on the device."""

    def __init__(self, first: int, count: int) -> None:
        self.count = count
        self._idlest = list(range(first, first + count))
        self._beside: dict[int, int] = {}

    def lend(self, neighbours: Sequence[int]) -> list[int]:
        """A different one for each of these wires, which are at most `count`."""
        chosen = {self._beside[wire]: wire for wire in neighbours if wire in self._beside}
        others = (ancilla for ancilla in self._idlest if ancilla not in chosen)
        for wire in neighbours:
            if chosen.get(self._beside.get(wire, -1)) != wire:
                self._beside[wire] = next(others)
        lent = [self._beside[wire] for wire in neighbours]
        self._idlest = [ancilla for ancilla in self._idlest if ancilla not in lent] + lent
        return lent
