"""How the checker reads an operation that is not a standard gate."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from qiskit import QiskitError, QuantumCircuit
from qiskit.circuit import AnnotatedOperation

from qutuner.circuits.meanings import meaning_of
from qutuner.verify.classical import Unsupported


def definition_of(operation: Any) -> QuantumCircuit:
    """The operation in simpler ones, with its global phase. `measure_2` gives a measurement."""
    try:
        meaning = meaning_of(operation)
    except QiskitError as error:
        raise Unsupported(f"the operation '{operation.name}': {error.message}") from None
    if meaning is None:
        raise Unsupported(f"the instruction '{operation.name}', which has no definition, matrix or rule")
    return meaning


def among_wires(operation: AnnotatedOperation, wires: Sequence[int], width: int) -> QuantumCircuit:
    """The same for an annotated operation in a circuit, whose other wires it may borrow in any state."""
    circuit = QuantumCircuit(width)
    circuit.append(operation, wires)
    return definition_of(AnnotatedOperation(circuit.to_instruction(), []))
