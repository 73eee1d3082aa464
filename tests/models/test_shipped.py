import shutil
from pathlib import Path

import pytest
from qiskit import QuantumCircuit

import qutuner
from qutuner.circuits.features import features_of
from qutuner.compilers import get_compiler
from qutuner.models.bundle import load_bundle, shipped_bundle

FIXTURES = Path(__file__).parent / "fixtures"


@pytest.fixture
def circuit():
    circuit = QuantumCircuit(3)
    circuit.h(2)
    circuit.cx(0, 1)
    circuit.cx(1, 2)
    return circuit


@pytest.mark.parametrize("compiler", ["qiskit", "pytket"])
@pytest.mark.parametrize("setting", [("gates", "default"), ("gates", "paper"), ("fidelity", "default")])
def test_each_shipped_bundle_is_small_and_suggests_recipes_of_its_compiler(compiler, setting, circuit):
    folder = shipped_bundle(compiler, *setting)
    bundle = load_bundle(folder)
    suggestions = bundle.suggest(features_of(circuit), False)
    assert bundle.manifest.name == folder.name
    assert sum(path.stat().st_size for path in folder.iterdir()) < 10_000_000
    assert 1 < len(suggestions) == len(set(suggestions)) <= bundle.manifest.candidates
    assert {name for steps in suggestions for name in steps.names} <= get_compiler(compiler).catalogue.keys()


def test_a_whole_bundle_of_format_1_still_makes_its_first_choice(circuit):
    suggestions = load_bundle(FIXTURES / "format_1").suggest(features_of(circuit), True)
    assert len(suggestions) == 10
    assert suggestions[0].after == ("RemoveDiscarded", "SimplifyInitial", "Level2Optimisation", "AutoSquash")


def test_a_bundle_of_format_1_from_another_catalogue_still_leads_the_search(trained, circuit, tmp_path):
    """It knows almost none of today's passes, and two that are gone."""
    old = shutil.copytree(trained, tmp_path / "old")
    shutil.copytree(FIXTURES / "other_catalogue", old, dirs_exist_ok=True)
    result = qutuner.tune(
        circuit, "fake_manila", bundle=old, qubits_initially_zero=True, max_evaluations=1, workers=1
    )
    assert "HoareOptimizer" in result.recipe.steps.after
    assert result.cost.two_qubit == 0
