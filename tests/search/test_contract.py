"""By default, whatever is right to do with level 3's result is right to do with ours."""

import json
import warnings
from pathlib import Path

import pytest
from helpers import assert_same_meaning, outcomes
from qiskit import ClassicalRegister, QuantumCircuit, transpile
from qiskit.circuit.classical import types
from qiskit.circuit.library import XGate, zz_feature_map
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.transpiler import CouplingMap, InstructionProperties, PassManager
from qiskit.transpiler.passes import ALAPScheduleAnalysis, PadDynamicalDecoupling, RemoveBarriers

import qutuner
from qutuner import stage_plugin
from qutuner.circuits.cost import Cost
from qutuner.compilers.interface import Space
from qutuner.objectives import OBJECTIVES
from qutuner.search.trials import Trials
from qutuner.steps import Steps

WAYS = [("qiskit", "default"), ("qiskit", "paper"), ("pytket", "default"), ("pytket", "paper")]


def with_ancilla():
    """Qubit 1 ends as |1>, and no bit shows it."""
    circuit = QuantumCircuit(3, 1)
    circuit.h(0)
    circuit.cx([0, 0, 1], [1, 2, 2])
    circuit.measure(2, 0)
    circuit.cx(0, 1)
    circuit.x(1)
    return circuit


def qubit_1_afterwards(compiled):
    compiled.add_register(later := ClassicalRegister(1, "later"))
    compiled.measure(compiled.layout.final_index_layout()[1], later)
    return {bits[0] for bits in outcomes(compiled)}


@pytest.mark.parametrize(("compiler", "preset"), WAYS)
def test_unmeasured_qubits_keep_their_state_on_every_input(compiler, preset, backend):
    result = qutuner.tune(with_ancilla(), backend, compiler=compiler, preset=preset, max_evaluations=6)
    report = result.report()
    assert (report["qubits_initially_zero"], report["measured_bits_only"]) == (False, False)
    assert_same_meaning(with_ancilla(), result.circuit)
    assert qubit_1_afterwards(result.circuit) == {"1"}


def test_the_stage_plugin_keeps_them_too(backend, monkeypatch):
    monkeypatch.setattr(stage_plugin, "EVALUATIONS", 8)
    assert_same_meaning(with_ancilla(), transpile(with_ancilla(), backend, optimization_method="qutuner"))


def test_each_freedom_gains_and_goes_into_the_recipe(backend):
    circuit = QuantumCircuit(3, 1)
    circuit.cx(2, 0)
    circuit.ccx(1, 2, 0)
    circuit.compose(with_ancilla(), inplace=True)
    costs = []
    for freedoms in (
        {},
        {"measured_bits_only": True},
        {"measured_bits_only": True, "qubits_initially_zero": True},
    ):
        result = qutuner.tune(circuit, backend, max_evaluations=8, **freedoms)
        saved = qutuner.Recipe.from_dict(json.loads(result.recipe.dumps()))
        assert all(getattr(saved, name) and result.report()[name] for name in freedoms)
        assert saved.apply(circuit, backend) == result.circuit
        costs.append(result.cost.two_qubit)
    assert costs[0] > costs[1] > costs[2]


def test_a_circuit_that_does_not_measure_is_kept_whole_under_measured_bits_only(circuit, backend):
    result = qutuner.tune(circuit, backend, max_evaluations=3, measured_bits_only=True)
    assert not result.recipe.measured_bits_only
    assert_same_meaning(circuit, result.circuit)


def test_a_recipe_saved_before_the_freedom_existed_keeps_every_qubit(backend):
    saved = json.loads((Path(__file__).parent / "fixtures/recipe_v1.json").read_text())
    steps = Steps(("LightCone", "TrimUnobserved"), "Beam", 1, ("RemoveFinalReset", "TrimUnobserved"))
    saved |= {"compiler": "qiskit", "initial_layout": None, "steps": steps.to_dict()}
    recipe = qutuner.Recipe.from_dict(saved | {"qubits_initially_zero": True})

    assert recipe.replay(with_ancilla(), backend).qubits_initially_zero
    assert qubit_1_afterwards(recipe.apply(with_ancilla(), backend)) == {"1"}
    assert qubit_1_afterwards(recipe.export(backend).run(with_ancilla())) == {"1"}


@pytest.mark.parametrize(("compiler", "preset"), WAYS)
def test_from_zero_resets_and_gates_between_barriers_survive(compiler, preset, backend):
    circuit = QuantumCircuit(2)
    circuit.reset([0, 1])
    for _ in range(5):
        circuit.barrier()
        circuit.cx(0, 1)
    circuit.measure_all()
    options = {"compiler": compiler, "preset": preset, "qubits_initially_zero": True}
    result = qutuner.tune(circuit, backend, max_evaluations=10, **options)
    assert (result.cost.two_qubit, result.circuit.count_ops()["reset"]) == (5, 2)


