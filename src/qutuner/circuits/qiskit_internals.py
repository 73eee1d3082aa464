"""Every use of a private name of Qiskit's, so that a new release of Qiskit can break only this file."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from qiskit import QuantumCircuit
from qiskit._accelerate.converters import dag_to_circuit
from qiskit.circuit import CircuitInstruction, EquivalenceLibrary, Instruction
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.dagcircuit import DAGCircuit
from qiskit.transpiler import TranspileLayout

_STANDARD = {name: gate._standard_gate for name, gate in get_standard_gate_name_mapping().items()}
STANDARD_CODES = {name: int(gate) for name, gate in _STANDARD.items() if gate is not None}  # As `QkGate`.


def append_unchecked(circuit: QuantumCircuit, step: CircuitInstruction) -> None:
    """For distinct wires that the circuit has, outside any `with` block. `append` checks at every gate."""
    circuit._append(step)


def standard_instruction(name: str, qubits: Sequence[Any], angles: Sequence[Any]) -> CircuitInstruction:
    """A standard gate, with no Python object made for it."""
    return CircuitInstruction.from_standard(_STANDARD[name], qubits, list(angles))


def instructions_of(circuit: QuantumCircuit) -> Sequence[CircuitInstruction]:
    """For reading only. Iterating over `circuit.data` runs Python code for each instruction."""
    return circuit._data


def circuit_sharing(dag: DAGCircuit) -> QuantumCircuit:
    """With the graph's own operations. The public converter adds each qubit of a device in Python."""
    circuit = QuantumCircuit.from_circuit_data(dag_to_circuit(dag, False), name=dag.name)
    circuit.metadata = dag.metadata or {}
    return circuit


def set_layout(circuit: QuantumCircuit, layout: TranspileLayout | None) -> None:
    circuit._layout = layout


def copy_schedule(scheduled: QuantumCircuit, copy: QuantumCircuit) -> None:
    """For a copy with the same instructions in the same order."""
    copy._op_start_times = scheduled._op_start_times
    copy._duration, copy._unit = scheduled._duration, scheduled._unit


def stored_definition(operation: Any) -> QuantumCircuit | None:
    """The definition if there is one already. Asking for `definition` would synthesise it."""
    return getattr(operation, "_definition", None)


def defining_module(kind: type[Instruction]) -> str:
    """The module of the class that works out this class's definitions."""
    return kind._define.__module__


def rules_under(library: EquivalenceLibrary, key: Any) -> list[Any]:
    """The rules with their own parameters, which `get_entry` would replace."""
    return library._get_equivalences(key)
