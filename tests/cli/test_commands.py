"""What `tune`, `apply` and `verify` do to a circuit."""

import json
import re
import shutil
from pathlib import Path

import pytest
from helpers import assert_same_meaning
from qiskit import qasm2
from qiskit.quantum_info import Operator

from qutuner import Recipe
from qutuner.circuits.read import read_circuit

RECIPE = Path(__file__).parents[1] / "search" / "fixtures" / "recipe_v1.json"
QUICK = ["--backend", "fake_manila", "--max-evaluations", "3", "--workers", "1"]


def load_qasm2(path):
    return qasm2.load(path, custom_instructions=qasm2.LEGACY_CUSTOM_INSTRUCTIONS)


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


@pytest.mark.parametrize(("name", "declared"), [("Out", "bit[1] Out;"), ("q", "creg q[1];")])
def test_output_takes_the_version_that_keeps_a_register_name(run, name, declared):
    Path("caps.qasm").write_text(f"OPENQASM 2.0; qreg d[1]; creg {name}[1]; x d[0]; measure d -> {name};")
    assert run("tune", "caps.qasm", *QUICK, "-o", "out.qasm")[0] == 0
    assert declared in Path("out.qasm").read_text()
