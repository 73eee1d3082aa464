"""The workers that one call has borrowed: it hands them jobs, and kills those that overstay."""

from __future__ import annotations

import contextlib
import math
import sys
import time
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import lru_cache
from multiprocessing.connection import wait
from typing import Any

import cloudpickle

from qutuner.circuits.copying import pickled
from qutuner.circuits.equivalences import packed_rules
from qutuner.devices import Device
from qutuner.errors import InputError
from qutuner.problem import Problem
from qutuner.steps import Steps
from qutuner.workers.jobs import Compile, Compiled, Job, Profile, Screen
from qutuner.workers.pool import Pool, Worker
from qutuner.workers.worker import Say, Setup

_DEVICES_KEPT = 8
_FAILED_STARTS_ALLOWED = 2
_PARTING_GRACE_S = 0.03  # A job about to finish is cheaper to wait for than its worker is to replace.


class Fate(Enum):
    DONE = auto()
    RAISED = auto()
    KILLED = auto()
    CRASHED = auto()


@dataclass(eq=False)
class Task:
    """A job, its limits, and what became of it. `step` is the pass that ran last."""

    job: Job
    cap_s: float = math.inf
    step_caps_s: dict[str, float] = field(default_factory=dict)
    fate: Fate | None = None
    value: Any = None
    step: str = ""
    step_seconds: dict[str, float] = field(default_factory=dict)
    started: float = math.inf
    step_started: float = math.inf
    seconds: float = 0.0
    crashes: int = 0

    @property
    def kill_at(self) -> float:
        return min(self.started + self.cap_s, self.step_started + self.step_caps_s.get(self.step, math.inf))


def prefixes(steps: Steps) -> list[tuple[object, ...]]:
    """A key for the circuit after each of `steps.names`."""
    chain = (*steps.before, (steps.router, steps.seed), *steps.after)
    return [chain[: length + 1] for length in range(len(chain))]


@dataclass(eq=False)
class Seat:
    """A worker, and what it holds for this call."""

    worker: Worker
    peers: list[Seat] = field(repr=False)
    briefed: bool = False
    ready: bool = False
    has_baseline_prefix: bool = False
    task: Task | None = None
    held: set[tuple[object, ...]] = field(default_factory=set)
    last_used: float = 0.0

    def cached_steps(self, steps: Steps) -> int:
        """How many of the recipe's first steps this worker has already run."""
        return sum(prefix in self.held for prefix in prefixes(steps))

    def should_leave(self, steps: Steps) -> bool:
        """Whether it would have to route a circuit that a working peer holds."""
        routed = prefixes(steps)[len(steps.before)]
        return routed not in self.held and any(peer.task and routed in peer.held for peer in self.peers)


@lru_cache(maxsize=_DEVICES_KEPT)
def _packed_device(device: Device) -> bytes:
    try:
        return cloudpickle.dumps(device)
    except Exception as error:
        raise InputError(f"{device.name} cannot be copied to a worker process: {error}") from error


