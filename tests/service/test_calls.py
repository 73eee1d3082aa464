import io
import json
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import grpc
import pytest
from google.protobuf import descriptor_pool, json_format, message_factory
from grpc import StatusCode
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase
from helpers import assert_same_meaning
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister, qasm2, qasm3, qpy
from qiskit.circuit import Parameter, Qubit
from qiskit.quantum_info import Operator
from serving import QUTUNER, TOFFOLI, assert_tuned, clean_environment, long_request, wait_for

import qutuner
from qutuner.circuits.read import Source, parse_circuit
from qutuner.circuits.write import record_in
from qutuner.cli import main
from qutuner.models.bundle import SHIPPED, shipped_bundle
from qutuner.models.manifest import read_manifest
from qutuner.service.client import ServiceError
from qutuner.service.generated import tuner_pb2 as api
from qutuner.service.settings import MAX_MESSAGE_BYTES, MAX_TUNE_REQUEST_BYTES

ROOT = Path(__file__).parents[2]
LINE = {"qubits": 4, "gates": ["cz", "rz", "sx", "x"], "coupling": "line"}


def test_the_service_and_the_library_give_the_same_circuit(client):
    source = qasm2.loads(TOFFOLI.decode())
    remote = client.tune(source, "fake_manila", max_evaluations=12, seed=7)
    local = qutuner.tune(source, "fake_manila", max_evaluations=12, seed=7, workers=1)

    assert remote.circuit == local.circuit
    assert_same_meaning(source, remote.circuit)
    reply, report = remote.reply, local.report()
    assert list(reply.initial_layout) == report["initial_layout"]
    assert list(reply.final_layout) == report["final_layout"]
    assert (reply.cost.two_qubit, reply.cost.depth) == (local.cost.two_qubit, local.cost.depth)
    assert reply.baseline_cost.two_qubit == local.baseline_cost.two_qubit
    assert (remote.score, remote.verification) == (local.score, local.verification)
    assert reply.compiler_version == report["compiler_version"]
    assert reply.model_version == read_manifest(shipped_bundle("qiskit", "gates", "default")).version
    assert remote.report().keys() == report.keys()
    assert reply.baseline_stand_in == (report["baseline_stand_in"] or "")


def test_a_batch_gives_what_the_library_gives(client):
    sweep = [QuantumCircuit(3) for _ in range(3)]
    for angle, circuit in enumerate(sweep):
        circuit.crx(angle, 0, 2)
        circuit.ccx(0, 1, 2)
    options = {"same_layout": True, "max_evaluations": 2, "qubits": range(1, 5)}
    seen = []
    remote = client.tune_batch(sweep, "fake_manila", on_progress=seen.append, **options)
    local = qutuner.tune_batch(sweep, "fake_manila", workers=1, **options)

    assert [each.circuit for each in remote] == [each.circuit for each in local]
    assert remote[1].reply.cost.two_qubit_depth == local[1].cost.two_qubit_depth > 0
    assert seen[0].total == 3
    with pytest.raises(qutuner.InputError, match=r"circuits\[1\].*circuits\[2\]"):
        client.tune_batch([TOFFOLI, b"qreg q[1]; nonesuch q;", b"qreg"], "fake_manila")
    with pytest.raises(qutuner.InputError, match="at most 1,000 circuits"):
        client.tune_batch([TOFFOLI] * 1001, "fake_manila")


def test_a_call_needs_no_device_and_takes_a_tolerance(client):
    source = QuantumCircuit(3)
    source.ccx(0, 1, 2)
    result = client.tune(source, max_evaluations=1, tolerance=1e-3)
    assert (Operator(result.circuit), result.reply.tolerance) == (Operator(source), 1e-3)


def test_the_recipe_in_a_reply_replays(quick_call, tmp_path):
    result = quick_call()
    (tmp_path / "recipe.json").write_text(result.reply.recipe.json)
    recipe = qutuner.Recipe.load(tmp_path / "recipe.json")
    steps = result.reply.recipe
    assert (*steps.before, steps.router, *steps.after) == recipe.steps.names
    assert recipe.apply(qasm2.loads(TOFFOLI.decode()), "fake_manila") == result.circuit


