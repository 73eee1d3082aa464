"""Generated training circuits, of the kinds and sizes that people compile."""

from __future__ import annotations

import math
from collections.abc import Callable
from random import Random

from qiskit import ClassicalRegister, QuantumCircuit, transpile

from qutuner.pipeline.families import algorithms, reversible, variational

# Each builder with its least and greatest width. The dense families stop early, as their cost is quadratic.
BUILDERS: tuple[tuple[Callable[[int, Random], QuantumCircuit], int, int], ...] = (
    (reversible.adder, 4, 127),
    (variational.qaoa, 3, 127),
    (reversible.clifford, 2, 24),
    (algorithms.qft, 2, 32),
    (variational.givens_network, 3, 16),
    (algorithms.swap_test, 3, 127),
    (variational.hardware_efficient, 2, 127),
    (reversible.toffoli_network, 4, 64),
    (variational.pauli_evolution, 2, 20),
    (algorithms.grid_random, 4, 127),
    (variational.ising, 3, 127),
    (reversible.grover, 3, 40),
    (algorithms.w_state, 3, 127),
    (reversible.cnot_network, 3, 24),
    (variational.heisenberg, 2, 127),
    (reversible.multiplier, 9, 40),
    (algorithms.phase_estimation, 3, 24),
    (reversible.bernstein_vazirani, 3, 127),
    (algorithms.quantum_volume, 2, 32),
    (variational.convolutional, 4, 64),
    (algorithms.ghz, 3, 127),
    (reversible.syndrome_extraction, 5, 127),
)
FAMILIES = tuple(build.__name__ for build, _, _ in BUILDERS)

# Files reach a compiler in many gate sets, and the models should answer alike for all of them.
GATE_SETS = (
    None,
    None,
    ["cx", "u"],
    ["cx", "rz", "sx", "x"],
    ["cz", "rx", "ry", "rz", "h"],
    ["cx", "h", "s", "sdg", "t", "tdg", "x", "y", "z", "rx", "ry", "rz"],
    ["cx", "cz", "ccx", "cswap", "h", "s", "sdg", "t", "tdg", "x", "y", "z", "rx", "ry", "rz"],
)


def generate(number: int, *, seed: int, max_qubits: int) -> tuple[str, QuantumCircuit]:
    """Circuit `number` of an endless series that takes the families in turn, with its family's name."""
    build, least, greatest = BUILDERS[number % len(BUILDERS)]
    random = Random(f"{seed}/{number}")
    greatest = max(least, min(greatest, max_qubits))
    width = int(math.exp(random.uniform(math.log(least), math.log(greatest + 1))))
    circuit = build(max(width, least), random)
    if gates := random.choice(GATE_SETS):
        circuit = transpile(circuit, basis_gates=gates, optimization_level=0, qubits_initially_zero=False)
    if random.random() < 0.55:
        measure(circuit, random)
    return build.__name__, circuit


def measure(circuit: QuantumCircuit, random: Random) -> None:
    count = circuit.num_qubits if random.random() < 0.7 else random.randint(1, circuit.num_qubits)
    circuit.add_register(ClassicalRegister(count, "c"))
    if random.random() < 0.3:
        circuit.barrier()
    circuit.measure(range(count), range(count))
