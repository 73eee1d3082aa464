"""Each method alone, against the truth from Qiskit's operators."""

from collections import Counter
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import Gate
from qiskit.quantum_info import Operator, random_statevector
from verify.samples import GATE_SETS, STANDARD, compiled, mutant, random_circuit, truly_same

from qutuner.circuits.placed import Placed
from qutuner.circuits.read import read_circuit
from qutuner.verify._native import Budget, Fused
from qutuner.verify.blocks import cancel_blocks, cancel_blocks_from_zero
from qutuner.verify.chains import compare_chains
from qutuner.verify.claim import Claim
from qutuner.verify.dense import compare_states, compare_unitaries
from qutuner.verify.network import network_of, with_final_states
from qutuner.verify.program import program_of
from qutuner.verify.rotations import cancel_rotations, cancel_rotations_from_zero


def plenty():
    return Budget(1e9, None)


def program(placed):
    return program_of(placed, {}, plenty())


def networks(source, other, bits_only):
    pair = [network_of(each, plenty()) for each in (source, other)]
    return pair if bits_only and source.measures else with_final_states(*pair)


@cache
def pairs():
    """Compiled circuits and their mutants, with the truth under each pair of freedoms."""
    found = []
    for seed in range(60):
        source = random_circuit(list(GATE_SETS)[seed % 3], 3 + seed % 2, 6 + seed % 11, seed, seed // 6 % 2)
        right = compiled(source, spare=seed % 5 % 2, seed=seed, entangler=("cx", "cz", "ecr")[seed % 7 % 3])
        for placed in (right, *(mutant(right, 3 * seed + extra) for extra in range(3))):
            truths = {flags: truly_same(source, placed, *flags) for flags in product((False, True), repeat=2)}
            found.append((program(Placed.of(source)), program(placed), truths))
    return found


@pytest.mark.parametrize("bits_only", [False, True])
@pytest.mark.parametrize(
    ("method", "from_zero", "proves", "refutes"),
    [
        (compare_unitaries, False, 1, 1),
        (compare_states, False, 1, 1),
        (compare_states, True, 1, 1),
        (compare_chains, False, 1, 0.9),
        (compare_chains, True, 1, 1),
        (cancel_blocks, False, 0.9, 0.9),
        (cancel_blocks, True, 0.4, 0),
        (cancel_blocks_from_zero, True, 0.5, 0.4),
        (cancel_rotations, False, 0.8, 0.2),
        (cancel_rotations, True, 0.4, 0.1),
        (cancel_rotations_from_zero, True, 0.4, 0),
    ],
)
def test_a_method_is_never_wrong_and_often_decides(method, from_zero, proves, refutes, bits_only):
    cases, decided = Counter(), Counter()
    for source, other, truths in pairs():
        if (truth := truths[from_zero, bits_only]) is None:
            continue
        claim = Claim(from_zero, bits_only, phased=not source.measures)
        if answer := method(*networks(source, other, bits_only), claim, plenty()):
            in_phase = abs(np.exp(1j * (answer.gap.phase + other.phase - source.phase)) - 1) < 1e-3
            assert (answer.same and (in_phase or source.measures)) == truth
        cases[truth] += 1
        decided[truth] += answer is not None
    assert min(cases[True], cases[False]) > 50
    assert decided[True] >= proves * cases[True]
    assert decided[False] >= refutes * cases[False]


@pytest.mark.parametrize(
    "name", [n for n, gate in STANDARD.items() if isinstance(gate, Gate) and gate.num_qubits]
)
def test_every_standard_gate_is_read_as_its_matrix(name):
    gate = STANDARD[name]
    gate = gate.base_class(*[0.3, 1.1, -2.2, 0.7][: len(gate.params)])
    circuit = QuantumCircuit(gate.num_qubits)
    circuit.append(gate, circuit.qubits[::-1])
    state = random_statevector(2**gate.num_qubits, seed=1).data

    read = program(Placed.of(circuit))
    evolved = Fused(network_of(read, plenty()).rows, gate.num_qubits, plenty()).evolve(state, plenty())

    assert Operator(circuit).data @ state == pytest.approx(np.exp(1j * read.phase) * evolved, abs=1e-12)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("measured", [False, True])
def test_matrix_product_states_give_the_infidelity_of_state_vectors(seed, measured):
    source = random_circuit("toffoli" if seed % 2 else "rotations", 9, 50, seed)
    changed = source.copy()
    changed.rx(0.4, 2)
    if measured:
        for circuit in (source, changed):
            circuit.add_register(QuantumCircuit(0, 2).cregs[0])
            circuit.measure([2, 5], [0, 1])
    pair = networks(program(Placed.of(source)), program(Placed.of(changed)), bits_only=True)

    chains, dense = (
        method(*pair, Claim(True, True, False), plenty()) for method in (compare_chains, compare_states)
    )

    assert float(chains.detail.split()[1]) == pytest.approx(float(dense.detail.split()[1]), abs=1e-9)


def test_rounding_errors_do_not_grow_until_a_right_result_is_refuted():
    """Its blocks are carried through each other many times, and each time would pass its error on."""
    source = QuantumCircuit(33)
    source.h(0)
    for qubit in range(1, 17):
        source.ry(qubit, qubit)
        source.cswap(0, qubit, qubit + 16)
    source.h(0)
    routed = read_circuit(Path(__file__).parent / "fixtures/routed_swap_test.qasm")
    placed = Placed(routed.circuit, tuple(routed.record.initial_layout), tuple(routed.record.final_layout))
    pair = networks(program(Placed.of(source)), program(placed), bits_only=False)
    claim = Claim(False, False, phased=False)

    assert compare_chains(*pair, claim, plenty()).same
    answer = cancel_blocks(*pair, claim, plenty())
    assert answer is None or answer.same
