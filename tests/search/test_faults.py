"""Real workers run passes that are wrong, raise, hang or crash."""

import time
from dataclasses import replace

import pytest
from helpers import assert_same_meaning
from search.faulty_passes import FAULTY

from qutuner import InputError
from qutuner.compilers.qiskit.compiler import QiskitCompiler
from qutuner.devices import load_device
from qutuner.problem import Problem
from qutuner.search.budget import Limits
from qutuner.search.policies.presets import POLICIES
from qutuner.search.loop import search


@pytest.fixture
def run(faulty_pool, circuit, backend):
    def run(faulty, baseline_ends_with=(), on_tick=None, starts=None, **limits):
        compiler = QiskitCompiler()
        compiler.catalogue.update(FAULTY)
        problem = Problem(circuit, load_device(backend), from_zero=False, seed=42)
        space = compiler.space(problem, "default")
        plain = replace(space.baseline, router="Sabre", after=("Level3Loop",))
        starts = starts or [*((*plain.after, name) for name in faulty), plain.after]
        space = replace(
            space,
            before=(),
            routers=("Level3", "Sabre"),
            after=("Level3Loop", "CommutativeCancellation", "Relocate", *faulty),
            baseline=replace(space.baseline, after=(*space.baseline.after, *baseline_ends_with)),
            starts=tuple(replace(plain, after=after) for after in starts),
        )
        return search(
            faulty_pool, 2, compiler, problem, space, POLICIES["default"], Limits(**limits), on_tick=on_tick
        )

    return run


@pytest.mark.parametrize("limits", [{"max_evaluations": 25}, {"max_evaluations": 25, "budget_s": 60}])
@pytest.mark.parametrize("name", ["Wrong", "WrongAndUntrusted"])
def test_a_wrong_pass_scores_best_and_never_wins(run, circuit, name, limits):
    outcome = run([name], **limits)
    winner = outcome.winner.trial

    tempting = max(trial.score for trial in outcome.trials if name in trial.steps.names)
    assert tempting > 0
    assert name not in winner.steps.names
    assert name in outcome.trials.avoided
    assert winner.score >= 0
    assert outcome.winner.level in ("proved", "sampled")
    assert max(score for _, score in outcome.trials.history(winner)) == winner.score
    assert_same_meaning(circuit, outcome.winner.compiled.unpack())


def test_hanging_crashing_and_raising_passes_do_not_break_the_budget(run, circuit):
    ticks = []
    started = time.monotonic()
    outcome = run(["Hangs", "Crashes", "Raises"], budget_s=4, on_tick=lambda *tick: ticks.append(tick))

    assert time.monotonic() - started < 4 + 1  # A deadline, so a slow machine does less and ends as soon.
    assert {"Hangs", "Crashes"} <= set(outcome.killed)
    assert len(ticks) > 5
    assert outcome.winner.trial.score >= 0
    assert_same_meaning(circuit, outcome.winner.compiled.unpack())


def test_a_pass_that_fails_is_named_and_then_avoided(run):
    outcome = run(["Hangs", "Crashes", "Raises"], max_evaluations=40, hang_s=3)

    assert {"Hangs", "Crashes"} <= set(outcome.killed)
    assert {"Hangs", "Crashes", "Raises"} <= outcome.trials.avoided
    assert len(outcome.tried) > 20
    for name in ("Hangs", "Crashes", "Raises"):
        assert not any(name in steps.names for steps in outcome.tried[12:])


def test_only_the_baseline_may_overrun(run, circuit):
    outcome = run([], baseline_ends_with=["Dawdles"], budget_s=1)

    assert outcome.trials.baseline.found_s >= 2
    assert all(t.found_s < 2 for t in outcome.trials if t is not outcome.trials.baseline)
    assert outcome.winner.trial.score >= 0
    assert_same_meaning(circuit, outcome.winner.compiled.unpack())


def test_a_wrong_baseline_is_replaced_and_reported(run, circuit):
    outcome = run([], baseline_ends_with=["Wrong"] * 12, max_evaluations=3)

    assert outcome.winner.trial is not outcome.trials.baseline
    assert "failed its check" in outcome.winner.warnings[0]
    assert_same_meaning(circuit, outcome.winner.compiled.unpack())


def test_a_baseline_whose_worker_is_killed_is_compiled_again(run, circuit):
    outcome = run([], baseline_ends_with=["CrashesOnce"], max_evaluations=1)
    assert_same_meaning(circuit, outcome.winner.compiled.unpack())
    with pytest.raises(InputError, match="crashed"):
        run([], baseline_ends_with=["Crashes"], max_evaluations=1)


def test_a_baseline_that_raises_gives_its_cause(run):
    with pytest.raises(InputError, match="on purpose"):
        run([], baseline_ends_with=["Raises"], budget_s=30)


def test_an_error_from_the_progress_callback_frees_a_stuck_worker(run):
    def cancel(elapsed_s, evaluations, score):
        if evaluations:
            raise LookupError

    started = time.monotonic()
    with pytest.raises(LookupError):
        run(["Hangs"], on_tick=cancel, budget_s=600)
    assert time.monotonic() - started < 60
    assert len(run([], max_evaluations=2).tried) == 2


def test_a_start_is_tried_again_without_the_pass_that_failed(run):
    outcome = run(
        ["Raises"], starts=[("CommutativeCancellation", "Raises", "Level3Loop")], max_evaluations=12
    )
    assert ("CommutativeCancellation", "Level3Loop") in [steps.after for steps in outcome.tried]