@pytest.mark.parametrize("output_format", ["qasm2", "qasm3"])
def test_text_and_layouts_alone_give_back_the_circuit(client, output_format):
    source = QuantumCircuit(3)
    source.ry(0.3, 0)
    source.ccx(0, 1, 2)
    source.swap(0, 2)
    result = client.tune(
        source, LINE, max_evaluations=3, initial_layout=[3, 1, 2], output_format=output_format
    )

    text = result.data.decode()
    legacy = qasm2.LEGACY_CUSTOM_INSTRUCTIONS
    tuned = qasm3.loads(text) if output_format == "qasm3" else qasm2.loads(text, custom_instructions=legacy)
    if output_format == "qasm2":  # It has no statement for the phase.
        tuned.global_phase = record_in(result.data).global_phase
    assert list(result.reply.initial_layout) == [3, 1, 2]
    assert set(tuned.count_ops()) <= set(LINE["gates"])
    assert_same_meaning(source, tuned, starts=[3, 1, 2], ends=list(result.reply.final_layout))


def test_the_callers_own_parameters_still_bind(client):
    angle, source = Parameter("angle"), QuantumCircuit(2)
    source.crz(angle, 0, 1)
    tuned = client.tune(source, LINE, max_evaluations=2).circuit
    assert_same_meaning(source.assign_parameters({angle: 0.4}), tuned.assign_parameters({angle: 0.4}))


@pytest.mark.parametrize("freedom", [None, "qubits_initially_zero", "measured_bits_only"])
def test_a_freedom_applies_only_if_it_is_asked_for(quick_call, freedom):
    result = quick_call(**{freedom: True} if freedom else {})
    for name in ("qubits_initially_zero", "measured_bits_only"):
        recipe = qutuner.Recipe.from_dict(json.loads(result.reply.recipe.json))
        assert (
            getattr(result.reply, name) is result.report()[name] is getattr(recipe, name) is (name == freedom)
        )


def test_the_global_phase_comes_back(client):
    source = QuantumCircuit(2, global_phase=0.7)
    source.ch(0, 1)
    tuned = client.tune(source, LINE | {"qubits": 2}, max_evaluations=1).circuit
    assert Operator.from_circuit(tuned) == Operator(source)


def test_what_the_client_learnt_by_reading_a_file_is_not_lost(client):
    source = Source(qasm2.loads(TOFFOLI.decode()), "in.qasm", warnings=("a remark",), layout=(3, 1, 2))
    with pytest.warns(qutuner.QuTunerWarning, match="a remark"):
        pinned, moved = (
            client.tune(source, LINE, max_evaluations=1, initial_layout=layout)
            for layout in (None, [0, 2, 1])
        )
    assert pinned.circuit.layout.initial_index_layout(filter_ancillas=True) == [3, 1, 2]
    assert list(moved.reply.initial_layout) == [0, 2, 1]
    assert pinned.report()["warnings"] == ["a remark"]


@pytest.mark.parametrize("as_source", [False, True])
def test_physical_qubits_stay_and_text_says_so(client, as_source):
    text = b'OPENQASM 3; include "stdgates.inc"; bit c; h $3; cx $3, $1; c = measure $1;'
    sent = parse_circuit(text, "in.qasm") if as_source else text
    result = client.tune(sent, LINE, max_evaluations=2, measured_bits_only=True, output_format="qasm3")
    record = record_in(result.data)
    assert list(result.reply.initial_layout) == [0, 1, 2, 3]
    assert record.freedoms == ["measured_bits_only"]


def test_the_servers_warnings_are_pythons_too(client):
    source = QuantumCircuit(QuantumRegister(1), ClassicalRegister(1, "s"))
    source.measure(0, 0)
    with pytest.warns(qutuner.QuTunerWarning, match="'s' as") as caught:
        result = client.tune(source, LINE, max_evaluations=1, output_format="qasm3")
    assert [(str(each.message), each.filename) for each in caught] == [(*result.warnings, __file__)]


def test_zero_is_an_option_and_not_an_absence(quick_call):
    with pytest.raises(qutuner.InputError, match="budget_s"):
        quick_call(budget_s=0)


def test_a_stream_reports_progress_and_ends_with_the_reply(stub):
    request = long_request()
    request.options.budget_s = 1.5
    *progress, last = stub.TuneStream(request)
    times = [event.progress.elapsed_s for event in progress]
    assert len(times) >= 2
    assert times == sorted(times)
    assert {event.progress.budget_s for event in progress} == {1.5}
    assert last.reply.circuit.qasm.startswith("OPENQASM 3")


