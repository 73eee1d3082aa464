"""One-qubit gates on a Clifford+T device. Qiskit's translation takes several times as many."""

from __future__ import annotations

import heapq
from functools import cache, reduce

import numpy as np
from qiskit import QuantumCircuit
from qiskit.converters import circuit_to_dag
from qiskit.dagcircuit import DAGCircuit
from qiskit.transpiler import Target, TransformationPass

from qutuner.circuits.vocabulary import STANDARD_GATES

_FIXED = ("h", "s", "sdg", "sx", "sxdg", "x", "y", "z", "t", "tdg")
_MOST_T_GATES = 4  # In one word. Each more doubles the table.
_EXACT = 1e-12

Word = tuple[str, ...]


class ShortestWords(TransformationPass):
    """Writes each run of one-qubit gates with the fewest T gates, and then the fewest in all, if it can."""

    def __init__(self, target: Target) -> None:
        super().__init__()
        self._words = _words(tuple(name for name in _FIXED if name in target))

    def run(self, dag: DAGCircuit) -> DAGCircuit:
        for run in dag.collect_1q_runs():
            matrix = reduce(np.matmul, (node.matrix for node in reversed(run)))
            if (known := self._words.get(_key(matrix))) is None:
                continue
            word, product = known
            body = QuantumCircuit(1, global_phase=float(np.angle(np.vdot(product, matrix))))
            if np.abs(np.exp(1j * body.global_phase) * product - matrix).max() > _EXACT:
                continue
            for name in word:
                body.append(STANDARD_GATES[name], [0])
            dag.substitute_node_with_dag(run[0], circuit_to_dag(body))
            for node in run[1:]:
                dag.remove_op_node(node)
        return dag


@cache
def _words(names: Word) -> dict[bytes, tuple[Word, np.ndarray]]:
    letters = {name: STANDARD_GATES[name].to_matrix() for name in names}
    words: dict[bytes, tuple[Word, np.ndarray]] = {}
    queue: list[tuple[int, int, Word, np.ndarray]] = [(0, 0, (), np.eye(2, dtype=complex))]
    while queue:
        t_gates, length, word, product = heapq.heappop(queue)
        if t_gates <= _MOST_T_GATES and words.setdefault(_key(product), (word, product))[0] is word:
            for name, letter in letters.items():
                heapq.heappush(
                    queue, (t_gates + (name[0] == "t"), length + 1, (*word, name), letter @ product)
                )
    return words


def _key(matrix: np.ndarray) -> bytes:
    """The same whatever the global phase."""
    return (np.round(np.outer(matrix, matrix.conj()), 6) + 0j).tobytes()
