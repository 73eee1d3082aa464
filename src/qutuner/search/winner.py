"""Decides what to fetch and check, and when, so that a checked winner is ready by the deadline."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from qutuner.compilers.interface import Space
from qutuner.errors import InputError
from qutuner.search.budget import Budget
from qutuner.search.forecast import Forecast
from qutuner.search.trials import Trial, Trials
from qutuner.steps import Steps
from qutuner.verify import Check, Verification
from qutuner.workers.jobs import Compile, Compiled, Evaluate, Verify
from qutuner.workers.tasks import BorrowedWorker, Status, Task

RELOCATE = "Relocate"
TRUSTED_METHOD = "property-tested passes"

_LONGEST_CHECK_SHARE = 0.35  # Of the budget.
_INTERIM_SHARE = 0.04  # Of the workers' time so far, for checks before the last one.
_DOUBTFUL_SHARE = 0.25  # The same, when the search is building on an untrusted pass, or none is timed.
_MARGIN_SHARE, _DEAR_SHARE, _LATE_SHARE = 0.05, 0.3, 0.66  # Of the budget.
_FETCH_SHARE = 0.1  # The same, for fetching leaders.
_CHEAP_FETCH_SHARE = 0.01  # Of the budget.
_SLIGHT_GAIN = 0.02
_CHECKED_BONUS = 0.01  # An unchecked result must beat a checked one by this much.
_FETCHING, _UNPACKING = 2.0, 0.7  # Times what packing a circuit takes.
_SLACK_S = 0.03
_NEGLIGIBLE_S = 0.15
_UNCHECKED_KEPT = 3  # Circuits, apart from the floor and the best trusted one.


def unchecked_warning(cause: str) -> str:
    return f"the result is trusted, not checked ({cause}). Only property-tested passes made it"


@dataclass(frozen=True)
class Winner:
    trial: Trial
    compiled: Compiled
    level: Verification
    method: str
    warnings: tuple[str, ...]
    baseline_fault: str | None


@dataclass(frozen=True)
class Outcome:
    winner: Winner
    stand_in: str | None  # Why scores do not refer to a result of the compiler's that was allowed to win.
    trials: Trials
    tried: tuple[Steps, ...]
    killed: tuple[str, ...]
    interrupted: bool
    floor: Compiled | None  # The baseline, or what stood in for it.
    seconds: float
    was_limited: bool


class WinnerSelection:
    def __init__(self, trials: Trials, budget: Budget, forecast: Forecast, space: Space) -> None:
        self._trials, self._budget, self._forecast, self._space = trials, budget, forecast, space
        self._compiled: dict[Steps, Compiled] = {}
        self._checks: dict[Steps, Check] = {}
        self._relocated: set[Steps] = set()
        self._pending: list[Task] = []
        self._check_times: list[float] = []
        self._checking_s = self._fetching_s = 0.0
        self._checks_tell = True
        self._awaits_worker = False
        self._expected_check_s = 0.0
        self._packing_s = 0.0

    @property
    def is_idle(self) -> bool:
        return not self._pending and not self._awaits_worker

    @property
    def has_result(self) -> bool:
        return bool(self._returnable())

    @property
    def left_s(self) -> float:
        """The time until the workers must stop, for the winner to be unpacked within the budget."""
        return self._budget.left_s - _UNPACKING * self._packing_s - _SLACK_S

    @property
    def search_left_s(self) -> float:
        """The time within which a new candidate must finish, to be fetched and checked."""
        return self.left_s - _FETCHING * self._packing_s - (self._closing_s() if self._checks_tell else 0.0)

    @property
    def is_closing(self) -> bool:
        return (
            self._budget.timed and self.left_s <= self._closing_s() + _FETCHING * self._packing_s + _SLACK_S
        )

    def owns(self, task: Task) -> bool:
        return task in self._pending

    def next_task(self, final: bool, workers: Sequence[BorrowedWorker] = ()) -> Task | None:
        """The next job that the leader needs. `final` means that no better candidate is expected."""
        trials, timed = self._trials, self._budget.timed
        trial, self._awaits_worker = trials.leader, False
        if trial is None or self.left_s <= 0:
            return None
        if task := self._quieten(workers):
            return task
        if final and self._is_waiting_for(trial) and not trials.is_trusted(trial) and timed:
            # Should that check fail or run out of time, the best trusted result must be at hand.
            trial = trials.best_of(filter(trials.is_trusted, trials))
            return self._fetch(trial) if trial else None
        if self._is_waiting_for(trial):
            return None
        if trial.steps not in self._checks and self._is_better_left_to_its_worker(trial, workers, final):
            self._awaits_worker = True
            return None
        if not final and self._is_too_slight(trial):
            return None
        due = final or self._is_check_affordable(trial)
        if trial.steps not in self._compiled:
            affordable = timed and self._fetching_s <= _NEGLIGIBLE_S + self._allowance_s(_FETCH_SHARE)
            return self._fetch(trial) if due or affordable else None
        if not due:
            return None
        # Our routers relocate by themselves.
        is_placed = self._forecast.efforts.is_anytime(trial.steps.router)
        if not is_placed and self._is_relocating_cheap() and (task := self._relocate(trial, workers)):
            return task
        relocating = any(isinstance(task.job, Evaluate) for task in self._pending)
        checking = any(isinstance(task.job, Verify) for task in self._pending)
        if trial.steps in self._checks or relocating or (checking and not final):
            return None
        return self._check(trial)

    def absorb(self, task: Task) -> None:
        self._pending.remove(task)
        job, trials, done = task.job, self._trials, task.status is Status.DONE
        if isinstance(job, Compile):
            self._fetching_s += task.seconds
            if done:
                self.keep(job.steps, task.value)
            else:
                trials.reject(trials.by_recipe[job.steps])
            return
        self._checking_s += task.seconds
        if isinstance(job, Verify):
            self._absorb_check(job, task)
        elif not done:
            trials.blame(task.step, 1)
        elif task.value.steps not in trials.by_recipe:
            moved = trials.add(task.value.steps, task.value.cost, self._budget.elapsed_s)
            if trials.is_noisy(moved):
                trials.leave_noisy(moved)

    def keep(self, steps: Steps, compiled: Compiled) -> None:
        """Hold a trial's circuit, and let go of those that are no longer in contention."""
        trials = self._trials
        if steps in self._checks:  # The check was of the bytes that are held.
            return
        self._compiled[steps] = compiled
        self._expected_check_s = compiled.expected_check_s or self._expected_check_s
        self._packing_s = compiled.packing_s
        trials.correct(trials.by_recipe[steps], compiled.cost)
        held = [trials.by_recipe[each] for each in self._compiled if each not in self._checks]
        held.sort(key=lambda trial: (trials.may_win(trial), trials.rank(trial)), reverse=True)
        needed = (trials.floor, trials.best_of(filter(trials.is_trusted, held)))
        for trial in held[_UNCHECKED_KEPT:]:
            if trial not in needed and trial.steps != steps and not self._is_waiting_for(trial):
                del self._compiled[trial.steps]

    def winner(self) -> Winner:
        """The best result in hand that is checked or trusted."""
        trials, allowed = self._trials, self._returnable()
        baseline, floor, fault, warnings = trials.baseline, trials.floor, None, []
        if baseline is not None and baseline.rejected:
            fault = f"the baseline failed its check ({self._checks[baseline.steps].detail})"
            if not allowed:
                raise InputError(f"{fault}, and no other result passed. Try a larger budget.")
            warnings.append(f"{fault}, so the score compares with a wrong circuit")
        allowed = [trial for trial in allowed if not trial.cost.uses_dead_coupler] or allowed
        if floor is not None and floor in allowed:
            allowed = [trial for trial in allowed if trial.score >= floor.score]
        best = max(allowed, key=lambda t: (round(t.score + _CHECKED_BONUS * t.checked, 12), trials.rank(t)))
        check = self._checks.get(best.steps)
        if check is not None and check.same and check.level is not None:
            level, method = check.level, check.method
        else:
            level, method = Verification.TRUSTED, TRUSTED_METHOD
            warnings.append(unchecked_warning("there was no time for it" if check is None else check.detail))
        return Winner(best, self._compiled[best.steps], level, method, tuple(warnings), fault)

    def floor_circuit(self) -> Compiled | None:
        floor = self._trials.floor
        return None if floor is None else self._compiled.get(floor.steps)

    def _returnable(self) -> list[Trial]:
        trials = self._trials
        needs_check = trials.baseline is not None and trials.baseline.rejected
        held = filter(trials.may_win, map(trials.by_recipe.__getitem__, self._compiled))
        return [trial for trial in held if trial.checked or (trials.is_trusted(trial) and not needs_check)]

    def _note(self, task: Task) -> Task:
        self._pending.append(task)
        return task

    def _is_waiting_for(self, trial: Trial) -> bool:
        return any(getattr(task.job, "steps", None) == trial.steps for task in self._pending)

    def _is_better_left_to_its_worker(
        self, trial: Trial, free: Sequence[BorrowedWorker], final: bool
    ) -> bool:
        """Fetching and checking need the recipe's steps, which a free worker would have to run again."""
        if not free or not self._budget.timed:
            return False
        steps, whole = trial.steps, len(trial.steps.names)
        if not any(peer.task and peer.cached_steps(steps) == whole for peer in free[0].peers):
            return False
        again_s = min(self._forecast.recipe_s(steps, worker) for worker in free) - self._forecast.step_s("")
        if not final:
            return again_s > max(_NEGLIGIBLE_S, 0.03 * self._budget.total_s)
        is_last_chance = steps in self._compiled and self.left_s < 0.5 * self._check_s()
        return again_s > max(_NEGLIGIBLE_S, self.left_s - self._check_s()) and not is_last_chance

    def _is_too_slight(self, trial: Trial) -> bool:
        """On a long circuit, a leader that is barely ahead of one in hand is left until the end."""
        if (
            trial.steps in self._compiled
            or _FETCHING * self._packing_s < _CHEAP_FETCH_SHARE * self._budget.total_s
        ):
            return False
        return any(trial.score < other.score + _SLIGHT_GAIN for other in self._returnable())

    def _allowance_s(self, share: float) -> float:
        return share * self._budget.elapsed_s * self._budget.workers

    def _check_s(self) -> float:
        usual_s = max(self._check_times[-2:], default=self._expected_check_s)
        # More effort makes a longer certificate, so a budget that can spare it leaves a wider margin.
        margin_s = max(0.3 * usual_s, min(1.5 * usual_s, _MARGIN_SHARE * self._budget.total_s))
        return min(usual_s + margin_s + _SLACK_S, self._longest_check_s())

    def _longest_check_s(self) -> float:
        return _LONGEST_CHECK_SHARE * self._budget.total_s

    def _closing_s(self) -> float:
        relocates = RELOCATE in self._space.after and self._is_relocating_cheap()
        relocating_s = self._forecast.step_s(RELOCATE) if relocates else 0.0
        return self._check_s() + min(2 * relocating_s, 0.05 * self._budget.total_s)

    def _is_relocating_cheap(self) -> bool:
        """For a leader that is quiet enough already. Its circuit must then be fetched again."""
        needs_s = self._forecast.step_s(RELOCATE) + _FETCHING * self._packing_s
        return needs_s <= max(_NEGLIGIBLE_S, 0.03 * self._budget.total_s)

    def _is_check_affordable(self, trial: Trial) -> bool:
        doubtful = self._trials.is_doubtful(trial)
        if not self._budget.timed:
            return doubtful
        if doubtful and not self._check_times:
            return True
        if (
            trial is self._trials.floor or trial.steps == self._space.quickest
        ):  # They seldom stay in the lead.
            return False
        is_dear = self._forecast.recipe_s(trial.steps) > _DEAR_SHARE * self._budget.total_s
        if is_dear and self._budget.spent_share > _LATE_SHARE:  # No other worker could repeat it in time.
            return True
        share = _DOUBTFUL_SHARE if doubtful or not self._check_times else _INTERIM_SHARE
        return self._checking_s + self._check_s() <= self._allowance_s(share)

    def _fetch(self, trial: Trial) -> Task | None:
        if trial.steps in self._compiled or self._is_waiting_for(trial):
            return None
        return self._note(Task(Compile(trial.steps), cap_s=self.left_s))

    def _quieten(self, workers: Sequence[BorrowedWorker]) -> Task | None:
        """Give better qubits to a result that would lead but for its noise, one at a time."""
        if any(isinstance(task.job, Evaluate) for task in self._pending):
            return None
        while trial := self._trials.noisy_challenger():
            if task := self._relocate(trial, workers):
                return task
            self._trials.leave_noisy(trial)
        return None

    def _relocate(self, trial: Trial, workers: Sequence[BorrowedWorker]) -> Task | None:
        """Look for a less noisy placement of the same circuit."""
        steps = replace(trial.steps, after=(*trial.steps.after, RELOCATE))
        cap_s = self.left_s - self._check_s() if self._budget.timed else math.inf
        if RELOCATE not in self._space.after or RELOCATE in (*trial.steps.after[-1:], *self._trials.avoided):
            return None
        if steps in self._relocated or steps in self._trials.by_recipe:
            return None
        if min((self._forecast.recipe_s(steps, worker) for worker in workers), default=0.0) >= cap_s:
            return None
        self._relocated.add(steps)
        return self._note(Task(Evaluate(steps), cap_s=cap_s))

    def _check(self, trial: Trial) -> Task:
        compiled = self._compiled[trial.steps]
        if not self._budget.timed:
            return self._note(Task(Verify(trial.steps, compiled)))
        allowed_s = min(self.left_s, max(1.3 * self._longest_check_s(), _NEGLIGIBLE_S))
        job = Verify(trial.steps, compiled, time.monotonic() + allowed_s - _SLACK_S / 2)
        return self._note(Task(job, cap_s=min(self.left_s, 1.2 * allowed_s)))

    def _absorb_check(self, job: Verify, task: Task) -> None:
        check, phase = task.value if task.status is Status.DONE else (Check(None, None, "", task.value), 0.0)
        self._compiled[job.steps] = replace(job.compiled, phase=phase)
        trial = self._trials.by_recipe[job.steps]
        self._checks[job.steps] = check
        self._check_times.append(task.seconds)
        self._checks_tell = check.same is not None or any(t.checked for t in self._trials)
        if check.same:
            self._trials.confirm(trial)
        elif check.same is None:
            self._trials.leave_unchecked(trial)
        else:
            self._trials.refute(trial)
