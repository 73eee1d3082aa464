"""The paper's Bayesian and genetic searches, with the settings of its Table 2, and plain random search.

A genome has two numbers from 0 to 1 for each pass: how often it runs (not at all below a half, else one
to three times), and its place in the order.
"""

from __future__ import annotations

import random
import warnings
from dataclasses import dataclass

import numpy as np
import torch
from botorch.acquisition import LogExpectedImprovement
from botorch.models import SingleTaskGP
from botorch.optim.fit import fit_gpytorch_mll_scipy
from gpytorch.mlls import ExactMarginalLogLikelihood

from benchmarks.evaluation.rivals.evaluator import Evaluator, evaluator
from benchmarks.evaluation.terms import SEED, Attempt, Means
from qutuner.problem import Problem
from qutuner.search.policies.moves import MAX_REPEATS, Moves
from qutuner.steps import Steps
from qutuner.workers.threads import usable_cores

INITIAL_SAMPLES, ITERATIONS, PATIENCE = 10, 50, 20
CANDIDATES = 512  # Over which expected improvement is maximised: half anywhere, half near the best.

FIRST_GENERATION, GENERATIONS, CHILDREN = 20, 50, 12
POPULATION, ELITE, TOURNAMENT = 8, 4, 3
CROSSOVER_RATE = MUTATION_RATE = 0.5
GENERATIONS_WITHOUT_GAIN = 5  # Our reading of the paper's `keep_improved`.


def _score(judge: Evaluator, genomes: np.ndarray) -> np.ndarray:
    return np.array(judge.score([_recipe_of(judge, genome) for genome in genomes]))


def _recipe_of(judge: Evaluator, genome: np.ndarray) -> Steps:
    uses, places = genome.reshape(2, -1)
    repeats = np.ceil((uses - 0.5) * 2 * MAX_REPEATS).clip(0).astype(int)
    return judge.after_routing([judge.space.after[at] for at in places.argsort() for _ in range(repeats[at])])


def _first_genomes(judge: Evaluator, count: int, rng: np.random.Generator) -> np.ndarray:
    """The baseline's own stage, then random ones."""
    names = judge.space.after
    genomes = rng.random((count, 2 * len(names)))
    genomes[0, : len(names)] = [0.55 if name in judge.space.baseline.after else 0.25 for name in names]
    return genomes


def _mutated(genomes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """About three genes of each are drawn afresh."""
    return np.where(rng.random(genomes.shape) < 3 / genomes.shape[-1], rng.random(genomes.shape), genomes)


def bayesian(problem: Problem, compiler: str, means: Means) -> Attempt:
    rng = np.random.default_rng(SEED)
    with evaluator(problem, compiler, "paper") as judge:
        genomes = _first_genomes(judge, INITIAL_SAMPLES, rng)
        scores, without_gain = _score(judge, genomes), 0
        for _ in range(ITERATIONS):
            if without_gain >= PATIENCE or judge.left_s <= 0:
                break
            near = _mutated(np.tile(genomes[scores.argmax()], (CANDIDATES // 2, 1)), rng)
            offered = np.concatenate([near, rng.random(near.shape)])
            order = np.argsort(-_log_expected_improvement(genomes, scores, offered))
            genome = next(each for each in offered[order] if _recipe_of(judge, each) not in judge.scores)
            (score,) = _score(judge, genome[None])
            without_gain = 0 if score > scores.max() else without_gain + 1
            genomes, scores = np.vstack([genomes, genome]), np.append(scores, score)
        return judge.attempt()


def _log_expected_improvement(genomes: np.ndarray, scores: np.ndarray, offered: np.ndarray) -> np.ndarray:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The fit is cut short, so that it does not count against the rival.
        model = SingleTaskGP(torch.from_numpy(genomes), torch.from_numpy(scores)[:, None])
        fit_gpytorch_mll_scipy(ExactMarginalLogLikelihood(model.likelihood, model), options={"maxiter": 10})
        with torch.no_grad():
            improvement = LogExpectedImprovement(model.eval(), best_f=float(scores.max()))
            return improvement(torch.from_numpy(offered)[:, None]).numpy()


def genetic(problem: Problem, compiler: str, means: Means) -> Attempt:
    rng = np.random.default_rng(SEED)
    with evaluator(problem, compiler, "paper") as judge:
        genomes = _first_genomes(judge, FIRST_GENERATION, rng)
        scores, without_gain = _score(judge, genomes), 0
        for _ in range(GENERATIONS):
            if without_gain >= GENERATIONS_WITHOUT_GAIN or judge.left_s <= 0:
                break
            fittest = np.argsort(-scores, kind="stable")[:POPULATION]
            genomes, scores = genomes[fittest], scores[fittest]
            children = np.array([_child(genomes, rng) for _ in range(CHILDREN)])
            theirs = _score(judge, children)
            without_gain = 0 if theirs.max() > scores.max() else without_gain + 1
            genomes, scores = np.vstack([genomes[:ELITE], children]), np.append(scores[:ELITE], theirs)
        return judge.attempt()


def _child(fittest_first: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    mother, father = (
        fittest_first[rng.choice(len(fittest_first), TOURNAMENT, replace=False).min()] for _ in range(2)
    )
    if rng.random() < CROSSOVER_RATE:
        mother = np.where(np.tile(rng.random(len(mother) // 2) < 0.5, 2), mother, father)
    return _mutated(mother, rng) if rng.random() < MUTATION_RATE else mother


@dataclass(frozen=True)
class RandomSearch:
    """Recipes drawn from the default preset's space, with QuTuner's own passes in it."""

    budget_s: float

    def __call__(self, problem: Problem, compiler: str, means: Means) -> Attempt:
        with evaluator(problem, compiler, "default", self.budget_s) as judge:
            moves = Moves(judge.space, random.Random(SEED), lambda name: 0.0)
            while judge.left_s > 0:
                judge.score([moves.reseed(moves.scatter()) for _ in range(3 * usable_cores())])
            return judge.attempt()
