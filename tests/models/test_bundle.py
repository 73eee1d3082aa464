import json
import shutil

import pytest
import safetensors.torch
import torch

from qutuner import InputError
from qutuner.models.bundle import load_bundle, shipped_bundle


@pytest.fixture
def copy(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "copy")


def edit_manifest(folder, **changes):
    path = folder / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_bundle_is_small_and_holds_no_pickle(trained):
    assert {path.suffix for path in trained.iterdir()} == {".json", ".safetensors"}
    assert sum(path.stat().st_size for path in trained.iterdir()) < 10_000_000


def test_a_bundle_is_loaded_once_until_it_changes(copy):
    first = load_bundle(copy)
    assert load_bundle(str(copy)) is first
    edit_manifest(copy, version="retrained")
    assert load_bundle(copy).manifest.version == "retrained"


def test_suggestions_respect_the_input_state(trained, chain):
    def passes(from_zero):
        return {
            name
            for steps in load_bundle(trained).models.suggest(chain("t", 5), from_zero)
            for name in steps.after
        }

    assert passes(True) - passes(False) == {"FromZero"}


def test_a_circuit_with_no_gates_gets_suggestions(trained, chain):
    assert len(load_bundle(trained).models.suggest(chain("t", 0), False)) == 3


def test_the_caller_s_torch_state_is_left_alone(copy, chain):
    before = torch.get_num_threads(), torch.get_rng_state().tolist()
    load_bundle(copy).models.suggest(chain("t", 5), False)
    assert (torch.get_num_threads(), torch.get_rng_state().tolist()) == before


def test_a_newer_format_is_refused(copy):
    edit_manifest(copy, format_version=4, novelty=True)
    with pytest.raises(InputError, match=r"format 4.*Upgrade"):
        load_bundle(copy)


@pytest.mark.parametrize("name", ["manifest.json", "ranker.safetensors", "index.safetensors", "recipes.json"])
def test_a_truncated_file_is_refused(copy, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:50])
    with pytest.raises(InputError, match="Copy or train it again"):
        load_bundle(copy)


def test_diverged_weights_are_refused(copy):
    weights = safetensors.torch.load((copy / "ranker.safetensors").read_bytes())
    weights["hint_weights"] = weights["hint_weights"] * float("nan")
    safetensors.torch.save_file(weights, copy / "ranker.safetensors")
    with pytest.raises(InputError, match="not finite"):
        load_bundle(copy)


def test_a_folder_that_is_no_bundle_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"no manifest\.json"):
        load_bundle(tmp_path)


def test_a_bundle_that_is_not_shipped_is_refused():
    with pytest.raises(InputError, match="qiskit-fidelity-paper"):
        shipped_bundle("qiskit", "fidelity", "paper")
