"""What an operation that is not a standard gate does. The compilers and the checker both go by this.

It is what level 3 makes of the operation, which is not always its `definition`.
"""

from __future__ import annotations

import copy
import math
from functools import cache
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import AnnotatedOperation, Gate, Instruction, library
from qiskit.circuit.library.standard_gates.equivalence_library import StandardEquivalenceLibrary
from qiskit.quantum_info import Clifford, Operator
from qiskit.synthesis import multiplier_cumulative_h18, synth_clifford_full, synth_permutation_basic
from qiskit.transpiler.passes import HighLevelSynthesis

from qutuner.circuits.equivalences import equivalent_circuits
from qutuner.circuits.matrices import exact_circuit
from qutuner.circuits.qiskit_internals import defining_module
from qutuner.circuits.readout import is_measurement, is_readout, is_reset
from qutuner.circuits.vocabulary import STANDARD_GATES

_MAX_QUBITS_TO_ALIGN = 4


def meaning_of(operation: Any) -> QuantumCircuit | None:
    """The operation in simpler ones, global phase included. None if it is opaque."""
    return _meaning(operation, frozenset())


def is_users(operation: Any) -> bool:
    """Library classes vouch for their names. Plain gates, and classes that define themselves, do not."""
    if not isinstance(operation, Instruction):
        return False
    kind = operation.base_class
    if defining_module(kind).startswith("qiskit.circuit.library."):
        return False
    generic = ("qiskit.circuit.gate", "qiskit.circuit.instruction", "qiskit.circuit.controlledgate")
    return kind.__module__ in generic or not kind.__module__.startswith(
        ("qiskit.circuit.", "qiskit_ibm_runtime.", "qiskit_aer.")
    )


def is_named_readout(operation: Any) -> bool:
    """Whether it is a measurement or reset that a device knows by name, such as `measure_2`."""
    return (
        is_readout(operation.name)
        and (operation.num_qubits, operation.num_clbits) == (1, int(is_measurement(operation.name)))
        and operation.definition is None
        and not hasattr(operation, "__array__")
    )


def holding(operation: Any) -> QuantumCircuit:
    circuit = QuantumCircuit(operation.num_qubits, operation.num_clbits)
    circuit.append(operation, circuit.qubits, circuit.clbits, copy=False)
    return circuit


def _meaning(operation: Any, explaining: frozenset[str]) -> QuantumCircuit | None:
    if isinstance(operation, AnnotatedOperation):
        return _synthesis()(holding(operation))
    if isinstance(operation, Clifford):
        return synth_clifford_full(operation)  # Which gives it a global phase.
    if not isinstance(operation, Instruction):
        return None
    if not is_users(operation) and (special := _library_meaning(operation)) is not None:
        return special
    if (definition := _definition(operation)) is not None:
        return definition
    if is_named_readout(operation):
        return _readout(operation.name)
    if (matrix := _matrix(operation)) is not None:
        return holding(library.UnitaryGate(matrix, check_input=False))
    standard = STANDARD_GATES.get(operation.name)
    if standard is not None and _shape(standard) == _shape(operation):
        return holding(standard.base_class(*operation.params))
    if operation.name == "xslow" and _shape(operation) == (0, 1, 0):
        return holding(library.XGate())
    return _by_rule(operation, explaining | {operation.name})


def _shape(operation: Instruction) -> tuple[int, int, int]:
    return len(operation.params), operation.num_qubits, operation.num_clbits


@cache
def _synthesis() -> HighLevelSynthesis:
    basis = [name for name, gate in STANDARD_GATES.items() if gate.num_qubits <= 3]
    return HighLevelSynthesis(
        basis_gates=[*basis, "global_phase"],
        equivalence_library=StandardEquivalenceLibrary,
        qubits_initially_zero=False,
    )


def _library_meaning(operation: Instruction) -> QuantumCircuit | None:
    if isinstance(operation, library.MultiplierGate):
        # Its definition agrees with this only while the result register is zero.
        return multiplier_cumulative_h18(operation.num_state_qubits, operation.num_result_qubits)
    if isinstance(operation, library.UnitaryGate) and operation.num_qubits == 2:
        return exact_circuit(operation.to_matrix())
    if isinstance(operation, library.PermutationGate):
        return synth_permutation_basic(operation.pattern)
    if isinstance(operation, library.WeightedSumGate):
        return _weighted_sum(operation)
    if isinstance(operation, library.IntegerComparatorGate):
        return _comparator(operation)
    return None


def _definition(operation: Instruction) -> QuantumCircuit | None:
    if not is_users(operation):
        return copy.copy(operation).definition  # Asking stores it on the gate, which every worker is sent.
    definition = operation.definition
    if definition is None or operation.num_qubits > _MAX_QUBITS_TO_ALIGN:
        return definition
    if (matrix := _matrix(operation)) is None:
        return definition
    # A gate that also has a matrix has that matrix's global phase, as it does in `Operator`.
    overlap = np.vdot(Operator(definition).data, matrix) / len(matrix)
    if abs(overlap - 1) < 1e-9 or abs(overlap) < 1 - 1e-9:
        return definition
    aligned = definition.copy()
    aligned.global_phase += float(np.angle(overlap))
    return aligned


def _matrix(operation: Instruction) -> np.ndarray | None:
    if not isinstance(operation, Gate) or operation.is_parameterized():
        return None
    has_matrix = hasattr(operation, "__array__") or type(operation).to_matrix is not Gate.to_matrix
    return operation.to_matrix() if has_matrix else None


def _readout(name: str) -> QuantumCircuit:
    circuit = QuantumCircuit(1, int(is_measurement(name)))
    if is_measurement(name):
        circuit.measure(0, 0)
    if is_reset(name):
        circuit.reset(0)
    return circuit


def _by_rule(operation: Instruction, explaining: frozenset[str]) -> QuantumCircuit | None:
    """Rules run in circles, so each is followed down to gates that need none."""
    for circuit in equivalent_circuits(operation):
        explained = circuit.copy_empty_like()
        for step in circuit.data:
            if step.is_standard_gate():
                explained.append(step)
            elif step.name in explaining or (inner := _meaning(step.operation, explaining)) is None:
                break
            else:
                explained.compose(inner, step.qubits, inplace=True)
        else:
            return explained
    return None


def _weighted_sum(gate: library.WeightedSumGate) -> QuantumCircuit:
    """Qiskit's needs clean ancillas. This one adds the same weights in the Fourier basis, with none."""
    circuit = QuantumCircuit(gate.num_qubits)
    total = circuit.qubits[gate.num_state_qubits :]
    circuit.append(fourier := library.QFTGate(len(total)), total)
    for qubit, weight in enumerate(gate.params):
        for place, target in enumerate(total):
            period = 2 ** (len(total) - place)
            if int(weight) % period:
                circuit.cp(math.tau * (int(weight) % period / period), qubit, target)
    circuit.append(fourier.inverse(), total)
    return circuit


def _comparator(gate: library.IntegerComparatorGate) -> QuantumCircuit:
    """Qiskit's definition has a gate for each accepted number. This has one for each bit of the bound."""
    width, bound = gate.num_qubits - 1, math.ceil(gate.value)
    circuit = QuantumCircuit(gate.num_qubits)
    if gate.geq != (bound >= 2**width):
        circuit.x(width)
    for place in range(width if 0 < bound < 2**width else 0):
        if bound >> place & 1:  # A smaller number first differs from the bound at one of its ones.
            circuit.mcx(list(range(place, width)), width, ctrl_state=bound >> place ^ 1)
    return circuit
