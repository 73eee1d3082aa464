from dataclasses import replace

import pytest
from qiskit import QuantumCircuit
from search.faulty_passes import FAULTY

from qutuner import InputError
from qutuner.compilers import get_compiler
from qutuner.devices import load_device
from qutuner.problem import Problem
from qutuner.search.offline import Session


@pytest.fixture
def problem(circuit, backend):
    return Problem(circuit, load_device(backend), from_zero=False, seed=42)


def ending_with(session, name):
    return replace(session.space.baseline, after=(*session.space.baseline.after, name))


def test_failures_cost_one_evaluation_and_wrong_results_are_not_verified(problem, faulty_pool):
    with Session(problem, "qiskit", "paper", workers=2, pool=faulty_pool) as session:
        recipes = [ending_with(session, name) for name in ("Hangs", "Crashes", "Raises", "Wrong")]
        *failed, wrong = session.evaluate(recipes, cap_s=2)

        assert failed == [None] * 3
        assert wrong.two_qubit == session.baseline_cost.two_qubit - 1
        assert session.seconds(recipes[0]) >= 2
        assert session.verified(recipes[-1], cap_s=60) is None
        assert session.verified(session.space.baseline, cap_s=60) in ("proved", "sampled")


def test_the_profile_has_every_pass_of_the_space(problem, faulty_pool):
    with Session(problem, "qiskit", "paper", pool=faulty_pool) as session:
        profile = session.profile(cap_s=3)

    assert list(profile) == [f"after:{name}" for name in session.space.after]
    without, with_it = profile["after:Optimize1qGatesDecomposition"]
    assert with_it.one_qubit < without.one_qubit


def test_optimise_starts_where_it_is_told_and_drops_what_is_refuted(problem, faulty_pool, monkeypatch):
    monkeypatch.setitem(get_compiler("qiskit").catalogue, "Wrong", replace(FAULTY["Wrong"], paper=True))
    with Session(problem, "qiskit", "paper", pool=faulty_pool) as session:
        wrong = ending_with(session, "Wrong")
        tried = session.optimise("gates", [wrong], max_steps=4, patience=4, cap_s=3, random_starts=3)

    assert tried[:2] == [(session.space.baseline, session.baseline_cost), (wrong, None)]
    assert 1 + 1 + 4 < len(tried) <= 1 + 1 + 3 + 4 + 1


def test_a_tiny_circuit_gets_the_evaluations_that_it_is_owed(problem, faulty_pool):
    circuit = QuantumCircuit(2)
    circuit.cx(0, 1)
    with Session(replace(problem, circuit=circuit), "qiskit", "paper", pool=faulty_pool) as session:
        tried = session.optimise("gates", [], max_steps=1, patience=1, cap_s=60, least_evaluations=70)

    assert 70 < len(tried) < 75


def test_a_pass_that_is_forecast_to_be_killed_is_not_profiled(problem, faulty_pool, monkeypatch):
    catalogue = get_compiler("qiskit").catalogue
    monkeypatch.setitem(
        catalogue, "Optimize1qGates", replace(catalogue["Optimize1qGates"], seconds_per_gate=60)
    )
    with Session(problem, "qiskit", "paper", pool=faulty_pool) as session:
        profile = session.profile(cap_s=1)

    assert profile["after:Optimize1qGates"] is None and profile["after:InverseCancellation"]


def test_a_baseline_past_its_cap_is_refused(problem, faulty_pool):
    with (
        pytest.raises(InputError, match="too long"),
        Session(problem, "qiskit", "paper", 1, 1e-6, faulty_pool),
    ):
        pass
