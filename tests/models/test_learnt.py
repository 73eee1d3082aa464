"""The weights carry what was learnt: on circuits that training never saw, they beat themselves shuffled."""

import numpy as np
import pytest
import torch
from shuffling import shuffled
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


def test_a_trained_bundle_picks_the_right_recipe_more_often_than_with_shuffled_weights(
    trained, chain, tmp_path
):
    def share_right(folder):
        wanted = {"cx": ("Untangle",), "t": ("Fold",)}
        suggest = load_bundle(folder).models.suggest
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


def test_the_paper_bundle_predicts_what_passes_do_to_new_circuits(measured, tmp_path):
    features, effects = measured

    def error_of(folder):
        manifest = read_manifest(folder)
        graphs = Batch.from_data_list([graph_of(each, False, manifest.max_nodes) for each in features])
        with torch.inference_mode():
            predicted = Selector.load(folder, manifest).pruning(graphs)[1].numpy()
        columns = [manifest.columns.index(f"after:{name}:{metric}") for name in PASSES for metric in range(3)]
        return np.mean((predicted[:, columns] - effects) ** 2)

    bundle = shipped_bundle("qiskit", "gates", "paper")
    of_the_best_constant = effects.var(0).mean()
    assert error_of(bundle) < min(error_of(shuffled(bundle, tmp_path / "copy", 0)), of_the_best_constant) / 2
