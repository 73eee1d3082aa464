"""Each kind of link, replayed with no other method to fall back on."""

from math import pi

import numpy as np
import pytest
from qiskit import QuantumCircuit, transpile
from qiskit.quantum_info import Clifford, Operator
from qiskit.synthesis import synth_clifford_full
from verify.samples import STANDARD, mutant, random_circuit, truly_same
from verify.snapshots import holds, numbered, replayed, snapshot_of

from qutuner.circuits.certificate import Change
from qutuner.circuits.placed import Placed
from qutuner.verify._native import Budget, Fused
from qutuner.verify.claim import Claim
from qutuner.verify.effort import Effort
from qutuner.verify.links import replay_link
from qutuner.verify.program import program_of
from qutuner.verify.reading import Draw, Reading

RCCX = "{n}: h 2; {n}: t 2; {n}: cx 1 2; {n}: tdg 2; {n}: cx 0 2; {n}: t 2; {n}: cx 1 2; {n}: tdg 2; {n}: h 2"
MEASURE_ALL = "7: measure 0 0; 8: measure 1 1; 9: measure 2 2"


@pytest.mark.parametrize("name", [name for name, gate in STANDARD.items() if gate._standard_gate is not None])
def test_every_standard_gate_is_read_with_its_phase(name):
    gate = STANDARD[name]
    circuit = QuantumCircuit(4)
    angles = [0.3, -1.1, 2.3, 0.8][: len(gate.params)]
    circuit.append(gate.base_class(*angles), [2, 0, 3, 1][: gate.num_qubits])
    budget = Budget(1e9, None)
    program = program_of(Placed.of(circuit), {}, budget)
    state = np.random.default_rng(0).normal(size=16) + 0j
    read = state
    for run in program.steps:
        read = Fused(run.rows, 4, budget).evolve(read, budget)
    assert np.allclose(read * np.exp(1j * program.phase), Operator(circuit).data @ state)


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("0: cx 0 1", "h 1; 0: cz 0 1; h 1", True),
        ("0: cx 0 1", "0: cx 1 0", False),
        ("x 0; 0: cz 0 1", "0: cz 0 1; x 0; z 1", True),
        ("x 0; 0: cz 0 1", "0: cz 0 1; x 0", False),
        ("0: rzz 0.3 0 1", "0: cx 0 1; rz 0.3 1; 0: cx 0 1", True),
        ("0: rzz 0.3 0 1", "0: rzz 0.31 0 1", False),
        ("0: rzz 0.3 0 1", f"0: rzz {0.3 + 2 * pi} 0 1", False),
        ("0: cz 0 1; 1: cz 1 2; t 0; 0: cz 0 1", "t 0; 1: cz 1 2", True),
        ("0: cz 0 1; 1: cz 1 2; h 0; 0: cz 0 1", "h 0; 1: cz 1 2", False),
        ("1: cz 0 1; x 1; 0: rzz 0.3 1 2", "0: rzz -0.3 1 2; 1: cz 0 1; x 1", True),
        ("1: cz 0 1; x 1; 0: rzz 0.3 1 2", "0: rzz 0.3 1 2; 1: cz 0 1; x 1", False),
        ("1: cz 0 1; h 1; 0: cz 1 2", "0: cz 1 2; 1: cz 0 1; h 1", False),
        ("1: swap 0 1; 0: cz 1 2", "0: cz 1 2; 1: swap 0 1", False),
        ("1: cz 0 1; x 1; 0: ccz 0 1 2", "x 1; 0: ccz 0 1 2; x 1; 1: cz 0 1; x 1", True),
        ("1: cz 0 1; x 1; 0: ccz 0 1 2", "0: ccz 0 1 2; 1: cz 0 1; x 1", False),
        ("0: cx 0 2", "0: cx 0 1; 0: cx 1 2; 0: cx 0 1; 0: cx 1 2", True),
        ("0: cx 0 2", "0: swap 0 1; 0: cx 1 2", False),
        ("0: cz 0 1", "cz 0 1", False),
        ("t 0; 0: barrier", "t 0; 0: barrier", True),
        ("t 0; 0: barrier", "0: barrier; t 0", False),
        ("t 0; 0: barrier 1 2", "0: barrier 2 1; t 0", True),
        ("0: barrier 0 1", "0: barrier 0 2", False),
        ("0: barrier", "", False),
        ("t 0; 0: barrier; 1: measure 0 0", "0: barrier; 1: measure 0 0", True),
        ("h 0; t 0; 0: measure 0 0", "h 0; 0: measure 0 0", True),
        ("x 0; 0: measure 0 0", "0: measure 0 0; x 0", False),
        ("0: measure 0 0", "0: measure 0 1", False),
        ("0: measure 0 0", "0: measure 1 0", False),
        ("0: measure 0 0; 1: measure 1 0", "1: measure 1 0; 0: measure 0 0", False),
        ("h 0; 0: reset 0; t 0; 1: cz 0 1", "0: reset 0", True),
        ("0: reset 0; x 0; 1: cz 0 1", "0: reset 0; x 0", False),
        ("0: reset 0; 1: barrier; 2: cz 0 1", "0: reset 0; 1: barrier", False),
    ],
)
def test_windows(first, second, expected):
    assert holds(numbered(first, bits=2), numbered(second, bits=2)) == expected


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("h 1; 0: cz 0 1; 1: cx 1 2", "h 1; 1: cx 1 2"),
        ("x 0; h 1; h 2; 0: ccz 0 1 2; 1: cx 1 0", "h 1; h 2; 0: cz 1 2; x 0; 1: cx 1 0"),
        ("z 0; h 0; h 1; 0: cz 0 1; rx 0.3 1; 1: cz 1 0", "h 0; h 1; 0: cz 0 1; rx 0.3 1; 1: cz 1 0"),
        ("x 0; 0: measure 0 0; 1: cx 0 1", "x 0; 0: measure 0 0; x 1"),
    ],
)
def test_known_states_count_only_from_zero(first, second):
    pair = numbered(first, bits=1), numbered(second, bits=1)
    assert holds(*pair, from_zero=True)
    assert not holds(*pair)


