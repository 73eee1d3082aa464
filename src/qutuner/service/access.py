"""Who may call what."""

from __future__ import annotations

import hmac
import os
import secrets
from collections.abc import Awaitable, Callable
from typing import Any

import grpc
from grpc import StatusCode

from qutuner.errors import InputError
from qutuner.service.generated import tuner_pb2 as api
from qutuner.service.settings import (
    MANAGEMENT_TOKEN_FILE,
    MANAGEMENT_TOKEN_VARIABLE,
    TOKEN_VARIABLE,
    Settings,
    require_valid_token,
)
from qutuner.service.telemetry import CallRecord
from qutuner.service.wire import Failure

_HEALTH = "/grpc.health.v1.Health/"
_MANAGEMENT = f"/{api.DESCRIPTOR.services_by_name['Management'].full_name}/"


class Access(grpc.aio.ServerInterceptor):
    """Checks tokens before a request's body is read. Health checks need none, as probes cannot send one."""

    def __init__(self, settings: Settings) -> None:
        self._token = settings.token
        self._management_token = settings.management_token or _stored_management_token(settings)
        if self._token == self._management_token:
            raise InputError(f"{TOKEN_VARIABLE} must differ from the management token.")

    def may_call(self, authorization: str) -> bool:
        return not self._token or _bears(authorization, self._token) or self._may_manage(authorization)

    def _may_manage(self, authorization: str) -> bool:
        return _bears(authorization, self._management_token)

    async def intercept_service(
        self, continuation: Callable[[grpc.HandlerCallDetails], Awaitable[Any]], details: Any
    ) -> Any:
        handler = await continuation(details)
        refusal = self._refusal(details.method, dict(details.invocation_metadata).get("authorization", ""))
        if handler is None or refusal is None:
            return handler

        async def refuse(_: Any, context: grpc.aio.ServicerContext) -> None:
            CallRecord(details.method.rpartition("/")[2], context.peer()).finish(
                refusal.code, refusal.message
            )
            await context.abort(refusal.code, refusal.message)

        return grpc.stream_stream_rpc_method_handler(refuse)

    def _refusal(self, method: str, authorization: str) -> Failure | None:
        if method.startswith(_HEALTH) or self._may_manage(authorization):
            return None
        if method.startswith(_MANAGEMENT):
            known = self._token and _bears(authorization, self._token)
            code = StatusCode.PERMISSION_DENIED if known else StatusCode.UNAUTHENTICATED
            return Failure(code, f"this needs the management token. Set {MANAGEMENT_TOKEN_VARIABLE}.")
        if self.may_call(authorization):
            return None
        return Failure(StatusCode.UNAUTHENTICATED, f"the token is missing or wrong. Set {TOKEN_VARIABLE}.")


def _bears(authorization: str, token: str) -> bool:
    return hmac.compare_digest(authorization.encode(errors="replace"), f"Bearer {token}".encode())


def _stored_management_token(settings: Settings) -> str:
    path = settings.state_dir / MANAGEMENT_TOKEN_FILE
    if not path.exists():
        with open(path, "x", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            print(secrets.token_hex(16), file=file)
    token = path.read_text(errors="replace").strip()
    require_valid_token(token, f"the token in {path}")
    return token
