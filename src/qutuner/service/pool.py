"""The service's only queue, and the one budget of cores that every model and version shares."""

from __future__ import annotations

import asyncio
import bisect
import time
from collections import Counter
from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import Any

from grpc import StatusCode

from qutuner.service.generated import tuner_pb2 as api
from qutuner.service.registry import Model
from qutuner.service.settings import Settings
from qutuner.service.telemetry import QUEUE_SECONDS, QUEUED, WORKERS, WORKERS_LOST, log
from qutuner.service.torchserve import START_TIMEOUT_S, TorchServe
from qutuner.service.wire import Failure, Request
from qutuner.service.worker import NeverBegan, OnProgress, State, Worker, WorkerLost

CANCEL_GRACE_S = 1.5  # A worker that has not seen its cancel flag by then is killed.
SPARE_WORKERS = 2  # Idle workers cost only memory, and spare a restart when callers mix models.
START_ATTEMPTS = 3
_PATROL_S = 0.2


class Crashed(Failure):
    """A version kills or hangs its workers."""


@dataclass(eq=False)
class Call:
    model: Model
    request: Request
    deadline: float | None = None  # On time.monotonic().
    on_progress: OnProgress | None = None
    internal: bool = False  # A roll-out's own call, which goes first, even if the queue is full.
    arrived: float = field(default_factory=time.monotonic)
    queued_s: float | None = None
    failed_starts: int = 0
    dead_workers_met: int = 0
    worker: Worker | None = None
    outcome: asyncio.Future[Any] = field(default_factory=asyncio.Future)
    finished: asyncio.Event = field(default_factory=asyncio.Event)


