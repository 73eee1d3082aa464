"""Finds the form in which Qiskit writes a phase or an X under many controls when it has no ancilla.

It is that of da Silva and Park (arXiv:2203.11882). Two CX reach the target from each control in turn, and
then from each in the opposite order. That fan gives the wires, and Qiskit's definition is laid over them.
"""

from __future__ import annotations

import cmath
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from qiskit import QuantumCircuit
from qiskit.circuit import library
from qiskit.synthesis import OneQubitEulerDecomposer

from qutuner.circuits.certificate import Substitution
from qutuner.passes.structures.controls.wiring import NEAR, Matrix, Wiring, is_diagonal, is_scalar

_FEWEST_CONTROLS = 5  # Qiskit has other forms for fewer.
_Run = tuple[Matrix, list[int]]  # One-qubit gates, and their positions with that of the entangler after them.


def fan_centres(cx_wires: NDArray[np.int32]) -> NDArray[np.intp]:
    """Which of these CX gates stand in the middle of a fan, as the first of their pair."""
    order = np.argsort(cx_wires[:, 1], kind="stable")
    pairs = cx_wires[order, 1].astype(np.int64) << 32 | cx_wires[order, 0]
    reach = 2 * (_FEWEST_CONTROLS - 1)
    centres = np.arange(reach, len(pairs) - reach - 1)
    for step in range(0, reach + 1, 2):
        control = pairs[centres + step]
        is_mirrored = np.all([pairs[centres + shift] == control for shift in (-step, 1 - step, step + 1)], 0)
        centres = centres[is_mirrored & ((control != pairs[centres + step - 2]) | (step == 0))]
    return order[centres]


def wide_phases(wiring: Wiring, centres: Sequence[int]) -> Iterator[Substitution]:
    """The controls of such a gate have narrower fans of their own, so the widest goes first."""
    taken: set[int] = set()
    for fan in sorted((_fan(wiring, centre) for centre in centres), key=len, reverse=True):
        is_free = len(fan) >= _FEWEST_CONTROLS and taken.isdisjoint(fan)
        if is_free and (found := _matched(wiring, fan)) and taken.isdisjoint(found.positions):
            taken.update(found.positions)
            yield found


def _fan(wiring: Wiring, centre: int) -> list[int]:
    """The first CX from each control, going outwards."""
    target = wiring.wires[centre][-1]
    line, place = wiring.lines[target], wiring.place(target, centre)
    earlier, later = (
        (line[at] for at in side if len(wiring.wires[line[at]]) > 1)
        for side in (range(place, -1, -1), range(place, len(line)))
    )
    fan: dict[tuple[int, ...], int] = {}
    for first, mirrored in zip(islice(earlier, 0, None, 2), islice(later, 0, None, 2), strict=False):
        if (pair := wiring.wires[first]) in fan or pair != wiring.wires[mirrored] or pair[1:] != (target,):
            break
        fan[pair] = first
    return list(fan.values())


def _matched(wiring: Wiring, fan: Sequence[int]) -> Substitution | None:
    wires = [*(wiring.wires[first][0] for first in fan), wiring.wires[fan[0]][1]]
    widest, second = (next(_runs(wiring, wires[-1], first), None) for first in fan[:-3:-1])
    if widest is None or second is None or not is_diagonal(widest[0]) or not is_diagonal(second[0]):
        return None
    angle, half = (4 * cmath.phase(run[0][0, 0] / run[0][1, 1]) for run in (widest, second))
    if abs(angle - 2 * half) > NEAR:
        return None
    gate = library.MCPhaseGate(angle, len(fan))
    model = Wiring(written := gate.definition.decompose(["cp", "crx"]))
    before, after = QuantumCircuit(len(wires)), QuantumCircuit(len(wires))
    positions, phase, rounded = list(fan), -written.global_phase, 0.0
    for leg, (wire, start) in enumerate(zip(wires, [*fan, fan[-1]], strict=True)):
        line = model.lines[leg]
        first, *_, last = (place for place, position in enumerate(line) if not model.is_local(position))
        found = _runs(wiring, wire, start)
        for expected, (*_, step) in _runs(model, leg, line[first]):
            matrix, covered = next(found, (expected, []))
            if not covered or wiring.wires[covered[-1]] != tuple(wires[w] for w in model.wires[step]):
                return None
            if not is_scalar(ratio := matrix @ expected.conj().T):
                return None
            positions += covered
            phase += cmath.phase(ratio[0, 0])
            rounded += abs(ratio[0, 1]) + abs(ratio[0, 0] - ratio[1, 1])
        for side, ends in ((before, line[:first]), (after, line[last + 1 :])):
            *angles, lead = OneQubitEulerDecomposer("U").angles_and_phase(model.product(ends).conj().T)
            side.u(*angles, leg)
            phase += lead
    before.append(gate, before.qubits)
    before.global_phase = phase
    return Substitution(sorted(set(positions)), wires, before.compose(after), rounded)


def _runs(wiring: Wiring, wire: int, start: int) -> Iterator[_Run]:
    """From the instruction at `start`, for as long as the wire has only CX and one-qubit gates."""
    run: list[int] = []
    for position in islice(wiring.lines[wire], wiring.place(wire, start) + 1, None):
        if wiring.is_local(position):
            run.append(position)
        elif wiring.steps[position].name == "cx":
            yield wiring.product(run), [*run, position]
            run = []
        else:
            return
