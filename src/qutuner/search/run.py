"""One search, from the baseline to a verdict.

Under a budget, each free worker gets the best job given everything known. With no budget, job `i` is
chosen from the results of jobs up to `i - LAG` only, so the number of workers changes nothing.
"""

from __future__ import annotations

import contextlib
import math
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from typing import Any

from qutuner.circuits.kinds import kinds_of
from qutuner.compilers.interface import Compiler, Space
from qutuner.objectives import OBJECTIVES
from qutuner.problem import Problem
from qutuner.search.admission import Admission, Proposal, Slot
from qutuner.search.ledger import Ledger
from qutuner.search.pace import Limits, Pace
from qutuner.search.plans import Plan
from qutuner.search.referee import RELOCATE, Outcome, Referee
from qutuner.search.screening import Screening
from qutuner.search.strategy import Strategy
from qutuner.search.surrogate import one_thread
from qutuner.steps import Steps
from qutuner.workers.dispatcher import Crew, Fate, Seat, Task
from qutuner.workers.jobs import Evaluate, Job, Screen, Verify
from qutuner.workers.pool import Pool

LAG = 8

_TICK_S = 0.05
_HANG_S = 60.0
_PARTING_S = 1.0  # What a check gets after Ctrl-C, and at most after a baseline that overran.
_BLAME = {Fate.RAISED: 1, Fate.KILLED: 5, Fate.CRASHED: 5}


def _no_suggestions() -> Sequence[Steps]:
    return ()


def search(
    pool: Pool,
    workers: int,
    compiler: Compiler,
    problem: Problem,
    space: Space,
    plan: Plan,
    limits: Limits,
    suggest: Callable[[], Sequence[Steps]] = _no_suggestions,
    on_tick: Callable[[float, int, float], None] | None = None,
) -> Outcome:
    with Crew(pool, workers, compiler.name, problem, spare=limits.budget_s is not None) as crew:
        return Search(crew, compiler, problem, space, plan, limits, on_tick).run(suggest)


