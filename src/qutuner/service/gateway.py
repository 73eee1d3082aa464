"""The gRPC methods: each checks its request, hands it on, and is logged once."""

from __future__ import annotations

import asyncio
import time
import traceback
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.metadata import version
from statistics import fmean
from typing import Any

from grpc import StatusCode
from grpc.aio import ServicerContext

from qutuner.errors import InputError
from qutuner.models.bundle import bundle_objective
from qutuner.service.archive import model_name
from qutuner.service.generated import tuner_pb2 as api
from qutuner.service.generated.tuner_pb2_grpc import ManagementServicer, TunerServicer
from qutuner.service.pool import Call, Pool
from qutuner.service.registry import Model, Registry
from qutuner.service.rollout import Rollouts
from qutuner.service.settings import (
    MAX_BATCH_CIRCUITS,
    MAX_EVALUATIONS,
    MAX_MESSAGE_BYTES,
    MAX_TUNE_REQUEST_BYTES,
    Settings,
)
from qutuner.service.telemetry import CallRecord
from qutuner.service.wire import Failure, Request
from qutuner.service.worker import OnProgress, State

_CLOCK_SLACK_S = 0.1  # A client's own timer fires just before the server's, and arrives as a cancel.


class Gateway(TunerServicer, ManagementServicer):
    def __init__(self, registry: Registry, pool: Pool, settings: Settings) -> None:
        self.draining = False
        self.open_calls = 0
        self._registry = registry
        self._pool = pool
        self._settings = settings
        self._rollouts = Rollouts(registry, pool)
        self._server_version = version("qutuner")

    async def Tune(self, request: api.TuneRequest, context: ServicerContext) -> api.TuneReply:
        async with self._serving("Tune", context) as record:
            return await self._tune(request, context, record)

    async def TuneStream(self, request: api.TuneRequest, context: ServicerContext) -> None:
        await self._stream("TuneStream", request, context, api.TuneEvent)

    async def TuneBatch(self, request: api.TuneBatchRequest, context: ServicerContext) -> None:
        await self._stream("TuneBatch", request, context, api.TuneBatchEvent)

    async def ListModels(
        self, request: api.ListModelsRequest, context: ServicerContext
    ) -> api.ListModelsReply:
        async with self._serving("ListModels", context):
            limits = api.Limits(
                max_message_bytes=MAX_MESSAGE_BYTES,
                max_tune_request_bytes=MAX_TUNE_REQUEST_BYTES,
                max_budget_s=self._settings.max_budget_s,
                max_evaluations=MAX_EVALUATIONS,
                max_run_s=self._settings.max_run_s,
                concurrent_calls=self._settings.concurrent_calls,
                queue_size=self._settings.queue_size,
                max_batch_circuits=MAX_BATCH_CIRCUITS,
            )
            models = [self._describe(model) for model in self._registry]
            return api.ListModelsReply(models=models, limits=limits, server_version=self._server_version)

    async def Rollout(self, request: api.RolloutRequest, context: ServicerContext) -> api.SwitchReply:
        async with self._serving("Rollout", context) as record:
            reply = await self._rollouts.roll_out(request)
            record.fields.update(model=reply.model_name, version=reply.active_version)
            return reply

    async def Rollback(self, request: api.RollbackRequest, context: ServicerContext) -> api.SwitchReply:
        async with self._serving("Rollback", context) as record:
            reply = await self._rollouts.roll_back(request.model_name)
            record.fields.update(model=reply.model_name, version=reply.active_version)
            return reply

    async def _stream(
        self, method: str, request: Request, context: ServicerContext, event: Callable[..., Any]
    ) -> None:
        async with self._serving(method, context) as record:
            # Holds only the newest event, so a caller that reads slowly holds up no worker.
            latest: asyncio.Queue[object] = asyncio.Queue(1)

            def offer(progress: object) -> None:
                if latest.full():
                    latest.get_nowait()
                latest.put_nowait(progress)

            def on_progress(progress: object) -> None:
                if not tuning.done():
                    offer(progress)

            tuning = asyncio.create_task(self._tune(request, context, record, on_progress))
            tuning.add_done_callback(lambda _: offer(None))
            try:
                while (progress := await latest.get()) is not None:
                    await context.write(event(progress=progress))
                await context.write(event(reply=await tuning))
            finally:
                tuning.cancel()

    async def _tune(
        self,
        request: Request,
        context: ServicerContext,
        record: CallRecord,
        on_progress: OnProgress | None = None,
    ) -> Any:
        self._require_within_limits(request)
        options = request.options
        name = model_name(options.compiler, options.objective, options.preset)
        if not self._registry.versions(name):
            name = model_name(options.compiler, bundle_objective(options.objective), options.preset)
        model = self._registry.find(name, request.model_version)
        record.fields.update(model=model.name, version=model.version)
        if isinstance(request, api.TuneRequest):
            record.fields.update(circuit=request.circuit.name[:100])
        else:
            record.fields.update(circuits=len(request.circuits))
        call = Call(model, request, _deadline(context), on_progress)
        try:
            reply = await self._pool.tune(call)
        finally:
            if call.worker and call.worker.process and call.queued_s is not None:
                record.fields.update(queued_s=round(call.queued_s, 4), worker_pid=call.worker.process.pid)
        results = [reply] if isinstance(reply, api.TuneReply) else reply.results
        record.fields.update(
            score=fmean(each.score for each in results), evaluations=sum(each.evaluations for each in results)
        )
        return reply

    def _require_within_limits(self, request: Request) -> None:
        options = request.options
        if request.ByteSize() > MAX_TUNE_REQUEST_BYTES:
            limit = f"the request is larger than {MAX_TUNE_REQUEST_BYTES >> 20} MiB, which is the limit."
            raise Failure(StatusCode.RESOURCE_EXHAUSTED, limit)
        circuits = [request.circuit] if isinstance(request, api.TuneRequest) else request.circuits
        if not circuits or not all(part.WhichOneof("source") for part in (*circuits, request.device)):
            raise InputError("a request needs a circuit and a device.")
        if len(circuits) > MAX_BATCH_CIRCUITS:
            raise InputError(f"a batch may have at most {MAX_BATCH_CIRCUITS:,} circuits. Split it.")
        if request.output_format not in api.CircuitFormat.values():
            raise InputError(f"this server has no output format {request.output_format}.")
        if options.HasField("budget_s") and not 0 < options.budget_s <= self._settings.max_budget_s:
            raise InputError(f"budget_s must be above 0 and at most {self._settings.max_budget_s:g}.")
        if options.max_evaluations > MAX_EVALUATIONS:
            raise InputError(f"max_evaluations must be at most {MAX_EVALUATIONS:,}.")

    def _describe(self, model: Model) -> api.Model:
        states = [worker.state for worker in self._pool.workers if worker.model is model]
        return api.Model(
            name=model.name,
            version=model.version,
            compiler=model.manifest.compiler,
            objective=model.manifest.objective,
            preset=model.manifest.preset,
            active=self._registry.find(model.name) is model,
            shipped=model.shipped,
            workers=len(states) - states.count(State.STARTING),
            busy_workers=states.count(State.BUSY),
        )

    @asynccontextmanager
    async def _serving(self, method: str, context: ServicerContext) -> AsyncIterator[CallRecord]:
        record = CallRecord(method, context.peer())
        deadline = _deadline(context)
        self.open_calls += 1
        try:
            if self.draining:
                raise Failure(StatusCode.UNAVAILABLE, "the server is stopping.")
            yield record
        except asyncio.CancelledError:
            late = deadline is not None and time.monotonic() > deadline - _CLOCK_SLACK_S
            record.finish(StatusCode.DEADLINE_EXCEEDED if late else StatusCode.CANCELLED)
            raise
        except Exception as error:
            failure = _failure_for(error)
            record.finish(failure.code, failure.message)
            await context.abort(failure.code, failure.message)
        else:
            record.finish(StatusCode.OK)
        finally:
            self.open_calls -= 1


def _deadline(context: ServicerContext) -> float | None:
    time_left_s = context.time_remaining()
    return None if time_left_s is None else time.monotonic() + time_left_s


def _failure_for(error: Exception) -> Failure:
    if isinstance(error, Failure):
        return error
    if isinstance(error, InputError):
        return Failure(StatusCode.INVALID_ARGUMENT, str(error))
    traceback.print_exception(error)
    return Failure(StatusCode.INTERNAL, f"{type(error).__name__}: {error}")
