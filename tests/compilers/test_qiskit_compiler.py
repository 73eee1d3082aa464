from dataclasses import replace

import pytest
from helpers import KINDS, assert_same_meaning, random_circuit
from qiskit import QuantumCircuit
from qiskit.circuit.library import MCXGate
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.transpiler import PassManager, generate_preset_pass_manager

from qutuner.circuits.cost import cost_of
from qutuner.circuits.kinds import kinds_of
from qutuner.compilers import get_compiler
from qutuner.compilers.prefixes import Move, Prefixes
from qutuner.compilers.qiskit.draft import Draft
from qutuner.compilers.qiskit.lowering import lower
from qutuner.devices import load_device
from qutuner.errors import InputError
from qutuner.passes.entry import PassContext, Stage
from qutuner.problem import Problem
from qutuner.steps import Steps

QISKIT = get_compiler("qiskit")


def baseline_of(problem):
    return QISKIT.runner(problem).compile(QISKIT.space(problem, "paper").baseline)


def assert_identical(ours, theirs):
    assert ours == theirs
    if theirs.layout is not None:
        assert ours.layout.initial_index_layout(True) == theirs.layout.initial_index_layout(True)
        assert ours.layout.final_index_layout() == theirs.layout.final_index_layout()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("from_zero", "layout"), [(True, None), (False, None), (False, (3, 0, 4, 1))])
def test_the_baseline_is_level_3(device, kind, from_zero, layout):
    circuit = random_circuit(kind, 3, gates=16)
    theirs = generate_preset_pass_manager(
        3,
        target=device.target,
        seed_transpiler=11,
        qubits_initially_zero=from_zero,
        initial_layout=layout and list(layout),
    ).run(circuit)
    problem = Problem(circuit, device, from_zero, 11, initial_layout=layout)
    ours, original = baseline_of(problem), QISKIT.runner(problem).original_baseline()
    if (cost := cost_of(theirs, device.target)).uses_dead_coupler:
        assert original == (cost, "it uses a dead coupler")
        assert not cost_of(ours, device.target).uses_dead_coupler
        assert_same_meaning(circuit, ours, from_zero=from_zero)
    else:
        assert original is None
        assert_identical(ours, theirs)


def test_a_backends_stage_plugins_are_used():
    class Particular(GenericBackendV2):
        def get_translation_stage_plugin(self):
            return "synthesis"

        def get_scheduling_stage_plugin(self):
            return "alap"

    backend = Particular(4, coupling_map=[[0, 1], [1, 2], [2, 3]], seed=2)
    circuit = random_circuit("measured", 0, gates=10)
    problem = Problem(circuit, load_device(backend), True, 5)
    ours = baseline_of(problem)
    assert_identical(ours, generate_preset_pass_manager(3, backend, seed_transpiler=5).run(circuit))
    tuned = QISKIT.runner(problem).compile(Steps(("CliffordSimp",), "Sabre", 1, ()))
    assert "delay" in tuned.count_ops() and tuned.op_start_times


def test_an_imported_prefix_spares_the_routing(line):
    problem = Problem(random_circuit("measured", 1), line, False, 3)
    baseline = QISKIT.space(problem, "paper").baseline
    first, second = QISKIT.runner(problem), QISKIT.runner(problem)
    second.import_prefix(first.export_prefix())
    second.on_step = (ran := []).append
    assert_identical(second.compile(baseline), first.compile(baseline))
    assert "Level3" not in ran and "Level3Optimization" in ran


def test_a_pass_that_changes_nothing_costs_nothing_afterwards(line):
    runner = QISKIT.runner(Problem(random_circuit("unitary", 1), line, False, 3))
    steps = Steps((), "Sabre", 0, ("Level3Loop",))
    cost = runner.cost(steps)
    runner.on_step = (ran := []).append
    assert runner.cost(replace(steps, after=("ContractIdleWiresInControlFlow", "Level3Loop"))) == cost
    assert ran == ["ContractIdleWiresInControlFlow"]


def test_the_cache_is_bounded_by_gates():
    def grown(count):
        circuit = QuantumCircuit(1)
        circuit.x([0] * count)
        return Move("grow", count, lambda draft: Draft.of(circuit), "grow")

    prefixes, source = Prefixes((ran := []).append, max_gates=25), Draft.of(QuantumCircuit(1))
    for count in (10, 11, 10, 12, 10):
        prefixes.last(source, [grown(count)])
    assert (len(ran), prefixes.gates) == (3, 22)


