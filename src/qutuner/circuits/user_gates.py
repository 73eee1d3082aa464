"""Qiskit goes by an instruction's name, so a user's own `swap` or `qft` needs another."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from qiskit import QiskitError, QuantumCircuit
from qiskit.circuit import (
    CONTROL_FLOW_OP_NAMES,
    AnnotatedOperation,
    ControlFlowOp,
    ForLoopOp,
    Gate,
    Instruction,
    Operation,
    ParameterExpression,
)
from qiskit.quantum_info import Operator

from qutuner.circuits.limits import require_nesting, require_operations
from qutuner.circuits.vocabulary import KNOWN_GATES, STANDARD_GATES
from qutuner.errors import InputError

_OTHER_RESERVED_NAMES = ("barrier", "delay", "global_phase", "measure", "reset", "store", "unitary")
_PROBES = 3


class _Visited(NamedTuple):
    replacement: Any  # None where nothing had to change.
    operations: int
    depth: int

    def instead_of(self, original: Any) -> Any:
        return original if self.replacement is None else self.replacement


def with_safe_names(
    circuit: QuantumCircuit, name: str, *, defined_at: Callable[[str], str] | None = None
) -> QuantumCircuit:
    """The circuit itself if no gate is misnamed, else a copy. Refuses one past the limits.

    `defined_at` gives the place of a gate's definition, for a file in which each name has only one.
    """
    return _Renamer(name, defined_at).circuit(circuit, 0).instead_of(circuit)


def opaque_names(circuit: QuantumCircuit) -> Iterator[str]:
    """The user's instructions, at any depth, that have neither a definition nor a matrix."""
    for step in circuit.data:
        if step.is_standard_gate():
            continue
        operation = step.operation
        if isinstance(operation, ControlFlowOp):
            for block in operation.blocks:
                yield from opaque_names(block)
        elif _is_users(operation) and not _has_standard_shape(operation):
            if operation.definition is not None:
                yield from opaque_names(operation.definition)
            elif not hasattr(operation, "__array__"):
                yield operation.name


def probe_angles(count: int) -> list[list[float]]:
    """Generic angles, of both signs and past a full turn. Gates that agree on them agree everywhere."""
    return np.random.default_rng(0).uniform(-9, 9, (_PROBES if count else 1, count)).tolist()


def means_its_name(operation: Instruction) -> bool:
    """Whether the definition is, up to global phase, the gate that Qiskit knows by this name."""
    known = KNOWN_GATES.get(operation.name)
    shape = (len(operation.params), operation.num_qubits, operation.num_clbits)
    if known is None or shape != (known.num_params, known.num_qubits, 0):
        return False
    standard = QuantumCircuit(known.num_qubits)
    try:
        own = operation.definition  # A file's gate may have none at these angles.
        standard.append(known.constructor(*operation.params), standard.qubits)
        if "barrier" in own.count_ops():
            return False
        symbols = sorted({*own.parameters, *standard.parameters}, key=str)
        for angles in probe_angles(len(symbols)):
            values = dict(zip(symbols, angles, strict=True))
            first, second = (Operator(c.assign_parameters(values, strict=False)) for c in (own, standard))
            if not first.equiv(second, rtol=0, atol=1e-9):
                return False
    except (QiskitError, TypeError, ValueError, ArithmeticError):
        return False
    return True


@cache
def reserved_names() -> frozenset[str]:
    from qiskit.transpiler.passes.synthesis.plugin import HighLevelSynthesisPluginManager

    plugins = HighLevelSynthesisPluginManager().plugins_by_op
    return frozenset({*STANDARD_GATES, *CONTROL_FLOW_OP_NAMES, *_OTHER_RESERVED_NAMES, *plugins})


def _is_users(operation: Operation) -> bool:
    """Library classes vouch for their names. Plain gates and the user's own subclasses do not."""
    if not isinstance(operation, Instruction):
        return False
    generic = ("qiskit.circuit.gate", "qiskit.circuit.instruction", "qiskit.circuit.controlledgate")
    module = operation.base_class.__module__
    return module in generic or not module.startswith(
        ("qiskit.circuit.", "qiskit_ibm_runtime.", "qiskit_aer.")
    )


