"""What can be checked without a server."""

import io
import json
import math
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from serving import copy_bundle

from qutuner import InputError
from qutuner.models.bundle import SHIPPED
from qutuner.models.manifest import read_manifest
from qutuner.service import archive, generated
from qutuner.service.canaries import canary_requests
from qutuner.service.generated import tuner_pb2 as api
from qutuner.service.registry import KEPT_ROLLOUTS, STATE_FILE, Registry
from qutuner.service.settings import Settings
from qutuner.service.translate import budget_for

ROOT = Path(__file__).parents[2]
NAME = "qiskit-gates-default"


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as mar:
        for name, data in files.items():
            mar.writestr(name, data)
    return buffer.getvalue()


def manifest_only(**changes):
    manifest = json.loads((SHIPPED / NAME / "manifest.json").read_text())
    return {"bundle/manifest.json": json.dumps(manifest | changes)}


def test_the_generated_stubs_are_current(tmp_path):
    subprocess.run([sys.executable, ROOT / "protos/generate.py", tmp_path], check=True)
    committed = {path.name: path.read_text() for path in Path(generated.__file__).parent.glob("*_pb2*")}
    assert committed == {path.name: path.read_text() for path in tmp_path.iterdir()}


def test_the_client_imports_neither_torch_nor_qiskit():
    script = "import sys, qutuner.service.client, qutuner.service.server; print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert {"grpc", "torch", "qiskit"} & set(modules.split()) == {"grpc"}


def test_an_archive_holds_the_whole_bundle_and_the_handler(tmp_path):
    bundle = shutil.copytree(SHIPPED / NAME, tmp_path / "a, [b]")
    mar = archive.archive_bundle(bundle, tmp_path / "store")
    assert list((tmp_path / "store").iterdir()) == [mar]
    with zipfile.ZipFile(mar) as opened:
        handler = json.loads(opened.read("MAR-INF/MANIFEST.json"))["model"]["handler"]
        assert opened.read(handler) == (ROOT / "handlers" / handler).read_bytes()

    (tmp_path / "out").mkdir()
    assert archive.extract_bundle(mar.read_bytes(), tmp_path / "out").name == NAME
    assert {p.name: p.read_bytes() for p in (tmp_path / "out").iterdir()} == {
        p.name: p.read_bytes() for p in bundle.iterdir()
    }


def test_only_data_is_taken_from_an_archive(tmp_path):
    (out := tmp_path / "out").mkdir()
    others = (
        "handler.py",
        "top.json",
        "bundle/code.py",
        "bundle/model.pkl",
        "bundle/../up.json",
        "bundle/a/b.json",
    )
    archive.extract_bundle(zipped(manifest_only() | dict.fromkeys(others, "")), out)
    assert set(tmp_path.rglob("*")) == {out, out / "manifest.json"}


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": "../up"}, "version must be"),
        ({"version": 3}, "version must be"),
        ({"name": "other"}, "compiler-objective-preset"),
        ({"format_version": 999}, "Upgrade"),
    ],
)
def test_an_archive_with_a_bad_manifest_is_refused(tmp_path, changes, cause):
    with pytest.raises(InputError, match=cause):
        archive.extract_bundle(zipped(manifest_only(**changes)), tmp_path)


def test_an_archive_that_unpacks_past_the_limit_is_refused_unwritten(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_BUNDLE_BYTES", 2**20)
    with pytest.raises(InputError, match="limit"):
        archive.extract_bundle(zipped(manifest_only() | {"bundle/big.json": bytes(2**20)}), tmp_path)
    assert not list(tmp_path.iterdir())


def test_roll_out_state_of_format_1_still_loads(tmp_path):
    shutil.copy(Path(__file__).with_name("fixtures") / "rollouts-v1.json", tmp_path / STATE_FILE)
    frozen, store = ROOT / "tests/models/fixtures/format_1", tmp_path / "bundles"
    for version in ("a", "b", "aside", "abandoned"):
        copy_bundle(frozen, store / f"rollout-{version}", version)
    (store / "rollout-damaged").mkdir()
    registry = Registry(SHIPPED, tmp_path)
    assert [model.version for model in registry.versions("pytket-gates-paper")][1:] == ["a", "b"]
    assert registry.find("pytket-gates-paper").version == "b"
    assert (store / "rollout-aside").exists()
    assert not (store / "rollout-abandoned").exists()


@pytest.mark.parametrize(("state", "cause"), [('{"format_version": 2}', "Upgrade"), ("{", "Restore it")])
def test_unreadable_roll_out_state_is_refused_and_kept(tmp_path, state, cause):
    (tmp_path / STATE_FILE).write_text(state)
    kept = copy_bundle(SHIPPED / NAME, tmp_path / "bundles" / "rollout-a", "a")
    with pytest.raises(InputError, match=cause):
        Registry(SHIPPED, tmp_path)
    assert kept.exists()


def test_old_roll_outs_are_forgotten_but_never_the_shipped_version(tmp_path):
    registry = Registry(SHIPPED, tmp_path)
    for number in range(KEPT_ROLLOUTS + 2):
        registry.push(registry.stage(zipped(manifest_only(version=f"v{number}"))))
    registry.pop(NAME)
    shipped, *rolled_out = Registry(SHIPPED, tmp_path).versions(NAME)
    assert shipped.shipped
    assert [model.version for model in rolled_out] == ["v2", "v3", "v4", "v5"]


@pytest.mark.parametrize(
    ("rollout", "freedoms"),
    [
        ({}, [(False, False)] * 4 + [(True, True)] * 2),
        ({"canaries": [{"qasm": "measure"}]}, [(False, False)]),
        ({"canaries": [{}], "qubits_initially_zero": True}, [(True, False)]),
        ({"canaries": [{}], "measured_bits_only": True}, [(False, True)]),
    ],
)
def test_the_freedoms_of_canaries(rollout, freedoms):
    requests = canary_requests(read_manifest(SHIPPED / NAME), api.RolloutRequest(**rollout))
    assert [(r.options.qubits_initially_zero, r.options.measured_bits_only) for r in requests] == freedoms


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"token": "short"}, "at least 16"),
        ({"token": "t" * 16, "management_token": "t" * 16}, "must differ"),
        ({"tls_cert": Path("cert.pem")}, "both"),
        ({"cores": 2, "cores_per_call": 3}, "--cores-per-call"),
        ({"port": 70_000}, "--port"),
        ({"idle_s": math.nan}, "--idle"),
    ],
)
def test_contradictory_settings_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        Settings(**settings)


@pytest.mark.parametrize(
    ("options", "max_budget_s", "time_left_s", "expected"),
    [
        ({"budget_s": 5}, 120, math.inf, 5),
        ({"budget_s": 5}, 120, 2, 1.6),
        ({}, 120, math.inf, 10),
        ({}, 3, math.inf, 3),
        ({"max_evaluations": 9}, 120, 2, None),
        ({"preset": "paper"}, 120, math.inf, None),
        ({"preset": "paper"}, 120, 2, 1.6),
    ],
)
def test_the_budget_of_a_call(options, max_budget_s, time_left_s, expected):
    assert budget_for(api.Options(**options), max_budget_s, time_left_s) == pytest.approx(expected)
