"""Depth, idle loss, a region, a tolerance and no device, and what a result says of itself."""

import math
import subprocess
import sys
from dataclasses import astuple, replace

import numpy as np
import pytest
from helpers import KINDS, assert_same_meaning, random_circuit
from pytket import Circuit
from pytket.predicates import CompilationUnit
from qiskit import QuantumCircuit
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import Operator
from qiskit.synthesis import synth_qft_full
from qiskit.transpiler import CouplingMap, QubitProperties

import qutuner
from qutuner import InputError, Recipe
from qutuner.circuits.cost import Cost, cost_of
from qutuner.compilers import get_compiler
from qutuner.compilers.interface import Space
from qutuner.devices import load_device
from qutuner.devices.fit import misfit
from qutuner.objectives import OBJECTIVES
from qutuner.problem import Problem
from qutuner.search.trials import Trials
from qutuner.steps import Steps, name_of

OWN = Steps(("PairToffolis", "MirrorPairs"), "Beam(effort=2)", 1, ("Windows(effort=2)",))
ON_ANY_DEVICE = Recipe(
    compiler="qiskit", preset="default", objective="gates", qubits_initially_zero=False, steps=OWN
)


def grid(rows, columns):
    coupling = CouplingMap.from_grid(rows, columns)
    return GenericBackendV2(rows * columns, ["cz", "rz", "sx", "x"], coupling_map=coupling, seed=2).target


def cost_by(steps, circuit, target, objective):
    return (
        get_compiler("qiskit").runner(Problem(circuit, load_device(target), False, 0, objective)).cost(steps)
    )


def used_wires(circuit):
    return {circuit.find_bit(qubit).index for step in circuit.data for qubit in step.qubits}


def trotter(steps, width=9):
    circuit = QuantumCircuit(width)
    for _ in range(steps):
        for reach in (1, 4):
            circuit.rzz(0.3, range(width), np.roll(range(width), reach))
        circuit.rx(0.4, range(width))
    return circuit


def test_the_router_finds_shallower_routes_for_depth():
    rng, circuit = np.random.default_rng(0), QuantumCircuit(20)
    for _ in range(8):
        order = rng.permutation(20)
        circuit.cx(order[:10], order[10:])
        circuit.ry(0.3, range(20))
    recipes = [Steps((), "Beam(effort=15)", seed, ()) for seed in range(4)]
    for_gates, for_depth = (
        sum(cost_by(steps, circuit, grid(4, 5), objective).two_qubit_depth for steps in recipes)
        for objective in ("gates", "depth")
    )
    assert for_depth < 0.9 * for_gates


def test_more_trotter_steps_bring_no_more_layers():
    steps = Steps((), "PeriodicBeam(effort=5)", 0, ())
    short, long = (cost_by(steps, trotter(count), grid(2, 6), "depth") for count in (8, 24))
    assert long.two_qubit_depth > 2.5 * short.two_qubit_depth
    assert long.distinct_layers <= short.distinct_layers < long.two_qubit_depth / 4


def test_depth_is_scored_as_documented():
    target = grid(2, 5)
    result = qutuner.tune(trotter(2), target, objective="depth", max_evaluations=2)
    new, old = result.cost, result.baseline_cost

    assert astuple(new) == pytest.approx(astuple(cost_of(result.circuit, target)))
    gains = 1 - new.two_qubit_depth / old.two_qubit_depth, 1 - new.two_qubit / old.two_qubit
    assert result.score == pytest.approx(0.8 * gains[0] + 0.2 * gains[1]) and result.score > 0
    assert result.history[-1][1] == result.score and 0 < new.duration_s < old.duration_s


def test_idle_loss_decides_among_results_that_score_no_less_than_the_baseline():
    baseline, waiting, busy, worse = (Steps((), router, 0, ()) for router in "abcd")
    trials = Trials(OBJECTIVES["fidelity"], Space((), (), (), baseline, (), True), lambda name: False)
    for steps, gates, idle in (
        (baseline, 1.0, 1.0),
        (waiting, 0.8, 0.9),
        (busy, 0.9, 0.5),
        (worse, 1.005, 0.0),
    ):
        trials.add(steps, Cost(1, 1, 1, -gates, idle_log_fidelity=-idle), 0.0)
    assert trials.leader.steps == busy and trials.reported_score(trials.leader) == pytest.approx(0.1)


