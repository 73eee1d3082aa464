"""The `label` stage: a long search on each circuit, whose best checked recipe is the circuit's label."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from qutuner.errors import InputError
from qutuner.pipeline import layout
from qutuner.pipeline.cases import Case, cases_of, report_failures
from qutuner.pipeline.shards import Shards
from qutuner.pipeline.tables import Row, write_table
from qutuner.pipeline.workers import results_of
from qutuner.steps import Steps, name_of

if TYPE_CHECKING:
    from qutuner.circuits.cost import Cost
    from qutuner.search.offline import Session

_LEADERS = 3  # Recipes kept for each objective, and checked before a circuit is given up.
_NEGLIGIBLE = 0.002  # Score that a label gives up to be shorter.
CHECK_S = 5  # What a check may take beyond the cap on one evaluation.


def run(params: dict[str, Any], bundle: str) -> None:
    config = params["bundles"][bundle]["labelling"]
    effort = config["effort"]
    cases = cases_of(params, bundle, config["circuits"])
    shards = Shards(bundle, params["labels"])
    jobs = [
        partial(label, case, effort, _earlier(case, shards))
        for case in cases
        if not _suffices(shards.get(case.label_key(case.objective)), effort)
    ]
    for shard in results_of(jobs, params["workers"], f"Labelling for {bundle}"):
        if "steps" in shard or "steps" not in shards.get(shard["key"]):  # A failed retry loses no label.
            shards.put(shard)
    labels = [shards.get(case.label_key(case.objective)) for case in cases]
    report_failures(cases, labels)
    write_table(layout.table("label", bundle), labels)


def _suffices(shard: Row, effort: dict[str, Any]) -> bool:
    return bool(shard) and all(shard["effort"][cap] >= wanted for cap, wanted in effort.items())


def _earlier(case: Case, shards: Shards) -> list[Row]:
    """Finished searches of this circuit: with less effort, or for another objective."""
    from qutuner.objectives import OBJECTIVES

    found = (shards.get(case.label_key(objective)) for objective in OBJECTIVES)
    return [shard for shard in found if "leaders" in shard]


def label(case: Case, effort: dict[str, Any], earlier: list[Row]) -> Row:
    """Every evaluation is scored under every objective, so a later search begins where this one ended."""
    from qutuner.objectives import OBJECTIVES

    shard = {"key": case.label_key(case.objective), "name": case.row["name"], "effort": effort}
    inherited = [Steps.from_dict(steps) for row in earlier for steps in row["leaders"][case.objective]]
    explored = any(row["effort"]["random_starts"] >= effort["random_starts"] for row in earlier)
    try:
        with case.session(case.objective, effort["cap_s"]) as session:
            # A lucky seed is of no use to another circuit.
            session.space = replace(session.space, free_seed=False)
            tried = session.optimise(
                case.objective,
                [*inherited, *session.space.starts],
                effort["max_steps"],
                effort["patience"],
                effort["cap_s"],
                random_starts=0 if explored else effort["random_starts"],
                max_seconds=effort["search_s"],
                least_evaluations=effort["least_evaluations"],
            )
            leaders = {objective: _leaders(session, objective, tried) for objective in OBJECTIVES}
            recipes = [steps for steps, cost in reversed(tried) if cost]
            outcome = _best_checked(session, case, recipes, effort["cap_s"])
    except InputError as error:
        return shard | {"failure": str(error).partition("\n")[0]}
    saved = {name: [steps.to_dict(case.stored) for steps in recipes] for name, recipes in leaders.items()}
    return shard | outcome | {"evaluations": len(tried), "leaders": saved}


def score_of(session: Session, objective: str, cost: Cost | None) -> float | None:
    """None for a result that the tuner would not return."""
    from qutuner.objectives import OBJECTIVES

    if cost is None or cost.uses_dead_coupler > session.baseline_cost.uses_dead_coupler:
        return None
    return OBJECTIVES[objective].score(cost, session.baseline_cost)


def _leaders(session: Session, objective: str, tried: list[tuple[Steps, Cost | None]]) -> list[Steps]:
    """The first recipe to reach each of the best scores."""
    by_score = {score_of(session, objective, cost): steps for steps, cost in reversed(tried)}
    scores = sorted((score for score in by_score if score is not None), reverse=True)
    return [by_score[score] for score in scores[:_LEADERS]]


def _best_checked(session: Session, case: Case, recipes: list[Steps], cap_s: float) -> Row:
    """Choose among recipes as another circuit would run them: against the clock."""
    space = session.space
    familiar = {name_of(step) for steps in (space.baseline, *space.starts) for step in steps.names}

    def score(steps: Steps) -> float:
        value = score_of(session, case.objective, session.evaluate([steps], cap_s)[0])
        return -math.inf if value is None else value

    def shortened(steps: Steps) -> Steps:
        """Without the idle passes that a search picks up, which would cost time wherever it is retrieved."""
        floor = max(score(steps) - _NEGLIGIBLE, 0.0)
        for part in ("after", "before"):
            for place, name in reversed(list(enumerate(getattr(steps, part)))):
                names = getattr(steps, part)
                shorter = replace(steps, **{part: names[:place] + names[place + 1 :]})
                if (name_of(name) not in familiar or names.count(name) > 2) and score(shorter) >= floor:
                    steps = shorter
        return steps

    by_score = {score(steps): steps for steps in recipes if score(steps) >= 0}
    for steps in map(shortened, sorted(by_score.values(), key=score, reverse=True)[:_LEADERS]):
        if (level := session.verified(steps, cap_s + CHECK_S)) in ("proved", "sampled"):
            label = steps.to_dict(case.stored)
            return {"steps": label, "score": round(score(steps), 4), "verification": str(level)}
    return {"failure": "none of the best results could be checked"}
