"""A real `qutuner serve` process, for the service's tests and its load benchmark."""

import itertools
import json
import os
import shutil
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import psutil
from prometheus_client.parser import text_string_to_metric_families

from qutuner.service.client import Client
from qutuner.service.generated import tuner_pb2 as api

QUTUNER = str(Path(sys.executable).with_name("qutuner"))
PATIENCE_S = 150  # A worker imports torch and Qiskit, which takes minutes on a loaded machine.
TOFFOLI = b"""OPENQASM 2.0; include "qelib1.inc"; qreg q[3]; creg c[3];
h q[0]; x q[1]; ccx q[0],q[1],q[2]; t q[2]; h q[2]; measure q -> c;"""


def wait_for(condition, timeout_s=PATIENCE_S):
    give_up = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < give_up, "timed out"
        time.sleep(0.05)
    return value


def alive(processes):
    survivors = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                survivors.append(process)
    return survivors


def clean_environment(**extra):
    return {name: value for name, value in os.environ.items() if not name.startswith("QUTUNER_")} | extra


def copy_bundle(bundle, folder, version, only_pass=None):
    """The bundle under another version. With `only_pass`, all that it ever suggests is that pass."""
    shutil.copytree(bundle, folder)
    manifest = json.loads((folder / "manifest.json").read_text()) | {"version": version}
    if only_pass is not None:
        recipes = json.loads((folder / "recipes.json").read_text())
        recipe = recipes[0] | {"before": [], "after": [only_pass]}
        (folder / "recipes.json").write_text(json.dumps([recipe] * len(recipes)))
        if f"after:{only_pass}" not in (tokens := manifest["tokens"]):
            tokens[[token.startswith("after:") for token in tokens].index(True)] = f"after:{only_pass}"
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


def long_request():
    """A search that runs for minutes unless it is stopped."""
    pairs = itertools.combinations(range(14), 2)
    gates = "".join(f"h q[{a}]; cu1(0.{a + b + 1}) q[{a}],q[{b}];" for a, b in pairs)
    return api.TuneRequest(
        circuit=api.Circuit(qasm=f'OPENQASM 2.0; include "qelib1.inc"; qreg q[14]; {gates}'),
        device=api.Device(name="fake_guadalupe"),
        options=api.Options(max_evaluations=10_000),
    )


class Server:
    def __init__(self, state_dir, *arguments, **environment):
        self.state_dir = state_dir
        state_dir.mkdir(exist_ok=True)
        self._log = state_dir / "output.jsonl"
        self._seen = set()
        command = [QUTUNER, "serve", "--port=0", f"--state-dir={state_dir}", *map(str, arguments)]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, env=clean_environment(**environment))

    def __enter__(self):
        try:
            wait_for(lambda: self.events("ready") or self.process.poll() is not None)
            (ready,) = self.events("ready")
        except BaseException:
            self.process.kill()
            raise
        self.address, self.metrics_address = ready["address"], ready["metrics"]
        return self

    def __exit__(self, *_):
        self.family()
        self.process.terminate()
        try:
            self.process.wait(PATIENCE_S)
        finally:
            self.process.kill()

    def client(self, **options):
        token = (self.state_dir / "management-token").read_text()
        return Client(self.address, **{"management_token": token, **options})

    def events(self, kind):
        whole_lines = self._log.read_text().split("\n")[:-1]
        return [event for event in map(json.loads, whole_lines) if event["event"] == kind]

    def metric(self, name, **labels):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://{self.metrics_address}/metrics") as response:
            families = text_string_to_metric_families(response.read().decode())
        samples = [sample for family in families for sample in family.samples if sample.name == name]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    def family(self):
        """The gateway and every process that has been seen under it, if it is still alive."""
        if self.process.poll() is None:
            gateway = psutil.Process(self.process.pid)
            self._seen.update([gateway, *gateway.children(recursive=True)])
        return alive(self._seen)

    def java(self):
        (java,) = self._running("org.pytorch.serve.ModelServer")
        return java

    def workers(self):
        return self._running("ts/model_service_worker.py")

    def _running(self, program):
        found = []
        for process in self.family():
            with suppress(psutil.NoSuchProcess):
                if any(word.endswith(program) for word in process.cmdline()):
                    found.append(process)
        return found


def assert_tuned(result):
    """For a call on TOFFOLI, which the first recipes bring well below level 3's two-qubit gates."""
    gates = result.circuit.count_ops()["cx"]
    assert gates == result.reply.cost.two_qubit <= 0.75 * result.reply.baseline_cost.two_qubit
    assert result.verification == "proved"
