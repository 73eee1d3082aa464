"""Both compilers on each shape of device: results fit, mean the same, and carry the right layout."""

from dataclasses import replace

import pytest
from compilers.shapes import assert_fits
from helpers import KINDS, assert_same_meaning, random_circuit
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister
from qiskit.circuit import Parameter, ParameterVector
from qiskit.circuit.classical import expr
from qiskit.circuit.library import MCXGate, QFTGate
from qiskit.primitives import StatevectorEstimator
from qiskit.quantum_info import SparsePauliOp, random_unitary

from qutuner.circuits.parameters import parameters_on_gates
from qutuner.compilers import COMPILER_NAMES, get_compiler
from qutuner.errors import InputError
from qutuner.passes.entry import Assumption
from qutuner.problem import Problem
from qutuner.steps import Steps, name_of

QUICK = {
    "qiskit": Steps(("ElidePermutations", "CliffordSimp"), "Sabre", 3, ("Level3Loop", "Relocate")),
    "pytket": Steps(("CliffordSimp",), "LightSabre", 3, ("KAKDecomposition", "AutoSquash", "Relocate")),
}

pytestmark = pytest.mark.parametrize("name", COMPILER_NAMES)


def compiled_both_ways(name, problem):
    compiler = get_compiler(name)
    runner = compiler.runner(problem)
    return [runner.compile(steps) for steps in (compiler.space(problem, "default").baseline, QUICK[name])]


@pytest.mark.parametrize("kind", KINDS)
def test_results_fit_the_device_and_mean_the_same(name, device, kind):
    circuit = random_circuit(kind, 2 + KINDS.index(kind) % 2, gates=9)
    for compiled in compiled_both_ways(name, Problem(circuit, device, False, 7)):
        assert_fits(compiled, device.target)
        assert_same_meaning(circuit, compiled)


def test_the_result_starts_on_the_initial_layout(name, device):
    circuit = random_circuit("unitary", 0, width=3, gates=9)
    for compiled in compiled_both_ways(name, Problem(circuit, device, False, 7, initial_layout=(4, 0, 2))):
        assert compiled.layout.initial_index_layout(filter_ancillas=True) == [4, 0, 2]
        assert_same_meaning(circuit, compiled)


def test_observables_follow_the_layout(name, line):
    second, first = QuantumRegister(2, "z"), QuantumRegister(2, "ancilla")
    circuit = QuantumCircuit(second, first, name="mine", metadata={"run": 3})
    circuit.compose(random_circuit("unitary", 3, gates=8), inplace=True)
    circuit.swap(0, 1)
    circuit.swap(1, 3)
    observable = SparsePauliOp(["XIZY", "ZIII", "IIIZ", "IZYI"], [1, 2, 3, 4])
    wanted = StatevectorEstimator().run([(circuit, observable)]).result()[0].data.evs
    for compiled in compiled_both_ways(name, Problem(circuit, line, False, 7)):
        got = StatevectorEstimator().run([(compiled, observable.apply_layout(compiled.layout))]).result()
        assert got[0].data.evs == pytest.approx(wanted, abs=1e-6)
        assert set(compiled.layout.initial_virtual_layout(True).get_virtual_bits()) == set(circuit.qubits)
        assert (compiled.name, compiled.metadata) == ("mine", {"run": 3})


def test_high_level_objects_and_user_gates_are_compiled(name, line):
    inner = QuantumCircuit(2, name="mine")
    inner.unitary(random_unitary(4, seed=1), [0, 1])
    circuit = QuantumCircuit(5)
    circuit.append(MCXGate(3), [0, 1, 2, 4])  # Qubit 3 is idle, but is not known to be |0>.
    circuit.append(QFTGate(2), [2, 0])
    circuit.append(inner.to_gate(), [3, 1])
    for compiled in compiled_both_ways(name, Problem(circuit, line, False, 7)):
        assert_same_meaning(circuit, compiled)


