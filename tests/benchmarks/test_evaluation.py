import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest
from qiskit import QuantumCircuit, qasm2

from benchmarks.evaluation.marking import mark, scored
from benchmarks.evaluation.plots import draw_plots
from benchmarks.evaluation.results import Results
from benchmarks.evaluation.rivals.llm import passes_in
from benchmarks.evaluation.rows import Rows
from benchmarks.evaluation.studies import (
    ANY_INPUT,
    BASELINE,
    DEFAULT,
    FEZ,
    LONG,
    PAPER_ABLATIONS,
    PEERS,
    QUICK,
)
from benchmarks.evaluation.tables import filled, tables_of
from qutuner.circuits.placed import Placed
from qutuner.devices import load_device
from qutuner.problem import Problem

CHECKOUT = Path(__file__).parents[2]


def on_a_line(*pairs):
    circuit = QuantumCircuit(5)
    for pair in pairs:
        circuit.cx(*pair)
    return circuit


def row(circuit, method, two_qubit, verdict="same"):
    cost = {"two_qubit": two_qubit, "one_qubit": 0, "depth": 0}
    fields = {"circuit": circuit, "method": method, "cost": cost, "verdict": verdict, "seconds": 1}
    return fields | asdict(ANY_INPUT)


@pytest.mark.parametrize(
    ("pairs", "from_zero", "expected"),
    [
        ([(0, 1), (1, 2)], False, {"verdict": "same"}),
        ([(0, 1)], False, {"verdict": "wrong"}),
        ([(0, 1), (0, 2)], False, {"verdict": "unfit"}),
        ([], True, {"verdict": "same", "as_a_block": "wrong"}),
    ],
)
def test_results_are_marked_by_what_they_do(pairs, from_zero, expected):
    problem = Problem(on_a_line((0, 1), (1, 2)), load_device("fake_manila"), from_zero, 42)
    assert expected.items() <= mark(problem, Placed.of(on_a_line(*pairs))).items()


def test_a_wrong_result_scores_nothing_but_keeps_its_claim():
    wrong = scored(row("a", DEFAULT, 5, "wrong"), row("a", BASELINE, 10))
    assert (wrong["score"], wrong["claimed"]) == (0, pytest.approx(0.4))


def test_a_dead_coupler_is_unfit_unless_the_baseline_uses_one():
    ours, baseline = row("a", DEFAULT, 5), row("a", BASELINE, 10)
    ours["cost"]["uses_dead_coupler"] = True
    assert (scored(ours, baseline)["verdict"], scored(ours, baseline)["score"]) == ("unfit", 0)
    baseline["cost"]["uses_dead_coupler"] = True
    assert scored(ours, baseline)["score"] == pytest.approx(0.4)


def test_tables_compare_methods_on_the_same_circuits_and_count_failures(tmp_path):
    rows = Rows(tmp_path / "rows.jsonl")
    for name, left in (("x|y/a", 5), ("x|y/b", 10), ("x|y/c", 0)):
        rows.add(row(name, BASELINE, 10))
        rows.add(row(name, DEFAULT, left))
    rows.add(row("x|y/a", "level 3", 1, "wrong"))
    rows.add({"circuit": "x|y/b", "method": "level 3", "verdict": "failed", "seconds": 1} | asdict(ANY_INPUT))
    rows.add({"circuit": "x|y/d", "method": BASELINE, "verdict": "too wide"} | asdict(ANY_INPUT))

    tables = tables_of(Results(Rows(tmp_path / "rows.jsonl")))

    ours, theirs = tables["peers"].splitlines()[2:]
    assert ours.startswith(f"| {DEFAULT} | 2 | 0.200 ")
    assert "| 2 | 0.000 " in theirs and theirs.endswith("| 1 / 1 / 0 / 0 |")
    assert r"| x\|y | 3 | 0.400 " in tables["default preset, any input"]
    assert tables["left out"].endswith("| too wide | 1 |")


def test_an_ablation_is_compared_with_its_own_control(tmp_path):
    rows = Rows(tmp_path / "rows.jsonl")
    control, variant, *_ = PAPER_ABLATIONS
    for method, left in ((BASELINE, 10), (QUICK, 1), (control, 5), (variant, 6)):
        rows.add(row("a", method, left) | {"from_zero": True})

    last = tables_of(Results(rows))["paper ablation"].splitlines()[-1]

    assert last.startswith(f"| {variant} | 1 | 0.320 | -0.080 ")


def test_each_plot_is_drawn_from_the_rows_of_its_study(tmp_path):
    rows = Rows(tmp_path / "rows.jsonl")
    for method, left in ((BASELINE, 10), (LONG, 4), ("TKET level 2", 8)):
        rows.add(row("workloads/adder", method, left) | asdict(FEZ))
    for method, left in ((BASELINE, 10), (QUICK, 5)):
        rows.add(row("a", method, left) | {"from_zero": True})

    draw_plots(Results(rows), tmp_path)

    assert ">adder<" in (tmp_path / "workloads.svg").read_text()
    assert f">{QUICK}<" in (tmp_path / "score-against-seconds.svg").read_text()
    assert not (tmp_path / "spread.svg").exists()


def test_only_the_marked_tables_of_a_page_are_replaced():
    page = "Text.\n<!-- table: one -->\n| old |\n| old |\n\n<!-- table: two -->\n| kept |\n"
    assert filled(page, {"one": "| new |"}) == page.replace("| old |\n| old |", "| new |")


def test_a_language_model_may_name_only_the_passes_offered():
    reply = '{"reasoning": "Not A.", "passes": ["B", "C"]}'
    assert passes_in(reply, ["A", "B", "C"]) == ["B", "C"]
    with pytest.raises(ValueError, match="not offered: C"):
        passes_in(reply, ["A", "B"])


def test_the_command_writes_rows_and_resumes(tmp_path):
    qasm2.dump(on_a_line((0, 1), (1, 2), (2, 0)), tmp_path / "triangle.qasm")
    run = ("level 3", "TKET level 2")
    command = [sys.executable, "-m", "benchmarks.evaluation", tmp_path, "--out", tmp_path, "--study=peers"]
    command += [f"--skip={name}" for name in (DEFAULT, QUICK, *PEERS) if name not in run]

    subprocess.run(command, cwd=CHECKOUT, check=True)
    first = (tmp_path / "rows.jsonl").read_text()
    subprocess.run(command, cwd=CHECKOUT, check=True)

    rows = Rows(tmp_path / "rows.jsonl")
    assert (tmp_path / "rows.jsonl").read_text() == first
    assert [each["verdict"] for each in rows.all] == ["same"] * 3
    assert Results(rows).of(ANY_INPUT, "level 3")[0]["score"] == 0
