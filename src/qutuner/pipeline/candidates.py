"""The `candidates` stage: score the recipes that each circuit retrieves, and pack what training needs."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from statistics import fmean, median
from typing import TYPE_CHECKING, Any

import numpy as np

from qutuner.circuits.features import features_of
from qutuner.errors import InputError
from qutuner.models.dataset import Dataset
from qutuner.models.index import Entries, Index
from qutuner.pipeline import layout
from qutuner.pipeline.cases import Case, cases_of
from qutuner.pipeline.label import CHECK_S, score_of
from qutuner.pipeline.shards import Shards, digest_of
from qutuner.pipeline.tables import Row, read_table
from qutuner.pipeline.workers import results_of
from qutuner.steps import Steps, name_of

if TYPE_CHECKING:
    from qutuner.compilers.interface import Space

_CHECKS = 3


def run(params: dict[str, Any], bundle: str) -> None:
    config = params["bundles"][bundle]["retrieval"]
    profiles = {
        row["key"]: row["changes"] for row in read_table(layout.table("profile", bundle)) if "changes" in row
    }
    searches = {row["key"]: row for row in read_table(layout.table("label", bundle))}
    cases = [case for case in cases_of(params, bundle) if case.key("profile") in profiles]
    found = [searches.get(case.label_key(case.objective), {}) for case in cases]
    winners = [replace(Steps.from_dict(row["steps"]), seed=0) if "steps" in row else None for row in found]
    if not (recipes := [steps for steps in dict.fromkeys(winners) if steps]):
        raise InputError(
            f"{bundle}: no circuit has both a profile and a label. "
            f"See {layout.DROPPED}, the lines above, and cases.max_two_qubit."
        )

    columns, embeddings = _embeddings([profiles[case.key("profile")][case.objective] for case in cases])
    numbers = {steps: number for number, steps in enumerate(recipes)}
    labels = np.array([numbers[steps] if steps else -1 for steps in winners])
    circuits = np.unique([case.row["id"] for case in cases], return_inverse=True)[1]
    from_zero = np.array([case.from_zero for case in cases])
    candidates = retrieve(embeddings, labels, from_zero, circuits, config)
    scores = _scored(cases, [[recipes[n] for n in row if n >= 0] for row in candidates], params)
    Dataset(
        about=_about(params, bundle, cases, labels)
        | {"labelling": _effort(list(searches.values()), recipes)},
        columns=columns,
        recipes=recipes,
        features=[features_of(case.circuit()) for case in cases],
        circuits=circuits,
        from_zero=from_zero,
        embeddings=embeddings,
        labels=labels,
        candidates=candidates,
        scores=scores,
    ).save(layout.dataset(bundle))


def retrieve(
    embeddings: np.ndarray,
    labels: np.ndarray,
    from_zero: np.ndarray,
    circuits: np.ndarray,
    config: dict[str, Any],
) -> np.ndarray:
    """For the labelled rows that the ranker trains on, the nearest other circuits' labels, padded with -1."""
    rows = np.flatnonzero(labels >= 0)
    untried = np.empty((len(rows), 0), dtype=np.int64)
    entries = Entries(embeddings[rows], labels[rows], from_zero[rows], circuits[rows], untried, untried)
    index = Index(entries, normalised=config["normalised"])
    candidates = np.full((len(labels), config["scored"]), -1)
    for row in rows[: config["circuits"]]:
        near = index.around(embeddings[row], bool(from_zero[row]), without=circuits[row])
        nearest = near.recipes[: config["scored"]]
        candidates[row, : len(nearest)] = nearest
    return candidates


def score(case: Case, recipes: list[Steps], known: dict[str, Any], cap_s: float) -> Row:
    """Add each recipe's score and seconds to `known`. The best is checked, as a wrong pass scores well."""
    results: dict[str, Any] = {digest_of(steps): [None, cap_s] for steps in recipes}
    try:
        with case.session(case.objective, cap_s) as session:
            usable = {
                digest_of(steps): fitted for steps in recipes if (fitted := _fitted(steps, session.space))
            }
            for name, steps in usable.items():
                value = score_of(session, case.objective, session.evaluate([steps], cap_s)[0])
                results[name] = [value and round(value, 4), round(session.seconds(steps), 2)]
            for _ in range(_CHECKS):
                best = max(results, key=lambda name: results[name][0] or 0)
                if (top := results[best][0] or 0) <= 0 or session.verified(usable[best], cap_s + CHECK_S):
                    break
                results |= {name: [None, spent] for name, (value, spent) in results.items() if value == top}
    except InputError:
        pass  # The baseline ran out of time, so every candidate counts as failed.
    return {"key": case.key("candidates", case.objective), "cap_s": cap_s, "results": known | results}


