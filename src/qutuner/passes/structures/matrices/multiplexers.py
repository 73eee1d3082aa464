"""Rotations of the last wire by an angle that the other wires choose, walked along a line."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import hadamard

from qutuner.passes.structures.gate_lists import Gates


def multiplexed_rz(angles: NDArray[np.float64], is_complete: bool) -> Gates:
    """Each parity of the controls is added to the target once, and gets its share of the angles there."""
    controls = len(angles).bit_length() - 1
    shares = dict(enumerate(hadamard(len(angles)) @ angles / len(angles), len(angles)))
    parities = [1 << wire for wire in range(controls + 1)]
    gates: Gates = []
    for control, target in walk(controls, is_complete):
        parities[target] ^= parities[control]
        gates.append(("cx", (control, target), ()))
        if parities[target] in shares:
            gates.append(("rz", (target,), (shares.pop(parities[target]),)))
    return gates


def walk(controls: int, is_complete: bool) -> Iterator[tuple[int, int]]:
    """The CX gates of a Gray code, for two controls or more."""
    levels = [min((step & -step).bit_length() - 1, controls - 1) for step in range(1, 2**controls + 1)]
    if is_complete:
        yield from ((level, controls) for level in levels)
        return
    # One place in from the end the target has two neighbours, which serve three steps in four.
    end, seat = controls, controls - 1
    yield from ((end, seat), (seat, end))
    for level in levels:
        ladder = list(pairwise(range(seat - level, seat + 1))) if level else [(end, seat)]
        yield from (*ladder, *ladder[-2::-1])
    yield from ((seat, end), (end, seat))
