"""Training the default bundles on a user's own circuits, from a folder that is not a checkout."""

import gzip
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import assert_same_meaning
from qiskit import QuantumCircuit, qpy

import qutuner
from qutuner.models.bundle import load_bundle, shipped_bundle
from qutuner.models.default.comparing import BETTER, WORSE, compared
from qutuner.models.default.dataset import load_examples
from qutuner.models.default.training import train, untrained
from qutuner.models.fitting import Schedule
from qutuner.pipeline.default.describe import example_of
from qutuner.pipeline.default.measure import measure
from qutuner.pipeline.default.samples import drawn
from qutuner.pipeline.default.subjects import SUBJECTS, circuit_of
from qutuner.pipeline.fingerprints import fingerprint_of
from qutuner.pipeline.shards import Shards
from qutuner.pipeline.tables import read_table
from qutuner.pipeline.workloads import generate
from qutuner.steps import name_of

BUNDLE = "qiskit-depth-default"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("not a checkout")
    (folder / "mine").mkdir()
    (folder / "line.yaml").write_text("qubits: 6\ngates: [cz, rz, sx, x]\ncoupling: line\n")
    for number, kind in enumerate(("heisenberg_lattice", "ghz", "ring_ansatz", "linear_function")):
        circuit = generate(kind, 5, seed=number)
        with open(folder / f"mine/{kind}.qpy", "wb") as file:
            qpy.dump(circuit.decompose() if kind == "linear_function" else circuit, file)
    inputs = ["--circuits=mine", "--device=line.yaml", f"--bundle={BUNDLE}", "--set=workers.local=1"]
    command = [sys.executable, "-m", "qutuner.pipeline", "run", "own", *inputs]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return folder / "runs/own", done.stdout


def test_it_ends_with_a_verdict_on_held_out_circuits(trained):
    run, output = trained
    verdict = json.loads((run / f"data/metrics/{BUNDLE}.json").read_text())["held_out"]["verdict"]
    assert output.splitlines()[-1].startswith(f"On 1 held-out sample, the new models are {verdict} ")
    assert (run / f"model_store/{BUNDLE}.mar").is_file()


def test_the_bundle_starts_from_the_shipped_one_and_tunes(trained):
    folder = trained[0] / "data/bundles" / BUNDLE
    new, old = (load_bundle(each).models for each in (folder, shipped_bundle("qiskit", "depth", "default")))
    weights = [each.models.ranker.mix.weight.detach().numpy().ravel() for each in (new, old)]
    assert np.corrcoef(weights)[0, 1] > 0.9 and len(new.library.vectors) == len(old.library.vectors) + 4
    circuit = QuantumCircuit(3)
    circuit.ccx(0, 1, 2)
    result = qutuner.tune(circuit, "fake_manila", objective="depth", bundle=folder, max_evaluations=1)
    assert result.score > 0
    assert_same_meaning(circuit, result.circuit)


def test_own_circuits_keep_their_structure_and_each_best_result_is_checked(trained):
    examples, _ = load_examples(trained[0] / "data/datasets/default.safetensors")
    assert max(example.situation.figures["share of evolution"] for example in examples) > 0.9
    assert {row["check"] for row in read_table(trained[0] / "data/measured.jsonl.gz")} <= {
        "proved",
        "sampled",
    }


def test_training_learns_a_made_up_rule_and_the_verdict_sees_it(trained, tmp_path):
    """From zero only `Synthesis` gains, and otherwise only `Beam`."""
    (example, *_), columns = load_examples(trained[0] / "data/datasets/default.safetensors")

    def made_up(from_zero, router):
        situation = replace(example.situation, figures=example.situation.figures | {"from zero": from_zero})
        gains = ([0.5 * (name_of(each.steps.router) == router)] * 3 for each in example.outcomes)
        outcomes = [replace(each, gains=gain) for each, gain in zip(example.outcomes, gains, strict=True)]
        return replace(example, situation=situation, outcomes=outcomes)

    examples = [made_up(1.0, "Synthesis"), made_up(0.0, "Beam")] * 6
    models, blank = untrained(examples, columns, 0), untrained(examples, columns, 0).eval()
    schedule = Schedule(learning_rate=0.004, weight_decay=0, batch_size=12, max_epochs=25, patience=25)
    train(models, examples, schedule, 0, tmp_path / "checkpoint")
    assert (found := compared(models, blank, examples))["verdict"] == BETTER and found[
        "behind_the_best"
    ] < 0.1
    assert compared(blank, models, examples)["verdict"] == WORSE


def test_a_sample_like_an_evaluation_circuit_is_not_learnt_from():
    sample = next(each for each in (drawn(number, 1) for number in range(999)) if each.family == "small/ghz")
    barred = fingerprint_of(sample.problem().circuit).likeness
    shard = measure(sample, "key", 60)
    assert example_of(sample, shard, frozenset()) and example_of(sample, shard, barred) is None


def test_a_stored_shard_is_found_by_its_sample_and_gives_an_example(tmp_path):
    saved = (Path(__file__).parent / "fixtures/measured.jsonl").read_bytes()
    (tmp_path / "measured.jsonl.gz").write_bytes(gzip.compress(saved))
    sample = drawn(1876, 42)
    example = example_of(sample, Shards("measured", ".", tmp_path).get(sample.key(1)), frozenset())
    assert len(example.outcomes) == saved.count(b'"router"') and example.outcomes[0].gains == [0, 0, 0]
    assert max(outcome.gains[0] for outcome in example.outcomes) > 0.2


@pytest.mark.parametrize("family", SUBJECTS)
def test_each_family_builds_the_same_circuit_again_within_its_width(family):
    width = SUBJECTS[family].usual[0]
    first, second = (circuit_of(family, width, "structured", "seed") for _ in range(2))
    assert 0 < first.num_qubits <= width
    wires = [[[*map(each.qubits.index, step.qubits)] for step in each.data] for each in (first, second)]
    assert wires[0] == wires[1]
