"""One search, from the baseline to a winner, for any policy.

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
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import cache
from typing import Any

from qutuner.circuits.kinds import Kind, kinds_of
from qutuner.compilers.interface import Compiler, Space
from qutuner.models.advice import Advice
from qutuner.models.threads import one_thread
from qutuner.objectives import OBJECTIVES
from qutuner.problem import Problem
from qutuner.search.admission import Admission, Proposal, Slot
from qutuner.search.baseline import BaselineJobs
from qutuner.search.budget import Budget, Limits
from qutuner.search.forecast import Forecast
from qutuner.search.policies.interface import PolicyMaker, SearchState
from qutuner.search.screening import Screening
from qutuner.search.trials import Trials
from qutuner.search.winner import RELOCATE, Outcome, WinnerSelection
from qutuner.steps import Steps, name_of
from qutuner.workers.dispatcher import Dispatcher
from qutuner.workers.jobs import Evaluate, Job, Verify
from qutuner.workers.pool import Pool
from qutuner.workers.tasks import BorrowedWorker, Status, Task

LAG = 8

_TICK_S = 0.05
_HANG_S = 60.0
_NEARLY_SPENT = 0.75  # Of the budget.
_AFTER_CTRL_C_S = 1.0  # For fetching and checking the best result.
_LATE_CHECK_S = (0.15, 0.5)  # The least and the most for the check of a first circuit that came too late.
_BLAME = {Status.RAISED: 1, Status.KILLED: 5, Status.CRASHED: 5}


def search(
    pool: Pool,
    workers: int,
    compiler: Compiler,
    problem: Problem,
    space: Space,
    policy: PolicyMaker,
    limits: Limits,
    suggest: Callable[[], Advice] = Advice,
    on_tick: Callable[[float, int, float], None] | None = None,
) -> Outcome:
    with Dispatcher(pool, workers, compiler.name, problem, spare=limits.budget_s is not None) as dispatcher:
        return Search(dispatcher, compiler, problem, space, limits, on_tick).run(policy, suggest)


def _distrust(compiler: Compiler, problem: Problem) -> Callable[[str], bool]:
    """Finding a circuit's kinds reads every gate, so it waits for a pass that is not trusted for them all."""
    kinds = cache(lambda: kinds_of(problem.circuit))
    doubts = {name: set(Kind) - entry.trusted_for for name, entry in compiler.catalogue.items()}
    return lambda name: bool(doubts.get(name) and doubts[name] & kinds())


