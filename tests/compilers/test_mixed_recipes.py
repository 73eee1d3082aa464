"""Our own steps under both compilers, alone and mixed with the compiler's in each order."""

import time
from dataclasses import replace
from itertools import pairwise, product

import pytest
import sympy
from compilers.shapes import TARGETS, assert_fits
from helpers import KINDS, assert_same_meaning, random_circuit
from pytket import Circuit
from pytket.circuit import PauliExpBox
from pytket.pauli import Pauli
from pytket.predicates import CompilationUnit
from qiskit import QuantumCircuit
from qiskit.circuit import BoxOp, BreakLoopOp, Delay, ForLoopOp, Parameter, SwitchCaseOp, WhileLoopOp
from qiskit.circuit.classical import expr

from qutuner.circuits.certificate import Snapshot
from qutuner.circuits.placed import Placed
from qutuner.circuits.read import read_circuit
from qutuner.circuits.tket import to_tket
from qutuner.compilers import COMPILER_NAMES, get_compiler
from qutuner.compilers.tket import recipes
from qutuner.devices import load_device
from qutuner.passes.catalogue import OWN_ENTRIES
from qutuner.passes.entry import PassContext, Stage
from qutuner.problem import Problem
from qutuner.steps import STOP, Steps, name_of, parameters_of
from qutuner.verify import check

TKET = get_compiler("pytket")
OWN = Steps(
    ("PairToffolis", "MirrorPairs"),
    "Beam(effort=2)",
    3,
    ("Windows(effort=2)", "AnnealOneQubitGates(effort=2)"),
)
THEIRS = {
    "qiskit": Steps(("CommutativeCancellation",), "Sabre", 3, ("Level3Loop",)),
    "pytket": Steps(("CliffordSimp",), "LightSabre", 3, ("CliffordSimp",)),
}
HARD_SHAPES = ("fractional", "ion trap", "one-way ecr", "dead coupler")


def mixtures(name, second_router="Synthesis(effort=2)"):
    """Ours alone, then every change of hands: within a stage, and on each side of either router."""
    theirs = THEIRS[name]
    ours_last = Steps((*theirs.before, *OWN.before), theirs.router, 3, (*theirs.after, *OWN.after))
    ours_first = Steps((*OWN.before, *theirs.before), OWN.router, 3, (*OWN.after, *theirs.after))
    return (
        OWN,
        replace(ours_last, router=second_router),
        replace(ours_last, after=ours_first.after),
        ours_first,
    )


@pytest.mark.parametrize("name", COMPILER_NAMES)
@pytest.mark.parametrize(("shape", "kind"), list(product(HARD_SHAPES, KINDS)))
def test_mixed_recipes_fit_the_device_and_mean_the_same(name, shape, kind, devices):
    circuit, device = random_circuit(kind, HARD_SHAPES.index(shape), gates=9), devices[shape]
    runner = get_compiler(name).runner(Problem(circuit, device, False, 7))
    for steps in mixtures(name):
        assert_fits(compiled := runner.compile(steps), device.target)
        assert_same_meaning(circuit, compiled)
        assert not runner.cost(steps).uses_dead_coupler


@pytest.mark.parametrize("name", COMPILER_NAMES)
def test_mixed_recipes_start_on_the_initial_layout_and_carry_spare_qubits(name, line):
    circuit = random_circuit("unitary", 0, width=3, gates=12)
    runner = get_compiler(name).runner(Problem(circuit, line, False, 7, initial_layout=(4, 0, 2)))
    for compiled in map(runner.compile, mixtures(name, OWN.router)):
        starts, ends = compiled.layout.initial_index_layout(False), compiled.layout.final_index_layout(False)
        assert starts[:3] == [4, 0, 2]
        assert_same_meaning(QuantumCircuit(6).compose(circuit), compiled, starts=starts, ends=ends)


def branches_and_loops():
    circuit = QuantumCircuit(3, 2)
    circuit.ry(1.0, 0), circuit.cx(0, 1), circuit.cx(1, 2), circuit.delay(16, 1), circuit.measure(0, 0)
    with circuit.if_test((0, 1)) as otherwise:
        circuit.ry(0.3, 2), circuit.cx(2, 0)
    with otherwise:
        circuit.ccx(1, 2, 0)
    with circuit.for_loop(range(2)) as turn:
        circuit.rx(0.4 * turn, 1), circuit.cx([0, 1, 2], [1, 2, 0])
    circuit.measure(1, 1)
    with circuit.while_loop((1, 1)):
        circuit.x(1), circuit.ch(0, 2), circuit.measure(1, 1)
    with circuit.switch(circuit.cregs[0]) as case:
        with case(1):
            circuit.swap(0, 2)
        with case(case.DEFAULT):
            circuit.cry(0.8, 2, 1)
    circuit.cz(0, 2), circuit.measure([0, 2], [0, 1])
    return circuit