def test_for_fidelity_a_circuit_moves_to_qubits_that_last(circuit):
    target = GenericBackendV2(
        10, ["cx", "rz", "sx", "x"], coupling_map=CouplingMap.from_line(10), seed=1
    ).target
    for lasting in (range(5), range(5, 10)):
        times = [1e-3 if qubit in lasting else 2e-6 for qubit in range(10)]
        target.qubit_properties = [QubitProperties(t1=each, t2=each) for each in times]
        assert used_wires(replace(ON_ANY_DEVICE, objective="fidelity").apply(circuit, target)) <= set(lasting)


def test_a_region_holds_the_result_the_baseline_and_the_recipe(circuit):
    target, region = grid(3, 4), (1, 2, 6, 9, 10)
    circuit.measure_all()
    result = qutuner.tune(circuit, target, qubits=region, initial_layout=[9, 1, 2, 10], max_evaluations=2)
    recipe = Recipe.from_dict(result.recipe.to_dict())

    assert result.report()["initial_layout"] == [9, 1, 2, 10] and recipe.qubits == region
    assert recipe.apply(circuit, target) == result.circuit
    for compiled in (result.circuit, result.baseline_circuit, recipe.export(target).run(circuit)):
        assert compiled.num_qubits == 12 and used_wires(compiled) <= set(region)
        assert misfit(compiled, load_device(target)) is None
        assert_same_meaning(circuit, compiled)
    for compiled, cost in ((result.circuit, result.cost), (result.baseline_circuit, result.baseline_cost)):
        assert astuple(cost) == pytest.approx(astuple(cost_of(compiled, target)))


def test_a_region_keeps_control_flow_angle_bounds_and_pytkets_nodes():
    recipe, source = replace(ON_ANY_DEVICE, qubits=(3, 4, 5, 16)), random_circuit("dynamic", 1)
    assert_same_meaning(source, recipe.apply(source, "fake_fez"))

    source = random_circuit("unitary", 1)
    compiled = replace(recipe, qubits=(1, 2, 3, 4)).apply(source, "fractional_grid")
    assert misfit(compiled, load_device("fractional_grid")) is None

    unit = CompilationUnit(Circuit(3).CX(0, 1).CX(1, 2).CX(0, 2))
    replace(recipe, compiler="pytket", steps=Steps((), "LightSabre", 0, ())).export("fake_fez").apply(unit)
    assert {node.index[0] for node in (*unit.circuit.qubits, *unit.final_map.values())} <= set(recipe.qubits)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("compiler", "steps"),
    [
        ("qiskit", OWN),
        ("qiskit", Steps(("MirrorPairs",), "Sabre", 0, ("Level3Loop",))),
        ("qiskit", Steps((), "Level3", 0, ("Level3Optimization",))),
        ("pytket", Steps(("MirrorPairs",), "Synthesis(effort=1)", 0, ("KAKDecomposition",))),
    ],
)
def test_with_no_device_every_qubit_stays_in_place(kind, compiler, steps):
    source = random_circuit(kind, 2)
    source.swap(0, 3)
    compiled = replace(ON_ANY_DEVICE, compiler=compiler, steps=steps, has_device=False).apply(source)

    assert compiled.layout is None and compiled.qregs == source.qregs
    assert compiled.count_ops().keys() <= {"cx", "u", "measure", "reset", "barrier", "if_else", "for_loop"}
    assert_same_meaning(source, compiled, starts=range(4), ends=range(4))


def test_with_no_device_final_measurements_stay_final():
    source = synth_qft_full(4).measure_all(inplace=False)
    names = [step.name for step in replace(ON_ANY_DEVICE, has_device=False).apply(source).data]
    assert names[-5:] == ["barrier", *["measure"] * 4]


def test_with_no_device_qubits_are_put_back_past_the_width_of_our_routers():
    source, steps = QuantumCircuit(401), Steps(("ElidePermutations",), "Sabre", 0, ())
    source.swap(0, 400)
    assert replace(ON_ANY_DEVICE, steps=steps, has_device=False).apply(source).count_ops()["cx"] == 3


def test_with_no_device_a_pytket_circuit_keeps_its_qubits():
    source = Circuit(3).CCX(0, 1, 2).SWAP(0, 2).CCX(2, 1, 0).Rz(0.3, 1)
    result = qutuner.tune(source, max_evaluations=2)
    assert result.circuit.qubits == source.qubits and not result.recipe.has_device
    assert np.allclose(result.circuit.get_unitary(), source.get_unitary())


