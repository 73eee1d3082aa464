"""What a compiled circuit owes to its source's free parameters."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from qiskit import QuantumCircuit
from qiskit.circuit import Parameter, ParameterExpression
from qiskit.circuit.library import RZGate
from qiskit.converters import circuit_to_dag, dag_to_circuit
from qiskit.dagcircuit import DAGCircuit, DAGOpNode
from qiskit.transpiler import Target, TransformationPass
from qiskit.transpiler.passes.utils.control_flow import trivial_recurse

from qutuner.circuits.parameters import parameters_on_gates

_TERMS_IN_A_SUM = 64  # Qiskit copies an expression with each addition.


@dataclass(frozen=True)
class FreeAngles:
    """The parameters that must stay on gates, and the free angles that may stay in bounded ones."""

    parameters: frozenset[Parameter] = frozenset()
    written: frozenset[tuple[str, str]] = frozenset()

    @classmethod
    def of(cls, circuit: QuantumCircuit) -> FreeAngles:
        return cls(parameters_on_gates(circuit))

    def allowing(self, dag: DAGCircuit, target: Target) -> FreeAngles:
        """With the bounded gates of a circuit that is still as the user, or level 3, wrote it."""
        if not self.parameters or not target.has_angle_bounds():
            return self
        return replace(self, written=self.written | {_key(node) for node in _free_bounded(dag, target)})

    def has_strays(self, dag: DAGCircuit, target: Target) -> bool:
        """Whether a pass has put another angle in a bounded gate, which the user's values may not fit."""
        if not self.parameters or not target.has_angle_bounds():
            return False
        return any(_key(node) not in self.written for node in _free_bounded(dag, target))

    def lost(self, dag: DAGCircuit) -> list[Parameter]:
        if not self.parameters:
            return []
        kept = parameters_on_gates(dag_to_circuit(dag, copy_operations=False))
        return sorted(self.parameters - kept, key=str)


class ExpandStrayAngles(TransformationPass):
    """Writes each bounded gate whose free angle the user did not write with fixed entanglers."""

    def __init__(self, angles: FreeAngles, target: Target) -> None:
        super().__init__()
        self._angles = angles
        self._target = target

    @trivial_recurse
    def run(self, dag: DAGCircuit) -> DAGCircuit:
        for node in dag.op_nodes():
            if _is_free_bounded(node, self._target) and _key(node) not in self._angles.written:
                dag.substitute_node_with_dag(node, circuit_to_dag(node.op.definition))
        return dag


class CarryParameters(TransformationPass):
    """Puts parameters whose gates were all removed on Z rotations that have no effect.

    IBM's primitives drop the global phase, and then refuse values for a parameter that is on no gate.
    """

    def __init__(self, parameters: list[Parameter], wire: int) -> None:
        super().__init__()
        self._wire = wire
        self._parameters = parameters

    def run(self, dag: DAGCircuit) -> DAGCircuit:
        rest = iter(self._parameters)
        sums: list[ParameterExpression] = []
        while terms := list(islice(rest, _TERMS_IN_A_SUM)):
            sums.append(sum(terms[1:], terms[0]))
        if measurements := dag.named_nodes("measure"):
            body = QuantumCircuit(1, 1)
            for angle in sums:
                body.rz(angle, 0)
            body.append(measurements[-1].op, [0], [0])
            dag.substitute_node_with_dag(measurements[-1], circuit_to_dag(body))
            return dag
        qubit = dag.qubits[self._wire]
        for angle in sums:
            dag.apply_operation_front(RZGate(angle), [qubit])
            dag.apply_operation_front(RZGate(-angle), [qubit])
        return dag


def _key(node: DAGOpNode) -> tuple[str, str]:
    return node.name, ", ".join(map(str, node.params))


def _is_free_bounded(node: DAGOpNode, target: Target) -> bool:
    return node.name in target and target.gate_has_angle_bounds(node.name) and node.is_parameterized()


def _free_bounded(dag: DAGCircuit, target: Target) -> Iterator[DAGOpNode]:
    for node in dag.op_nodes():
        if node.is_control_flow():
            for block in node.op.blocks:
                yield from _free_bounded(circuit_to_dag(block, copy_operations=False), target)
        elif _is_free_bounded(node, target):
            yield node