def test_wide_blocks_loops_and_register_order_survive(name, line):
    late, early = ClassicalRegister(2, "z"), ClassicalRegister(2, "a")
    circuit = QuantumCircuit(QuantumRegister(4), late, early)
    circuit.h([0, 1, 2])
    circuit.measure(0, late[0])
    with circuit.if_test(expr.logic_not(late[0])):
        circuit.measure(1, late[0])  # The condition must not be read again after this.
        circuit.ccx(1, 2, 3)
    with circuit.for_loop(range(3)) as turn:
        circuit.rx(turn * 0.4, 3)
        circuit.cx(3, 0)
    circuit.delay(16, 1)
    circuit.measure([0, 2, 3], [late[1], *early])
    for compiled in compiled_both_ways(name, Problem(circuit, line, False, 7)):
        assert_fits(compiled, line.target)
        assert_same_meaning(circuit, compiled)


@pytest.mark.parametrize("measured", [False, True])
def test_a_parameter_with_no_effect_stays_on_a_gate(name, measured, line):
    circuit, angles = QuantumCircuit(1, 1), ParameterVector("angle", 70)
    for angle in angles:
        circuit.rz(angle, 0)
        circuit.rz(0 if measured else -angle, 0)
    if measured:
        circuit.measure(0, 0)
    for compiled in compiled_both_ways(name, Problem(circuit, line, True, 7)):
        assert parameters_on_gates(compiled) == set(angles)
        assert_same_meaning(circuit, compiled, from_zero=True)


def test_a_free_angle_stays_in_its_bounded_gate_as_it_was_written(name, devices):
    circuit, device, angle = QuantumCircuit(4), devices["fractional"], Parameter("angle")
    for first, second in ((0, 1), (1, 2), (2, 0), (0, 3), (3, 1)):
        circuit.x(first)
        circuit.rzz(angle / 2, first, second)
        circuit.cx(second, first)
    problem = Problem(circuit, device, False, 7)
    compiled = compiled_both_ways(name, problem)
    last = QUICK[name].after[0]
    own = Steps(("MirrorPairs",), "Beam", 1, ("Windows", "AnnealOneQubitGates", last))
    compiled.append(get_compiler(name).runner(problem).compile(own))
    compiled.append(get_compiler(name).runner(problem).compile(replace(own, router=QUICK[name].router)))
    for each in compiled:
        assert [step.params for step in each.data if step.is_parameterized()] == [[angle / 2]] * 5
        assert_fits(each.assign_parameters([3.0]), device.target)
        assert_same_meaning(circuit, each)


def test_no_other_free_angle_goes_into_a_bounded_gate(name, devices):
    circuit, device = QuantumCircuit(2), devices["fractional"]
    circuit.crz(Parameter("angle"), 0, 1)
    runner = get_compiler(name).runner(Problem(circuit, device, False, 7))
    for steps in (QUICK[name], replace(QUICK[name], before=("MirrorPairs",))):
        for value in (-1.0, 1.0):
            assert_fits(runner.compile(steps).assign_parameters([value]), device.target)


def test_under_a_pinned_layout_spare_qubits_may_hold_anything(name, line):
    circuit = random_circuit("unitary", 1, width=3, gates=12)
    problem = Problem(circuit, line, False, 7, initial_layout=(4, 0, 2))
    compiled = compiled_both_ways(name, problem)
    own = Steps((), "Beam", 1, ("Windows(qubits=5)", "AnnealOneQubitGates"))
    compiled.append(get_compiler(name).runner(problem).compile(own))
    for each in compiled:
        starts, ends = (each.layout.initial_index_layout(False), each.layout.final_index_layout(False))
        assert_same_meaning(QuantumCircuit(6).compose(circuit), each, starts=starts, ends=ends)


def test_an_empty_circuit_gets_a_layout(name, device):
    for compiled in compiled_both_ways(name, Problem(QuantumCircuit(2), device, False, 7)):
        assert (compiled.size(), len(compiled.layout.final_index_layout())) == (0, 2)