def test_a_spare_wire_may_be_used_and_must_be_left_clean():
    source = numbered("h 0; 1: cz 0 1", width=2)

    def routed(text, ends):
        return holds(source, numbered(text, width=4, starts=(0, 3), ends=ends))

    assert routed("h 0; 0: swap 0 2; 1: cz 2 3", (2, 3))
    assert routed("h 0; 0: cx 0 2; 0: cx 2 0; 1: cz 2 3; t 0", (2, 3))
    assert not routed("h 0; 0: swap 0 2; 1: cz 2 3", (0, 3))
    assert not routed("h 0; 0: cx 2 0; 0: cx 0 2; 1: cz 2 3", (2, 3))
    assert not routed("h 0; 0: swap 0 2; 1: cz 2 3; x 1", (2, 3))


@pytest.mark.parametrize(("count", "expected"), [(100, True), (110, False)])
def test_dropped_rotations_add_up_in_operator_norm(count, expected):
    tiny = ";".join(f"{window}: rzz 6.0e-5 0 1" for window in range(count))
    assert holds(numbered(tiny), numbered("")) == expected


@pytest.mark.parametrize(
    ("first", "second", "with_qubits", "bits_alone"),
    [
        (f"h 0; 0: cz 0 1; x 1; {MEASURE_ALL}", f"h 0; x 1; {MEASURE_ALL}", True, True),
        (f"0: cz 0 1; h 1; {MEASURE_ALL}", f"h 1; {MEASURE_ALL}", False, False),
        (f"0: cz 0 1; 1: cz 1 2; h 2; {MEASURE_ALL}", f"1: cz 1 2; h 2; {MEASURE_ALL}", True, True),
        (f"0: cz 0 1; 1: barrier; {MEASURE_ALL}", f"1: barrier; {MEASURE_ALL}", False, False),
        ("h 1; 0: cz 0 1; h 1; 1: measure 0 0", "1: measure 0 0", False, True),
        ("h 1; 0: cz 0 1; h 1; 1: reset 1; 2: measure 0 0", "1: reset 1; 2: measure 0 0", True, True),
        (
            "0: cz 0 1; h 1; 1: cx 1 2; 2: measure 0 0; 3: measure 2 2",
            "h 1; 1: cx 1 2; 2: measure 0 0; 3: measure 2 2",
            False,
            False,
        ),
        ("0: cx 0 1; 1: measure 1 0", "1: measure 1 0", False, False),
        (f"0: ccz 0 1 2; h 2; {MEASURE_ALL}", f"0: ccz 0 1 2; 0: cz 0 1; h 2; {MEASURE_ALL}", True, True),
        (f"0: ccz 0 1 2; h 2; {MEASURE_ALL}", f"0: ccz 0 1 2; 0: cz 0 2; h 2; {MEASURE_ALL}", False, False),
        ("0: cx 0 1; 1: measure 0 0", "1: measure 0 0", False, True),
    ],
)
def test_unobserved_phases(first, second, with_qubits, bits_alone):
    pair = numbered(first, bits=3), numbered(second, bits=3)
    assert holds(*pair, Change.UNOBSERVED) == with_qubits
    assert holds(*pair, Change.UNOBSERVED, bits_only=True) == bits_alone
    assert not holds(*pair, Change.WINDOWS)


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        (MEASURE_ALL, True),
        (f"x 2; {MEASURE_ALL}", False),
        ("2: measure 2 0", False),
        ("2: barrier; 3: measure 0 0; 4: measure 1 1", False),
    ],
)
def test_phases_at_the_sources_last_barrier(ending, expected):
    pair = numbered(f"0: cz 0 1; 1: barrier; {ending}", bits=3), numbered(f"1: barrier; {ending}", bits=3)
    assert holds(*pair, Change.UNOBSERVED, ends_at_barrier=True) == expected


