"""Spins and fermions. Fermions are in the Jordan-Wigner encoding, with the spin-up modes first."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import combinations, pairwise
from random import Random

from qiskit import QuantumCircuit
from qiskit.circuit import ParameterVector
from qiskit.circuit.library import PauliEvolutionGate, XXPlusYYGate
from qiskit.quantum_info import SparsePauliOp
from qiskit.synthesis import LieTrotter, SuzukiTrotter

from qutuner.pipeline.families.algorithms import angle, grid_edges


def ising_lattice(width: int, random: Random) -> QuantumCircuit:
    """Trotter steps in a transverse field on a square lattice, written gate by gate."""
    circuit = QuantumCircuit(width)
    coupling, field = angle(random) / 4, angle(random) / 4
    for _ in range(random.randint(2, 5)):
        circuit.rx(field, range(width))
        for edge in grid_edges(width):
            circuit.rzz(coupling, *edge)
    return circuit


def heisenberg_lattice(width: int, random: Random) -> QuantumCircuit:
    strengths = {"XX": 1.0, "YY": 1.0, "ZZ": random.uniform(0.5, 1.5)}
    terms = [(pauli, edge, strength) for edge in grid_edges(width) for pauli, strength in strengths.items()]
    formula = random.choice([LieTrotter(reps=2), LieTrotter(reps=3), SuzukiTrotter(order=2)])
    return _evolved(SparsePauliOp.from_sparse_list(terms, width), range(0, width, 2), formula, random)


def hubbard_lattice(width: int, random: Random) -> QuantumCircuit:
    sites = width // 2
    width, repulsion = 2 * sites, random.uniform(2, 8)
    bonds = [(first + spin, second + spin) for spin in (0, sites) for first, second in grid_edges(sites)]
    terms = [_term([first], [second], -1.0, width) for first, second in bonds]
    terms += [_term(pair, pair, repulsion, width) for pair in ([site, site + sites] for site in range(sites))]
    return _evolved(_total(terms), range(0, width, 2), LieTrotter(reps=random.randint(1, 2)), random)


def molecule(width: int, random: Random) -> QuantumCircuit:
    """A Trotter step with all Coulomb terms, and a random choice of the excitations that keep the spin."""
    orbitals = width // 2
    width = 2 * orbitals
    pairs = list(combinations(range(width), 2))
    hops = [(low, high) for low, high in pairs if low // orbitals == high // orbitals]
    doubles = [_double(*random.sample(hops, 2)) for _ in range(orbitals**2)]
    moves = [([mode], [mode]) for mode in range(width)] + [(pair, pair) for pair in pairs]
    moves += [([high], [low]) for low, high in random.sample(hops, len(hops) // 2)]
    terms = [_term(filled, emptied, random.gauss(0, 0.3), width) for filled, emptied in moves + doubles]
    return _evolved(_total(terms), _lowest_modes(orbitals), LieTrotter(), random)


def excitations(width: int, random: Random) -> QuantumCircuit:
    """A unitary coupled-cluster ansatz: single and double excitations, each with a free amplitude."""
    orbitals = width // 2
    circuit = QuantumCircuit(2 * orbitals)
    circuit.x(occupied := _lowest_modes(orbitals))
    up, down = (
        [(low, high) for low in occupied if low in modes for high in modes if high not in occupied]
        for modes in (range(orbitals), range(orbitals, 2 * orbitals))
    )
    moves = [([high], [low]) for low, high in random.sample(up + down, orbitals // 2)]
    moves += [_double(random.choice(up), random.choice(down)) for _ in range(2 * orbitals)]
    for amplitude, (filled, emptied) in zip(ParameterVector("t", len(moves)), moves, strict=True):
        generator = _total([_term(filled, emptied, 1j, circuit.num_qubits)])
        circuit.append(PauliEvolutionGate(generator, amplitude), circuit.qubits)
    return circuit


def orbital_rotation(width: int, random: Random) -> QuantumCircuit:
    """Two changes of basis in a row, on a determinant."""
    circuit = QuantumCircuit(width)
    circuit.x(range(random.randint(1, width // 2)))
    for _ in range(2):
        _rotate_orbitals(circuit, range(width), random)
    return circuit


def jastrow(width: int, random: Random) -> QuantumCircuit:
    """A layer of the local unitary cluster Jastrow ansatz (Motta et al.), with its angles bound."""
    orbitals = width // 2
    circuit = QuantumCircuit(2 * orbitals)
    circuit.x(_lowest_modes(orbitals))
    up, down = range(orbitals), range(orbitals, 2 * orbitals)
    for modes in (up, down):
        _rotate_orbitals(circuit, modes, random)
    # The two spins meet at every fourth orbital, as two rows of a heavy-hex device do.
    for pair in [*pairwise(up), *pairwise(down), *zip(up[::4], down[::4], strict=True)]:
        circuit.cp(angle(random), *pair)
    for modes in (up, down):
        _rotate_orbitals(circuit, modes, random)
    circuit.measure_all()
    return circuit


def _rotate_orbitals(circuit: QuantumCircuit, modes: range, random: Random) -> None:
    for layer in range(len(modes)):
        for low in modes[layer % 2 : -1 : 2]:
            circuit.append(XXPlusYYGate(angle(random), angle(random)), [low, low + 1])
    for mode in modes:
        circuit.p(angle(random), mode)


def _lowest_modes(orbitals: int) -> list[int]:
    """Those that the reference determinant fills."""
    return [spin + orbital for spin in (0, orbitals) for orbital in range(max(orbitals // 3, 1))]


def _double(first: tuple[int, int], second: tuple[int, int]) -> tuple[list[int], list[int]]:
    """The modes that two hops fill, and those that they empty."""
    return [first[1], second[1]], [first[0], second[0]]


def _term(filled: Sequence[int], emptied: Sequence[int], weight: complex, width: int) -> SparsePauliOp:
    """The Hermitian part of a product of ladder operators."""
    ladders = [_lowering(mode, width).adjoint() for mode in filled]
    ladders += [_lowering(mode, width) for mode in reversed(emptied)]
    product = reduce(SparsePauliOp.dot, ladders) * weight
    return (product + product.adjoint()) / 2


def _lowering(mode: int, width: int) -> SparsePauliOp:
    parts = [("Z" * mode + pauli, range(mode + 1), weight) for pauli, weight in (("X", 0.5), ("Y", 0.5j))]
    return SparsePauliOp.from_sparse_list(parts, width)


def _total(terms: list[SparsePauliOp]) -> SparsePauliOp:
    return SparsePauliOp.sum(terms).simplify()


def _evolved(
    hamiltonian: SparsePauliOp, flipped: Sequence[int], formula: SuzukiTrotter, random: Random
) -> QuantumCircuit:
    circuit = QuantumCircuit(hamiltonian.num_qubits)
    circuit.x(flipped)
    circuit.append(PauliEvolutionGate(hamiltonian, random.uniform(0.2, 1), synthesis=formula), circuit.qubits)
    return circuit