def _scored(cases: list[Case], wanted: list[list[Steps]], params: dict[str, Any]) -> np.ndarray:
    bundle = cases[0].bundle
    config = params["bundles"][bundle]["retrieval"]
    shards = Shards(bundle, params["labels"])

    def known(case: Case) -> dict[str, Any]:
        shard = shards.get(case.key("candidates", case.objective))
        retry_failures = shard.get("cap_s", 0) < config["cap_s"]
        results = shard.get("results", {}).items()
        return {name: result for name, result in results if result[0] is not None or not retry_failures}

    jobs = []
    for case, recipes in zip(cases, wanted, strict=True):
        done = known(case)
        if missing := [steps for steps in recipes if digest_of(steps) not in done]:
            jobs.append(partial(score, case, missing, done, config["cap_s"]))
    for shard in results_of(jobs, params["workers"], f"Scoring candidates for {bundle}"):
        shards.put(shard)

    table = np.zeros((len(cases), config["scored"]))
    for row, (case, recipes) in enumerate(zip(cases, wanted, strict=True)):
        done = known(case)
        table[row, : len(recipes)] = np.array([done[digest_of(steps)][0] for steps in recipes], dtype=float)
    return table


def _fitted(steps: Steps, space: Space) -> Steps | None:
    """The recipe as the tuner would run it here: with the baseline's seed, less what the space forbids."""
    baseline = space.baseline

    def allowed(part: tuple[str, ...], choices: tuple[str, ...]) -> tuple[str, ...]:
        names = set(map(name_of, choices))
        return tuple(step for step in part if name_of(step) in names)

    if not allowed((steps.router,), space.routers):
        return None
    before = allowed(steps.before, space.before + baseline.before)
    after = allowed(steps.after, space.after + baseline.after)
    return Steps(before, steps.router, baseline.seed, after)


def _embeddings(profiles: list[dict[str, list[float]]]) -> tuple[list[str], np.ndarray]:
    """A forbidden pass counts as no change. Losses stop at -1, or a few would make up all the MSE."""
    width = len(next(iter(profiles[0].values())))
    names = sorted({name for profile in profiles for name in profile})
    rows = [[profile.get(name, [0.0] * width) for name in names] for profile in profiles]
    columns = [f"{name}:{metric}" for name in names for metric in range(width)]
    return columns, np.array(rows, dtype=np.float32).reshape(len(profiles), -1).clip(-1, 1)


def _about(params: dict[str, Any], bundle: str, cases: list[Case], labels: np.ndarray) -> dict[str, Any]:
    compiler, objective, preset = bundle.split("-")
    labelled = [case for case, label in zip(cases, labels, strict=True) if label >= 0]
    config = params["bundles"][bundle]
    return {
        "name": bundle,
        "compiler": compiler,
        "compiler_version": version(compiler),
        "objective": objective,
        "preset": preset,
        "device": params["device"],
        "candidates": config["retrieval"]["candidates"],
        "normalised": config["retrieval"]["normalised"],
        "corpus": {
            "profiled": Counter(case.row["source"] for case in cases),
            "labelled": Counter(case.row["source"] for case in labelled),
            "labelled_from_zero": sum(case.from_zero for case in labelled),
            "labelled_from_10_qubits": sum(case.row["qubits"] >= 10 for case in labelled),
            "max_qubits": max(case.row["qubits"] for case in labelled),
            "max_two_qubit": max(case.row["two_qubit"] for case in labelled),
            "families_left_out": config["cases"]["leave_out"],
            "evaluation_circuits_kept_out": len(read_table(layout.EVALUATION)),
        },
    }


def _effort(searches: list[Row], recipes: list[Steps]) -> dict[str, Any]:
    """The lowest caps that any label was made under, and what the searches reached."""
    labels = [row for row in searches if "steps" in row]
    evaluations = [row["evaluations"] for row in labels]
    return {
        "caps": {cap: min(row["effort"][cap] for row in labels) for cap in labels[0]["effort"]},
        "reached": {
            "least_evaluations": min(evaluations),
            "median_evaluations": median(evaluations),
            "mean_score": round(fmean(row["score"] for row in labels), 4),
            "proved": sum(row["verification"] == "proved" for row in labels),
            "sampled": sum(row["verification"] == "sampled" for row in labels),
            "dropped": len(searches) - len(labels),
            "recipes": len(recipes),
        },
    }
