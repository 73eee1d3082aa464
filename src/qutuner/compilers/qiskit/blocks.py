"""Small passes over two-qubit blocks, which let Qiskit's passes act where they otherwise could not."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Qubit
from qiskit.circuit.library import SwapGate, UnitaryGate
from qiskit.converters import circuit_to_dag
from qiskit.dagcircuit import DAGCircuit, DAGOpNode
from qiskit.synthesis import TwoQubitWeylDecomposition, two_qubit_cnot_decompose
from qiskit.transpiler import TransformationPass
from qiskit.transpiler.passes.utils.control_flow import trivial_recurse

_SWAP = SwapGate().to_matrix()
_IDENTITY = np.eye(2)
_CX_COUNTS = {
    "cx": 1,
    "cy": 1,
    "cz": 1,
    "ch": 1,
    "ecr": 1,
    "swap": 3,
    "rccx": 3,
    "ccx": 6,
    "ccz": 6,
    "cswap": 7,
}


def cx_count(name: str, width: int) -> int:
    """How many CX gates a standard gate takes."""
    return _CX_COUNTS.get(name, 2 if width > 1 else 0)


class ShrinkBlocks(TransformationPass):
    """Before routing, rewrites the two-qubit blocks that need fewer CX gates, and touches nothing else."""

    @trivial_recurse
    def run(self, dag: DAGCircuit) -> DAGCircuit:
        for block in dag.collect_2q_runs():
            wide = [node for node in block if node.num_qubits == 2]
            if len(wide) < 2:
                continue
            matrix = _matrix(block, wide[0].qargs)
            if two_qubit_cnot_decompose.num_basis_gates(matrix) < sum(cx_count(n.name, 2) for n in wide):
                _collapse(dag, block, matrix, wide[0].qargs)
        return dag


class RecogniseFinalSwaps(TransformationPass):
    """Restores swap gates that were translated away, where no other wide gate follows on their wires."""

    def run(self, dag: DAGCircuit) -> DAGCircuit:
        last_wide = {
            qubit: node for node in dag.topological_op_nodes() if node.num_qubits > 1 for qubit in node.qargs
        }
        for block in dag.collect_2q_runs():
            wide = [node for node in block if node.num_qubits == 2]
            qubits = wide[0].qargs
            if len(wide) < 3 or any(last_wide[qubit] != wide[-1] for qubit in qubits):
                continue
            matrix = _matrix(block, qubits)
            rest = TwoQubitWeylDecomposition(_SWAP @ matrix, fidelity=None)
            if max(abs(rest.a), abs(rest.b), abs(rest.c)) < 1e-9:
                swapped = QuantumCircuit(2, global_phase=rest.global_phase)
                swapped.unitary(rest.K1r @ rest.K2r, [0])
                swapped.unitary(rest.K1l @ rest.K2l, [1])
                swapped.swap(0, 1)
                dag.substitute_node_with_dag(_collapse(dag, block, matrix, qubits), circuit_to_dag(swapped))
        return dag


def _matrix(block: Sequence[DAGOpNode], qubits: Sequence[Qubit]) -> np.ndarray:
    product = np.eye(4, dtype=complex)
    for node in block:
        gate, on_first = node.matrix, node.qargs[0] == qubits[0]
        if node.num_qubits == 1:
            high, low = (_IDENTITY, gate) if on_first else (gate, _IDENTITY)
            gate = (high[:, None, :, None] * low[None, :, None, :]).reshape(
                4, 4
            )  # np.kron, without its overhead.
        elif not on_first:
            gate = _SWAP @ gate @ _SWAP
        product = gate @ product
    return product


def _collapse(
    dag: DAGCircuit, block: list[DAGOpNode], matrix: np.ndarray, qubits: Sequence[Qubit]
) -> DAGOpNode:
    order = {qubit: index for index, qubit in enumerate(qubits)}
    return dag.replace_block_with_op(block, UnitaryGate(matrix, check_input=False), order, cycle_check=False)
