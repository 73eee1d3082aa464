import json
import math
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple

import pytest
from helpers import KINDS, assert_same_meaning, random_circuit
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import Gate
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.synthesis import synth_qft_full
from qiskit.transpiler import CouplingMap, InstructionProperties, Layout, Target

import qutuner
from qutuner.circuits.cost import cost_of
from qutuner.compilers import get_compiler
from qutuner.devices import load_device, misfit
from qutuner.objectives import OBJECTIVES
from qutuner.problem import Problem
from qutuner.steps import Steps, parameters_of
from qutuner.workers.jobs import Evaluate, Screen


@pytest.mark.parametrize("objective", ["gates", "fidelity"])
def test_the_score_is_that_of_the_returned_circuit_against_level_3(circuit, backend, objective):
    result = qutuner.tune(circuit, backend, objective=objective, max_evaluations=12, seed=7)
    level3 = transpile(circuit, backend, optimization_level=3, seed_transpiler=7, qubits_initially_zero=False)

    assert result.baseline_cost == cost_of(level3, backend.target)
    assert astuple(result.cost) == pytest.approx(astuple(cost_of(result.circuit, backend.target)))
    assert result.score == OBJECTIVES[objective].score(result.cost, result.baseline_cost) > 0
    assert misfit(result.circuit, load_device(backend)) is None
    assert_same_meaning(circuit, result.circuit)


def test_a_baseline_on_several_threads_is_still_level_3(circuit, backend):
    result = qutuner.tune(circuit, backend, budget_s=60, max_evaluations=1, seed=7)
    level3 = transpile(circuit, backend, optimization_level=3, seed_transpiler=7, qubits_initially_zero=False)

    assert result.baseline_cost == cost_of(level3, backend.target)


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_circuit_keeps_its_meaning(kind):
    line = CouplingMap.from_line(5)
    backend = GenericBackendV2(5, ["cz", "rz", "sx", "x"], coupling_map=line, control_flow=True, seed=1)
    circuit = random_circuit(kind, seed=1, gates=12)
    result = qutuner.tune(circuit, backend, budget_s=60, max_evaluations=8)

    assert result.report()["qubits_initially_zero"] is False
    assert astuple(result.cost) == pytest.approx(astuple(cost_of(result.circuit, backend.target)))
    assert result.score == OBJECTIVES["gates"].score(result.cost, result.baseline_cost) > 0
    assert_same_meaning(circuit, result.circuit)


@pytest.mark.parametrize("options", [{"max_evaluations": 40}, {"preset": "paper"}])
def test_any_number_of_workers_gives_the_same_result(circuit, backend, options):
    one, three = (qutuner.tune(circuit, backend, workers=count, **options) for count in (1, 3))

    assert not one.killed and not three.killed
    assert (one.recipe, one.evaluations, one.circuit) == (three.recipe, three.evaluations, three.circuit)
    assert [score for _, score in one.history] == [score for _, score in three.history]


def test_the_paper_preset_changes_only_the_optimisation_stage(circuit, backend):
    result = qutuner.tune(circuit, backend, preset="paper", seed=3)
    steps = result.recipe.steps

    assert (steps.before, steps.router, steps.seed) == ((), "Level3", 3)
    assert 10 + 5 <= result.evaluations <= 10 + 10 + 20
    assert result.recipe.export(backend).run(circuit) == result.circuit


def test_a_tiny_circuit_does_not_use_up_a_long_budget(backend):
    bell = QuantumCircuit(2)
    bell.h(0)
    bell.cx(0, 1)
    progress = []
    result = qutuner.tune(bell, backend, budget_s=600, on_progress=progress.append)

    assert result.evaluations < 200
    assert progress[-1].budget_s == 600
    assert [p.elapsed_s for p in progress] == sorted(p.elapsed_s for p in progress)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_budget_too_short_for_anything_gives_the_first_valid_circuit(circuit, backend, preset):
    result = qutuner.tune(circuit, backend, budget_s=1e-6, preset=preset)

    assert result.evaluations == 0
    assert result.recipe.apply(circuit, backend) == result.circuit
    assert_same_meaning(circuit, result.circuit)


def test_a_recipe_found_by_long_runs_under_a_budget_replays_to_the_same_circuit():
    circuit = synth_qft_full(30)
    result = qutuner.tune(circuit, "fake_washington", budget_s=3)

    assert (
        qutuner.Recipe.from_dict(result.recipe.to_dict()).apply(circuit, "fake_washington") == result.circuit
    )


