"""`RecoverControls`: gates of three controls or more, in a circuit that has them written out."""

from __future__ import annotations

import cmath
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain, islice, product, starmap, takewhile
from math import pi

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Barrier, library
from qiskit.synthesis import OneQubitEulerDecomposer

from qutuner.circuits.certificate import Code, Substitution
from qutuner.circuits.qiskit_internals import append_unchecked, instructions_of
from qutuner.circuits.sizes import PLAIN
from qutuner.ir import _native
from qutuner.passes.entry import PassContext
from qutuner.passes.structures.controls.forms import (
    Form,
    borrowing_forms,
    fan_centres,
    fanned_form,
    fanned_phases,
)
from qutuner.passes.structures.controls.wiring import (
    NEAR,
    Matrix,
    Wiring,
    is_diagonal,
    is_scalar,
    native_form,
)

_WIDEST = 5  # Of a gate that is known by its action.
_FEWEST_CX = 14  # Of a gate with three controls.
_TURNS = frozenset({"p", "rz", "t", "u", "u1", "u2", "u3"})
_REACH = 3  # The one-qubit gates before a wire's first CX, or after its last, that may belong to a gate.
_HADAMARD = library.HGate().to_matrix()
_LONGEST_LOOK = 20_000  # Instructions.


def has_written_out_controls(circuit: QuantumCircuit) -> bool:
    return _has_the_gates(circuit) and _Recovery(circuit).finds_a_wide_gate()


def may_have_written_out_controls(circuit: QuantumCircuit) -> bool:
    """A long circuit is left for the steps to search."""
    return _has_the_gates(circuit) if len(circuit.data) > _LONGEST_LOOK else has_written_out_controls(circuit)


def find_written_out(context: PassContext, circuit: QuantumCircuit) -> Iterable[Substitution]:
    """Toffolis count only beside wider gates. `RecoverToffolis` takes them alone, and much faster."""
    is_worthwhile = _has_the_gates(circuit) and (recovery := _Recovery(circuit)).finds_a_wide_gate()
    return recovery.substitutions() if is_worthwhile else ()


def _has_the_gates(circuit: QuantumCircuit) -> bool:
    counts = circuit.count_ops()
    return counts.get("cx", 0) >= _FEWEST_CX and not _TURNS.isdisjoint(counts)


def _with_plain_gates(circuit: QuantumCircuit) -> QuantumCircuit:
    """A barrier takes the place of each gate that would have to be synthesised to be read."""
    if not (others := circuit.count_ops().keys() - PLAIN):
        return circuit
    plain = circuit.copy_empty_like()
    for step in instructions_of(circuit):
        append_unchecked(
            plain, step.replace(Barrier(len(step.qubits)), clbits=()) if step.name in others else step
        )
    return plain


