"""The Python client. It never imports torch, and imports Qiskit only to handle Qiskit's objects."""

from __future__ import annotations

import io
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import grpc

from qutuner.circuits.text import encodable, read_bytes
from qutuner.circuits.write import FORMATS, dump_circuit
from qutuner.errors import InputError, warn
from qutuner.service.addresses import NO_PROXY, is_local
from qutuner.service.generated import tuner_pb2 as api
from qutuner.service.generated.tuner_pb2_grpc import ManagementStub, TunerStub
from qutuner.service.settings import (
    DEFAULT_PORT,
    ENCRYPTED_ELSEWHERE_VARIABLE,
    MANAGEMENT_TOKEN_VARIABLE,
    MAX_MESSAGE_BYTES,
    TOKEN_VARIABLE,
    require_valid_token,
    said_encrypted_elsewhere,
)

if TYPE_CHECKING:
    from qiskit import QuantumCircuit

    from qutuner.circuits.read import Source

__all__ = ["Client", "RemoteResult", "ServiceError"]

TLS_CA_VARIABLE = "QUTUNER_TLS_CA"
_DEVICE_SUFFIXES = (".json", ".yaml", ".yml")


class ServiceError(Exception):
    """A call that failed for a reason other than its input. The proto says what each `code` means."""

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return f"{self.message} ({self.code.name})"


class RemoteResult:
    """A tuned circuit from the server. `reply` is the whole `TuneReply`."""

    def __init__(self, reply: api.TuneReply, reading_warnings: Sequence[str] = ()) -> None:
        self.reply = reply
        self.score = reply.score
        self.warnings = (*reading_warnings, *reply.warnings)
        self.verification = api.Verification.Name(reply.verification).removeprefix("VERIFICATION_").lower()

    @property
    def data(self) -> bytes:
        """The circuit as a file in the requested format."""
        return self.reply.circuit.file or self.reply.circuit.qasm.encode()

    @property
    def circuit(self) -> QuantumCircuit:
        """The circuit as an object, with its `.layout`. It needs a reply in QPY."""
        from qiskit import qpy

        if not self.reply.circuit.file:
            raise InputError(
                "the reply is OpenQASM, in `.data`. For `.circuit`, ask for output_format='qpy'."
            )
        return qpy.load(io.BytesIO(self.data))[0]

    def report(self) -> dict[str, Any]:
        return json.loads(self.reply.report_json) | {"warnings": list(self.warnings)}


