import io
import json
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import assert_same_meaning, outcomes
from qiskit import QuantumCircuit, qasm2, qasm3, qpy
from qiskit.quantum_info import Operator

from qutuner import Recipe
from qutuner.circuits.read import read_circuit
from qutuner.cli import main
from qutuner.cli.terminal import print_summary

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
    assert run("verify", "in.qasm", "out.qasm")[0] == 0


@pytest.mark.parametrize(
    ("program", "format"),
    [
        ("qreg q[5]; h q[0]; cx q[0],q[4]; t q[4]; swap q[0],q[2]; cx q[1],q[3];", "qasm2"),
        ("qreg q[3]; creg Out[3]; h q[0]; cx q[0],q[2]; cx q[1],q[2]; measure q -> Out;", "qasm2"),
        ("OPENQASM 3; input float t; qubit[3] q; p(t) q[0]; ccx q[0],q[2],q[1];", "qasm3"),
        ("OPENQASM 3; qubit[2] q; h q; h q;", "qasm3"),
    ],
)
def test_output_verifies_with_no_options_and_can_be_compiled_again(run, program, format):
    Path("0.qasm").write_text(program)
    for source, output in (("0.qasm", "1.qasm"), ("1.qasm", "2.qasm")):
        assert (
            run(
                "apply", RECIPE, source, "-b", "fake_manila", "--any-input", "-o", output, "--format", format
            )[0]
            == 0
        )
        status, out, _ = run("verify", source, output, "-b", "fake_manila", "--json")
        assert (status, json.loads(out)["up_to_phase"]) == (0, False)


@pytest.mark.parametrize(
    ("compiled", "up_to_phase"),
    [
        ("OPENQASM 2.0; qreg q[1]; rz(1) q[0];", True),
        ("OPENQASM 3; qubit q; rz(1) q;", True),
        ("OPENQASM 3; qubit q; rz(1) q; gphase(0.5);", False),
        ("OPENQASM 2.0; qreg q[1]; rz(1) q[0]; // qutuner global_phase: 0.5", False),
    ],
)
def test_phase_is_compared_only_if_the_compiled_file_states_one(run, compiled, up_to_phase):
    Path("a.qasm").write_text("qreg q[1]; u1(1) q[0];")
    Path("b.qasm").write_text(compiled)
    status, out, _ = run("verify", "a.qasm", "b.qasm")
    assert (status, "up to a global phase" in out) == (0, up_to_phase)


def test_freedoms_are_asked_for_and_reported(run):
    def freedoms(*arguments):
        report = json.loads(run(*arguments, "--json")[1])
        return report["qubits_initially_zero"], report["measured_bits_only"]

    both = ("--from-zero", "--measured-bits-only")
    status, out, _ = run("tune", "program.qasm", *QUICK, *both, "--recipe", "r.json", "-o", "out.qasm")
    assert (status, "from |0...0>, on the measured bits only" in out) == (0, True)
    replay = ("apply", "r.json", "program.qasm", "-b", "fake_manila")
    assert freedoms(*replay) == (True, True)
    Path("report.json").write_text(run(*replay, "--json")[1])
    check = ("verify", "program.qasm", "out.qasm")
    assert freedoms(*check) == (False, False)
    assert freedoms(*check, *both) == freedoms(*check, "--report", "report.json") == (True, True)
    assert freedoms(*check, "--report", "report.json", "--any-input", "--every-qubit") == (False, False)

    Path("r.json").write_text(json.dumps(json.loads(RECIPE.read_text()) | {"measured_bits_only": True}))
    assert not freedoms(*replay, "--every-qubit")[1]
    shutil.copy(RECIPE, "r.json")
    assert freedoms(*replay, "--measured-bits-only")[1]


def test_file_does_not_lower_the_bar_but_explains_its_failure(run):
    Path("a.qasm").write_text("qreg q[2]; cx q[0],q[1];")
    Path("b.qasm").write_text('// qutuner freedoms: ["qubits_initially_zero"]\nqreg q[2];')
    status, out, _ = run("verify", "a.qasm", "b.qasm")
    assert (status, "tuned with --from-zero" in out) == (1, True)
    assert run("verify", "a.qasm", "b.qasm", "--from-zero")[0] == 0


def test_physical_qubits_stay_unless_a_layout_is_given(run):
    Path("in.qasm").write_text("OPENQASM 3; h $1; cx $1, $2;")
    for options, wanted in (((), {"1", "2"}), (("--initial-layout", "0,4,3"), {"4", "3"})):
        assert run("tune", "in.qasm", *QUICK, *options, "-o", "out.qasm")[0] == 0
        assert set(re.findall(r"\$(\d+)", Path("out.qasm").read_text())) == wanted
        assert run("verify", "in.qasm", "out.qasm")[0] == 0


