"""Which trial leads, and which may not win."""

from dataclasses import replace

import pytest
from search.states import BASELINE, SPACE, after, trials_of

from qutuner.circuits.cost import Cost
from qutuner.search.policies.splices import Splice
from qutuner.steps import Steps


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


def test_a_circuit_too_large_for_the_live_couplers_does_not_wait_for_the_baseline():
    trials = trials_of(replace(SPACE, needs_dead_coupler=True))
    first = trials.add(after("a", "own"), Cost(10, 10, 10, -9.0, uses_dead_coupler=True), 0)
    assert trials.floor is trials.leader is first
    baseline = trials.add(BASELINE, Cost(100, 100, 100, -9.0), 1)
    assert trials.leader is baseline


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


@pytest.mark.parametrize(("limited", "leader"), [(False, "own"), (True, "stock")])
def test_more_t_gates_than_the_baselines_cannot_win_where_they_count(limited, leader):
    trials = trials_of(replace(SPACE, limits_t_gates=limited))
    trials.add(BASELINE, Cost(9, 9, 9, t_gates=4), 0)
    trials.add(after("", "own"), Cost(3, 9, 9, t_gates=5), 0)
    assert trials.leader.steps.router == leader


def test_splices_do_not_lengthen_a_recipe_without_end():
    steps = BASELINE
    for _ in range(100):
        steps = Splice(("a", "b"), ahead=False).onto(steps)
    assert 30 < len(steps.after) <= 40
