"""`OpenWrappers`: brings the controlled gates and adders inside other gates to the surface."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from qiskit import QuantumCircuit
from qiskit.circuit import AnnotatedOperation, InverseModifier

from qutuner.circuits.certificate import Substitution
from qutuner.circuits.controlled import as_controlled
from qutuner.circuits.meanings import meaning_of
from qutuner.circuits.qiskit_internals import instructions_of
from qutuner.passes.entry import PassContext
from qutuner.passes.structures.controls.kinds import Contents, is_one_qubit_gate, wide_steps


def find_wrappers(context: PassContext, circuit: QuantumCircuit) -> Iterator[Substitution]:
    contents = Contents()
    built: dict[int, tuple[Any, QuantumCircuit | None]] = {}
    for position, operation, wires in wide_steps(circuit):
        if id(operation) not in built:
            out = QuantumCircuit(len(wires))
            is_opened = _open(operation, range(len(wires)), 1, out, contents)
            built[id(operation)] = operation, out if is_opened else None
        if (opened := built[id(operation)][1]) is not None:
            yield Substitution([position], wires, opened)


def _open(operation: Any, wires: Sequence[int], sign: int, out: QuantumCircuit, contents: Contents) -> bool:
    """Adds what the operation holds, or with a negative sign the inverse of that, if it is worth opening."""
    states, base, power, _ = as_controlled(operation)
    if states or not contents.is_worth_opening(base) or (body := meaning_of(base)) is None:
        return False
    sign *= -1 if power < 0 else 1
    out.global_phase += sign * abs(power) * body.global_phase
    for step in list(instructions_of(body))[::sign] * abs(power):
        on = [wires[body.find_bit(qubit).index] for qubit in step.qubits]
        if step.is_standard_gate() or not _open(step.operation, on, sign, out, contents):
            out.append(step.operation if sign > 0 else _inverse(step.operation), on, copy=False)
    return True


def _inverse(operation: Any) -> Any:
    if is_one_qubit_gate(operation) or operation.name in ("cx", "cz", "ccx"):
        return operation.inverse()
    return AnnotatedOperation(operation, InverseModifier())