def test_delay_moves_the_output_to_version_3_unless_version_2_is_asked_for(run):
    Path("in.qasm").write_text("qreg q[1]; x q[0]; delay(160) q[0];")
    assert "delay[160dt]" in run("apply", RECIPE, "in.qasm", "-b", "fake_manila", "--any-input", "-o", "-")[1]
    status, _, err = run("tune", "in.qasm", *QUICK, "-o", "out.qasm2")
    assert (status, "delay" in err) == (2, True)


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
    assert report["cost"]["two_qubit"] <= 0.8 * report["baseline_cost"]["two_qubit"]
    assert report["qubits_initially_zero"] is False
    tuned = load_qasm2("tuned.qasm")
    tuned.global_phase = read_circuit("tuned.qasm").circuit.global_phase  # Which is in a comment.
    assert tuned.count_ops()["cx"] == report["cost"]["two_qubit"]
    assert_same_meaning(
        load_qasm2("block.qasm"), tuned, starts=report["initial_layout"], ends=report["final_layout"]
    )
    assert Recipe.load("r.json").to_dict() == report["recipe"]

    status, replayed, _ = run(
        "apply", "r.json", "block.qasm", "-b", "fake_manila", "-o", "again.qpy", "--json"
    )
    assert (status, json.loads(replayed)["cost"]) == (0, report["cost"])
    summary = " ".join(run("apply", "r.json", "block.qasm", "-b", "fake_manila")[1].split())
    assert f"Recipe {Recipe.load('r.json')} Checked proved" in summary

    Path("report.json").write_text(out)
    assert run("verify", "block.qasm", "again.qpy", "-b", "fake_manila")[0] == 0
    assert run("verify", "block.qasm", "tuned.qasm", "--report", "report.json")[1].startswith("same, proved")
    assert run("verify", "block.qasm", "tuned.qasm", "-b", "fake_manila")[0] == 0
    Path("bare.qasm").write_text(re.sub("//.*", "", Path("tuned.qasm").read_text()))
    assert "records no layout" in run("verify", "block.qasm", "bare.qasm")[2]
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


def test_region_depth_and_tolerance_reach_the_search_and_the_table(run):
    options = ("--qubits", "1-3,4", "--objective", "depth", "--tolerance", "0.01", "--recipe", "r.json")
    status, out, _ = run("tune", "program.qasm", *QUICK, *options)
    recipe = Recipe.load("r.json")
    assert (status, recipe.qubits, recipe.objective, recipe.tolerance) == (0, (1, 2, 3, 4), "depth", 0.01)
    assert all(
        words in out for words in ("Two-qubit depth", "Distinct layers", "Duration", "infidelity of 0.01")
    )


def test_verify_allows_a_tolerance_only_if_asked(run):
    Path("a.qasm").write_text("qreg q[1]; rx(0.1) q[0];")
    Path("b.qasm").write_text("qreg q[1];")
    Path("report.json").write_text('{"initial_layout": [0], "tolerance": 0.01}')
    ways = ((), ("--tolerance", "0.001"), ("--tolerance", "0.01"), ("--report", "report.json"))
    assert [run("verify", "a.qasm", "b.qasm", *way)[0] for way in ways] == [1, 1, 0, 0]


def test_no_device_is_needed(run):
    status, out, _ = run(
        "tune", "block.qasm", *QUICK[2:], "-o", "out.qasm", "--recipe", "r.json", "--plot", "p.png"
    )
    assert (status, "block.qasm with no device" in out) == (0, True)
    assert Operator(read_circuit("out.qasm").circuit) == Operator(load_qasm2("block.qasm"))
    assert run("apply", "r.json", "block.qasm", "-o", "-")[1] == Path("out.qasm").read_text()


def test_odd_name_stays_text_in_the_table_and_the_plot(run):
    name = "[bold]$\\x{$:smile:\x1b.qasm"
    shutil.copy("program.qasm", name)
    status, out, _ = run("tune", name, *QUICK, "--plot", "plot.svg")
    shown = name.replace("\x1b", "\\x1b")
    assert status == 0
    assert shown in out
    assert shown in Path("plot.svg").read_text()


@pytest.mark.parametrize(("name", "declared"), [("Out", "bit[1] Out;"), ("q", "creg q[1];")])
def test_output_takes_the_version_that_keeps_a_register_name(run, name, declared):
    Path("caps.qasm").write_text(f"OPENQASM 2.0; qreg d[1]; creg {name}[1]; x d[0]; measure d -> {name};")
    assert run("tune", "caps.qasm", *QUICK, "-o", "out.qasm")[0] == 0
    assert declared in Path("out.qasm").read_text()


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


def test_passes_and_backends(run):
    entries = {entry["name"]: entry for entry in json.loads(run("passes", "--json")[1])}
    assert "zero input" in entries["HoareOptimizer"]["needs"]
    assert entries["Windows"]["parameters"]["qubits"].items() >= {("least", 3), ("default", 3)}
    assert all(word in run("passes")[1] for word in ("HoareOptimizer", "qubits=3"))
    assert {"fake_fez", "ion_trap"} <= set(run("backends")[1].split())
    (grid,) = json.loads(run("backends", "square_grid", "--json")[1])
    assert (grid["qubits"], grid["couplers"]) == (36, 60)
    assert "rxx" in run("backends", "ion_trap")[1]
