"""Puts the service together, and takes it apart in reverse order on SIGTERM or SIGINT."""

from __future__ import annotations

import asyncio
import fcntl
import signal
import ssl
import time
from collections.abc import Iterable, Iterator
from contextlib import AsyncExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir, gettempdirb
from wsgiref.types import StartResponse, WSGIEnvironment

import grpc
import prometheus_client
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from qutuner.errors import InputError
from qutuner.models.bundle import SHIPPED
from qutuner.service.access import Access
from qutuner.service.addresses import join_address
from qutuner.service.gateway import Gateway
from qutuner.service.generated import tuner_pb2 as api
from qutuner.service.generated import tuner_pb2_grpc
from qutuner.service.pool import Pool
from qutuner.service.registry import Registry
from qutuner.service.settings import MAX_MESSAGE_BYTES, Settings
from qutuner.service.telemetry import log
from qutuner.service.torchserve import TorchServe, require_java

_SERVICES = [service.full_name for service in api.DESCRIPTOR.services_by_name.values()]


def run(settings: Settings) -> None:
    """Serve until a signal arrives. Raises `InputError` if the service cannot start."""
    require_java()
    credentials = _tls_credentials(settings)
    # TorchServe puts its workers' Unix sockets in this folder, and their paths end at about 100 bytes.
    parent = gettempdir() if len(gettempdirb()) <= 60 else "/tmp"
    with (
        _locked(settings.state_dir),
        TemporaryDirectory(prefix="qutuner-", dir=parent, ignore_cleanup_errors=True) as folder,
    ):
        asyncio.run(_serve(settings, credentials, Path(folder)))
    log("stopped")


async def _serve(settings: Settings, credentials: grpc.ServerCredentials | None, folder: Path) -> None:
    signals: asyncio.Queue[None] = asyncio.Queue()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, signals.put_nowait, None)

    access = Access(settings)
    torchserve = TorchServe(folder, settings.state_dir.resolve() / "logs")
    pool = Pool(torchserve, settings)
    gateway = Gateway(Registry(settings.bundles or SHIPPED, settings.state_dir), pool, settings)
    checks = health.aio.HealthServicer()
    server = _grpc_server(gateway, access, checks)
    changed = asyncio.Event()

    def on_change() -> None:
        pool.dispatch()
        changed.set()

    async def report_health() -> None:
        response = health_pb2.HealthCheckResponse
        while True:
            changed.clear()
            for service in ("", *_SERVICES):
                await checks.set(service, response.SERVING if torchserve.ready else response.NOT_SERVING)
            await changed.wait()

    async with AsyncExitStack() as stack:
        address = join_address(settings.host, _bind(server, settings, credentials))
        metrics = join_address(settings.host, stack.enter_context(_metrics_server(settings, access)))
        stack.push_async_callback(torchserve.stop)
        await torchserve.start()
        stack.push_async_callback(pool.close)
        for duty in (torchserve.keep_running(on_change), pool.patrol(), report_health()):
            stack.callback(asyncio.create_task(duty).cancel)
        await server.start()
        stack.push_async_callback(server.stop, 0.5)
        log(
            "ready",
            address=address,
            metrics=metrics,
            tls=bool(credentials),
            state_dir=str(settings.state_dir),
        )

        await signals.get()
        gateway.draining = True
        await checks.enter_graceful_shutdown()
        log("draining", calls=gateway.open_calls)
        give_up = time.monotonic() + settings.drain_s
        while gateway.open_calls and signals.empty() and time.monotonic() < give_up:
            await asyncio.sleep(0.05)


def _grpc_server(gateway: Gateway, access: Access, checks: health.aio.HealthServicer) -> grpc.aio.Server:
    options = [("grpc.max_receive_message_length", MAX_MESSAGE_BYTES), ("grpc.so_reuseport", 0)]
    server = grpc.aio.server(interceptors=[access], options=options)
    tuner_pb2_grpc.add_TunerServicer_to_server(gateway, server)
    tuner_pb2_grpc.add_ManagementServicer_to_server(gateway, server)
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    reflection.enable_server_reflection([*_SERVICES, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
    return server


def _bind(server: grpc.aio.Server, settings: Settings, credentials: grpc.ServerCredentials | None) -> int:
    address = join_address(settings.host, settings.port)
    try:
        return (
            server.add_secure_port(address, credentials) if credentials else server.add_insecure_port(address)
        )
    except RuntimeError:
        raise InputError(f"cannot listen on {address}. If it is in use, choose another --port.") from None


def _tls_credentials(settings: Settings) -> grpc.ServerCredentials | None:
    if settings.tls_cert is None or settings.tls_key is None:
        return None
    try:
        # gRPC would report a bad pair only as a port that it cannot bind.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(settings.tls_cert, settings.tls_key, "")
        return grpc.ssl_server_credentials([(settings.tls_key.read_bytes(), settings.tls_cert.read_bytes())])
    except OSError as error:
        raise InputError(
            f"{settings.tls_cert} and {settings.tls_key} are not a PEM certificate and its unencrypted key: "
            f"{error.strerror}."
        ) from None


@contextmanager
def _metrics_server(settings: Settings, access: Access) -> Iterator[int]:
    """Metrics have the gateway's host, token and certificate."""
    metrics = prometheus_client.make_wsgi_app()

    def guarded(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if access.may_call(environ.get("HTTP_AUTHORIZATION", "")):
            return metrics(environ, start_response)
        start_response("401 Unauthorized", [("WWW-Authenticate", "Bearer")])
        return []

    try:
        server, _ = prometheus_client.start_http_server(
            settings.metrics_port,
            settings.host,
            prometheus_client.CollectorRegistry(),  # Empty, until the guard is in place.
            certfile=str(settings.tls_cert) if settings.tls_cert else None,
            keyfile=str(settings.tls_key) if settings.tls_key else None,
        )
    except OSError as error:
        address = join_address(settings.host, settings.metrics_port)
        raise InputError(
            f"cannot listen on {address}: {error.strerror}. Choose another --metrics-port."
        ) from None
    if settings.tls_cert:
        # Shake hands in each request's thread. In accept(), one idle peer would block metrics and shutdown.
        server.socket.do_handshake_on_connect = False  # type: ignore[attr-defined]
        server.handle_error = lambda *_: None  # type: ignore[method-assign]  # A failed handshake is no news.
    server.set_app(guarded)
    with server:
        try:
            yield server.server_port
        finally:
            server.shutdown()


@contextmanager
def _locked(state_dir: Path) -> Iterator[None]:
    try:
        state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (state_dir / "lock").open("w")
    except OSError as error:
        raise InputError(
            f"{state_dir}: cannot be written: {error.strerror}. Choose another --state-dir."
        ) from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"another server is using {state_dir}. Give this one its own --state-dir."
            ) from None
        yield