class Client:
    """A connection to `qutuner serve`, safe to share between threads.

    Tokens and the CA file default to $QUTUNER_TOKEN, $QUTUNER_MANAGEMENT_TOKEN and $QUTUNER_TLS_CA.
    The connection uses TLS if there is a CA file. Without one, a token is refused for any address but this
    machine's, unless `encrypted_elsewhere` (by default, $QUTUNER_ENCRYPTED_ELSEWHERE) says that something
    else encrypts the link. Bad input raises `InputError`, all else `ServiceError`.
    """

    def __init__(
        self,
        address: str = f"127.0.0.1:{DEFAULT_PORT}",
        *,
        token: str | None = None,
        management_token: str | None = None,
        tls_ca: str | Path | None = None,
        encrypted_elsewhere: bool | None = None,
    ) -> None:
        self.address = address
        self._token = _bearer(token, TOKEN_VARIABLE)
        self._management_token = _bearer(management_token, MANAGEMENT_TOKEN_VARIABLE)
        tls_ca = tls_ca or tls_ca_file()
        vouched_for = (
            said_encrypted_elsewhere() if encrypted_elsewhere is None else encrypted_elsewhere is True
        )
        if (self._token or self._management_token) and not (tls_ca or vouched_for or is_local(address)):
            raise InputError(
                f"{address} is not a loopback address, so the token would cross the network in clear. "
                f"For TLS, set {TLS_CA_VARIABLE} to the file that signed the server's certificate. "
                "If something else encrypts the link, such as a VPN or a service mesh, "
                f"set {ENCRYPTED_ELSEWHERE_VARIABLE}=1."
            )
        self._channel = open_channel(address, tls_ca)
        self._tuner = TunerStub(self._channel)
        self._management = ManagementStub(self._channel)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._channel.close()

    def tune(
        self,
        circuit: QuantumCircuit | Source | str | Path | bytes,
        backend: str | Path | Mapping[str, Any] | None = None,
        *,
        model_version: str = "",
        output_format: str = "qpy",
        timeout_s: float | None = None,
        on_progress: Callable[[api.Progress], None] | None = None,
        **options: Any,
    ) -> RemoteResult:
        """Tune a circuit, a file, or a file's bytes. `options` are the fields of the proto's `Options`.

        They have the names and defaults of `qutuner.tune`, so the result does the same to every input state
        and every qubit unless `qubits_initially_zero` or `measured_bits_only` asks for less. Each of its
        `warnings` is also issued as a `QuTunerWarning`. An exception from `on_progress` cancels the call.
        """
        message, source = _circuit(circuit)
        request = api.TuneRequest(
            circuit=message, **_settings([source], backend, options, model_version, output_format)
        )
        with self._plain_errors():
            if on_progress is None:
                reply = self._tuner.Tune(request, timeout=timeout_s, metadata=self._token)
            else:
                events = self._tuner.TuneStream(request, timeout=timeout_s, metadata=self._token)
                reply = _last_of(events, on_progress)
        result = RemoteResult(reply, source.warnings if source else ())
        warn(result.warnings)
        return result

    def tune_batch(
        self,
        circuits: Iterable[QuantumCircuit | Source | str | Path | bytes],
        backend: str | Path | Mapping[str, Any] | None = None,
        *,
        same_layout: bool = False,
        model_version: str = "",
        output_format: str = "qpy",
        timeout_s: float | None = None,
        on_progress: Callable[[api.BatchProgress], None] | None = None,
        **options: Any,
    ) -> list[RemoteResult]:
        """As `qutuner.tune_batch`, with the arguments of `tune`: `budget_s` is for all the circuits."""
        if isinstance(circuits, str | bytes) or not isinstance(circuits, Iterable):
            raise InputError(f"circuits must be a list, not a {type(circuits).__name__}. For one, use tune.")
        if not (read := [_circuit(circuit) for circuit in circuits]):
            return []
        for index, (message, source) in enumerate(read):
            if source is not None:  # Circuits of one template have one name.
                message.name = (
                    encodable(source.name) if source.format else f"circuits[{index}] ({message.name})"
                )
        messages, sources = zip(*read, strict=True)
        settings = _settings(sources, backend, options, model_version, output_format)
        request = api.TuneBatchRequest(circuits=messages, same_layout=same_layout, **settings)
        with self._plain_errors():
            reply = _last_of(
                self._tuner.TuneBatch(request, timeout=timeout_s, metadata=self._token), on_progress
            )
        pairs = zip(reply.results, sources, strict=True)
        results = [RemoteResult(each, source.warnings if source else ()) for each, source in pairs]
        warn(dict.fromkeys(warning for result in results for warning in result.warnings))
        return results

    def list_models(self, *, timeout_s: float | None = 30) -> api.ListModelsReply:
        with self._plain_errors():
            token = self._token or self._management_token
            return self._tuner.ListModels(api.ListModelsRequest(), timeout=timeout_s, metadata=token)

    def rollout(
        self,
        archive: str | Path,
        *,
        canaries: Sequence[QuantumCircuit | str | Path | bytes] = (),
        canary_backend: str | Path | Mapping[str, Any] | None = None,
        tolerance: float | None = None,
        qubits_initially_zero: bool = False,
        measured_bits_only: bool = False,
        timeout_s: float | None = None,
    ) -> api.SwitchReply:
        """Make a .mar file the active version, unless it is broken or clearly worse on the canaries."""
        request = api.RolloutRequest(
            archive=read_bytes(Path(archive), MAX_MESSAGE_BYTES),
            canaries=[_circuit(canary)[0] for canary in canaries],
            canary_device=None if canary_backend is None else _device(canary_backend),
            tolerance=tolerance,
            qubits_initially_zero=qubits_initially_zero,
            measured_bits_only=measured_bits_only,
        )
        with self._plain_errors():
            return self._management.Rollout(request, timeout=timeout_s, metadata=self._management_token)

    def rollback(self, model_name: str, *, timeout_s: float | None = None) -> api.SwitchReply:
        request = api.RollbackRequest(model_name=model_name)
        with self._plain_errors():
            return self._management.Rollback(request, timeout=timeout_s, metadata=self._management_token)

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            if error.code() == grpc.StatusCode.INVALID_ARGUMENT:
                raise InputError(error.details()) from None
            raise ServiceError(error.code(), f"{self.address}: {error.details()}") from None


def tls_ca_file() -> str | None:
    return os.environ.get(TLS_CA_VARIABLE)