@pytest.mark.parametrize(
    ("between", "expected"),
    [
        ("1: cx 2 3; h 3", True),
        ("x 0; t 0; 1: cz 0 3; x 0", True),
        ("1: ccx 0 3 1; 2: ccx 3 0 1", True),
        ("x 0", False),
        ("1: cx 3 2", False),
        ("h 1; 1: cz 1 3; h 1", False),
        ("1: barrier", False),
    ],
)
def test_paired_toffolis(between, expected):
    first = numbered(f"0: ccx 0 1 2; {between}; 5: ccx 0 1 2", width=4)
    second = numbered(f"{RCCX.format(n=0)}; {between}; {RCCX.format(n=5)}", width=4)
    assert holds(first, second, Change.PAIRED) == expected
    assert not holds(first, second, Change.WINDOWS)


def test_a_relative_phase_needs_a_partner():
    assert not holds(numbered("0: ccx 0 1 2"), numbered(RCCX.format(n=0)), Change.PAIRED)


def translated(source, entangler):
    basis = ["rz", "sx", "x", entangler]
    return Placed.of(transpile(source, basis_gates=basis, optimization_level=0))


@pytest.mark.parametrize("entangler", ["cx", "cz", "ecr"])
@pytest.mark.parametrize("from_zero", [False, True])
def test_a_translation_replays_and_no_wrong_mutant_of_it_does(entangler, from_zero):
    refused = 0
    for seed in range(6):
        source = random_circuit("rotations", 4, 14, seed, measured=seed % 2)
        right = translated(source, entangler)
        assert replayed(Placed.of(source), right, from_zero=from_zero)
        for number in range(5):
            wrong = mutant(right, number)
            if replayed(Placed.of(source), wrong, from_zero=from_zero):
                assert truly_same(source, wrong, from_zero) is not False
            else:
                refused += 1
    assert refused > 15


def with_other_cliffords(source, seed):
    """The same rotations, with a random Clifford circuit around each stretch and its inverse written anew."""
    detour = random_circuit("clifford", source.num_qubits, 12, seed)
    basis = ["h", "s", "sdg", "x", "y", "z", "cx", "swap"]
    detour = transpile(detour, basis_gates=basis, optimization_level=0)
    detour.compose(synth_clifford_full(Clifford(detour).adjoint()), inplace=True)
    detour.global_phase -= np.angle(Operator(detour).data[0, 0])
    circuit = source.copy_empty_like()
    for index, step in enumerate(source.data):
        if index % 5 == 0 and step.name != "measure":
            circuit.compose(detour, inplace=True)
        circuit.append(step)
    basis += ["rz", "rx", "ry", "u", "t", "tdg"]
    return Placed.of(transpile(circuit, basis_gates=basis, optimization_level=0))


def rotations_hold(source, placed, **freedoms):
    return replayed(Placed.of(source), placed, snapshot_of(placed, Change.ROTATIONS), **freedoms)


@pytest.mark.parametrize("family", ["clifford", "toffoli", "rotations"])
@pytest.mark.parametrize("from_zero", [False, True])
def test_rotations_replay_and_no_wrong_mutant_does(family, from_zero):
    refused = 0
    for seed in range(4):
        source = random_circuit(family, 4, 14, seed, measured=seed % 2)
        right = with_other_cliffords(source, seed)
        assert rotations_hold(source, right, from_zero=from_zero)
        for number in range(5):
            wrong = mutant(right, number)
            if rotations_hold(source, wrong, from_zero=from_zero):
                assert truly_same(source, wrong, from_zero) is not False
            else:
                refused += 1
    assert refused > 8


