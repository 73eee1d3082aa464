"""Decides what to fetch and check, and when, so that a checked winner is ready by the deadline."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from qutuner.compilers.interface import Space
from qutuner.errors import InputError
from qutuner.search.ledger import Ledger, Trial
from qutuner.search.pace import Pace
from qutuner.steps import Steps
from qutuner.verify import Check, Verification
from qutuner.workers.dispatcher import Fate, Seat, Task
from qutuner.workers.jobs import Compile, Compiled, Evaluate, Verify
from qutuner.workers.threads import baseline_threads

RELOCATE = "Relocate"
TRUSTED_METHOD = "property-tested passes"

_LONGEST_CHECK_SHARE = 0.35  # Of the budget.
_INTERIM_SHARE = 0.04  # Of the workers' time so far, for checks before the last one.
_DOUBTFUL_SHARE = 0.25  # The same, when the search is building on an untrusted pass, or none is timed.
_CHECKED_BONUS = 0.01  # An unchecked result must beat a checked one by this much.
_SLACK_S = 0.03


def unchecked_warning(cause: str) -> str:
    return f"the result is trusted, not checked ({cause}). Only property-tested passes made it"


@dataclass(frozen=True)
class Verdict:
    trial: Trial
    compiled: Compiled
    level: Verification
    method: str
    warnings: tuple[str, ...]
    stand_in: str | None  # Why the compiler's own result was not allowed to win.


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    ledger: Ledger
    tried: tuple[Steps, ...]
    killed: tuple[str, ...]
    interrupted: bool


class Referee:
    def __init__(self, ledger: Ledger, pace: Pace, space: Space) -> None:
        self._ledger = ledger
        self._pace = pace
        self._space = space
        self._compiled: dict[Steps, Compiled] = {}
        self._checks: dict[Steps, Check] = {}
        self._relocated: set[Steps] = set()
        self._pending: list[Task] = []
        self._check_times: list[float] = []
        self._spent_s = 0.0
        self._checks_tell = True
        self._expected_check_s = 0.0
        self._unpacking_s = 0.0

    @property
    def is_idle(self) -> bool:
        return not self._pending

    @property
    def left_s(self) -> float:
        """The time until the workers must stop, for the winner to be unpacked within the budget."""
        return self._pace.left_s - self._unpacking_s - _SLACK_S

    @property
    def search_left_s(self) -> float:
        """The time within which a new candidate must finish, to be fetched and checked."""
        return self.left_s - 2 * self._unpacking_s - (self._last_lap_s() if self._checks_tell else 0.0)

    @property
    def in_last_lap(self) -> bool:
        return self._pace.timed and self.left_s <= self._last_lap_s() + 2 * self._unpacking_s + _SLACK_S

    def baseline_task(self) -> Task:
        threaded = self._pace.timed and self._pace.workers >= baseline_threads()
        return self._note(Task(Compile(self._space.baseline, is_baseline=True, threaded=threaded)))

    def owns(self, task: Task) -> bool:
        return task in self._pending

    def next_task(self, final: bool, seats: Sequence[Seat] = ()) -> Task | None:
        """The next job that the leader needs. `final` means that no better candidate is expected."""
        trial = self._ledger.leader
        if trial is None or self.left_s <= 0:
            return None
        if task := self._quieten(seats):
            return task
        if final and self._is_waiting_for(trial) and not self._ledger.is_trusted(trial) and self._pace.timed:
            # Should that check fail or run out of time, the best trusted result must be at hand.
            trial = self._ledger.best_of(filter(self._ledger.is_trusted, self._ledger.trials.values()))
            return self._fetch(trial) if trial else None
        if self._is_waiting_for(trial):
            return None
        due = final or self._is_check_affordable(trial)
        if trial.steps not in self._compiled:
            return self._fetch(trial) if due or self._pace.timed else None
        if not due:
            return None
        if task := self._relocate(trial, seats):
            return task
        relocating = any(isinstance(task.job, Evaluate) for task in self._pending)
        checking = any(isinstance(task.job, Verify) for task in self._pending)
        if trial.steps in self._checks or relocating or (checking and not final):
            return None
        return self._check(trial)

    def absorb(self, task: Task) -> None:
        self._pending.remove(task)
        job, ledger = task.job, self._ledger
        self._spent_s += 0.0 if isinstance(job, Compile) else task.seconds
        if isinstance(job, Evaluate):
            if task.fate is Fate.DONE and job.steps not in ledger.trials:
                moved = ledger.add(job.steps, task.value, self._pace.elapsed_s)
                if ledger.is_noisy(moved):
                    ledger.leave_noisy(moved)
            elif task.fate is not Fate.DONE:
                ledger.blame(task.step, 1)
        elif isinstance(job, Compile):
            self._absorb_circuit(job, task)
        elif isinstance(job, Verify):
            self._absorb_check(job, task)

    def verdict(self) -> Verdict:
        """The best result in hand that is checked or trusted."""
        ledger = self._ledger
        assert ledger.baseline is not None
        in_hand = [ledger.trials[steps] for steps in self._compiled]
        allowed = [t for t in in_hand if ledger.may_win(t) and (t.checked or ledger.is_trusted(t))]
        warnings = []
        original = self._compiled[ledger.baseline.steps].original
        stand_in = original and f"the compiler's own result was ruled out, as {original[1]}"
        if ledger.baseline.rejected:
            stand_in = fault = f"the baseline failed its check ({self._checks[ledger.baseline.steps].detail})"
            allowed = [trial for trial in allowed if trial.checked]
            if not allowed:
                raise InputError(f"{fault}, and no other result passed. Try a larger budget.")
            warnings.append(f"{fault}, so the score compares with a wrong circuit")
        else:
            allowed = [trial for trial in allowed if trial.score >= ledger.baseline.score]
        winner = max(allowed, key=lambda t: (round(t.score + _CHECKED_BONUS * t.checked, 12), ledger.rank(t)))
        check = self._checks.get(winner.steps)
        if check is not None and check.same and check.level is not None:
            level, method = check.level, check.method
        else:
            level, method = Verification.TRUSTED, TRUSTED_METHOD
            warnings.append(unchecked_warning("there was no time for it" if check is None else check.detail))
        return Verdict(winner, self._compiled[winner.steps], level, method, tuple(warnings), stand_in)

    def _note(self, task: Task) -> Task:
        self._pending.append(task)
        return task

    def _is_waiting_for(self, trial: Trial) -> bool:
        return any(getattr(task.job, "steps", None) == trial.steps for task in self._pending)

    def _check_s(self) -> float:
        usual_s = max(self._check_times[-2:], default=self._expected_check_s)
        return min(1.3 * usual_s + _SLACK_S, self._longest_check_s())

    def _longest_check_s(self) -> float:
        return _LONGEST_CHECK_SHARE * self._pace.budget_s

    def _last_lap_s(self) -> float:
        relocating_s = self._pace.step_s(RELOCATE) if RELOCATE in self._space.after else 0.0
        return self._check_s() + min(2 * relocating_s, 0.05 * self._pace.budget_s)

    def _is_check_affordable(self, trial: Trial) -> bool:
        doubtful = self._ledger.is_doubtful(trial)
        if not self._pace.timed:
            return doubtful
        if doubtful and not self._check_times:
            return True
        if trial is self._ledger.baseline:  # It seldom stays in the lead.
            return False
        allowance_s = (
            _DOUBTFUL_SHARE if doubtful or not self._check_times else _INTERIM_SHARE
        ) * self._pace.elapsed_s
        return self._spent_s + self._check_s() <= allowance_s * self._pace.workers

    def _fetch(self, trial: Trial) -> Task | None:
        if trial.steps in self._compiled or self._is_waiting_for(trial):
            return None
        return self._note(Task(Compile(trial.steps), cap_s=self.left_s))

    def _quieten(self, seats: Sequence[Seat]) -> Task | None:
        """Give better qubits to a result that would lead but for its noise, one at a time."""
        if any(isinstance(task.job, Evaluate) for task in self._pending):
            return None
        while trial := self._ledger.noisy_challenger():
            if task := self._relocate(trial, seats):
                return task
            self._ledger.leave_noisy(trial)
        return None

    def _relocate(self, trial: Trial, seats: Sequence[Seat]) -> Task | None:
        """Look for a less noisy placement of the same circuit."""
        steps = replace(trial.steps, after=(*trial.steps.after, RELOCATE))
        cap_s = self.left_s - self._check_s() if self._pace.timed else math.inf
        wanted = RELOCATE in self._space.after and RELOCATE not in (
            *trial.steps.after[-1:],
            *self._ledger.avoided,
        )
        if not wanted or steps in self._relocated or steps in self._ledger.trials:
            return None
        if min((self._pace.predict_s(steps, seat) for seat in seats), default=0.0) >= cap_s:
            return None
        self._relocated.add(steps)
        return self._note(Task(Evaluate(steps), cap_s=cap_s))

    def _check(self, trial: Trial) -> Task:
        compiled = self._compiled[trial.steps]
        if not self._pace.timed:
            return self._note(Task(Verify(trial.steps, compiled)))
        allowed_s = min(self.left_s, 1.3 * self._longest_check_s())
        job = Verify(trial.steps, compiled, time.monotonic() + allowed_s - _SLACK_S / 2)
        return self._note(Task(job, cap_s=min(self.left_s, 1.2 * allowed_s)))

    def _absorb_circuit(self, job: Compile, task: Task) -> None:
        ledger = self._ledger
        if task.fate is not Fate.DONE:
            if job.is_baseline:
                raise InputError(f"this circuit cannot be compiled for the device: {task.value}")
            ledger.reject(ledger.trials[job.steps])
            return
        compiled = self._compiled[job.steps] = task.value
        self._expected_check_s = compiled.expected_check_s
        self._unpacking_s = 1.5 * compiled.packing_s
        if job.is_baseline:
            self._pace.baseline_s = task.seconds
            ledger.add(
                job.steps, compiled.cost, self._pace.elapsed_s, compiled.original and compiled.original[0]
            )
        else:
            ledger.correct(ledger.trials[job.steps], compiled.cost)

    def _absorb_check(self, job: Verify, task: Task) -> None:
        check, phase = task.value if task.fate is Fate.DONE else (Check(None, None, "", task.value), 0.0)
        self._compiled[job.steps] = replace(job.compiled, phase=phase)
        trial = self._ledger.trials[job.steps]
        self._checks[job.steps] = check
        self._check_times.append(task.seconds)
        self._checks_tell = check.same is not None or any(t.checked for t in self._ledger.trials.values())
        if check.same:
            self._ledger.confirm(trial)
        elif check.same is None:
            self._ledger.leave_unchecked(trial)
        else:
            self._ledger.refute(trial)
