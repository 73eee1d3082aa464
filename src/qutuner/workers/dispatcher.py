"""Hands jobs to the workers that one call has borrowed, and kills those that overstay."""

from __future__ import annotations

import contextlib
import math
import sys
import time
from dataclasses import replace
from functools import lru_cache
from multiprocessing.connection import wait
from typing import Any

import cloudpickle

from qutuner.circuits.equivalences import packed_rules
from qutuner.devices import Device
from qutuner.errors import InputError
from qutuner.problem import Problem
from qutuner.steps import Prefix, prefixes
from qutuner.workers.jobs import Compiled, Evaluated, Profile
from qutuner.workers.pool import Pool
from qutuner.workers.tasks import BorrowedWorker, Status, Task
from qutuner.workers.worker import Message, Setup, pack_problem

_DEVICES_KEPT = 8
_FAILED_STARTS_ALLOWED = 2
_CLOSING_GRACE_S = 0.03  # A job about to finish is cheaper to wait for than its worker is to replace.


@lru_cache(maxsize=_DEVICES_KEPT)
def _packed_device(device: Device) -> bytes:
    try:
        return cloudpickle.dumps(device)
    except Exception as error:
        raise InputError(f"{device.name} cannot be copied to a worker process: {error}") from error


class Dispatcher:
    """Runs up to `size` jobs at once. A spare worker takes urgent ones, or the place of a killed one."""

    def __init__(self, pool: Pool, size: int, compiler: str, problem: Problem, spare: bool = False) -> None:
        self.size = size
        self._pool = pool
        self._compiler = compiler
        self._device = problem.device
        try:
            self._problem = pack_problem(problem)
        except Exception as error:
            raise InputError(f"the circuit cannot be copied to a worker process: {error}") from error
        self._rules = packed_rules()
        self._baseline_prefix: bytes | None = None
        self._baseline_keys: list[Prefix] = []
        self._queue: list[Task] = []
        self._failed_starts = 0
        self._imported: set[str] = set()
        self._has_result = False
        self._workers: list[BorrowedWorker] = []
        pool.load_compiler(compiler)
        self.add_workers(size + spare)

    def __enter__(self) -> Dispatcher:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def running(self) -> list[Task]:
        return [worker.task for worker in self._workers if worker.task]

    def free_workers(self) -> list[BorrowedWorker]:
        return [w for w in self._workers if w.has_problem and w.task is None and not w.low_priority]

    def free_worker(self, use_spare: bool = False) -> BorrowedWorker | None:
        """The worker that finished last, since it holds the newest prefixes."""
        if not use_spare and sum(not task.is_extra for task in self.running) >= self.size:
            return None
        return max(self.free_workers(), key=lambda worker: worker.last_used, default=None)

    def is_idle(self, worker: BorrowedWorker | None) -> bool:
        return worker is not None and worker in self._workers and worker.task is None

    def add_workers(self, count: int) -> None:
        self._workers += [BorrowedWorker(process, self._workers) for process in self._pool.lease(count)]

    def start(self, task: Task, worker: BorrowedWorker | None = None) -> None:
        """By default on the free worker that holds most of the recipe."""
        steps = None if isinstance(task.job, Profile) else task.job.steps
        if worker is None and task.is_extra:  # It may be cancelled, and the worker's cache lost with it.
            worker = min(self.free_workers(), key=lambda w: w.last_used)
        worker = worker or max(
            self.free_workers(), key=lambda w: (w.cached_steps(steps) if steps else 0, w.last_used)
        )
        prefix = None
        needs_prefix = steps and self._baseline_keys and self._baseline_keys[-1] in prefixes(steps)
        if needs_prefix and not worker.has_baseline_prefix:
            prefix, worker.has_baseline_prefix = self._baseline_prefix, True
        worker.task, task.worker = task, worker
        task.started = task.step_started = time.monotonic()
        self._send(worker, (task.job, prefix))

    def enqueue(self, task: Task) -> None:
        self._queue.append(task)

    def withdraw(self, task: Task) -> bool:
        """Take a task off the queue. False if it has started."""
        if queued := task in self._queue:
            self._queue.remove(task)
        return queued

    def cancel(self, task: Task) -> None:
        """End a task that is no longer wanted. `poll` does not report it."""
        if not self.withdraw(task) and task.worker and task.status is None:
            self._replace(task.worker, Status.KILLED)

    def lower_priority(self, task: Task) -> None:
        """Leave a running task only the processor time that no other wants, and fill its place."""
        if (worker := task.worker) and worker.task is task and not worker.low_priority:
            worker.low_priority = task.is_extra = True
            worker.process.lower_priority()
            self.add_workers(1)

    def renew(self, worker: BorrowedWorker) -> None:
        """Replace an idle worker, which is the only way to give all of its memory back."""
        if self.is_idle(worker):
            self._replace(worker, Status.KILLED)

    def run(self, tasks: list[Task]) -> list[Task]:
        self._queue += tasks
        while any(task.status is None for task in tasks):
            self.poll(1.0)
        return tasks

    def poll(self, timeout_s: float) -> list[Task]:
        """Wait for news, for at most `timeout_s`, and return the tasks that ended."""
        self._send_problems()
        self._dispatch()
        running = self.running
        wake = min([timeout_s, *(task.kill_at - time.monotonic() for task in running)])
        readable = wait([worker.process.connection for worker in self._workers], max(wake, 0))
        for worker in list(self._workers):
            connection = worker.process.connection
            if connection in readable and not self._receive(worker):
                self._replace(worker, Status.CRASHED)
            elif worker.task and time.monotonic() >= worker.task.kill_at and not connection.poll():
                self._replace(worker, Status.KILLED)
        if not any(task.is_extra for task in self._queue):  # What has just ended may make it needless.
            self._dispatch()
        return [task for task in running if task.status]

    def close(self) -> None:
        """Give the workers back, replacing any that is still busy."""
        self._queue.clear()
        try:
            give_up = time.monotonic() + _CLOSING_GRACE_S
            while any(w.is_busy for w in self._workers) and (left := give_up - time.monotonic()) > 0:
                self.poll(left)
        finally:
            workers, self._workers = self._workers, []
            for worker in workers:
                if worker.is_busy or worker.low_priority:  # Only root may raise a priority again.
                    worker.process = self._pool.replace(worker.process)
                elif worker.has_problem:
                    self._send(worker, None)
            workers.sort(key=lambda worker: (worker.process.pid is None, -worker.last_used))
            self._pool.release([worker.process for worker in workers])
            self._pool.preload(self._imported)

    def _dispatch(self) -> None:
        while self._queue and self.free_worker(self._queue[0].may_use_spare):
            self.start(self._queue.pop(0))

    def _send(self, worker: BorrowedWorker, message: object) -> None:
        with contextlib.suppress(ConnectionError):  # The next poll finds the worker dead.
            worker.process.connection.send(message)

    def _send_problems(self) -> None:
        """Loading a long circuit takes a core, so the spare worker waits until the first jobs have theirs."""
        wanted = max(self.size, len(self.running) + sum(task.may_use_spare for task in self._queue))
        for worker in self._workers:
            has_enough = not self._has_result and sum(w.was_sent_problem for w in self._workers) >= wanted
            if worker.process.pid is not None and not worker.was_sent_problem and not has_enough:
                self._send_problem(worker)

    def _send_problem(self, worker: BorrowedWorker) -> None:
        known, fingerprint = worker.process.devices, self._device.fingerprint
        device = None if fingerprint in known else _packed_device(self._device)
        if device is not None and len(known) >= _DEVICES_KEPT:
            known.clear()
        setup = Setup(
            self._compiler, self._problem, fingerprint, device, frozenset(known), tuple(sys.path), self._rules
        )
        known.add(fingerprint)
        worker.was_sent_problem = True
        self._send(worker, setup)

    def _receive(self, worker: BorrowedWorker) -> bool:
        """Take one message. False if the worker has died."""
        try:
            message, payload, sent_at = worker.process.connection.recv()
        except (EOFError, OSError):
            return False
        task = worker.task
        if message is Message.STARTED:
            worker.process.pid = payload
        elif message is Message.IMPORTING:
            self._imported.add(payload)
        elif message is Message.READY:
            worker.has_problem, self._failed_starts = True, 0
            worker.cached.update(self._baseline_keys)
        elif task is None:
            worker.process.devices.clear()  # The device may not have arrived.
            raise InputError(
                f"a worker process cannot load the circuit, the device or the equivalence rules: {payload}. "
                "Make sure that their classes can be pickled and imported."
            )
        else:
            spent = sent_at - task.step_started
            task.step_seconds[task.step] = max(task.step_seconds.get(task.step, 0.0), spent)
            if message is Message.STEP:
                task.step, task.step_started = payload, sent_at
            else:
                self._finish(worker, task, Status.DONE if message is Message.DONE else Status.RAISED, payload)
        return True

    def _finish(self, worker: BorrowedWorker, task: Task, status: Status, value: Any) -> None:
        worker.task, worker.last_used, self._has_result = None, time.monotonic(), True
        task.status, task.value, task.seconds = status, value, worker.last_used - task.started
        if status is not Status.DONE or isinstance(task.job, Profile):
            return
        steps = value.steps if isinstance(value, Evaluated) else task.job.steps
        keys = prefixes(steps)
        routing_keys = keys[: len(steps.before) + 1]
        if isinstance(value, Compiled) and value.prefix is not None:
            self._baseline_prefix, self._baseline_keys = value.prefix, routing_keys
            worker.has_baseline_prefix = True
            task.value = replace(value, prefix=None)
            for other in self._workers:
                other.cached.update(routing_keys)
        if task.step_seconds.keys() - {""}:
            worker.cached.update(routing_keys if isinstance(value, Evaluated) and not value.cost else keys)

    def _replace(self, worker: BorrowedWorker, status: Status) -> None:
        fresh = BorrowedWorker(self._pool.replace(worker.process), self._workers)
        self._workers[self._workers.index(worker)] = fresh
        task = worker.task
        if task and task.retries and status is Status.CRASHED:
            task.retries -= 1
            task.worker, task.started = None, math.inf
            self._queue.insert(0, task)
        elif task:
            self._finish(
                worker, task, status, "it took too long" if status is Status.KILLED else "it crashed"
            )
        elif not worker.has_problem:
            self._failed_starts += 1
            if self._failed_starts > _FAILED_STARTS_ALLOWED * len(self._workers):
                raise RuntimeError(f"QuTuner's worker processes do not start.\n{self._pool.error_output()}")
