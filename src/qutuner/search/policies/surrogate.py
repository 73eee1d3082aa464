"""A Gaussian process over recipes, and the expected improvement of untried ones."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
import torch
from botorch.acquisition import LogExpectedImprovement
from botorch.models import SingleTaskGP
from botorch.optim.fit import fit_gpytorch_mll_scipy
from gpytorch.constraints import Interval
from gpytorch.kernels import MaternKernel
from gpytorch.likelihoods import GaussianLikelihood
from gpytorch.means import ConstantMean
from gpytorch.mlls import ExactMarginalLogLikelihood
from gpytorch.priors import LogNormalPrior

from qutuner.models.advice import Estimates
from qutuner.models.threads import one_thread
from qutuner.search.policies.moves import MAX_REPEATS
from qutuner.steps import EFFORT, Steps, name_of, parameters_of

_MOST_OBSERVATIONS = 80  # Half the best and half the newest, which bounds the cost of a step.
_REFIT_GROWTH = 2.0
_USUAL_EFFORT = 50
_TRUST = 0.7  # In the predictions, since most changed recipes are unlike any that were labelled.
_AFTER_WEIGHT = 0.5  # Passes after routing move the score less than what the router is given.


def encode(recipes: Sequence[Steps]) -> np.ndarray:
    """Selection, repeats, position and effort of each pass, less the columns on which all recipes agree."""
    columns: dict[tuple[int, str], int] = {}
    cells: list[tuple[int, int, float, float, float, float]] = []
    for row, steps in enumerate(recipes):
        parts = ((steps.before, 1.0), ((steps.router,), 1.0), (steps.after, _AFTER_WEIGHT))
        for part, (texts, weight) in enumerate(parts):
            names = [name_of(text) for text in texts]
            for name in dict.fromkeys(names):
                column = columns.setdefault((part, name), len(columns))
                repeats = (min(names.count(name), MAX_REPEATS) - 1) / MAX_REPEATS
                position = names.index(name) / len(names) / 2
                effort = _log_effort(texts[names.index(name)])
                cells.append((row, column, weight, weight * repeats, weight * position, weight * effort))
    table = np.array(cells)
    cube = np.zeros((len(recipes), len(columns), 4))
    cube[table[:, 0].astype(int), table[:, 1].astype(int)] = table[:, 2:]
    points = cube.reshape(len(recipes), -1)
    varies = np.ptp(points, axis=0) > 0
    varies[0] = True
    return points[:, varies]


def _log_effort(step: str) -> float:
    """About 0 at a default effort, and 1 at twenty times that."""
    effort = parameters_of(step).get(EFFORT, _USUAL_EFFORT)
    return math.log((effort + 10) / (_USUAL_EFFORT + 10)) / 3


class _Prior(ConstantMean):
    """A fitted constant, plus a point's last column."""

    def forward(self, points: torch.Tensor) -> torch.Tensor:
        return super().forward(points) + points[..., -1]


class Surrogate:
    """Keeps its length scale and noise between calls, and refits them each time the data has doubled."""

    def __init__(self) -> None:
        self._length_scale = 2.0
        self._noise = 0.05
        self._refit_at = 10.0

    def log_expected_improvement(
        self,
        observed: Sequence[tuple[Steps, float]],
        candidates: Sequence[Steps],
        estimate: Callable[[Sequence[Steps]], Estimates] | None = None,
    ) -> np.ndarray:
        """The process's prior mean follows the gains that `estimate` predicts."""
        refit = len(observed) >= self._refit_at
        if refit:
            self._refit_at = len(observed) * _REFIT_GROWTH
        kept = _thin(observed)
        recipes = [*(steps for steps, _ in kept), *candidates]
        scores = np.array([score for _, score in kept])
        # A few disasters would otherwise set the scale, and flatten the differences among good recipes.
        scores = np.maximum(scores, 2 * np.quantile(scores, 0.3) - scores.max() - 0.01)
        targets = torch.from_numpy((scores - scores.mean()) / (scale := scores.std() or 1.0))[:, None]
        expected = (1 - scores.mean()) * estimate(recipes).gains if estimate else np.zeros(len(recipes))
        prior = (_TRUST * (expected - expected[: len(kept)].mean()) / scale).clip(-3, 3)
        points = torch.from_numpy(np.column_stack([encode(recipes), prior]))

        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # The fit is cut short on purpose, and inputs are not in a cube.
            model = self._model(points[: len(kept)], targets)
            if refit:
                self._fit(model)
            with torch.no_grad():
                improvement = LogExpectedImprovement(model.eval(), best_f=targets.max())
                return improvement(points[len(kept) :, None, :]).numpy()

    def _model(self, points: torch.Tensor, targets: torch.Tensor) -> SingleTaskGP:
        kernel = MaternKernel(
            lengthscale_prior=LogNormalPrior(1.0, 0.7),
            lengthscale_constraint=Interval(0.3, 30.0),
            active_dims=range(points.shape[1] - 1),
        )
        likelihood = GaussianLikelihood(
            noise_prior=LogNormalPrior(-2.0, 1.0), noise_constraint=Interval(1e-3, 1.0)
        )
        model = SingleTaskGP(
            points,
            targets,
            covar_module=kernel,
            mean_module=_Prior(),
            likelihood=likelihood,
            outcome_transform=None,
        )
        kernel.lengthscale, likelihood.noise = self._length_scale, self._noise
        return model

    def _fit(self, model: SingleTaskGP) -> None:
        with torch.enable_grad():
            likelihood = ExactMarginalLogLikelihood(model.likelihood, model).train()
            fit_gpytorch_mll_scipy(likelihood, options={"maxiter": 4, "maxfun": 6})
        self._length_scale = float(np.clip(model.covar_module.lengthscale.item(), 0.31, 29.0))
        self._noise = float(np.clip(model.likelihood.noise.item(), 2e-3, 0.9))


def _thin(observed: Sequence[tuple[Steps, float]]) -> list[tuple[Steps, float]]:
    half = _MOST_OBSERVATIONS // 2
    older = sorted(observed[:-half], key=lambda pair: -pair[1])
    return [*older[:half], *observed[-half:]]


@cache
def warm_up() -> None:
    """BoTorch loads much on its first fit. A server or a benchmark pays for that before any budget starts."""
    recipes = [Steps((), "router", 0, ("pass",) * count) for count in range(4)]
    observed = [(recipes[index % 3], float(index)) for index in range(10)]
    with one_thread():
        Surrogate().log_expected_improvement(observed, recipes)
