"""How the default policy spends its time by the models' advice, with no workers."""

import random
from concurrent.futures import Future
from dataclasses import replace

import numpy as np
import pytest
from search.states import BASELINE, CATALOGUE, SPACE, advice_of, after, settle, state_of, trials_of

from qutuner.circuits.cost import Cost
from qutuner.errors import QuTunerWarning
from qutuner.models.advice import Advice
from qutuner.search.admission import Slot
from qutuner.search.baseline import BaselineJobs
from qutuner.search.budget import Budget, Limits
from qutuner.search.forecast import Forecast
from qutuner.search.policies.learned import LearnedPolicy
from qutuner.search.policies.moves import Moves
from qutuner.search.policies.starts import Starts, Suggestions
from qutuner.search.policies.surrogate import Surrogate
from qutuner.steps import Steps, name_of, parameters_of
from qutuner.workers.jobs import Evaluate
from qutuner.workers.tasks import Status, Task


@pytest.mark.parametrize(("budget_s", "low_first"), [(60.0, ["own"]), (None, [])])
def test_under_a_budget_a_start_is_tried_at_a_low_effort_first(trials, budget_s, low_first):
    state, tried = state_of(trials, budget_s, advice=Advice([after("a", "own(effort=400)")])), []
    suggestions = Suggestions(state, moves := Moves(SPACE, random.Random(0), lambda name: 0.0))
    suggestions.take()
    starts = Starts(state, moves, suggestions)
    while proposal := starts.propose(Slot(None, 60.0)):
        settle(state, proposal.steps, Cost(90, 100, 100))
        tried.append(proposal.steps.router)
    assert tried == [*low_first, "own(effort=400)"]


def test_a_long_circuit_gets_each_start_with_no_effort_and_then_long_runs_of_the_best():
    starts = tuple(after(["a(effort=400)"], router) for router in ("other", "own", "own(effort=400)"))
    space = replace(SPACE, routers=("stock", "own", "other"))
    trials = trials_of(space)
    trials.add(BASELINE, Cost(9000, 9000, 9000), 0)
    state = state_of(trials, 50.0, space, Advice(starts))
    policy, routers, endings = LearnedPolicy(state), [], []
    for _ in range(5):
        proposal = policy.propose(Slot(None, 50.0))
        routers.append(proposal.steps.router)
        endings.append(state.forecast.efforts.of(proposal.steps.after[-1]))
        count = 5000 if name_of(routers[-1]) == "own" else 8000
        policy.observe(proposal, settle(state, proposal.steps, Cost(count, 9000, 9000)), proposal.predicted_s)

    assert routers[:3] == ["other(effort=0)", "own(effort=0)", "own(effort=750)"]
    assert name_of(routers[3]) == "own" and 15_000 < parameters_of(routers[3])["effort"] < 30_000
    assert name_of(routers[4]) == "own" and endings[4] > 5 * endings[3]


def test_long_runs_end_once_they_have_stopped_paying():
    trials = trials_of()
    trials.add(BASELINE, Cost(900, 900, 900), 0)
    state = state_of(trials, 5000.0, advice=Advice([after(["a(effort=400)"], "own")]))
    policy, moves = LearnedPolicy(state), []
    while len(moves) < 100 and (proposal := policy.propose(Slot(None, 5000.0))):
        moves.append(proposal.move)
        count = max(600 - 20 * moves.count("route"), 400)
        policy.observe(proposal, settle(state, proposal.steps, Cost(count, 900, 900)), proposal.predicted_s)
    assert 10 + state.budget.workers < moves.count("route") < 30 and len(moves) < 100


def test_a_small_circuits_leader_is_tried_with_more_effort(trials):
    state = state_of(trials, 60.0)
    policy, efforts = LearnedPolicy(state), set()
    leader = settle(state, after("a", "own"), Cost(50, 50, 50))
    for _ in range(10):
        proposal = policy.propose(Slot(None, 1.0))
        if proposal.move == "effort":
            assert proposal.parent is leader
            efforts.add(max(map(state.forecast.efforts.of, proposal.steps.names)))
        state.admission.issue(proposal.steps)
    assert efforts == {250}  # A quarter of the time left.


@pytest.mark.parametrize(
    ("doubt", "seconds", "is_surveyed"), [(0.01, 0.1, False), (0.2, 0.1, True), (0.2, 45, False)]
)
def test_another_router_is_surveyed_only_if_it_may_win_and_is_worth_its_time(doubt, seconds, is_surveyed):
    space = replace(SPACE, routers=("stock", "own", "other"))
    (trials := trials_of(space)).add(BASELINE, Cost(9000, 9000, 9000), 0)
    advice = advice_of((after("a", "own"), 0.5, [0.0], 0.1), (after("a", "other"), 0.3, [doubt], seconds))
    state, routers = state_of(trials, 50.0, space, advice), []
    policy = LearnedPolicy(state)
    for _ in range(4):
        proposal = policy.propose(Slot(None, 50.0))
        routers.append(name_of(proposal.steps.router))
        policy.observe(proposal, settle(state, proposal.steps, Cost(5000, 9000, 9000)), proposal.predicted_s)
    assert routers[0] == "own" and ("other" in routers) == is_surveyed


