"""Ways to keep a pass from rounding particular two-qubit blocks."""

from __future__ import annotations

from qiskit.circuit import Instruction, Operation
from qiskit.converters import circuit_to_dag
from qiskit.dagcircuit import DAGCircuit
from qiskit.transpiler.passes.utils.control_flow import map_blocks

from qutuner.circuits.matrices import exact_circuit
from qutuner.compilers.qiskit.rounding.blocks import rounded_blocks, rounded_unitaries

_HIDDEN = "qutuner_hidden"


def hide_blocks(dag: DAGCircuit, cutoff: float, hidden: list[Operation]) -> DAGCircuit:
    """Make opaque the entanglers of each block that would move by `cutoff` or more."""
    for distance, block in rounded_blocks(dag):
        for node in block if distance >= cutoff else ():
            if node.num_qubits == 2:
                hidden.append(node.op)
                dag.substitute_node(node, Instruction(_HIDDEN, 2, 0, [], label=str(len(hidden) - 1)))
    for node in dag.control_flow_op_nodes():
        dag.substitute_node(node, map_blocks(lambda body: hide_blocks(body, cutoff, hidden), node.op))
    return dag


def reveal(dag: DAGCircuit, hidden: list[Operation]) -> DAGCircuit:
    for node in dag.named_nodes(_HIDDEN):
        dag.substitute_node(node, hidden[int(node.label)])
    for node in dag.control_flow_op_nodes():
        dag.substitute_node(node, map_blocks(lambda body: reveal(body, hidden), node.op))
    return dag


def expand_unitaries(dag: DAGCircuit, cutoff: float) -> DAGCircuit:
    """Write out exactly each two-qubit matrix that would move by `cutoff` or more."""
    for distance, (node,) in rounded_unitaries(dag):
        if distance >= cutoff:
            dag.substitute_node_with_dag(node, circuit_to_dag(exact_circuit(node.matrix)))
    for node in dag.control_flow_op_nodes():
        dag.substitute_node(node, map_blocks(lambda body: expand_unitaries(body, cutoff), node.op))
    return dag
