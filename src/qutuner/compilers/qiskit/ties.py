"""Makes Qiskit's placement repeatable: it orders equally busy uncoupled qubits by a random hash."""

from __future__ import annotations

from collections import defaultdict

from qiskit.circuit import Qubit
from qiskit.dagcircuit import DAGCircuit
from qiskit.passmanager import FlowControllerLinear, Task
from qiskit.transpiler import AnalysisPass, Layout
from qiskit.transpiler.passes import VF2Layout, VF2PostLayout


def settling_ties(task: Task) -> Task:
    if not isinstance(task, VF2Layout | VF2PostLayout) or task.strict_direction:
        return task
    return FlowControllerLinear(
        [task, _SettleTies("layout" if isinstance(task, VF2Layout) else "post_layout")]
    )


class _SettleTies(AnalysisPass):
    def __init__(self, key: str) -> None:
        super().__init__()
        self._key = key

    def run(self, dag: DAGCircuit) -> None:
        if (layout := self.property_set[self._key]) is None:
            return
        places = dict(layout.get_virtual_bits())
        tied: defaultdict[int | None, list[Qubit]] = defaultdict(list)
        for qubit in dag.qubits:
            tied[_gates_if_uncoupled(dag, qubit) if qubit in places else None].append(qubit)
        tied.pop(None, None)
        for qubits in tied.values():
            places.update(zip(qubits, sorted(places[qubit] for qubit in qubits), strict=True))
        settled = self.property_set[self._key] = Layout(places)
        for register in dag.qregs.values():
            settled.add_register(register)


def _gates_if_uncoupled(dag: DAGCircuit, qubit: Qubit) -> int | None:
    gates = 0
    for node in dag.nodes_on_wire(qubit, only_ops=True):
        if not node.is_directive():
            if node.num_qubits > 1:
                return None
            gates += 1
    return gates
