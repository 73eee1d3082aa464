"""Qiskit's `GateDirection` panics when it turns a gate round in a circuit or block that has a variable."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from qiskit import QuantumCircuit
from qiskit.converters import circuit_to_dag, dag_to_circuit
from qiskit.dagcircuit import DAGCircuit
from qiskit.passmanager import PassManagerState, Task
from qiskit.transpiler.passes import GateDirection

from qutuner.circuits.loops import bodies


def minding_variables(task: Task) -> Task:
    return _GateByGate(task) if isinstance(task, GateDirection) else task


@dataclass(frozen=True)
class _GateByGate(Task):
    direction: GateDirection

    def execute(
        self, passmanager_ir: DAGCircuit, state: PassManagerState, callback: Any = None
    ) -> tuple[DAGCircuit, PassManagerState]:
        dag = passmanager_ir
        if not any(body.num_vars for body, _ in bodies(dag)):
            return self.direction.execute(dag, state)
        return self._turned(dag, range(dag.num_qubits()), dag.num_qubits()), state

    def _turned(self, dag: DAGCircuit, wires: Sequence[int], width: int) -> DAGCircuit:
        """Qubit `i` of the graph is the device's `wires[i]`."""
        for node in dag.op_nodes(include_directives=False):
            on = [wires[dag.find_bit(qubit).index] for qubit in node.qargs]
            if node.is_control_flow():
                blocks = (self._turned(circuit_to_dag(block), on, width) for block in node.op.blocks)
                dag.substitute_node(node, node.op.replace_blocks(list(map(dag_to_circuit, blocks))))
            elif len(on) == 2:
                alone = QuantumCircuit(width)
                alone.append(node.op, on)
                turned = self.direction.run(circuit_to_dag(alone))
                pair = [alone.qubits[wire] for wire in on]
                turned.remove_qubits(*(qubit for qubit in alone.qubits if qubit not in pair))
                dag.substitute_node_with_dag(node, turned, wires=pair)
        return dag
