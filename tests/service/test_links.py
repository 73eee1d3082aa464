"""Nothing leaves this machine in clear. Other addresses are only text here: none gets a socket."""

import os
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest
from grpc_health.v1 import health, health_pb2_grpc
from typer.testing import CliRunner

from qutuner import InputError
from qutuner.cli import app
from qutuner.service.addresses import is_local
from qutuner.service.client import Client
from qutuner.service.probe import is_serving
from qutuner.service.settings import Settings

TOKEN = "t" * 16
TLS = {"tls_cert": Path("cert.pem"), "tls_key": Path("key.pem")}
OTHER_HOSTS = ["0.0.0.0", "::", "", "192.0.2.1", "::ffff:192.0.2.1", "::ffff:0.0.0.0", "127.0.0.1.example"]
ELSEWHERE = "tuner.example:50051"


class WouldConnect(Exception):
    pass


@pytest.fixture(autouse=True)
def _plain_environment(monkeypatch):
    for name in list(os.environ):
        if name.startswith("QUTUNER_") or "proxy" in name.lower():
            monkeypatch.delenv(name)


@pytest.fixture
def no_channels(monkeypatch):
    def stop_as(kind):
        def stop(*_):
            raise WouldConnect(kind)

        return stop

    monkeypatch.setattr(grpc, "insecure_channel", stop_as("in clear"))
    monkeypatch.setattr(grpc, "secure_channel", stop_as("with TLS"))


@pytest.mark.parametrize("host", OTHER_HOSTS)
def test_listening_beyond_loopback_needs_a_token_and_encryption(host):
    with pytest.raises(InputError, match=r"--tls-cert.*--encrypted-elsewhere"):
        Settings(host=host, token=TOKEN)
    for encryption in (TLS, {"encrypted_elsewhere": True}):
        assert Settings(host=host, token=TOKEN, **encryption).host == host
        with pytest.raises(InputError, match="QUTUNER_TOKEN"):
            Settings(host=host, **encryption)


@pytest.mark.parametrize("host", ["127.0.0.1", "127.8.9.10", "::1", "::ffff:127.0.0.1", "localhost"])
def test_listening_on_loopback_needs_neither(host):
    assert Settings(host=host).host == host


@pytest.mark.parametrize(
    ("flags", "variable", "starts"),
    [
        ([], "", False),
        ([], "0", False),
        ([], "false", False),
        ([], "1", True),
        (["--encrypted-elsewhere"], "", True),
    ],
)
def test_the_images_command_starts_in_clear_only_on_the_operators_word(monkeypatch, flags, variable, starts):
    started = []
    monkeypatch.setattr("qutuner.service.server.run", started.append)
    environment = {"QUTUNER_TOKEN": TOKEN, "QUTUNER_ENCRYPTED_ELSEWHERE": variable}
    run = CliRunner().invoke(app, ["serve", "--host", "0.0.0.0", *flags], env=environment)
    assert bool(started) == starts
    assert ("in clear" in str(run.exception)) != starts


@pytest.mark.parametrize(
    "target",
    [
        "127.0.0.1:50051",
        "127.0.0.1",
        "LocalHost:50051",
        "[::1]:50051",
        "[::ffff:127.0.0.1]:50051",
        "dns:///localhost:50051",
        "ipv4:127.0.0.1:1,127.0.0.2:2",
        "ipv6:[::1]:50051",
        "unix:tuner.sock",
        "unix:///run/tuner.sock",
        "unix-abstract:tuner",
    ],
)
def test_a_token_may_go_in_clear_to_this_machine(no_channels, target):
    with pytest.raises(WouldConnect, match="in clear"):
        Client(target, token=TOKEN)


