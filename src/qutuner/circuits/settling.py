"""Fixes the meaning of each operation that Qiskit could take in more than one way.

Everything else stays as it is, so that level 3 keeps its own syntheses, those that borrow ancillas too.
"""

from __future__ import annotations

import copy
from collections.abc import Iterator
from typing import Any

from qiskit import QiskitError, QuantumCircuit
from qiskit.circuit import (
    AnnotatedOperation,
    ControlFlowOp,
    ControlledGate,
    ControlModifier,
    Gate,
    Instruction,
    InverseModifier,
    PowerModifier,
    library,
)
from qiskit.quantum_info import Operator, SparsePauliOp
from qiskit.synthesis import LieTrotter, MatrixExponential, SuzukiTrotter

from qutuner.circuits.meanings import holding, is_named_readout, is_users, meaning_of
from qutuner.circuits.sizes import PLAIN, TooLarge, lowered_size
from qutuner.circuits.smooth_states import by_rotations, is_smooth
from qutuner.circuits.user_gates import defined_as
from qutuner.errors import InputError

_HOLD_COMPARATORS = (
    library.LinearAmplitudeFunctionGate,
    library.PiecewiseChebyshevGate,
    library.PiecewiseLinearPauliRotationsGate,
    library.PiecewisePolynomialPauliRotationsGate,
)


def settled(circuit: QuantumCircuit, name: str) -> QuantumCircuit:
    """The circuit itself if no operation is in doubt, else a copy. Refuses one that lowers past the limit."""
    try:
        short_comparators = _needs_short_comparators(circuit, name)
        result = _Settler(name, short_comparators).circuit(circuit)
        if result is not circuit:
            lowered_size(result, name)  # The size of a user's own formula is known only now.
    except QiskitError as error:
        raise InputError(f"{name}: Qiskit cannot build one of the gates: {error.message}") from None
    return result


def opaque_names(circuit: QuantumCircuit) -> Iterator[str]:
    """The instructions, at any depth, that only a device which has them can run."""
    if PLAIN.issuperset(circuit.count_ops()):
        return
    for step in circuit.data:
        if step.name in PLAIN:
            continue
        operation = step.operation
        while isinstance(operation, AnnotatedOperation):
            operation = operation.base_op
        if isinstance(operation, ControlFlowOp):
            for block in operation.blocks:
                yield from opaque_names(block)
        elif is_users(operation) and operation.definition is not None:
            yield from opaque_names(operation.definition)
        elif is_users(operation):
            if is_named_readout(operation) or meaning_of(operation) is None:
                yield operation.name
        elif _is_providers(operation) and operation.definition is None:
            yield operation.name


def _is_providers(operation: Any) -> bool:
    return isinstance(operation, Instruction) and not operation.base_class.__module__.startswith("qiskit.")


def _needs_short_comparators(circuit: QuantumCircuit, name: str) -> bool:
    try:
        lowered_size(circuit, name)
    except TooLarge:
        lowered_size(circuit, name, short_comparators=True)
        return True
    return False


