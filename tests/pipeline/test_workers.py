"""Real labelling in real processes, some of which are killed."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from distributed import Client

from qutuner.pipeline import label, layout
from qutuner.pipeline.launch import write_params
from qutuner.pipeline.tables import read_table, write_table

BUNDLE = "qiskit-gates-paper"
COUNT = 12


@pytest.fixture
def params(params):
    def row(number):
        gates = "h q[0]; cx q[0],q[1]; cx q[1],q[2]; t q[2]; cx q[2],q[0];" * (4 + number)
        qasm = f'OPENQASM 2.0; include "qelib1.inc"; qreg q[3]; {gates}'
        names = {"id": f"ff{number:02}", "source": "own", "family": "own", "name": f"c{number}"}
        return names | {"qubits": 3, "two_qubit": 3, "measured": False, "qasm": qasm}

    write_table(layout.CORPUS, map(row, range(COUNT)))
    effort = {"random_starts": 0, "max_steps": 0, "patience": 1, "cap_s": 60}
    params["bundles"][BUNDLE]["labelling"]["effort"] |= effort
    return params


def shards():
    return {path: path.stat().st_ino for path in layout.SHARDS.rglob("*.jsonl.gz")}


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def start_stage(params):
    write_params(params, Path())
    return subprocess.Popen([sys.executable, "-m", "qutuner.pipeline", "stage", "label", BUNDLE])


def assert_all_labelled():
    labels = read_table(layout.table("label", BUNDLE))
    assert [row["name"] for row in labels if "steps" in row] == [f"c{number}" for number in range(COUNT)]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_labelling_survives_kill_9_and_redoes_nothing(params):
    params["workers"]["local"] = 2
    with start_stage(params) as stage:
        try:
            wait_until(lambda: shards() or stage.poll() is not None)
            stage.send_signal(signal.SIGSTOP)
            descendants = psutil.Process(stage.pid).children(recursive=True)
        finally:
            stage.kill()
    wait_until(lambda: all(map(has_ended, descendants)))
    before = shards()
    assert 0 < len(before) < COUNT

    params["workers"]["local"] = 1
    label.run(params, BUNDLE)
    assert_all_labelled()
    assert before.items() < shards().items()


@pytest.fixture
def cluster(tmp_path):
    """A client of a scheduler, and its two workers."""
    card = tmp_path / "scheduler.json"
    loopback = [
        "--host=127.0.0.1",
        "--no-dashboard",
        "--dashboard-address=127.0.0.1:0",
        f"--scheduler-file={card}",
    ]
    worker = ["worker", "--nthreads=1", "--no-nanny", f"--local-directory={tmp_path}"]
    roles = [["scheduler", "--port=0"], worker, worker]
    processes = [subprocess.Popen([sys.executable, "-m", "dask", *role, *loopback]) for role in roles]
    try:
        with Client(scheduler_file=card, timeout=300) as client:
            client.wait_for_workers(2, timeout=300)
            yield client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_finishes_though_a_worker_is_killed(params, cluster):
    client, workers = cluster
    params["workers"]["dask"] = client.scheduler.address
    with start_stage(params) as stage:
        try:
            wait_until(lambda: shards() or stage.poll() is not None)
            assert all(client.processing().values())
            workers[0].kill()
            assert stage.wait(300) == 0
        finally:
            stage.kill()
    assert len(client.nthreads()) == 1
    assert_all_labelled()
