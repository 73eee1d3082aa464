"""Few rotations of neighbouring modes that make a single-particle matrix or a Slater determinant."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qutuner.circuits.matrices import Matrix

_NOISE = 1e-12
_DEPTH_WEIGHT = 0.15  # Against the count, as powers in a product.
_LOWER, _UPPER, _BOTH = (1,), (-1,), (1, -1)  # The ends of the line at which modes are settled, in turn.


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

    @property
    def cost(self) -> float:
        depths = [0] * len(self.phases)
        for low, _ in self.rotations:
            depths[low] = depths[low + 1] = 1 + max(depths[low : low + 2])
        return float(len(self.rotations) * max(depths) ** _DEPTH_WEIGHT)


def turned(rotations: Sequence[Rotation], columns: Matrix) -> Matrix:
    columns = columns.copy()
    for low, matrix in rotations:
        columns[low : low + 2] = matrix @ columns[low : low + 2]
    return columns


def route_of_matrix(matrix: Matrix, allowance: float) -> Route:
    """At most n(n - 1)/2 rotations. `allowance` is a distance that may be rounded away."""
    ways = [partial(_rectangle, matrix)]
    half = len(matrix) // 2
    if np.linalg.svd(matrix[half:, :half], compute_uv=False)[-1] <= max(allowance, _NOISE):
        ways.append(partial(_peeled, matrix))
    return min((_within(way, allowance) for way in ways), key=lambda route: route.cost)


def route_of_state(matrix: Matrix, filled: NDArray[np.bool_], allowance: float) -> Route:
    """At most k(n - k) rotations for the k particles that `matrix` takes out of the `filled` modes."""
    ways = (partial(_staircases, matrix, filled, ends) for ends in (_LOWER, _UPPER, _BOTH))
    return min((_within(way, allowance) for way in ways), key=lambda route: route.cost)


def _within(way: Callable[[float], Route], allowance: float) -> Route:
    """`way` takes the size of an amplitude that it may neglect."""
    for negligible in (allowance / 3 / 1.6**tries for tries in range(6) if allowance > _NOISE):
        if (route := way(negligible)).distance <= allowance:
            return route
    return way(_NOISE)


def _rectangle(matrix: Matrix, negligible: float) -> Route:
    """Clears the diagonals below the main one from either side in turn, as Clements et al. do: n layers."""
    size, rest = len(matrix), matrix.copy()
    early: list[Rotation] = []
    late: list[Rotation] = []
    for length in range(1, size):
        for column in reversed(range(length)) if length % 2 else range(length):
            if abs(rest[row := size - length + column, column]) <= negligible:
                continue
            if length % 2:
                early += _gather(rest[row, column : column + 2][::-1], rest.T, [column + 1, column])
            else:
                late += _gather(rest[row - 1 : row + 1, column], rest, [row - 1, row])
    return _around(early, rest, late)


def _peeled(matrix: Matrix, negligible: float) -> Route:
    """Keeps finding a mode that starts and stays near an end, and gathers it there before and after."""
    rest, total = matrix.copy(), 2
    early: list[Rotation] = []
    late: list[Rotation] = []
    for sites in _unsettled(len(matrix), _BOTH):
        window = rest[np.ix_(sites, sites)]
        total, mode = _least(partial(_staying_mode, window, negligible), total, 2, len(sites) + 1)
        image = window[: total - len(mode), : len(mode)] @ mode
        early += _gather(mode.conj(), rest.T, sites)
        late += _gather(image, rest, sites)
    return _around(early, rest, late)


def _around(early: list[Rotation], rest: Matrix, late: list[Rotation]) -> Route:
    """From the rotations of its columns and of its rows that left a matrix all but diagonal."""
    phases = np.exp(1j * np.angle(rest.diagonal()))
    rotations = [Rotation(low, each.conj()) for low, each in early]
    for low, each in _undoing(late):
        rotations.append(Rotation(low, each * phases[low : low + 2] / phases[low : low + 2, None]))
    # A state of many particles may collect the errors of all the modes that err the same way.
    errors = np.angle(np.linalg.eigvals(rest / phases))
    return Route(rotations, phases, float(errors.sum() / 2), float(np.abs(errors).sum() / 2))


def _staircases(matrix: Matrix, filled: NDArray[np.bool_], ends: Sequence[int], negligible: float) -> Route:
    """Keeps gathering at an end the nearest mode that is all but empty or filled, as Fishman and White do."""
    rest, span = matrix.copy(), 1
    rotations: list[Rotation] = []
    for sites in _unsettled(len(matrix), ends):
        span, mode = _least(partial(_settled_mode, rest[sites], filled, negligible), span, 1, len(sites))
        rotations += _gather(mode, rest, sites)
    starts = np.zeros(len(matrix), bool)
    starts[np.argsort(np.linalg.norm(rest[:, ~filled], axis=1))[: filled.sum()]] = True
    overlap = np.linalg.det(rest[np.ix_(starts, filled)])
    distance = float(np.linalg.norm(rest[np.ix_(~starts, filled)]))
    return Route(
        _undoing(rotations), np.ones(len(matrix), complex), float(np.angle(overlap)), distance, starts
    )


def _unsettled(size: int, ends: Sequence[int]) -> Iterator[range]:
    """The sites that are left, from the one that is settled next."""
    sites = range(size)
    for direction in islice(cycle(ends), size - 1):
        yield sites[::direction]
        sites = sites[1:] if direction > 0 else sites[:-1]


def _least(find: Callable[[int], Matrix | None], guess: int, least: int, most: int) -> tuple[int, Matrix]:
    """The least number for which a mode is found, and that mode. One is always found for `most`."""
    number = min(guess, most)
    while (found := find(number)) is None:
        number += 1
    while least < number <= guess and (lesser := find(number - 1)) is not None:
        number, found = number - 1, lesser
    return number, found


def _settled_mode(rest: Matrix, filled: NDArray[np.bool_], negligible: float, span: int) -> Matrix | None:
    """A mode on the first sites that holds no particle or no hole. On all of them, the nearest to that."""
    size, mode = min(
        (_faintest(rest[:span, orbitals].conj().T) for orbitals in (filled, ~filled)),
        key=lambda each: each[0],
    )
    return mode if size <= negligible or span == len(rest) else None


def _staying_mode(window: Matrix, negligible: float, total: int) -> Matrix | None:
    """A mode on the first sites whose image is on the first sites too, with `total` of them for the two."""
    for span in (total // 2, total // 2 + 1, total // 2 - 1):
        if 0 < span < total:
            size, mode = _faintest(window[total - span :, :span])
            if size <= negligible:
                return mode
    return None


def _faintest(matrix: Matrix) -> tuple[float, Matrix]:
    """The length of the shortest image of a unit vector, and that vector."""
    _, sizes, vectors = np.linalg.svd(matrix, full_matrices=len(matrix) < matrix.shape[1])
    return float(sizes[-1]) if len(sizes) == len(vectors) else 0.0, vectors[-1].conj()


def _gather(mode: Matrix, rows: Matrix, sites: Sequence[int]) -> list[Rotation]:
    """Turns `rows` in place by the rotations that bring a mode on the first sites to the very first."""
    rotations, amplitudes = [], mode.tolist()
    for place in reversed(range(1, len(mode))):
        kept, cleared = amplitudes[place - 1 : place + 1]
        if cleared:
            amplitudes[place - 1] = length = np.hypot(abs(kept), abs(cleared))
            matrix = np.array([[kept.conjugate(), cleared.conjugate()], [-cleared, kept]]) / length
            low = min(sites[place - 1], sites[place])
            rotations.append(Rotation(low, matrix if low == sites[place - 1] else matrix[::-1, ::-1]))
            rows[low : low + 2] = rotations[-1].matrix @ rows[low : low + 2]
    return rotations


def _undoing(rotations: Sequence[Rotation]) -> list[Rotation]:
    return [Rotation(low, each.conj().T) for low, each in reversed(rotations)]
