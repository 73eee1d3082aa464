"""QuTuner as users call it, and with a part removed or a setting changed."""

from __future__ import annotations

import random
import time
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

import qutuner
from benchmarks.evaluation.corpus import StaticIndex, dataset_of
from benchmarks.evaluation.retraining import smaller_bundle
from benchmarks.evaluation.terms import SEED, Attempt, Means, Unready
from qutuner.circuits.features import Features, features_of
from qutuner.circuits.placed import Placed
from qutuner.compilers import get_compiler
from qutuner.models.advice import Advice
from qutuner.models.bundle import load_bundle, shipped_bundle
from qutuner.models.index import Neighbourhood
from qutuner.models.manifest import read_manifest
from qutuner.models.selector import Selector
from qutuner.problem import Problem
from qutuner.search.budget import Limits
from qutuner.search.loop import search
from qutuner.search.offline import Session
from qutuner.search.policies.moves import Moves
from qutuner.search.policies.presets import POLICIES
from qutuner.search.startup import start_up
from qutuner.workers.pool import shared_pool
from qutuner.workers.threads import usable_cores


@dataclass(frozen=True)
class Tuner:
    preset: str
    budget_s: float

    def __call__(self, problem: Problem, compiler: str, means: Means) -> Attempt:
        folder = shipped_bundle(compiler, problem.objective, self.preset)
        start_up(shared_pool(), usable_cores(), folder)
        started = time.monotonic()
        result = qutuner.tune(
            problem.circuit,
            problem.device,
            compiler=compiler,
            objective=problem.objective,
            preset=self.preset,
            budget_s=self.budget_s,
            seed=SEED,
            qubits_initially_zero=problem.from_zero,
        )
        notes = {
            "seconds": time.monotonic() - started,
            "evaluations": result.evaluations,
            "claim": str(result.verification),
        }
        if self.preset == "paper":
            notes["fell_back"] = not self._has_valid_start(problem, compiler, folder)
        return Attempt(Placed.of(result.compiled), notes)

    def _has_valid_start(self, problem: Problem, compiler: str, folder: Path) -> bool:
        """The paper's fallback is a circuit on which no retrieved recipe compiles."""
        suggested = load_bundle(folder).models.suggest(features_of(problem.circuit), problem.from_zero)
        with Session(problem, compiler, self.preset) as session:
            moves = Moves(session.space, random.Random(SEED), lambda name: 0.0)
            fitted = filter(None, map(moves.fit, suggested))
            return any(session.evaluate([steps], self.budget_s / 2)[0] for steps in fitted)


@dataclass(frozen=True)
class Variant(Tuner):
    retrieval: str | None = "embedding"  # Or "static", by the scalar features. None uses no model at all.
    ranked: bool = True
    candidates: int | None = None
    corpus_share: float | None = None
    settings: dict[str, Any] = field(default_factory=dict)  # Of the policy.

    def __call__(self, problem: Problem, compiler: str, means: Means) -> Attempt:
        folder = shipped_bundle(compiler, problem.objective, self.preset)
        if self.corpus_share:
            folder = smaller_bundle(means.training, folder.name, self.corpus_share)
        pool, workers, engine = shared_pool(), usable_cores(), get_compiler(compiler)
        start_up(pool, workers, folder)
        selector = _selector(folder)
        static = _static_index(means.training, folder) if self.retrieval == "static" else None

        def suggest() -> Advice:
            features = features_of(problem.circuit)
            manifest = replace(selector.manifest, candidates=self.candidates or selector.manifest.candidates)
            index = _ByStaticFeatures(static, features) if static else selector.index
            changed = replace(selector, manifest=manifest, index=index)
            return Advice(changed.suggest(features, problem.from_zero, ranked=self.ranked))

        limits, policy = Limits(self.budget_s), partial(POLICIES[self.preset], **self.settings)
        space = engine.space(problem, self.preset)
        outcome = search(
            pool, workers, engine, problem, space, policy, limits, suggest if self.retrieval else Advice
        )
        placed = Placed.of(outcome.winner.compiled.unpack())
        seconds = time.monotonic() - limits.started
        notes = {"seconds": seconds, "evaluations": len(outcome.tried)}
        return Attempt(placed, notes)


@dataclass(frozen=True)
class _ByStaticFeatures:
    """Stands where the index does, and pays no heed to the predicted embedding."""

    index: StaticIndex
    features: Features

    def around(self, embedding: np.ndarray, from_zero: bool) -> Neighbourhood:
        return self.index.around(self.features, from_zero)


@cache
def _selector(folder: Path) -> Selector:
    return Selector.load(folder, read_manifest(folder))


@cache
def _static_index(training: Path, folder: Path) -> StaticIndex:
    dataset, selector = dataset_of(training, folder.name), _selector(folder)
    if dataset.recipes != selector.recipes:
        raise Unready(f"{training} is not the run that made the shipped {folder.name}.")
    return StaticIndex(dataset)
