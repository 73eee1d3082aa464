"""Which files the commands read and write."""

import io
import json
import shutil
import sys
from pathlib import Path

import pytest
from helpers import assert_same_meaning, outcomes
from qiskit import QuantumCircuit, qasm3, qpy

QUICK = ["--backend", "fake_manila", "--max-evaluations", "3", "--workers", "1"]


def test_pipe_carries_only_the_circuit(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("program.qasm").read_bytes())))
    status, out, err = run("tune", "-", *QUICK, "-o", "-", "--format", "qasm3", "--initial-layout", "4,3,2")
    assert status == 0
    assert outcomes(qasm3.loads(out)) == pytest.approx({"100": 0.75, "101": 0.25})
    assert all(words in err for words in ("stdin on fake_manila", "Two-qubit gates", "Recipe", "Checked"))


def test_bad_file_does_not_stop_the_rest(run):
    Path("bad.qasm").write_text("qreg q[1];\nnonesuch q[0];")
    Path("wide.qasm").write_text("qreg q[6];")
    names = ["bad.qasm", "program.qasm", "wide.qasm", "block.qasm"]
    status, out, err = run(
        "tune", *names, *QUICK, "--json", "-o", "out", "--format", "qpy", "--recipe", "out"
    )
    reports = [json.loads(line) for line in out.splitlines()]
    assert status == 2
    assert [(report["file"], "score" in report) for report in reports] == list(
        zip(names, [False, True] * 2, strict=True)
    )
    assert [line.split(":")[1].strip() for line in err.splitlines()] == ["bad.qasm", "wide.qasm"]
    assert {path.name for path in Path("out").iterdir()} == {
        *("block.qpy", "block.recipe.json", "program.qpy", "program.recipe.json")
    }
    assert_same_meaning(
        QuantumCircuit.from_qasm_file("block.qasm"),
        qpy.load(io.BytesIO(Path("out/block.qpy").read_bytes()))[0],
    )


def test_folder_is_one_batch(run):
    Path("in").mkdir()
    for name in ("block.qasm", "program.qasm"):
        shutil.copy(name, "in")
    Path("in/notes.txt").write_text("Not a circuit.")
    status, out, _ = run("tune", "in", *QUICK, "-o", "out", "--recipe", "out")
    assert (status, "A batch of 2 on fake_manila" in out) == (0, True)
    assert len(list(Path("out").iterdir())) == 4
    assert all(run("verify", name, f"out/{name}")[0] == 0 for name in ("block.qasm", "program.qasm"))

    Path("in/bad.qasm").write_text("qreg q[1];\nnonesuch q[0];")
    Path("in/worse.qasm").write_text("qreg q[1")
    status, _, err = run("tune", "in", *QUICK, "-o", "never")
    assert (status, [line.split(":")[1] for line in err.splitlines()]) == (
        2,
        [" in/bad.qasm", " in/worse.qasm"],
    )
    assert not Path("never").exists()


def test_qpy_file_of_several_circuits_is_one_batch(run):
    sweep = [QuantumCircuit(3) for _ in range(3)]
    for angle, circuit in enumerate(sweep):
        circuit.crx(angle, 0, 2)
        circuit.cx(1, 2)
    with open("sweep.qpy", "wb") as file:
        qpy.dump(sweep, file)
    status, out, _ = run(
        "tune", "sweep.qpy", *QUICK, "--same-layout", "-o", "all.qpy", "--recipe", "r", "--json"
    )
    reports = [json.loads(line) for line in out.splitlines()]
    assert (status, [report["file"] for report in reports]) == (
        0,
        [f"sweep.qpy[{index}]" for index in range(3)],
    )
    assert len({tuple(report["initial_layout"]) for report in reports}) == 1
    assert Path("r/sweep-2.recipe.json").is_file()
    for source, tuned in zip(sweep, qpy.load(io.BytesIO(Path("all.qpy").read_bytes())), strict=True):
        assert_same_meaning(source, tuned)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("program.qasm -o program.qasm", "overwrite the input"),
        ("program.qasm -o link.qasm", "overwrite the input"),
        ("program.qasm block.qasm -o .", "overwrite the input"),
        ("program.qasm other/program.qasm -o out", "overwrite another output"),
        ("program.qasm -o x --recipe ./x", "overwrite another output"),
        ("program.qasm -o - --json", "JSON report"),
        ("program.qasm block.qasm -o link.qasm", "need a folder"),
        ("program.qasm -o missing/x.qasm", "folder does not exist"),
        ("program.qasm --plot x.bmp", ".png"),
        ("program.qasm --initial-layout a,b", "--initial-layout"),
        ("program.qasm --qubits 3-1", "--qubits"),
        ("program.qasm --qubits 0-999999999", "--qubits"),
        ("program.qasm --tolerance 2", "tolerance"),
        (". -o .", "overwrite the input"),
        ("program.qasm --batch -o -", "Give a folder"),
        ("program.qasm --budget soon", "--budget"),
        ("program.qasm --objective speed", "objective"),
        ("program.qasm --backend fake_manilla", "Did you mean 'fake_manila'"),
        ("program.qasm --server 127.0.0.1:0", "--workers"),
        ("missing.qasm", "No such file"),
        ("", "FILE"),
    ],
)
def test_bad_input_exits_2_with_one_line_and_loses_nothing(run, arguments, cause):
    Path("link.qasm").symlink_to("program.qasm")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, out, err = run("tune", *QUICK, *arguments.split())
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
