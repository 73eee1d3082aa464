"""Cuts a state, an isometry or a unitary into blocks that are small enough to fit, all on one line.

A state is cut by its Schmidt decomposition (Plesch and Brukner), anything else where its rank is low or by
the Shannon decomposition (Shende, Bullock and Markov). A block leaves the phases of its inputs to the one
before. Wire 0 is the lowest bit, and the inputs are the lowest wires. The others start as |0>.
"""

from __future__ import annotations

from functools import cache
from itertools import count
from math import inf

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cossin, null_space, polar, schur

from qutuner.circuits.matrices import Matrix
from qutuner.passes.structures.gate_lists import Gates, moved_to
from qutuner.passes.structures.matrices.fitting import entanglers_for, fitted, milliseconds_for, numbers_in
from qutuner.passes.structures.matrices.multiplexers import multiplexed_rz, walk

BLOCK_SIZES = (1024, 768, 256, 64)  # In real numbers: unitaries of 5 qubits, 4 to 5, 4 and 3.
_WIDEST_BLOCK = 6
_NOISE = 1e-9
_Built = tuple[Gates, Matrix]  # The gates, and the phases that their inputs must be given first.


class NoFit(Exception):
    """A block that cannot be cut further ended in a local minimum at every attempt."""


class TooSlow(Exception):
    """The fits would take more than the work allowed."""


def is_block(inputs: int, width: int, block_size: int) -> bool:
    return width <= _WIDEST_BLOCK and numbers_in(inputs, width) <= block_size


@cache
def usual_entanglers(inputs: int, width: int, block_size: int, is_complete: bool) -> int:
    """About what a matrix with no structure takes."""

    def usual(inputs: int, width: int) -> int:
        return usual_entanglers(inputs, width, block_size, is_complete)

    if is_block(inputs, width, block_size):
        return entanglers_for(inputs, width, False)
    if not inputs:
        half = width // 2
        return (
            usual(0, half) + len(_copying(half, is_complete)) + usual(half, half) + usual(half, width - half)
        )
    turns = 2 + (inputs == width)
    sides = usual(min(inputs, width - 1), width - 1) + turns * usual(width - 1, width - 1)
    return sides + turns * len(list(walk(width - 1, is_complete)))


