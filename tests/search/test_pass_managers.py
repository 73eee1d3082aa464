import pytest
from helpers import assert_same_meaning
from qiskit import QuantumCircuit, transpile
from qiskit.transpiler import PassManager, Target

import qutuner
from qutuner import stage_plugin
from qutuner.circuits.cost import cost_of
from qutuner.objectives import OBJECTIVES
from qutuner.stage_plugin import TuneAfterRouting

BASIS = ["cx", "rz", "sx", "x"]


def test_the_pass_manager_runs_one_circuit_or_a_list(circuit, backend):
    manager = qutuner.pass_manager(
        backend=backend, optimization_level=3, seed_transpiler=9, max_evaluations=3
    )
    first, second = manager.run([circuit, circuit.inverse()])

    assert [result.recipe.seed for result in manager.results] == [9, 9]
    assert manager.run(circuit) == first
    assert_same_meaning(circuit.inverse(), second)


def test_the_pass_manager_refuses_an_option_it_would_ignore(backend):
    with pytest.raises(qutuner.InputError, match="routing_method"):
        qutuner.pass_manager(backend, routing_method="basic")


def test_the_stage_plugin_is_no_worse_than_level_3(circuit, backend):
    options = {"optimization_level": 3, "seed_transpiler": 1}
    tuned = transpile(circuit, backend, optimization_method="qutuner", **options)

    assert OBJECTIVES["gates"].score(cost_of(tuned), cost_of(transpile(circuit, backend, **options))) >= 0
    assert_same_meaning(circuit, tuned)


def test_the_stage_records_a_permutation_that_it_takes_out(backend):
    routed = QuantumCircuit(6)
    routed.sx(0)
    for a, b in ((0, 1), (1, 2)):
        for control, target in ((a, b), (b, a), (a, b)):
            routed.cx(control, target)
    manager = PassManager([TuneAfterRouting(backend.target, seed=1)])
    tuned = manager.run(routed)

    assert cost_of(tuned).two_qubit == 0
    assert_same_meaning(routed, tuned)


@pytest.mark.parametrize(
    ("device", "gains"),
    [
        ({"basis_gates": BASIS}, True),
        ({"target": Target.from_configuration(BASIS, num_qubits=5)}, True),
        ({"coupling_map": [[0, 1], [1, 2]]}, False),
        ({}, False),
    ],
    ids=["basis only", "all to all and wider", "coupling only", "no device"],
)
def test_the_stage_plugin_takes_a_partly_described_device(device, gains, monkeypatch):
    monkeypatch.setattr(stage_plugin, "EVALUATIONS", 8)
    circuit = QuantumCircuit(3)
    circuit.sx(0)
    circuit.swap(0, 2)
    for control, target in ((0, 1), (1, 2), (0, 1), (1, 2), (0, 2), (2, 1)):
        circuit.cx(control, target)
    options = {"optimization_level": 1 if gains else 3, "seed_transpiler": 1, **device}
    tuned, plain = transpile(circuit, optimization_method="qutuner", **options), transpile(circuit, **options)

    assert tuned.num_qubits == plain.num_qubits
    assert cost_of(tuned).two_qubit < cost_of(plain).two_qubit if gains else tuned == plain
    assert_same_meaning(circuit, tuned)


def test_the_stage_plugin_keeps_level_3s_result_for_a_circuit_past_the_limits(circuit, backend, monkeypatch):
    monkeypatch.setattr("qutuner.circuits.limits.MAX_OPERATIONS", 5)
    options = {"optimization_level": 3, "seed_transpiler": 1}
    with pytest.warns(UserWarning, match="kept level 3's result"):
        tuned = transpile(circuit, backend, optimization_method="qutuner", **options)
    assert tuned == transpile(circuit, backend, **options)
