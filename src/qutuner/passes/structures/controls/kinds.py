"""Which operations the steps for controlled gates take whole, and which they look into."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Flag, auto
from functools import reduce
from operator import or_
from typing import Any

from qiskit import QuantumCircuit
from qiskit.circuit import AnnotatedOperation, ControlledGate, Gate, library

from qutuner.circuits.meanings import is_users
from qutuner.circuits.qiskit_internals import instructions_of
from qutuner.circuits.sizes import PLAIN
from qutuner.circuits.vocabulary import STANDARD_GATES
from qutuner.passes.structures.controls.recovery import has_written_out_controls

_ADDERS = (library.HalfAdderGate, library.FullAdderGate, library.ModularAdderGate)
_BUILT_OF_CONTROLS = (
    library.AndGate,
    library.BitFlipOracleGate,
    library.IntegerComparatorGate,
    library.LinearAmplitudeFunctionGate,
    library.MultiplierGate,
    library.OrGate,
    library.PhaseOracleGate,
    library.PiecewiseChebyshevGate,
    library.PiecewiseLinearPauliRotationsGate,
    library.PiecewisePolynomialPauliRotationsGate,
    library.PolynomialPauliRotationsGate,
)
_FEWEST_WRITTEN_OUT = 5  # Qubits of a wrapper that is worth searching for those.


def wide_steps(circuit: QuantumCircuit) -> Iterator[tuple[int, Any, list[int]]]:
    """The position, operation and wires of each instruction that may be or hold a controlled gate."""
    names = circuit.count_ops().keys() - (PLAIN - {"c3sx"})
    for position, step in enumerate(instructions_of(circuit) if names else ()):
        if step.name in names and len(step.qubits) > 2 and not step.clbits and not step.is_control_flow():
            yield position, step.operation, [circuit.find_bit(qubit).index for qubit in step.qubits]


def is_one_qubit_gate(operation: Any) -> bool:
    is_known = operation.name in STANDARD_GATES or isinstance(operation, library.UnitaryGate)
    return isinstance(operation, Gate) and operation.num_qubits == 1 and is_known and not is_users(operation)


def is_adder(operation: Any) -> bool:
    return isinstance(operation, _ADDERS) and not is_users(operation)


class Holding(Flag):
    NOTHING = 0
    WRAPPER = auto()
    CONTROLLED_CIRCUIT = auto()
    ADDER = auto()
    CONTROLLED_GATE = auto()
    WRITTEN_OUT = auto()  # Inside a wrapper.


class Contents:
    """Looks into each wrapper once, however often it is used."""

    def __init__(self) -> None:
        self._seen: dict[int, tuple[Any, Holding]] = {}

    def is_worth_opening(self, operation: Any) -> bool:
        """Whether it wraps gates alone, of which some have controls or are adders."""
        return bool(self._inside(operation))

    def of(self, circuit: QuantumCircuit) -> Holding:
        return reduce(or_, (self._of(operation) for _, operation, _ in wide_steps(circuit)), Holding.NOTHING)

    def _of(self, operation: Any) -> Holding:
        if is_adder(operation):
            return Holding.ADDER
        if not isinstance(operation, AnnotatedOperation | ControlledGate):
            return self._inside(operation)
        base = operation.base_op if isinstance(operation, AnnotatedOperation) else operation.base_gate
        if base is None or operation.num_qubits == base.num_qubits:
            return self._of(base)
        if is_one_qubit_gate(base) and not isinstance(operation, library.MCMTGate):
            return Holding.CONTROLLED_GATE
        return Holding.CONTROLLED_CIRCUIT | Holding.CONTROLLED_GATE | (self._of(base) & Holding.ADDER)

    def _inside(self, operation: Any) -> Holding:
        if isinstance(operation, _BUILT_OF_CONTROLS):
            return ~Holding.NOTHING  # To learn more would take its synthesis.
        if id(operation) not in self._seen:
            body = operation.definition if is_users(operation) else None
            inside = Holding.NOTHING if body is None else self.of(body)
            if body is not None and body.num_qubits >= _FEWEST_WRITTEN_OUT and has_written_out_controls(body):
                inside |= Holding.WRITTEN_OUT | Holding.CONTROLLED_GATE
            is_wrapper = body is not None and inside and _has_only_gates(body)
            self._seen[id(operation)] = operation, inside | Holding.WRAPPER if is_wrapper else Holding.NOTHING
        return self._seen[id(operation)][1]


def _has_only_gates(circuit: QuantumCircuit) -> bool:
    return all(step.is_standard_gate() or is_unitary(step.operation) for step in instructions_of(circuit))


def is_unitary(operation: Any) -> bool:
    if isinstance(operation, AnnotatedOperation):
        return is_unitary(operation.base_op)
    if not is_users(operation):
        return isinstance(operation, Gate)
    return operation.definition is not None and _has_only_gates(operation.definition)
