import json
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import assert_same_meaning
from search.faulty_passes import FAULTY

import qutuner
from qutuner import InputError, Recipe
from qutuner.compilers import get_compiler

SAVED = Path(__file__).parent / "fixtures" / "recipe_v1.json"


def ending_with(name):
    recipe = Recipe.load(SAVED)
    return replace(recipe, steps=replace(recipe.steps, after=(name,)))


def test_a_saved_recipe_replays_a_timed_search(circuit, backend, tmp_path):
    result = qutuner.tune(circuit, backend, budget_s=60, max_evaluations=25)
    result.recipe.save(tmp_path / "recipe.json")

    assert Recipe.load(tmp_path / "recipe.json").apply(circuit, backend) == result.circuit


def test_format_1_still_loads_and_applies(circuit, backend):
    recipe = Recipe.load(SAVED)
    replay = recipe.replay(circuit, backend)

    assert recipe.dumps() == SAVED.read_text()
    assert replay.verification in ("proved", "sampled")
    assert_same_meaning(circuit, replay.circuit)


@pytest.mark.parametrize("compiler", ["qiskit", "pytket"])
def test_format_1_keeps_every_pass_name_and_optional_field(compiler):
    names = json.loads(SAVED.with_name("pass_names_v1.json").read_text())[compiler]
    optional = {"initial_layout": [2, 0, 1], "qubits_initially_zero": True, "unmeasured_from_zero": True}
    for router in names["router"]:
        steps = {"before": names["before"], "router": router, "seed": 7, "after": names["after"]}
        saved = json.loads(SAVED.read_text()) | optional | {"compiler": compiler, "steps": steps}
        assert Recipe.from_dict(saved).to_dict() == saved


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_recipe_saved_by_a_windows_editor_loads(tmp_path, encoding):
    (tmp_path / "recipe.json").write_text(SAVED.read_text(), encoding=encoding, newline="\r\n")
    assert Recipe.load(tmp_path / "recipe.json") == Recipe.load(SAVED)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 2}, "Upgrade"),
        ({"compiler": "cirq"}, "no compiler"),
        ({"qubits_initially_zero": "no"}, "qubits_initially_zero"),
        ({"initial_layout": ["a"]}, "a qubit"),
        ({"steps": {"before": []}}, "no 'after'"),
        ({"steps": {"before": ["os.system"], "router": "Sabre", "seed": 0, "after": []}}, "os.system"),
        ({"steps": {"before": [], "router": "Level3Loop", "seed": 0, "after": []}}, "no router"),
        ({"steps": {"before": [], "router": "Sabre", "seed": -1, "after": []}}, "seed"),
    ],
)
def test_a_bad_field_is_refused_with_the_file_and_the_cause(tmp_path, change, cause):
    (tmp_path / "bad.json").write_text(json.dumps(json.loads(SAVED.read_text()) | change))
    with pytest.raises(InputError, match=f"bad.json: .*{cause}"):
        Recipe.load(tmp_path / "bad.json")


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "cannot read"), (b"", "JSON"), (b"[1]", "not a recipe"), (b" " * 2_000_000, "at most")],
    ids=["missing", "empty", "list", "large"],
)
def test_a_file_that_is_no_recipe_is_refused(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "bad.json").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        Recipe.load(tmp_path / "bad.json")


@pytest.mark.parametrize(("name", "cause"), [("Wrong", "wrong circuit"), ("Raises", "on purpose")])
def test_apply_returns_no_faulty_result(circuit, backend, monkeypatch, name, cause):
    monkeypatch.setitem(get_compiler("qiskit").catalogue, name, FAULTY[name])
    with pytest.raises(InputError, match=cause):
        ending_with(name).apply(circuit, backend)


def test_a_pass_is_not_applied_where_its_assumption_fails(circuit, backend):
    with pytest.raises(InputError, match=r"RemoveDiagonalGatesBeforeMeasure.*measured"):
        ending_with("RemoveDiagonalGatesBeforeMeasure").apply(circuit, backend)


def test_a_recipe_from_a_measured_circuit_does_not_assume_zeros_of_a_block(circuit, backend):
    recipe = replace(Recipe.load(SAVED), qubits_initially_zero=True)
    with pytest.raises(InputError, match=r"does not measure.*--from-zero.*--any-input"):
        recipe.apply(circuit, backend)

    assert_same_meaning(circuit, recipe.apply(circuit, backend, qubits_initially_zero=False))
    assert recipe.replay(circuit, backend, qubits_initially_zero=True).qubits_initially_zero
    assert recipe.replay(circuit.measure_all(inplace=False), backend).qubits_initially_zero


def test_a_saved_choice_of_zeros_for_a_block_holds(circuit, backend, tmp_path):
    replace(Recipe.load(SAVED), qubits_initially_zero=True, unmeasured_from_zero=True).save(tmp_path / "r")
    assert Recipe.load(tmp_path / "r").replay(circuit, backend).qubits_initially_zero


def test_a_block_tuned_from_zero_replays(circuit, backend):
    result = qutuner.tune(circuit, backend, qubits_initially_zero=True, max_evaluations=3)
    assert Recipe.from_dict(result.recipe.to_dict()).apply(circuit, backend) == result.circuit
