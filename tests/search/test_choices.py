"""The parts that choose recipes, with no workers."""

import random
from concurrent.futures import Future
from dataclasses import replace

import numpy as np
import pytest

from qutuner.circuits.cost import Cost
from qutuner.compilers.efforts import derived
from qutuner.compilers.interface import Space
from qutuner.errors import QuTunerWarning
from qutuner.models.advice import Advice, Estimates, StepTime
from qutuner.objectives import OBJECTIVES
from qutuner.passes.entry import Catalogue, CatalogueEntry, Setting, Stage
from qutuner.search.admission import Admission, Slot
from qutuner.search.baseline import BaselineJobs
from qutuner.search.budget import Budget, Limits
from qutuner.search.forecast import Forecast
from qutuner.search.policies.families import Families
from qutuner.search.policies.interface import SearchState
from qutuner.search.policies.learned import LearnedPolicy
from qutuner.search.policies.moves import MAX_REPEATS, Moves
from qutuner.search.policies.splices import Splice, Splices
from qutuner.search.policies.starts import Starts, Suggestions
from qutuner.search.policies.surrogate import Surrogate, encode
from qutuner.search.screening import Screening
from qutuner.search.trials import Trials
from qutuner.steps import Steps, name_of, parameters_of
from qutuner.workers.jobs import Evaluate, Evaluated
from qutuner.workers.tasks import Status, Task

ANYTIME = {"effort": Setting(50, 0, 10**7, (50, 400)), "stop": Setting(0, 0, 2**62)}
CATALOGUE = Catalogue(
    CatalogueEntry(name, print, seconds_per_gate=1e-6, parameters=ANYTIME) for name in ("own", "other", "a")
)
CATALOGUE.update({name: CatalogueEntry(name, print) for name in "xy"})
BASELINE = Steps((), "stock", 0, ("loop",))
SPACE = Space(("x", "y"), ("stock", "own"), ("loop", "a", "b"), BASELINE, (), free_seed=True)


def after(names, router="stock", seed=0):
    return Steps((), router, seed, tuple(names))


def trials_of(space=SPACE):
    return Trials(OBJECTIVES["gates"], space, lambda name: name == "b")


@pytest.fixture
def trials():
    trials = trials_of()
    trials.add(BASELINE, Cost(100, 100, 100, -1.0), 0)
    return trials


def state_of(trials, budget_s=None, space=SPACE, advice=None):
    (suggestions := Future()).set_result(advice or Advice())
    budget = Budget(Limits(budget_s), 2)
    forecast = Forecast(CATALOGUE, 100, budget)
    admission = Admission(trials, budget, forecast, BASELINE)
    return SearchState(
        space, CATALOGUE, 0, trials, budget, forecast, admission, suggestions, lambda work: Future()
    )


def settle(state, steps, cost):
    state.admission.issue(steps)
    state.admission.settle(steps, trial := state.trials.add(steps, cost, 1))
    return trial


def test_a_tie_goes_to_the_less_noisy_placement_and_a_dead_coupler_never_leads(trials):
    trials.add(after("a"), Cost(90, 100, 100, -1.0), 1)
    quiet = trials.add(after("aa"), Cost(90, 100, 100, -0.5), 2)
    trials.add(after("aaa"), Cost(10, 10, 10, -7.0, uses_dead_coupler=True), 3)
    assert trials.leader is quiet


def test_scores_are_redone_when_a_late_baseline_arrives():
    trials = trials_of()
    early = trials.add(after("a"), Cost(50, 100, 100), 0)
    trials.add(BASELINE, Cost(100, 100, 100), 1)
    assert (trials.leader, early.score) == (early, pytest.approx(0.4))


def test_an_untrusted_pass_cannot_win_unchecked(trials):
    trusted = trials.add(after("a"), Cost(90, 100, 100), 1)
    trials.add(after("ab"), Cost(80, 100, 100), 2)
    trials.leave_unchecked(trials.add(after("b"), Cost(70, 100, 100), 3))
    assert trials.leader is trusted


def test_a_failed_check_spares_the_passes_of_a_checked_result(trials):
    trials.confirm(checked := trials.add(after("a", "own"), Cost(90, 100, 100), 1))
    trials.refute(trials.add(Steps(("x",), "own", 0, ("a",)), Cost(70, 100, 100), 2))
    assert (trials.leader, trials.avoided) == (checked, {"x"})


