"""One TorchServe worker process, as the gateway sees it.

Each worker is its own TorchServe registration. TorchServe's scaling kills workers even in the middle of a
call, and its queue cannot be cancelled; this way the gateway picks the worker, and nothing queues there.
"""

from __future__ import annotations

import asyncio
import itertools
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import grpc
import psutil
from grpc import StatusCode

from qutuner.service import wire
from qutuner.service.archive import archive_bundle
from qutuner.service.canaries import warm_up_request
from qutuner.service.generated import tuner_pb2 as api
from qutuner.service.registry import Model
from qutuner.service.settings import Settings
from qutuner.service.torchserve import START_TIMEOUT_S, CallFailed, TorchServe, calling
from qutuner.service.wire import Failure, Tag

OnProgress = Callable[[Any], None]  # Takes a `Progress`, or in a batch a `BatchProgress`.

_numbers = itertools.count(1)


class State(StrEnum):
    STARTING = "starting"
    IDLE = "idle"
    BUSY = "busy"


class WorkerLost(Failure):
    def __init__(self) -> None:
        super().__init__(StatusCode.UNAVAILABLE, "the worker died during the call. Try again.")


class NeverBegan(WorkerLost):
    """The worker had died before the call reached it."""


class Worker:
    def __init__(self, model: Model, torchserve: TorchServe, settings: Settings) -> None:
        self.model = model
        self.name = f"{model.name}.{next(_numbers)}"
        self.state = State.STARTING
        self.idle_since = time.monotonic()
        self.process: psutil.Process | None = None
        self._torchserve = torchserve
        self._settings = settings
        self._cancel_flag = torchserve.model_store.with_name(f"{self.name}.cancel")
        self._archive = torchserve.model_store / f"{self.name}.mar"
        self._stream: grpc.aio.UnaryStreamCall | None = None
        self._abandoned = False

    @property
    def dead(self) -> bool:
        if self._abandoned or self.process is None:
            return self._abandoned
        try:
            return not self.process.is_running() or self.process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    async def start(self) -> None:
        """Register the model and tune a small circuit, so that no caller's budget is spent on imports."""
        await asyncio.to_thread(self._build_archive)
        try:
            await self._torchserve.register(self.name, self._archive, 2 * self._settings.max_run_s)
            async with asyncio.timeout(START_TIMEOUT_S):
                await self.tune(warm_up_request(self.model.manifest))
        except (CallFailed, TimeoutError):
            raise WorkerLost from None

    async def tune(
        self,
        request: wire.Request,
        time_left_s: float | None = None,
        on_progress: OnProgress | None = None,
    ) -> api.TuneReply | api.TuneBatchReply:
        is_batch = isinstance(request, api.TuneBatchRequest)
        inputs = {
            wire.BATCH_REQUEST if is_batch else wire.REQUEST: request.SerializeToString(),
            wire.CANCEL_FLAG: bytes(self._cancel_flag),
            wire.CORES: b"%d" % self._settings.cores_per_call,
            wire.MAX_BUDGET_S: b"%r" % self._settings.max_budget_s,
        }
        if time_left_s is not None:
            inputs[wire.TIME_LEFT_S] = b"%r" % time_left_s
        tag, body = await self._exchange(inputs, on_progress)
        if tag == Tag.FAILURE:
            raise Failure.from_bytes(body)
        return (api.TuneBatchReply if is_batch else api.TuneReply).FromString(body)

    def set_cancel_flag(self, raised: bool) -> None:
        if raised:
            self._cancel_flag.touch()
        else:
            self._cancel_flag.unlink(missing_ok=True)

    def abandon(self) -> None:
        """End the current call, if any, with `WorkerLost`."""
        self._abandoned = True
        if self._stream is not None:
            self._stream.cancel()

    async def stop(self) -> None:
        self.abandon()
        family = []
        if self.process is not None:
            with suppress(psutil.NoSuchProcess):
                family = [self.process, *self.process.children(recursive=True)]
        await self._torchserve.unregister(self.name)
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.set_cancel_flag(False)
        self._archive.unlink(missing_ok=True)

    async def _exchange(
        self, inputs: Mapping[str, bytes], on_progress: OnProgress | None
    ) -> tuple[int, bytes]:
        outcome, began = None, False
        progress = api.BatchProgress if wire.BATCH_REQUEST in inputs else api.Progress
        with suppress(CallFailed, psutil.NoSuchProcess), calling():
            if not self._abandoned:
                self._stream = self._torchserve.predict(self.name, inputs)
                async for response in self._stream:
                    began = True  # The handler speaks before it reads the request.
                    tag, body = response.prediction[0], response.prediction[1:]
                    if tag == Tag.PID:
                        self.process = self.process or psutil.Process(int(body))
                    elif tag == Tag.PROGRESS:
                        if on_progress is not None:
                            on_progress(progress.FromString(body))
                    else:
                        outcome = tag, body
        self._stream = None
        if outcome is None:
            self._abandoned = True
            raise WorkerLost if began else NeverBegan
        return outcome

    def _build_archive(self) -> None:
        """Archives are always made here, from a bundle's data and this package's handler."""
        with TemporaryDirectory(dir=self._archive.parent) as folder:
            archive_bundle(self.model.folder, Path(folder)).replace(self._archive)
