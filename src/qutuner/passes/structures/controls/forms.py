"""The forms in which Qiskit writes out a gate of four controls or more."""

from __future__ import annotations

import cmath
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from qiskit import QuantumCircuit, synthesis
from qiskit.circuit import Gate, library

from qutuner.ir import _native
from qutuner.passes.structures.controls.wiring import NEAR, Wiring, is_diagonal, native_form

_WITH_DIRTY_QUBITS = range(24, 3, -1)  # Numbers of controls.
_MOST_IN_A_TREE = 14  # With two dirty qubits. The proof of a wider one takes too long.
_FEWEST_IN_A_FAN = 5


class Form(NamedTuple):
    """`gate` is on the first wires. The others are borrowed in any state."""

    gate: Gate
    written: QuantumCircuit
    skeleton: _native.Skeleton


def _form(gate: Gate, written: QuantumCircuit) -> Form:
    flat = written.decompose(["ccx", "rccx", "cp", "crx"])
    return Form(gate, flat, _native.Skeleton(native_form(flat)))


def borrowing_forms(width: int, has_toffolis: bool) -> Iterator[Form]:
    """Of an X, as Qiskit chooses them in a circuit of this width or in a rotation. The widest comes first."""
    for controls in _WITH_DIRTY_QUBITS:
        if has_toffolis and 2 * controls <= width:
            yield _borrowing_form(synthesis.synth_mcx_n_dirty_i15, controls)
        if (idle := width - controls - 1) >= (controls - 1) // 2:
            yield _borrowing_form(synthesis.synth_mcx_n_dirty_m15, controls)
        elif idle == 1:
            yield _borrowing_form(synthesis.synth_mcx_1_dirty_kg24, controls)
        elif idle > 1 and controls <= _MOST_IN_A_TREE:
            yield _borrowing_form(synthesis.synth_mcx_2_dirty_kg24, controls)


@lru_cache(maxsize=64)
def _borrowing_form(write: Callable[[int], QuantumCircuit], controls: int) -> Form:
    return _form(library.MCXGate(controls), write(controls))


def fan_centres(cx_wires: NDArray[np.int32]) -> NDArray[np.intp]:
    """Which of these CX gates stand in the middle of a fan, as the first of their pair.

    With no ancilla Qiskit follows da Silva and Park (arXiv:2203.11882). Two CX reach the target from each
    control in turn, and then from each in the opposite order.
    """
    order = np.argsort(cx_wires[:, 1], kind="stable")
    pairs = cx_wires[order, 1].astype(np.int64) << 32 | cx_wires[order, 0]
    reach = 2 * (_FEWEST_IN_A_FAN - 1)
    centres = np.arange(reach, len(pairs) - reach - 1)
    for step in range(0, reach + 1, 2):
        control = pairs[centres + step]
        is_mirrored = np.all([pairs[centres + shift] == control for shift in (-step, 1 - step, step + 1)], 0)
        is_new = np.all([pairs[centres + inner] != control for inner in range(0, step, 2)], 0)
        centres = centres[is_mirrored & is_new]
    return order[centres]


def fanned_phases(wiring: Wiring, centres: Sequence[int]) -> list[tuple[int, float]]:
    """The controls and angles of the gates that these fans may belong to. It halves with each control."""
    shapes = set()
    for fan in (_fan(wiring, centre) for centre in centres):
        angles = [_angle_after(wiring, first) for first in fan[:-3:-1]]
        if len(fan) >= _FEWEST_IN_A_FAN and abs(angles[0] - 2 * angles[1]) < NEAR:
            shapes.add((len(fan), round(-4 * angles[0], 13)))
    return sorted(shapes, reverse=True)


def fanned_form(controls: int, angle: float) -> Form:
    gate = library.MCPhaseGate(angle, controls)
    return _form(gate, gate.definition)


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


def _angle_after(wiring: Wiring, position: int) -> float:
    """Of the phase gates that follow on the target. NaN if they are something else."""
    matrix = wiring.product(wiring.locals_beside(wiring.wires[position][1], position, 1))
    return cmath.phase(matrix[1, 1] / matrix[0, 0]) if is_diagonal(matrix) else cmath.nan
