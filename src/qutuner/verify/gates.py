"""The gates that the kernels of the general methods know, as rows of an array."""

from __future__ import annotations

from collections.abc import Sequence
from math import pi

import numpy as np
from numpy.typing import NDArray

# A code, three wires and three angles, as `Gate` in native/verify/circuit.hpp. U is Rz(phi) Ry(theta)
# Rz(lambda) with a real first entry.
Row = tuple[float, ...]
Rows = NDArray[np.float64]
U, CX, CZ, SWAP, CCX = range(5)
SIZES = np.array([1, 2, 2, 2, 3])


def u(wire: int, theta: float, phi: float, lam: float) -> Row:
    return (U, wire, 0, 0, theta, phi, lam)


def h(wire: int) -> Row:
    return u(wire, pi / 2, 0.0, pi)


def cx(control: int, target: int) -> Row:
    return (CX, control, target, 0, 0.0, 0.0, 0.0)


def as_rows(rows: Sequence[Row]) -> Rows:
    return np.array(rows, dtype=np.float64).reshape(-1, 7)


def wires_of(rows: Rows) -> list[int]:
    in_use = np.arange(3) < SIZES[rows[:, 0].astype(int), None]
    return np.unique(rows[:, 1:4][in_use]).astype(int).tolist()


def renamed(rows: Rows, names: Sequence[int]) -> Rows:
    """The same gates with each wire `w` replaced by `names[w]`."""
    result = rows.copy()
    result[:, 1:4] = np.asarray(names)[rows[:, 1:4].astype(int)]
    return result


def inverted(rows: Rows) -> Rows:
    result = rows[::-1].copy()
    result[:, 4:] = -result[:, [4, 6, 5]]
    return result


def bell_pairs(wires: Sequence[int], partners: Sequence[int]) -> Rows:
    """Gates that entangle each wire with a partner, so that one state tests every input at once."""
    pairs = zip(wires, partners, strict=True)
    return as_rows([row for a, b in pairs for row in (h(b), cx(b, a))])