def test_another_seed_goes_to_the_router_whose_results_vary(trials):
    for seed, count in enumerate([90] * 6):
        trials.add(after("a", "stock", seed), Cost(count, 100, 100), 1)
    for seed, count in enumerate([91, 110, 95, 104, 93, 99]):
        trials.add(after("a", "own", seed), Cost(count, 100, 100), 1)
    families = Families(trials)

    assert families.worth_a_seed(lambda steps: 1.0)[0].steps.router == "own"
    assert (
        families.worth_a_seed(lambda steps: 1e6 if steps.router == "own" else 1.0)[0].steps.router == "stock"
    )


def test_moves_stay_in_the_space_and_within_three_repeats():
    rng = random.Random(0)
    moves, steps, seen = Moves(SPACE, rng, lambda name: 1.0), BASELINE, set()
    moves.avoided.add("y")
    for _ in range(1000):
        seen.add(steps := moves.change(rng.choice(list(Stage)), steps))

    assert {name for steps in seen for name in steps.names} == {"x", "stock", "own", "loop", "a", "b"}
    assert max(steps.names.count(name) for steps in seen for name in steps.names) == MAX_REPEATS


def test_weighed_random_recipes_seldom_hold_a_slow_pass():
    moves = Moves(SPACE, random.Random(0), lambda name: 100.0 if name == "b" else 0.0)
    even, weighed = (sum("b" in moves.scatter(flag).after for _ in range(200)) for flag in (False, True))
    assert weighed < 10 < 50 < even


def test_a_retrieved_recipe_loses_the_names_that_this_space_lacks():
    moves = Moves(SPACE, random.Random(0), lambda name: 1.0)
    assert moves.fit(Steps(("gone", "x"), "own", 5, ("x", "a"))) == Steps(("x",), "own", 5, ("a",))
    assert moves.fit(after("a", router="gone")) is None


def test_the_encoding_tells_selection_order_repeats_and_effort_apart():
    points = encode([after(names) for names in ("a", "ab", "ba", "abb", ["a(effort=400)"], ["a(stop=2)"])])
    assert len({tuple(point) for point in points}) == 5
    assert (points[0] != points[4]).sum() == 1


def test_expected_improvement_prefers_the_pass_that_has_paid():
    recipes = [after(first + second) for first in "gb" for second in "cdefhi"]
    observed = [(steps, ("g" in steps.after) + index / 100) for index, steps in enumerate(recipes)]
    good, bad = Surrogate().log_expected_improvement(observed, [after("gz"), after("bz")])
    assert good > bad


def test_a_seed_is_dropped_once_routed_only_if_its_last_passes_could_not_make_it_lead(trials):
    screening = Screening(trials)
    for seed in range(4):  # The last passes halve every count.
        leader = screening.record(
            Evaluated(after("a", "own", seed), Cost(50, 50, 50), Cost(100, 100, 100)), 1
        )
    screen = screening.screen(steps := after("a", "own", 9))

    assert trials.score(Cost(102, 102, 102)) < screen.bar < trials.score(Cost(100, 100, 100))
    dropped = screening.record(Evaluated(steps, None, Cost(120, 120, 120)), 2)
    assert dropped.score == pytest.approx(leader.score - 0.1)
    assert not trials.may_win(dropped)


def test_a_high_effort_waits_for_a_low_one_and_is_skipped_if_that_is_far_behind(trials):
    admission = state_of(trials).admission

    def admitted():
        return admission.admit(after("a", "own(effort=400)"), "start", None, Slot(None, 60)) is not None

    admission.issue(short := after("a", "own"))
    assert not admitted()
    admission.settle(short, trials.add(short, Cost(90, 100, 100), 1))
    assert admitted()
    trials.add(after("aa"), Cost(40, 100, 100), 2)
    assert not admitted()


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


def test_the_floor_is_the_first_valid_circuit_then_the_stand_in_then_the_baseline():
    trials = trials_of(replace(SPACE, stand_in=after("a")))
    trials.add(after("", "own"), Cost(10, 10, 10, -9.0, uses_dead_coupler=True), 0)
    trials.add(after("b", "own"), Cost(300, 100, 100, -3.0), 0)  # Untrusted, and not checked.
    assert trials.floor is None
    first = trials.add(after("a", "own"), Cost(80, 100, 100, -2.0), 0)
    assert (trials.floor, trials.leader, first.score) == (first, first, 0)
    stand_in = trials.add(after("a"), Cost(100, 100, 100, -1.0), 0)
    assert (trials.floor, trials.leader, first.score) == (stand_in, stand_in, pytest.approx(0.16))
    trials.leave_noisy(first)
    baseline = trials.add(BASELINE, Cost(160, 100, 100, -4.0), 0)
    assert (trials.floor, trials.leader, first.score) == (baseline, first, pytest.approx(0.4))