class _Settler:
    def __init__(self, name: str, short_comparators: bool) -> None:
        self._name = name
        self._short_comparators = short_comparators
        self._seen: dict[int, tuple[Any, Any]] = {}
        self._formulas: dict[int, Any] = {}  # Copies, so that drawing leaves the caller's generator alone.
        self._draws = 0

    def circuit(self, circuit: QuantumCircuit) -> QuantumCircuit:
        if PLAIN.issuperset(circuit.count_ops()):
            return circuit
        changes = {}
        for index, step in enumerate(circuit.data):
            if step.name not in PLAIN:
                operation = step.operation
                if (replacement := self._remembered(operation)) is not operation:
                    changes[index] = step.replace(operation=replacement)
        if not changes:
            return circuit
        result = circuit.copy_empty_like()
        for index, step in enumerate(circuit.data):
            result.append(changes.get(index, step), copy=False)
        return result

    def _remembered(self, operation: Any) -> Any:
        if id(operation) in self._seen:
            return self._seen[id(operation)][1]
        draws = self._draws
        result = self._operation(operation)
        if self._draws == draws:  # Each use of a random formula has a draw of its own.
            self._seen[id(operation)] = operation, result
        return result

    def _operation(self, operation: Any) -> Any:
        if isinstance(operation, ControlFlowOp):
            old = operation.blocks
            new = [self.circuit(block) for block in old]
            is_same = all(first is second for first, second in zip(old, new, strict=True))
            return operation if is_same else operation.replace_blocks(new)
        if isinstance(operation, AnnotatedOperation):
            return self._annotated(operation)
        if is_users(operation):
            return operation if operation.name in PLAIN else self._user_gate(operation)
        if isinstance(operation, library.PauliEvolutionGate):
            return self._evolution(operation)
        if isinstance(operation, library.StatePreparation | library.Initialize) and is_smooth(operation):
            return self._smooth_state(operation)
        if isinstance(operation, library.MultiplierGate | library.WeightedSumGate):
            return _with_definition(operation, meaning_of(operation))
        if self._short_comparators and isinstance(
            operation, (library.IntegerComparatorGate, *_HOLD_COMPARATORS)
        ):
            return defined_as(operation, f"{operation.name}_short", self.circuit(meaning_of(operation)))
        return operation

    def _annotated(self, operation: AnnotatedOperation) -> Any:
        inner, modifiers = operation, list[Any]()
        while isinstance(inner, AnnotatedOperation):
            inner, modifiers = inner.base_op, [*inner.modifiers, *modifiers]
        # Level 3 inverts before it takes a root, so the inverse of the root of Z would be that root again.
        if inner.num_qubits == 1 and any(map(_is_root, modifiers)) and any(map(_inverts, modifiers)):
            return _root_as_matrix(self._remembered(inner), modifiers)
        base = self._remembered(operation.base_op)
        if base.num_qubits > 1 and any(map(_is_root, operation.modifiers)):
            return _root_as_matrix(base, operation.modifiers)
        return operation if base is operation.base_op else AnnotatedOperation(base, operation.modifiers)

    def _user_gate(self, operation: Any) -> Any:
        if is_named_readout(operation):  # Passes would take a `Gate` for a unitary.
            is_gate = isinstance(operation, Gate)
            return Instruction(operation.name, 1, 0, [], operation.label) if is_gate else operation
        definition, meaning = operation.definition, meaning_of(operation)
        if meaning is None:
            return operation
        result = self.circuit(meaning)
        if definition is not None and _contradicts_matrix(operation, result):
            return defined_as(operation, operation.name, result)
        if isinstance(operation, ControlledGate) and operation.ctrl_state != 2**operation.num_ctrl_qubits - 1:
            # With an open control, the definition is built anew for each caller.
            return operation if result is meaning else defined_as(operation, operation.name, result)
        return operation if result is definition else _with_definition(operation, result)

    def _smooth_state(self, operation: library.StatePreparation | library.Initialize) -> Instruction:
        """The definition is kept, so that it is worked out only once."""
        try:
            return _with_definition(operation, self.circuit(meaning_of(operation)))
        except ValueError:
            return _with_definition(operation, by_rotations(operation))

    def _evolution(self, gate: library.PauliEvolutionGate) -> Gate:
        formula = gate.synthesis
        if type(formula) is MatrixExponential:
            if gate.is_parameterized():
                raise self._unbound(gate)
            return gate
        is_trotter = type(formula) in (LieTrotter, SuzukiTrotter)
        # On some devices level 3 would drop a formula's barriers and its own way of building a term.
        if is_trotter and not (formula.insert_barriers or formula.atomic_evolution or _may_turn_exact(gate)):
            return gate
        if not is_trotter:
            self._draws += 1
            formula = copy.deepcopy(formula, self._formulas)
        try:
            product = formula.synthesize(gate)
        except (TypeError, RuntimeError):
            if gate.is_parameterized():
                raise self._unbound(gate) from None
            raise
        return defined_as(gate, "evolution_product", self.circuit(product))

    def _unbound(self, gate: library.PauliEvolutionGate) -> InputError:
        return InputError(
            f"{self._name}: {type(gate.synthesis).__name__} cannot build an evolution for the free time "
            f"'{gate.time}'. Assign it a value, or use LieTrotter or SuzukiTrotter."
        )


def _is_root(modifier: Any) -> bool:
    return isinstance(modifier, PowerModifier) and not float(modifier.power).is_integer()


def _inverts(modifier: Any) -> bool:
    return isinstance(modifier, InverseModifier) or (
        isinstance(modifier, PowerModifier) and modifier.power < 0
    )


def _root_as_matrix(base: Any, modifiers: list[Any]) -> Any:
    """Qiskit would take the power of the matrix too, but round it where no budget counts that."""
    controls = [modifier for modifier in modifiers if isinstance(modifier, ControlModifier)]
    others = [modifier for modifier in modifiers if not isinstance(modifier, ControlModifier)]
    meaning = holding(base) if base.name in PLAIN else meaning_of(base)
    if meaning is None or meaning.num_parameters:
        return AnnotatedOperation(base, modifiers)
    gate = library.UnitaryGate(Operator(AnnotatedOperation(library.UnitaryGate(Operator(meaning)), others)))
    return AnnotatedOperation(gate, controls) if controls else gate


def _with_definition(operation: Instruction, definition: QuantumCircuit | None) -> Instruction:
    result = copy.copy(operation) if operation.mutable else operation.to_mutable()
    result.definition = definition
    return result


def _may_turn_exact(gate: library.PauliEvolutionGate) -> bool:
    """Level 3 merges a narrow gate with its neighbours by its matrix, which is not the product's."""
    if gate.num_qubits > 2:
        return False
    parts = gate.operator if isinstance(gate.operator, list) else [gate.operator]
    terms = [p if isinstance(p, SparsePauliOp) else SparsePauliOp.from_sparse_observable(p) for p in parts]
    paulis = SparsePauliOp.sum(terms).paulis.unique()
    return len(paulis.commutes_with_all(paulis)) < len(paulis)


def _contradicts_matrix(operation: Instruction, definition: QuantumCircuit) -> bool:
    """Level 3 would take a narrow gate by its matrix in some places and by its definition in others."""
    if operation.num_qubits > 2 or not hasattr(operation, "__array__") or operation.is_parameterized():
        return False
    return Operator(definition) != Operator(operation.to_matrix())
