"""Whether a bundle's models pay, on circuits that they were not trained on.

    python benchmarks/learning.py FILE... [--bundle FOLDER] [--backend NAME] [--rows FILE]

It compares orders of candidates with each other and with Bayesian optimisation from scratch, then a
one-second search with and without the models. Results hold for every input state, and one that fails its
check does not count. With `--rows`, a second run skips the circuits that are done.
It exits 1 if the models lose a comparison.
"""

from __future__ import annotations

import argparse
import json
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import bootstrap

from qutuner.circuits.cost import Cost
from qutuner.circuits.features import features_of
from qutuner.circuits.read import read_circuit
from qutuner.compilers import get_compiler
from qutuner.compilers.interface import Problem
from qutuner.devices import load_device
from qutuner.models.bundle import Bundle, shipped_bundle
from qutuner.models.selector import Selector
from qutuner.pipeline.label import CHECK_S, score_of
from qutuner.search.moves import Moves
from qutuner.search.offline import Session
from qutuner.search.pace import Limits
from qutuner.search.plans import PLANS
from qutuner.search.pool import shared_pool
from qutuner.search.run import search
from qutuner.search.startup import start_up
from qutuner.search.threads import usable_cores
from qutuner.steps import Steps

SEED = 42
CAP_S = 3.0  # For one evaluation, as in labelling.
RANDOM_STARTS, SCRATCH_EVALUATIONS = 19, 60
BUDGET_S = 1.0
# The first figure of each pair should be the higher. Only the first pair may tie.
COMPARISONS = (
    ("ranked, 10", "from scratch, 60"),
    ("ranked, 10", "best on average, 10"),
    ("ranked, 1", "retrieved, 1"),
    ("ranked, 3", "retrieved, 3"),
    ("1 s with models", "1 s without"),
)


def best_on_average(bundle: Bundle) -> list[Steps]:
    """The bundle's recipes by their advantage over all training circuits, which no embedding changes."""
    selector = Selector.load(bundle.folder, bundle.manifest)
    everything = selector.index.around(selector.index.entries.vectors[0], from_zero=False)
    order = sorted(everything.recipes, key=lambda recipe: (-everything.overall[recipe], recipe))
    return [selector.recipes[recipe] for recipe in order]


def best_checked(session: Session, objective: str, tried: Sequence[tuple[Steps, Cost | None]]) -> float:
    scored = [(score_of(session, objective, cost) or 0.0, steps) for steps, cost in tried]
    for score, steps in sorted(scored, key=lambda pair: -pair[0]):
        if score > 0 and session.verified(steps, CAP_S + CHECK_S):
            return score
    return 0.0


def by_evaluations(problem: Problem, bundle: Bundle, usual: list[Steps]) -> dict[str, float]:
    features, manifest = features_of(problem.circuit), bundle.manifest
    orders = {
        "ranked": (bundle.suggest(features, False), (1, 3, 10)),
        "retrieved": (bundle.suggest(features, False, ranked=False), (1, 3)),
        "best on average": (usual, (10,)),
    }
    scores = {}
    with Session(problem, manifest.compiler, manifest.preset, usable_cores()) as session:
        moves = Moves(session.space, random.Random(SEED), lambda name: 0.0)
        for name, (recipes, counts) in orders.items():
            fitted = (moves.fit(replace(steps, seed=session.space.baseline.seed)) for steps in recipes)
            first = list(dict.fromkeys(filter(None, fitted)))[: max(counts)]
            tried = list(zip(first, session.evaluate(first, CAP_S), strict=True))
            for count in counts:
                scores[f"{name}, {count}"] = best_checked(session, problem.objective, tried[:count])
        steps = SCRATCH_EVALUATIONS - RANDOM_STARTS
        tried = session.optimise(problem.objective, (), steps, steps, CAP_S, random_starts=RANDOM_STARTS)
        scores["from scratch, 60"] = best_checked(session, problem.objective, tried)
    return scores


def by_time(problem: Problem, bundle: Bundle, with_models: bool) -> float:
    def suggest() -> list[Steps]:
        return bundle.suggest(features_of(problem.circuit), False) if with_models else []

    compiler, preset = get_compiler(bundle.manifest.compiler), bundle.manifest.preset
    pool, workers = shared_pool(), usable_cores()
    pool.warm(workers + 1)
    space = compiler.space(problem, preset)
    outcome = search(pool, workers, compiler, problem, space, PLANS[preset], Limits(BUDGET_S), suggest)
    return outcome.verdict.trial.score


def interval(differences: np.ndarray) -> tuple[float, float]:
    if len(differences) < 2:
        return -np.inf, np.inf
    found = bootstrap((differences,), np.mean, method="percentile", rng=SEED).confidence_interval
    return found.low, found.high


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--bundle", type=Path, default=shipped_bundle("qiskit", "gates", "default"))
    parser.add_argument("--backend", default="fake_washington")
    parser.add_argument("--rows", type=Path, help="a JSON line for each circuit, added as it finishes")
    args = parser.parse_args()

    device, bundle = load_device(args.backend), start_up(shared_pool(), usable_cores(), args.bundle)
    usual = best_on_average(bundle)
    saved = args.rows.read_text().splitlines() if args.rows and args.rows.exists() else []
    done = {tuple(row["key"]): row["scores"] for row in map(json.loads, saved)}
    rows = []
    for path in args.files:
        key = (str(path), bundle.manifest.version, args.backend)
        if key not in done:
            problem = Problem(read_circuit(path).circuit, device, False, SEED, bundle.manifest.objective)
            done[key] = by_evaluations(problem, bundle, usual) | {
                "1 s with models": by_time(problem, bundle, True),
                "1 s without": by_time(problem, bundle, False),
            }
            if args.rows:
                with args.rows.open("a") as file:
                    print(json.dumps({"key": key, "scores": done[key]}), file=file)
        rows.append(done[key])

    lost = 0
    print(f"Mean score on {len(rows)} circuits, and a 95% bootstrap interval of the difference")
    for place, names in enumerate(COMPARISONS):
        ours, theirs = (np.array([row[name] for row in rows]) for name in names)
        holds = ours.mean() >= theirs.mean() if place == 0 else ours.mean() > theirs.mean()
        lost += not holds
        low, high = interval(ours - theirs)
        print(
            f"{names[0]:16} {ours.mean():.3f}   {names[1]:20} {theirs.mean():.3f}   "
            f"{low:+.3f} to {high:+.3f}{'' if holds else '  MISSED'}"
        )
    return int(lost > 0)


if __name__ == "__main__":
    raise SystemExit(main())