@pytest.mark.parametrize("screen", [None, Screen()])
def test_a_candidate_that_the_deadline_cuts_short_is_reported_as_it_ran(screen):
    problem = Problem(synth_qft_full(12), load_device("fake_guadalupe"), from_zero=False, seed=1)
    asked = Steps((), "Beam(effort=60000)", 1, ("Windows(effort=60000)",))
    compiler = get_compiler("qiskit")
    ran = Evaluate(asked, screen, time.monotonic() + 0.1).run(problem, first := compiler.runner(problem))

    assert parameters_of(ran.steps.router)["stop"] > 0
    assert compiler.runner(problem).compile(ran.steps) == first.compile(ran.steps)
    assert ran.cost == compiler.runner(problem).cost(ran.steps)


def test_the_report_is_json_and_carries_both_layouts(circuit, backend):
    layout = Layout(dict(zip(circuit.qubits, [4, 2, 3, 1], strict=True)))
    result = qutuner.tune(circuit, backend, max_evaluations=6, initial_layout=layout)
    report = json.loads(json.dumps(result.report(), allow_nan=False))

    assert report["initial_layout"] == [4, 2, 3, 1]
    assert qutuner.Recipe.from_dict(report["recipe"]) == result.recipe
    assert report["history"][-1][1] == report["score"]
    assert_same_meaning(circuit, result.circuit, starts=[4, 2, 3, 1], ends=report["final_layout"])


def test_a_dead_coupler_is_used_only_if_the_baseline_does(circuit):
    backend = GenericBackendV2(5, ["cx", "rz", "sx", "x"], coupling_map=CouplingMap.from_ring(5), seed=2)
    for pair in ((0, 1), (1, 0)):
        backend.target.update_instruction_properties("cx", pair, InstructionProperties(error=1.0))
    result = qutuner.tune(circuit, backend, max_evaluations=15)

    assert not result.baseline_cost.uses_dead_coupler
    assert not cost_of(result.circuit, backend.target).uses_dead_coupler


def test_a_gate_class_that_workers_cannot_import_is_carried_to_them(backend):
    class Local(Gate):
        def __init__(self):
            super().__init__("local", 2, [])

        def _define(self):
            self.definition = QuantumCircuit(2)
            self.definition.cry(0.4, 0, 1)

    circuit = QuantumCircuit(2)
    circuit.append(Local(), [1, 0])
    assert_same_meaning(circuit.decompose(), qutuner.tune(circuit, backend, max_evaluations=2).circuit)


def test_threads_get_what_they_would_get_alone(circuit, backend):
    def recipe(seed):
        return qutuner.tune(circuit, backend, max_evaluations=6, seed=seed, workers=1).recipe

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(recipe, [1, 2])) == [recipe(1), recipe(2)]


def test_a_pytket_circuit_comes_back_as_one(backend):
    from pytket import Circuit

    result = qutuner.tune(Circuit(3).H(0).CCX(0, 1, 2), backend, compiler="pytket", max_evaluations=2)

    assert isinstance(result.circuit, Circuit)
    assert result.circuit.n_2qb_gates() == result.cost.two_qubit
    assert result.recipe.apply(Circuit(3).H(0).CCX(0, 1, 2), backend) == result.circuit


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        ("compiler", "cirq", "qiskit, pytket"),
        ("objective", ["gates"], "gates, fidelity"),
        ("preset", "fast", "default, paper"),
        *(("budget_s", value, "budget_s") for value in (0, -1, math.nan, math.inf, "5", True)),
        *(("max_evaluations", value, "max_evaluations") for value in (0, 2.5)),
        *(("seed", value, "seed") for value in (-1, 2**64, None)),
        *(("workers", value, "workers") for value in (0, 10**6)),
        ("qubits_initially_zero", "yes", "True, False or None"),
        ("initial_layout", [0, 1], "places 2 qubits"),
        ("initial_layout", [0, 1, 2, 2], "twice"),
        ("initial_layout", [0, 1, 2, 6], "from 0 to 5"),
        ("initial_layout", {0: 1}, "no place"),
        ("initial_layout", 3, "must list"),
        ("bundle", "no/such/folder", "not a bundle"),
        ("bundle", 3, "path of a folder"),
        ("on_progress", 3, "on_progress"),
    ],
)
def test_a_bad_option_is_refused_by_name(circuit, backend, option, value, cause):
    with pytest.raises(qutuner.InputError, match=cause):
        qutuner.tune(circuit, backend, **{option: value})


def test_fidelity_needs_error_rates(circuit):
    target = Target.from_configuration(["cx", "rz", "sx", "measure"], coupling_map=CouplingMap.from_line(4))
    with pytest.raises(qutuner.InputError, match="no error rates"):
        qutuner.tune(circuit, target, objective="fidelity")