@pytest.mark.parametrize("compiler", ["qiskit", "pytket"])
def test_the_first_result_keeps_off_a_dead_coupler_that_the_compiler_uses(compiler):
    ring = GenericBackendV2(4, ["cz", "rz", "sx", "x"], coupling_map=CouplingMap.from_ring(4), seed=1).target
    for pair in ((3, 0), (0, 3)):
        ring.update_instruction_properties("cz", pair, InstructionProperties(error=1.0))
    circuit = QuantumCircuit(4)
    for qubit in (*range(4), *range(4)):
        circuit.ry(0.3 + qubit, qubit)
        circuit.cz(qubit, (qubit + 1) % 4)
    result = qutuner.tune(circuit, ring, compiler=compiler, max_evaluations=1)

    assert result.baseline_cost.uses_dead_coupler and not result.cost.uses_dead_coupler
    assert "dead coupler" in result.report()["baseline_stand_in"]
    assert_same_meaning(circuit, result.circuit)


def test_a_result_with_fewer_gates_does_not_win_if_it_is_noisier():
    baseline, noisy, quiet = (Steps((), router, 0, ()) for router in ("Level3", "Beam", "Sabre"))
    trials = Trials(OBJECTIVES["gates"], Space((), (), (), baseline, (), True), lambda name: False)
    trials.add(noisy, Cost(5, 10, 10, -1.02), 0.0)
    trials.add(baseline, Cost(10, 10, 10, -1.0), 0.0)
    trials.add(quiet, Cost(8, 10, 10, -1.005), 0.0)
    assert (trials.leader.steps, trials.noisy_challenger().steps) == (quiet, noisy)


def test_a_result_is_moved_to_quiet_qubits_before_it_wins(circuit):
    target = GenericBackendV2(
        10, ["cx", "rz", "sx", "x"], coupling_map=CouplingMap.from_line(10), seed=1
    ).target
    for pair in target["cx"]:
        target.update_instruction_properties(
            "cx", pair, InstructionProperties(error=0.001 if min(pair) > 5 else 0.02)
        )
    result = qutuner.tune(circuit, target, max_evaluations=6)
    assert result.score > 0.2
    assert result.cost.log_fidelity > result.baseline_cost.log_fidelity


def test_a_seed_places_uncoupled_qubits_alike_each_time():
    circuit = QuantumCircuit(7)
    circuit.cx(0, 1)
    circuit.x(range(2, 6))
    recipe = qutuner.tune(circuit, "ion_trap", max_evaluations=1).recipe
    assert len({tuple(recipe.apply(circuit, "ion_trap").layout.final_index_layout()) for _ in range(5)}) == 1


def test_the_stages_around_the_search_run(backend):
    circuit = QuantumCircuit(3)
    circuit.h(0)
    circuit.barrier()
    circuit.cx([0, 1], [1, 2])
    circuit.swap(0, 2)
    manager = qutuner.pass_manager(backend, max_evaluations=2)
    manager.pre_init.append(RemoveBarriers())
    padding = PadDynamicalDecoupling(target=backend.target, dd_sequence=[XGate(), XGate()])
    manager.scheduling = PassManager([ALAPScheduleAnalysis(target=backend.target), padding])
    compiled = manager.run(circuit)

    assert (
        "barrier" not in compiled.count_ops() and "delay" in compiled.count_ops() and compiled.op_start_times
    )
    assert_same_meaning(RemoveBarriers()(circuit), compiled)


@pytest.mark.parametrize("stage", ["routing", "post_translation", "shceduling"])
def test_a_stage_that_would_not_run_cannot_be_assigned(stage, backend):
    with pytest.raises(qutuner.InputError, match=stage):
        setattr(qutuner.pass_manager(backend), stage, PassManager())


def test_an_unchecked_result_warns_at_the_callers_line():
    circuit = QuantumCircuit(2)
    with circuit.if_test(circuit.add_input("go", types.Bool())):
        circuit.cx(0, 1)
    device = GenericBackendV2(2, control_flow=True, seed=1)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = qutuner.tune(circuit, device, max_evaluations=1)
        result.recipe.apply(circuit, device)
        qutuner.pass_manager(device, max_evaluations=1).run(circuit)

    ours = [each for each in caught if each.category is qutuner.QuTunerWarning]
    assert result.verification == "trusted"
    assert [(str(each.message), each.filename) for each in ours] == [(*result.warnings, __file__)] * 3


def test_a_long_symbolic_phase_is_kept(backend):
    circuit = zz_feature_map(5, reps=3)
    assert_same_meaning(circuit, qutuner.tune(circuit, backend, max_evaluations=6).circuit)