class _Recovery:
    def __init__(self, circuit: QuantumCircuit) -> None:
        self._circuit = circuit
        native = native_form(_with_plain_gates(circuit))
        codes, wires, *_, self._position_of = native.record.unpacked().arrays()
        self._centres = self._position_of[codes == Code.CX][fan_centres(wires[codes == Code.CX])].tolist()
        self._skeleton = _native.Skeleton(native)
        self._signs = _native.written_out_controls(native, _WIDEST)
        self._taken: set[int] = set()

    @cached_property
    def _wiring(self) -> Wiring:
        return Wiring(self._circuit)

    @cached_property
    def _fanned(self) -> list[tuple[int, float]]:
        return fanned_phases(self._wiring, self._centres) if self._centres else []

    def _borrowing_forms(self) -> Iterator[Form]:
        return borrowing_forms(self._circuit.num_qubits, bool(self._signs))

    def finds_a_wide_gate(self) -> bool:
        return (
            any(len(wires) > 3 for _, wires, _ in self._signs)
            or bool(self._fanned)
            or any(self._skeleton.occurrences(form.skeleton) for form in self._borrowing_forms())
        )

    def substitutions(self) -> Iterator[Substitution]:
        for form in chain(starmap(fanned_form, self._fanned), self._borrowing_forms()):
            found = self._skeleton.occurrences(form.skeleton)
            model = Wiring(form.written) if found else None
            for gates, wires, rounded in found:
                if model and (positions := self._claimed(gates)):
                    yield self._as_form(form, model, positions, wires, rounded)
        for gates, wires, phases in self._signs:
            if positions := self._claimed(gates):
                yield self._as_sign(positions, wires, phases)

    def _claimed(self, gates: Sequence[int]) -> list[int]:
        """Their instructions, unless one is taken or stands for other gates too."""
        positions, wiring = np.unique(self._position_of[gates]).tolist(), self._wiring
        is_plain = all(wiring.steps[each].name == "cx" or wiring.is_local(each) for each in positions)
        if not is_plain or not self._taken.isdisjoint(positions):
            return []
        self._taken.update(positions)
        return positions

    def _margins(self, wire: int, end: int, direction: int) -> list[tuple[list[int], Matrix]]:
        """Ever more of the free one-qubit gates beside an instruction, with their product."""
        beside = self._wiring.locals_beside(wire, end, direction)
        free = list(islice(takewhile(lambda position: position not in self._taken, beside), _REACH))
        runs = (sorted(free[:count]) for count in range(len(free) + 1))
        return [(run, self._wiring.product(run)) for run in runs]

    def _on_wire(self, wire: int, positions: Sequence[int]) -> tuple[int, int, Matrix]:
        """The first and last of these instructions, and the product of the one-qubit gates between."""
        own = [position for position in positions if wire in self._wiring.wires[position]]
        return own[0], own[-1], self._wiring.product(filter(self._wiring.is_local, own))

    def _as_form(
        self, form: Form, model: Wiring, positions: list[int], wires: list[int], rounded: float
    ) -> Substitution:
        """Where the form's outer one-qubit gates are missing, the substitute undoes them."""
        before, after = QuantumCircuit(len(wires)), QuantumCircuit(len(wires))
        margins, phase = [], -form.written.global_phase
        for leg, wire in enumerate(wires):
            line = model.lines[leg]
            start, *_, stop = (place for place, position in enumerate(line) if not model.is_local(position))
            first, last, inner = self._on_wire(wire, positions)
            phase += cmath.phase(np.vdot(model.product(filter(model.is_local, line[start:stop])), inner))
            sides = (before, first, -1, line[:start]), (after, last, 1, line[stop + 1 :])
            for side, end, direction, outer in sides:
                undoing = model.product(outer).conj().T
                fitting = (
                    each for each in self._margins(wire, end, direction) if is_scalar(undoing @ each[1])
                )
                margin, matrix = next(fitting, ([], np.eye(2)))
                if is_scalar(rest := undoing @ matrix):
                    lead = cmath.phase(rest[0, 0])
                else:
                    *angles, lead = OneQubitEulerDecomposer("U").angles_and_phase(rest)
                    side.u(*angles, leg)
                margins += margin
                phase += lead
        self._taken.update(margins)
        before.append(form.gate, range(form.gate.num_qubits))
        before.global_phase = phase
        return Substitution(sorted(positions + margins), wires, before.compose(after), rounded)

    def _as_sign(self, positions: list[int], wires: list[int], phases: list[float]) -> Substitution:
        """Takes in the neighbours that cancel each wire's phase, and the Hadamards that mark a target."""
        margins, target, left, scalar = [], None, [], 1 + 0j
        for leg, (wire, phase) in enumerate(zip(wires, phases, strict=True)):
            first, last, inner = self._on_wire(wire, positions)
            margin, factor = list[int](), 1 + 0j
            options = product(self._margins(wire, last, 1), self._margins(wire, first, -1))
            for (after, leaving), (before, entering) in options:
                if not is_scalar(whole := leaving * (1, cmath.exp(1j * phase)) @ entering):
                    continue
                if is_target := target is None and is_diagonal(entering @ _HADAMARD):
                    target = leg
                if is_target or (is_diagonal(entering) and not margin and abs(phase) > NEAR):
                    margin, factor = before + after, whole[0, 0]
            margins += margin
            scalar *= inner[0, 0] * factor
            left.append(0.0 if margin or abs(phase) < NEAR else phase)
        self._taken.update(margins)
        gate = _signing_gate(target, tuple(left), round(cmath.phase(scalar), 12))
        return Substitution(sorted(positions + margins), wires, gate)


@lru_cache(maxsize=256)
def _signing_gate(target: int | None, phases: tuple[float, ...], global_phase: float) -> QuantumCircuit:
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
