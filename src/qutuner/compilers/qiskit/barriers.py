"""Stops Qiskit's synthesis from taking a qubit for a clean ancilla across a barrier."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from qiskit import QuantumCircuit
from qiskit.converters import circuit_to_dag
from qiskit.dagcircuit import DAGCircuit
from qiskit.passmanager import PassManagerState, Task
from qiskit.transpiler.passes import HighLevelSynthesis

from qutuner.circuits.sizes import PLAIN
from qutuner.compilers.qiskit.rounding import WITHHELD

_LABEL = "qutuner unknown state"


def forgetting_at_barriers(task: Task) -> Task:
    return _Forgetting(task) if isinstance(task, HighLevelSynthesis) else task


@dataclass(frozen=True)
class _Forgetting(Task):
    """It takes a qubit for |0> until a gate touches it, so a marked gate precedes each barrier meanwhile."""

    synthesis: HighLevelSynthesis

    def execute(
        self, passmanager_ir: DAGCircuit, state: PassManagerState, callback: Any = None
    ) -> tuple[DAGCircuit, PassManagerState]:
        dag, names = passmanager_ir, passmanager_ir.count_ops().keys()
        knows_zeros = self.synthesis.qubits_initially_zero or not names.isdisjoint({"reset", "initialize"})
        if not knows_zeros or "barrier" not in names or names <= PLAIN:
            return self.synthesis.execute(dag, state)
        for node in dag.named_nodes("barrier"):
            marked = QuantumCircuit(node.num_qubits)
            marked.x(marked.qubits, label=_LABEL)
            marked.append(node.op, marked.qubits)
            dag.substitute_node_with_dag(node, circuit_to_dag(marked))
        dag, state = self.synthesis.execute(dag, state)
        for node in dag.named_nodes("x"):
            if node.label == _LABEL:
                dag.remove_op_node(node)
        state.property_set[WITHHELD] = state.property_set[WITHHELD] or "it relies on a state across a barrier"
        return dag, state
