"""Qiskit goes by an instruction's name, so a user's own `swap` or `qft` needs another."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from qiskit import QiskitError, QuantumCircuit
from qiskit.circuit import (
    CONTROL_FLOW_OP_NAMES,
    AnnotatedOperation,
    ControlFlowOp,
    Gate,
    Instruction,
    Operation,
    ParameterExpression,
)
from qiskit.quantum_info import Operator

from qutuner.circuits.limits import require_nesting, require_operations
from qutuner.circuits.meanings import is_users, meaning_of
from qutuner.circuits.qiskit_internals import instructions_of
from qutuner.circuits.readout import is_readout
from qutuner.circuits.sizes import turns_of
from qutuner.circuits.vocabulary import KNOWN_GATES, STANDARD_GATES
from qutuner.errors import InputError

_OTHER_RESERVED_NAMES = ("barrier", "delay", "global_phase", "measure", "reset", "store", "unitary")
_PROBES = 3


class _Visited(NamedTuple):
    replacement: Any  # None where nothing had to change.
    operations: int
    depth: int
    phase: float = 0.0  # What the replacement lacks, for the circuit around it to take on.

    def instead_of(self, original: Any) -> Any:
        return original if self.replacement is None else self.replacement


def with_safe_names(
    circuit: QuantumCircuit, name: str, *, defined_at: Callable[[str], str] | None = None
) -> QuantumCircuit:
    """The circuit itself if no gate is misnamed, else a copy. Refuses one past the limits.

    `defined_at` gives the place of a gate's definition, for a file in which each name has only one.
    """
    return _Renamer(name, defined_at).circuit(circuit, 0).instead_of(circuit)


def defined_as(operation: Instruction, name: str, definition: QuantumCircuit) -> Instruction:
    """A plain instruction in the operation's place, which Qiskit can take only by this definition."""
    angles = [angle for angle in operation.params if isinstance(angle, int | float | ParameterExpression)]
    plain = (
        Gate(name, operation.num_qubits, angles, operation.label)
        if isinstance(operation, Gate)
        else Instruction(name, operation.num_qubits, operation.num_clbits, angles, operation.label)
    )
    plain.definition = definition
    return plain


def probe_angles(count: int) -> list[list[float]]:
    """Generic angles, of both signs and past a full turn. Gates that agree on them agree everywhere."""
    return np.random.default_rng(0).uniform(-9, 9, (_PROBES if count else 1, count)).tolist()


def means_its_name(operation: Instruction) -> bool:
    """Whether the definition is, up to global phase, the gate that Qiskit knows by this name."""
    return _phases_over_known(operation) is not None


def _phases_over_known(operation: Instruction) -> list[float] | None:
    """By what phase the definition leads that gate, at each probe of its parameters. None if they differ."""
    known = KNOWN_GATES.get(operation.name)
    shape = (len(operation.params), operation.num_qubits, operation.num_clbits)
    if known is None or shape != (known.num_params, known.num_qubits, 0):
        return None
    phases = []
    standard = QuantumCircuit(known.num_qubits)
    try:
        own = operation.definition  # A file's gate may have none at these angles.
        standard.append(known.constructor(*operation.params), standard.qubits)
        if "barrier" in own.count_ops():
            return None
        symbols = sorted({*own.parameters, *standard.parameters}, key=str)
        for angles in probe_angles(len(symbols)):
            values = dict(zip(symbols, angles, strict=True))
            first, second = (Operator(c.assign_parameters(values, strict=False)) for c in (own, standard))
            if not first.equiv(second, rtol=0, atol=1e-9):
                return None
            phases.append(float(np.angle(np.vdot(second.data, first.data))))
    except (QiskitError, TypeError, ValueError, ArithmeticError):
        return None
    return phases