def open_channel(address: str, tls_ca: str | Path | None) -> grpc.Channel:
    options = [
        ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
        ("grpc.use_local_subchannel_pool", 1),
        *(NO_PROXY if is_local(address) else ()),  # A proxy may be on another machine.
    ]
    if tls_ca:
        return grpc.secure_channel(address, grpc.ssl_channel_credentials(read_bytes(Path(tls_ca))), options)
    return grpc.insecure_channel(address, options)


def _bearer(token: str | None, variable: str) -> tuple[tuple[str, str], ...]:
    if not (token := (token or os.environ.get(variable, "")).strip()):
        return ()
    require_valid_token(token, variable)
    return (("authorization", f"Bearer {token}"),)


def _last_of(events: Any, on_progress: Callable[[Any], None] | None) -> Any:
    """The reply that ends a stream."""
    try:
        for event in events:
            if on_progress and event.HasField("progress"):
                on_progress(event.progress)
    finally:
        events.cancel()
    return event.reply


def _settings(
    sources: Sequence[Source | None],
    backend: str | Path | Mapping[str, Any] | None,
    options: dict[str, Any],
    model_version: str,
    output_format: str,
) -> dict[str, Any]:
    """The fields that both kinds of request have."""
    if output_format not in FORMATS:
        raise InputError(f"unknown circuit format '{output_format}'. Choose from {', '.join(FORMATS)}.")
    if options.get("initial_layout") is None:  # QPY has no place for a file's `$5`.
        layout, *others = {source and source.layout for source in sources}
        if others:
            raise InputError(
                "the circuits name different device qubits, and a call has one layout. Send them apart."
            )
        options = options | {"initial_layout": layout}
    return {
        "device": _device(backend),
        "options": _options(options),
        "model_version": model_version,
        "output_format": f"CIRCUIT_FORMAT_{output_format.upper()}",
    }


def _circuit(circuit: QuantumCircuit | Source | str | Path | bytes) -> tuple[api.Circuit, Source | None]:
    """The message, and what reading found, unless the reading is left to the server."""
    if isinstance(circuit, bytes):
        return api.Circuit(file=circuit), None
    if isinstance(circuit, str | Path):
        name = os.fsencode(circuit).decode(errors="replace")
        return api.Circuit(file=read_bytes(Path(circuit)), name=name), None
    from qiskit import QuantumCircuit

    from qutuner.circuits.read import Source, read_circuit
    from qutuner.service.portable import portable

    if not isinstance(circuit, QuantumCircuit | Source):
        raise InputError(f"the client takes a QuantumCircuit, a path or bytes, not {type(circuit).__name__}.")
    source = read_circuit(circuit)  # Here, where the caller's own gate classes are known.
    return api.Circuit(file=dump_circuit(portable(source.circuit), "qpy"), name=source.circuit.name), source


def _device(backend: str | Path | Mapping[str, Any] | None) -> api.Device:
    if backend is None:
        return api.Device(none=True)
    if isinstance(backend, str) and not backend.lower().endswith(_DEVICE_SUFFIXES):
        return api.Device(name=backend)
    if isinstance(backend, str | Path):
        from qutuner.devices.description import read_description

        backend = {"name": Path(backend).stem, **read_description(Path(backend))}
    if not isinstance(backend, Mapping):
        raise InputError(
            f"the client takes a device's name, file or description, not {type(backend).__name__}."
        )
    try:
        return api.Device(description_json=json.dumps(dict(backend), default=str))
    except (TypeError, ValueError) as error:
        raise InputError(f"the device description cannot be sent as JSON: {error}.") from None


def _options(options: Mapping[str, Any]) -> api.Options:
    message = api.Options()
    for name, value in options.items():
        if name not in api.Options.DESCRIPTOR.fields_by_name:
            known = ", ".join(api.Options.DESCRIPTOR.fields_by_name)
            raise InputError(f"the server has no option '{name}'. It takes {known}.")
        if name == "qubits" and isinstance(value, Iterable) and not isinstance(value, str | Mapping):
            value = list(value)
            if not value:  # It would arrive as no region at all.
                raise InputError("qubits is empty. List the device qubits that may be used, or leave it out.")
        if isinstance(value, Mapping | Set):  # Only its keys would be sent, as if they were the list.
            raise InputError(f"{name} cannot be {value!r}. Give a layout as a list of device qubits.")
        try:
            message.MergeFrom(api.Options(**{name: value}))
        except (TypeError, ValueError):
            raise InputError(f"{name} cannot be {value!r}.") from None
    return message
