import json
from dataclasses import asdict
from functools import partial

import pytest
from qiskit import QuantumCircuit, qasm2
from qiskit.circuit.library import HalfAdderGate

from benchmarks.evaluation import inputs, studies
from benchmarks.evaluation.marking import mark
from benchmarks.evaluation.results import Results
from benchmarks.evaluation.rivals.routing import best_of, routed
from benchmarks.evaluation.rows import Rows
from benchmarks.evaluation.running import run_one
from benchmarks.evaluation.studies import BASELINE, CONTESTS, LONG
from benchmarks.evaluation.tables import tables_of
from benchmarks.evaluation.terms import Attempt, Setting
from qutuner.devices import load_device
from qutuner.pipeline.workloads import generate
from qutuner.problem import Problem

DEVICE = "fake_guadalupe"


def measured(source, method, backend=DEVICE):
    return run_one(source, Setting(backend), method, None)


@pytest.fixture
def free_step(tmp_path):
    """XX and then ZI, in any order."""
    (tmp_path / "pair.json").write_text(json.dumps({"paulis": ["XX", "ZI"], "coeffs": [0.3, 0.4]}))
    return inputs.hamiltonians_in(tmp_path, preserve_order=False)["pair"]


@pytest.mark.parametrize(
    ("method", "kind", "width"),
    [
        ("Qiskit's plugins", "fourier", 8),
        ("Qiskit's plugins", "grover", 6),
        ("swap strategy", "qaoa_dense", 8),
        ("swap strategy", "feature_map", 8),
        ("Rustiq", "excitations", 6),
    ],
)
def test_a_specialist_is_right_and_beats_level_3_on_its_own_ground(method, kind, width):
    source = partial(generate, kind, width, seed=42)
    theirs, plain = measured(source, method), measured(source, "level 3")

    assert theirs["verdict"] == "same"
    assert theirs["cost"]["two_qubit"] < plain["cost"]["two_qubit"]


def test_a_plugin_gets_a_clean_spare_qubit_for_a_circuit_s_first_gate():
    source = QuantumCircuit(13)
    source.append(HalfAdderGate(6), source.qubits)
    theirs, plain = measured(lambda: source, "Qiskit's plugins"), measured(lambda: source, "level 3")

    assert theirs["verdict"] == "same"
    assert theirs["cost"]["two_qubit"] < plain["cost"]["two_qubit"]


@pytest.mark.parametrize("method", ["Qiskit's plugins", "Rustiq", "swap strategy"])
def test_a_specialist_declines_other_circuits(method):
    assert measured(partial(generate, "ghz", 5, seed=1), method)["verdict"] == "inapplicable"


def test_tket_runs_with_no_device():
    assert measured(partial(generate, "adder", 5, seed=1), "TKET level 3", None)["verdict"] == "same"


@pytest.mark.parametrize(("angle", "verdict"), [(0.6, "same"), (0.7, "wrong")])
def test_reordered_terms_are_checked_in_the_rival_s_order(free_step, angle, verdict):
    problem = Problem(free_step(), load_device(DEVICE), False, 42)
    network = QuantumCircuit(2)
    network.rz(0.8, 1)
    network.rxx(angle, 0, 1)
    placed = routed(problem, network)

    assert mark(problem, placed)["verdict"] == "unchecked"
    assert mark(problem, placed, network)["verdict"] == verdict


def test_a_cheap_wrong_setting_does_not_hide_a_right_one():
    source = generate("ghz", 5, seed=1)
    problem = Problem(source, load_device(DEVICE), False, 42)
    settings = {"wrong": QuantumCircuit(5), "right": source}
    attempts = (Attempt(routed(problem, circuit), {"choice": name}) for name, circuit in settings.items())

    assert best_of(problem, attempts).notes["choice"] == "right"


def test_records_are_found_by_the_names_of_their_files(tmp_path):
    for name in ("known", "new"):
        qasm2.dump(QuantumCircuit(1), tmp_path / f"{name}.qasm")
    (tmp_path / "records.json").write_text('{"known": 7, "absent": 9}')

    assert inputs.records_in(tmp_path) == {"known.qasm": 7}


def test_the_tables_say_where_a_usable_result_beats_ours(tmp_path):
    rows, contest = Rows(tmp_path / "rows.jsonl"), CONTESTS[studies.RECORDS]
    methods = (BASELINE, LONG, "TKET level 2", "TKET level 3", "Rustiq")
    verdicts = ("same", "same", "same", "wrong", "inapplicable")
    for name, counts in {"records/won": (10, 5, 10, 1, 1), "records/lost": (10, 8, 6, 1, 1)}.items():
        rows.add({"record_of": name, "two_qubit": 4})
        for method, count, verdict in zip(methods, counts, verdicts, strict=True):
            cost = {"two_qubit": count, "one_qubit": 0, "depth": 0}
            fields = {"circuit": name, "method": method, "cost": cost, "verdict": verdict, "seconds": 1}
            rows.add(fields | asdict(contest.setting))

    tables = tables_of(Results(rows))

    assert tables["where QuTuner loses"].splitlines()[2:] == [
        "| records | lost | TKET level 2 | 0.320 | 0.160 | 6 | 8 |"
    ]
    assert "| TKET level 2 | 2 of 2 | 0.160 | +0.120 " in tables["peers on records"]
    assert "| TKET level 3 | 0 of 2 |" in tables["peers on records"]
    assert "Rustiq" not in tables["peers on records"]
    assert tables["strongest"].splitlines()[2:6] == [
        "| QuTuner | 0.280 | 0 / 0 / 0 / 0 |",
        "| TKET level 2 | 0.160 | 0 / 0 / 0 / 0 |",
        "| TKET level 3 | none usable | 2 / 0 / 0 / 0 |",
        "| The best peer on each circuit | 0.160 | 0 / 0 / 0 / 0 |",
    ]
    assert tables["published records"].endswith("| 1.00 | 1.58 | 1.94 |")
