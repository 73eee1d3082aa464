"""Each pass on a circuit whose best cost is known by hand."""

import numpy as np
import pytest
from helpers import assert_same_meaning
from own_steps import certified_by, compiled_by
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import Clifford, Operator, random_clifford
from qiskit.synthesis import synth_clifford_depth_lnn
from qiskit.transpiler import CouplingMap, InstructionProperties

from qutuner import verify
from qutuner.circuits.placed import Placed
from qutuner.circuits.tolerance import SPENDABLE

BEAM = "Beam(effort=10)"


def target_on(coupling):
    gates = ["cx", "rz", "sx", "x"]
    return GenericBackendV2(coupling.size(), gates, coupling_map=coupling, control_flow=True, seed=1).target


def line(width):
    return target_on(CouplingMap.from_line(width))


def run(source, step, target=None, **options):
    compiled = compiled_by(source, target or line(source.num_qubits), step, **options)
    freedoms = {key: options[key] for key in ("from_zero", "measured_bits_only") if key in options}
    assert_same_meaning(source, compiled, **freedoms)
    return compiled


def pairs_used(circuit):
    pairs = (step.qubits for step in circuit.data if len(step.qubits) == 2)
    return {frozenset(circuit.find_bit(qubit).index for qubit in pair) for pair in pairs}


def test_a_toffoli_on_a_line_takes_seven_gates():
    source = QuantumCircuit(3)
    source.ccx(0, 1, 2)
    assert run(source, BEAM).count_ops()["cx"] == 7


def test_a_swap_merges_into_a_commuting_rotation():
    source, angle = QuantumCircuit(3), Parameter("angle")
    for pair in ((0, 1), (1, 2), (0, 2)):
        source.rzz(angle, *pair)
    assert run(source, BEAM).count_ops()["cx"] == 7


def test_a_long_chain_in_scrambled_order_is_laid_along_a_path():
    order = np.random.default_rng(0).permutation(80).tolist()
    source = QuantumCircuit(80)
    for start in (*range(0, 79, 2), *range(1, 79, 2)):
        source.cx(order[start], order[start + 1])
    compiled = compiled_by(source, target_on(CouplingMap.from_heavy_hex(7)), BEAM)
    assert compiled.count_ops()["cx"] == 79


@pytest.mark.parametrize("router", [BEAM, "Synthesis(effort=5)"])
def test_routers_start_on_the_initial_layout_and_repeat_with_a_seed(router):
    source = random_clifford(4, seed=1).to_circuit()
    first, again = (run(source, router, line(6), seed=3, initial_layout=(4, 2, 1, 3)) for _ in "12")
    assert first.layout.initial_index_layout(filter_ancillas=True) == [4, 2, 1, 3]
    assert first == again


@pytest.mark.parametrize(("error", "objective"), [(1.0, "gates"), (0.3, "fidelity")])
def test_a_dead_or_noisy_coupler_is_avoided(error, objective):
    target = target_on(CouplingMap.from_ring(6))
    for pair in target["cx"]:
        rate = error if set(pair) == {0, 1} else 0.01
        target.update_instruction_properties("cx", pair, InstructionProperties(error=rate))
    source = QuantumCircuit(6)
    for qubit in range(5):
        source.h(qubit)
        source.cx(qubit, qubit + 1)
    for seed in range(5):
        assert frozenset({0, 1}) not in pairs_used(run(source, BEAM, target, seed=seed, objective=objective))


def gates_in(circuit):
    inner = (block for step in circuit.data if step.is_control_flow() for block in step.operation.blocks)
    return circuit.count_ops().get("cx", 0) + sum(map(gates_in, inner))


def test_a_gate_under_a_condition_is_routed_like_any_other():
    source = QuantumCircuit(5, 1)
    source.cx([0, 1, 2], [1, 2, 3])
    source.measure(0, 0)
    with source.if_test((0, 1)):
        source.cx(3, 4)
    assert gates_in(run(source, BEAM, line(7))) == 4


def test_a_block_that_needs_distant_qubits_puts_them_back():
    source = QuantumCircuit(3, 1)
    source.h(0)
    source.measure(0, 0)
    with source.if_test((0, 1)):
        source.cx([0, 1, 2], [1, 2, 0])
    assert gates_in(run(source, BEAM, line(5), initial_layout=(0, 2, 4))) <= 20


@pytest.mark.parametrize("width", [9, 24])
def test_a_clifford_is_rebuilt_in_fewer_gates_than_qiskits_synthesis_for_a_line(width):
    clifford = random_clifford(width, seed=width)
    compiled = compiled_by(clifford.to_circuit(), line(width), "Synthesis(effort=20)")
    assert (
        compiled.count_ops()["cx"] < 0.6 * synth_clifford_depth_lnn(clifford).decompose().num_nonlocal_gates()
    )

    # Qubit i enters on starts[i] and leaves on ends[i].
    starts, ends = compiled.layout.initial_index_layout(), compiled.layout.final_index_layout()
    columns = [*ends, *(width + end for end in ends), 2 * width]
    rows = [*starts, *(width + start for start in starts)]
    assert np.array_equal(Clifford(compiled).tableau[np.ix_(rows, columns)], clifford.tableau)


