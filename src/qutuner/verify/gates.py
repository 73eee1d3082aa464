"""The six gates that the kernels know, and the common standard gates written in them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import pi

import numpy as np
from numpy.typing import NDArray

# A code, three wires and three angles, as `Gate` in native/circuit.hpp.
Row = tuple[float, ...]
Rows = NDArray[np.float64]
U, CX, CZ, SWAP, CCX, CSWAP = range(6)
SIZES = np.array([1, 2, 2, 2, 3, 3])

CODES = {"cx": CX, "cz": CZ, "swap": SWAP, "ccx": CCX, "cswap": CSWAP}

# Theta, phi and lambda of U, which is Rz(phi) Ry(theta) Rz(lambda) with a real first entry.
FIXED_ANGLES = {
    "id": (0.0, 0.0, 0.0),
    "x": (pi, 0.0, pi),
    "y": (pi, pi / 2, pi / 2),
    "z": (0.0, 0.0, pi),
    "h": (pi / 2, 0.0, pi),
    "s": (0.0, 0.0, pi / 2),
    "sdg": (0.0, 0.0, -pi / 2),
    "t": (0.0, 0.0, pi / 4),
    "tdg": (0.0, 0.0, -pi / 4),
    "sx": (pi / 2, -pi / 2, pi / 2),
    "sxdg": (-pi / 2, -pi / 2, pi / 2),
}


def u(wire: int, theta: float, phi: float, lam: float) -> Row:
    return (U, wire, 0, 0, theta, phi, lam)


def rz(wire: int, angle: float) -> Row:
    return (U, wire, 0, 0, 0.0, 0.0, angle)


def cx(control: int, target: int) -> Row:
    return (CX, control, target, 0, 0.0, 0.0, 0.0)


def _rzz(a: int, b: int, angle: float) -> list[Row]:
    return [cx(a, b), rz(b, angle), cx(a, b)]


def _crz(a: int, b: int, angle: float) -> list[Row]:
    return [rz(b, angle / 2), *_rzz(a, b, -angle / 2)]


def _cp(a: int, b: int, angle: float) -> list[Row]:
    return [rz(a, angle / 2), *_crz(a, b, angle)]


# Each takes the wires and then the parameters. Any other gate goes through its definition, which is slower.
EXPANSIONS: dict[str, Callable[..., list[Row]]] = {
    **dict.fromkeys(("rz", "p", "u1"), lambda a, angle: [rz(a, angle)]),
    **dict.fromkeys(("u", "u3"), lambda a, theta, phi, lam: [u(a, theta, phi, lam)]),
    **dict.fromkeys(("cp", "cu1"), _cp),
    "u2": lambda a, phi, lam: [u(a, pi / 2, phi, lam)],
    "rx": lambda a, angle: [u(a, angle, -pi / 2, pi / 2)],
    "ry": lambda a, angle: [u(a, angle, 0.0, 0.0)],
    "r": lambda a, theta, phi: [u(a, theta, phi - pi / 2, pi / 2 - phi)],
    "rzz": _rzz,
    "rxx": lambda a, b, angle: [cx(a, b), u(a, angle, -pi / 2, pi / 2), cx(a, b)],
    "crz": _crz,
    "cry": lambda a, b, angle: [u(b, angle / 2, 0.0, 0.0), cx(a, b), u(b, -angle / 2, 0.0, 0.0), cx(a, b)],
    "ecr": lambda a, b: [rz(a, pi / 2), u(b, *FIXED_ANGLES["sx"]), cx(a, b), u(a, *FIXED_ANGLES["x"])],
}

# The phase by which a gate leads its rows: a constant, or a multiple of its angle.
FIXED_PHASES = {"sx": pi / 4, "sxdg": -pi / 4}
PHASE_PER_ANGLE = {"rz": -0.5, "rzz": -0.5}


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
    return as_rows([row for a, b in pairs for row in (u(b, *FIXED_ANGLES["h"]), cx(b, a))])
