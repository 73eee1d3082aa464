"""Keeps routing right in loops with `break` or `continue`.

Qiskit undoes a block's swaps at its end, which a jump skips. So the gates between jumps are routed in boxes.
"""

from __future__ import annotations

from itertools import groupby

from qiskit import QuantumCircuit
from qiskit.circuit import BoxOp, CircuitInstruction
from qiskit.converters import circuit_to_dag
from qiskit.dagcircuit import DAGCircuit
from qiskit.passmanager import FlowControllerLinear, Task
from qiskit.transpiler import TransformationPass

from qutuner.circuits.vocabulary import JUMPS

_LABEL = "qutuner between jumps"


def minding_jumps(routing: Task, dag: DAGCircuit) -> Task:
    if JUMPS.isdisjoint(dag.count_ops()):
        return routing
    return FlowControllerLinear([_InBlocks(boxing=True), routing, _InBlocks(boxing=False)])


class _InBlocks(TransformationPass):
    def __init__(self, boxing: bool) -> None:
        super().__init__()
        self._change = _boxed if boxing else _unboxed

    def run(self, dag: DAGCircuit) -> DAGCircuit:
        for node in dag.control_flow_op_nodes():
            dag.substitute_node(node, node.op.replace_blocks([self._change(b) for b in node.op.blocks]))
        return dag


def _jumps(block: QuantumCircuit) -> bool:
    return not JUMPS.isdisjoint(circuit_to_dag(block, copy_operations=False).count_ops())


def _with_blocks(step: CircuitInstruction, blocks: list[QuantumCircuit]) -> CircuitInstruction:
    return CircuitInstruction(step.operation.replace_blocks(blocks), step.qubits, step.clbits)


def _boxed(block: QuantumCircuit) -> QuantumCircuit:
    if not _jumps(block):
        return block
    result = block.copy_empty_like()
    for is_gate, run in groupby(block.data, lambda step: step.is_standard_gate()):
        if is_gate:
            body = QuantumCircuit.from_instructions(run, qubits=block.qubits)
            result.append(BoxOp(body, label=_LABEL), block.qubits)
            continue
        for step in run:
            inner = [_boxed(each) for each in step.operation.blocks] if step.is_control_flow() else []
            result.append(_with_blocks(step, inner) if inner else step)
    return result


def _unboxed(block: QuantumCircuit) -> QuantumCircuit:
    result = block.copy_empty_like()
    for step in block.data:
        if step.name == "box" and step.label == _LABEL:
            # `compose` panics on a body from which routing has removed idle qubits.
            outer = dict(zip(step.operation.body.qubits, step.qubits, strict=True))
            for gate in step.operation.body.data:
                result.append(gate.replace(qubits=[outer[qubit] for qubit in gate.qubits]))
            result.global_phase += step.operation.body.global_phase
        elif step.is_control_flow():
            result.append(_with_blocks(step, [_unboxed(each) for each in step.operation.blocks]))
        else:
            result.append(step)
    return result
