"""Real workers run passes that are wrong, raise, hang or crash."""

import contextlib
import signal
import time
from dataclasses import replace
from functools import partial

import psutil
import pytest
from helpers import assert_same_meaning
from search.faulty_passes import FAULTY

from qutuner import InputError
from qutuner.circuits.cost import cost_of
from qutuner.compilers.qiskit.compiler import QiskitCompiler
from qutuner.devices import load_device
from qutuner.models.advice import Advice
from qutuner.objectives import OBJECTIVES
from qutuner.problem import Problem
from qutuner.search.budget import Limits
from qutuner.search.loop import search
from qutuner.search.policies.presets import POLICIES
from qutuner.steps import Steps
from qutuner.workers.dispatcher import Dispatcher

STAND_IN = Steps((), "Sabre", 1, ("Level3Loop",))


@pytest.fixture
def run(faulty_pool, circuit, backend):
    def run(faulty, baseline_ends_with=(), on_tick=None, starts=None, fallbacks=None, **limits):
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
            **(fallbacks or {}),
        )
        suggest = partial(Advice, [replace(plain, after=after) for after in starts])
        policy = POLICIES["default"]
        return search(faulty_pool, 2, compiler, problem, space, policy, Limits(**limits), suggest, on_tick)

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
    assert winner.score == max(t.score for t in outcome.trials if t.checked)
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
    assert {"Hangs", "Crashes", "Raises"}.isdisjoint(outcome.winner.trial.names)
    assert_same_meaning(circuit, outcome.winner.compiled.unpack())


def test_a_pass_that_fails_is_named_and_then_avoided(run):
    outcome = run(["Hangs", "Crashes", "Raises"], max_evaluations=40, hang_s=3)

    assert {"Hangs", "Crashes"} <= set(outcome.killed)
    assert {"Hangs", "Crashes", "Raises"} <= outcome.trials.avoided
    assert len(outcome.tried) > 20
    for name in ("Hangs", "Crashes", "Raises"):
        assert not any(name in steps.names for steps in outcome.tried[12:])


@pytest.mark.parametrize(
    ("stand_in", "named"), [(STAND_IN, "a shortened form"), (None, "the first valid circuit")]
)
def test_a_baseline_that_never_ends_is_not_waited_for(run, circuit, backend, stand_in, named):
    outcome = run([], ["Hangs"], fallbacks={"stand_in": stand_in}, budget_s=2, max_evaluations=2)
    trials, tuned = outcome.trials, outcome.winner.compiled.unpack()

    assert trials.baseline is None and named in outcome.stand_in
    assert trials.floor is (trials.by_recipe[stand_in] if stand_in else next(iter(trials)))
    assert outcome.winner.trial.score == OBJECTIVES["gates"].score(
        cost_of(tuned, backend.target), trials.floor.cost
    )
    assert not outcome.killed
    assert_same_meaning(circuit, tuned)


def test_a_stuck_baseline_leaves_its_core_to_the_search_and_still_counts_if_it_ends(run, faulty_pool):
    priorities = set()

    def note(*_):
        with contextlib.suppress(psutil.NoSuchProcess):
            priorities.update(each.nice() for each in psutil.Process(faulty_pool.fork_server_pid).children())

    fallbacks = {"stand_in": STAND_IN}
    outcome = run([], ["Dawdles"], note, fallbacks=fallbacks, budget_s=6, max_evaluations=1)
    assert 19 in priorities
    assert outcome.trials.floor is outcome.trials.baseline is not None and outcome.stand_in is None


def test_the_baseline_is_waited_for_if_nothing_else_gives_a_circuit(run, circuit):
    outcome = run([], ["Dawdles"], fallbacks={"quickest": None, "stand_in": None}, budget_s=1e-3)

    assert outcome.winner.trial is outcome.trials.baseline
    assert_same_meaning(circuit, outcome.winner.compiled.unpack())


@pytest.mark.parametrize("limits", [{"budget_s": 600}, {"max_evaluations": 5}])
def test_ctrl_c_before_the_baseline_gives_a_valid_circuit(run, circuit, limits, monkeypatch):
    pressed, poll = [], Dispatcher.poll

    def poll_and_press(self, timeout_s):
        if pressed == [False]:
            pressed[0] = True
            signal.raise_signal(signal.SIGINT)
        if (ended := poll(self, timeout_s)) and not pressed:
            pressed.append(False)
        return ended

    monkeypatch.setattr(Dispatcher, "poll", poll_and_press)
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background shell ignores it.
    try:
        outcome = run([], ["Hangs"], **limits)
    finally:
        signal.signal(signal.SIGINT, earlier)

    assert outcome.interrupted and outcome.trials.baseline is None
    assert "the first valid circuit" in outcome.stand_in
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
