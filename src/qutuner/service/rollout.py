"""Changing a model's active version: try it, switch, drain, unregister."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from statistics import fmean

from grpc import StatusCode

from qutuner.errors import InputError
from qutuner.service.canaries import canary_requests, warm_up_request
from qutuner.service.generated import tuner_pb2 as api
from qutuner.service.pool import Crashed, Pool
from qutuner.service.registry import Model, Registry
from qutuner.service.telemetry import log
from qutuner.service.wire import Failure

DEFAULT_TOLERANCE = 0.02
MAX_CANARIES = 50


class Rollouts:
    def __init__(self, registry: Registry, pool: Pool) -> None:
        self._registry = registry
        self._pool = pool
        self._changing: set[str] = set()

    async def roll_out(self, request: api.RolloutRequest) -> api.SwitchReply:
        tolerance = request.tolerance if request.HasField("tolerance") else DEFAULT_TOLERANCE
        if not tolerance >= 0:
            raise InputError("the tolerance must be 0 or more.")
        if len(request.canaries) > MAX_CANARIES:
            raise InputError(f"a roll-out takes at most {MAX_CANARIES} canaries.")
        new = await asyncio.to_thread(self._registry.stage, request.archive)
        leaving: Iterable[Model] = [new]
        try:
            with self._alone(new.name):
                before = self._registry.versions(new.name)
                if any(model.version == new.version for model in before):
                    raise Failure(
                        StatusCode.ALREADY_EXISTS, f"the server already holds {new.name} {new.version}."
                    )
                old = before[-1] if before else None
                scores = await self._compare(new, old, request)
                if old is not None:
                    _require_no_worse(new, old, scores, tolerance)
                self._registry.push(new)
                leaving = before
                return _announce(new, old, scores)
        finally:
            await self._retire(leaving)

    async def roll_back(self, name: str) -> api.SwitchReply:
        current = self._registry.find(name)
        with self._alone(name):
            *earlier, _ = self._registry.versions(name)
            if not earlier:
                raise Failure(StatusCode.FAILED_PRECONDITION, f"{name} has no earlier version.")
            await self._prove(earlier[-1], warm_up_request(earlier[-1].manifest))
            self._registry.pop(name)
        reply = _announce(earlier[-1], current, [])
        await self._retire([current])
        return reply

    @contextmanager
    def _alone(self, name: str) -> Iterator[None]:
        if name in self._changing:
            raise Failure(StatusCode.ABORTED, f"another roll-out or rollback of {name} is in progress.")
        self._changing.add(name)
        try:
            yield
        finally:
            self._changing.remove(name)

    async def _compare(
        self, new: Model, old: Model | None, request: api.RolloutRequest
    ) -> list[api.CanaryScore]:
        await self._prove(new, warm_up_request(new.manifest))
        scores = []
        for canary in canary_requests(new.manifest, request):
            try:
                previous = None if old is None else await self._reference(old, canary)
            except Crashed:
                previous = old = None  # Each further canary could take minutes to fail in the same way.
            score = await self._prove(new, canary)
            scores.append(api.CanaryScore(circuit=canary.circuit.name, score=score, previous_score=previous))
        return scores

    async def _reference(self, old: Model, canary: api.TuneRequest) -> float | None:
        """The active version's score. None if it is broken, which must not block its replacement."""
        try:
            return (await self._pool.trial(old, canary)).score
        except Failure as failure:
            if isinstance(failure, Crashed) or failure.code != StatusCode.INTERNAL:
                raise
            return None

    async def _prove(self, model: Model, request: api.TuneRequest) -> float:
        try:
            return (await self._pool.trial(model, request)).score
        except Failure as failure:
            if failure.code in (StatusCode.UNAVAILABLE, StatusCode.INVALID_ARGUMENT):
                raise
            raise Failure(StatusCode.FAILED_PRECONDITION, f"refused as broken: {failure}") from None

    async def _retire(self, models: Iterable[Model]) -> None:
        async def retire(model: Model) -> None:
            await self._pool.retire(model)
            self._registry.delete_if_unlisted(model)

        # Shielded, so that an operator who hangs up leaves no worker or file behind.
        await asyncio.shield(asyncio.gather(*map(retire, models)))


def _require_no_worse(new: Model, old: Model, scores: list[api.CanaryScore], tolerance: float) -> None:
    compared = [score for score in scores if score.HasField("previous_score")]
    if not compared:
        return
    new_mean = fmean(score.score for score in compared)
    old_mean = fmean(score.previous_score for score in compared)
    if not new_mean >= old_mean - tolerance:
        raise Failure(
            StatusCode.FAILED_PRECONDITION,
            f"refused as clearly worse: {new.name} {new.version} scores {new_mean:.3f} on the canaries, and "
            f"{old.version} scores {old_mean:.3f}. The tolerance is {tolerance:g}.",
        )


def _announce(new: Model, old: Model | None, scores: list[api.CanaryScore]) -> api.SwitchReply:
    previous = old.version if old else ""
    log("switched", model=new.name, version=new.version, previous_version=previous)
    return api.SwitchReply(
        model_name=new.name, active_version=new.version, previous_version=previous, canaries=scores
    )
