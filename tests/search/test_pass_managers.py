from inspect import signature

import pytest
from helpers import assert_same_meaning
from qiskit import QuantumCircuit, generate_preset_pass_manager, transpile
from qiskit.quantum_info import Operator
from qiskit.transpiler import PassManager, StagedPassManager, Target
from qiskit.transpiler.passes import ElidePermutations, HLSConfig

import qutuner
from qutuner import pass_managers, stage_plugin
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


def test_the_pass_manager_is_a_staged_one_that_gives_what_tune_gives(circuit, backend):
    manager, seen = qutuner.pass_manager(3, backend, max_evaluations=2), []
    tuned = manager.run(circuit, "named", lambda pass_, **_: seen.append(pass_.name()))

    assert isinstance(manager, StagedPassManager)
    assert tuned == qutuner.tune(circuit, backend, max_evaluations=2).circuit
    assert (tuned.name, tuned.layout, seen[0]) == ("named", manager.results[0].circuit.layout, "Tune")
    assert PassManager([manager.to_flow_controller()]).run(circuit) == tuned
    with pytest.raises(qutuner.InputError, match="'routing' cannot be assigned"):
        manager.routing = PassManager()


def test_the_pass_manager_has_qiskits_arguments_in_qiskits_order():
    theirs = [name for name in signature(generate_preset_pass_manager).parameters if name[0] != "_"]
    assert list(signature(qutuner.pass_manager).parameters) == [*theirs, "options"]


@pytest.mark.parametrize(
    "refused",
    [
        {"optimization_level": 0},
        {"layout_method": "dense"},
        {"init_method": "mine"},
        {"optimization_method": "mine"},
        {"translation_method": "nonesuch"},
        {"scheduling_method": "nonesuch"},
        {"approximation_degree": 0.9},
        {"approximation_degree": None},
        {"unitary_synthesis_method": "aqc"},
        {"unitary_synthesis_plugin_config": {"depth": 2}},
        {"hls_config": HLSConfig()},
        {"basis_gates": ["nonesuch"]},
        {"coupling_map": 3},
        {"dt": 1e-9, "target": Target.from_configuration(BASIS)},
        {"seed_transpiler": 1, "seed": 2},
        {"nonesuch": 1},
    ],
    ids=" ".join,
)
def test_an_argument_that_cannot_be_honoured_is_refused_by_name(backend, refused):
    with pytest.raises(qutuner.InputError, match=next(iter(refused))):
        qutuner.pass_manager(backend=backend, **refused)


def test_qiskits_arguments_are_honoured(circuit, backend):
    def run(*arguments, **options):
        return qutuner.pass_manager(*arguments, max_evaluations=1, **options).run(circuit)

    star = [[0, 1], [0, 2], [0, 3]]
    loose = run(basis_gates=["cz", "u"], coupling_map=star)
    assert loose.count_ops().keys() == {"cz", "u"}
    assert all(loose.qubits[0] in step.qubits for step in loose.data if step.name == "cz")
    assert_same_meaning(circuit, loose)

    placed = run(backend, initial_layout=[None, *circuit.qubits[::-1]], scheduling_method="alap")
    assert placed.layout.initial_index_layout(filter_ancillas=True) == [4, 3, 2, 1]
    assert "delay" in placed.count_ops()
    assert len(placed.op_start_times) == len(placed.data)

    fine = run(backend, initial_layout=[4, 3, 2, 1], scheduling_method="alap", dt=backend.dt / 2)
    assert max(fine.op_start_times) == pytest.approx(2 * max(placed.op_start_times), rel=0.02)
    assert Operator(run()) == Operator(circuit)


def test_a_lower_level_searches_for_less_time(circuit, backend, monkeypatch):
    monkeypatch.setitem(pass_managers.BUDGET_S_BY_LEVEL, 1, 0.25)
    seen = []
    qutuner.pass_manager(1, backend, on_progress=seen.append).run(circuit)
    assert seen[0].budget_s == 0.25


def test_swaps_that_an_earlier_stage_takes_out_reach_the_layout(circuit, backend):
    circuit.swap(0, 3)
    circuit.swap(0, 1)
    circuit.cx(0, 2)
    manager = qutuner.pass_manager(backend, max_evaluations=2)
    manager.init += PassManager([ElidePermutations()])
    assert_same_meaning(circuit, manager.run(circuit))


EVERY_STAGE = dict.fromkeys(("init_method", "layout_method", "optimization_method"), "qutuner")


def test_transpile_can_run_the_whole_search(circuit, backend, monkeypatch):
    monkeypatch.setattr(stage_plugin, "EVALUATIONS", 4)
    options = {"seed_transpiler": 1, "initial_layout": [4, 3, 2, 1]}
    whole = transpile(circuit, backend, **EVERY_STAGE, **options)
    direct = qutuner.pass_manager(backend, max_evaluations=4, **options).run(circuit)
    assert (whole, whole.layout) == (direct, direct.layout)

    circuit.swap(0, 3)
    circuit.cx(0, 2)
    after_init = transpile(circuit, backend, layout_method="qutuner", seed_transpiler=1)
    level3 = transpile(circuit, backend, optimization_level=3, seed_transpiler=1)
    assert cost_of(after_init).two_qubit < 0.9 * cost_of(level3).two_qubit
    assert_same_meaning(circuit, after_init)


@pytest.mark.parametrize(
    "device", [{"basis_gates": BASIS}, {"coupling_map": [[0, 1], [1, 2], [2, 3]]}, {}], ids=str
)
def test_the_whole_search_takes_a_partly_described_device(circuit, device, monkeypatch):
    monkeypatch.setattr(stage_plugin, "EVALUATIONS", 2)
    tuned = transpile(circuit, seed_transpiler=1, **EVERY_STAGE, **device)
    assert tuned == qutuner.pass_manager(seed_transpiler=1, max_evaluations=2, **device).run(circuit)
    assert_same_meaning(circuit, tuned)


def test_the_init_plugin_refuses_what_it_would_ignore(circuit, backend):
    with pytest.raises(qutuner.InputError, match="layout_method"):
        transpile(circuit, backend, init_method="qutuner")
    with pytest.raises(qutuner.InputError, match="hls_config"):
        transpile(circuit, backend, hls_config=HLSConfig(), **EVERY_STAGE)