class Search:
    """`on_tick(elapsed_s, evaluations, best_score)` is called many times a second, on the caller's thread."""

    def __init__(
        self,
        crew: Crew,
        compiler: Compiler,
        problem: Problem,
        space: Space,
        plan: Plan,
        limits: Limits,
        on_tick: Callable[[float, int, float], None] | None = None,
        memo: dict[Job, Task] | None = None,
    ) -> None:
        kinds = kinds_of(problem.circuit)
        untrusted = frozenset(name for name, entry in compiler.catalogue.items() if kinds - entry.trusted_for)
        quicker = dict[str, str]()
        self._crew, self._space, self._plan, self._limits = crew, space, plan, limits
        self._seed = problem.seed
        self._on_tick = on_tick
        self._memo = memo
        self._pace = Pace(limits, crew.size, compiler.catalogue, len(problem.circuit.data))
        self._ledger = Ledger(OBJECTIVES[problem.objective], space.baseline, untrusted)
        self._referee = Referee(self._ledger, self._pace, space)
        self._admission = Admission(self._ledger, self._pace, space.baseline, quicker)
        self._screening = Screening(self._ledger)
        if not OBJECTIVES[problem.objective].needs_errors:
            # Relocating changes no count, so it is left to the referee as a tie-break.
            self._space = replace(space, after=tuple(name for name in space.after if name != RELOCATE))
        self._proposals: dict[Task, Proposal] = {}
        self._tried: list[Steps] = []
        self._killed: list[str] = []
        self._interrupted = False
        self._winding_up = False
        self._next_tick = 0.0
        self._thinker = ThreadPoolExecutor(1, "qutuner")

    def run(self, suggest: Callable[[], Sequence[Steps]] = _no_suggestions) -> Outcome:
        try:
            with self._catching_ctrl_c():
                baseline = self._referee.baseline_task()
                self._enqueue(baseline)
                self._crew.poll(0)
                suggestions = self._in_background(suggest)
                self._strategy = Strategy(
                    self._plan,
                    self._space,
                    self._ledger,
                    self._pace,
                    self._admission,
                    self._seed,
                    suggestions,
                    self._in_background,
                )
                if self._pace.timed:
                    self._race()
                else:
                    self._march(baseline)
        finally:
            self._thinker.shutdown(wait=False, cancel_futures=True)
        verdict = self._referee.verdict()
        tried, killed = tuple(self._tried), tuple(self._killed)
        return Outcome(verdict, self._ledger, tried, killed, self._interrupted)

    def _race(self) -> None:
        crew, referee = self._crew, self._referee
        while self._ledger.baseline is None or referee.left_s > 0:
            awaited = self._ledger.baseline is None
            if self._keep_workers_busy() and referee.is_idle:
                return
            thinking = self._strategy.is_thinking and crew.free_seat() is not None
            for task in self._poll(0.004 if thinking else _TICK_S):
                self._absorb(task)
            if awaited and self._ledger.baseline is not None and self._pace.left_s <= 0:
                # It has overrun, as it alone may, and would otherwise go unchecked.
                grace_s = min(_PARTING_S, 0.1 + self._pace.baseline_s / 10)
                if self._ledger.leader is self._ledger.baseline:
                    self._winding_up = True
                    self._pace.deadline += max(0.0, grace_s - referee.left_s)

    def _keep_workers_busy(self) -> bool:
        """Start all the jobs that there is room for. True once there is nothing more to try."""
        crew, referee, strategy = self._crew, self._referee, self._strategy
        if self._ledger.baseline is None:
            for running in crew.running:
                self._pace.watch(running)
        closing = referee.in_last_lap or self._winding_up
        while crew.free_seat(use_spare=closing):
            if task := referee.next_task(closing, crew.free_seats()):
                crew.start(task)
            elif (seat := crew.free_seat()) and (task := self._candidate(seat)):
                crew.start(task, seat)
            elif (strategy.pending or (strategy.is_thinking and not self._is_spent())) and self._may_search():
                return False
            elif task := referee.next_task(True, crew.free_seats()):
                crew.start(task)
            else:
                return True
        return False

    def _is_spent(self) -> bool:
        return self._strategy.proposed >= (self._limits.max_evaluations or math.inf)

    def _may_search(self) -> bool:
        return not self._winding_up and self._referee.search_left_s > 0

    def _march(self, baseline: Task) -> None:
        window = deque([baseline])
        while window:
            while window[0].fate is None and not self._is_past_parting():
                self._poll(_TICK_S)
            if window[0].fate is None:
                return
            self._absorb(window.popleft())
            if self._interrupted:
                window = deque(filter(self._referee.owns, window))
            while len(window) < LAG:
                task = self._referee.next_task(final=self._interrupted) or self._candidate(None)
                if task is None and not window:
                    task = self._referee.next_task(final=True)
                if task is None:
                    break
                self._enqueue(task)
                window.append(task)

    def _is_past_parting(self) -> bool:
        return self._interrupted and self._referee.left_s <= 0

    def _enqueue(self, task: Task) -> None:
        known = self._memo.get(task.job) if self._memo is not None else None
        if known is not None:
            task.fate, task.value, task.step = known.fate, known.value, known.step
            return
        if self._ledger.baseline is not None or isinstance(task.job, Evaluate):
            task.cap_s = self._limits.hang_s or _HANG_S + 20 * self._pace.baseline_s
        self._crew.enqueue(task)

    def _candidate(self, seat: Seat | None) -> Task | None:
        within_s = self._referee.search_left_s if self._pace.timed else math.inf
        if self._winding_up or within_s <= 0 or self._is_spent():
            return None
        if self._limits.last_start_s is not None and self._pace.elapsed_s > self._limits.last_start_s:
            return None
        proposal = self._strategy.propose(Slot(seat, within_s))
        if proposal is None:
            return None
        steps = proposal.steps
        task = Task(self._screening.job(steps) if self._plan.screens else Evaluate(steps))
        if self._pace.timed:
            task.cap_s = self._pace.left_s + _TICK_S  # Which matters while a baseline overruns.
            task.step_caps_s = {
                name: self._pace.step_cap_s(name, self._step_share(proposal, name)) for name in steps.names
            }
        self._proposals[task] = proposal
        return task

    def _step_share(self, proposal: Proposal, name: str) -> float:
        """The share of the budget that one pass may take. Routing cannot be done without."""
        leader = self._ledger.leader
        if name == proposal.steps.router or not self._plan.weighs_time:
            return 0.5
        if proposal.move != "start":
            return 0.15
        return 0.25 if leader and leader is not self._ledger.baseline else 0.5

    def _absorb(self, task: Task) -> None:
        assert task.fate is not None
        if self._memo is not None:
            self._memo.setdefault(task.job, task)
        met_deadline = self._pace.timed and self._referee.owns(task)
        if task.fate is Fate.CRASHED or (task.fate is Fate.KILLED and not met_deadline):
            self._killed.append("the check" if isinstance(task.job, Verify) else task.step or "translation")
        if isinstance(task.job, Evaluate) or self._ledger.baseline is None:
            self._pace.record(task)
        if self._referee.owns(task):
            self._referee.absorb(task)
            self._resize()
            return
        proposal = self._proposals.pop(task)
        self._tried.append(proposal.steps)
        trial = self._ledger.trials.get(proposal.steps)
        if task.fate is not Fate.DONE:
            self._ledger.blame(task.step, _BLAME[task.fate])
        elif trial is None:
            routed, cost = task.value if isinstance(task.job, Screen) else (None, task.value)
            trial = self._screening.record(proposal.steps, routed, cost, self._pace.elapsed_s)
        self._resize()
        self._strategy.learn(proposal, trial, task.seconds if self._pace.measures else proposal.predicted_s)

    def _resize(self) -> None:
        """A source of a few large gates is slower than its length says."""
        if leader := self._ledger.leader:
            self._pace.gates = max(self._pace.gates, leader.cost.two_qubit)

    def _poll(self, timeout_s: float) -> list[Task]:
        left_s = self._referee.left_s
        ended = self._crew.poll(min(timeout_s, left_s) if left_s > 0 else timeout_s)
        if self._on_tick and time.monotonic() >= self._next_tick:
            self._next_tick = time.monotonic() + _TICK_S
            leader = self._ledger.leader if self._ledger.baseline else None
            self._on_tick(self._pace.elapsed_s, len(self._tried), max(leader.score, 0.0) if leader else 0.0)
        return ended

    def _in_background(self, work: Callable[[], Any]) -> Future[Any]:
        """Run tensor work on a second thread, so that this one keeps the workers fed."""

        def on_one_core() -> Any:
            with one_thread():
                return work()

        future = self._thinker.submit(on_one_core)
        while not self._pace.timed and not future.done():
            wait([future], timeout=0.004)
            self._poll(0)
        return future

    @contextlib.contextmanager
    def _catching_ctrl_c(self) -> Iterator[None]:
        """Make the first Ctrl-C end the search with its best result, once there is a baseline."""

        def wind_up(*_: object) -> None:
            if self._interrupted or self._ledger.baseline is None:
                raise KeyboardInterrupt
            self._interrupted = self._winding_up = True
            self._pace.deadline = min(self._pace.deadline, time.monotonic() + _PARTING_S)

        on_main_thread = threading.current_thread() is threading.main_thread()
        if not on_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
            yield
            return
        signal.signal(signal.SIGINT, wind_up)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)