@pytest.mark.parametrize(
    ("circuit", "backend", "options", "cause"),
    [
        (b"OPENQASM 2.0;\nqreg q[1];\nnonsense q[0];", "fake_manila", {}, "nonsense"),
        (b"\xff\xfe\x00", "fake_manila", {}, "circuit"),
        (TOFFOLI, "fake_manilla", {}, "fake_manila"),
        (TOFFOLI, LINE | {"qubits": 2}, {}, "qubits"),
        (TOFFOLI, LINE | {"gates": ["warp"]}, {}, "warp"),
        (TOFFOLI, "fake_manila", {"initial_layout": [0, 0, 1]}, "layout"),
        (TOFFOLI, "fake_manila", {"initial_layout": {2: 0, 0: 1, 1: 2}}, "as a list"),
        (TOFFOLI, "fake_manila", {"budget_s": 121}, "at most 120"),
        (TOFFOLI, "fake_manila", {"budget_s": float("nan")}, "budget_s"),
        (TOFFOLI, "fake_manila", {"max_evaluations": 10_001}, "at most 10,000"),
        (TOFFOLI, "fake_manila", {"seed": -1}, "seed"),
        (TOFFOLI, "fake_manila", {"bundle": "mine"}, "no option 'bundle'"),
    ],
)
def test_bad_input_names_its_cause(client, circuit, backend, options, cause):
    with pytest.raises(qutuner.InputError, match=cause):
        client.tune(circuit, backend, **options)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"circuit": {}}, StatusCode.INVALID_ARGUMENT),
        ({"device": {"description_json": "{"}}, StatusCode.INVALID_ARGUMENT),
        ({"device": {"description_json": "[]"}}, StatusCode.INVALID_ARGUMENT),
        ({"output_format": 99}, StatusCode.INVALID_ARGUMENT),
        ({"options": {"compiler": "é" * 20_000}}, StatusCode.NOT_FOUND),
        ({"model_version": "unknown"}, StatusCode.NOT_FOUND),
        ({"circuit": {"file": MAX_TUNE_REQUEST_BYTES}}, StatusCode.RESOURCE_EXHAUSTED),
        ({"circuit": {"file": MAX_MESSAGE_BYTES}}, StatusCode.RESOURCE_EXHAUSTED),
    ],
)
def test_each_failure_has_its_documented_code(stub, change, code):
    if size := change.get("circuit", {}).get("file"):
        change = {"circuit": {"file": bytes(size)}}
    fields = {"circuit": {"file": TOFFOLI}, "device": {"name": "fake_manila"}} | change
    with pytest.raises(grpc.RpcError) as caught:
        stub.Tune(api.TuneRequest(**fields))
    assert caught.value.code() == code


def test_a_request_past_torchserves_default_size_goes_through(client):
    padded = TOFFOLI + b"\n//" + b"." * 7_000_000 + b"\n"
    assert_tuned(client.tune(padded, "fake_manila", max_evaluations=2))


@pytest.mark.parametrize("header", ["OPENQASM 2.0;", "OPENQASM 3.0;"])
def test_a_request_cannot_include_a_file(stub, tmp_path, header):
    (tmp_path / "mine.inc").write_text("gate mine a { U(0,0,1) a; }\n")
    for include in (tmp_path / "mine.inc", "mine.inc"):
        text = f'{header} include "{include}"; qreg q[1]; mine q[0];'
        circuit = api.Circuit(qasm=text, name=str(tmp_path / "main.qasm"))
        with pytest.raises(grpc.RpcError, match="include") as caught:
            stub.Tune(api.TuneRequest(circuit=circuit, device=api.Device(name="fake_manila")))
        assert caught.value.code() == StatusCode.INVALID_ARGUMENT


def test_a_device_file_is_read_by_the_client_and_never_by_the_server(client, stub, tmp_path):
    path = tmp_path / "line.json"
    path.write_text(json.dumps(LINE))
    assert client.tune(TOFFOLI, path, max_evaluations=1).circuit.num_qubits == 4
    with pytest.raises(grpc.RpcError, match="no device named"):
        stub.Tune(api.TuneRequest(circuit=api.Circuit(file=TOFFOLI), device=api.Device(name=str(path))))


def test_a_path_in_place_of_a_circuit_is_not_opened(stub, tmp_path):
    (tmp_path / "real.qasm").write_bytes(TOFFOLI)
    circuit = api.Circuit(qasm=str(tmp_path / "real.qasm"))
    with pytest.raises(grpc.RpcError) as caught:
        stub.Tune(api.TuneRequest(circuit=circuit, device=api.Device(name="fake_manila")))
    assert caught.value.code() == StatusCode.INVALID_ARGUMENT


def test_old_qpy_is_refused_unread(client):
    file = io.BytesIO()
    qpy.dump(QuantumCircuit(1), file)
    with pytest.raises(qutuner.InputError, match="QPY 13 or later"):
        client.tune(b"QISKIT\x0c" + file.getvalue()[7:], "fake_manila")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
def test_qpy_that_declares_billions_of_qubits_is_refused(client):
    file = io.BytesIO()
    qpy.dump(QuantumCircuit([Qubit() for _ in range(77)]), file)
    inflated = file.getvalue().replace((77).to_bytes(4), (2**31).to_bytes(4), 1)
    with pytest.raises(qutuner.InputError, match="QPY"):
        client.tune(inflated, "fake_manila")