class Crew:
    """Runs up to `size` jobs at once. A spare worker stands by to take over from a killed one."""

    def __init__(self, pool: Pool, size: int, compiler: str, problem: Problem, spare: bool = False) -> None:
        self.size = size
        self._pool = pool
        self._compiler = compiler
        self._device = problem.device
        try:
            self._problem = pickled(replace(problem, device=None))  # type: ignore[arg-type]
        except Exception as error:
            raise InputError(f"the circuit cannot be copied to a worker process: {error}") from error
        self._rules = packed_rules()
        self._baseline_prefix: bytes | None = None
        self._baseline_keys: list[tuple[object, ...]] = []
        self._queue: list[Task] = []
        self._failed_starts = 0
        self._seats: list[Seat] = []
        self._seats += [Seat(worker, self._seats) for worker in pool.lease(size + spare)]

    def __enter__(self) -> Crew:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def running(self) -> list[Task]:
        return [seat.task for seat in self._seats if seat.task]

    def free_seat(self, use_spare: bool = False) -> Seat | None:
        """The worker that finished last, since it holds the newest prefixes."""
        if len(self.running) >= self.size and not use_spare:
            return None
        return max(self.free_seats(), key=lambda seat: seat.last_used, default=None)

    def start(self, task: Task, seat: Seat | None = None) -> None:
        """By default on the free worker that holds most of the recipe."""
        job = task.job
        seat = seat or max(
            self.free_seats(),
            key=lambda seat: (
                0 if isinstance(job, Profile) else seat.cached_steps(job.steps),
                seat.last_used,
            ),
        )
        prefix = None
        if self._baseline_prefix is not None and not seat.has_baseline_prefix:
            prefix, seat.has_baseline_prefix = self._baseline_prefix, True
        seat.task = task
        task.started = task.step_started = time.monotonic()
        self._send(seat, (task.job, prefix))

    def enqueue(self, task: Task) -> None:
        self._queue.append(task)

    def run(self, tasks: list[Task]) -> list[Task]:
        self._queue += tasks
        while any(task.fate is None for task in tasks):
            self.poll(1.0)
        return tasks

    def poll(self, timeout_s: float) -> list[Task]:
        """Wait for news, for at most `timeout_s`, and return the tasks that ended."""
        for seat in self._seats:
            if seat.worker.greeted and not seat.briefed:
                self._brief(seat)
        self._dispatch()
        running = self.running
        wake = min([timeout_s, *(task.kill_at - time.monotonic() for task in running)])
        speaking = wait([seat.worker.connection for seat in self._seats], max(wake, 0))
        for index, seat in enumerate(self._seats):
            if seat.worker.connection in speaking and not self._listen(seat):
                self._replace(index, Fate.CRASHED)
            elif seat.task and time.monotonic() >= seat.task.kill_at and not seat.worker.connection.poll():
                self._replace(index, Fate.KILLED)
        self._dispatch()
        return [task for task in running if task.fate]

    def close(self) -> None:
        """Give the workers back, replacing any that is still busy."""
        self._queue.clear()
        try:
            give_up = time.monotonic() + _PARTING_GRACE_S
            while any(map(self._is_busy, self._seats)) and (left := give_up - time.monotonic()) > 0:
                self.poll(left)
        finally:
            seats, self._seats = self._seats, []
            for seat in seats:
                if self._is_busy(seat):
                    seat.worker = self._pool.replace(seat.worker)
                elif seat.ready:
                    self._send(seat, None)
            seats.sort(key=lambda seat: (not seat.worker.greeted, -seat.last_used))
            self._pool.release([seat.worker for seat in seats])

    @staticmethod
    def _is_busy(seat: Seat) -> bool:
        return seat.task is not None or seat.briefed != seat.ready

    def free_seats(self) -> list[Seat]:
        return [seat for seat in self._seats if seat.ready and seat.task is None]

    def _dispatch(self) -> None:
        while self._queue and len(self.running) < self.size and self.free_seats():
            self.start(self._queue.pop(0))

    def _send(self, seat: Seat, message: object) -> None:
        with contextlib.suppress(ConnectionError):  # The next poll finds the worker dead.
            seat.worker.connection.send(message)

    def _brief(self, seat: Seat) -> None:
        known, fingerprint = seat.worker.devices, self._device.fingerprint
        device = None if fingerprint in known else _packed_device(self._device)
        if device is not None and len(known) >= _DEVICES_KEPT:
            known.clear()
        setup = Setup(
            self._compiler, self._problem, fingerprint, device, frozenset(known), tuple(sys.path), self._rules
        )
        known.add(fingerprint)
        seat.briefed = True
        self._send(seat, setup)

    def _listen(self, seat: Seat) -> bool:
        """Take one message. False if the worker has died."""
        try:
            word, payload, said_at = seat.worker.connection.recv()
        except (EOFError, OSError):
            return False
        task = seat.task
        if word is Say.HELLO:
            seat.worker.greeted = True
            self._brief(seat)
        elif word is Say.READY:
            seat.ready, self._failed_starts = True, 0
            seat.held.update(self._baseline_keys)
        elif task is None:
            seat.worker.devices.clear()  # The device may not have arrived.
            raise InputError(
                f"a worker process cannot load the circuit, the device or the equivalence rules: {payload}. "
                "Make sure that their classes can be pickled and imported."
            )
        else:
            spent = said_at - task.step_started
            task.step_seconds[task.step] = max(task.step_seconds.get(task.step, 0.0), spent)
            if word is Say.STEP:
                task.step, task.step_started = payload, said_at
            else:
                self._finish(seat, task, Fate.DONE if word is Say.DONE else Fate.RAISED, payload)
        return True

    def _finish(self, seat: Seat, task: Task, fate: Fate, value: Any) -> None:
        seat.task, seat.last_used = None, time.monotonic()
        task.fate, task.value, task.seconds = fate, value, seat.last_used - task.started
        if fate is not Fate.DONE or isinstance(task.job, Profile):
            return
        keys = prefixes(task.job.steps)
        if isinstance(value, Compiled) and value.prefix is not None:
            self._baseline_prefix, seat.has_baseline_prefix = value.prefix, True
            self._baseline_keys = keys[: len(task.job.steps.before) + 1]
            task.value = replace(value, prefix=None)
            for other in self._seats:
                other.held.update(self._baseline_keys)
        if isinstance(task.job, Screen) and value[1] is None:
            keys = keys[: len(task.job.steps.before) + 1]
        if task.step_seconds.keys() - {""}:
            seat.held.update(keys)

    def _replace(self, index: int, fate: Fate) -> None:
        seat = self._seats[index]
        self._seats[index] = Seat(self._pool.replace(seat.worker), self._seats)
        task = seat.task
        needed = task is not None and isinstance(task.job, Compile) and task.job.is_baseline
        if task and needed and fate is Fate.CRASHED and task.crashes < len(self._seats):
            task.crashes += 1  # The system may have killed the worker, and all the others with it.
            self._queue.insert(0, task)
        elif seat.task:
            self._finish(seat, seat.task, fate, "it took too long" if fate is Fate.KILLED else "it crashed")
        elif not seat.ready:
            self._failed_starts += 1
            if self._failed_starts > _FAILED_STARTS_ALLOWED * len(self._seats):
                raise RuntimeError(f"QuTuner's worker processes do not start.\n{self._pool.last_words()}")
