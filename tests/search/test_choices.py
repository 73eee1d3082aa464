"""The parts that choose recipes, with no workers."""

import random
from dataclasses import replace

import pytest
from search.states import BASELINE, CATALOGUE, SPACE, after, state_of

from qutuner.circuits.cost import Cost
from qutuner.compilers.efforts import derived
from qutuner.passes.entry import Stage
from qutuner.search.admission import Slot
from qutuner.search.policies.families import Families
from qutuner.search.policies.moves import MAX_REPEATS, Moves
from qutuner.search.policies.splices import Splices
from qutuner.search.policies.surrogate import Surrogate, encode
from qutuner.search.screening import Screening
from qutuner.steps import Steps
from qutuner.workers.jobs import Evaluate, Evaluated
from qutuner.workers.tasks import Status, Task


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