@pytest.mark.parametrize(
    ("second", "ends", "expected"),
    [
        ("rx 0.3 2; h 1; cx 2 1; h 1; rz 0.4 2; cz 1 2; rz -0.4 2; rx -0.3 2; cx 0 1", (0, 1), True),
        ("rx 0.3 2; rx -0.3 2; cx 0 1; swap 0 1", (1, 0), True),
        ("rx 0.3 2; cz 2 1; rz 0.4 2; cz 1 2; rx -0.3 2; cx 0 1", (0, 1), False),
        ("rx 0.3 2; cx 0 1", (0, 1), False),
        ("x 2; cx 0 1", (0, 1), False),
    ],
)
def test_rotations_that_flip_a_spare_wire_are_followed(second, ends, expected):
    first = "rx 0.3 2; rz 0.4 2; cz 1 2; rz -0.4 2; cz 1 2; rx -0.3 2; cx 0 1"
    pair = numbered(first, starts=(0, 1)), numbered(second, starts=(0, 1), ends=ends)
    assert holds(*pair, Change.ROTATIONS) == expected


@pytest.mark.parametrize(
    ("first", "second", "any_input", "from_zero"),
    [
        ("rz 0.5 0; rzz 0.2 0 1; rz 0.6 0", "rzz 0.2 0 1; rz 1.1 0", True, True),
        ("rx 0.5 0; rz 0.2 0", "rz 0.2 0; rx 0.5 0", False, False),
        ("rz 0.9 0; h 0; measure 0 0", "h 0; measure 0 0", False, True),
        ("h 0; cx 0 1; rx 0.3 1; measure 0 0", "h 1; cx 1 0; rx 0.3 1; measure 0 0", False, True),
        ("rx 0.3 0; barrier 0 1", "barrier 1 0; rx 0.3 0", False, False),
        ("h 0; cz 0 1; barrier 0 1", "h 0; barrier 0 1; cz 0 1", False, False),
        ("rx 0.3 2; barrier 0 1", "barrier 1 0; rx 0.3 2", True, True),
        ("h 0; measure 0 0; measure 1 0", "h 0; measure 1 0; measure 0 0", False, False),
        ("reset 0; rx 0.3 0", "rx 0.3 0; reset 0", False, False),
    ],
)
def test_rotations_and_fences(first, second, any_input, from_zero):
    (before, _), (after, _) = numbered(first, bits=1), numbered(second, bits=1)
    assert rotations_hold(before.circuit, after) == any_input
    assert rotations_hold(before.circuit, after, from_zero=True) == from_zero


def test_rotations_follow_the_layout_and_may_borrow_a_spare_wire():
    source = numbered("rzz 0.4 0 1; h 1", width=2)[0].circuit
    text = "cx 3 1; cx 0 1; rz 0.4 1; cx 3 1; cx 0 1; swap 0 2; h 2"
    assert rotations_hold(source, numbered(text, 4, starts=(3, 0), ends=(3, 2))[0])
    assert not rotations_hold(source, numbered(text, 4, starts=(3, 0), ends=(2, 3))[0])
    assert not rotations_hold(source, numbered(f"{text}; x 1", 4, starts=(3, 0), ends=(3, 2))[0])


def feedback(gates, value=1, qubits=(1, 2)):
    circuit = QuantumCircuit(4, 2)
    circuit.h(0)
    circuit.measure(0, 0)
    circuit.if_test((circuit.clbits[0], value), numbered(gates, len(qubits))[0].circuit, qubits, [])
    return Placed.of(circuit)


def test_blocks_of_control_flow_are_compared_for_every_value_of_the_bits():
    source = feedback("cx 0 1")
    assert replayed(source, source, snapshot_of(source))
    assert replayed(source, feedback("h 1; cz 0 1; h 1"))
    assert replayed(source, feedback("cx 2 0", qubits=(2, 3, 1)))
    assert replayed(source, feedback("swap 0 2; cx 2 1; swap 0 2", qubits=(1, 2, 3)))
    assert not replayed(source, feedback("swap 0 2; cx 2 1", qubits=(1, 2, 3)))
    assert not replayed(source, feedback("cx 0 1; z 2", qubits=(1, 2, 3)))
    assert replayed(feedback("cx 0 1; x 2; x 2", qubits=(1, 2, 3)), source)
    assert not replayed(feedback("cx 0 1; x 2", qubits=(1, 2, 3)), source)
    assert not replayed(source, feedback("cx 1 0"))
    assert not replayed(source, feedback("cx 0 1", qubits=(2, 1)))
    assert not replayed(source, feedback("cx 0 1", value=0))


def test_a_link_that_fails_names_its_window():
    (before, numbers), (after, windows) = numbered("3: cz 0 1; 8: cx 1 2"), numbered("3: cz 0 1; 8: cx 2 1")
    snapshot = snapshot_of(after, Change.WINDOWS, numbers, windows)
    first, second = (Reading.of_circuit(each, Draw({}), Budget(1e9, None)) for each in (before, after))
    answer = replay_link(first, second, snapshot, Claim(False, False, True), Effort(None))
    assert (answer.same, answer.detail) == (False, "window 8: its two sides differ")
