"""The `profile` stage: what each pass alone does to each circuit, from which pass embeddings are made."""

from __future__ import annotations

from functools import partial
from typing import Any

from qutuner.errors import InputError
from qutuner.pipeline import layout
from qutuner.pipeline.cases import Case, cases_of, report_failures
from qutuner.pipeline.shards import Shards
from qutuner.pipeline.tables import Row, write_table
from qutuner.pipeline.workers import results_of

_BASELINE_MARGIN_S = 15  # A label is useless without a profile, so a slow baseline gets longer here.


def run(params: dict[str, Any], bundle: str) -> None:
    config = params["bundles"][bundle]["profiling"]
    cases = cases_of(params, bundle, config["circuits"])
    shards = Shards(bundle, params["labels"])
    jobs = [
        partial(profile, case, config["cap_s"])
        for case in cases
        if shards.get(case.key("profile")).get("cap_s", 0) < config["cap_s"]
    ]
    for shard in results_of(jobs, params["workers"], f"Profiling for {bundle}"):
        shards.put(shard)
    profiles = [shards.get(case.key("profile")) for case in cases]
    report_failures(cases, profiles)
    write_table(layout.table("profile", bundle), profiles)


def profile(case: Case, cap_s: float) -> Row:
    """The relative changes under every objective, from one set of compilations. Zeros where a pass fails."""
    from qutuner.objectives import OBJECTIVES

    shard = {"key": case.key("profile"), "cap_s": cap_s}
    try:
        with case.session("gates", cap_s + _BASELINE_MARGIN_S) as session:
            unchanged = session.baseline_cost, session.baseline_cost
            costs = {
                _stored(case, token): pair or unchanged for token, pair in session.profile(cap_s).items()
            }
    except InputError as error:
        return shard | {"failure": str(error).partition("\n")[0]}
    changes = {
        objective_name: {
            name: [round(change, 3) for change in objective.changes(with_it, without)]
            for name, (without, with_it) in costs.items()
        }
        for objective_name, objective in OBJECTIVES.items()
    }
    return shard | {"changes": changes}


def _stored(case: Case, token: str) -> str:
    stage, _, step = token.partition(":")
    return f"{stage}:{case.stored(step)}"
