"""From a dataset to a bundle."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, mse_loss
from torch_geometric.data import Batch

from qutuner.errors import InputError
from qutuner.models.dataset import Dataset
from qutuner.models.files import version_of
from qutuner.models.fitting import Schedule, Split, accelerator, batches, best_epoch, fit
from qutuner.models.index import Entries, Index
from qutuner.models.manifest import Manifest
from qutuner.models.pruning import PruningModel, graph_of
from qutuner.models.ranker import HINTS, Ranker, RecipeTable, tokens_of
from qutuner.models.selector import save_parts

History = list[dict[str, float]]


@dataclass(frozen=True, kw_only=True)
class Settings:
    seed: int
    validation_share: float
    max_nodes: int
    temperature: float  # Candidates whose scores differ by less than this count as nearly equal.
    pruning: Schedule
    ranker: Schedule


@dataclass(frozen=True)
class _Trained:
    model: Any
    history: History
    figures: dict[str, Any]


def train_bundle(dataset: Dataset, settings: Settings, folder: Path, checkpoints: Path) -> dict[str, History]:
    """Write a bundle into `folder`, and return the loss curves. `checkpoints` must belong to these inputs."""
    split = split_rows(dataset, settings.validation_share, settings.seed)
    tokens = sorted({token for steps in dataset.recipes for token in tokens_of(steps)})
    worth = worth_of(dataset)
    index = Index(entries_of(dataset, worth), normalised=dataset.about["normalised"])

    pruning, predictions = _train_pruning(dataset, split, settings, checkpoints / "pruning.pt")
    ranking = _Ranking(dataset, tokens, index, predictions, worth / settings.temperature)
    ranker = ranking.train(split, settings, checkpoints / "ranker.pt")

    folder.mkdir(parents=True, exist_ok=True)
    save_parts(folder, pruning.model, ranker.model, index.entries, dataset.recipes)
    Manifest(
        **dataset.about,
        version=version_of(folder),
        max_nodes=settings.max_nodes,
        columns=dataset.columns,
        tokens=tokens,
        training={
            "hardware": accelerator().type,
            "settings": asdict(settings),
            "pruning": pruning.figures,
            "ranker": ranker.figures,
        },
    ).save(folder)
    return {"pruning": pruning.history, "ranker": ranker.history}


def split_rows(dataset: Dataset, share: float, seed: int) -> Split:
    """Split by circuit, so that none is on both sides, and so that both models have rows on each."""
    rankable = np.unique(dataset.circuits[_has_candidates(dataset)])
    if len(rankable) < 2:
        raise InputError(
            f"{dataset.about['name']}: fewer than two circuits can use another's recipe, so there is "
            "nothing to learn. Label more circuits."
        )
    random = np.random.default_rng(seed)
    groups = (rankable, np.setdiff1d(dataset.circuits, rankable))
    held = [random.permutation(group)[: max(1, int(share * len(group)))] for group in groups]
    is_held = np.isin(dataset.circuits, np.concatenate(held))
    return Split(np.flatnonzero(~is_held), np.flatnonzero(is_held))


def worth_of(dataset: Dataset) -> np.ndarray:
    """What trying each candidate is worth. A loss counts for little, since the baseline is kept instead."""
    scores = np.nan_to_num(dataset.scores, nan=-1.0).clip(-1, 1)
    worth = np.maximum(scores, 0.05 * scores)
    return np.where(dataset.candidates >= 0, worth, np.nan)


def _has_candidates(dataset: Dataset) -> np.ndarray:
    return (dataset.candidates >= 0).sum(1) > 0


def entries_of(dataset: Dataset, worth: np.ndarray) -> Entries:
    rows = np.flatnonzero(dataset.labels >= 0)
    tried = dataset.candidates[rows]
    means = np.nansum(worth[rows], axis=1, keepdims=True) / (tried >= 0).sum(1, keepdims=True).clip(1)
    return Entries(
        vectors=dataset.embeddings[rows],
        recipes=dataset.labels[rows].astype(np.int32),
        from_zero=dataset.from_zero[rows],
        circuits=dataset.circuits[rows].astype(np.int32),
        tried=tried.astype(np.int32),
        advantages=np.nan_to_num(worth[rows] - means),
    )


def _train_pruning(
    dataset: Dataset, split: Split, settings: Settings, checkpoint: Path
) -> tuple[_Trained, tuple[Tensor, Tensor]]:
    device = accelerator()
    rows_of = zip(dataset.features, dataset.from_zero, strict=True)
    graphs = [graph_of(features, flag, settings.max_nodes) for features, flag in rows_of]
    targets = torch.tensor(dataset.embeddings, dtype=torch.float32, device=device)
    torch.manual_seed(settings.seed)
    model = PruningModel(len(dataset.columns)).to(device)
    model.calibrate(torch.cat([graphs[row].scalars for row in split.training]), targets[split.training])

    def predict(rows: np.ndarray) -> tuple[Tensor, Tensor]:
        return model(Batch.from_data_list([graphs[row] for row in rows]).to(device))

    def loss_of(rows: np.ndarray) -> Tensor:
        return mse_loss(predict(rows)[1].float(), targets[rows])

    history = fit(model, loss_of, split, settings.pruning, seed=settings.seed, checkpoint=checkpoint)
    with torch.no_grad():
        parts = [predict(rows) for rows in batches(np.arange(len(graphs)), settings.pruning.batch_size)]
    circuits, embeddings = (torch.cat(part) for part in zip(*parts, strict=True))
    held = targets[split.validation]
    figures = _progress(history, split) | {
        "mse": _rounded(mse_loss(embeddings[split.validation], held)),
        "mse_of_mean": _rounded(((held - targets[split.training].mean(0)) ** 2).mean()),
    }
    return _Trained(model, history, figures), (circuits, embeddings)


class _Ranking:
    """The ranker's inputs as in use: from predicted embeddings, and without a circuit's own results."""

    def __init__(
        self,
        dataset: Dataset,
        tokens: list[str],
        index: Index,
        predictions: tuple[Tensor, Tensor],
        target_logits: np.ndarray,
    ) -> None:
        device = accelerator()
        table = RecipeTable(dataset.recipes, tokens, dataset.columns)
        self.dataset, self.token_count = dataset, len(tokens)
        self.circuits, self.embeddings = predictions
        self.token_ids = table.token_ids.to(device)
        self.candidates = torch.tensor(dataset.candidates, dtype=torch.int64, device=device)
        self.targets = torch.tensor(np.nan_to_num(target_logits, nan=-1e4)).float().softmax(1).to(device)
        self.hints = torch.zeros((*dataset.candidates.shape, len(HINTS)), device=device)
        for row in np.flatnonzero(_has_candidates(dataset)):
            embedding = self.embeddings[row].cpu().numpy()
            near = index.around(embedding, bool(dataset.from_zero[row]), without=dataset.circuits[row])
            self.hints[row] = table.hints(dataset.candidates[row], near, embedding)

    def train(self, split: Split, settings: Settings, checkpoint: Path) -> _Trained:
        choice = _has_candidates(self.dataset)
        split = Split(split.training[choice[split.training]], split.validation[choice[split.validation]])
        torch.manual_seed(settings.seed)
        model = Ranker(len(self.dataset.columns), self.token_count).to(self.hints.device)
        model.hint_weights.copy_(self._hint_weights(split.training))

        def logits_of(rows: np.ndarray) -> Tensor:
            circuit = self.circuits[rows], self.embeddings[rows]
            return model(*circuit, self.candidates[rows], self.token_ids, self.hints[rows])

        def loss_of(rows: np.ndarray) -> Tensor:
            return cross_entropy(logits_of(rows), self.targets[rows])

        history = fit(model, loss_of, split, settings.ranker, seed=settings.seed, checkpoint=checkpoint)
        with torch.no_grad():
            logits = torch.cat([logits_of(rows) for rows in batches(split.validation, 128)])
        return _Trained(model, history, _progress(history, split) | self._figures(split.validation, logits))

    def _hint_weights(self, rows: np.ndarray) -> Tensor:
        """A convex fit, solved outright: at the network's learning rate it would take thousands of steps."""
        weights = torch.zeros(len(HINTS), device=self.hints.device, requires_grad=True)
        optimiser = torch.optim.LBFGS([weights], max_iter=50, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            optimiser.zero_grad()
            logits = (self.hints[rows] @ weights).masked_fill(self.candidates[rows] < 0, -1e4)
            value = cross_entropy(logits, self.targets[rows]) + 0.1 * weights.square().sum() / len(rows)
            value.backward()
            return value

        optimiser.step(loss)
        return weights.detach()

    def _figures(self, rows: np.ndarray, logits: Tensor) -> dict[str, Any]:
        real = self.candidates[rows] >= 0
        gains = torch.tensor(np.nan_to_num(self.dataset.scores[rows]), device=real.device).clamp(min=0) * real
        orders = {
            "ranker": logits,
            "retrieval": self.hints[rows, :, HINTS.index("retrieval rank")],
            "best_on_average": self.hints[rows, :, HINTS.index("overall advantage")],
        }
        figures: dict[str, Any] = {
            "cross_entropy": _rounded(cross_entropy(logits, self.targets[rows])),
            "cross_entropy_of_uniform": _rounded(real.sum(1).log().mean()),
            "score_of_all": _rounded(gains.amax(1).mean()),
        }
        for name, keys in orders.items():
            ordered = gains.gather(
                1, keys.masked_fill(~real, -1e4).argsort(dim=1, descending=True, stable=True)
            )
            figures[name] = {f"score_after_{n}": _rounded(ordered[:, :n].amax(1).mean()) for n in (1, 3, 10)}
        return figures


def _progress(history: History, split: Split) -> dict[str, Any]:
    return {
        "training_rows": len(split.training),
        "validation_rows": len(split.validation),
        "epochs": len(history) - 1,
        "best_epoch": best_epoch(history),
    }


def _rounded(value: Tensor) -> float:
    return round(value.item(), 5)
