"""What is rounded inside a loop is lost again on every turn."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from qiskit.circuit import ForLoopOp, Operation, WhileLoopOp
from qiskit.converters import circuit_to_dag
from qiskit.dagcircuit import DAGCircuit

WHILE_TURNS = 1000  # What a loop of unknown length counts for.


def turns_of(operation: Operation) -> int:
    if isinstance(operation, ForLoopOp) and isinstance(operation.params[0], Sequence):
        return len(operation.params[0])
    return WHILE_TURNS if isinstance(operation, ForLoopOp | WhileLoopOp) else 1


def bodies(dag: DAGCircuit, turns: int = 1) -> Iterator[tuple[DAGCircuit, int]]:
    """The circuit and each of its blocks, with how often it runs."""
    yield dag, turns
    for node in dag.control_flow_op_nodes():
        for block in node.op.blocks:
            yield from bodies(circuit_to_dag(block, copy_operations=False), turns * turns_of(node.op))
