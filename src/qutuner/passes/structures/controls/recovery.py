"""`RecoverControls`: gates of three controls or more, in a circuit that has them written out."""

from __future__ import annotations

import cmath
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product, takewhile
from math import pi
from typing import NamedTuple

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import CONTROL_FLOW_OP_NAMES, library

from qutuner.circuits.certificate import Code, Substitution
from qutuner.circuits.placed import Placed
from qutuner.circuits.sizes import PLAIN
from qutuner.ir import _native
from qutuner.ir.reading import read
from qutuner.passes.entry import PassContext
from qutuner.passes.structures.controls.fans import fan_centres, wide_phases
from qutuner.passes.structures.controls.wiring import NEAR, Wiring, is_diagonal, is_scalar

_WIDEST = 5
_FEWEST_CX = 14  # Of a gate with three controls.
_REACH = 2  # The one-qubit gates on either side that may belong to a gate: a Hadamard and a phase.
_HADAMARD = library.HGate().to_matrix()


class _Signs(NamedTuple):
    """Instructions that negate the state in which all the wires are 1, and add a phase for each wire."""

    positions: list[int]
    wires: list[int]
    phases: list[float]


def has_written_out_controls(circuit: QuantumCircuit) -> bool:
    return any(_traces(circuit))


def find_written_out(context: PassContext, circuit: QuantumCircuit) -> Iterator[Substitution]:
    centres, signs = _traces(circuit)
    if not centres and not signs:
        return
    wiring, taken = Wiring(circuit), set[int]()
    for wide in wide_phases(wiring, centres):
        taken.update(wide.positions)
        yield wide
    for found in signs:
        is_plain = all(wiring.steps[p].name == "cx" or wiring.is_local(p) for p in found.positions)
        if is_plain and taken.isdisjoint(found.positions):
            taken.update((gathered := _gathered(wiring, found, taken)).positions)
            yield gathered


def _traces(circuit: QuantumCircuit) -> tuple[list[int], list[_Signs]]:
    """Toffolis count only beside wider gates. `RecoverToffolis` takes them alone, and much faster."""
    counts = circuit.count_ops()
    if counts.get("cx", 0) < _FEWEST_CX or not counts.keys() <= PLAIN | CONTROL_FLOW_OP_NAMES:
        return [], []
    native = read(Placed(circuit, every := tuple(range(circuit.num_qubits)), every))[0]
    codes, wires, *_, position_of = native.record.unpacked().arrays()
    centres = position_of[codes == Code.CX][fan_centres(wires[codes == Code.CX])].tolist()
    found = _native.written_out_controls(native, _WIDEST)
    if all(len(on) == 3 for _, on, _ in found):
        return centres, []
    return centres, [_Signs(np.unique(position_of[gates]).tolist(), *rest) for gates, *rest in found]


def _gathered(wiring: Wiring, found: _Signs, taken: set[int]) -> Substitution:
    """Takes in the neighbours that cancel each wire's phase, and the Hadamards that make one the target."""
    positions, target, left, scalar = list(found.positions), None, [], 1 + 0j
    for leg, (wire, phase) in enumerate(zip(found.wires, found.phases, strict=True)):
        own = [position for position in found.positions if wire in wiring.wires[position]]
        scalar *= wiring.product(filter(wiring.is_local, own))[0, 0]
        chosen: tuple[list[int], complex] = [], 1
        for before, after in _margins(wiring, wire, own, taken):
            entering = wiring.product(before)
            if not is_scalar(whole := wiring.product(after) * (1, cmath.exp(1j * phase)) @ entering):
                continue
            if is_target := target is None and is_diagonal(entering @ _HADAMARD):
                target = leg
            if is_target or (is_diagonal(entering) and not chosen[0] and abs(phase) > NEAR):
                chosen = [*before, *after], whole[0, 0]
        positions += chosen[0]
        scalar *= chosen[1]
        left.append(0.0 if chosen[0] or abs(phase) < NEAR else phase)
    return Substitution(sorted(positions), found.wires, _gate(target, tuple(left), round(cmath.phase(scalar), 12)))


def _margins(
    wiring: Wiring, wire: int, own: Sequence[int], taken: set[int]
) -> Iterator[tuple[list[int], list[int]]]:
    line, first, last = wiring.lines[wire], wiring.place(wire, own[0]), wiring.place(wire, own[-1])
    before, after = (
        list(takewhile(lambda position: position not in taken and wiring.is_local(position), side))
        for side in (line[max(0, first - _REACH) : first][::-1], line[last + 1 : last + 1 + _REACH])
    )
    for later, earlier in product(range(len(after) + 1), range(len(before) + 1)):
        yield before[:earlier][::-1], after[:later]


@lru_cache(maxsize=256)
def _gate(target: int | None, phases: tuple[float, ...], global_phase: float) -> QuantumCircuit:
    circuit = QuantumCircuit(len(phases), global_phase=global_phase)
    if target is not None:
        circuit.mcx([leg for leg in range(len(phases)) if leg != target], target)
    elif len(phases) == 3:
        circuit.ccz(0, 1, 2)
    else:
        circuit.mcp(pi, circuit.qubits[1:], 0)
    for leg, phase in enumerate(phases):
        if phase:
            circuit.p(phase, leg)
    return circuit
