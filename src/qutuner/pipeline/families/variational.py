"""Simulation and variational circuits. Each builder takes a width that it does not exceed."""

from __future__ import annotations

import math
from itertools import combinations, pairwise
from random import Random

from qiskit import QuantumCircuit

from qutuner.pipeline.families.algorithms import angle, grid_edges


def qaoa(width: int, random: Random) -> QuantumCircuit:
    circuit = QuantumCircuit(width)
    edges = _graph(
        random.choice(["ring", "grid", "sparse", "complete" if width <= 12 else "sparse"]), width, random
    )
    circuit.h(range(width))
    for _ in range(random.choice([1, 1, 2, 3])):
        cost, mixer = angle(random), angle(random)
        for edge in edges:
            circuit.rzz(cost, *edge)
        circuit.rx(mixer, range(width))
    return circuit


def ising(width: int, random: Random) -> QuantumCircuit:
    return _trotter(width, random, ("rzz",))


def heisenberg(width: int, random: Random) -> QuantumCircuit:
    return _trotter(width, random, random.choice([("rxx", "ryy"), ("rxx", "ryy", "rzz")]))


def pauli_evolution(width: int, random: Random) -> QuantumCircuit:
    """Rotations about random Pauli strings, or the excitations of a Jordan-Wigner chemistry ansatz."""
    circuit = QuantumCircuit(width)
    if width >= 4 and random.random() < 0.5:
        circuit.x(range(width // 2))
        for _ in range(random.randint(1, 4)):
            ends = sorted(random.sample(range(width), random.choice([2, 4])))
            between = {
                q: "Z" for low, high in zip(ends[::2], ends[1::2], strict=True) for q in range(low, high)
            }
            for letters in ("XY", "YX") if len(ends) == 2 else ("XXXY", "XXYX", "YXYY", "XYYY"):
                _rotate_about(circuit, between | dict(zip(ends, letters, strict=True)), angle(random))
    else:
        for _ in range(random.randint(width, 3 * width)):
            support = random.sample(range(width), random.randint(2, min(width, 5)))
            _rotate_about(circuit, {qubit: random.choice("XYZ") for qubit in support}, angle(random))
    return circuit


def givens_network(width: int, random: Random) -> QuantumCircuit:
    """A change of orbital basis, whose rotations take two CX each or two square roots of iSWAP."""
    circuit = QuantumCircuit(width)
    filled = width // 2
    native = random.random() < 0.5
    circuit.x(range(filled))
    for orbital in reversed(range(filled)):
        for low in range(orbital, orbital + width - filled):
            turn = angle(random)
            if not native:
                circuit.cx(low, low + 1)
                circuit.cry(turn, low + 1, low)
                circuit.cx(low, low + 1)
                continue
            for sign in (1, -1):
                circuit.rxx(sign * math.pi / 4, low, low + 1)
                circuit.ryy(sign * math.pi / 4, low, low + 1)
                circuit.rz(turn if sign > 0 else math.pi, low)
    return circuit


def hardware_efficient(width: int, random: Random) -> QuantumCircuit:
    circuit = QuantumCircuit(width)
    edges = _graph(
        random.choice(["line", "ring", "bricks", "complete" if width <= 12 else "line"]), width, random
    )
    entangle = random.choice([circuit.cx, circuit.cx, circuit.cz])
    rotations = random.choice([[circuit.ry], [circuit.ry, circuit.rz]])
    for layer in range(random.randint(2, 5)):
        for edge in edges if layer else ():
            entangle(*edge)
        for qubit in range(width):
            for rotate in rotations:
                rotate(angle(random), qubit)
    return circuit


def convolutional(width: int, random: Random) -> QuantumCircuit:
    """Two-qubit filters on neighbours, then pooling that halves the qubits in use, until one is left."""
    circuit = QuantumCircuit(width)
    live = list(range(width))
    while len(live) > 1:
        for first, second in _graph("bricks", len(live), random):
            for entangle in (circuit.rxx, circuit.ryy, circuit.rzz):
                entangle(angle(random), live[first], live[second])
            circuit.ry(angle(random), [live[first], live[second]])
        for kept, dropped in zip(live[::2], live[1::2], strict=False):
            circuit.crx(angle(random), dropped, kept)
        live = live[::2]
    return circuit


def _trotter(width: int, random: Random, couplings: tuple[str, ...]) -> QuantumCircuit:
    circuit = QuantumCircuit(width)
    edges = _graph(random.choice(["bricks", "bricks", "line", "ring", "grid"]), width, random)
    strength, field = angle(random) / 4, angle(random) / 4
    circuit.x(range(0, width, 2))
    for _ in range(random.randint(1, 4 if width < 20 else 2)):
        for edge in edges:
            for name in couplings:
                getattr(circuit, name)(strength, *edge)
        (circuit.rx if len(couplings) == 1 else circuit.rz)(field, range(width))
    return circuit


def _graph(shape: str, width: int, random: Random) -> list[tuple[int, int]]:
    line = list(pairwise(range(width)))
    if shape == "sparse":
        return sorted(
            random.sample(list(combinations(range(width), 2)), min(width * 3 // 2, math.comb(width, 2)))
        )
    return {
        "line": line,
        "ring": [*line, (width - 1, 0)],
        "bricks": line[::2] + line[1::2],
        "grid": grid_edges(width),
        "complete": list(combinations(range(width), 2)),
    }[shape]


def _rotate_about(circuit: QuantumCircuit, paulis: dict[int, str], turn: float) -> None:
    gather = QuantumCircuit(circuit.num_qubits)
    for qubit, letter in sorted(paulis.items()):
        if letter == "X":
            gather.h(qubit)
        elif letter == "Y":
            gather.rx(math.pi / 2, qubit)
    for pair in pairwise(sorted(paulis)):
        gather.cx(*pair)
    circuit.compose(gather, inplace=True)
    circuit.rz(turn, max(paulis))
    circuit.compose(gather.inverse(), inplace=True)