def test_from_zero_only_the_stabiliser_state_is_rebuilt():
    source = random_clifford(9, seed=2).to_circuit()
    whole, state = (run(source, "Synthesis(effort=20)", from_zero=flag) for flag in (False, True))
    assert state.count_ops()["cx"] < 0.5 * whole.count_ops()["cx"]


def test_windows_find_the_short_form_of_a_swap_there_and_back():
    source = QuantumCircuit(3)
    source.swap(0, 1)
    source.cx(1, 2)
    source.swap(0, 1)
    assert run(source, "Windows").count_ops()["cx"] == 4


def test_an_iswap_is_one_entangler_and_an_exchange():
    source = QuantumCircuit(2)
    source.iswap(0, 1)
    assert run(source, "MirrorPairs").num_nonlocal_gates() == 1


def test_annealing_turns_a_gate_round_to_shed_its_hadamards():
    source = QuantumCircuit(2)
    source.h([0, 1])
    source.cx(0, 1)
    source.h([0, 1])
    assert dict(run(source, "AnnealOneQubitGates").count_ops()) == {"cx": 1}


def test_annealing_runs_a_commuting_staircase_in_two_layers():
    source = QuantumCircuit(8)
    for qubit in range(7):
        source.rzz(0.3, qubit, qubit + 1)
    compiled = run(source, "AnnealOneQubitGates")
    assert compiled.depth(lambda step: len(step.qubits) == 2) == 4


@pytest.mark.parametrize(
    ("between", "paired"),
    [
        (lambda circuit: circuit.cx(2, 3), 2),
        (lambda circuit: (circuit.cx(3, 0), circuit.t(0), circuit.cx(3, 0)), 2),
        (lambda circuit: circuit.swap(0, 1), 2),
        (lambda circuit: circuit.cx(3, 0), 0),
        (lambda circuit: circuit.x(2), 0),
        (lambda circuit: circuit.h(1), 0),
        (lambda circuit: circuit.barrier(), 0),
    ],
)
def test_toffolis_pair_only_when_the_second_sees_what_the_first_left(between, paired):
    source = QuantumCircuit(4)
    source.ccx(0, 1, 2)
    between(source)
    source.ccx(0, 1, 2)
    assert run(source, "PairToffolis").count_ops().get("ccx", 0) == 2 - paired


def test_known_controls_go_and_unknown_ones_stay():
    source = QuantumCircuit(4)
    source.x(0)
    source.h(1)
    source.ccx(0, 1, 2)
    source.cx(3, 1)
    assert run(source, "PropagateKnownStates", from_zero=True).num_nonlocal_gates() == 1


@pytest.mark.parametrize(("barriers", "left"), [(0, 1), (1, 1), (2, 3)])
def test_trimming_stops_at_any_barrier_but_the_last(barriers, left):
    source = QuantumCircuit(3, 2)
    source.cx(0, 1)
    source.cz(0, 2)
    source.cx(1, 2)
    for _ in range(barriers):
        source.barrier()
    source.measure([0, 1], [0, 1])
    trimmed = run(source, "TrimUnobserved", measured_bits_only=True)
    assert trimmed.num_nonlocal_gates() == left
    assert run(source, "TrimUnobserved").num_nonlocal_gates() == 3


@pytest.mark.parametrize(("ending", "left"), [("", 0), ("h", 2), ("barrier", 2), ("t", 2)])
def test_phases_go_before_a_barrier_that_leads_straight_to_the_measurements(ending, left):
    source = QuantumCircuit(12, 2)
    source.rzz(0.3, 0, 1)
    source.barrier()
    if ending:
        getattr(source, ending)(0 if ending == "t" else 2)
    source.measure([0, 1], [0, 1])
    compiled, certificate = certified_by(source, line(12), "TrimUnobserved", "TrimUnobserved", BEAM)
    assert compiled.count_ops().get("cx", 0) == left
    assert verify.check(source, Placed.of(compiled), from_zero=False, trace=lambda: certificate).same


def test_the_state_at_the_last_barrier_is_kept_where_no_entangler_can_go():
    source = QuantumCircuit(2)
    source.cx(0, 1)
    source.t([0, 1])
    measured = source.measure_all(inplace=False)
    trimmed = compiled_by(measured, line(2), "TrimUnobserved")
    assert Operator(trimmed.remove_final_measurements(inplace=False)).equiv(source)


def test_tiny_rotations_are_dropped_only_up_to_a_total():
    source = QuantumCircuit(2)
    for _ in range(1000):
        source.rzz(5e-5, 0, 1)
        source.barrier()
    kept = compiled_by(source, line(2), "MirrorPairs").count_ops()["rzz"]
    assert 1000 - kept == int(SPENDABLE / 2.5e-5)