class Pool:
    """A worker that is starting or busy holds a share of the cores. Calls are served in order of arrival."""

    def __init__(self, torchserve: TorchServe, settings: Settings) -> None:
        self.workers: list[Worker] = []
        self._torchserve = torchserve
        self._settings = settings
        self._waiting: list[Call] = []
        self._running: set[Call] = set()
        self._replacements: list[Model] = []
        self._tasks: set[asyncio.Task[None]] = set()

    async def tune(self, call: Call) -> Any:
        """Queue a call and wait for its reply. Cancelling this coroutine stops the call."""
        admitted = sum(not other.internal for other in (*self._waiting, *self._running))
        if not call.internal and admitted >= self._settings.concurrent_calls + self._settings.queue_size:
            raise Failure(StatusCode.RESOURCE_EXHAUSTED, "the server's queue is full. Try again later.")
        self._waiting.insert(0 if call.internal else len(self._waiting), call)
        self.dispatch()
        try:
            return await call.outcome
        finally:
            if call in self._waiting:
                self._dequeue(call)
                self.dispatch()

    async def trial(self, model: Model, request: api.TuneRequest) -> api.TuneReply:
        """A roll-out's call. Raises `Crashed` if it twice kills or hangs a worker of a live TorchServe."""
        for _ in range(2):
            starts = self._torchserve.starts
            try:
                return await self.tune(Call(model, request, internal=True))
            except Failure as failure:
                if failure.code not in (StatusCode.UNAVAILABLE, StatusCode.DEADLINE_EXCEEDED):
                    raise
                if not await self._torchserve.stayed_up(starts):
                    raise Failure(StatusCode.UNAVAILABLE, "TorchServe stopped. Try again.") from None
        raise Crashed(
            StatusCode.INTERNAL,
            f"{model.name} {model.version} twice killed its worker or ran past "
            f"{self._settings.max_run_s:g} s on '{request.circuit.name[:100]}'.",
        )

    async def retire(self, model: Model) -> None:
        """Wait for the calls that a model has now, then stop its workers. Later calls may start new ones."""
        for call in [call for call in (*self._waiting, *self._running) if call.model is model]:
            await call.finished.wait()
        for worker in self._workers_of(model, State.STARTING):
            while worker in self.workers and worker.state is State.STARTING:
                await asyncio.sleep(_PATROL_S)
        self._replacements = [other for other in self._replacements if other is not model]
        await asyncio.gather(
            *(self._remove(worker, "drained") for worker in self._workers_of(model, State.IDLE))
        )

    async def patrol(self) -> None:
        """Notice dead workers, which TorchServe may not report, and retire idle ones."""
        while True:
            await asyncio.sleep(_PATROL_S)
            for worker in list(self.workers):
                if worker.state is not State.IDLE:
                    if worker.dead:
                        worker.abandon()
                elif time.monotonic() - worker.idle_since > self._settings.idle_s:
                    self._remove(worker, "idle")
            for call in [] if self._torchserve.ready else list(self._waiting):
                if time.monotonic() - call.arrived > START_TIMEOUT_S:
                    self._dequeue(call, Failure(StatusCode.UNAVAILABLE, "TorchServe is down. Try again."))
            self.dispatch()

    async def close(self) -> None:
        self._replacements.clear()
        for call in list(self._waiting):
            self._dequeue(call, Failure(StatusCode.UNAVAILABLE, "the server is stopping."))
        self._torchserve.ready = False
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await asyncio.gather(*(worker.stop() for worker in self.workers))

    def dispatch(self) -> None:
        """Put free cores to work. Called after every change."""
        for worker in list(self.workers):
            if not self._torchserve.ready:
                worker.abandon()
            if worker.state is State.IDLE and worker.dead:
                self._lose(worker)
        if self._torchserve.ready:
            self._serve_waiting()
            while self._replacements and self._has_free_core() and not self._full():
                self._start_worker(self._replacements.pop(0))
        states = Counter(worker.state for worker in self.workers)
        for state in State:
            WORKERS.labels(state).set(states[state])
        QUEUED.set(len(self._waiting))

    def _serve_waiting(self) -> None:
        # A call is not tied to the worker that was started for it: it takes the first that comes free.
        starting = Counter(worker.model for worker in self.workers if worker.state is State.STARTING)
        for call in list(self._waiting):
            if not self._has_free_core():
                return
            if call.outcome.done():
                continue
            if idle := self._workers_of(call.model, State.IDLE):
                worker = max(idle, key=lambda worker: worker.idle_since)  # The others can then retire.
                worker.state = State.BUSY
                self._waiting.remove(call)
                self._running.add(call)
                self._spawn(self._run(call, worker))
            elif starting[call.model]:
                starting[call.model] -= 1
            else:
                self._make_room()
                self._start_worker(call.model)

    def _has_free_core(self) -> bool:
        return (
            sum(worker.state is not State.IDLE for worker in self.workers) < self._settings.concurrent_calls
        )

    def _full(self) -> bool:
        return len(self.workers) >= self._most_workers

    @property
    def _most_workers(self) -> int:
        return self._settings.concurrent_calls + SPARE_WORKERS

    def _make_room(self) -> None:
        if self._full():
            wanted = {call.model for call in self._waiting}
            idle = [worker for worker in self.workers if worker.state is State.IDLE]
            self._remove(min(idle, key=lambda worker: (worker.model in wanted, worker.idle_since)), "evicted")

    def _start_worker(self, model: Model) -> None:
        if model in self._replacements:
            self._replacements.remove(model)
        worker = Worker(model, self._torchserve, self._settings)
        self.workers.append(worker)
        self._spawn(self._start(worker))

    async def _start(self, worker: Worker) -> None:
        model, starts = worker.model, self._torchserve.starts
        try:
            await worker.start()
        except WorkerLost:
            own_fault = await self._torchserve.stayed_up(starts)
            self._remove(worker, "failed to start")
            if not own_fault:
                self._replacements.append(model)
            elif waiting := self._waiting_for(model):
                call = waiting[0]  # Only one, or workers that die together would fail the whole queue.
                call.failed_starts += 1
                if call.failed_starts >= START_ATTEMPTS:
                    self._dequeue(
                        call, Failure(StatusCode.UNAVAILABLE, f"no worker for {model.name} starts.")
                    )
        except Exception as error:
            self._remove(worker, "failed to start")
            failure = Failure(StatusCode.INTERNAL, f"{model.name} {model.version} does not work: {error}")
            for call in self._waiting_for(model):
                self._dequeue(call, failure)
        else:
            worker.state, worker.idle_since = State.IDLE, time.monotonic()
            log("worker_started", **_describe(worker))
        self.dispatch()

    async def _run(self, call: Call, worker: Worker) -> None:
        now = time.monotonic()
        call.worker, call.queued_s = worker, now - call.arrived
        QUEUE_SECONDS.observe(call.queued_s)
        time_left_s = None if call.deadline is None else call.deadline - now
        work = self._spawn(self._work(call, worker, time_left_s))
        try:
            either: list[asyncio.Future[Any]] = [call.outcome, work]
            ended, _ = await asyncio.wait(
                either, timeout=self._settings.max_run_s, return_when=asyncio.FIRST_COMPLETED
            )
            if ended and not call.outcome.done():  # It never began, and keeps its place in the queue.
                bisect.insort(self._waiting, call, key=lambda each: (not each.internal, each.arrived))
                return
            limit = f"the call ran for {self._settings.max_run_s:g} s, which is the limit."
            _settle(call, Failure(StatusCode.DEADLINE_EXCEEDED, limit))
            if not work.done():
                worker.set_cancel_flag(True)
                await asyncio.wait([work], timeout=CANCEL_GRACE_S)
                worker.set_cancel_flag(False)
        finally:
            if not work.done():
                worker.abandon()
            worker.state, worker.idle_since = State.IDLE, time.monotonic()
            self._running.remove(call)
            if call not in self._waiting:
                call.finished.set()
            self.dispatch()

    async def _work(self, call: Call, worker: Worker, time_left_s: float | None) -> None:
        try:
            _settle(call, await worker.tune(call.request, time_left_s, call.on_progress))
        except NeverBegan as error:
            # A killed process looks alive for a moment, and every worker may have gone at once.
            call.dead_workers_met += 1
            if call.dead_workers_met > self._most_workers:
                _settle(call, error)
        except Exception as error:
            _settle(call, error)

    def _dequeue(self, call: Call, failure: Failure | None = None) -> None:
        self._waiting.remove(call)
        call.finished.set()
        if failure is not None:
            _settle(call, failure)

    def _lose(self, worker: Worker) -> None:
        WORKERS_LOST.inc()
        self._remove(worker, "lost")
        self._replacements.append(worker.model)

    def _remove(self, worker: Worker, reason: str) -> asyncio.Task[None]:
        self.workers.remove(worker)
        log("worker_stopped", reason=reason, **_describe(worker))
        return self._spawn(worker.stop())

    def _waiting_for(self, model: Model) -> list[Call]:
        return [call for call in self._waiting if call.model is model]

    def _workers_of(self, model: Model, state: State) -> list[Worker]:
        return [worker for worker in self.workers if worker.model is model and worker.state is state]

    def _spawn(self, coroutine: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(coroutine)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task


def _settle(call: Call, outcome: api.TuneReply | api.TuneBatchReply | Exception) -> None:
    if call.outcome.done():
        return
    if isinstance(outcome, Exception):
        call.outcome.set_exception(outcome)
    else:
        call.outcome.set_result(outcome)


def _describe(worker: Worker) -> dict[str, Any]:
    pid = worker.process.pid if worker.process else None
    return {"model": worker.model.name, "version": worker.model.version, "worker_pid": pid}
