"""Trotter steps of random sums of Paulis, shaped like the problems that people encode on qubits."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import combinations, product
from random import Random

from qiskit import QuantumCircuit
from qiskit.circuit.library import PauliEvolutionGate
from qiskit.quantum_info import SparsePauliOp
from qiskit.synthesis import LieTrotter

from qutuner.pipeline.families.algorithms import grid_edges

Term = tuple[str, Sequence[int]]


def spin_graph(width: int, random: Random) -> QuantumCircuit:
    """Ising or Heisenberg couplings on a chain, a lattice or a random graph, perhaps in a field."""
    pairs = list(combinations(range(width), 2))
    edges = random.choice(
        [
            [(site, (site + 1) % width) for site in range(width - random.randrange(2))],
            list(grid_edges(width)),
            sorted(random.sample(pairs, min(len(pairs), int(width * random.uniform(1, 3))))),
            sorted(random.sample(pairs, min(len(pairs), int(width * random.uniform(3, 12))))),
        ]
    )
    paulis = random.choice([["ZZ"], ["ZZ"], ["XX", "YY"], ["XX", "YY", "ZZ"]])
    field = [(pauli, [site]) for pauli in random.choice(["", "X", "Z"]) for site in range(width)]
    return _step([*((pauli, edge) for edge in edges for pauli in paulis), *field], width, random)


def clauses(width: int, random: Random) -> QuantumCircuit:
    """The cost of a satisfiability problem: each clause gives a Z on every subset of its variables."""
    size = random.choice([3, 3, 4])
    chosen = [sorted(random.sample(range(width), size)) for _ in range(int(width * random.uniform(0.7, 4)))]
    parts = {part for clause in chosen for count in range(size) for part in combinations(clause, count + 1)}
    return _step([("Z" * len(part), part) for part in sorted(parts)], width, random)


def coupled_modes(width: int, random: Random) -> QuantumCircuit:
    """Bosons or vibrations: each mode has a few qubits, and a coupling is a product of their operators."""
    size = random.choice([2, 2, 3]) if width > 5 else 2
    modes = [range(first, first + size) for first in range(0, width - size + 1, size)]
    strings = ["".join(letters) for letters in product("IXYZ", repeat=size)][1:]
    real = [string for string in strings if string.count("Y") % 2 == 0]
    ladder = random.sample(real, random.randint(2, 5))
    pairs = list(combinations(modes, 2))
    near = [(modes[first], modes[second]) for first, second in grid_edges(len(modes))]
    coupled = random.choice([near, sorted(random.sample(pairs, min(len(pairs), 3 * len(modes))), key=str)])
    terms: list[Term] = [(string, mode) for mode in modes for string in ladder]
    terms += [(a + b, [*one, *other]) for one, other in coupled for a, b in product(ladder, repeat=2)]
    return _step(terms, width, random)


def encoded_fermions(width: int, random: Random) -> QuantumCircuit:
    """Hops and densities in the parity encoding, or in Bravyi and Kitaev's tree."""
    is_parity = random.random() < 0.4
    majoranas = [_majoranas(mode, width, is_parity) for mode in range(width)]
    hops = list(grid_edges(width))
    moves = [[(mode, 0), (mode, 1)] for mode in range(width)]
    moves += [[(first, kind), (second, 1 - kind)] for first, second in hops for kind in (0, 1)]
    moves += [[(first, 0), (first, 1), (second, 0), (second, 1)] for first, second in hops]
    for _ in range(random.choice([0, 2, 8]) * min(width, 24)):
        modes = sorted(random.sample(range(width), 4))
        moves += [list(zip(modes, kinds, strict=True)) for kinds in ((0, 0, 1, 1), (0, 1, 1, 0))]
    terms = []
    for move in moves:
        flips = phases = 0
        for mode, kind in move:
            flips, phases = flips ^ majoranas[mode][kind][0], phases ^ majoranas[mode][kind][1]
        letters = "".join("IXZY"[(flips >> q & 1) + 2 * (phases >> q & 1)] for q in range(width))
        terms.append((letters, range(width)))
    return _step(terms, width, random)


def _majoranas(mode: int, width: int, is_parity: bool) -> list[tuple[int, int]]:
    """Each as the qubits that it flips and those whose phase it reads."""

    def first_held(qubit: int) -> int:
        return 0 if is_parity else qubit & (qubit + 1)

    def parity_below(end: int) -> int:
        return 1 << end - 1 | parity_below(first_held(end - 1)) if end else 0

    flips = sum(1 << qubit for qubit in range(mode, width) if first_held(qubit) <= mode)
    return [(flips, parity_below(mode)), (flips, parity_below(mode + 1))]


def _step(terms: Iterable[Term], width: int, random: Random) -> QuantumCircuit:
    weighted = [(pauli, list(qubits), random.gauss(0, 0.5)) for pauli, qubits in terms]
    hamiltonian = SparsePauliOp.from_sparse_list(weighted, width)
    if random.random() < 0.3:
        hamiltonian = hamiltonian.sort()
    circuit = QuantumCircuit(width)
    formula = LieTrotter(reps=random.choice([1, 1, 1, 2]))
    circuit.append(PauliEvolutionGate(hamiltonian, random.uniform(0.2, 1), synthesis=formula), circuit.qubits)
    return circuit
