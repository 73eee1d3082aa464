"""What the commands print, and what they import to do it."""

import io
import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from qutuner.cli.terminal import print_summary

CASES = Path(__file__).parents[1] / "cases"
RECIPE = Path(__file__).parents[1] / "search" / "fixtures" / "recipe_v1.json"
QUICK = ["--backend", "fake_manila", "--max-evaluations", "3", "--workers", "1"]


def imports_of(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "qutuner", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    return done, {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_help_imports_no_heavy_library():
    done, modules = imports_of("--help")
    assert done.returncode == 0
    assert all(command in done.stdout for command in ("tune", "apply", "verify", "passes", "serve", "models"))
    assert "typer" in modules
    assert modules.isdisjoint({"qiskit", "torch", "pytket", "numpy", "grpc", "matplotlib"})


def test_server_that_does_not_answer_is_one_line_and_no_torch():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        done, modules = imports_of(
            "tune", CASES / "no_version_line.qasm", "-b", "fake_manila", "--server", address
        )
    assert done.returncode == 1
    assert [line for line in done.stderr.splitlines() if address in line and "UNAVAILABLE" in line]
    assert "Traceback" not in done.stderr
    assert "grpc" in modules
    assert "torch" not in modules


def test_each_warning_is_printed_once(run, recwarn):
    Path("in.qasm").write_text("OPENQASM 3; qubit q; h q; measure q;")
    for command in (("tune", "in.qasm", *QUICK), ("apply", RECIPE, "in.qasm", "-b", "fake_manila")):
        assert run(*command)[2].count("a measurement with no target") == 1
    assert not [warning for warning in recwarn if "no target" in str(warning.message)]


def test_table_says_what_stood_in_for_the_baseline(run, capsys):
    report = json.loads(run("tune", "program.qasm", *QUICK, "--json")[1])
    print_summary(report | {"baseline_stand_in": "Level 3 uses a dead coupler."}, stderr=False)
    assert "Baseline Level 3 uses a dead coupler." in capsys.readouterr().out


def test_text_that_the_locale_lacks_is_escaped(run, monkeypatch):
    Path("lab.yaml").write_bytes("name: Zoë\nqubits: 2\ngates: [cz, rz, sx]\ncoupling: line\n".encode())
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(printed := io.BytesIO(), encoding="ascii"))
    assert run("backends", "lab.yaml")[0] == 0
    assert rb"Zo\xeb" in printed.getvalue()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems require a file's name to be text")
def test_file_names_that_the_locale_cannot_decode_work(run):
    circuit, device = (os.fsdecode(b"\xff" + suffix) for suffix in (b".qasm", b".yaml"))
    shutil.copy("program.qasm", circuit)
    Path(device).write_text("qubits: 3\ngates: [cz, rz, sx]\ncoupling: line\n")
    assert run("tune", circuit, *QUICK, "--backend", device, "-o", "out.qpy")[0] == 0
    assert run("verify", circuit, "out.qpy")[0] == 0


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_full_disk_and_closed_pipe_give_no_traceback():
    def ending(stdout):
        command = [sys.executable, "-m", "qutuner", "--version"]
        done = subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True)
        return done.returncode, done.stderr

    with open("/dev/full", "w") as full:
        assert ending(full) == (2, "qutuner: input or output failed: No space left on device.\n")
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        assert ending(pipe) == (1, "")


def test_odd_name_stays_text_in_the_table_and_the_plot(run):
    name = "[bold]$\\x{$:smile:\x1b.qasm"
    shutil.copy("program.qasm", name)
    status, out, _ = run("tune", name, *QUICK, "--plot", "plot.svg")
    shown = name.replace("\x1b", "\\x1b")
    assert status == 0
    assert shown in out
    assert shown in Path("plot.svg").read_text()


def test_progress_is_drawn_on_a_terminal(run, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    status, out, err = run("tune", "program.qasm", *QUICK, "--json")
    assert (status, json.loads(out)["file"]) == (0, "program.qasm")
    assert "candidates" in err


def test_passes_and_backends(run):
    entries = {entry["name"]: entry for entry in json.loads(run("passes", "--json")[1])}
    assert "zero input" in entries["HoareOptimizer"]["needs"]
    assert entries["Windows"]["parameters"]["qubits"].items() >= {("least", 3), ("default", 3)}
    assert {*entries, "qubits=3"} <= {word.rstrip(",.") for word in run("passes")[1].split()}
    assert {"fake_fez", "ion_trap"} <= set(run("backends")[1].split())
    (grid,) = json.loads(run("backends", "square_grid", "--json")[1])
    assert (grid["qubits"], grid["couplers"]) == (36, 60)
    assert "rxx" in run("backends", "ion_trap")[1]
