import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from qutuner import InputError
from qutuner.models.bundle import load_bundle
from qutuner.models.dataset import Dataset
from qutuner.models.fitting import Schedule, Split, fit
from qutuner.models.index import Neighbourhood
from qutuner.models.ranker import Ranker, RecipeTable, tokens_of
from qutuner.models.training import split_rows, worth_of
from qutuner.steps import Steps


def test_both_models_beat_their_baselines(trained):
    figures = load_bundle(trained).manifest.training
    assert figures["pruning"]["mse"] < figures["pruning"]["mse_of_mean"] / 4
    assert figures["ranker"]["cross_entropy"] < figures["ranker"]["cross_entropy_of_uniform"] / 2
    assert figures["ranker"]["ranker"]["score_after_1"] > figures["ranker"]["retrieval"]["score_after_1"]


@pytest.mark.parametrize(("gate", "wanted"), [("cx", "Untangle"), ("t", "Fold")])
def test_a_new_circuit_is_offered_the_recipe_of_its_kind_first(trained, chain, gate, wanted):
    assert load_bundle(trained).models.suggest(chain(gate, 11), False)[0].before == (wanted,)


def test_the_ranker_s_network_learns_without_hints():
    torch.manual_seed(0)
    ranker = Ranker(columns=2, tokens=2)
    optimiser = torch.optim.AdamW(ranker.parameters(), lr=1e-3)
    # The two recipes differ only in order, and each circuit wants a different one.
    inputs = torch.zeros(2, 270), torch.eye(2), torch.tensor([[0, 1, -1]] * 2), torch.tensor([[1, 2], [2, 1]])
    for _ in range(60):
        optimiser.zero_grad()
        loss = torch.nn.functional.cross_entropy(ranker(*inputs, torch.zeros(2, 3, 5)), torch.tensor([0, 1]))
        loss.backward()
        optimiser.step()
    assert loss < 0.1


def test_a_setting_that_was_not_profiled_takes_the_effect_of_one_that_was():
    recipes = [Steps((), router, 0, ()) for router in ("Beam(effort=400)", "Beam(effort=9)", "Sabre")]
    tokens = [token for steps in recipes for token in tokens_of(steps)]
    table = RecipeTable(recipes, tokens, ["router:Beam(effort=50):0", "router:Beam(effort=400):0"])
    hints = table.hints(np.arange(3), Neighbourhood(*np.zeros((4, 3))), np.array([0.1, 0.2]))
    assert hints[:, -1].tolist() == pytest.approx([0.6, 0.3, 0.0])


def test_no_circuit_is_on_both_sides_of_the_split(dataset):
    split = split_rows(dataset, 0.25, seed=3)
    assert len(split.validation) == 12
    assert not set(dataset.circuits[split.training]) & set(dataset.circuits[split.validation])


def test_a_dataset_with_no_candidates_is_refused(dataset):
    with pytest.raises(InputError, match="Label more circuits"):
        split_rows(replace(dataset, candidates=np.full_like(dataset.candidates, -1)), 0.25, seed=3)


def test_losing_and_failed_candidates_are_worth_less(dataset):
    row = replace(
        dataset,
        candidates=np.array([[0, 1, 2, 3]]),
        scores=np.array([[0.1, 0.0, -0.3, np.nan]]),
    )
    assert (np.diff(worth_of(row)) < 0).all()


def test_a_dataset_survives_the_disk(dataset, tmp_path):
    dataset.save(tmp_path / "dataset.safetensors")
    loaded = Dataset.load(tmp_path / "dataset.safetensors")
    assert loaded.recipes == dataset.recipes
    assert np.array_equal(loaded.scores, dataset.scores)
    for new, old in zip(loaded.features, dataset.features, strict=True):
        assert np.array_equal(new.edges, old.edges) and np.array_equal(new.gate_ids, old.gate_ids)


def test_a_dataset_of_format_1_trains_on_today_s_steps(dataset, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("qutuner.models.dataset.FORMAT_VERSION", 1)
        old = replace(dataset, columns=["router:WideBeam:0"], recipes=[Steps((), "WideBeam", 0, ())])
        old.save(tmp_path / "dataset.safetensors")
    loaded = Dataset.load(tmp_path / "dataset.safetensors")
    assert loaded.columns == ["router:Beam(caution=4, effort=400):0"]
    assert loaded.recipes[0].router == "Beam(caution=4, effort=400)"


def fit_line(checkpoint, *, max_epochs, validation_target=5.0):
    torch.manual_seed(0)
    model = torch.nn.Linear(1, 1)
    inputs = torch.linspace(0, 1, 10)[:, None]
    targets = torch.tensor([5.0] * 8 + [validation_target] * 2)[:, None]
    calls = []

    def loss_of(rows):
        calls.append(rows)
        return torch.nn.functional.mse_loss(model(inputs[rows]), targets[rows])

    schedule = Schedule(learning_rate=0.1, weight_decay=0, batch_size=4, max_epochs=max_epochs, patience=3)
    history = fit(
        model, loss_of, Split(np.arange(8), np.arange(8, 10)), schedule, seed=0, checkpoint=checkpoint
    )
    return model, history, len(calls)


def test_training_resumes_from_its_checkpoint(tmp_path):
    whole, whole_history, _ = fit_line(tmp_path / "whole.pt", max_epochs=6)
    fit_line(tmp_path / "broken.pt", max_epochs=4)
    resumed, resumed_history, calls = fit_line(tmp_path / "broken.pt", max_epochs=6)
    assert resumed_history == whole_history
    assert torch.equal(resumed.weight, whole.weight)
    assert calls == 2 * 3


def test_training_stops_early_and_keeps_the_best_epoch(tmp_path):
    model, history, _ = fit_line(tmp_path / "line.pt", max_epochs=50, validation_target=-5.0)
    untrained, _, _ = fit_line(tmp_path / "none.pt", max_epochs=0)
    assert len(history) == 1 + 3
    assert torch.equal(model.weight, untrained.weight)


def test_the_models_import_no_quantum_library():
    code = "import sys, qutuner.models.training; sys.exit(bool({'qiskit', 'pytket'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