def test_live_couplers_win_even_where_the_baseline_uses_a_dead_one():
    trials = trials_of()
    trials.add(BASELINE, Cost(100, 100, 100, -9.0, uses_dead_coupler=True), 0)
    live = trials.add(after("a"), Cost(120, 100, 100, -2.0), 1)
    assert trials.leader is live


def test_noise_is_measured_against_the_compilers_own_result_on_a_dead_coupler(trials):
    shorter = trials.add(after("a"), Cost(50, 100, 100, -2.0), 1)
    assert trials.leader is trials.baseline
    trials.compare_with(Cost(80, 100, 100, -8.0, uses_dead_coupler=True))
    assert (trials.leader, shorter.score) == (shorter, pytest.approx(0.3))


def test_blame_and_trust_go_by_a_steps_name(trials):
    assert not trials.is_trusted(trials.add(after(["b(effort=9)"]), Cost(90, 100, 100), 1))
    trials.blame("a(effort=400)", 1)
    moves = Moves(SPACE, random.Random(0), lambda name: 1.0)
    moves.avoided = trials.avoided
    assert moves.fit(after(["a(effort=7)", "b(effort=9)"], "own(effort=0)")) == after(
        ["b(effort=9)"], "own(effort=0)"
    )


def test_moves_draw_parameters_from_their_choices():
    moves = Moves(SPACE, random.Random(0), lambda name: 1.0, CATALOGUE)
    assert {moves.change(Stage.ROUTER, BASELINE).router for _ in range(50)} == {"own", "own(effort=400)"}


def test_a_stop_is_inherited_only_as_far_as_the_parent_is_repeated():
    parent = after(["a(effort=9, stop=2)"], "own(effort=9, stop=4)")
    longer = derived(replace(parent, after=("b", *parent.after)), parent)
    assert longer.names == ("own(effort=9, stop=4)", "b", "a(effort=9)")
    assert derived(replace(parent, seed=1), parent).names == ("own(effort=9)", "a(effort=9)")


@pytest.mark.parametrize(("budget_s", "stop", "slowness"), [(60.0, 0, 2), (60.0, 3, 2), (None, 0, 1)])
def test_an_effort_is_forecast_at_the_speed_measured_under_a_budget(trials, budget_s, stop, slowness):
    forecast, steps = state_of(trials, budget_s).forecast, after("", "own(effort=500)")
    ran = Evaluated(replace(steps, router=f"own(effort=500, stop={stop})"), None)
    forecast.record(Task(Evaluate(steps), status=Status.DONE, value=ran, step_seconds={steps.router: 1.0}))
    assert forecast.step_s("own(effort=2000)") == pytest.approx(2 * slowness, rel=0.01)
    assert forecast.effort_for("own", 4.0) == pytest.approx(4000 / slowness, rel=0.01)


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


@pytest.mark.parametrize(("limited", "leader"), [(False, "own"), (True, "stock")])
def test_more_t_gates_than_the_baselines_cannot_win_where_they_count(limited, leader):
    trials = trials_of(replace(SPACE, limits_t_gates=limited))
    trials.add(BASELINE, Cost(9, 9, 9, t_gates=4), 0)
    trials.add(after("", "own"), Cost(3, 9, 9, t_gates=5), 0)
    assert trials.leader.steps.router == leader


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


def advice_of(*rows):
    """A row has a recipe, its gain, its factors and its router's seconds."""
    recipes, gains, factors, seconds = zip(*rows, strict=True)
    times = [{steps.router: StepTime(each, 1.0)} for steps, each in zip(recipes, seconds, strict=True)]
    small = np.full(len(rows), 0.001)
    estimates = Estimates(np.array(gains), np.array(factors), small, np.array(seconds), small, times)
    return Advice(recipes, ("a",), estimates)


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


def test_a_splice_goes_behind_or_ahead_and_leaves_out_passes_to_avoid():
    splices = Splices(BASELINE, lambda name: name != "b").of([after(["loop", "a", "b", "loop"]), after("b")])
    assert [splice.onto(after(["loop", "c", "loop"])).after for splice in splices] == [
        ("loop", "c", "loop", "a", "loop"),
        ("a", "loop", "c", "loop"),
    ]


def test_splices_turn_to_untried_passes_unless_a_tried_one_has_paid():
    splices, donors = Splices(BASELINE, lambda name: True), [after("a"), after("b")]
    splices.note_tried(splices.of(donors)[0])
    assert splices.of(donors)[0].passes == ("b",)
    splices.note_gain(BASELINE, after(["loop", "a"]))
    assert splices.of(donors)[0].passes == ("a",)


def test_splices_do_not_lengthen_a_recipe_without_end():
    steps = BASELINE
    for _ in range(100):
        steps = Splice(("a", "b"), ahead=False).onto(steps)
    assert 30 < len(steps.after) <= 40
