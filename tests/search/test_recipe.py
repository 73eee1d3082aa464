import json
from dataclasses import replace
from pathlib import Path

import pytest
from helpers import assert_same_meaning
from search.faulty_passes import FAULTY

import qutuner
from qutuner import InputError, Recipe
from qutuner.compilers import get_compiler
from qutuner.passes.entry import Catalogue
from qutuner.steps import Steps

SAVED = Path(__file__).parent / "fixtures" / "recipe_v2.json"
SAVED_AS_3 = SAVED.with_name("recipe_v3.json")
ADDED_IN_3 = {"tolerance": 1e-5, "qubits": None, "has_device": True}
SAVED_AS_1 = SAVED.with_name("recipe_v1.json")
RENAMED = {
    "Beam": "Beam(caution=4, effort=50)",
    "WideBeam": "Beam(caution=4, effort=400)",
    "Synthesis": "Synthesis(caution=4, effort=50)",
    "WideSynthesis": "Synthesis(caution=4, effort=400)",
    "Windows3": "Windows(effort=40, qubits=3)",
    "Windows5": "Windows(effort=400, qubits=5)",
    "AnnealOneQubitGates": "AnnealOneQubitGates(effort=60)",
}


def routed_by(router):
    return {"steps": {"before": [], "router": router, "seed": 0, "after": []}}


def ending_with(name):
    recipe = Recipe.load(SAVED)
    return replace(recipe, steps=replace(recipe.steps, after=(name,)))


def test_a_saved_recipe_replays_a_timed_search(circuit, backend, tmp_path):
    result = qutuner.tune(circuit, backend, budget_s=60, max_evaluations=25)
    result.recipe.save(tmp_path / "recipe.json")

    assert Recipe.load(tmp_path / "recipe.json").apply(circuit, backend) == result.circuit


def test_a_recipe_is_saved_as_it_was_read():
    recipe = Recipe.load(SAVED_AS_3)

    assert recipe.dumps() == SAVED_AS_3.read_text()
    assert (recipe.objective, recipe.tolerance, recipe.qubits) == ("depth", 0.001, (1, 2, 3, 4, 5))
    assert Recipe.load(SAVED).to_dict() == json.loads(SAVED.read_text()) | ADDED_IN_3 | {"format_version": 3}
    assert str(recipe) == (
        "MirrorPairs > Beam(caution=4, effort=20, stop=2) (seed 7) > Windows(effort=10, qubits=4)"
        " > Level3Loop"
    )


def test_defaults_are_saved_so_that_new_ones_change_nothing(monkeypatch):
    recipe = replace(Recipe.load(SAVED), steps=Steps((), "Beam(stop=0)", 0, ("Windows( qubits = 5 )",)))
    defaults = get_compiler("qiskit").catalogue
    beam, windows = (defaults[name].parameters["effort"].default for name in ("Beam", "Windows"))
    saved = recipe.to_dict()
    assert saved["steps"]["router"] == {"name": "Beam", "parameters": {"caution": 4, "effort": beam}}
    assert saved["steps"]["after"] == [{"name": "Windows", "parameters": {"effort": windows, "qubits": 5}}]

    changed = Catalogue([replace(defaults["Beam(effort=7)"], name="Beam"), defaults["Windows"]])
    monkeypatch.setattr(get_compiler("qiskit"), "catalogue", changed)
    assert Recipe.from_dict(saved).steps == recipe.steps
    assert Recipe.from_dict(saved | routed_by({"name": "Beam"})).steps.router == "Beam(caution=4, effort=7)"


def test_a_replay_builds_each_step_with_its_saved_parameters(circuit, backend, monkeypatch):
    catalogue, given = get_compiler("qiskit").catalogue, []
    beam = catalogue["Beam"]

    def build(context, **parameters):
        given.append(parameters)
        return beam.build(context, **parameters)

    monkeypatch.setitem(catalogue, "Beam", replace(beam, build=build))
    Recipe.load(SAVED).apply(circuit, backend)
    assert given and all(parameters == {"caution": 4, "effort": 20, "stop": 2} for parameters in given)


