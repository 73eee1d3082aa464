"""Fitting the default models to examples, afresh or from the weights of a bundle."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from qutuner.models.default.dataset import Example
from qutuner.models.default.encoding import tokens_of
from qutuner.models.default.losses import losses_of, targets_of
from qutuner.models.default.networks import MEMBERS, inputs_of
from qutuner.models.default.weights import Models
from qutuner.models.fitting import Schedule, Split, accelerator, batches, fit

_WEIGHTS = {"embedding": 0.5, "gain": 1.0, "regret": 0.5, "seconds": 0.3}
_DOUBT_WEIGHT = 0.01  # It trains a layer of its own, so this only keeps it from filling the clipped gradient.


def untrained(examples: Sequence[Example], columns: Sequence[str], seed: int) -> Models:
    figures = sorted({name for example in examples for name in example.situation.figures})
    recipes = {outcome.steps for example in examples for outcome in example.outcomes}
    torch.manual_seed(seed)
    models = Models(figures, columns, sorted({token for steps in recipes for token, _ in tokens_of(steps)}))
    models.pruning.calibrate(inputs_of([example.situation for example in examples], figures).figures)
    return models


def train(
    models: Models, examples: Sequence[Example], schedule: Schedule, seed: int, checkpoint: Path
) -> tuple[list[dict[str, float]], dict[str, float]]:
    """The loss curves, and each part of the loss. Validation is by the member that left the example out."""
    device = accelerator()
    models.to(device)
    every = targets_of(examples, models.encoder, seed, device)
    members = torch.arange(MEMBERS, device=device)[:, None]

    def parts_of(rows: np.ndarray) -> dict[str, Tensor]:
        targets = every.of(rows)
        context = models.pruning(
            inputs_of([examples[row].situation for row in rows], models.figures).to(device)
        )
        losses = losses_of(models.ranker(context, targets.recipes), context.embeddings, targets)
        counted = (members != targets.held_out_by) == models.training
        return {
            name: loss.mean() if name == "doubt" else loss[counted].mean() for name, loss in losses.items()
        }

    def loss_of(rows: np.ndarray) -> Tensor:
        parts = parts_of(rows)
        total = sum(weight * parts[name] for name, weight in _WEIGHTS.items())
        doubt = _DOUBT_WEIGHT * parts["doubt"]
        return total + doubt - doubt.detach()  # It has a gradient, but no say in the choice of an epoch.

    rows = np.arange(len(examples))
    history = fit(models, loss_of, Split(rows, rows), schedule, seed=seed, checkpoint=checkpoint)
    with torch.no_grad():
        found = [parts_of(some) for some in batches(rows, schedule.batch_size)]
    models.cpu()
    return history, {
        name: round(float(np.mean([each[name].item() for each in found])), 5) for name in found[0]
    }