def _has_standard_shape(operation: Instruction) -> bool:
    gate = STANDARD_GATES.get(operation.name)
    return gate is not None and (len(gate.params), gate.num_qubits) == (
        len(operation.params),
        operation.num_qubits,
    )


class _Renamer:
    def __init__(self, name: str, defined_at: Callable[[str], str] | None) -> None:
        self._name = name
        self._defined_at = defined_at
        self._seen: dict[Any, tuple[Operation, _Visited]] = {}

    def circuit(self, circuit: QuantumCircuit, level: int) -> _Visited:
        require_nesting(self._name, level)
        operations, depth, changes = len(circuit.data), 0, {}
        require_operations(self._name, operations)
        for index, step in enumerate(circuit._data):
            if step.is_standard_gate():
                for angle in step.params:
                    if isinstance(angle, float) and not math.isfinite(angle):
                        raise InputError(f"{self._name}: gate '{step.name}' has the angle {angle}.")
                continue
            inner = self._remembered(step.operation, level)
            operations += max(inner.operations - 1, 0)
            depth = max(depth, inner.depth)
            require_operations(self._name, operations)
            require_nesting(self._name, level + depth)
            if inner.replacement is not None:
                changes[index] = step.replace(operation=inner.replacement)
        if not changes:
            return _Visited(None, operations, depth)
        renamed = circuit.copy_empty_like()
        for index, step in enumerate(circuit.data):
            renamed.append(changes.get(index, step), copy=False)
        return _Visited(renamed, operations, depth)

    def _remembered(self, operation: Any, level: int) -> _Visited:
        if isinstance(operation, ControlFlowOp):
            return self._control_flow(operation, level)
        if isinstance(operation, AnnotatedOperation):
            base = self._remembered(operation.base_op, level + 1)
            renamed = base.replacement and AnnotatedOperation(base.replacement, operation.modifiers)
            return _Visited(renamed, base.operations, base.depth + 1)
        if not _is_users(operation):
            return _Visited(None, 1, 0)
        if any(isinstance(angle, ParameterExpression) for angle in operation.params):
            return self._user_gate(operation, level)
        key = (operation.name, *operation.params) if self._defined_at else id(operation)
        if key not in self._seen:
            self._seen[key] = (
                operation,
                self._user_gate(operation, level),
            )  # Held, so that its id stays its own.
        return self._seen[key][1]

    def _control_flow(self, operation: ControlFlowOp, level: int) -> _Visited:
        blocks = operation.blocks
        visited = [self.circuit(block, level + 1) for block in blocks]
        renamed = None
        if any(inner.replacement is not None for inner in visited):
            renamed = operation.replace_blocks(
                [inner.instead_of(block) for inner, block in zip(visited, blocks, strict=True)]
            )
        indices = operation.params[0] if isinstance(operation, ForLoopOp) else None
        turns = len(indices) if isinstance(indices, range | tuple | list) else 1
        operations = turns * sum(inner.operations for inner in visited)
        return _Visited(renamed, operations, 1 + max((inner.depth for inner in visited), default=0))

    def _user_gate(self, operation: Instruction, level: int) -> _Visited:
        try:
            if operation.definition is None:
                return _Visited(None, 1, 0)
        except (QiskitError, ArithmeticError, ValueError) as error:  # Files' gates are built on first use.
            place = self._defined_at(operation.name) if self._defined_at else self._name
            raise InputError(
                f"{place}: gate '{operation.name}' cannot be built for the angles {operation.params}: "
                f"{getattr(error, 'message', error)}. Change the call or the definition."
            ) from None
        inner = self.circuit(operation.definition, level + 1)
        reserved = operation.name in reserved_names()
        if inner.replacement is None and (not reserved or means_its_name(operation)):
            return _Visited(None, inner.operations, inner.depth + 1)
        name = f"{operation.name}_user" if reserved else operation.name
        renamed = (
            Gate(name, operation.num_qubits, operation.params, operation.label)
            if isinstance(operation, Gate)
            else Instruction(
                name, operation.num_qubits, operation.num_clbits, operation.params, operation.label
            )
        )
        renamed.definition = inner.instead_of(operation.definition)
        return _Visited(renamed, inner.operations, inner.depth + 1)