def test_the_baseline_and_seeded_routers_keep_off_dead_couplers(name, devices):
    ring = QuantumCircuit(5)
    for qubit in range(5):
        ring.rzz(0.3 + qubit, qubit, (qubit + 1) % 5)
    problem = Problem(ring, devices["dead coupler"], False, 7)
    runner = get_compiler(name).runner(problem)
    assert runner.original_baseline()[0].uses_dead_coupler
    assert not runner.cost(get_compiler(name).space(problem, "default").baseline).uses_dead_coupler
    assert not any(runner.cost(replace(QUICK[name], seed=seed)).uses_dead_coupler for seed in range(3))


def test_relocating_keeps_the_counts_and_lowers_the_noise(name, line):
    circuit = random_circuit("measured", 0, width=3, gates=8)
    runner = get_compiler(name).runner(Problem(circuit, line, False, 7))
    gains = []
    for seed in range(4):
        here, there = (
            runner.cost(Steps((), QUICK[name].router, seed, after)) for after in ((), ("Relocate",))
        )
        assert (here.two_qubit, here.one_qubit) == (there.two_qubit, there.one_qubit)
        gains.append(there.log_fidelity - here.log_fidelity)
    assert min(gains) >= 0 and max(gains) > 0


def test_every_step_of_a_trace_means_the_same(name, line):
    circuit = random_circuit("unitary", 0, gates=12)
    runner = get_compiler(name).runner(Problem(circuit, line, False, 7))
    trace = [item() for item in runner.trace(QUICK[name])]
    assert len(trace) > 3
    assert (trace[0].circuit, trace[-1].circuit) == (circuit, runner.compile(QUICK[name]))
    for placed in trace:
        assert_same_meaning(circuit, placed.circuit, starts=placed.starts, ends=placed.ends)


def test_a_recipe_does_not_depend_on_the_problems_seed_or_on_earlier_recipes(name, line):
    circuit = random_circuit("measured", 1, gates=12)
    fresh, used = (get_compiler(name).runner(Problem(circuit, line, False, seed)) for seed in (1, 2))
    for other in (
        replace(QUICK[name], seed=9),
        replace(QUICK[name], after=()),
        replace(QUICK[name], before=()),
    ):
        used.cost(other)
    assert used.compile(QUICK[name]) == fresh.compile(QUICK[name])


def test_shared_work_is_done_once(name, line):
    runner = get_compiler(name).runner(Problem(random_circuit("unitary", 0, gates=9), line, False, 7))
    runner.cost(QUICK[name])
    runner.on_step = (ran := []).append
    runner.cost(QUICK[name])
    assert ran == []
    runner.cost(replace(QUICK[name], seed=4))
    assert QUICK[name].router in ran and "CliffordSimp" not in ran


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_space_holds_only_what_the_problem_allows(name, preset, line):
    compiler = get_compiler(name)
    space = compiler.space(Problem(random_circuit("unitary", 0), line, False, 7), preset)
    allowed = {*space.before, *space.routers, *space.after}
    assert not any(compiler.catalogue[entry].needs - {Assumption.ANY_ANGLE} for entry in allowed)
    used = {name_of(step) for steps in (space.baseline, *space.starts) for step in steps.names}
    assert bool(space.starts) == (preset == "paper") and used <= allowed
    assert space.free_seed == bool(space.before) == (len(space.routers) > 1) == (preset == "default")
    whole = compiler.space(Problem(random_circuit("measured", 0), line, True, 7), preset)
    assert set(whole.after) > set(space.after)


def test_a_name_outside_the_catalogue_is_refused(name, line):
    runner = get_compiler(name).runner(Problem(QuantumCircuit(1), line, False, 7))
    with pytest.raises(InputError, match="no pass for use before routing named 'Relocate'"):
        runner.cost(replace(QUICK[name], before=("Relocate",)))
