"""An operation as controls and a whole power around a simpler one, for the compilers and the checker."""

from __future__ import annotations

from typing import Any, NamedTuple

from qiskit.circuit import AnnotatedOperation, ControlledGate, ControlModifier, PowerModifier, library

from qutuner.circuits.meanings import is_users, meaning_of
from qutuner.circuits.user_gates import reserved_names


class Controlled(NamedTuple):
    """The first qubits are controls that must have these `states`. The others fall into `copies` groups."""

    states: tuple[bool, ...]
    base: Any
    power: int = 1
    copies: int = 1


def as_controlled(operation: Any) -> Controlled:
    """With no control and the operation itself as the base, if it is nothing of the kind."""
    outer = _outermost(operation)
    if outer is None:
        return Controlled((), operation)
    inner = as_controlled(outer.base)
    return Controlled(
        outer.states + inner.states, inner.base, outer.power * inner.power, outer.copies * inner.copies
    )


def _outermost(operation: Any) -> Controlled | None:
    if isinstance(operation, AnnotatedOperation):
        return _annotated(operation)
    if not isinstance(operation, ControlledGate) or isinstance(operation, library.CUGate):
        return None
    states, base = _bits(operation.ctrl_state, operation.num_ctrl_qubits), operation.base_gate
    if isinstance(operation, library.MCMTGate):
        is_plain = not is_users(operation) and _is_unambiguous(base)
        return Controlled(states, base, copies=operation.num_target_qubits) if is_plain else None
    if base is None or operation.num_qubits != len(states) + base.num_qubits:
        return None
    return Controlled(states, base) if not is_users(operation) or _is_as_built(operation) else None


def _annotated(operation: AnnotatedOperation) -> Controlled | None:
    states: tuple[bool, ...] = ()
    power = 1
    for modifier in operation.modifiers:
        if isinstance(modifier, ControlModifier):
            states = _bits(modifier.ctrl_state, modifier.num_ctrl_qubits) + states
        elif not isinstance(modifier, PowerModifier):
            power = -power
        elif float(modifier.power).is_integer():
            power *= int(modifier.power)
        else:
            return None
    return Controlled(states, operation.base_op, power)


def _is_as_built(gate: ControlledGate) -> bool:
    """Its definition is what counts, and that may have a phase or values that its base gate lacks."""
    base = gate.base_gate
    if (isinstance(base, library.UGate) and len(base.params) > 3) or not _is_unambiguous(base):
        return False
    built = base.control(gate.num_ctrl_qubits, ctrl_state=gate.ctrl_state, annotated=False)
    return built.definition == gate.definition


def _is_unambiguous(operation: Any) -> bool:
    """Qiskit controls a user's gate by its name if it knows that, and pays no heed to its matrix."""
    if isinstance(operation, AnnotatedOperation):
        return _is_unambiguous(operation.base_op)
    if not is_users(operation):
        return True
    body = operation.definition
    if meaning_of(operation) is not body or body is None or operation.name in reserved_names():
        return False
    return all(step.is_standard_gate() or _is_unambiguous(step.operation) for step in body.data)


def _bits(number: int, count: int) -> tuple[bool, ...]:
    return tuple(bool(number >> place & 1) for place in range(count))