def jumps_and_variables():
    circuit = QuantumCircuit(3, 4)
    circuit.x(0), circuit.cx(0, 2), circuit.measure(2, 3)
    seen = circuit.add_var("seen", expr.lift(circuit.cregs[0]))
    with circuit.if_test(expr.equal(seen, 8)):
        circuit.cx(0, 2)
    with circuit.for_loop(range(3)):
        circuit.cx([0, 1, 2], [1, 2, 0]), circuit.measure(1, 3)
        with circuit.if_test((3, 1)):
            circuit.break_loop()
        circuit.x(2)
    circuit.store(seen, expr.bit_xor(seen, 3))
    with circuit.if_test(expr.equal(seen, 11)):
        circuit.cx(2, 1)
    circuit.measure(range(3), range(3))
    return circuit


def boxed():
    circuit = QuantumCircuit(3, 3)
    circuit.h(0), circuit.cx(0, 1)
    with circuit.box():
        circuit.ry(0.4, 1), circuit.cx([1, 2, 0], [2, 0, 1])
    circuit.cx(0, 2), circuit.measure(range(3), range(3))
    return circuit


@pytest.fixture(scope="module", params=HARD_SHAPES)
def flowing(request):
    target = TARGETS[request.param]()
    flows = {"for_loop": ForLoopOp, "while_loop": WhileLoopOp, "switch_case": SwitchCaseOp}
    for name, operation in (flows | {"box": BoxOp, "break_loop": BreakLoopOp}).items():
        if name not in target:
            target.add_instruction(operation, name=name)
    if "delay" not in target:
        target.add_instruction(Delay(Parameter("duration")))
    return load_device(target)


@pytest.mark.parametrize("name", COMPILER_NAMES)
@pytest.mark.parametrize("build", [branches_and_loops, jumps_and_variables, boxed])
def test_mixed_recipes_route_through_control_flow(name, build, flowing):
    circuit = read_circuit(build()).circuit
    runner = get_compiler(name).runner(Problem(circuit, flowing, False, 7))
    for steps in mixtures(name):
        assert_fits(compiled := runner.compile(steps), flowing.target)
        assert not runner.cost(steps).uses_dead_coupler
        if build is jumps_and_variables:  # The tests' own simulator has neither.
            assert check(circuit, Placed.of(compiled), from_zero=False).same
        else:
            assert_same_meaning(circuit, compiled)


@pytest.mark.parametrize("kind", KINDS)
def test_our_steps_give_one_circuit_under_both_compilers_and_need_no_pytket(kind, device, monkeypatch):
    monkeypatch.delattr(recipes, "Bridge")
    problem = Problem(random_circuit(kind, 1, gates=12), device, True, 7)
    steps = replace(OWN, before=("PropagateKnownStates", *OWN.before))
    first, second = (get_compiler(name).runner(problem) for name in COMPILER_NAMES)
    assert first.compile(steps) == second.compile(steps)
    assert first.compile(steps).layout == second.compile(steps).layout
    assert first.known_state_gates_removed(steps) == second.known_state_gates_removed(steps) is not None


@pytest.mark.parametrize("name", COMPILER_NAMES)
def test_a_snapshot_is_written_out_before_any_other_step_acts(name, line):
    circuit = random_circuit("measured", 1, gates=12)
    runner = get_compiler(name).runner(Problem(circuit, line, False, 7))
    for steps in mixtures(name):
        trace, compiled = [item() for item in runner.trace(steps)], runner.compile(steps)
        assert (trace[0].circuit, trace[-1].circuit) == (circuit, compiled)
        exits = [(a, b) for a, b in pairwise(trace) if isinstance(a, Snapshot) and isinstance(b, Placed)]
        assert exits
        for snapshot, written in exits:
            assert (snapshot.starts, snapshot.ends) == (tuple(written.starts), tuple(written.ends))
            assert_same_meaning(circuit, written.circuit, starts=written.starts, ends=written.ends)


