"""The parts that choose recipes, with no workers."""

import random
from concurrent.futures import Future
from dataclasses import replace

import pytest

from qutuner.circuits.cost import Cost
from qutuner.compilers.interface import Space
from qutuner.objectives import OBJECTIVES
from qutuner.passes.entry import Stage
from qutuner.search.admission import Admission, Slot
from qutuner.search.policies.families import Families
from qutuner.search.ledger import Ledger
from qutuner.search.policies.moves import MAX_REPEATS, Moves
from qutuner.search.opening import Opening
from qutuner.search.budget import Limits, Pace
from qutuner.search.plans import Plan
from qutuner.search.screening import Screening
from qutuner.search.policies.splices import Splice, Splices
from qutuner.search.policies.surrogate import Surrogate, encode
from qutuner.steps import Steps

BASELINE = Steps((), "stock", 0, ("loop",))
SPACE = Space(("x", "y"), ("stock", "own"), ("loop", "a", "b"), BASELINE, (), free_seed=True)


def after(names, router="stock", seed=0):
    return Steps((), router, seed, tuple(names))


@pytest.fixture
def ledger():
    ledger = Ledger(OBJECTIVES["gates"], BASELINE, untrusted=frozenset({"b"}))
    ledger.add(BASELINE, Cost(100, 100, 100, -1.0), 0)
    return ledger


def test_a_tie_goes_to_the_less_noisy_placement_and_a_dead_coupler_never_leads(ledger):
    ledger.add(after("a"), Cost(90, 100, 100, -1.0), 1)
    quiet = ledger.add(after("aa"), Cost(90, 100, 100, -0.5), 2)
    ledger.add(after("aaa"), Cost(10, 10, 10, -7.0, uses_dead_coupler=True), 3)
    assert ledger.leader is quiet


def test_scores_are_redone_when_a_late_baseline_arrives():
    ledger = Ledger(OBJECTIVES["gates"], BASELINE, frozenset())
    early = ledger.add(after("a"), Cost(50, 100, 100), 0)
    ledger.add(BASELINE, Cost(100, 100, 100), 1)
    assert (ledger.leader, early.score) == (early, pytest.approx(0.4))


def test_an_untrusted_pass_cannot_win_unchecked(ledger):
    trusted = ledger.add(after("a"), Cost(90, 100, 100), 1)
    ledger.add(after("ab"), Cost(80, 100, 100), 2)
    ledger.leave_unchecked(ledger.add(after("b"), Cost(70, 100, 100), 3))
    assert ledger.leader is trusted


def test_a_failed_check_spares_the_passes_of_a_checked_result(ledger):
    ledger.confirm(checked := ledger.add(after("a", "own"), Cost(90, 100, 100), 1))
    ledger.refute(ledger.add(Steps(("x",), "own", 0, ("a",)), Cost(70, 100, 100), 2))
    assert (ledger.leader, ledger.avoided) == (checked, {"x"})


def test_another_seed_goes_to_the_router_whose_results_vary(ledger):
    for seed, count in enumerate([90] * 6):
        ledger.add(after("a", "stock", seed), Cost(count, 100, 100), 1)
    for seed, count in enumerate([91, 110, 95, 104, 93, 99]):
        ledger.add(after("a", "own", seed), Cost(count, 100, 100), 1)
    families = Families(ledger)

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


def test_the_encoding_tells_selection_order_and_repeats_apart():
    points = encode([after(names) for names in ("a", "ab", "ba", "abb")])
    assert len({tuple(point) for point in points}) == 4


def test_expected_improvement_prefers_the_pass_that_has_paid():
    recipes = [after(first + second) for first in "gb" for second in "cdefhi"]
    observed = [(steps, ("g" in steps.after) + index / 100) for index, steps in enumerate(recipes)]
    good, bad = Surrogate().log_expected_improvement(observed, [after("gz"), after("bz")])
    assert good > bad


def test_a_seed_is_dropped_once_routed_only_if_its_last_passes_could_not_make_it_lead(ledger):
    screening = Screening(ledger)
    for seed in range(4):  # The last passes halve every count.
        leader = screening.record(after("a", "own", seed), Cost(100, 100, 100), Cost(50, 50, 50), 1)
    job = screening.job(after("a", "own", 9))

    assert ledger.score(Cost(102, 102, 102)) < job.bar < ledger.score(Cost(100, 100, 100))
    dropped = screening.record(job.steps, Cost(120, 120, 120), None, 2)
    assert dropped.score == pytest.approx(leader.score - 0.1)
    assert not ledger.may_win(dropped)


def test_a_longer_run_of_a_router_waits_for_the_short_one_and_is_skipped_if_that_is_far_behind(ledger):
    admission = Admission(ledger, Pace(Limits(), 1, {}, 10), BASELINE, quicker={"wide": "own"})

    def admitted():
        return admission.admit(after("a", "wide"), "start", None, Slot(None, 60)) is not None

    admission.issue(short := after("a", "own"))
    assert not admitted()
    admission.settle(short, ledger.add(short, Cost(90, 100, 100), 1))
    assert admitted()
    ledger.add(after("aa"), Cost(40, 100, 100), 2)
    assert not admitted()


@pytest.mark.parametrize(("budget_s", "routers"), [(60.0, ["own", "wide"]), (None, ["wide"])])
def test_under_a_budget_a_start_is_tried_with_the_quick_form_of_its_router_first(ledger, budget_s, routers):
    space = replace(SPACE, routers=("stock", "own", "wide"), starts=(after("a", "wide"),))
    pace = Pace(Limits(budget_s), 2, {}, 100)
    admission = Admission(ledger, pace, BASELINE, {"wide": "own"})
    moves = Moves(space, random.Random(0), lambda name: 0.0)
    opening, tried = Opening(Plan(), space, ledger, pace, moves, admission, Future()), []
    while proposal := opening.propose(Slot(None, 60.0)):
        admission.issue(proposal.steps)
        admission.settle(proposal.steps, ledger.add(proposal.steps, Cost(90, 100, 100), 1))
        tried.append(proposal.steps)
    assert tried == [after("a", router) for router in routers]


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
