"""The move of a router that orders an evolution's terms: from the source to a routed circuit, in one go."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray
from qiskit import QuantumCircuit
from qiskit.circuit import Barrier, ParameterExpression
from qiskit.circuit.library import PauliEvolutionGate
from qiskit.transpiler import TranspilerError

from qutuner.circuits.certificate import Item
from qutuner.circuits.evolutions import free_order_positions
from qutuner.compilers.prefixes import Move
from qutuner.compilers.qiskit.draft import Draft, Given
from qutuner.compilers.states import NativeDraft, State
from qutuner.ir._native import Ordered, TrotterStep, Work, with_qubits_restored
from qutuner.ir.reading import NO_SYMBOL, Angle
from qutuner.passes.catalogue import hardware_for
from qutuner.passes.entry import CatalogueEntry, PassContext
from qutuner.passes.structures.substituting import substituted
from qutuner.passes.structures.term_orders import choices_in, in_order, substitution_at
from qutuner.steps import EFFORT, STOP

Term = tuple[str, list[int], float]

_PLACE = uuid4().hex  # The label of a barrier that holds an evolution's place starts with this.
_ORDERING_SHARE, _MOST_ORDERING = 0.3, 300  # Of the effort, where the order is chosen in a run of its own.


def any_order_move(entry: CatalogueEntry, context: PassContext, lowering: Move[State]) -> Move[State]:
    effort, stop = entry.parameters[EFFORT].default, entry.parameters[STOP].default

    def within(state: State, seconds: float | None) -> tuple[State, int]:
        if not isinstance(state, Given):
            raise TranspilerError(f"{entry.name} must be given the circuit before any other pass")
        work, evolutions = Work(effort, stop, seconds), _Evolutions(state, context, lowering.apply)
        if not evolutions.are_mirrored:
            ordered = entry.build(context)(evolutions.rest.circuit, evolutions.free_steps(), work)
            return evolutions.routed(ordered, evolutions.parts(ordered)), work.stop
        first_work = Work(min(_ORDERING_SHARE * effort, _MOST_ORDERING), 0, None)
        first = entry.build(context)(evolutions.rest.circuit, evolutions.free_steps(), first_work)
        parts, placement = evolutions.parts(first), tuple(first.circuit.starts[: state.circuit.num_qubits])
        route = entry.build(replace(context, initial_layout=placement))
        return evolutions.routed(
            route(evolutions.rest.circuit, evolutions.fixed_steps(parts), work), parts
        ), work.stop

    return Move(entry.name, context.seed, lambda state: within(state, None)[0], entry.name, within)


class _Evolutions:
    """A circuit's evolutions of free order, in parts that have one order each, and the rest of it."""

    def __init__(self, given: Given, context: PassContext, lower: Callable[[State], State]) -> None:
        self._given, circuit = given, given.circuit
        self._is_logical = context.device.is_logical
        self._positions = free_order_positions(circuit)
        self._gates: list[PauliEvolutionGate] = []  # For each part.
        rest, positions = circuit.copy_empty_like(), set(self._positions)
        for position, step in enumerate(circuit.data):
            if position not in positions:
                rest.append(step, copy=False)
                continue
            for _ in range(choices_in(step.operation)):
                rest.append(Barrier(len(step.qubits), f"{_PLACE} {len(self._gates)}"), step.qubits)
                self._gates.append(step.operation)
        self._phase = sum(_phase_of(circuit.data[position].operation) for position in self._positions)
        rest.global_phase += self._phase
        lowered = lower(replace(given, circuit=rest))
        assert isinstance(lowered, Given | Draft)
        self._is_lowered = isinstance(lowered, Draft)
        self.rest = NativeDraft.of(
            lowered, hardware_for(context, circuit.num_qubits), context.from_zero, False
        )
        self._fences = {_part_at(step.label): number for number, step in self.rest.origin.fences.items()}

    @property
    def are_mirrored(self) -> bool:
        return any(gate.synthesis.order > 1 for gate in self._gates)

    def free_steps(self) -> list[TrotterStep]:
        return [
            self._step(part, _terms_of(gate), 2 / choices_in(gate), gate.time, is_free=True)
            for part, gate in enumerate(self._gates)
        ]

    def fixed_steps(self, parts: Sequence[PauliEvolutionGate]) -> list[TrotterStep]:
        steps = []
        for part, gate in enumerate(parts):
            terms = gate.synthesis.expand(PauliEvolutionGate(gate.operator, 1.0, ""))
            steps.append(self._step(part, [term for term in terms if term[0]], 1, gate.time, is_free=False))
        return steps

    def parts(self, ordered: Ordered) -> list[PauliEvolutionGate]:
        parts = []
        for gate, order in zip(self._gates, ordered.orders, strict=True):
            acts = _acts(gate)
            parts.append(in_order(gate, [*np.flatnonzero(acts)[order], *np.flatnonzero(~acts)]))
        return parts

    def routed(self, ordered: Ordered, parts: Sequence[PauliEvolutionGate]) -> NativeDraft:
        circuit, left = self._given.circuit, iter(parts)
        substitutions = [
            substitution_at(circuit, at, [next(left) for _ in range(choices_in(circuit.data[at].operation))])
            for at in self._positions
        ]
        prelude: list[Item] = [substituted(circuit, substitutions)[1]]
        if self._is_lowered:
            prelude.append(replace(self.rest.origin.placed, circuit=self._lowered_with(parts)))
        routed = with_qubits_restored(ordered.circuit) if self._is_logical else ordered.circuit
        return replace(self.rest.followed_by(routed, True), prelude=tuple(prelude))

    def _lowered_with(self, parts: Sequence[PauliEvolutionGate]) -> QuantumCircuit:
        rest = self.rest.origin.placed.circuit
        circuit = rest.copy_empty_like()
        circuit.global_phase -= self._phase
        for step in rest.data:
            part = _part_at(step.label)
            circuit.append(step if part is None else step.replace(operation=parts[part]), copy=False)
        return circuit

    def _step(
        self, part: int, terms: Sequence[Term], factor: float, time: Angle, is_free: bool
    ) -> TrotterStep:
        if not isinstance(time, ParameterExpression) or not time.parameters:
            return TrotterStep(self._fences[part], terms, factor * float(time), NO_SYMBOL, is_free)
        (symbols := self.rest.origin.symbols).append(time)
        return TrotterStep(self._fences[part], terms, factor, len(symbols) - 1, is_free)


def _part_at(label: str | None) -> int | None:
    return int(label.split()[1]) if label and label.startswith(_PLACE) else None


def _acts(gate: PauliEvolutionGate) -> NDArray[np.bool_]:
    """For each term, whether it is more than the identity."""
    return np.any(gate.operator.paulis.x | gate.operator.paulis.z, axis=1)


def _terms_of(gate: PauliEvolutionGate) -> list[Term]:
    return [
        (letters, legs, weight.real) for letters, legs, weight in gate.operator.to_sparse_list() if letters
    ]


def _phase_of(gate: PauliEvolutionGate) -> Angle:
    weight = float(gate.operator.coeffs[~_acts(gate)].real.sum())
    return -weight * gate.time if weight else 0.0
