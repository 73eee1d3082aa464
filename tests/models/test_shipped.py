import json
import shutil
from pathlib import Path

import pytest
from qiskit import QuantumCircuit

import qutuner
from qutuner.circuits.features import features_of
from qutuner.compilers import get_compiler
from qutuner.compilers.parameters import spelled_out
from qutuner.devices import load_device
from qutuner.migration import steps_from_format_1
from qutuner.models.bundle import load_bundle, shipped_bundle
from qutuner.objectives import OBJECTIVES
from qutuner.pipeline.workloads import generate
from qutuner.problem import Problem
from qutuner.search.policies.learned import LearnedPolicy
from qutuner.steps import Steps, name_of

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture
def circuit():
    circuit = QuantumCircuit(3)
    circuit.h(2)
    circuit.cx(0, 1)
    circuit.cx(1, 2)
    return circuit


@pytest.mark.parametrize("compiler", ["qiskit", "pytket"])
@pytest.mark.parametrize(
    "setting", [("gates", "paper"), *((objective, "default") for objective in OBJECTIVES)]
)
def test_each_shipped_bundle_is_small_and_suggests_recipes_of_its_compiler(compiler, setting, circuit):
    folder = shipped_bundle(compiler, *setting)
    bundle, problem = load_bundle(folder), Problem(circuit, load_device("fake_manila"), False, 0, setting[0])
    suggestions = bundle.advise(problem, get_compiler(compiler).space(problem, setting[1])).recipes
    assert bundle.manifest.name == folder.name
    assert sum(path.stat().st_size for path in folder.iterdir()) < 10_000_000
    assert 1 < len(suggestions) == len(set(suggestions)) <= 3 * bundle.manifest.candidates + 1
    catalogue = get_compiler(compiler).catalogue
    for step in {step for steps in suggestions for step in steps.names}:
        assert name_of(step) in catalogue and spelled_out(catalogue, step) == step


def test_a_whole_bundle_of_format_1_still_makes_its_first_choice(circuit):
    suggestions = load_bundle(FIXTURES / "format_1").models.suggest(features_of(circuit), True)
    assert len(suggestions) == 10
    assert suggestions[0].after == ("RemoveDiscarded", "SimplifyInitial", "Level2Optimisation", "AutoSquash")


@pytest.mark.parametrize("from_zero", [False, True])
def test_migration_changes_neither_the_suggestions_nor_their_order(trained, circuit, tmp_path, from_zero):
    """Under format 2's number a copy is read as it stands, so its names reach the models as they once did."""
    with_old_names = shutil.copytree(trained, tmp_path / "small")
    shutil.copytree(FIXTURES / "format_1_names", with_old_names, dirs_exist_ok=True)
    for folder in (with_old_names, shipped_bundle("qiskit", "gates", "paper")):
        manifest = json.loads((folder / "manifest.json").read_text())
        as_it_stands = shutil.copytree(folder, tmp_path / f"{folder.name} copy")
        (as_it_stands / "manifest.json").write_text(json.dumps(manifest | {"format_version": 2}))
        old, new = (
            load_bundle(each).models.suggest(features_of(circuit), from_zero)
            for each in (as_it_stands, folder)
        )
        assert new == ([*map(steps_from_format_1, old)] if manifest["format_version"] == 1 else old)
    migrated = load_bundle(with_old_names).manifest
    assert (
        "router:Beam(caution=4, effort=400)" in migrated.tokens
        and "router:Beam(caution=4, effort=400):0" in migrated.columns
    )


def test_a_bundle_of_format_2_suggests_steps_with_their_parameters(trained, circuit, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "bundle")
    shutil.copytree(FIXTURES / "format_2", folder, dirs_exist_ok=True)
    suggestions = load_bundle(folder).models.suggest(features_of(circuit), True)
    assert len(suggestions) == 4
    assert Steps((), "Beam(caution=4, effort=3200)", 0, ("Windows(effort=400, qubits=4)",)) in suggestions


def test_a_bundle_of_format_1_from_another_catalogue_still_feeds_the_search(
    trained, circuit, tmp_path, monkeypatch
):
    """It knows almost none of today's passes, and two that are gone."""
    old = shutil.copytree(trained, tmp_path / "old")
    shutil.copytree(FIXTURES / "other_catalogue", old, dirs_exist_ok=True)
    observe, tried = LearnedPolicy.observe, []

    def watch(policy, proposal, trial, seconds):
        tried.append(trial)
        observe(policy, proposal, trial, seconds)

    monkeypatch.setattr(LearnedPolicy, "observe", watch)
    result = qutuner.tune(
        circuit, "fake_manila", bundle=old, qubits_initially_zero=True, max_evaluations=10, workers=1
    )
    assert any(trial and "HoareOptimizer" in trial.steps.after for trial in tried)
    assert any(trial and "AnnealOneQubitGates" in trial.names for trial in tried) and result.score > 0


def test_a_bundle_of_format_3_still_makes_its_choice():
    bundle = load_bundle(FIXTURES / "format_3")
    problem = Problem(generate("molecule", 12, seed=0), load_device("fake_guadalupe"), False, 0)
    advice = bundle.advise(problem, get_compiler("qiskit").space(problem, "default"))
    assert bundle.manifest.format_version == 3 and name_of(advice.recipes[0].router) == "Synthesis"
