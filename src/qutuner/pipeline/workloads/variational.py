"""Circuits for optimisation and machine learning."""

from __future__ import annotations

from itertools import combinations
from random import Random

import rustworkx
from qiskit import QuantumCircuit
from qiskit.circuit import library
from qiskit.quantum_info import SparsePauliOp

from qutuner.pipeline.families.algorithms import angle


def qaoa_sparse(width: int, random: Random) -> QuantumCircuit:
    """A maximum cut of a 3-regular graph, with free angles."""
    width -= width % 2
    edges = sorted(rustworkx.random_regular_graph(width, 3, seed=random.getrandbits(32)).edge_list())
    cost = SparsePauliOp.from_sparse_list([("ZZ", edge, 1.0) for edge in edges], width)
    circuit = library.qaoa_ansatz(cost, reps=random.randint(1, 3))
    circuit.measure_all()
    return circuit


def qaoa_dense(width: int, random: Random) -> QuantumCircuit:
    """A quadratic problem with a weight on every variable and every pair, with its angles bound."""
    supports = [*combinations(range(width), 1), *combinations(range(width), 2)]
    terms = [("Z" * len(support), support, random.gauss(0, 1)) for support in supports]
    circuit = library.qaoa_ansatz(SparsePauliOp.from_sparse_list(terms, width), reps=random.randint(1, 2))
    circuit.measure_all()
    return _bound(circuit, random)


def feature_map(width: int, random: Random) -> QuantumCircuit:
    """One data point, with every pair of its features entangled."""
    return _bound(library.zz_feature_map(width, reps=random.randint(1, 2)), random)


def ring_ansatz(width: int, random: Random) -> QuantumCircuit:
    return library.efficient_su2(width, entanglement="circular", reps=random.randint(2, 4))


def dense_ansatz(width: int, random: Random) -> QuantumCircuit:
    entangler = random.choice(["cx", "cz"])
    return library.n_local(width, "ry", entangler, entanglement="full", reps=random.randint(2, 3))


def _bound(circuit: QuantumCircuit, random: Random) -> QuantumCircuit:
    return circuit.assign_parameters([angle(random) for _ in circuit.parameters])
