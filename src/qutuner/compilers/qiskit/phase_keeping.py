"""A cover for Qiskit's passes that drop the global phase, as all do that go through a `Clifford`."""

from __future__ import annotations

from collections.abc import Sequence
from copy import deepcopy
from math import sqrt
from typing import Any

from qiskit import QuantumCircuit
from qiskit.converters import dag_to_circuit
from qiskit.dagcircuit import DAGCircuit
from qiskit.passmanager import FlowControllerLinear, PassManagerState, Task
from qiskit.transpiler.passes import HighLevelSynthesis

from qutuner.circuits.readout import hides_phase
from qutuner.compilers.qiskit.rounding import guarded
from qutuner.ir.phase import phase_between


class KeepingPhase(Task):
    """Runs passes that move no qubit, and puts the phase back. Where it cannot, it changes nothing."""

    def __init__(self, passes: Sequence[Task]) -> None:
        self._passes = guarded(
            FlowControllerLinear([*passes, HighLevelSynthesis(qubits_initially_zero=False)])
        )

    def execute(
        self, passmanager_ir: DAGCircuit, state: PassManagerState, callback: Any = None
    ) -> tuple[DAGCircuit, PassManagerState]:
        before = passmanager_ir
        after, state = self._passes.execute(deepcopy(before), state)
        if hides_phase(before.count_ops()):
            return after, state
        if before.control_flow_op_nodes() or (phase := phase_between(*_gates_of(before, after))) is None:
            return before, state
        after.global_phase += phase
        return after, state


def _gates_of(*dags: DAGCircuit) -> list[QuantumCircuit]:
    """On the wires in use, with arbitrary values for parameters. The passes leave those gates as they are."""
    circuits = [dag_to_circuit(dag, copy_operations=False) for dag in dags]
    values = {parameter: sqrt(index + 2) % 1 for index, parameter in enumerate(circuits[0].parameters)}
    bound = [circuit.assign_parameters(values, strict=False) for circuit in circuits]
    gates = [[step for step in circuit.data if step.name not in ("barrier", "delay")] for circuit in bound]
    used = list(dict.fromkeys(qubit for steps in gates for step in steps for qubit in step.qubits))
    return [
        QuantumCircuit.from_instructions(steps, qubits=used, global_phase=circuit.global_phase)
        for steps, circuit in zip(gates, bound, strict=True)
    ]
