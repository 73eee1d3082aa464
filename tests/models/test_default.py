"""The default preset's models, as shipped, on circuits and seeds that they were not trained on."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from qiskit import QuantumCircuit
from shuffling import shuffled

import qutuner
from qutuner.compilers import get_compiler
from qutuner.compilers.space import suited
from qutuner.devices import load_device
from qutuner.models.bundle import load_bundle, shipped_bundle
from qutuner.models.default.describing import situation_of
from qutuner.models.manifest import read_manifest
from qutuner.pipeline.default.subjects import ANY_ORDER, FLAT, STRUCTURED, circuit_of
from qutuner.problem import Problem
from qutuner.service.canaries import canary_requests
from qutuner.service.generated import tuner_pb2 as api
from qutuner.service.rollout import DEFAULT_TOLERANCE
from qutuner.service.translate import answer
from qutuner.steps import name_of

SHIPPED, QISKIT = shipped_bundle("qiskit", "gates", "default"), get_compiler("qiskit")
TRAINED_APART = Path(__file__).parent / "fixtures/format_3"  # With another seed, and without some families.


def problem_of(family, width, form=STRUCTURED, device="fake_fez"):
    return Problem(circuit_of(family, width, form, "unseen"), load_device(device), False, 7)


def advice_for(problem, folder=SHIPPED):
    return load_bundle(folder).advise(problem, QISKIT.space(problem, "default"))


def figures_of(problem):
    space = suited(QISKIT.space(problem, "default"), QISKIT.catalogue, problem.circuit)
    return situation_of(problem, "qiskit", space).figures


@pytest.mark.parametrize(
    ("family", "width", "form", "router", "step"),
    [
        ("fourier", 30, STRUCTURED, "Synthesis", None),
        ("molecule", 14, FLAT, "Synthesis", None),
        ("clifford", 30, FLAT, "Synthesis", None),
        ("quantum_volume", 20, FLAT, "Beam", None),
        ("encoded_fermions", 16, ANY_ORDER, "AnyOrderSynthesis", None),
        ("grover", 14, STRUCTURED, None, "ControlLadders"),
        ("unitary", 4, STRUCTURED, None, "FitMatrices"),
    ],
)
def test_the_first_suggestion_suits_the_circuit(family, width, form, router, step):
    first = advice_for(problem_of(family, width, form)).recipes[0]
    assert name_of(first.router) == router if router else step in map(name_of, first.before)


def test_more_gates_and_more_effort_are_expected_to_take_longer_and_effort_to_gain():
    small, large = (advice_for(problem_of("quantum_volume", width)) for width in (8, 50))
    recipe = small.recipes[0]
    efforts = [replace(recipe, router=f"Beam(effort={effort})", after=()) for effort in (0, 400)]
    on_small, on_large = small.estimate(efforts), large.estimate(efforts)
    assert on_large.seconds[0] > 4 * on_small.seconds[0] and on_large.seconds[1] > on_large.seconds[0] + 0.1
    assert on_large.gains[1] > on_large.gains[0]


def test_the_models_see_the_device_the_objective_and_the_freedoms():
    problem = problem_of("ising_lattice", 16)
    on_hexagons, on_squares = (
        figures_of(problem),
        figures_of(problem_of("ising_lattice", 16, device="square_grid")),
    )
    assert (on_hexagons["embeds"], on_squares["embeds"]) == (0, 1)
    changes = (
        {"from_zero": True},
        {"objective": "depth"},
        {"tolerance": 0.01},
        {"device": load_device(None)},
    )
    recipes = advice_for(problem).recipes
    gains = [advice_for(replace(problem, **each)).estimate(recipes).gains for each in ({}, *changes)]
    assert all(np.abs(other - gains[0]).max() > 0.002 for other in gains[1:])


def test_the_end_of_a_long_circuit_is_in_its_interaction_graph():
    circuit = QuantumCircuit(3)
    circuit.cx([0] * 40_000, [1] * 40_000)
    circuit.cx(1, 2)
    assert figures_of(Problem(circuit, load_device(None), False, 0))["coupled qubits"] == math.log(3)


@pytest.mark.parametrize("width", [0, 1, 300])
def test_a_circuit_with_no_gates_gets_advice(width):
    advice = advice_for(Problem(QuantumCircuit(width), load_device(None), False, 0))
    assert len(advice.recipes) > 3 and np.isfinite(advice.estimates.worth).all()


def test_advice_is_repeatable_and_leaves_torch_alone(tmp_path):
    before, problem = (torch.get_num_threads(), torch.get_rng_state().tolist()), problem_of("adder", 12)
    assert advice_for(problem).recipes == advice_for(problem).recipes != []
    advice_for(problem, shuffled(SHIPPED, tmp_path / "copy", 0))
    assert (torch.get_num_threads(), torch.get_rng_state().tolist()) == before


def test_the_first_evaluation_is_the_first_suggestion():
    problem = problem_of("molecule", 8)
    result = qutuner.tune(problem.circuit, "fake_fez", max_evaluations=1, seed=7)
    assert result.recipe.steps.router == advice_for(problem).recipes[0].router


def test_the_canaries_tell_shuffled_weights_from_a_bundle_that_is_as_good(tmp_path):
    def mean_score(folder):
        requests = canary_requests(read_manifest(SHIPPED), api.RolloutRequest())
        limits = {"workers": 2, "max_budget_s": math.inf, "time_left_s": math.inf}
        return np.mean([answer(each, folder, on_progress=print, **limits).score for each in requests])

    least = mean_score(SHIPPED) - DEFAULT_TOLERANCE
    assert mean_score(shuffled(SHIPPED, tmp_path / "shuffled", 0)) < least <= mean_score(TRAINED_APART)