@pytest.mark.parametrize(("headroom", "routed"), [(0.1, {"own"}), (0.7, {"own", "other"})])
def test_a_router_that_is_behind_gets_a_long_run_if_polish_is_expected_to_put_it_ahead(headroom, routed):
    def estimate(recipes):
        gains = (headroom * (name_of(s.router) == "other" and "effort=800" in s.after[-1]) for s in recipes)
        return advice_of(
            *((steps, gain, [0], 0) for steps, gain in zip(recipes, gains, strict=True))
        ).estimates

    space = replace(SPACE, routers=("stock", "own", "other"))
    (trials := trials_of(space)).add(BASELINE, Cost(9000, 9000, 9000), 0)
    advice = advice_of((after("a", "own"), 0.5, [0.0], 0.1), (after("a", "other"), 0.4, [0.3], 0.1))
    state, routers = state_of(trials, 50.0, space, replace(advice, estimate=estimate)), set()
    policy = LearnedPolicy(state)
    for _ in range(6):
        proposal = policy.propose(Slot(None, 50.0))
        count = 4000 if (router := name_of(proposal.steps.router)) == "own" else 6000
        routers |= {router} if proposal.move == "route" else set()
        policy.observe(
            proposal, settle(state, proposal.steps, Cost(count, count, count)), proposal.predicted_s
        )
    assert routers == routed


@pytest.mark.parametrize(("count", "third"), [(40, "x"), (95, "y")])
def test_a_trial_corrects_the_beliefs_about_recipes_that_fare_like_it(trials, count, third):
    """`x` moves with the second recipe, and `y` against it."""
    like, unlike = (Steps((name,), "own", 0, ("a",)) for name in "xy")
    rows = (after("b"), 0.4, [0.0], 0.1), (after("a", "own"), 0.39, [0.2], 0.1)
    state = state_of(trials, advice=advice_of(*rows, (like, 0.3, [0.3], 0.1), (unlike, 0.2, [-0.15], 0.1)))
    suggestions = Suggestions(state, Moves(SPACE, random.Random(0), lambda name: 0.0))
    suggestions.take()
    for (steps, *_), two_qubit in zip(rows, (60, count), strict=True):
        suggestions.beliefs.observe(settle(state, steps, Cost(two_qubit, two_qubit, two_qubit)))
    promises = suggestions.beliefs.recipes_by_promise([like, unlike], [row[0] for row in rows])
    (best, promise), (_, other) = promises.items()
    assert best.before == (third,) and promise > 0.05 > other


def test_a_refuted_trial_sets_no_bar_for_the_others(trials):
    wrong, right = after("b"), after("a", "own")
    state = state_of(trials, advice=advice_of((wrong, 0.4, [0.2], 0.1), (right, 0.3, [0.0], 0.1)))
    suggestions = Suggestions(state, Moves(SPACE, random.Random(0), lambda name: 0.0))
    suggestions.take()
    suggestions.beliefs.observe(trial := settle(state, wrong, Cost(5, 5, 5)))
    before = suggestions.beliefs.recipes_by_promise([right], [wrong])[right]
    trials.refute(trial)
    assert before < 0.05 < suggestions.beliefs.recipes_by_promise([right], [wrong])[right]


@pytest.mark.parametrize(
    ("lead", "budget_s", "waits"),
    [(0.0, 50.0, True), (0.3, 50.0, False), (0.0, 500.0, False), (0.0, 9.0, False)],
)
def test_candidates_wait_only_for_a_baseline_that_may_win_and_can_just_finish(lead, budget_s, waits):
    def estimate(recipes):
        return advice_of((recipes[0], 0.0, [0], 0), (recipes[1], lead, [0], 0)).estimates

    space, budget = replace(SPACE, quickest=after("", "own")), Budget(Limits(budget_s), 16)
    (trials := trials_of(space)).add(space.quickest, Cost(500_000, 9, 9), 0)
    jobs = BaselineJobs(None, space, trials, budget, Forecast(CATALOGUE, 100, budget), None)
    jobs.heed(Advice([space.quickest], estimate=estimate))
    assert jobs.holds_up_candidates == waits


def test_a_search_goes_on_if_the_models_fail(trials):
    (failed := Future()).set_exception(ValueError("on purpose"))
    policy = LearnedPolicy(replace(state_of(trials), suggestions=failed))
    with pytest.warns(QuTunerWarning, match="no advice.*on purpose"):
        assert policy.propose(Slot(None, 60.0)).parent is trials.baseline


def test_a_forecast_starts_from_the_models_and_keeps_their_proportions_once_measured(trials):
    short, long = Steps(("x",), "stock", 0, ()), Steps(("y",), "stock", 0, ())
    advice, forecast = advice_of((short, 0, [0], 1.0), (long, 0, [0], 8.0)), state_of(trials, 60.0).forecast
    forecast.expect(advice.recipes, advice.estimates)
    assert forecast.recipe_s(long) == pytest.approx(8, rel=0.01)
    forecast.record(Task(Evaluate(short), status=Status.DONE, step_seconds={"stock": 2.0}))
    assert [forecast.recipe_s(short), forecast.recipe_s(long)] == pytest.approx([2, 16], rel=0.01)


@pytest.mark.parametrize("favourite", ["y", "z"])
def test_expected_improvement_follows_the_models_where_nothing_was_observed(favourite):
    def estimate(recipes):
        return advice_of(*((steps, 0.1 * (favourite in steps.after), [0], 0) for steps in recipes)).estimates

    observed = [(after(name), index / 100) for index, name in enumerate("cdefhi")]
    improvements = Surrogate().log_expected_improvement(observed, [after("y"), after("z")], estimate)
    assert "yz"[improvements.argmax()] == favourite and np.ptp(improvements) > 1
