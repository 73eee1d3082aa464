"""The models and the rival on one circuit. A result that fails its check scores nothing."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import astuple
from functools import partial

from benchmarks.evaluation.terms import Row
from benchmarks.learning.rival import COMPILER, OBJECTIVE, FixedOrder
from qutuner.circuits.cost import Cost
from qutuner.compilers import get_compiler
from qutuner.models.advice import Advice
from qutuner.models.bundle import Bundle
from qutuner.objectives import OBJECTIVES
from qutuner.pipeline.label import score_of
from qutuner.problem import Problem
from qutuner.search.budget import Limits
from qutuner.search.loop import search
from qutuner.search.offline import Session
from qutuner.search.policies.presets import POLICIES
from qutuner.steps import Steps
from qutuner.workers.dispatcher import Dispatcher
from qutuner.workers.jobs import Evaluate
from qutuner.workers.pool import shared_pool
from qutuner.workers.tasks import Task
from qutuner.workers.threads import usable_cores

BUDGET_S, CATCHING_UP = 2.0, 3
_CAP_S = 20.0  # For one recipe, and for its check.
_TIMED = 3  # Suggestions.


def suggestions(problem: Problem, bundle: Bundle, rival: FixedOrder) -> Row:
    with Session(problem, COMPILER, "default", usable_cores()) as session:
        advice, baseline = bundle.advise(problem, session.space), session.baseline_cost
        firsts = [advice.recipes[0], rival.advise(problem, session.space).recipes[0]]
        scores = [score_of(session, OBJECTIVE, cost) or 0.0 for cost in session.evaluate(firsts, _CAP_S)]
        first, rivals = (
            score if score > 0 and session.verified(steps, _CAP_S) else 0.0
            for steps, score in zip(firsts, scores, strict=True)
        )
    assert advice.estimates is not None
    taken = _seconds_alone(problem, list(advice.recipes[:_TIMED]))
    times = [[round(each, 3) for each in pair] for pair in zip(advice.estimates.seconds, taken, strict=False)]
    scores = {"first": round(first, 4), "rival's first": round(rivals, 4)}
    return scores | {"predicted and taken": times, "baseline": astuple(baseline)[:3]}


def searches(problem: Problem, baseline: Cost, bundle: Bundle, rival: FixedOrder) -> Row:
    runs = {
        "tuned": (bundle.advise, BUDGET_S),
        "rival tuned": (rival.advise, BUDGET_S),
        "rival tuned for longer": (rival.advise, CATCHING_UP * BUDGET_S),
    }
    return {name: round(_tuned(problem, baseline, *run), 4) for name, run in runs.items()}


def _seconds_alone(problem: Problem, recipes: list[Steps]) -> list[float]:
    """Each with nothing cached."""
    taken = []
    for steps in recipes:
        with Dispatcher(shared_pool(), 1, COMPILER, problem) as dispatcher:
            taken.append(dispatcher.run([Task(Evaluate(steps), _CAP_S)])[0].seconds)
    return taken


def _tuned(problem: Problem, baseline: Cost, advise: Callable[..., Advice], budget_s: float) -> float:
    compiler, pool, workers = get_compiler(COMPILER), shared_pool(), usable_cores()
    pool.warm(workers + 1)
    limits, space = Limits(budget_s), compiler.space(problem, "default")
    suggest = partial(advise, problem, space, budget_s)
    outcome = search(pool, workers, compiler, problem, space, POLICIES["default"], limits, suggest)
    return OBJECTIVES[OBJECTIVE].score(outcome.winner.trial.cost, baseline)
