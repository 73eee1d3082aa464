"""Matrices that Qiskit synthesises where no guard can see: wide ones, and those inside other gates."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from qiskit import QuantumCircuit
from qiskit.circuit import AnnotatedOperation, ControlFlowOp, PowerModifier, library
from qiskit.synthesis import MatrixExponential

from qutuner.circuits.loops import turns_of
from qutuner.circuits.matrices import exact_circuit, synthesis_error
from qutuner.circuits.meanings import is_users
from qutuner.circuits.sizes import PLAIN
from qutuner.circuits.user_gates import defined_as

_NEGLIGIBLE = 1e-9


def matrix_rounding(circuit: QuantumCircuit, in_gate: bool = False) -> float:
    """How far the synthesis of these matrices will move the circuit, in all."""
    return sum(_rounding(operation, in_gate) for _, operation in _unusual(circuit))


def with_exact_matrices(circuit: QuantumCircuit, in_gate: bool = False) -> QuantumCircuit:
    result = circuit.copy()
    for index, operation in _unusual(circuit):
        if _rounding(operation, in_gate) > _NEGLIGIBLE:
            result.data[index] = circuit.data[index].replace(
                operation=_exact(operation, in_gate), params=None
            )
    return result


def _unusual(circuit: QuantumCircuit) -> Iterator[tuple[int, Any]]:
    if not PLAIN.issuperset(circuit.count_ops()):
        yield from ((i, step.operation) for i, step in enumerate(circuit.data) if step.name not in PLAIN)


def _body(operation: Any) -> QuantumCircuit | None:
    """The definition, of a gate that can have a matrix inside it."""
    is_exponential = isinstance(getattr(operation, "synthesis", None), MatrixExponential)
    holds_matrix = is_users(operation) or is_exponential or isinstance(operation, library.HamiltonianGate)
    return operation.definition if holds_matrix else None


def _rounding(operation: Any, in_gate: bool) -> float:
    if isinstance(operation, library.UnitaryGate):
        return synthesis_error(operation.to_matrix()) if operation.num_qubits > (1 if in_gate else 2) else 0.0
    if isinstance(operation, ControlFlowOp):
        return turns_of(operation) * sum(matrix_rounding(block, in_gate) for block in operation.blocks)
    if isinstance(operation, AnnotatedOperation):
        distance = _rounding(operation.base_op, True)
        for modifier in operation.modifiers:
            distance *= abs(modifier.power) if isinstance(modifier, PowerModifier) else 1
        return distance
    return 0.0 if (body := _body(operation)) is None else matrix_rounding(body, True)


def _exact(operation: Any, in_gate: bool) -> Any:
    if isinstance(operation, library.UnitaryGate):
        return defined_as(operation, "unitary_exact", exact_circuit(operation.to_matrix()))
    if isinstance(operation, ControlFlowOp):
        return operation.replace_blocks([with_exact_matrices(block, in_gate) for block in operation.blocks])
    if isinstance(operation, AnnotatedOperation):
        return AnnotatedOperation(_exact(operation.base_op, True), operation.modifiers)
    return defined_as(operation, f"{operation.name}_exact", with_exact_matrices(operation.definition, True))
