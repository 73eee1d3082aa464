"""Fourier circuits, state preparation and benchmarks. Each builder takes a width that it does not exceed."""

from __future__ import annotations

import math
from random import Random

from qiskit import QuantumCircuit
from qiskit.synthesis import synth_qft_full


def angle(random: Random) -> float:
    return round(random.uniform(-math.pi, math.pi), 6)


def qft(width: int, random: Random) -> QuantumCircuit:
    circuit = QuantumCircuit(width)
    for qubit in random.sample(range(width), random.randrange(width)):
        circuit.x(qubit)
    transform = synth_qft_full(
        width,
        do_swaps=random.random() < 0.5,
        approximation_degree=random.choice([0, 0, width // 2]),
        inverse=random.random() < 0.5,
    )
    return circuit.compose(transform)


def phase_estimation(width: int, random: Random) -> QuantumCircuit:
    circuit = QuantumCircuit(width)
    counting = range(width - 1)
    phase, rotate = angle(random), random.choice([circuit.cp, circuit.cry])
    circuit.x(width - 1)
    circuit.h(counting)
    for qubit in counting:
        for _ in range(2**qubit if width < 6 else 1):
            rotate(phase if width < 6 else phase * 2**qubit % math.tau, qubit, width - 1)
    return circuit.compose(synth_qft_full(width - 1, inverse=True), counting)


def swap_test(width: int, random: Random) -> QuantumCircuit:
    """The overlap of two product states, or of two entangled ones."""
    size = (width - 1) // 2
    circuit = QuantumCircuit(2 * size + 1)
    entangled = random.random() < 0.5
    for qubit in range(1, 2 * size + 1):
        circuit.ry(angle(random), qubit)
        if entangled and (qubit - 1) % size:
            circuit.rzz(angle(random), qubit - 1, qubit)
            circuit.cry(angle(random), qubit - 1, qubit)
    circuit.h(0)
    for qubit in range(1, size + 1):
        circuit.cswap(0, qubit, qubit + size)
    circuit.h(0)
    return circuit


def ghz(width: int, random: Random) -> QuantumCircuit:
    circuit = QuantumCircuit(width)
    shape = random.choice(["line", "star", "tree"])
    circuit.h(0)
    for qubit in range(1, width):
        circuit.cx({"line": qubit - 1, "star": 0, "tree": qubit // 2}[shape], qubit)
    return circuit


def w_state(width: int, random: Random) -> QuantumCircuit:
    circuit = QuantumCircuit(width)
    two_sweeps = random.random() < 0.5
    circuit.x(0)
    for qubit in range(1, width):
        turn = math.acos((width - qubit + 1) ** -0.5)
        if two_sweeps:
            circuit.ry(-turn, qubit)
            circuit.cz(qubit - 1, qubit)
            circuit.ry(turn, qubit)
        else:
            circuit.cry(2 * turn, qubit - 1, qubit)
            circuit.cx(qubit, qubit - 1)
    for qubit in range(1, width if two_sweeps else 0):
        circuit.cx(qubit, qubit - 1)
    return circuit


def quantum_volume(width: int, random: Random) -> QuantumCircuit:
    circuit = QuantumCircuit(width)
    for _ in range(min(width, random.randint(4, 12))):
        order = random.sample(range(width), width)
        for pair in zip(order[::2], order[1::2], strict=False):
            for step in range(4):
                if step:
                    circuit.cx(*pair)
                for qubit in pair:
                    circuit.u(angle(random), angle(random), angle(random), qubit)
    return circuit


def grid_edges(width: int) -> list[tuple[int, int]]:
    """The couplers of the squarest grid, filled row by row."""
    side = math.isqrt(width)
    across = [(qubit, qubit + 1) for qubit in range(width - 1) if (qubit + 1) % side]
    return across + [(qubit, qubit + side) for qubit in range(width - side)]


def grid_random(width: int, random: Random) -> QuantumCircuit:
    """Layers of CZ on a grid, with random T and square-root gates between them."""
    circuit = QuantumCircuit(width)
    circuit.h(range(width))
    edges = grid_edges(width)
    for _ in range(random.randint(4, 12)):
        free = set(range(width))
        for pair in random.sample(edges, -(-len(edges) // 6)):
            if free.issuperset(pair):
                free.difference_update(pair)
                circuit.cz(*pair)
        for qubit in sorted(free):
            rotate, turn = random.choice([(circuit.rx, 2), (circuit.ry, 2), (circuit.p, 4)])
            rotate(math.pi / turn, qubit)
    return circuit
