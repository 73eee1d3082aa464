"""Circuits too wide for a state vector, changed in the ways that passes change them."""

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit.library import quantum_volume
from qiskit.quantum_info import Clifford, StabilizerState
from qiskit.synthesis import synth_circuit_from_stabilizers, synth_clifford_ag, synth_qft_full
from verify.samples import compiled, mutant, random_circuit, same

from qutuner.circuits.certificate import certificate_of
from qutuner.circuits.placed import Placed
from qutuner.ir.phase import phase_between
from qutuner.verify import Verification, check


def proved(source, placed, from_zero=False, **options):
    return check(source, placed, from_zero=from_zero, **options).level is Verification.PROVED


def scrambler(width=28, seed=0):
    """Too entangled for a matrix product state."""
    return quantum_volume(width, 12, seed=seed).decompose()


@pytest.mark.parametrize(
    "source",
    [
        random_circuit("clifford", 70, 300, seed=0),
        random_circuit("toffoli", 40, 120, seed=1),
        random_circuit("rotations", 40, 300, seed=2),
        synth_qft_full(30),
        scrambler(),
    ],
    ids=["clifford", "toffoli", "rotations", "fourier", "volume"],
)
def test_level_3_is_proved_and_its_mutants_are_not(source):
    placed = compiled(source, spare=2)
    assert proved(source, placed)

    changed = placed.circuit.copy()
    middle = next(step for step in changed.data[len(changed.data) // 2 :] if step.name == "cx")
    changed.data.insert(len(changed.data) // 2, middle)
    assert not check(source, Placed(changed, placed.starts, placed.ends), from_zero=False).same


def test_a_resynthesised_clifford_is_decided_by_its_tableau():
    source = random_circuit("clifford", 35, 400, seed=3)
    rebuilt = Placed.of(synth_clifford_ag(Clifford(source)))
    rebuilt.circuit.global_phase = phase_between(source, rebuilt.circuit)
    assert check(source, rebuilt, from_zero=False).method == "tableau"
    assert proved(source, rebuilt)
    rebuilt.circuit.z(11)
    assert check(source, rebuilt, from_zero=False).same is False


def test_from_zero_only_the_stabiliser_state_counts():
    source = random_circuit("clifford", 30, 400, seed=4)
    rebuilt = synth_circuit_from_stabilizers(StabilizerState(source).clifford.to_labels(mode="S"))
    assert proved(source, Placed.of(rebuilt), from_zero=True, up_to_phase=True)
    assert same(source, rebuilt, from_zero=False) is False


@pytest.mark.parametrize(("last_gate", "agrees"), [("x", True), ("z", False)])
def test_a_parity_of_all_bits_is_seen_although_no_few_bits_show_it(last_gate, agrees):
    def cat_in_x_basis(gate):
        circuit = QuantumCircuit(60)
        circuit.h(0)
        circuit.cx(range(59), range(1, 60))
        circuit.rz(0.4, 3)
        getattr(circuit, gate)(30)
        circuit.h(range(60))
        circuit.measure_all()
        return circuit

    assert same(cat_in_x_basis("id"), cat_in_x_basis(last_gate), from_zero=True) is agrees


def test_a_change_among_rare_outcomes_is_seen():
    def w_state(error):
        circuit = QuantumCircuit(100)
        circuit.x(0)
        for wire in range(99):
            circuit.cry(2 * np.arccos((100 - wire) ** -0.5) + error * (wire == 98), wire, wire + 1)
            circuit.cx(wire + 1, wire)
        circuit.measure_all()
        return circuit

    assert same(w_state(0), w_state(0.5), from_zero=True) is False


def test_relative_phase_toffolis_are_right_only_in_pairs():
    def ladder(compute, uncompute):
        circuit = QuantumCircuit(31)
        rungs = [(wire, wire + 1, wire + 2) for wire in range(0, 28, 2)]
        for rung in rungs:
            getattr(circuit, compute)(*rung)
        circuit.cx(28, 30)
        for rung in reversed(rungs):
            getattr(circuit, uncompute)(*rung)
        return circuit

    assert proved(ladder("ccx", "ccx"), compiled(ladder("rccx", "rccx")))
    assert not same(ladder("ccx", "ccx"), ladder("rccx", "ccx"), from_zero=False)


def with_ends(*, first=False, last=False):
    """A measured scrambler, with gates at the start that |0...0> ignores or at the end that no bit sees."""
    circuit = QuantumCircuit(28)
    if first:
        circuit.rz(0.3, range(28))
        circuit.cx(range(27), range(1, 28))
    circuit.compose(scrambler(), inplace=True)
    if last:
        circuit.rz(0.8, range(28))
        circuit.cp(0.5, range(27), range(1, 28))
    circuit.measure_all()
    return circuit


def test_gates_may_go_from_either_end():
    assert proved(with_ends(last=True), compiled(with_ends()))
    assert proved(with_ends(first=True), compiled(with_ends()), from_zero=True)
    assert not check(with_ends(first=True), compiled(with_ends()), from_zero=False).same


def test_steps_are_checked_one_by_one_where_the_whole_is_too_hard():
    source, placed = with_ends(first=True, last=True), compiled(with_ends())
    steps = [Placed.of(source), Placed.of(with_ends(last=True)), Placed.of(with_ends()), placed]

    answer = check(source, placed, from_zero=True, trace=lambda: certificate_of(steps))

    assert answer.level is Verification.PROVED
    assert "3 links" in answer.detail
    # The trace vouches for nothing: the circuit that was handed in ends the chain.
    assert not check(source, mutant(placed, 1), from_zero=True, trace=lambda: certificate_of(steps)).same


def test_a_wrong_step_refutes_a_whole_that_is_too_hard():
    source, slipped, wrong = scrambler(), scrambler(), scrambler(seed=9)
    slipped.x(0)
    steps = [Placed.of(each) for each in (source, slipped, wrong)]

    assert check(source, steps[-1], from_zero=False).same is None
    answer = check(source, steps[-1], from_zero=False, trace=lambda: certificate_of(steps))
    assert answer.same is False and "link 1" in answer.detail


def test_phases_may_go_from_both_ends_at_once():
    def grid_ansatz(phases):
        circuit = QuantumCircuit(64)
        for wire, phase in enumerate(phases):
            circuit.rz(phase, wire)
        circuit.h(range(64))
        for step in (1, 8):
            circuit.rzz(0.6, range(64 - step), range(step, 64))
        circuit.rx(0.9, range(64))
        for wire, phase in enumerate(phases):
            circuit.rz(phase, wire)
        circuit.measure_all()
        return circuit

    rng = np.random.default_rng(0)
    source, other = (grid_ansatz(rng.uniform(-3, 3, 64)) for _ in range(2))
    assert proved(source, Placed.of(other), from_zero=True)


def test_the_trace_is_not_asked_for_when_a_small_whole_is_decided():
    source = random_circuit("clifford", 10, 100, seed=5)
    assert proved(source, compiled(source), trace=pytest.fail)
