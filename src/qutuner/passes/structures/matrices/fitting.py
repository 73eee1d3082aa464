"""Fits the one-qubit gates of a brick wall of CZs on a line to a matrix, by Levenberg and Marquardt's method.

Each CZ brings four angles, so a wall with a few more angles than the matrix has real numbers can reach it.
That is close to the lower bound of Shende, Markov and Bullock, with no coupler but the line's.
"""

from __future__ import annotations

from math import ceil
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.linalg.blas import ssyrk

from qutuner.circuits.matrices import Matrix
from qutuner.passes.structures.gate_lists import Gates

_SURPLUS = 0.012  # With no angle to spare, the last digits take hundreds of steps.
_RETRY_SURPLUSES = (0.03, 0.12)
_CLOSE = 1e-9
_PATIENCE, _LEAST_PROGRESS = 8, 0.75  # So many steps must leave at most this share of the miss.
_LEAST_DAMPING = 1e-5  # Slopes are in single precision.

Floats = NDArray[np.float32]


class Fit(NamedTuple):
    gates: Gates
    phases: Matrix  # The gates do what was asked once their inputs have been given these.
    distance: float


def numbers_in(inputs: int, width: int) -> int:
    """The real dimension of the isometries from so many qubits to so many."""
    return (2 << width + inputs) - (1 << 2 * inputs)


def entanglers_for(inputs: int, width: int, is_loose: bool) -> int:
    if (inputs, width) == (0, 4):  # The six that its numbers ask for do not reach every state.
        return 7
    needed = numbers_in(inputs, width) - (2**inputs - inputs if is_loose else 1) - 2 * width - inputs
    return max(0, ceil(needed / 4 * (1 + _SURPLUS * (width > 2))))


def milliseconds_for(inputs: int, width: int) -> float:
    """Of one fit, on a nominal machine."""
    numbers = numbers_in(inputs, width)
    return 12 + 7e-7 * numbers**3 + 2e-4 * numbers * 4.0**width


def fitted(columns: Matrix, is_loose: bool) -> Fit | None:
    """`columns` are the images of the states of the lowest wires. `is_loose` lets each have its own phase.

    None if every attempt ends in a local minimum, or creeps, as it does towards a state of nearly lower rank.
    """
    width, inputs = (size.bit_length() - 1 for size in columns.shape)
    usual = entanglers_for(inputs, width, is_loose)
    retries = [usual + ceil(usual * surplus) for surplus in _RETRY_SURPLUSES]
    # On a pair, structure that saves a gate is common, and a miss costs little.
    for seed, entanglers in enumerate([*range(1, usual if width == 2 else 0), usual, *retries]):
        wall = _Wall(columns, entanglers, is_loose)
        if point := _descend(wall, wall.drawn(seed)):
            return Fit(wall.gates(point.turns), point.phases, point.miss)
    return None


class _Point(NamedTuple):
    turns: Matrix  # By layer and wire. A layer's CZs follow them.
    prefixes: Matrix  # The circuit up to the CZs of each layer.
    phases: Matrix
    residual: Floats
    miss: float  # In the Frobenius norm.


def _descend(wall: _Wall, point: _Point) -> _Point | None:
    damping, misses = 1.0, [point.miss]
    while point.miss > _CLOSE:
        if len(misses) > _PATIENCE and point.miss > _LEAST_PROGRESS * misses[-1 - _PATIENCE]:
            return None
        slopes = wall.slopes(point)
        gram = ssyrk(1.0, slopes.T)
        for _ in range(6):
            share = max(damping * point.miss**2 / len(point.phases), _LEAST_DAMPING)
            trial = _stepped(wall, point, slopes, gram, share)
            if trial.miss < point.miss:
                point, damping = trial, damping / 2
                break
            damping *= 4
        misses.append(point.miss)
    return point


def _stepped(wall: _Wall, point: _Point, slopes: Floats, gram: Floats, damping: float) -> _Point:
    """One damped step, corrected for what the slopes did not foresee. That halves the number of steps."""
    damped = gram.copy(order="F")
    damped[np.diag_indices(len(gram))] += damping * gram.diagonal().mean()
    factor = cho_factor(damped, overwrite_a=True, check_finite=False)
    step = slopes @ cho_solve(factor, point.residual, check_finite=False)
    foreseen, best = point.residual - step @ slopes, wall.moved(point, step)
    for _ in range(2):
        step = step + slopes @ cho_solve(factor, best.residual - foreseen, check_finite=False)
        if (corrected := wall.moved(point, step)).miss > best.miss:
            break
        best = corrected
    return best


