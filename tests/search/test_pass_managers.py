import pytest
from helpers import assert_same_meaning
from qiskit import QuantumCircuit, transpile
from qiskit.transpiler import PassManager

import qutuner
from qutuner.circuits.cost import cost_of
from qutuner.objectives import OBJECTIVES
from qutuner.stage_plugin import TuneAfterRouting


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
    manager = PassManager([TuneAfterRouting(backend.target, seed=1, qubits_initially_zero=True)])
    tuned = manager.run(routed)

    assert cost_of(tuned).two_qubit == 0
    assert_same_meaning(routed, tuned)
