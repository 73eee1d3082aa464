"""Runs TorchServe on loopback, starts it again if it dies, and speaks its gRPC API."""

from __future__ import annotations

import asyncio
import json
import os
import shutil
import signal
import socket
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import grpc

from qutuner.errors import InputError
from qutuner.service.addresses import NO_PROXY
from qutuner.service.generated import inference_pb2, management_pb2
from qutuner.service.generated.inference_pb2_grpc import InferenceAPIsServiceStub
from qutuner.service.generated.management_pb2_grpc import ManagementAPIsServiceStub
from qutuner.service.settings import MANAGEMENT_TOKEN_VARIABLE, MAX_MESSAGE_BYTES, TOKEN_VARIABLE
from qutuner.service.telemetry import TORCHSERVE_RESTARTS, log

START_TIMEOUT_S = 180
_NOTICE_S = 1.0  # Long enough to learn that TorchServe has died.
_LOOPBACK = "127.0.0.1"
_CENTURY_MIN = 100 * 365 * 24 * 60
_MESSAGE_BYTES = 2 * MAX_MESSAGE_BYTES  # Above our own limit, since a message past this one kills the worker.

# Runs a command, and kills its whole process group when stdin closes: that is, even if the gateway is killed.
_TETHER = 'exec 3<&0; (read _ <&3; kill -KILL 0) & exec "$@" </dev/null 3<&-'

_LOG_CONFIG = """\
<Configuration>
  <Appenders>
    <RollingFile name="file" fileName="${env:LOG_LOCATION}/torchserve.log"
                 filePattern="${env:LOG_LOCATION}/torchserve.%i.log">
      <PatternLayout pattern="%d{ISO8601} %p %t %m%n"/>
      <SizeBasedTriggeringPolicy size="10 MB"/>
      <DefaultRolloverStrategy max="2"/>
    </RollingFile>
  </Appenders>
  <Loggers>
    <Logger name="MODEL_LOG" level="info"/>
    <Root level="warn"><AppenderRef ref="file"/></Root>
  </Loggers>
</Configuration>
"""


def require_java() -> None:
    home = os.environ.get("JAVA_HOME")
    if not shutil.which(f"{home}/bin/java" if home else "java"):
        where = f"under JAVA_HOME ({home})" if home else "on the PATH"
        raise InputError(
            f"TorchServe needs Java 17 or later, and there is none {where}. Install it with "
            "`apt-get install openjdk-17-jre-headless` or `brew install openjdk@17`."
        )


class CallFailed(Exception):
    """TorchServe refused a call, or did not finish it."""


@contextmanager
def calling() -> Iterator[None]:
    """Turn each way in which a call to TorchServe can fail into `CallFailed`."""
    try:
        yield
    except (grpc.RpcError, grpc.aio.UsageError) as error:
        raise CallFailed from error
    except asyncio.CancelledError as error:
        task = asyncio.current_task()
        if task is None or task.cancelling():
            raise
        raise CallFailed from error  # Only the call was cancelled, as when its channel closes.


