"""Textbook algorithms and benchmarks, made of the gates of Qiskit's library."""

from __future__ import annotations

import math
from random import Random

from qiskit import QuantumCircuit, quantum_info
from qiskit.circuit import Operation, library
from qiskit.synthesis.linear import random_invertible_binary_matrix


def fourier(width: int, random: Random) -> QuantumCircuit:
    """The transform of a random number."""
    circuit = QuantumCircuit(width)
    circuit.x(random.sample(range(width), width // 2))
    circuit.append(library.QFTGate(width), circuit.qubits)
    return circuit


def phase_estimation(width: int, random: Random) -> QuantumCircuit:
    counting, turns = range(width - 1), random.random()
    circuit = QuantumCircuit(width, len(counting))
    circuit.x(width - 1)
    circuit.h(counting)
    for qubit in counting:
        circuit.cp(math.tau * (turns * 2**qubit % 1), qubit, width - 1)
    circuit.append(library.QFTGate(len(counting)).inverse(), counting)
    circuit.measure(counting, counting)
    return circuit


def grover(width: int, random: Random) -> QuantumCircuit:
    """One or two iterations of the search for one string."""
    oracle = QuantumCircuit(width)
    oracle.h(width - 1)
    oracle.mcx(list(range(width - 1)), width - 1, ctrl_state=random.getrandbits(width - 1))
    oracle.h(width - 1)
    circuit = QuantumCircuit(width)
    circuit.h(range(width))
    for _ in range(random.randint(1, 2)):
        circuit.compose(library.grover_operator(oracle), inplace=True)
    circuit.measure_all()
    return circuit


def adder(width: int, random: Random) -> QuantumCircuit:
    kind, carries = random.choice(
        [(library.FullAdderGate, 2), (library.HalfAdderGate, 1), (library.ModularAdderGate, 0)]
    )
    return _alone(kind((width - carries) // 2))


def multiplier(width: int, random: Random) -> QuantumCircuit:
    return _alone(library.MultiplierGate(width // 4))


def clifford(width: int, random: Random) -> QuantumCircuit:
    return _alone(quantum_info.random_clifford(width, random.getrandbits(32)))


def linear_function(width: int, random: Random) -> QuantumCircuit:
    return _alone(library.LinearFunction(random_invertible_binary_matrix(width, random.getrandbits(32))))


def quantum_volume(width: int, random: Random) -> QuantumCircuit:
    return library.quantum_volume(width, seed=random.getrandbits(32))


def unitary(width: int, random: Random) -> QuantumCircuit:
    return _alone(library.UnitaryGate(quantum_info.random_unitary(2**width, random.getrandbits(32))))


def state(width: int, random: Random) -> QuantumCircuit:
    return _alone(library.StatePreparation(quantum_info.random_statevector(2**width, random.getrandbits(32))))


def _alone(operation: Operation) -> QuantumCircuit:
    circuit = QuantumCircuit(operation.num_qubits)
    circuit.append(operation, circuit.qubits)
    return circuit
