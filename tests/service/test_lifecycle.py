"""Starting, securing, restarting and stopping a server."""

import shutil
import socket
import ssl
import subprocess
import sys
import urllib.error
import urllib.request
from pathlib import Path

import grpc
import pytest
from grpc import StatusCode
from grpc_health.v1 import health_pb2, health_pb2_grpc
from serving import QUTUNER, TOFFOLI, Server, clean_environment, copy_bundle, long_request, wait_for

from qutuner.models.bundle import SHIPPED
from qutuner.service.access import Access
from qutuner.service.archive import archive_bundle
from qutuner.service.client import Client, ServiceError
from qutuner.service.generated.tuner_pb2_grpc import TunerStub
from qutuner.service.server import _metrics_server
from qutuner.service.settings import Settings

TOKEN = "a-token-for-callers"
NAME = "qiskit-gates-default"


def failed_start(state_dir, *arguments, **environment):
    command = [QUTUNER, "serve", "--port=0", f"--state-dir={state_dir}", *arguments]
    run = subprocess.run(
        command, env=clean_environment(**environment), capture_output=True, text=True, timeout=200
    )
    assert run.returncode != 0
    assert "Traceback" not in run.stderr
    return " ".join(run.stderr.split())


def test_missing_java_says_what_to_install(tmp_path):
    assert "openjdk-17-jre-headless" in failed_start(tmp_path, PATH=str(tmp_path), JAVA_HOME="")


def test_a_java_that_cannot_run_torchserve_shows_why(tmp_path):
    assert "Unrecognized" in failed_start(tmp_path, JAVA_TOOL_OPTIONS="-XX:NoSuchOption")


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"cannot listen on 127.0.0.1:{port}" in failed_start(
            tmp_path, f"--port={port}", "--metrics-port=0"
        )


def test_two_servers_cannot_share_a_state_folder(server):
    assert "another server" in failed_start(server.state_dir)


def test_a_roll_out_survives_a_killed_gateway_and_no_process_does(tmp_path):
    copy_bundle(SHIPPED / "qiskit-gates-paper", tmp_path / "bundles" / "only", "first")
    archive = archive_bundle(copy_bundle(SHIPPED / NAME, tmp_path / "new", "new"), tmp_path)
    arguments = (tmp_path / "state", f"--bundles={tmp_path / 'bundles'}")
    with Server(*arguments) as server, server.client() as client:
        assert (
            client.rollout(archive, canaries=[TOFFOLI], canary_backend="fake_manila").previous_version == ""
        )
        assert server.workers()
        scratch = Path(server.java().cwd()).parent
        server.process.kill()
        wait_for(lambda: not server.family(), timeout_s=30)
        shutil.rmtree(scratch)

    (too_deep_for_sockets := tmp_path / ("long" * 25)).mkdir()
    with (
        Server(*arguments, "--idle=1", TMPDIR=str(too_deep_for_sockets)) as server,
        server.client() as client,
    ):
        assert not server.workers()
        assert client.tune(TOFFOLI, "fake_manila", max_evaluations=1).reply.model_version == "new"
        wait_for(lambda: server.events("worker_stopped") and not server.workers())
        assert server.events("worker_stopped")[0]["reason"] == "idle"


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    command = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    subprocess.run([*command.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=folder, check=True)
    return folder / "cert.pem"


@pytest.fixture(scope="module")
def secured(certificate):
    tls = (f"--tls-cert={certificate}", f"--tls-key={certificate.with_name('key.pem')}")
    with Server(certificate.with_name("state"), *tls, "--drain=200", QUTUNER_TOKEN=TOKEN) as server:
        yield server


def test_a_key_that_is_not_one_is_named(tmp_path, certificate):
    assert "not a PEM" in failed_start(tmp_path, f"--tls-cert={certificate}", f"--tls-key={certificate}")


def test_tokens_and_tls(secured, certificate):
    def code_of(action, **options):
        with Client(secured.address, **options) as client:
            try:
                action(client)
            except ServiceError as error:
                return error.code
        return StatusCode.OK

    listing, tls = Client.list_models, {"tls_ca": certificate}
    assert code_of(listing, token=TOKEN, **tls) == StatusCode.OK
    assert code_of(listing, token=TOKEN) == StatusCode.UNAVAILABLE
    assert code_of(listing, **tls) == StatusCode.UNAUTHENTICATED
    assert code_of(listing, token=TOKEN + "x", **tls) == StatusCode.UNAUTHENTICATED
    assert (
        code_of(lambda c: c.tune(TOFFOLI, "fake_manila", on_progress=print), **tls)
        == StatusCode.UNAUTHENTICATED
    )
    assert code_of(lambda c: c.rollback(NAME), management_token=TOKEN, **tls) == StatusCode.PERMISSION_DENIED
    assert "QUTUNER_TOKEN" not in secured.java().environ()


def test_metrics_need_the_token_too(secured, certificate):
    tls = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=certificate))
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), tls)
    url = f"https://{secured.metrics_address}/metrics"
    with pytest.raises(urllib.error.HTTPError, match="401"):
        opener.open(url)
    with opener.open(urllib.request.Request(url, headers={"Authorization": f"Bearer {TOKEN}"})) as response:
        assert b"qutuner_queued_calls" in response.read()


def test_an_idle_connection_does_not_block_metrics_over_tls(tmp_path, certificate):
    settings = Settings(
        metrics_port=0, state_dir=tmp_path, tls_cert=certificate, tls_key=certificate.with_name("key.pem")
    )
    tls = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=certificate))
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), tls)
    with (
        _metrics_server(settings, Access(settings)) as port,
        socket.create_connection(("127.0.0.1", port)),
        opener.open(f"https://127.0.0.1:{port}/metrics", timeout=30) as response,
    ):
        assert b"qutuner_queued_calls" in response.read()


def test_the_health_probe_needs_no_token(secured, certificate):
    probe = [sys.executable, "-m", "qutuner.service.probe", secured.address]
    assert subprocess.run(probe, env=clean_environment(QUTUNER_TLS_CA=str(certificate))).returncode == 0
    assert subprocess.run(probe, env=clean_environment()).returncode == 1


def test_sigterm_drains_and_stops_everything(secured, certificate):
    request = long_request()
    request.options.budget_s = 3
    credentials = grpc.ssl_channel_credentials(certificate.read_bytes())
    with grpc.secure_channel(secured.address, credentials) as channel:
        stub, token = TunerStub(channel), [("authorization", f"Bearer {TOKEN}")]
        events = stub.TuneStream(request, metadata=token)
        next(events)
        assert secured.workers()
        secured.process.terminate()
        wait_for(lambda: secured.events("draining"))

        health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        assert health.status == health.NOT_SERVING
        with pytest.raises(grpc.RpcError, match="stopping"):
            stub.Tune(request, metadata=token)
        assert list(events)[-1].reply.circuit.qasm
    assert secured.process.wait(100) == 0
    assert not secured.family()
