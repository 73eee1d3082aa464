"""The `describe` stage: each sample as the models see it, beside what was measured on it."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from typing import Any

from qutuner.circuits.cost import Cost
from qutuner.compilers import get_compiler
from qutuner.compilers.parameters import spelled_out
from qutuner.compilers.space import suited, trimmed
from qutuner.errors import InputError
from qutuner.models.advice import approach_of, gain_of
from qutuner.models.default.dataset import FAILED, Example, Outcome, save_examples
from qutuner.models.default.describing import situation_of
from qutuner.models.default.situation import OBJECTIVE_NAMES
from qutuner.objectives import OBJECTIVES
from qutuner.pipeline import layout
from qutuner.pipeline.default import menu
from qutuner.pipeline.default.measure import TOO_SLOW
from qutuner.pipeline.default.samples import Sample, samples_of
from qutuner.pipeline.fingerprints import fingerprint_of
from qutuner.pipeline.tables import Row, read_table
from qutuner.pipeline.workers import results_of
from qutuner.steps import OPENING, Steps

_LEAST_SAMPLES = 4


def run(params: dict[str, Any]) -> None:
    shards = read_table(layout.MEASURED)
    rows = zip(samples_of(params, shards), shards, strict=True)
    barred = frozenset(digest for row in read_table(layout.EVALUATION) for digest in row["likeness"])
    jobs = [partial(_numbered, at, *each, barred) for at, each in enumerate(rows) if "recipes" in each[1]]
    results = sorted(results_of(jobs, params["workers"], "Describing"), key=lambda row: row["number"])
    examples = [row["example"] for row in results if row["example"]]
    if left_out := len(jobs) - len(examples):
        print(f"Left out {left_out} samples that are like evaluation circuits, or changed after measuring.")
    if len(examples) < _LEAST_SAMPLES:
        raise InputError(
            f"only {len(examples)} circuits could be measured, and training needs {_LEAST_SAMPLES}. "
            f"See {layout.DROPPED} and the lines above."
        )
    save_examples(layout.EXAMPLES, examples, [str(replace(steps, after=())) for steps in menu.COMMON])


def _numbered(number: int, sample: Sample, shard: Row, barred: frozenset[str]) -> Row:
    return {"number": number, "example": example_of(sample, shard, barred)}


def example_of(sample: Sample, shard: Row, barred: frozenset[str]) -> Example | None:
    """None if the circuit is barred, or if a library now makes another than the one that was measured."""
    problem, compiler = sample.problem(), get_compiler(sample.compiler)
    if len(problem.circuit.data) != shard["length"] or barred & fingerprint_of(problem.circuit).likeness:
        return None
    space = suited(compiler.space(problem, "default"), compiler.catalogue, problem.circuit)
    reference, outcomes = Cost(*shard["recipes"][0]["cost"]), []
    latest_s: dict[str, float] = {}  # A step that was cached took what it did when it last ran.
    for result in shard["recipes"]:
        if (fitted := trimmed(recipe := Steps.from_dict(result["steps"]), space)) is None:
            continue
        latest_s |= result["seconds"]
        seconds = sum(latest_s.get(step, 0.0) for step in {OPENING, *fitted.names, ""})
        spell = partial(spelled_out, compiler.catalogue)
        timed = {spell(step): took_s for step, took_s in result["seconds"].items()}
        was_killed = result.get("failure") == TOO_SLOW
        outcomes.append(
            Outcome(recipe, fitted.map(spell), _gains(result, reference), timed, seconds, was_killed)
        )

    # The approaches are measured first, each once.
    approaches = [approach_of(outcome.steps) for outcome in outcomes[1:]]
    compared = next((at for at, each in enumerate(approaches) if each in approaches[:at]), len(approaches))
    own = OBJECTIVE_NAMES.index(sample.objective)
    gains = {approaches[at]: outcomes[1 + at].gains[own] for at in range(compared)}
    best = max((gain for gain in gains.values() if not math.isnan(gain)), default=0.0)
    common = (trimmed(steps, space) for steps in menu.COMMON)
    behind = (
        gains.get(approach_of(steps.map(spell)), math.nan) - best if steps else FAILED for steps in common
    )
    about = sample.to_row() | {"two_qubit": reference.two_qubit, "check": shard["check"]}
    about |= {"steps": sorted({*space.before, *space.routers, *space.after})}
    embedding = [each if each > FAILED else FAILED for each in behind]
    return Example(about, situation_of(problem, sample.compiler, space), embedding, compared, outcomes)


def _gains(result: Row, reference: Cost) -> list[float]:
    if result.get("failure") == TOO_SLOW:
        return [math.nan] * len(OBJECTIVE_NAMES)
    cost = result["cost"] and Cost(*result["cost"])
    if not cost or cost.uses_dead_coupler > reference.uses_dead_coupler:
        return [FAILED] * len(OBJECTIVE_NAMES)
    objectives = (OBJECTIVES[name] for name in OBJECTIVE_NAMES)
    return [
        math.nan if each.needs_errors and not reference.log_fidelity else gain_of(each.merit(cost, reference))
        for each in objectives
    ]
