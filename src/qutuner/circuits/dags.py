"""A pass manager's graph as the circuit that its caller wrote."""

from __future__ import annotations

from qiskit import QuantumCircuit
from qiskit.circuit import CircuitInstruction
from qiskit.converters import dag_to_circuit
from qiskit.dagcircuit import DAGCircuit

from qutuner.circuits.qiskit_internals import append_unchecked


def as_written(dag: DAGCircuit) -> QuantumCircuit:
    """With its gates in the order in which they were added, which sways level 3 and every random step."""
    order = {node: f"{place:010}" for place, node in enumerate(dag.op_nodes())}
    circuit = dag_to_circuit(dag.copy_empty_like())
    for node in dag.topological_op_nodes(key=lambda node: order.get(node, "")):
        append_unchecked(circuit, CircuitInstruction(node.op, node.qargs, node.cargs))
    return circuit