class TorchServe:
    """`folder` is private and short-lived: it holds TorchServe's keys, sockets and unpacked archives."""

    def __init__(self, folder: Path, logs: Path) -> None:
        self.model_store = folder / "models"
        self.logs = logs
        self.ready = False
        self.starts = 0
        self._folder = folder / "ts"
        self._process: asyncio.subprocess.Process | None = None
        self._channels: list[grpc.aio.Channel] = []
        self._keys: dict[str, Any] = {}

    async def start(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        for folder in (self._folder, self.model_store, self.logs):
            folder.mkdir(parents=True, exist_ok=True)
        ports = _free_ports()
        self._write_configuration(*ports)
        command = [sys.executable, "-m", "ts.model_server", "--start", "--foreground", "--ncs"]
        command += ["--ts-config=config.properties", "--log-config=log4j2.xml", "--enable-model-api"]
        with (self.logs / "torchserve.out").open("wb") as output:
            self._process = await asyncio.create_subprocess_exec(
                *("/bin/sh", "-c", _TETHER, "sh", *command, f"--model-store={self.model_store}"),
                stdin=asyncio.subprocess.PIPE,
                stdout=output,
                stderr=output,
                cwd=self._folder,
                env=self._environment(),
                start_new_session=True,
            )
        options = [
            ("grpc.max_receive_message_length", _MESSAGE_BYTES),
            *NO_PROXY,
            ("grpc.initial_reconnect_backoff_ms", 100),
            ("grpc.max_reconnect_backoff_ms", 100),
        ]
        self._channels = [grpc.aio.insecure_channel(f"ipv4:{_LOOPBACK}:{port}", options) for port in ports]
        self._inference = InferenceAPIsServiceStub(self._channels[0])
        self._management = ManagementAPIsServiceStub(self._channels[1])
        await self._wait_until_listening(self._process)
        self._keys = json.loads((self._folder / "key_file.json").read_bytes())
        self.starts += 1
        self.ready = True

    async def keep_running(self, on_change: Callable[[], None]) -> None:
        """Start TorchServe again whenever it exits. `on_change` is called when `ready` changes."""
        pause_s = 1.0
        while True:
            while self._process is not None and self._process.returncode is None:
                await asyncio.sleep(0.1)  # Process.wait() would also wait for the tether's pipe.
            log("torchserve_died")
            TORCHSERVE_RESTARTS.inc()
            self.ready = False
            on_change()
            await self.stop()
            try:
                await self.start()
            except (InputError, OSError) as error:
                log("torchserve_failed", message=str(error))
                await self.stop()
                await asyncio.sleep(pause_s := min(2 * pause_s, 30))
            else:
                pause_s = 1.0
                log("torchserve_restarted")
                on_change()

    async def stop(self) -> None:
        """Kill TorchServe and its workers. They hold no state, and the gateway has done the draining."""
        self.ready = False
        if (process := self._process) is not None:
            self._process = None
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()
        for channel in self._channels:
            await channel.close()

    async def stayed_up(self, starts: int) -> bool:
        """Whether a failure since `self.starts` was read is the worker's own, and not TorchServe's."""
        await asyncio.sleep(_NOTICE_S)
        return self.ready and self.starts == starts

    async def register(self, name: str, archive: Path, response_timeout_s: float) -> None:
        """Load an archive from the model store under `name`, with one worker."""
        request = management_pb2.RegisterModelRequest(
            url=archive.name,
            model_name=name,
            initial_workers=1,
            synchronous=True,
            response_timeout=int(response_timeout_s),
            startup_timeout=START_TIMEOUT_S,
        )
        with calling():
            await self._management.RegisterModel(
                request, metadata=self._bearer("management"), timeout=START_TIMEOUT_S
            )

    async def unregister(self, name: str) -> None:
        """Kill a registration's worker. One that TorchServe no longer knows needs nothing done."""
        if self.ready:
            with suppress(CallFailed), calling():
                request = management_pb2.UnregisterModelRequest(model_name=name)
                await self._management.UnregisterModel(
                    request, metadata=self._bearer("management"), timeout=10
                )

    def predict(self, name: str, inputs: Mapping[str, bytes]) -> grpc.aio.UnaryStreamCall:
        # Always a stream: a unary call kills a worker whose handler streams.
        request = inference_pb2.PredictionsRequest(model_name=name, input=inputs)
        return self._inference.StreamPredictions(request, metadata=self._bearer("inference"))

    def _bearer(self, api: str) -> tuple[tuple[str, str]]:
        return (("authorization", f"Bearer {self._keys[api]['key']}"),)

    async def _wait_until_listening(self, process: asyncio.subprocess.Process) -> None:
        give_up = asyncio.get_running_loop().time() + START_TIMEOUT_S
        connected = {grpc.ChannelConnectivity.READY}
        while {channel.get_state(try_to_connect=True) for channel in self._channels} != connected:
            if process.returncode is not None or asyncio.get_running_loop().time() > give_up:
                output = (self.logs / "torchserve.out").read_text(errors="replace")[-600:].strip()
                raise InputError(
                    f"TorchServe did not start. It needs Java 17 or later; its logs are in {self.logs}. "
                    f"It said: {output}"
                )
            await asyncio.sleep(0.05)

    def _write_configuration(self, inference_port: int, management_port: int) -> None:
        properties = {
            # The HTTP APIs are unused but cannot be turned off. Equal addresses share one port.
            "inference_address": f"http://{_LOOPBACK}:0",
            "management_address": f"http://{_LOOPBACK}:0",
            "enable_metrics_api": "false",
            "disable_system_metrics": "true",
            "grpc_inference_address": _LOOPBACK,
            "grpc_inference_port": inference_port,
            "grpc_management_address": _LOOPBACK,
            "grpc_management_port": management_port,
            "allowed_urls": "(?!)",  # Matches nothing, so only the model store can be read.
            "token_expiration_min": _CENTURY_MIN,  # Each start makes new keys, which die with the process.
            "max_request_size": _MESSAGE_BYTES,
            "max_response_size": _MESSAGE_BYTES,
            "vmargs": "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Xms32m -XX:-UsePerfData "
            "-Djava.net.preferIPv4Stack=true -Djdk.net.hosts.file=hosts",
        }
        lines = "".join(f"{key}={value}\n" for key, value in properties.items())
        (self._folder / "config.properties").write_text(lines)
        (self._folder / "log4j2.xml").write_text(_LOG_CONFIG)
        # Java looks up its own host name at start. With this file, it asks no name server.
        (self._folder / "hosts").write_text(f"{_LOOPBACK} localhost {socket.gethostname()}\n")

    def _environment(self) -> dict[str, str]:
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("TS_") and name not in (TOKEN_VARIABLE, MANAGEMENT_TOKEN_VARIABLE)
        }
        threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1")
        folders = dict.fromkeys(("TMPDIR", "TEMP"), str(self._folder))
        # A handler sends nothing back unless it believes that it is rank 0.
        return inherited | threads | folders | {"LOG_LOCATION": str(self.logs), "LOCAL_RANK": "0"}


def _free_ports() -> tuple[int, int]:
    with socket.create_server((_LOOPBACK, 0)) as first, socket.create_server((_LOOPBACK, 0)) as second:
        return first.getsockname()[1], second.getsockname()[1]
