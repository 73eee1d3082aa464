import io
import json
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import assert_same_meaning, outcomes
from qiskit import qasm2, qasm3, qpy

from qutuner import Recipe
from qutuner.cli import main

CASES = Path(__file__).parents[1] / "cases"
RECIPE = Path(__file__).parents[1] / "search" / "fixtures" / "recipe_v1.json"
QUICK = ["--backend", "fake_manila", "--max-evaluations", "3", "--workers", "1"]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs the command in a folder that has a measured circuit and a building block."""
    shutil.copy(CASES / "measured_hidden_swap.qasm", tmp_path / "program.qasm")
    shutil.copy(CASES / "unmeasured_adder_block.qasm", tmp_path / "block.qasm")
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: (main(list(map(str, arguments))), *capsys.readouterr())


def load_qasm2(path):
    return qasm2.load(path, custom_instructions=qasm2.LEGACY_CUSTOM_INSTRUCTIONS)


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


def test_register_that_is_renamed_in_the_output_is_warned_of(run):
    Path("in.qasm").write_text("OPENQASM 3; qubit q; bit[1] output_bit; bit[1] s; h q; s[0] = measure q;")
    status, out, err = run("apply", RECIPE, "in.qasm", "-b", "fake_manila", "-o", "out.qasm", "--json")
    (warning,) = json.loads(out)["warnings"]
    assert status == 0
    assert "the file has 's' as 's_0'." in warning
    assert "'s_0'" in err
    assert "bit[1] s_0;" in Path("out.qasm").read_text()


def test_apply_asks_for_the_input_state_of_a_block(run):
    Path("r.json").write_text(json.dumps(json.loads(RECIPE.read_text()) | {"qubits_initially_zero": True}))
    command = ("apply", "r.json", "block.qasm", "-b", "fake_manila", "--json")
    assert run(*command)[0] == 2
    status, out, _ = run(*command, "--any-input")
    assert (status, json.loads(out)["qubits_initially_zero"]) == (0, False)


def test_tune_then_apply_then_verify(run):
    status, out, _ = run("tune", "block.qasm", *QUICK, "--json", "-o", "tuned.qasm", "--recipe", "r.json")
    report = json.loads(out)
    assert status == 0
    assert report["score"] >= 0
    assert report["qubits_initially_zero"] is False
    tuned = load_qasm2("tuned.qasm")
    assert tuned.count_ops()["cx"] == report["cost"]["two_qubit"]
    assert_same_meaning(
        load_qasm2("block.qasm"), tuned, starts=report["initial_layout"], ends=report["final_layout"]
    )
    assert Recipe.load("r.json").to_dict() == report["recipe"]

    status, replayed, _ = run(
        "apply", "r.json", "block.qasm", "-b", "fake_manila", "-o", "again.qpy", "--json"
    )
    assert (status, json.loads(replayed)["cost"]) == (0, report["cost"])
    assert "Checked  proved" in run("apply", "r.json", "block.qasm", "-b", "fake_manila")[1]

    Path("report.json").write_text(out)
    assert run("verify", "block.qasm", "again.qpy", "-b", "fake_manila")[0] == 0
    assert run("verify", "block.qasm", "tuned.qasm", "--report", "report.json")[1].startswith("same, proved")
    assert "records no layout" in run("verify", "block.qasm", "tuned.qasm")[2]
    with Path("tuned.qasm").open("a") as file:
        file.write(f"rz(0.1) q[{report['final_layout'][0]}];")
    status, out, _ = run("verify", "block.qasm", "tuned.qasm", "--report", "report.json", "--json")
    assert (status, json.loads(out)["same"]) == (1, False)
    assert json.loads(out).keys() >= {"verification", "verification_method", "detail"}


def test_verify_follows_given_layouts_and_checks_the_device(run):
    Path("a.qasm").write_text("qreg q[2]; h q[0]; cx q[0],q[1]; t q[1];")
    Path("b.qasm").write_text("OPENQASM 3; h $3; cx $3, $1; swap $1, $0; t $0;")
    layouts = ["--initial-layout", "3,1", "--final-layout", "[3, 0]"]
    assert run("verify", "a.qasm", "b.qasm", *layouts)[0] == 0
    assert run("verify", "a.qasm", "b.qasm", *layouts[:2])[0] == 1
    assert "has no 'h'" in run("verify", "a.qasm", "b.qasm", *layouts, "-b", "fake_manila")[1]
    assert run("verify", "a.qasm", "b.qasm", *layouts, "--timeout", "0")[0] == 3
    assert run("verify", "a.qasm", "b.qasm", "--initial-layout", "1,1")[0] == 2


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
    assert_same_meaning(load_qasm2("block.qasm"), qpy.load(io.BytesIO(Path("out/block.qpy").read_bytes()))[0])


def test_odd_name_stays_text_in_the_table_and_the_plot(run):
    name = "[bold]$\\x{$:smile:\x1b.qasm"
    shutil.copy("program.qasm", name)
    status, out, _ = run("tune", name, *QUICK, "--plot", "plot.svg")
    shown = name.replace("\x1b", "\\x1b")
    assert status == 0
    assert shown in out
    assert shown in Path("plot.svg").read_text()


@pytest.mark.parametrize("name", ["Out", "q"])
def test_output_moves_to_version_3_to_keep_a_register_name(run, name):
    Path("caps.qasm").write_text(f"OPENQASM 2.0; qreg d[1]; creg {name}[1]; x d[0]; measure d -> {name};")
    assert run("tune", "caps.qasm", *QUICK, "-o", "out.qasm")[0] == 0
    assert f"bit[1] {name};" in Path("out.qasm").read_text()


def test_progress_is_drawn_on_a_terminal(run, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    status, out, err = run("tune", "program.qasm", *QUICK, "--json")
    assert (status, json.loads(out)["file"]) == (0, "program.qasm")
    assert "candidates" in err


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


def test_passes_and_backends(run):
    entries = {entry["name"]: entry for entry in json.loads(run("passes", "--json")[1])}
    assert "zero input" in entries["HoareOptimizer"]["needs"]
    assert "HoareOptimizer" in run("passes")[1]
    assert {"fake_fez", "ion_trap"} <= set(run("backends")[1].split())
    (grid,) = json.loads(run("backends", "square_grid", "--json")[1])
    assert (grid["qubits"], grid["couplers"]) == (36, 60)
    assert "rxx" in run("backends", "ion_trap")[1]