def test_every_shipped_model_is_listed(client):
    reply = client.list_models()
    assert {model.name for model in reply.models if model.shipped} == {
        path.name for path in SHIPPED.iterdir()
    }
    assert (reply.limits.concurrent_calls, reply.limits.queue_size) == (1, 2)


def test_health(channel):
    for service in ("", "qutuner.v1.Tuner"):
        reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=service))
        assert reply.status == reply.SERVING


def test_the_documented_grpcurl_request_works_from_reflection_alone(channel):
    manual = (ROOT / "docs/service.md").read_text()
    body, method = re.search(r"grpcurl -plaintext -d '(.*?)' \S+ (\S+/\w+)", manual, re.S).groups()
    found = descriptor_pool.DescriptorPool(ProtoReflectionDescriptorDatabase(channel))
    service, name = method.split("/")
    described = found.FindServiceByName(service).methods_by_name[name]
    request = json_format.Parse(body, message_factory.GetMessageClass(described.input_type)())

    reply = channel.unary_unary(f"/{method}")(request.SerializeToString())

    assert "OPENQASM" in message_factory.GetMessageClass(described.output_type).FromString(reply).circuit.qasm


def test_each_call_is_logged_once_and_counted(server, client, quick_call):
    quick_call()
    lines, refused = len(server.events("call")), server.metric("qutuner_calls_total", code="NOT_FOUND")
    result = client.tune(QuantumCircuit(1, name='two\n"lines"'), LINE, max_evaluations=1)
    with pytest.raises(ServiceError):
        quick_call(model_version="unknown")

    served, failed = wait_for(lambda: server.events("call")[lines:])
    assert (served["code"], served["method"], served["circuit"]) == ("OK", "Tune", 'two\n"lines"')
    assert served["version"] == result.reply.model_version
    assert served["worker_pid"] in [worker.pid for worker in server.workers()]
    assert failed["code"] == "NOT_FOUND"
    assert server.metric("qutuner_calls_total", code="NOT_FOUND") == refused + 1


def test_every_socket_is_on_loopback(server, quick_call):
    quick_call()
    sockets = [found for process in server.family() for found in process.net_connections("inet")]
    hosts = {address.ip for found in sockets for address in (found.laddr, found.raddr) if address}
    assert hosts <= {"127.0.0.1", "::ffff:127.0.0.1"}
    assert sum(found.status == "LISTEN" for found in server.java().net_connections("inet")) == 3


def test_torchserves_keys_are_private_and_outlive_any_server(server):
    key_file = Path(server.java().cwd(), "key_file.json")
    assert key_file.stat().st_mode & 0o077 == 0
    keys = json.loads(key_file.read_text())
    for name in ("inference", "management"):
        assert datetime.fromisoformat(keys[name]["expiration time"]) > datetime.now(UTC) + timedelta(
            days=30_000
        )


def test_the_command_line_sends_a_folder_as_a_batch(server, tmp_path, capsys):
    for name in ("a.qasm", "b.qasm"):
        (tmp_path / name).write_bytes(TOFFOLI)
    options = ["--backend=fake_manila", "--max-evaluations=2", "--json", f"--server={server.address}"]
    assert main(["tune", str(tmp_path), *options]) == 0
    reports = map(json.loads, capsys.readouterr().out.splitlines())
    assert [(Path(each["file"]).name, each["evaluations"]) for each in reports] == [
        ("a.qasm", 2),
        ("b.qasm", 1),
    ]


def test_the_command_line_tunes_through_the_server_without_torch(server, tmp_path):
    (tmp_path / "in.qasm").write_bytes(TOFFOLI)
    command = [QUTUNER, "tune", "in.qasm", "--backend=fake_manila", "--json", "-o", "out.qasm"]
    command += ["--budget=100", "--max-evaluations=2"]
    run = subprocess.run(
        [*command, f"--server={server.address}"],
        cwd=tmp_path,
        env=clean_environment(PYTHONPROFILEIMPORTTIME="1"),
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "grpc" in imported
    assert "torch" not in imported
    report, written = json.loads(run.stdout), (tmp_path / "out.qasm").read_text()
    assert (
        written.count("\ncx ") == report["cost"]["two_qubit"] <= 0.75 * report["baseline_cost"]["two_qubit"]
    )
    assert "measure" in written


def test_the_example(server):
    command = [sys.executable, ROOT / "examples/grpc_client.py", server.address]
    output = subprocess.run(
        command, env=clean_environment(), capture_output=True, text=True, check=True
    ).stdout
    assert re.search(r"two-qubit gates: \d+ -> \d+", output)
