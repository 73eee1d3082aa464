"""Makes a circuit mean on the server what it means in the caller's process.

QPY rebuilds a gate from its class's name and its parameters. That fails for many of Qiskit's own gates, and
gives another gate for some: an inverted `StatePreparation` comes back uninverted. Nor does the server have
the equivalence rules of the caller's providers.
"""

from __future__ import annotations

from typing import Any

from qiskit import QuantumCircuit
from qiskit.circuit import (
    AnnotatedOperation,
    Barrier,
    BreakLoopOp,
    ContinueLoopOp,
    ControlFlowOp,
    ControlledGate,
    Gate,
    Instruction,
    SessionEquivalenceLibrary,
    Store,
    library,
)
from qiskit.quantum_info import Clifford
from qiskit.synthesis import LieTrotter, SuzukiTrotter
from qiskit.transpiler import PassManager
from qiskit.transpiler.passes import BasisTranslator, HighLevelSynthesis

from qutuner.errors import InputError

_STANDARD = library.get_standard_gate_name_mapping()
_BASIS = [*_STANDARD, "unitary"]
_KEPT_BY_QPY = {
    *(operation.base_class for operation in _STANDARD.values()),
    *(Barrier, BreakLoopOp, Clifford, ContinueLoopOp, Store),
    *(library.LinearFunction, library.MCPhaseGate, library.MCXGate),
    *(library.PermutationGate, library.QFTGate, library.UnitaryGate),
}


def portable(circuit: QuantumCircuit) -> QuantumCircuit:
    """The circuit with each operation that QPY would change or refuse written out in simpler ones."""
    if _all_survive(circuit):
        return circuit
    result = circuit.copy_empty_like()
    for step in circuit.data:
        if step.is_standard_gate() or _survives(step.operation):
            result.append(step, copy=False)
        elif step.is_control_flow():
            blocks = [portable(block) for block in step.operation.blocks]
            result.append(step.operation.replace_blocks(blocks), step.qubits, step.clbits, copy=False)
        else:
            result.compose(_written_out(step.operation), step.qubits, step.clbits, inplace=True)
    return result


def _all_survive(circuit: QuantumCircuit) -> bool:
    return all(step.is_standard_gate() or _survives(step.operation) for step in circuit.data)


def _survives(operation: Any) -> bool:
    kind = _class_of(operation)
    if kind in _KEPT_BY_QPY:
        return True
    if isinstance(operation, ControlFlowOp):
        return all(map(_all_survive, operation.blocks))
    if kind is AnnotatedOperation:
        return _survives(operation.base_op)
    if kind is library.PauliEvolutionGate:
        formula = operation.synthesis
        plain = type(formula) in (LieTrotter, SuzukiTrotter)
        return plain and formula.preserve_order and formula.atomic_evolution is None
    if _has_rule(operation) or _is_qiskits(operation):
        return False
    if operation.definition is None:
        return not hasattr(operation, "__array__")  # An opaque one may be the device's own.
    if kind is ControlledGate:
        return _survives(operation.base_gate) and _all_survive(operation.definition)
    return kind in (Gate, Instruction) and _all_survive(operation.definition)


def _written_out(operation: Any) -> QuantumCircuit:
    alone = QuantumCircuit(operation.num_qubits, operation.num_clbits)
    if not (_has_rule(operation) or _is_qiskits(operation)):
        if operation.definition is not None:
            return portable(operation.definition)
        alone.unitary(operation.to_matrix(), alone.qubits)
        return alone
    # As the compiler would do it, since a gate's synthesis can differ from its definition.
    alone.append(operation, alone.qubits, alone.clbits, copy=False)
    rules = SessionEquivalenceLibrary
    synthesis = HighLevelSynthesis(equivalence_library=rules, basis_gates=_BASIS, qubits_initially_zero=False)
    try:
        return PassManager([synthesis, BasisTranslator(rules, _BASIS)]).run(alone)
    except Exception as error:  # A gate's synthesis can raise anything.
        raise InputError(
            f"'{operation.name}' cannot be sent to the server: {str(error).rstrip('.')}. "
            "Write it in standard gates."
        ) from error


def _class_of(operation: Any) -> type:
    return getattr(operation, "base_class", type(operation))


def _is_qiskits(operation: Any) -> bool:
    kind = _class_of(operation)
    return kind not in (ControlledGate, Gate, Instruction) and kind.__module__.startswith("qiskit.")


def _has_rule(operation: Any) -> bool:
    return isinstance(operation, Instruction) and SessionEquivalenceLibrary.has_entry(operation)