@cache
def reserved_names() -> frozenset[str]:
    from qiskit.transpiler.passes.synthesis.plugin import HighLevelSynthesisPluginManager

    plugins = HighLevelSynthesisPluginManager().plugins_by_op
    return frozenset({*STANDARD_GATES, *CONTROL_FLOW_OP_NAMES, *_OTHER_RESERVED_NAMES, *plugins})


class _Renamer:
    def __init__(self, name: str, defined_at: Callable[[str], str] | None) -> None:
        self._name = name
        self._defined_at = defined_at
        self._seen: dict[Any, tuple[Operation, _Visited]] = {}

    def circuit(self, circuit: QuantumCircuit, level: int) -> _Visited:
        require_nesting(self._name, level)
        operations, depth, phase, changes = len(circuit.data), 0, 0.0, {}
        require_operations(self._name, operations)
        for index, step in enumerate(instructions_of(circuit)):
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
            phase += inner.phase
            if inner.replacement is not None:
                changes[index] = step.replace(operation=inner.replacement)
        if not changes:
            return _Visited(None, operations, depth)
        renamed = circuit.copy_empty_like()
        renamed.global_phase += phase
        for index, step in enumerate(circuit.data):
            renamed.append(changes.get(index, step), copy=False)
        return _Visited(renamed, operations, depth)

    def _remembered(self, operation: Any, level: int) -> _Visited:
        if isinstance(operation, ControlFlowOp):
            return self._control_flow(operation, level)
        if isinstance(operation, AnnotatedOperation):
            base = self._remembered(operation.base_op, level + 1)
            if base.phase:  # Under a control, the phase has to stay with the gate.
                own = operation.base_op
                base = base._replace(replacement=defined_as(own, f"{own.name}_user", own.definition))
            renamed = base.replacement and AnnotatedOperation(base.replacement, operation.modifiers)
            return _Visited(renamed, base.operations, base.depth + 1)
        if not is_users(operation):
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
        operations = turns_of(operation) * sum(inner.operations for inner in visited)
        return _Visited(renamed, operations, 1 + max((inner.depth for inner in visited), default=0))

    def _undefined(self, operation: Instruction, level: int) -> _Visited:
        """Under a standard name it is that gate, unless its shape or its matrix says otherwise."""
        if operation.name not in STANDARD_GATES:
            return _Visited(None, 1, 0)
        if (meaning := meaning_of(operation)) is None:
            raise InputError(
                f"{self._name}: gate '{operation.name}' is opaque, and does not have the qubits and angles "
                "of Qiskit's gate of that name. Give it a definition."
            )
        if operation.name in meaning.count_ops():
            return _Visited(meaning.data[0].operation, 1, 0)
        return self._user_gate(defined_as(operation, operation.name, meaning), level)

    def _user_gate(self, operation: Instruction, level: int) -> _Visited:
        try:
            definition = operation.definition
        except (QiskitError, ArithmeticError, ValueError) as error:  # Files' gates are built on first use.
            place = self._defined_at(operation.name) if self._defined_at else self._name
            raise InputError(
                f"{place}: gate '{operation.name}' cannot be built for the angles {operation.params}: "
                f"{getattr(error, 'message', error)}. Change the call or the definition."
            ) from None
        if definition is None:
            return self._undefined(operation, level)
        inner = self.circuit(definition, level + 1)
        name = operation.name
        if name in reserved_names():
            phases = _phases_over_known(operation)
            if phases is not None and np.allclose(phases, 0, rtol=0, atol=1e-9):
                return _Visited(None, inner.operations, inner.depth + 1)
            if phases is not None and np.allclose(phases, phases[0], rtol=0, atol=1e-9):
                known = KNOWN_GATES[name].constructor(*operation.params)
                return _Visited(known, inner.operations, inner.depth + 1, phases[0])
            name = f"{name}_user"
        elif is_readout(name):
            name = f"user_{name}"
        elif inner.replacement is None:
            return _Visited(None, inner.operations, inner.depth + 1)
        renamed = defined_as(operation, name, inner.instead_of(definition))
        return _Visited(renamed, inner.operations, inner.depth + 1)
