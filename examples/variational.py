"""Tune a parameterised circuit once, then estimate an energy at many parameter values."""

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.primitives import StatevectorEstimator
from qiskit.quantum_info import SparsePauliOp
from qiskit_ibm_runtime.fake_provider import FakeLagosV2

import qutuner

# One QAOA layer for a weighted maximum cut on five vertices.
EDGES = {(0, 1): 1.0, (0, 2): 0.5, (0, 4): 2.0, (1, 2): 1.5, (1, 3): 0.7, (2, 4): 1.2, (3, 4): 0.9}
hamiltonian = SparsePauliOp.from_sparse_list([("ZZ", edge, weight) for edge, weight in EDGES.items()], 5)

beta, gamma = Parameter("beta"), Parameter("gamma")
ansatz = QuantumCircuit(5)
ansatz.h(ansatz.qubits)
for edge, weight in EDGES.items():
    ansatz.rzz(2 * weight * gamma, *edge)
ansatz.rx(2 * beta, ansatz.qubits)

# It is a whole program and not a building block, so passes may assume that it starts from zero.
result = qutuner.tune(ansatz, FakeLagosV2(), max_evaluations=12, qubits_initially_zero=True)
print(f"Two-qubit gates: {result.baseline_cost.two_qubit} at level 3, {result.cost.two_qubit} tuned")

# Routing moves the qubits, so the observable has to follow them.
observable = hamiltonian.apply_layout(result.circuit.layout)
values = {(beta, gamma): np.random.default_rng(0).uniform(-1, 1, (20, 2))}
tuned, original = (
    StatevectorEstimator().run([(result.circuit, observable, values), (ansatz, hamiltonian, values)]).result()
)
print(f"Lowest energy: {tuned.data.evs.min():.6f} tuned, {original.data.evs.min():.6f} original")
