"""Whether a bundle's models pay, on circuits that they were not trained on.

It compares orders of candidates with each other and with Bayesian optimisation from scratch, then a
one-second search with and without the models. Results hold for every input state, and one that fails its
check does not count. A second run skips what is in the file of rows.
It exits 1 if the models lose a comparison.
"""

from __future__ import annotations

import argparse
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from qiskit import QuantumCircuit

from benchmarks.evaluation.results import column, interval
from benchmarks.evaluation.rows import Rows
from benchmarks.evaluation.terms import SEED, Row
from qutuner.circuits.cost import Cost
from qutuner.circuits.features import features_of
from qutuner.circuits.read import parse_circuit, read_circuit
from qutuner.compilers import get_compiler
from qutuner.devices import load_device
from qutuner.models.bundle import Bundle, shipped_bundle
from qutuner.models.selector import Selector
from qutuner.pipeline.fingerprints import fingerprint_of
from qutuner.pipeline.label import CHECK_S, score_of
from qutuner.pipeline.tables import read_table
from qutuner.problem import Problem
from qutuner.search.budget import Limits
from qutuner.search.loop import search
from qutuner.search.offline import Session
from qutuner.search.policies.moves import Moves
from qutuner.search.policies.presets import POLICIES
from qutuner.search.startup import start_up
from qutuner.steps import Steps
from qutuner.workers.pool import shared_pool
from qutuner.workers.threads import usable_cores

CAP_S = 3.0  # For one evaluation, as in labelling.
RANDOM_STARTS, SCRATCH_EVALUATIONS = 19, 60
BUDGET_S = 1.0
# One pass that just misses the deadline can halve a score, so each side runs four times, in turns.
TURNS = (True, False, False, True) * 2
LEFT_OUT_CIRCUITS = 40
LEFT_OUT_TWO_QUBIT = range(10, 201)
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
    return scores


def from_scratch(problem: Problem, bundle: Bundle) -> float:
    steps = SCRATCH_EVALUATIONS - RANDOM_STARTS
    with Session(problem, bundle.manifest.compiler, bundle.manifest.preset, usable_cores()) as session:
        tried = session.optimise(problem.objective, (), steps, steps, CAP_S, random_starts=RANDOM_STARTS)
        return best_checked(session, problem.objective, tried)


def by_time(problem: Problem, bundle: Bundle, with_models: bool) -> float:
    def suggest() -> list[Steps]:
        return bundle.suggest(features_of(problem.circuit), False) if with_models else []

    compiler, preset = get_compiler(bundle.manifest.compiler), bundle.manifest.preset
    pool, workers = shared_pool(), usable_cores()
    pool.warm(workers + 1)
    space = compiler.space(problem, preset)
    outcome = search(pool, workers, compiler, problem, space, POLICIES[preset], Limits(BUDGET_S), suggest)
    return outcome.winner.trial.score


def with_and_without(problem: Problem, bundle: Bundle) -> dict[str, float]:
    scores: dict[bool, list[float]] = {True: [], False: []}
    for with_models in TURNS:
        scores[with_models].append(by_time(problem, bundle, with_models))
    return {"1 s with models": fmean(scores[True]), "1 s without": fmean(scores[False])}


def left_out_circuits(corpus: Path, bundle: Bundle) -> Iterator[tuple[str, QuantumCircuit]]:
    """The corpus is in turns by family, so its first circuits cover them all."""
    words = bundle.manifest.corpus["families_left_out"]
    rows = [
        row
        for row in read_table(corpus)
        if any(word in row["family"] for word in words) and row["two_qubit"] in LEFT_OUT_TWO_QUBIT
    ]
    for row in rows[:LEFT_OUT_CIRCUITS]:
        yield row["name"], parse_circuit(row["qasm"], row["name"]).circuit


def scores_of(name: str, problem: Problem, bundle: Bundle, usual: list[Steps], rows: Rows) -> Row:
    """The search from scratch is the slow part and uses no model, so its row outlives a retraining."""
    identity = fingerprint_of(problem.circuit).identity
    key = {"circuit": name, "id": identity, "backend": problem.device.name, "bundle": bundle.manifest.name}
    scratch, learnt = key | {"model": None}, key | {"model": bundle.manifest.version}
    if not rows.having(**scratch):
        rows.add(scratch | {"from scratch, 60": round(from_scratch(problem, bundle), 4)})
    if not rows.having(**learnt):
        scores = by_evaluations(problem, bundle, usual) | with_and_without(problem, bundle)
        rows.add(learnt | {title: round(score, 4) for title, score in scores.items()})
    return rows.having(**scratch)[0] | rows.having(**learnt)[0]


def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.learning", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--corpus", type=Path, help="adds circuits of the families that the bundle left out")
    parser.add_argument("--bundle", type=Path, default=shipped_bundle("qiskit", "gates", "default"))
    parser.add_argument("--backend", default="fake_washington")
    parser.add_argument("--rows", type=Path, default=Path("benchmarks/results/learning.jsonl"))
    args = parser.parse_args()

    device, bundle = load_device(args.backend), start_up(shared_pool(), usable_cores(), args.bundle)
    circuits = [(path.name, read_circuit(path).circuit) for path in args.files]
    circuits += left_out_circuits(args.corpus, bundle) if args.corpus else []
    if not circuits:
        parser.error("give some files, or --corpus and a bundle that left some families out")
    usual, rows = best_on_average(bundle), Rows(args.rows)
    results = [
        scores_of(name, Problem(circuit, device, False, SEED, bundle.manifest.objective), bundle, usual, rows)
        for name, circuit in circuits
    ]

    lost = 0
    print(f"Mean score on {len(results)} circuits, and a 95% bootstrap interval of the difference")
    for place, names in enumerate(COMPARISONS):
        ours, theirs = (column(results, name) for name in names)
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
