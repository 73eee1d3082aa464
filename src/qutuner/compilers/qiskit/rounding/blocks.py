"""How far Qiskit's two-qubit synthesis would move each block.

It takes a block for one of a simpler class if that costs an infidelity of 1e-9 at most, and has no setting
that stops it.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import pi, sqrt

import numpy as np
from numpy.typing import NDArray
from qiskit import QiskitError
from qiskit.dagcircuit import DAGCircuit, DAGOpNode
from qiskit.quantum_info import Operator

Block = Sequence[DAGOpNode]
Matrices = NDArray[np.complex128]

_REACH = sqrt(1.25e-9)  # That infidelity, as a length in the Weyl chamber.
_TIE = 2e-8  # Within this, a circuit of fewer gates has the same fidelity in floating point.
_NOISE = 1e-13
_EXACT = frozenset({"cx", "cy", "cz", "ecr", "swap"})
_MAGIC = np.array([[1, 1j, 0, 0], [0, 0, 1j, 1], [0, 0, 1j, -1], [1, -1j, 0, 0]]) / sqrt(2)
_EXCHANGED = np.ix_([0, 2, 1, 3], [0, 2, 1, 3])


def rounded_blocks(dag: DAGCircuit) -> list[tuple[float, Block]]:
    """The runs of gates on one pair that synthesis would move, each with the distance."""
    return _moved([core for run in dag.collect_2q_runs() if (core := _core(run))])


def rounded_unitaries(dag: DAGCircuit) -> list[tuple[float, Block]]:
    """The same for the two-qubit gates that are given as matrices."""
    return _moved([[node] for node in dag.named_nodes("unitary") if node.num_qubits == 2])


def _core(run: Block) -> Block:
    """From the first entangler to the last, which decides the distance. Nothing if that must be 0."""
    wide = [place for place, node in enumerate(run) if node.num_qubits == 2]
    is_exact = not wide or (len(wide) == 1 and run[wide[0]].name in _EXACT)
    return () if is_exact else run[wide[0] : wide[-1] + 1]


def _moved(blocks: list[Block]) -> list[tuple[float, Block]]:
    if not blocks:
        return []
    distances = _distances(_weyl_coordinates(_products(blocks)))
    return [(float(distances[index]), blocks[index]) for index in np.flatnonzero(distances > _NOISE)]


def _products(blocks: list[Block]) -> Matrices:
    """Each block's matrix. All blocks are multiplied out together, a gate at a time."""
    gates: dict[tuple[int, bool], tuple[list[int], list[Matrices]]] = {
        (width, is_first): ([], []) for width in (1, 2) for is_first in (True, False)
    }
    count = 0
    for block in blocks:
        first = block[0].qargs[0]
        for node in block:
            qubits = node.qargs
            places, matrices = gates[len(qubits), qubits[0] == first]
            places.append(count)
            matrices.append(_matrix(node) if (matrix := node.matrix) is None else matrix)
            count += 1
    factors = np.zeros((count, 4, 4), complex)
    for (width, is_first), (places, matrices) in gates.items():
        if places:
            wide = np.array(matrices) if width == 2 else np.kron(np.eye(2), np.array(matrices))
            factors[places] = wide if is_first else wide[:, _EXCHANGED[0], _EXCHANGED[1]]
    lengths = np.array([len(block) for block in blocks])
    starts = np.cumsum(lengths) - lengths
    products = factors[starts]
    for position in range(1, lengths.max()):
        going = np.flatnonzero(lengths > position)
        products[going] = factors[starts[going] + position] @ products[going]
    return products


def _matrix(node: DAGOpNode) -> Matrices:
    """Of a gate that has only a definition. An opaque one cannot be synthesised, so any matrix will do."""
    try:
        return Operator(node.op).data
    except QiskitError:
        return np.eye(2**node.num_qubits, dtype=complex)


def _weyl_coordinates(matrices: Matrices) -> NDArray[np.float64]:
    """For each, pi/4 >= a >= b >= c >= 0. The sign of c is left out, as no distance depends on it."""
    special = _MAGIC.conj().T @ matrices @ _MAGIC / np.linalg.det(matrices)[:, None, None] ** 0.25
    phases = -np.angle(np.linalg.eigvals(special.mT @ special))[:, :3] / 2
    coordinates = (phases - phases.sum(axis=1, keepdims=True)) / 2 % (pi / 2)
    return -np.sort(-np.minimum(coordinates, pi / 2 - coordinates), axis=1)


def _distances(points: NDArray[np.float64]) -> NDArray[np.float64]:
    a, b, c = points.T
    zero, edge, mean = np.zeros_like(a), np.full_like(a, pi / 4), (a + b + c) / 3
    # In the order in which Qiskit tries them.
    classes = [
        (zero, zero, zero),
        (edge, edge, edge),
        (mean, mean, mean),
        (a, zero, zero),
        (edge, edge, c),
        ((a + b) / 2, (a + b) / 2, c),
        (a, (b + c) / 2, (b + c) / 2),
    ]
    gaps = np.array(classes) - points.T
    near = np.linalg.norm(gaps, axis=1) <= _REACH
    snapped = np.select(list(near), list(np.abs(gaps).sum(axis=1)))
    return snapped + sum(np.where(gap < _TIE, gap, 0) for gap in (c, pi / 4 - a))