@pytest.mark.parametrize(
    "target",
    [
        ELSEWHERE,
        "",
        "0.0.0.0:50051",
        "[::]:50051",
        "[::ffff:192.0.2.1]:50051",
        "::1:5005",  # One IPv6 address, with no port.
        "localhost.example:50051",
        "127.0.0.1.example:50051",
        "localhost:1@tuner.example:50051",
        "dns:///tuner.example:50051",
        "dns://192.0.2.1/localhost:50051",  # That name server could answer anything.
        "ipv4:127.0.0.1:1,192.0.2.1:2",
        "ipv6:[::1]:1,[2001:db8::1]:2",
        "xds:///localhost:50051",
        "vsock:3:50051",
        "unix://tuner.example/socket",
    ],
)
@pytest.mark.parametrize("token", ["token", "management_token"])
def test_no_token_goes_in_clear_anywhere_else(no_channels, target, token):
    assert not is_local(target)
    with pytest.raises(InputError, match=r"QUTUNER_TLS_CA.*QUTUNER_ENCRYPTED_ELSEWHERE"):
        Client(target, **{token: TOKEN})


def test_what_lets_a_client_go_elsewhere(no_channels, monkeypatch, tmp_path):
    (authority := tmp_path / "ca.pem").write_text("unread until a connection is made")
    with pytest.raises(WouldConnect, match="in clear"):
        Client(ELSEWHERE)
    monkeypatch.setenv("QUTUNER_TOKEN", TOKEN)
    with pytest.raises(WouldConnect, match="with TLS"):
        Client(ELSEWHERE, tls_ca=authority)
    with pytest.raises(WouldConnect, match="in clear"):
        Client(ELSEWHERE, encrypted_elsewhere=True)
    monkeypatch.setenv("QUTUNER_ENCRYPTED_ELSEWHERE", "1")
    with pytest.raises(WouldConnect, match="in clear"):
        Client(ELSEWHERE)
    with pytest.raises(InputError, match="in clear"):
        Client(ELSEWHERE, encrypted_elsewhere=False)


@pytest.mark.parametrize(
    "command",
    ["models list", "models rollout new.mar", "models rollback name", "tune in.qasm -b fake_manila"],
)
def test_no_command_sends_a_token_in_clear(no_channels, command):
    def outcome(*flags, **variables):
        arguments = [*command.split(), f"--server={ELSEWHERE}", *flags]
        return CliRunner().invoke(app, arguments, env={"QUTUNER_TOKEN": TOKEN, **variables}).exception

    assert isinstance(refusal := outcome(), InputError)
    assert "in clear" in str(refusal)
    assert isinstance(outcome(QUTUNER_ENCRYPTED_ELSEWHERE="1"), WouldConnect)
    if command.startswith("models"):
        assert isinstance(outcome("--encrypted-elsewhere"), WouldConnect)


class Recorder(health.HealthServicer):
    def Check(self, request, context):
        self.metadata = dict(context.invocation_metadata())
        return super().Check(request, context)


@pytest.fixture
def listener():
    server, recorder = grpc.server(ThreadPoolExecutor(1)), Recorder()
    health_pb2_grpc.add_HealthServicer_to_server(recorder, server)
    recorder.address = f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"
    server.start()
    yield recorder
    server.stop(None).wait()


def test_the_probe_sends_no_token(listener, monkeypatch):
    monkeypatch.setenv("QUTUNER_TOKEN", TOKEN)
    assert is_serving(listener.address)
    assert "authorization" not in listener.metadata


@pytest.mark.parametrize("scheme", ["", "dns:///", "ipv4:"])
@pytest.mark.parametrize("variable", ["grpc_proxy", "https_proxy", "http_proxy", "GRPC_ADDRESS_HTTP_PROXY"])
def test_a_loopback_call_passes_through_no_proxy(listener, monkeypatch, variable, scheme):
    with socket.socket() as closed:  # A call that goes through this proxy fails.
        closed.bind(("127.0.0.1", 0))
        proxy = f"127.0.0.1:{closed.getsockname()[1]}"
        monkeypatch.setenv(variable, proxy if variable.isupper() else f"http://{proxy}")
        monkeypatch.setenv("GRPC_ADDRESS_HTTP_PROXY_ENABLED_ADDRESSES", "127.0.0.1")
        assert is_serving(scheme + listener.address)