def test_a_tolerance_buys_gates_and_bounds_every_input():
    source = synth_qft_full(7, do_swaps=False)
    result = qutuner.tune(source, tolerance=0.01, max_evaluations=2)
    phases = np.angle(np.linalg.eigvals((Operator(source).adjoint() @ Operator(result.circuit)).data))

    assert result.cost.two_qubit < result.baseline_cost.two_qubit and result.verification == "proved"
    assert 1e-4 < math.sin(np.ptp(phases) / 2) ** 2 <= 0.01
    recipe = Recipe.from_dict(result.recipe.to_dict())
    assert recipe.apply(source) == result.circuit
    assert Operator(recipe.export().run(source)) == Operator(result.circuit)
    assert Operator(recipe.apply(source, tolerance=1e-5)) == Operator(source)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        *(
            ({"tolerance": value}, "tolerance must be an infidelity")
            for value in (0, 0.6, "1", True, math.nan)
        ),
        ({"qubits": []}, "qubits is empty"),
        ({"qubits": 4}, "qubits must list"),
        ({"qubits": [0, 1, 2, 6]}, "from 0 to 5, not 6"),
        ({"qubits": [0, 1, 2, 2]}, "lists only 3"),
        ({"qubits": [0, 1, 4, 5]}, "cannot be compiled"),
        ({"qubits": [0, 1, 2, 3], "initial_layout": [1, 2, 3, 4]}, "qubit 4, which is not in qubits"),
        ({"backend": None, "qubits": [0, 1, 2, 3]}, "no device was given"),
        ({"backend": None, "initial_layout": [0, 1, 2, 3]}, "no device was given"),
        ({"backend": None, "objective": "fidelity"}, "error rates"),
    ],
)
def test_a_bad_option_is_refused(circuit, backend, options, cause):
    with pytest.raises(InputError, match=cause):
        qutuner.tune(circuit, **{"backend": backend, "max_evaluations": 1, **options})


def test_a_recipe_for_a_device_needs_one(circuit):
    with pytest.raises(InputError, match="Give a backend"):
        ON_ANY_DEVICE.apply(circuit)


def test_only_steps_that_did_something_are_listed_with_their_gains(backend):
    source = QuantumCircuit(4)
    source.ccx(0, 1, 2)
    source.cx(2, 3)
    source.ccx(0, 1, 2)
    before = ("PairToffolis", "PairToffolis", "MirrorPairs", "MirrorPairs")
    steps = Steps(before, "Beam(effort=2)", 0, ("RemoveFinalReset", "RemoveFinalReset"))
    problem = Problem(source, load_device(backend), False, 0)
    runner = get_compiler("qiskit").runner(problem)
    shorter, gains = runner.explain(steps)

    assert shorter.before == ("PairToffolis", "MirrorPairs") and len(shorter.after) < 2
    assert get_compiler("qiskit").runner(problem).compile(shorter) == runner.compile(steps)
    assert [name_of(gain.step) for gain in gains] == list(map(name_of, shorter.names))
    assert (gains[0].two_qubit_before, gains[0].two_qubit_after, gains[0].cost) == (13, 7, None)
    assert gains[-1].cost == runner.cost(steps)


def test_an_idle_step_of_ours_goes_from_among_qiskits(backend):
    runner = get_compiler("qiskit").runner(Problem(synth_qft_full(4), load_device(backend), False, 0))
    shorter, gains = runner.explain(Steps(("PairToffolis", "ExpandToffolis"), "Sabre", 0, ("Level3Loop",)))
    assert shorter == Steps((), "Sabre", 0, ("Level3Loop",)) and gains[0].two_qubit_before == 18


def test_more_time_may_help_only_a_search_that_was_cut_short(circuit, backend):
    bell = QuantumCircuit(2)
    bell.cx(0, 1)
    assert qutuner.tune(circuit, backend, max_evaluations=1).more_time_may_help
    assert not qutuner.tune(bell, backend, budget_s=600).more_time_may_help


def test_a_cold_call_does_not_wait_for_botorch():
    script = (
        "import sys, qutuner; from qiskit.synthesis import synth_qft_full;"
        "qutuner.tune(synth_qft_full(3), budget_s=2, workers=1); assert 'botorch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