class Builder:
    """It may spend a distance of `allowance` on lower ranks.

    Given `most_ms` it only rehearses: it counts what the fits would take, and leaves their gates out.
    """

    def __init__(self, block_size: int, is_complete: bool, allowance: float, most_ms: float = inf) -> None:
        self.entanglers = 0
        self.milliseconds = 0.0
        self.distance = 0.0
        self._block_size = block_size
        self._is_complete = is_complete
        self._allowance = allowance
        self._most_ms = most_ms

    def build(self, columns: Matrix) -> tuple[Gates, float]:
        """The gates, and the global phase that they lack."""
        gates, phases = self._isometry(self._squared_up(columns), list(range(_bits(len(columns)))), False)
        self.entanglers += sum(len(wires) > 1 for _, wires, _ in gates)
        return gates, float(np.angle(phases[0]))

    def _isometry(self, columns: Matrix, wires: list[int], is_loose: bool) -> _Built:
        """Unless `is_loose`, the phases are all the same."""
        width, inputs = map(_bits, columns.shape)
        if width == 1:
            return [("turn", (wires[0],), _completed(columns))], np.ones(2**inputs, complex)
        if 0 < inputs < width and (cut := self._by_rank(columns, wires, is_loose)):
            return cut
        if is_block(inputs, width, self._block_size) and (inputs or self._has_full_rank(columns)):
            if built := self._fitted(columns, wires, is_loose):
                return built
            if width == 2:
                raise NoFit
        return self._by_shannon(columns, wires, is_loose) if inputs else self._by_schmidt(columns, wires)

    def _fitted(self, columns: Matrix, wires: list[int], is_loose: bool) -> _Built | None:
        width, inputs = map(_bits, columns.shape)
        self.milliseconds += milliseconds_for(inputs, width)
        if self.milliseconds > self._most_ms:
            raise TooSlow
        if self._most_ms < inf:
            self.entanglers += entanglers_for(inputs, width, is_loose)
            return [], np.ones(2**inputs, complex)
        if not (fit := fitted(columns, is_loose)):
            return None
        self.distance += fit.distance
        return moved_to(fit.gates, wires), fit.phases

    def _has_full_rank(self, state: Matrix) -> bool:
        """Of two qubits or more across its middle. Any other state is cheaper to cut there than to fit."""
        half = _bits(len(state)) // 2
        return self._bond(np.linalg.svd(state.reshape(-1, 2**half), compute_uv=False)) == half > 1

    def _by_schmidt(self, state: Matrix, wires: list[int]) -> _Built:
        half = len(wires) // 2
        far, weights, near = np.linalg.svd(state.reshape(-1, 2**half), full_matrices=False)
        bond = self._bond(weights)
        self.distance += float(np.linalg.norm(weights[2**bond :]))
        copying, labels = _copying(bond, self._is_complete), np.arange(2**bond)
        for control, target in copying:
            labels ^= (labels >> control & 1) << target
        # The near side is built from the cut outwards, which reverses the bits of its inputs and outputs.
        near_labels, far_labels = _reversal(bond)[labels % 2**bond], labels >> bond
        near_gates, near_phases = self._isometry(
            near.T[np.ix_(_reversal(half), np.argsort(near_labels))], wires[half - 1 :: -1], True
        )
        far_gates, far_phases = self._isometry(far[:, np.argsort(far_labels)], wires[half:], True)
        core = weights[: 2**bond] * near_phases[near_labels] * far_phases[far_labels]
        middle = wires[half - bond : half + bond]
        core = core[:, None] / np.linalg.norm(core)
        gates, phases = self._isometry(core, middle[:bond], False) if bond else ([], core[0])
        copies = moved_to([("cx", pair, ()) for pair in copying], middle)
        return gates + copies + near_gates + far_gates, phases

    def _by_rank(self, columns: Matrix, wires: list[int], is_loose: bool) -> _Built | None:
        """Where the far wires span few states, a shorter isometry is followed by one onto them."""
        width, inputs = map(_bits, columns.shape)
        bonds = {
            near: self._bond(np.linalg.svd(columns.reshape(2 ** (width - near), -1), compute_uv=False))
            for near in range(1, width)
        }
        near = min(bonds, key=lambda near: self._split_cost(inputs, width, near, bonds[near]))
        if self._split_cost(inputs, width, near, bond := bonds[near]) >= self._usual(inputs, width):
            return None
        far, weights, rest = np.linalg.svd(columns.reshape(2 ** (width - near), -1), full_matrices=False)
        self.distance += float(np.linalg.norm(weights[2**bond :]))
        far_gates, phases = self._isometry(far[:, : 2**bond], wires[near:], True)
        shorter = ((phases * weights[: 2**bond])[:, None] * rest[: 2**bond]).reshape(-1, 2**inputs)
        gates, phases = self._isometry(self._squared_up(shorter), wires[: near + bond], is_loose)
        return gates + far_gates, phases

    def _by_shannon(self, columns: Matrix, wires: list[int], is_loose: bool) -> _Built:
        half, kept, top = len(columns) // 2, columns.shape[1], wires[-1]
        (u0, u1), angles, (v0, v1) = cossin(_completed(columns), half, half, separate=True)
        last, phases = self._either(u0, u1, wires, True)
        turning = moved_to(multiplexed_rz(2 * angles, self._is_complete), wires)
        last = [("sx", (top,), ()), *turning, ("sxdg", (top,), ()), *last]
        if kept <= half:
            first, phases = self._isometry(phases[:, None] * v0[:, :kept], wires[:-1], is_loose)
            return first + last, phases
        first, phases = self._either(phases[:, None] * v0, phases[:, None] * v1, wires, is_loose)
        return first + last, np.tile(phases, 2)

    def _either(self, if_zero: Matrix, if_one: Matrix, wires: list[int], is_loose: bool) -> _Built:
        """One of two unitaries, as the last wire says. The phases are on the other wires."""
        # Schur's vectors stay orthogonal where eigenvalues repeat.
        triangle, vectors = schur(if_zero @ if_one.conj().T, output="complex")
        self.distance += float(np.linalg.norm(np.triu(triangle, 1)))
        angles = np.angle(triangle.diagonal())
        last, phases = self._isometry(vectors, wires[:-1], True)
        before = (phases * np.exp(0.5j * angles))[:, None] * vectors.conj().T @ if_one
        first, phases = self._isometry(before, wires[:-1], is_loose)
        return first + moved_to(multiplexed_rz(-angles, self._is_complete), wires) + last, phases

    def _bond(self, weights: NDArray[np.floating]) -> int:
        """How many qubits hold the singular values that count. One cut may spend a third of what is left."""
        negligible = max((self._allowance - self.distance) / 3, _NOISE)
        return next(bits for bits in count() if np.linalg.norm(weights[2**bits :]) <= negligible)

    def _squared_up(self, columns: Matrix) -> Matrix:
        nearest: Matrix = polar(columns)[0]
        self.distance += float(np.linalg.norm(nearest - columns))
        return nearest

    def _split_cost(self, inputs: int, width: int, near: int, bond: int) -> float:
        if near + bond == width:
            return inf
        return self._usual(inputs, near + bond) + self._usual(bond, width - near)

    def _usual(self, inputs: int, width: int) -> int:
        return usual_entanglers(inputs, width, self._block_size, self._is_complete)


def _bits(size: int) -> int:
    return size.bit_length() - 1


def _completed(columns: Matrix) -> Matrix:
    return np.hstack([columns, null_space(columns.conj().T)])


def _reversal(bits: int) -> NDArray[np.int64]:
    return np.arange(2**bits).reshape([2] * bits).T.ravel()


def _copying(bits: int, is_complete: bool) -> list[tuple[int, int]]:
    """CX gates after which these wires and as many next to them each tell all that the first ones held."""
    if is_complete:
        return [(wire, wire + bits) for wire in range(bits)]
    return [(wire, wire + 1) for first in reversed(range(bits)) for wire in range(first, first + bits)]
