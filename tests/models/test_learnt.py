"""The weights carry what was learnt: on circuits that training never saw, they beat themselves shuffled."""

import shutil

import numpy as np
import pytest
import safetensors.numpy
import torch
from torch_geometric.data import Batch

from qutuner.circuits.features import features_of
from qutuner.compilers import get_compiler
from qutuner.devices import load_device
from qutuner.models.bundle import load_bundle, shipped_bundle
from qutuner.models.manifest import read_manifest
from qutuner.models.pruning import graph_of
from qutuner.models.selector import Selector
from qutuner.objectives import OBJECTIVES
from qutuner.passes.entry import Stage
from qutuner.pipeline.families import generate
from qutuner.problem import Problem

PASSES = ("Collect2qBlocks", "CommutativeCancellation", "Optimize1qGatesDecomposition")


def shuffled(bundle, folder, seed):
    """A copy with the values of each weight matrix in a random order. Biases, scales and the index stay."""
    shutil.copytree(bundle, folder)
    random = np.random.default_rng(seed)
    for path in (folder / "pruning.safetensors", folder / "ranker.safetensors"):
        weights = safetensors.numpy.load(path.read_bytes())
        for name, values in weights.items():
            if values.ndim > 1:
                weights[name] = random.permutation(values.ravel()).reshape(values.shape)
        path.write_bytes(safetensors.numpy.save(weights))
    return folder


def test_a_trained_bundle_picks_the_right_recipe_more_often_than_with_shuffled_weights(
    trained, chain, tmp_path
):
    def share_right(folder):
        wanted = {"cx": ("Untangle",), "t": ("Fold",)}
        suggest = load_bundle(folder).suggest
        return np.mean(
            [suggest(chain(g, n), False)[0].before == wanted[g] for g in wanted for n in (9, 10, 12)]
        )

    assert share_right(trained) == 1
    assert np.mean([share_right(shuffled(trained, tmp_path / str(seed), seed)) for seed in range(3)]) < 0.7


@pytest.fixture(scope="module")
def measured():
    """Circuits from a seed that no bundle was trained on, with what each pass does to them."""
    circuits = [generate(number, seed=20_000, max_qubits=5)[1] for number in range(24)]
    device, changes = load_device("fake_washington"), OBJECTIVES["gates"].changes
    runners = (get_compiler("qiskit").runner(Problem(circuit, device, False, 42)) for circuit in circuits)
    effects = [
        [changes(*reversed(runner.profile(Stage.AFTER, name))) for name in PASSES] for runner in runners
    ]
    return [features_of(circuit) for circuit in circuits], np.reshape(effects, (len(circuits), -1)).clip(
        -1, 1
    )


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_shipped_bundle_predicts_what_passes_do_to_new_circuits(measured, preset, tmp_path):
    features, effects = measured

    def error_of(folder):
        manifest = read_manifest(folder)
        graphs = Batch.from_data_list([graph_of(each, False, manifest.max_nodes) for each in features])
        with torch.inference_mode():
            predicted = Selector.load(folder, manifest).pruning(graphs)[1].numpy()
        columns = [manifest.columns.index(f"after:{name}:{metric}") for name in PASSES for metric in range(3)]
        return np.mean((predicted[:, columns] - effects) ** 2)

    bundle = shipped_bundle("qiskit", "gates", preset)
    of_the_best_constant = effects.var(0).mean()
    assert error_of(bundle) < min(error_of(shuffled(bundle, tmp_path / "copy", 0)), of_the_best_constant) / 2
