"""Whole scripts, with no `__main__` guard."""

import os
import signal
import subprocess
import sys

import psutil
import pytest

from qutuner.workers.pool import Pool

SCRIPT = """
import qutuner
from qiskit.synthesis import synth_qft_full

def announce(progress):
    if progress.best_score > 0 and not announced:
        announced.append(print("searching", flush=True))

for _ in range(2):
    announced = []
    result = qutuner.tune(synth_qft_full(12), "fake_guadalupe", budget_s=600, workers=1, on_progress=announce)
    print(result.interrupted, result.score > 0, flush=True)
"""


def assert_all_end(processes):
    _, alive = psutil.wait_procs(processes, timeout=0)
    for _ in range(300):
        if all(is_gone(process) for process in alive):
            return
        psutil.wait_procs(alive, timeout=0.1)
    pytest.fail(f"still running: {alive}")


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_ctrl_c_gives_the_best_so_far_and_a_killed_caller_leaves_no_process(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    with subprocess.Popen(
        [sys.executable, tmp_path / "script.py"],
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background shell ignores it.
    ) as script:
        try:
            assert script.stdout.readline() == "searching\n"
            os.killpg(script.pid, signal.SIGINT)
            assert script.stdout.readline() == "True True\n"
            assert script.stdout.readline() == "searching\n"
            family = psutil.Process(script.pid).children(recursive=True)
        finally:
            script.kill()
    assert len(family) >= 3
    assert_all_end(family)


def test_a_pool_whose_fork_server_was_killed_starts_another():
    pool = Pool()
    try:
        pool.warm(1)
        fork_server = psutil.Process(pool.fork_server_pid)
        family = [fork_server, *fork_server.children()]
        fork_server.kill()
        assert_all_end(family[1:])
        worker = pool.replace(*pool.lease(1))
        assert worker.connection.recv()[0].name == "STARTED"
    finally:
        pool.close()


def test_workers_start_without_pytket_until_it_is_wanted():
    def has_pytket():
        pool.warm(1)
        (worker,) = pool.lease(1)
        _, pid, _ = worker.connection.recv()
        pool.release([worker])
        return any("pytket" in area.path for area in psutil.Process(pid).memory_maps())

    pool = Pool()
    try:
        assert not has_pytket()
        pool.load_compiler("pytket")
        assert has_pytket()
    finally:
        pool.close()