class _Wall:
    def __init__(self, columns: Matrix, entanglers: int, is_loose: bool) -> None:
        width, inputs = (size.bit_length() - 1 for size in columns.shape)
        self._columns = columns
        self._is_loose = is_loose
        self._layers: list[range] = []  # The lower wire of each CZ.
        while entanglers:
            self._layers.append(range((len(self._layers) + inputs + 1) % 2, width - 1, 2)[:entanglers])
            entanglers -= len(self._layers[-1])
        self._layers += [range(0)] * 2  # These give the last gate of a wire all three of its angles.
        self._is_free = np.zeros((len(self._layers), width), bool)
        self._is_free[-2:] = True
        self._signs = np.ones((len(self._layers), len(columns)))
        for layer, lows in enumerate(self._layers):
            for low in lows:
                self._is_free[layer, low : low + 2] = True
                self._signs[layer, np.arange(len(columns)) >> low & 3 == 3] *= -1

    def drawn(self, seed: int) -> _Point:
        quaternions = np.random.default_rng(seed).normal(size=(*self._is_free.shape, 4))
        quaternions[~self._is_free] = 1, 0, 0, 0
        return self._at(_spins(quaternions))

    def moved(self, point: _Point, step: Floats) -> _Point:
        quaternions = np.zeros((*self._is_free.T.shape, 4))
        quaternions[..., 0] = 1
        quaternions[self._is_free.T, 1:3] = step.reshape(-1, 2)
        return self._at(_spins(quaternions).swapaxes(0, 1) @ point.turns)

    def slopes(self, point: _Point) -> Floats:
        """A row for a turn about X and one about Y after each free gate, as seen from the input.

        A turn about Z passes through the CZ, and so belongs to the next gate.
        """
        size, kept = self._columns.shape
        prefixes, rows = point.prefixes.astype(np.complex64), []
        for wire, is_free in enumerate(self._is_free.T):
            halves = prefixes[is_free].reshape(-1, size >> wire + 1, 2, 1 << wire, size)
            zero, one = (halves[:, :, bit].reshape(-1, size // 2, size) for bit in (0, 1))
            down, up = zero.conj().mT @ one[..., :kept], one.conj().mT @ zero[..., :kept]
            both = np.stack([self._as_reals(down + up), self._as_reals(1j * (up - down))], axis=1)
            rows.append(both.reshape(-1, both.shape[-1]))
        return np.concatenate(rows)

    def gates(self, turns: Matrix) -> Gates:
        gates: Gates = []
        for layer, lows in enumerate(self._layers):
            gates += [("turn", (wire,), turns[layer, wire]) for low in lows for wire in (low, low + 1)]
            gates += [("cz", (low, low + 1), ()) for low in lows]
        return gates + [("turn", (wire,), last) for wire, last in enumerate(turns[-1] @ turns[-2])]

    def _at(self, turns: Matrix) -> _Point:
        prefixes = turns[:, 0].copy()
        for wire in range(1, turns.shape[1]):
            pairs = turns[:, wire, :, None, :, None] * prefixes[:, None, :, None, :]
            prefixes = pairs.reshape(len(turns), 2 << wire, 2 << wire)
        prefixes[1:] *= self._signs[:-1, None, :]
        for layer in range(1, len(turns)):
            prefixes[layer] = prefixes[layer] @ prefixes[layer - 1]
        left, kept = prefixes[-1].conj().T @ self._columns, self._columns.shape[1]
        phases = np.exp(1j * np.angle(left.diagonal() if self._is_loose else np.full(kept, left.trace())))
        left = left / phases - np.eye(*left.shape)
        miss = float(np.linalg.norm(left))
        left[:kept] = (left[:kept] - left[:kept].conj().T) / 2
        return _Point(turns, prefixes, phases, self._as_reals(1j * left).astype(np.float32), miss)

    def _as_reals(self, generators: NDArray[Any]) -> NDArray[Any]:
        """The first columns of Hermitian matrices, less the phases that are free."""
        kept, lead = generators.shape[-1], generators.shape[:-2]
        top, rest = generators[..., :kept, :], generators[..., kept:, :].reshape(*lead, -1)
        square = (top.real + top.imag).reshape(*lead, -1)
        diagonal = square[..., :: kept + 1]
        diagonal -= diagonal if self._is_loose else diagonal.mean(axis=-1, keepdims=True)
        return np.concatenate([square, rest.real, rest.imag], axis=-1)


def _spins(quaternions: NDArray[np.float64]) -> Matrix:
    w, x, y, z = np.moveaxis(quaternions / np.linalg.norm(quaternions, axis=-1, keepdims=True), -1, 0)
    entries = np.stack([w - 1j * z, -y - 1j * x, y - 1j * x, w + 1j * z], axis=-1)
    return entries.reshape(*w.shape, 2, 2)
