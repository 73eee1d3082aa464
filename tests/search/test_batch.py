import time

import pytest
from helpers import assert_same_meaning
from qiskit import QuantumCircuit
from qiskit.circuit import library
from qiskit.transpiler import CouplingMap, InstructionProperties, Target

import qutuner
from qutuner.batch.lanes import run_in_lanes
from qutuner.batch.region import connected_region, used_qubits
from qutuner.batch.sharing import Findings
from qutuner.batch.structure import groups_of
from qutuner.compilers import get_compiler
from qutuner.search.budget import Budget, Limits
from qutuner.search.forecast import Forecast
from qutuner.steps import Steps


def kernel(*point):
    return library.zz_feature_map(len(point), reps=1).assign_parameters(point)


SWEEP = [kernel(0, 0, 0, 0), kernel(0.3, 1.1, 2.0, 0.7), kernel(1.3, 0.2, 0.9, 2.2)]


def test_circuits_of_one_structure_share_a_search(circuit, backend):
    circuits, seen = [*SWEEP, circuit], []
    results = qutuner.tune_batch(circuits, backend, max_evaluations=4, on_progress=seen.append)

    assert [result.evaluations for result in results] == [1, 4, 1, 4]
    assert results[1].circuit == qutuner.tune(SWEEP[1], backend, max_evaluations=4).circuit
    assert results[2].cost.two_qubit == results[1].cost.two_qubit < results[2].baseline_cost.two_qubit
    assert (seen[-1].done, seen[-1].total, seen[-1].budget_s) == (4, 4, None)
    for source, result in zip(circuits, results, strict=True):
        assert (result.verification, result.score >= 0) == ("proved", True)
        assert_same_meaning(source, result.circuit)
    again = qutuner.tune_batch(circuits, backend, max_evaluations=4, workers=1)
    assert [each.circuit for each in again] == [each.circuit for each in results]


def test_a_batch_under_a_budget_shows_a_bar(backend, capsys):
    results = qutuner.tune_batch(SWEEP * 4, backend, budget_s=30, max_evaluations=3, progress=True)
    assert "/12 circuits" in capsys.readouterr().err
    assert sum(result.evaluations for result in results) <= 3 + 11
    assert_same_meaning(SWEEP[2], results[-1].circuit)


def test_a_sweep_keeps_to_one_set_of_qubits(circuit, backend):
    apart = QuantumCircuit(4)
    apart.h(range(4))
    apart.cx(0, 3)
    circuits = [apart, circuit, circuit.repeat(2)]
    for options in ({}, {"initial_layout": [2, 4, 3, 5]}):
        results = qutuner.tune_batch(circuits, backend, same_layout=True, max_evaluations=2, **options)
        (starts,) = {tuple(result.report()["initial_layout"]) for result in results}
        assert list(starts) == options.get("initial_layout", list(starts))
        assert all(used_qubits(result.circuit) == set(starts) for result in results)
        assert_same_meaning(apart, results[0].circuit)


def test_a_sweep_is_placed_again_if_its_largest_circuit_lies_in_pieces():
    """Alone, the two pairs would take the good couplers at either end."""
    target = Target.from_configuration(["cx", "rz", "sx", "x"], coupling_map=CouplingMap.from_line(7))
    for pair in list(target["cx"]):
        error = 0.001 if {*pair} & {0, 6} else 0.1
        target.update_instruction_properties("cx", pair, InstructionProperties(error=error))
    pairs, joined = QuantumCircuit(4), QuantumCircuit(4)
    for _ in range(3):
        pairs.rx(0.3, range(4))
        pairs.cx([0, 2], [1, 3])
    joined.cx([0, 1, 2], [1, 2, 3])
    assert used_qubits(qutuner.tune(pairs, target, max_evaluations=1).circuit) == {0, 1, 5, 6}

    results = qutuner.tune_batch([joined, pairs], target, same_layout=True, max_evaluations=1)
    assert used_qubits(results[0].circuit) == used_qubits(results[1].circuit)
    assert_same_meaning(joined, results[0].circuit)


def test_a_region_grows_where_there_is_room():
    pieces = CouplingMap([[0, 1], [2, 3], [3, 4], [4, 5]])
    target = Target.from_configuration(["cx", "u"], coupling_map=pieces)
    assert connected_region(target, [0, 1, 4], used={5}) == {3, 4, 5}
    assert connected_region(target, [0, 1, 4], allowed={0, 1, 4, 5}) is None


@pytest.mark.parametrize(
    ("circuits", "options", "cause"),
    [
        (
            [SWEEP[0], QuantumCircuit(7, name="wide"), 3],
            {},
            r"circuits\[1\] \(wide\): .* 7 qubits.*circuits\[2\]",
        ),
        ([QuantumCircuit(7)] * 9, {}, "and 4 more: the circuit has 7"),
        (SWEEP[0], {}, "must be a list"),
        ([SWEEP[0], QuantumCircuit(3)], {"same_layout": True}, r"circuits\[1\].*one width"),
        (SWEEP, {"same_layout": True, "initial_layout": [0, 1, 2, 5]}, "not connected"),
        (SWEEP, {"budget": 3}, "no option 'budget'"),
    ],
)
def test_bad_input_is_named_before_any_work(backend, circuits, options, cause):
    seen = []
    with pytest.raises(qutuner.InputError, match=cause):
        qutuner.tune_batch(circuits, backend, on_progress=seen.append, **options)
    assert not seen


def test_an_exception_from_the_callback_ends_the_batch(backend):
    seen = []

    def give_up(progress):
        seen.append(progress)
        raise TimeoutError

    with pytest.raises(TimeoutError):
        qutuner.tune_batch(SWEEP, backend, budget_s=3600, on_progress=give_up)
    assert len(seen) == 1
    assert qutuner.tune_batch([], backend) == []


def test_structure_is_seen_through_blocks_and_the_most_general_circuit_leads():
    wrapped = [each.repeat(1) for each in SWEEP]
    assert groups_of([*wrapped, SWEEP[1].inverse().repeat(1)]) == [[1, 2, 0], [3]]


def test_time_is_shared_by_weight_and_what_is_left_over_goes_on():
    turns = []
    run_in_lanes(turns.append, {0: 1.0, 1: 3.0}, 1, time.monotonic() + 4000, lambda: None)
    assert [(turn.index, round(turn.share_s, -2)) for turn in turns] == [(1, 3000), (0, 4000)]


def test_a_slow_recipe_is_cut_to_a_followers_time():
    forecast = Forecast(get_compiler("qiskit").catalogue, 50, Budget(Limits(), 1))
    slow, quick = (Steps((), router, 0, ("Windows(effort=400)",)) for router in ("Beam(effort=3200)", "Beam"))
    findings = Findings((slow, quick), 0.0, forecast)
    assert findings.within(5, 2) == [slow]
    cut = findings.within(0.1, 2)
    assert all(0.07 < forecast.listed_s(steps) <= 0.1 for steps in cut)
    assert cut[1].router == quick.router


@pytest.mark.parametrize(("unlisted_s", "router"), [(0.0, "Sabre"), (0.9, "Beam")])
def test_followers_that_overrun_their_forecast_keep_to_our_own_steps(unlisted_s, router):
    stock, own = Steps((), "Sabre", 0, ()), Steps((), "Beam", 0, ())
    forecast = Forecast(get_compiler("qiskit").catalogue, 10, Budget(Limits(), 1))
    findings = Findings((stock, own), 0.01, forecast, unlisted_s, own_recipes=(own,))
    assert [steps.router for steps in findings.within(1.0, 1)] == [router]
