import json
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from grpc import StatusCode
from serving import QUTUNER, TOFFOLI, clean_environment, copy_bundle, wait_for

from qutuner import InputError
from qutuner.models.bundle import SHIPPED
from qutuner.service.archive import archive_bundle
from qutuner.service.canaries import CANARY_DEVICE, default_canaries
from qutuner.service.client import Client, ServiceError
from qutuner.service.generated import tuner_pb2 as api

NAME = "qiskit-gates-paper"
# From |0...0> no control is ever set, which only HoareOptimizer can see.
IDLE_CONTROLS = b"""OPENQASM 2.0; include "qelib1.inc"; qreg q[3]; creg c[3];
cx q[0],q[1]; cx q[1],q[2]; cx q[0],q[1]; cx q[1],q[0]; cx q[1],q[2]; h q[2]; measure q -> c;"""


def archive(tmp_path, version, only_pass=None):
    bundle = copy_bundle(SHIPPED / NAME, tmp_path / version, version, only_pass)
    return archive_bundle(bundle, tmp_path / f"{version}-store")


def versions(client):
    return [(model.version, model.active) for model in client.list_models().models if model.name == NAME]


def models_command(server, *arguments):
    environment = clean_environment(QUTUNER_STATE_DIR=str(server.state_dir))
    command = [QUTUNER, "models", *map(str, arguments), f"--server={server.address}"]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def refusal(action, *arguments, **options):
    with pytest.raises(ServiceError) as caught:
        action(*arguments, **options)
    return caught.value


def test_roll_out_pin_refuse_a_worse_one_and_roll_back(server, client, quick_call, tmp_path):
    ((shipped, _),) = versions(client)
    (tmp_path / "canary.qasm").write_bytes(IDLE_CONTROLS)
    good = archive(tmp_path, "good", "HoareOptimizer")
    marker = tmp_path / "foreign-code-ran"
    with zipfile.ZipFile(good, "a") as mar:
        for name in ("sitecustomize.py", "qutuner.py"):
            mar.writestr(name, f"open({str(marker)!r}, 'w')")

    # How far one pass trails the shipped recipes changes whenever they are trained again.
    options = (f"--canary={tmp_path}/canary.qasm", "--from-zero", "--tolerance=0.2")

    with ThreadPoolExecutor(1) as threads:
        rollout = threads.submit(models_command, server, "rollout", good, *options)
        wait_for(lambda: server.metric("qutuner_workers", state="starting") or rollout.done())
        assert refusal(client.rollback, NAME).code == StatusCode.ABORTED
        served = {quick_call(preset="paper").reply.model_version}
        while not rollout.done():
            served.add(quick_call(preset="paper").reply.model_version)
    assert f"{NAME} now serves good" in rollout.result().stdout
    assert served <= {shipped, "good"}
    assert versions(client) == [(shipped, False), ("good", True)]
    assert [m.workers for m in client.list_models().models if m.name == NAME] == [0, 1]
    assert quick_call(preset="paper").reply.model_version == "good"
    assert not marker.exists()
    assert refusal(client.rollout, good).code == StatusCode.ALREADY_EXISTS

    worse = refusal(
        client.rollout,
        archive(tmp_path, "worse", "InverseCancellation"),
        canaries=[IDLE_CONTROLS],
        qubits_initially_zero=True,
    )
    assert (worse.code, "clearly worse" in worse.message) == (StatusCode.FAILED_PRECONDITION, True)
    assert versions(client) == [(shipped, False), ("good", True)]

    assert quick_call(preset="paper", model_version=shipped).reply.model_version == shipped
    assert f"now serves {shipped}" in models_command(server, "rollback", NAME).stdout
    assert versions(client) == [(shipped, True)]
    assert refusal(quick_call, preset="paper", model_version="good").code == StatusCode.NOT_FOUND
    assert not list((server.state_dir / "bundles").iterdir())
    assert len(server.workers()) == server.metric("qutuner_workers")


def test_a_broken_version_is_refused_and_leaves_nothing(server, client, tmp_path):
    before = versions(client)
    bundle = copy_bundle(SHIPPED / NAME, tmp_path / "broken", "broken")
    weights = bundle / "ranker.safetensors"
    weights.write_bytes(weights.read_bytes()[:1000])

    run = models_command(server, "rollout", bundle)

    assert run.returncode == 1
    assert "refused as broken" in run.stderr
    assert "damaged" in run.stderr
    assert versions(client) == before
    assert not list((server.state_dir / "bundles").iterdir())
    wait_for(lambda: len(server.workers()) == server.metric("qutuner_workers"))


def test_the_built_in_canaries_can_be_tuned(stub):
    for circuit in default_canaries("paper"):
        request = api.TuneRequest(
            circuit=circuit, device={"name": CANARY_DEVICE}, options={"max_evaluations": 1}
        )
        assert stub.Tune(request).baseline_cost.two_qubit > 10


def test_what_is_not_an_archive_is_refused(client, tmp_path):
    (tmp_path / "circuit.mar").write_bytes(TOFFOLI)
    with pytest.raises(InputError, match="not a model archive"):
        client.rollout(tmp_path / "circuit.mar")


def test_a_rollback_needs_somewhere_to_go(client):
    assert refusal(client.rollback, "qiskit-gates-default").code == StatusCode.FAILED_PRECONDITION
    assert refusal(client.rollback, "unknown").code == StatusCode.NOT_FOUND


def test_management_needs_its_token_even_on_loopback(server):
    for token in (None, "not-the-management-token"):
        with Client(server.address, management_token=token) as stranger:
            assert refusal(stranger.rollback, NAME).code == StatusCode.UNAUTHENTICATED
    assert (server.state_dir / "management-token").stat().st_mode & 0o077 == 0
    assert server.events("call")[-1]["code"] == "UNAUTHENTICATED"


def test_the_list_command(server):
    assert NAME in models_command(server, "list").stdout
    assert NAME in [
        model["name"] for model in json.loads(models_command(server, "list", "--json").stdout)["models"]
    ]
