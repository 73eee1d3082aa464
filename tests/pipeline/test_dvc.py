"""The pipeline as a user runs it: on a folder of their own circuits, for a device of their own."""

import json
import os
import shutil
import subprocess
import sys

import pytest
import yaml
from helpers import assert_same_meaning
from qiskit import QuantumCircuit, qasm2

import qutuner
from qutuner.models.bundle import SHIPPED
from qutuner.pipeline.families import generate
from qutuner.pipeline.launch import composed
from qutuner.pipeline.model_card import MARKER, figures_of

BUNDLE = "qiskit-gates-paper"
DEVICE = "qubits: 5\ngates: [cz, rz, sx, x]\ncoupling: [[0, 1], [1, 2], [2, 3], [3, 4]]\n"
QUICK = ["effort.max_steps=1", "effort.random_starts=1", "workers.local=1", "training.pruning.max_epochs=1"]


def python(folder, *arguments, code=0):
    done = subprocess.run(
        [sys.executable, "-m", *map(str, arguments)], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


def run_own(clone, *overrides):
    settings = [f"--set={each}" for each in (*QUICK, "cap_s=60", "labels=../../labels", *overrides)]
    inputs = ["--circuits", clone / "mine", "--device", clone / "line.yaml", "--bundle", BUNDLE]
    output = python(clone, "qutuner.pipeline", "run", "own", *inputs, *settings)
    return [line.split("'")[1].partition("@")[0] for line in output.splitlines() if "Running stage" in line]


@pytest.fixture(scope="module")
def clone(checkout, tmp_path_factory):
    folder = tmp_path_factory.mktemp("a clone")
    shutil.copytree(checkout / "conf", folder / "conf")
    shutil.copytree(
        checkout / "src", folder / "src", ignore=shutil.ignore_patterns("bundles", "*.so", "*.pyc")
    )
    shutil.copy(checkout / "dvc.yaml", folder)
    for name in ("mine", "docs"):
        (folder / name).mkdir()
    (folder / "docs/model-card.md").write_text("Prose.\n")
    (folder / "line.yaml").write_text(DEVICE)
    for number in range(5):
        qasm2.dump(generate(number, seed=0, max_qubits=3)[1], folder / f"mine/{number}.qasm")
    stages = run_own(folder, "promote=true")
    assert stages == ["convert", "profile", "label", "candidates", "train", "archive"]
    return folder


def test_the_bundle_tunes(clone):
    circuit = QuantumCircuit(3)
    circuit.ccx(0, 1, 2)
    bundle = clone / "runs/own/data/bundles" / BUNDLE
    result = qutuner.tune(
        circuit, clone / "line.yaml", preset="paper", bundle=bundle, max_evaluations=2, workers=1
    )
    assert json.loads((bundle / "manifest.json").read_text())["version"] in str(result.report()["bundle"])
    assert_same_meaning(circuit, result.circuit)


def test_promotion_leaves_weights_labels_and_figures(clone):
    assert (clone / "src/qutuner/bundles" / BUNDLE / "ranker.safetensors").is_file()
    assert os.listdir(clone / "labels") == ["qiskit-paper.jsonl.gz"]
    card = (clone / "docs/model-card.md").read_text()
    assert card.startswith("Prose.\n" + MARKER) and BUNDLE in card


def test_no_path_of_the_machine_is_recorded(clone, checkout):
    run = clone / "runs/own"
    records = [run / "params.yaml", run / "dvc.lock", run / "data/bundles" / BUNDLE / "manifest.json"]
    for record in [*records, checkout / "params.yaml", checkout / "dvc.lock"]:
        assert clone.parent.name not in record.read_text() and f"{checkout}/" not in record.read_text()


def test_only_what_depends_on_a_parameter_runs_again(clone):
    assert run_own(clone) == []
    assert run_own(clone, "training.max_nodes=16") == ["train", "archive"]


def test_results_are_pushed_and_pulled(clone, tmp_path):
    run = clone / "runs/own"
    archive = run / "model_store" / f"{BUNDLE}.mar"
    before = archive.read_bytes()
    python(run, "dvc", "remote", "add", "--local", "--default", "store", tmp_path)
    python(run, "dvc", "push")
    for folder in (".dvc/cache", "model_store", "data/bundles"):
        shutil.rmtree(run / folder)
    python(run, "dvc", "pull")
    assert archive.read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["own"], "--circuits"),
        (["own", "--circuits", "nowhere"], "no such file"),
        (["own", "--circuits", "docs"], "not a folder with circuits"),
        (["own", "--circuits", "mine", "--device", "line.yaml"], "no error rates"),
        (["default", "--bundle", "cirq"], "Choose from"),
        (["default", "--set", "efort.patience=1"], "efort"),
        (["huge"], "profile/huge"),
    ],
)
def test_bad_options_are_refused_in_one_line(clone, arguments, cause):
    (line,) = python(clone, "qutuner.pipeline", "run", *arguments, code=2).splitlines()
    assert cause in line


def test_params_are_composed_from_conf(checkout):
    assert yaml.safe_load((checkout / "params.yaml").read_text()) == composed(checkout)


def test_the_model_card_shows_the_shipped_bundles(checkout):
    assert (checkout / "docs/model-card.md").read_text().partition(MARKER)[2] == figures_of(SHIPPED)
