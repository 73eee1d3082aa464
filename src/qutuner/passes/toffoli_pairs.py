"""Relative-phase Toffolis for compute/uncompute pairs."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

from qiskit.circuit import Qubit
from qiskit.circuit.library import CXGate, RCCXGate
from qiskit.dagcircuit import DAGCircuit, DAGOpNode
from qiskit.transpiler import TransformationPass

# What a wire holds along one path through the circuit, as the XOR of numbered unknowns. Number 0 is "one".
Value = frozenset[int]
ONE: Value = frozenset({0})
# A longer sum is forgotten, which keeps the pass linear.
MAX_TERMS = 64
DIAGONAL = frozenset("id z s sdg t tdg rz p u1 cz cs csdg cp cu1 crz rzz ccz".split())  # noqa: SIM905


class PairToffolis(TransformationPass):
    """Halves the cost of two Toffolis when the second provably sees the values that the first left.

    A relative-phase Toffoli adds a phase that depends only on the values of its three qubits, and a second
    one takes it off again. What happens in between does not matter, so adders and nested controls qualify.
    """

    def run(self, dag: DAGCircuit) -> DAGCircuit:
        if dag.count_ops(recurse=False).keys().isdisjoint({"ccx", "cswap"}):
            return dag
        nodes = list(dag.topological_op_nodes())
        paired = dict(_Values(dag).pairs(nodes))
        out = dag.copy_empty_like()
        for index, node in enumerate(nodes):
            if index not in paired:
                out.apply_operation_back(node.op, node.qargs, node.cargs, check=False)
                continue
            toffoli = [(RCCXGate(), paired[index])]
            around = [(CXGate(), node.qargs[:0:-1])] if node.name == "cswap" else []
            for gate, qubits in around + toffoli + around:
                out.apply_operation_back(gate, qubits, check=False)
        return out


class _Values:
    def __init__(self, dag: DAGCircuit) -> None:
        self._unknowns = count(1)
        self._values = {qubit: self._unknown() for qubit in dag.qubits}
        self._products: dict[frozenset[Value], Value] = {}
        self._waiting: dict[tuple[Value, Value, Value], tuple[int, tuple[Qubit, ...]]] = {}

    def pairs(self, nodes: list[DAGOpNode]) -> Iterator[tuple[int, tuple[Qubit, ...]]]:
        """Each paired node's position, with its qubits in the order that matches its partner's."""
        for index, node in enumerate(nodes):
            qubits = node.qargs
            match node.name if node.is_standard_gate() or node.name == "barrier" else None:
                case "x":
                    self._flip(qubits[0], ONE)
                case "cx":
                    self._flip(qubits[1], self._values[qubits[0]])
                case "swap":
                    self._values.update(zip(qubits, [self._values[q] for q in qubits[::-1]], strict=True))
                case "ccx":
                    yield from self._toffoli(index, *qubits)
                case "cswap":
                    self._flip(qubits[1], self._values[qubits[2]])
                    yield from self._toffoli(index, *qubits)
                    self._flip(qubits[1], self._values[qubits[2]])
                case "barrier":
                    self._waiting.clear()  # The state at a barrier must not carry a stray phase.
                case name if name not in DIAGONAL:
                    self._values.update((qubit, self._unknown()) for qubit in qubits)

    def _toffoli(
        self, index: int, a: Qubit, b: Qubit, target: Qubit
    ) -> Iterator[tuple[int, tuple[Qubit, ...]]]:
        first, second, before = (self._values[qubit] for qubit in (a, b, target))
        self._flip(target, self._products.setdefault(frozenset({first, second}), self._unknown()))
        for key, qubits in (
            ((first, second, before), (a, b, target)),
            ((second, first, before), (b, a, target)),
        ):
            if key in self._waiting:
                yield self._waiting.pop(key)
                yield index, qubits
                return
        self._waiting[first, second, self._values[target]] = (index, (a, b, target))

    def _flip(self, qubit: Qubit, by: Value) -> None:
        value = self._values[qubit] ^ by
        self._values[qubit] = value if len(value) <= MAX_TERMS else self._unknown()

    def _unknown(self) -> Value:
        return frozenset({next(self._unknowns)})