def test_a_certificate_proves_a_mixed_recipe_on_a_wide_circuit():
    circuit = random_circuit("unitary", 1, width=30, gates=150, pool="h ry rz cx cx")
    problem = Problem(circuit, load_device(TARGETS["cx line"](30)), False, 7)
    runner, steps = TKET.runner(problem), replace(OWN, before=("SquashTK1",), after=(*OWN.after, "SquashTK1"))
    compiled = Placed.of(runner.compile(steps))
    assert check(circuit, compiled, from_zero=False, trace=lambda: runner.trace(steps)).same


@pytest.mark.parametrize("name", COMPILER_NAMES)
def test_a_mixed_recipe_that_a_deadline_cut_replays(name, line):
    problem = Problem(random_circuit("measured", 2, width=6, gates=60), line, False, 7)
    steps = replace(mixtures(name)[-1], router="Beam(effort=400)")
    hurried, fresh = (get_compiler(name).runner(problem) for _ in range(2))
    ran = hurried.run_until(steps, time.monotonic())
    assert parameters_of(ran.router)[STOP]
    assert fresh.compile(ran) == hurried.compile(ran)


def with_boxes():
    native = Circuit()
    qubits = [*native.add_q_register("z", 1), *native.add_q_register("a", 2)]
    for turn in (0.3, 0.2):
        native.add_gate(PauliExpBox([Pauli.X, Pauli.Y, Pauli.Z], turn), qubits)
    native.SWAP(qubits[0], qubits[1]).H(qubits[0]).CZ(qubits[0], qubits[2]).replace_SWAPs()
    return native


def with_a_symbol_and_a_condition():
    native = Circuit(3, 1).Ry(sympy.Symbol("angle"), 0).H(2).CX(0, 1).CX(1, 2).CX(2, 0).Measure(0, 0)
    return native.CZ(1, 2, condition_bits=[0], condition_value=1)


@pytest.mark.parametrize("layout", [None, (4, 0, 2)])
@pytest.mark.parametrize("build", [with_boxes, with_a_symbol_and_a_condition])
def test_a_pytket_circuit_gets_the_same_result_from_an_exported_recipe(build, layout, line):
    native = build()
    source = read_circuit(native).circuit
    runner = TKET.runner(Problem(source, line, False, 0, initial_layout=layout, native=native))
    for steps in mixtures("pytket", OWN.router):
        assert_same_meaning(source, compiled := runner.compile(steps))
        exported = TKET.export(steps, PassContext(line, False, 0, initial_layout=layout))
        exported.apply(unit := CompilationUnit(native))
        assert unit.circuit.get_commands() == to_tket(compiled, native).get_commands()
        maps = unit.initial_map, unit.final_map
        assert [tuple(moved[qubit].index[0] for qubit in native.qubits) for moved in maps] == [
            tuple(wires) for wires in (Placed.of(compiled).starts, Placed.of(compiled).ends)
        ]
        for moved in maps:
            assert {unit for unit in moved.values() if unit not in native.bits} == set(unit.circuit.qubits)


def test_pytkets_search_has_our_steps_only_in_the_default_preset(line):
    problem = Problem(random_circuit("measured", 0), line, True, 7)
    default, paper = (TKET.space(problem, preset) for preset in ("default", "paper"))
    own = {entry.name for entry in OWN_ENTRIES} - {
        "Approximate",
        "PeriodicBeam",
        "GatherFreeZZ",
    }  # Unmet needs.
    assert own <= {*default.before, *default.routers, *default.after}
    assert {name_of(step) for step in default.quickest.names} <= own
    assert own.isdisjoint({*paper.before, *paper.routers, *paper.after, *default.stand_in.names})
    assert paper.quickest is None
    assert_same_meaning(problem.circuit, TKET.runner(problem).compile(default.stand_in), from_zero=True)


@pytest.mark.parametrize(
    ("stage", "name"), [(Stage.BEFORE, "MirrorPairs"), (Stage.ROUTER, "Beam"), (Stage.AFTER, "Windows")]
)
def test_profiles_under_pytket_show_what_our_steps_gain(stage, name, line):
    circuit = random_circuit("unitary", 2, gates=30)
    without, with_it = TKET.runner(Problem(circuit, line, False, 0)).profile(stage, name)
    assert with_it.two_qubit < without.two_qubit
