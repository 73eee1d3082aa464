"""Few rotations of neighbouring modes that make a single-particle matrix or a Slater determinant."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qutuner.circuits.matrices import Matrix

_NOISE = 1e-12


class Rotation(NamedTuple):
    low: int  # The lower of its two modes.
    matrix: Matrix


class Route(NamedTuple):
    """The rotations in order, then a phase on each mode, and all of it times a global phase."""

    rotations: list[Rotation]
    phases: Matrix
    phase: float
    distance: float  # Between the operators, or the states, of all the qubits.
    filled: NDArray[np.bool_] | None = None  # For a state, the modes that hold a particle at the start.


def turned(rotations: Sequence[Rotation], columns: Matrix) -> Matrix:
    columns = columns.copy()
    for low, matrix in rotations:
        columns[low : low + 2] = matrix @ columns[low : low + 2]
    return columns


def route_of_matrix(matrix: Matrix, allowance: float) -> Route:
    """At most n(n - 1)/2 rotations in n layers. `allowance` is a distance that may be rounded away."""
    for negligible in _thresholds(allowance / 2):
        if (route := _rectangle(matrix, negligible)).distance <= allowance:
            break
    return route


def route_of_state(matrix: Matrix, filled: NDArray[np.bool_], allowance: float) -> Route:
    """At most k(n - k) rotations for the k particles that `matrix` takes out of the `filled` modes."""
    for negligible in _thresholds(allowance):
        routes = [_staircases(matrix, filled, negligible, is_mirrored) for is_mirrored in (False, True)]
        if within := [route for route in routes if route.distance <= allowance]:
            break
    return min(within or routes, key=lambda route: len(route.rotations))


def _thresholds(largest: float) -> Iterator[float]:
    yield from (largest / 2**halvings for halvings in range(1, 7) if largest > _NOISE)
    yield _NOISE


def _rectangle(matrix: Matrix, negligible: float) -> Route:
    """Clears the diagonals below the main one from either side in turn, as Clements et al. do."""
    size, rest = len(matrix), matrix.copy()
    early: list[Rotation] = []
    late: list[Rotation] = []
    for length in range(1, size):
        for column in reversed(range(length)) if length % 2 else range(length):
            if abs(rest[row := size - length + column, column]) <= negligible:
                continue
            if length % 2:
                clearing = _clearing(rest[row, column + 1], rest[row, column])[::-1, ::-1].T
                rest[:, column : column + 2] = rest[:, column : column + 2] @ clearing
                early.append(Rotation(column, clearing.conj().T))
            else:
                clearing = _clearing(*rest[row - 1 : row + 1, column])
                rest[row - 1 : row + 1] = clearing @ rest[row - 1 : row + 1]
                late.append(Rotation(row - 1, clearing.conj().T))
    phases = np.exp(1j * np.angle(rest.diagonal()))
    for low, undoing in reversed(late):
        early.append(Rotation(low, undoing * phases[low : low + 2] / phases[low : low + 2, None]))
    # A state of many particles may collect the errors of all the modes that err the same way.
    errors = np.angle(np.linalg.eigvals(rest / phases))
    return Route(early, phases, float(errors.sum() / 2), float(np.abs(errors).sum() / 2))


def _staircases(matrix: Matrix, filled: NDArray[np.bool_], negligible: float, is_mirrored: bool) -> Route:
    """Keeps moving the nearest mode that is all but empty or filled to the end, as Fishman and White do."""
    size, rest = len(matrix), matrix[:: -1 if is_mirrored else 1].copy()
    rotations: list[Rotation] = []
    for done in range(size):
        nearest = partial(_settled_mode, rest[done:], filled, negligible)
        span = 1 + bisect_left(range(1, size - done), True, key=lambda span: nearest(span) is not None)
        if (mode := nearest(span)) is None:
            continue
        for place in reversed(range(span - 1)):
            clearing, low = _clearing(*mode[place : place + 2]), done + place
            mode[place : place + 2] = clearing @ mode[place : place + 2]
            rest[low : low + 2] = clearing @ rest[low : low + 2]
            rotations.append(Rotation(low, clearing.conj().T))
    if is_mirrored:
        rotations = [Rotation(size - 2 - low, each[::-1, ::-1]) for low, each in rotations]
        rest = rest[::-1]
    starts = np.zeros(size, bool)
    starts[np.argsort(np.linalg.norm(rest[:, ~filled], axis=1))[: filled.sum()]] = True
    overlap = np.linalg.det(rest[np.ix_(starts, filled)])
    distance = float(np.linalg.norm(rest[np.ix_(~starts, filled)]))
    return Route(rotations[::-1], np.ones(size, complex), float(np.angle(overlap)), distance, starts)


def _settled_mode(rest: Matrix, filled: NDArray[np.bool_], negligible: float, span: int) -> Matrix | None:
    """A mode on the first sites that holds no particle, or no hole."""
    for orbitals in (rest[:span, filled], rest[:span, ~filled]):
        modes, sizes, _ = np.linalg.svd(orbitals)
        if len(sizes) < span or sizes[-1] <= negligible:
            return np.asarray(modes[:, -1])
    return None


def _clearing(kept: complex, cleared: complex) -> Matrix:
    """It takes the pair to a multiple of (1, 0)."""
    return np.array([[np.conj(kept), np.conj(cleared)], [-cleared, kept]]) / np.hypot(abs(kept), abs(cleared))
