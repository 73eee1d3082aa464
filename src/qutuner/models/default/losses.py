"""What the default models are fitted to. A member is judged on the examples that it does not learn from."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from qutuner.models.default.dataset import Example
from qutuner.models.default.encoding import Encoder
from qutuner.models.default.networks import MEMBERS, Predictions
from qutuner.models.default.situation import OBJECTIVE_NAMES

_FARTHEST_BEHIND = 0.8  # How much worse than that a recipe is does not matter.
_OTHER_OBJECTIVES = 0.3  # Their weight, beside the one that a sample was compiled for.
_TEMPERATURE = 0.04
_INSTANT_S = 0.002


class Targets(NamedTuple):
    """By example and outcome, padded with NaN."""

    recipes: Tensor
    gains: Tensor
    is_compared: Tensor
    seconds: Tensor
    was_killed: Tensor
    embeddings: Tensor
    objective_weights: Tensor
    held_out_by: Tensor  # A member.

    def of(self, rows: np.ndarray) -> Targets:
        return Targets(*(part[rows] for part in self))


def targets_of(examples: Sequence[Example], encoder: Encoder, seed: int, device: torch.device) -> Targets:
    shape = len(examples), max(len(example.outcomes) for example in examples)
    recipes = np.zeros((*shape, 2, encoder.size), np.float32)
    gains, seconds = (
        np.full((*shape, size), np.nan, np.float32) for size in (len(OBJECTIVE_NAMES), encoder.size)
    )
    is_compared, was_killed = np.zeros(shape, bool), np.zeros(shape, bool)
    for row, example in enumerate(examples):
        recipes[row, : len(example.outcomes)] = encoder.encode([each.steps for each in example.outcomes])
        is_compared[row, 1 : 1 + example.compared] = True
        for place, outcome in enumerate(example.outcomes):
            gains[row, place], was_killed[row, place] = outcome.gains, outcome.was_killed
            for token, text in encoder.places(outcome.steps):
                seconds[row, place, token] = outcome.step_seconds.get(text, np.nan)
    gains = np.maximum(gains, np.fmax.reduce(gains, axis=1, keepdims=True) - _FARTHEST_BEHIND)
    is_own = np.array([[name == each.about["objective"] for name in OBJECTIVE_NAMES] for each in examples])
    parts = (
        *(recipes, gains, is_compared, seconds, was_killed),
        np.array([example.embedding for example in examples], np.float32),
        np.where(is_own, 1, _OTHER_OBJECTIVES).astype(np.float32),
        np.random.default_rng(seed).permutation(len(examples)) % MEMBERS,
    )
    return Targets(*(torch.tensor(part, device=device) for part in parts))


def losses_of(predicted: Predictions, embeddings: Tensor, targets: Targets) -> dict[str, Tensor]:
    """Each by member and example."""
    is_known = targets.gains.isfinite()
    counts, gains = is_known.sum(1).clamp(min=1), targets.gains.nan_to_num()
    errors = (predicted.gains - gains) * is_known
    errors = (errors - errors.sum(2, keepdim=True) / counts[:, None]) * is_known  # Only differences decide.
    sizes = ((errors.square() + 1e-4).sqrt() + 1.5 * errors.square()) * is_known

    offers = is_known & targets.is_compared[..., None], is_known
    regret = sum(_regret(predicted.gains, gains, is_offered) for is_offered in offers)

    step_errors, importance = _time_errors(predicted, targets)
    everyone = torch.arange(len(gains), device=gains.device)
    unseen_errors, unseen_time = (
        each.detach()[targets.held_out_by, everyone] for each in (errors, step_errors)
    )
    spread = predicted.seconds_spread[..., None]
    return {
        "embedding": (embeddings.float() - targets.embeddings).square().mean(-1),
        "gain": (sizes.sum(2) / counts * targets.objective_weights).sum(-1),
        "regret": (regret * targets.objective_weights).sum(-1),
        "seconds": (step_errors * importance).sum((2, 3)),
        "doubt": (_surprise(predicted, unseen_errors, is_known) / counts * targets.objective_weights).sum(-1)
        + ((unseen_time / spread + spread.log()) * importance).sum((2, 3)),
    }


def _regret(predicted: Tensor, gains: Tensor, is_offered: Tensor) -> Tensor:
    """How far a choice by the predictions falls behind the best."""
    chances = (predicted / _TEMPERATURE).masked_fill(~is_offered, -1e4).softmax(2)
    behind = (gains.masked_fill(~is_offered, -1e4).amax(1, keepdim=True) - gains) * is_offered
    return (chances * behind).sum(2)


def _time_errors(predicted: Predictions, targets: Targets) -> tuple[Tensor, Tensor]:
    """Of the logs, with weights that favour the steps which take a recipe's time."""
    expected = predicted.fixed_s + predicted.slowness * targets.recipes[:, :, 1]
    is_timed, taken = targets.seconds.isfinite(), targets.seconds.nan_to_num()
    errors = ((expected + _INSTANT_S) / (taken + _INSTANT_S)).log()
    errors = torch.where(targets.was_killed[..., None], errors.clamp(max=0), errors).abs()
    importance = (taken / 0.05).sqrt().clamp(0.25, 2) * is_timed
    return errors, importance / importance.sum((1, 2), keepdim=True).clamp(min=1)


def _surprise(predicted: Predictions, errors: Tensor, is_known: Tensor) -> Tensor:
    """Minus the log likelihood of the errors, up to a constant and to an error that all recipes share."""
    known, errors = is_known.transpose(1, 2).float(), errors.transpose(1, 2)
    factors = torch.nn.functional.pad(predicted.factors.transpose(2, 3), (0, 1), value=0.3)
    noise = predicted.noise.transpose(2, 3)
    scaled, whitened = factors * (known / noise)[..., None], (errors / noise)[..., None]
    with torch.autocast(errors.device.type, enabled=False):
        identity = torch.eye(scaled.shape[-1], device=errors.device)
        root = torch.linalg.cholesky(identity + scaled.mT.double() @ scaled.double())
        explained = torch.linalg.solve_triangular(root, (scaled.mT @ whitened).double(), upper=False).float()
    squares = whitened.square().sum((-2, -1)) - explained.square().sum((-2, -1))
    return squares / 2 + (noise.log() * known).sum(-1) + root.diagonal(dim1=-2, dim2=-1).log().sum(-1).float()