class Search:
    """`on_tick(elapsed_s, evaluations, best_score)` is called many times a second, on the caller's thread.

    A job in `memo` is not run again, and each that is run goes into it.
    """

    def __init__(
        self,
        dispatcher: Dispatcher,
        compiler: Compiler,
        problem: Problem,
        space: Space,
        limits: Limits,
        on_tick: Callable[[float, int, float], None] | None = None,
        memo: dict[Job, Task] | None = None,
    ) -> None:
        objective = OBJECTIVES[problem.objective]
        self._dispatcher, self._limits, self._on_tick, self._memo = dispatcher, limits, on_tick, memo
        self._catalogue, self._seed = compiler.catalogue, problem.seed
        self._budget = budget = Budget(limits, dispatcher.size)
        self._forecast = forecast = Forecast(compiler.catalogue, len(problem.circuit.data), budget)
        self._trials = trials = Trials(objective, space, _distrust(compiler, problem))
        self._selection = WinnerSelection(trials, budget, forecast, space)
        self._baseline_jobs = BaselineJobs(dispatcher, space, trials, budget, forecast, self._selection)
        self._admission = Admission(trials, budget, forecast, space.baseline)
        self._screening = Screening(trials)
        if not objective.needs_errors:
            # Relocating changes no count, so it is left to the choice of the winner as a tie-break.
            space = replace(space, after=tuple(name for name in space.after if name != RELOCATE))
        self._space = space
        self._proposals: dict[Task, Proposal] = {}
        self._tried: list[Steps] = []
        self._killed: list[str] = []
        self._has_circuit = self._interrupted = self._stopping = False
        self._next_tick = 0.0
        self._background_thread = ThreadPoolExecutor(1, "qutuner")

    def run(self, policy: PolicyMaker, suggest: Callable[[], Advice] = Advice) -> Outcome:
        try:
            with self._catching_ctrl_c():
                self._start_baseline()
                state = SearchState(
                    self._space,
                    self._catalogue,
                    self._seed,
                    self._trials,
                    self._budget,
                    self._forecast,
                    self._admission,
                    self._in_background(lambda: self._baseline_jobs.heed(suggest())),
                    self._in_background,
                )
                self._policy = policy(state)
                if not self._budget.timed:
                    self._run_in_order()
                if self._budget.timed or self._interrupted:
                    self._run_against_clock()
        finally:
            self._background_thread.shutdown(wait=False, cancel_futures=True)
        winner = self._selection.winner()
        stand_in = winner.baseline_fault or self._baseline_jobs.stand_in_reason()
        return Outcome(
            winner,
            stand_in,
            self._trials,
            tuple(self._tried),
            tuple(self._killed),
            self._interrupted,
            self._selection.floor_circuit(),
            self._budget.elapsed_s,
            was_limited=self._was_limited(),
        )

    def _was_limited(self) -> bool:
        """Whether a limit ended the search, and not the policy for want of gains."""
        return self._interrupted or self._is_spent() or self._budget.spent_share > _NEARLY_SPENT

    def _start_baseline(self) -> None:
        """With no budget the quickest recipe serves only Ctrl-C, so it needs a worker that would idle."""
        jobs = self._baseline_jobs
        self._enqueue(jobs.baseline)
        if (
            jobs.quickest
            and jobs.baseline.status is None
            and (self._budget.timed or self._budget.workers > 1)
        ):
            jobs.quickest.cap_s = math.inf if self._budget.timed else self._limits.hang_s or _HANG_S
            self._dispatcher.enqueue(jobs.quickest)
        self._dispatcher.poll(0)

    def _run_against_clock(self) -> None:
        selection, jobs = self._selection, self._baseline_jobs
        while selection.left_s > 0 or (not selection.has_result and jobs.baseline.status is None):
            had_result = selection.has_result
            if self._budget.timed and not (self._stopping and had_result):
                jobs.review()
            waits_for_baseline = jobs.is_awaited and not (self._stopping and had_result)
            if self._keep_workers_busy() and selection.is_idle and not waits_for_baseline:
                return
            thinking = self._policy.is_thinking and self._dispatcher.free_worker() is not None
            for task in self._poll(0.004 if thinking else _TICK_S):
                self._absorb(task)
            if not had_result and selection.has_result and self._budget.left_s <= 0:
                least_s, most_s = _LATE_CHECK_S
                self._stopping = True
                self._budget.deadline += min(most_s, least_s + self._budget.elapsed_s / 10) - selection.left_s

    def _keep_workers_busy(self) -> bool:
        """Start all the jobs that there is room for. True once there is nothing more to try."""
        dispatcher, selection = self._dispatcher, self._selection
        if self._trials.baseline is None and self._budget.timed:
            for running in dispatcher.running:
                self._forecast.watch(running)
        closing = selection.is_closing or self._stopping
        while dispatcher.free_worker(use_spare=closing):
            if task := selection.next_task(closing, dispatcher.free_workers()):
                dispatcher.start(task)
            elif (worker := dispatcher.free_worker()) and (task := self._candidate(worker)):
                dispatcher.start(task, worker)
            elif self._expects_more():
                return False
            elif task := selection.next_task(True, dispatcher.free_workers()):
                dispatcher.start(task)
            else:
                return not self._expects_result()
        return False

    def _expects_more(self) -> bool:
        """Whether a job or a model that is running may lead to another candidate."""
        if self._stopping or self._selection.search_left_s <= 0:
            return False
        may_propose = self._policy.is_thinking or self._baseline_jobs.holds_up_candidates
        return bool(self._admission.pending) or (may_propose and not self._is_spent())

    def _expects_result(self) -> bool:
        """A candidate that is cut short ends just after the search does."""
        efforts = self._forecast.efforts
        ends_soon = (
            any(map(efforts.is_anytime, proposal.steps.names)) for proposal in self._proposals.values()
        )
        return not self._stopping and any(ends_soon)

    def _is_spent(self) -> bool:
        return self._admission.issued >= (self._limits.max_evaluations or math.inf)

    def _run_in_order(self) -> None:
        jobs, selection = self._baseline_jobs, self._selection
        window = deque([jobs.baseline, jobs.original])
        while window:
            while window[0].status is None and not self._interrupted:
                self._poll(_TICK_S)
            if self._interrupted:
                self._leave_order(window)
                return
            self._absorb(window.popleft())
            while len(window) < LAG and jobs.original not in window:
                task = selection.next_task(final=False) or self._candidate(None)
                if task is None and not window:
                    task = selection.next_task(final=True)
                if task is None:
                    break
                self._enqueue(task)
                window.append(task)

    def _leave_order(self, window: deque[Task]) -> None:
        """After Ctrl-C, take every result that is there, and make room for the last check."""
        quickest = self._baseline_jobs.quickest
        ended = [task for task in (*window, quickest) if task and task.status]
        for task in ended:
            self._absorb(task)
        for task in window:
            if task in self._proposals:
                self._dispatcher.withdraw(task)
            task.may_use_spare = True
        self._dispatcher.add_workers(1)

    def _enqueue(self, task: Task, worker: BorrowedWorker | None = None) -> None:
        if self._memo is not None and (known := self._memo.get(task.job)):
            task.status, task.value, task.step = known.status, known.value, known.step
        elif self._dispatcher.is_idle(worker):
            self._dispatcher.start(task, worker)
        else:
            if task not in self._baseline_jobs.tasks:
                task.cap_s = self._limits.hang_s or _HANG_S + 20 * self._forecast.baseline_s
            self._dispatcher.enqueue(task)

    def _candidate(self, worker: BorrowedWorker | None) -> Task | None:
        budget = self._budget
        within_s = self._selection.search_left_s if budget.timed else math.inf
        if self._stopping or within_s <= 0 or self._is_spent() or self._baseline_jobs.holds_up_candidates:
            return None
        if self._limits.last_start_s is not None and budget.elapsed_s > self._limits.last_start_s:
            return None
        ends = time.monotonic() + within_s
        if (proposal := self._policy.propose(Slot(worker, within_s))) is None:
            return None
        steps = proposal.steps
        self._admission.issue(steps)
        job = Evaluate(steps, self._screening.screen(steps) if proposal.screened else None)
        task = Task(job)
        if budget.timed:
            task.job = replace(job, deadline=min(ends, time.monotonic() + (proposal.within_s or math.inf)))
            task.cap_s = budget.left_s + _TICK_S  # Which matters while the first circuit is waited for.
            for step in steps.names:
                cap_s = self._forecast.step_cap_s(step, 0.5 if step == steps.router else proposal.step_share)
                task.step_caps_s[name_of(step)] = max(cap_s, task.step_caps_s.get(name_of(step), 0.0))
        self._proposals[task] = proposal
        return task

    def _absorb(self, task: Task) -> None:
        jobs = self._baseline_jobs
        if self._memo is not None:
            self._memo.setdefault(task.job, replace(task))
        met_deadline = self._budget.timed and self._selection.owns(task)
        if task.status is Status.CRASHED or (task.status is Status.KILLED and not met_deadline):
            self._killed.append(
                "the check" if isinstance(task.job, Verify) else name_of(task.step) or "translation"
            )
        if isinstance(task.job, Evaluate):
            self._forecast.record(task)
        if task in jobs.tasks:
            if task is not jobs.original:
                self._forecast.record(task)
            jobs.absorb(task)
            if task is jobs.baseline:  # On the same worker it mostly takes no time.
                self._enqueue(jobs.original, task.worker)
            self._resize()
        elif self._selection.owns(task):
            self._selection.absorb(task)
            self._resize()
        else:
            self._absorb_candidate(task)

    def _absorb_candidate(self, task: Task) -> None:
        assert task.status is not None
        proposal, trials = self._proposals.pop(task), self._trials
        self._tried.append(proposal.steps)
        trial = trials.by_recipe.get(task.value.steps if task.status is Status.DONE else proposal.steps)
        if task.status is not Status.DONE:
            trials.blame(task.step, _BLAME[task.status])
        elif trial is None:
            trial = self._screening.record(task.value, self._budget.elapsed_s)
        self._resize()
        self._admission.settle(proposal.steps, trial)
        self._policy.observe(
            proposal, trial, task.seconds if self._budget.reads_clock else proposal.predicted_s
        )

    def _resize(self) -> None:
        """A source of a few large gates is slower than its length says."""
        if leader := self._trials.leader:
            self._forecast.gates = max(self._forecast.gates, leader.cost.two_qubit)

    def _poll(self, timeout_s: float) -> list[Task]:
        left_s = self._selection.left_s
        ended = self._dispatcher.poll(min(timeout_s, left_s) if left_s > 0 else timeout_s)
        if not self._has_circuit:
            compiled = any(task.status is Status.DONE for task in self._baseline_jobs.tasks)
            self._has_circuit = compiled or self._selection.has_result
        if self._on_tick and time.monotonic() >= self._next_tick:
            self._next_tick = time.monotonic() + _TICK_S
            floor, space = self._trials.floor, self._space
            leader = (
                self._trials.leader if floor and floor.steps in (space.baseline, space.stand_in) else None
            )
            best = max(self._trials.reported_score(leader), 0.0) if leader else 0.0
            self._on_tick(self._budget.elapsed_s, len(self._tried), best)
        return ended

    def _in_background(self, work: Callable[[], Any]) -> Future[Any]:
        """Run tensor work on a second thread, so that this one keeps the workers fed."""

        def on_one_core() -> Any:
            with one_thread():
                return work()

        future = self._background_thread.submit(on_one_core)
        while not self._budget.timed and not future.done():
            wait([future], timeout=0.004)
            self._poll(0)
        return future

    @contextlib.contextmanager
    def _catching_ctrl_c(self) -> Iterator[None]:
        """Make the first Ctrl-C end the search with its best result, once there is a circuit."""

        def stop(*_: object) -> None:
            if self._interrupted or not self._has_circuit:
                raise KeyboardInterrupt
            self._interrupted = self._stopping = True
            self._budget.deadline = min(self._budget.deadline, time.monotonic() + _AFTER_CTRL_C_S)

        on_main_thread = threading.current_thread() is threading.main_thread()
        if not on_main_thread or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
            yield
            return
        signal.signal(signal.SIGINT, stop)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)