@pytest.mark.parametrize(
    "steps",
    [
        Steps((), "Level3", 4, ("Level3Optimization", "ElidePermutations", "Level3Optimization")),
        Steps(("ElidePermutations", "GreedyPauliSimp"), "Sabre", 4, ("Level3Loop", "Relocate")),
        Steps(("Rewrite(effort=3)",), "Beam(effort=3)", 4, ("Rewrite(effort=3)",)),
    ],
)
def test_an_exported_pass_manager_gives_the_same_circuit(steps, line):
    manager = QISKIT.export(steps, PassContext(line, False, 0))
    assert type(manager) is PassManager
    for seed in (0, 1):
        circuit = random_circuit("unitary", seed)
        assert_identical(manager.run(circuit), QISKIT.runner(Problem(circuit, line, False, 0)).compile(steps))


def test_lowering_keeps_small_standard_gates_whole(line):
    inner = QuantumCircuit(3, name="mine")
    inner.cswap(0, 1, 2)
    inner.rzz(0.3, 0, 2)
    circuit = QuantumCircuit(3, 1)
    circuit.ccz(0, 1, 2)
    with circuit.if_test((0, 1)):
        circuit.append(inner.to_gate(), [0, 1, 2])
    lowered = lower(Draft.of(circuit), line, from_zero=False).dag
    assert lowered.count_ops() == {"ccz": 1, "if_else": 1, "cswap": 1, "rzz": 1}


def test_lowering_borrows_clean_ancillas_only_from_zero(line):
    circuit = QuantumCircuit(7)
    circuit.h(range(4))
    circuit.append(MCXGate(4), range(5))
    clean, dirty = (
        lower(Draft.of(circuit), line, from_zero).placed(7).circuit for from_zero in (True, False)
    )
    assert_same_meaning(circuit, dirty)
    assert_same_meaning(circuit, clean, from_zero=True)
    assert clean.size() < dirty.size()


def test_the_peephole_before_routing_rewrites_only_blocks_that_shrink(line):
    circuit = QuantumCircuit(3)
    circuit.rzz(0.2, 0, 1)
    circuit.cp(0.5, 0, 1)
    circuit.ccx(0, 1, 2)
    circuit.cx(1, 2)
    circuit.rz(0.3, 2)
    circuit.cx(1, 2)
    trace = QISKIT.runner(Problem(circuit, line, False, 0)).trace(
        Steps(("TwoQubitPeepholeOptimization",), "Sabre", 0, ())
    )
    counts = trace[2]().circuit.count_ops()  # After the source and its graph.
    assert (counts["ccx"], counts["cx"], counts["rz"], "rzz" in counts) == (1, 4, 1, False)


def test_profiles_show_what_a_pass_gains(line):
    runner = QISKIT.runner(Problem(random_circuit("unitary", 0, gates=80), line, False, 0))
    for stage, name in ((Stage.BEFORE, "GreedyPauliSimp"), (Stage.AFTER, "ConsolidateBlocks")):
        without, with_it = runner.profile(stage, name)
        assert with_it.two_qubit < without.two_qubit


def test_an_unknown_compiler_is_refused():
    with pytest.raises(InputError, match="qiskit, pytket"):
        get_compiler("cirq")


def gate_after_measurement():
    circuit = QuantumCircuit(2, 2)
    circuit.h([0, 1])
    circuit.measure([0, 1], [0, 1])
    circuit.x(0)
    return circuit


def swap_in_a_branch():
    circuit = QuantumCircuit(2, 2)
    circuit.x(0)
    circuit.measure(0, 0)
    with circuit.if_test((0, 1)):
        circuit.swap(0, 1)
    circuit.measure([0, 1], [0, 1])
    return circuit


def open_control():
    circuit = QuantumCircuit(2)
    circuit.cx(0, 1, ctrl_state=0)
    return circuit


@pytest.mark.parametrize(
    ("name", "circuit"),
    [
        ("LightCone", gate_after_measurement()),
        ("OptimizeSwapBeforeMeasure", swap_in_a_branch()),
        ("HoareOptimizer", open_control()),
    ],
)
def test_a_pass_with_a_known_miscompile_is_not_trusted(name, circuit, line):
    entry = QISKIT.catalogue[name]
    wrong = PassManager(entry.build(PassContext(line, True, 0))).run(circuit)
    with pytest.raises(AssertionError, match="differ"):
        assert_same_meaning(circuit, wrong, from_zero=True, measured_bits_only=True)
    assert not kinds_of(circuit) <= entry.trusted_for


def test_only_gates_that_known_states_remove_are_counted(line):
    circuit = QuantumCircuit(4)
    circuit.cx(0, 1)
    circuit.h(2)
    circuit.cx(2, 1)
    circuit.cx(3, 2)
    circuit.swap(1, 2)
    runner = get_compiler("qiskit").runner(Problem(circuit, line, True, 0))
    assert runner.known_state_gates_removed(Steps(("PropagateKnownStates",), "Sabre", 0, ())) == 2
    assert runner.known_state_gates_removed(Steps((), "Sabre", 0, ())) is None