@pytest.mark.parametrize("path", [SAVED_AS_1, SAVED, SAVED_AS_3], ids=["format 1", "format 2", "format 3"])
def test_each_format_loads_and_applies(circuit, backend, path):
    replay = Recipe.load(path).replay(circuit, backend)

    assert replay.verification in ("proved", "sampled")
    assert_same_meaning(circuit, replay.circuit)


@pytest.mark.parametrize("compiler", ["qiskit", "pytket"])
def test_format_1_keeps_every_pass_and_optional_field(compiler):
    names = json.loads(SAVED.with_name("pass_names_v1.json").read_text())[compiler]
    optional = {"initial_layout": [2, 0, 1], "qubits_initially_zero": True, "unmeasured_from_zero": True}
    for router in names["router"]:
        steps = {"before": names["before"], "router": router, "seed": 7, "after": names["after"]}
        saved = json.loads(SAVED_AS_1.read_text()) | optional | {"compiler": compiler, "steps": steps}
        recipe = Recipe.from_dict(saved)
        assert recipe.steps == Steps.from_dict(steps, lambda name: RENAMED.get(name, name))
        assert recipe.to_dict() | {"format_version": 1, "steps": steps} == saved | ADDED_IN_3
        assert Recipe.from_dict(recipe.to_dict()) == recipe


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_recipe_saved_by_a_windows_editor_loads(tmp_path, encoding):
    (tmp_path / "recipe.json").write_text(SAVED.read_text(), encoding=encoding, newline="\r\n")
    assert Recipe.load(tmp_path / "recipe.json") == Recipe.load(SAVED)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 4}, "Upgrade"),
        ({"format_version": 3}, "no 'tolerance'"),
        ({"format_version": 3, **ADDED_IN_3, "tolerance": 2.0}, "tolerance must be"),
        ({"format_version": 3, **ADDED_IN_3, "qubits": [-1]}, "a qubit"),
        ({"steps": {"before": ["Approximate"] * 2, "router": "Beam", "seed": 0, "after": []}}, "Keep one"),
        ({"compiler": "cirq"}, "no compiler"),
        ({"qubits_initially_zero": "no"}, "qubits_initially_zero"),
        ({"initial_layout": ["a"]}, "a qubit"),
        ({"steps": {"before": []}}, "no 'after'"),
        ({"steps": {"before": ["os.system"], "router": "Sabre", "seed": 0, "after": []}}, "os.system"),
        ({"steps": {"before": [], "router": "Level3Loop", "seed": 0, "after": []}}, "no router"),
        ({"steps": {"before": [], "router": "Sabre", "seed": -1, "after": []}}, "seed"),
        (routed_by({"name": "WideBeam"}), "no router named 'WideBeam'"),
        (routed_by({"name": "Beam", "parameters": {"width": 3}}), "no parameter 'width'.*effort, stop"),
        (routed_by({"name": "Sabre", "parameters": {"effort": 3}}), "no parameter 'effort'.*none"),
        *(
            (routed_by({"name": "Beam", "parameters": {"effort": value}}), f"effort of Beam.*not {value!r}")
            for value in (-1, 10**9, 1.5, "400", True, None)
        ),
        (routed_by({"name": "Beam", "effort": 400}), "is not a step"),
        (routed_by({"name": "Beam", "parameters": [400]}), "is not a step"),
        (routed_by({"name": "Beam(effort=-1)"}), "is not a step"),
        (routed_by({"parameters": {}}), "is not a step"),
        (routed_by("Beam(400)"), "is not a step"),
        (routed_by("Beam(effort=-1)"), "effort of Beam"),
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


def test_a_pass_that_would_only_be_idle_is_applied(circuit, backend):
    recipe = Recipe.load(SAVED)
    recipe = replace(recipe, steps=replace(recipe.steps, before=("PauliNetworks", "GatherFreeZZ")))
    assert_same_meaning(circuit, recipe.apply(circuit, backend))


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
