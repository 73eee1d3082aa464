"""What the PyTKET compiler keeps: the phase, every qubit's state, live couplers and the error budget."""

from dataclasses import replace
from math import pi, sqrt

import numpy as np
import pytest
import sympy
from helpers import assert_same_meaning, random_circuit
from pytket import Circuit, OpType
from pytket.circuit import PauliExpBox
from pytket.pauli import Pauli
from pytket.predicates import CompilationUnit
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.circuit.library import PermutationGate, RZZGate
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import Operator, Statevector
from qiskit.synthesis import synth_qft_full
from qiskit.transpiler import CouplingMap, InstructionProperties, Target
from qiskit_ibm_runtime.circuit import MidCircuitMeasure, MidCircuitReset
from qiskit_ibm_runtime.fake_provider import FakeGuadalupeV2

from qutuner.circuits.tket import from_tket, to_tket
from qutuner.compilers import get_compiler
from qutuner.compilers.qiskit.stretches import Gate, gates_of, instruction
from qutuner.compilers.tket import moves as tket_moves
from qutuner.compilers.tket.gates import rewrite_with
from qutuner.compilers.tket.passes import BUILDERS
from qutuner.compilers.tket.rounding import rounding_bound
from qutuner.devices import load_device
from qutuner.passes.entry import PassContext, Stage
from qutuner.problem import Problem
from qutuner.steps import Steps

TKET = get_compiler("pytket")
BASELINE = Steps((), "Level2", 0, ("Level2Optimisation",))
QUICK = Steps((), "LightSabre", 0, ())
# Synthesis refuses the scattered layouts and the bounded free angles that these tests use.
ROUTERS = [e.name for e in TKET.catalogue.values() if Stage.ROUTER in e.stages and e.name != "Synthesis"]
PASSES = [e.name for e in TKET.catalogue.values() if Stage.ROUTER not in e.stages and not e.needs]


def runner_for(circuit, device, from_zero=False, **options):
    return TKET.runner(Problem(circuit, device, from_zero, 0, **options))


def alone(name):
    stage = "before" if Stage.BEFORE in TKET.catalogue[name].stages else "after"
    return replace(QUICK, **{stage: (name,)})


def with_layout_undone(compiled):
    """The operator on the source's qubits and then the spare ones, as the whole layout records them."""
    starts = compiled.layout.initial_index_layout(filter_ancillas=False)
    ends = compiled.layout.final_index_layout(filter_ancillas=False)
    whole = QuantumCircuit(compiled.num_qubits)
    whole.append(PermutationGate(np.argsort(starts)), whole.qubits)
    whole.compose(compiled, inplace=True)
    whole.append(PermutationGate(ends), whole.qubits)
    return whole


def distance(source, compiled):
    """In operator norm, with the global phase, and with the spare qubits in any state."""
    values = {free: 0.5 + 0.87 * index for index, free in enumerate(source.parameters)}
    wanted = QuantumCircuit(compiled.num_qubits).compose(source)
    first, second = (
        Operator(circuit.assign_parameters(values, strict=False)).data
        for circuit in (wanted, with_layout_undone(compiled))
    )
    return np.linalg.norm(first - second, 2)


def device_with(edges, dead=()):
    coupling = CouplingMap([*edges, *(edge[::-1] for edge in edges)])
    gates = ["cx", "rz", "sx", "x"]
    target = GenericBackendV2(coupling.size(), gates, coupling_map=coupling, control_flow=True, seed=5).target
    for edge in (*dead, *(edge[::-1] for edge in dead)):
        target.update_instruction_properties("cx", edge, InstructionProperties(error=1.0))
    return load_device(target)


@pytest.fixture(scope="module")
def short_line():
    return device_with([(0, 1), (1, 2)])


@pytest.fixture(scope="module")
def phased(short_line):
    clifford, rotations = (random_circuit("unitary", seed, width=3, gates=7) for seed in (0, 2))
    clifford.compose(rotations, inplace=True)
    clifford.global_phase = 0.4
    free = random_circuit("parameterised", 0, width=3, gates=9)
    free.cp(angle := Parameter("other"), 0, 2)
    free.global_phase = 0.3 - 2 * angle
    return [(circuit, runner_for(circuit, short_line)) for circuit in (clifford, free)]


@pytest.mark.parametrize("name", PASSES)
def test_a_pass_keeps_the_global_phase(name, phased):
    for circuit, runner in phased:
        assert distance(circuit, runner.compile(alone(name))) < 1e-7


@pytest.mark.parametrize("name", ["GreedyPauliSimp", "PauliSimp", "OptimisePhaseGadgets", "CliffordSimp"])
def test_a_stretch_for_the_qiskit_compiler_keeps_its_phase(name):
    source = QuantumCircuit(3)
    (
        source.y(0),
        source.cx(0, 1),
        source.cx(1, 0),
        source.t(1),
        source.sx(2),
        source.swap(1, 2),
        source.cz(0, 2),
    )
    rewritten = rewrite_with(BUILDERS[name](True))(gates_of(source), 3)
    result = QuantumCircuit(3, global_phase=rewritten.phase)
    for gate in rewritten.gates:
        result.append(instruction(gate, result.qubits))
    result.append(PermutationGate(rewritten.ends), range(3))
    assert rewritten.gates != gates_of(source)
    assert Operator(result) == Operator(source)


def test_a_pytket_circuit_comes_back_with_its_phase(short_line):
    angle = sympy.Symbol("angle")
    for turns in (0.3, angle):
        native = Circuit(3).add_phase(turns).Phase(0.2).V(0).CU1(turns, 0, 2).Y(1)
        native.add_gate(PauliExpBox([Pauli.X, Pauli.Y, Pauli.Z], 0.7), [0, 1, 2])
        source = from_tket(native)
        runner = runner_for(source, short_line, native=native)
        for steps in (BASELINE, alone("GuidedPauliSimp")):
            compiled = runner.compile(steps)
            assert distance(source, compiled) < 1e-7
            back = to_tket(compiled, native)
            back.symbol_substitution({angle: 0.5})
            bound = compiled.assign_parameters([0.5] * compiled.num_parameters)
            np.testing.assert_allclose(back.get_unitary(), Operator(bound.reverse_bits()).data, atol=1e-7)


@pytest.mark.parametrize("router", ROUTERS)
def test_spare_qubits_end_where_the_layout_says(router, line):
    circuit = QuantumCircuit(3)
    circuit.h(0), circuit.cz(0, 1), circuit.t(1), circuit.cx(1, 2), circuit.ry(0.3, 2), circuit.cz(2, 0)
    runner = runner_for(circuit, line, initial_layout=(0, 5, 3))
    for after in ((), ("GreedyPauliSimp",)):
        assert distance(circuit, runner.compile(Steps((), router, 0, after))) < 1e-7


def test_an_exported_recipe_keeps_the_phase_and_maps_the_spare_qubits(line):
    native = Circuit(2).add_phase(0.3).Y(0).CX(0, 1).T(1).CX(1, 0).H(0).CZ(0, 1)
    exported = TKET.export(alone("PauliSimp"), PassContext(line, False, 0, initial_layout=(0, 3)))
    exported.apply(unit := CompilationUnit(native))
    names = sorted(unit.initial_map)
    starts, ends = ([moved[name].index[0] for name in names] for moved in (unit.initial_map, unit.final_map))
    whole = QuantumCircuit(4)
    whole.append(PermutationGate(np.argsort(starts)), range(4))
    whole.compose(from_tket(unit.circuit), inplace=True)
    whole.append(PermutationGate(ends), range(4))
    assert Operator(whole) == Operator(QuantumCircuit(4).compose(from_tket(native)))


KNOWN = Steps(("SimplifyInitial",), "LightSabre", 0, ("SimplifyInitial", "Level2Optimisation"))


def test_known_states_stop_at_barriers_and_leave_resets_and_delays(line):
    circuit = QuantumCircuit(2)
    circuit.reset([0, 1]), circuit.x(0), circuit.cx(0, 1), circuit.delay(160, 1)
    for _ in range(5):
        circuit.barrier(), circuit.cx(0, 1)
    circuit.measure_all()
    compiled = runner_for(circuit, line, True).compile(KNOWN)
    assert [compiled.count_ops()[name] for name in ("cx", "reset", "delay", "barrier")] == [5, 2, 1, 6]
    assert_same_meaning(circuit, compiled, from_zero=True)


def test_known_states_keep_their_phase_and_weak_rotations(short_line):
    circuit = QuantumCircuit(3)
    circuit.y(0), circuit.cx(0, 1), circuit.t(1), circuit.cx(1, 2), circuit.cx(2, 1), circuit.rx(4e-6, 0)
    compiled = runner_for(circuit, short_line, True).compile(
        replace(KNOWN, before=("CliffordSimp", *KNOWN.before))
    )
    np.testing.assert_allclose(Statevector(with_layout_undone(compiled)), Statevector(circuit), atol=1e-9)
    assert "cx" not in runner_for(circuit, short_line, True).compile(KNOWN).count_ops()


def test_named_measurements_and_resets_survive():
    target = Target.from_configuration(["cz", "rz", "sx", "x", "measure"], 2, CouplingMap.from_line(2))
    for operation in (MidCircuitMeasure(), MidCircuitReset()):
        target.add_instruction(operation, {(0,): None, (1,): None})
    circuit = QuantumCircuit(2, 1)
    circuit.append(MidCircuitReset(), [0]), circuit.h(0), circuit.append(MidCircuitMeasure(), [0], [0])
    counts = runner_for(circuit, load_device(target), True).compile(KNOWN).count_ops()
    assert (counts["measure_2"], counts["reset_2"]) == (1, 1)


def ring(width):
    circuit = QuantumCircuit(width)
    for qubit in range(width):
        circuit.rzz(0.3 + qubit, qubit, (qubit + 1) % width), circuit.rx(0.4, qubit)
    return circuit


@pytest.mark.parametrize("layout", [None, (0, 1, 2, 3, 4)])
def test_the_baseline_keeps_off_a_dead_coupler_that_level_2_takes(layout, devices):
    runner = runner_for(ring(5), devices["dead coupler"], initial_layout=layout)
    cost, reason = runner.original_baseline()
    assert (cost.two_qubit, cost.uses_dead_coupler, reason) == (10, True, "it uses a dead coupler")
    for steps in (BASELINE, replace(QUICK, after=("GreedyPauliSimp",))):
        assert not runner.cost(steps).uses_dead_coupler
        assert distance(ring(5), runner.compile(steps)) < 1e-7


@pytest.mark.parametrize("layout", [None, (0, 2, 3, 5, 1, 4)])
@pytest.mark.parametrize("router", ["Level2", "LightSabre", "LineRoute"])
def test_separate_live_parts_serve_a_circuit_that_falls_apart(router, layout):
    device = device_with([(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (5, 0)], dead=[(2, 3), (5, 0)])
    circuit = QuantumCircuit(6).compose(ring(3), [0, 1, 4]).compose(ring(3), [2, 3, 5])
    runner, steps = (
        runner_for(circuit, device, initial_layout=layout),
        Steps((), router, 0, ("CliffordSimp",)),
    )
    assert not runner.cost(steps).uses_dead_coupler
    assert distance(circuit, runner.compile(steps)) < 1e-7


def test_a_dead_coupler_is_used_when_nothing_else_can_serve():
    runner = runner_for(ring(3), device_with([(0, 1), (1, 2)], dead=[(1, 2)]))
    assert runner.cost(BASELINE).uses_dead_coupler and runner.original_baseline() is None


def test_the_baseline_keeps_off_a_qubit_that_only_the_configuration_lists():
    device, circuit = load_device(FakeGuadalupeV2()), synth_qft_full(3)
    liked = runner_for(circuit, device).compile(BASELINE).layout.initial_index_layout()[0]
    target = Target(num_qubits=device.target.num_qubits)
    for name in ("cx", "rz", "sx", "x"):
        working = {wires: entry for wires, entry in device.target[name].items() if liked not in wires}
        target.add_instruction(device.target.operation_from_name(name), working)
    compiled = runner_for(circuit, replace(device, target=target)).compile(BASELINE)
    assert all(compiled.qubits[liked] not in step.qubits for step in compiled.data)
    assert_same_meaning(circuit, compiled)


@pytest.mark.parametrize("router", ROUTERS)
def test_a_free_angle_keeps_its_one_bounded_gate(router, devices):
    circuit, angle = QuantumCircuit(3), Parameter("gamma") / 3 + 0.1
    circuit.h(range(3)), circuit.rzz(angle, [0, 0, 1, 2], [1, 1, 2, 0])
    runner, steps = runner_for(circuit, devices["fractional"]), Steps((), router, 0, ("Level2Repeated",))
    compiled = runner.trace(steps)[-2]()
    assert [step.params for step in compiled.circuit.data if step.is_parameterized()] == [[angle]] * 4
    assert_same_meaning(circuit, compiled.circuit, starts=compiled.starts, ends=compiled.ends)


def test_an_exported_recipe_keeps_a_bounded_free_angle_on_a_coupler(devices):
    angle = sympy.Symbol("angle")
    native = Circuit(3).ZZPhase(angle, 0, 1).ZZPhase(angle, 1, 2).ZZPhase(angle, 0, 2)
    TKET.export(Steps((), "LineRoute", 0, ()), PassContext(devices["fractional"], False, 0)).apply(native)
    free = [command for command in native if command.op.free_symbols()]
    assert [(command.op.type, command.op.params) for command in free] == [(OpType.ZZPhase, [angle])] * 3
    assert all(abs(first.index[0] - second.index[0]) == 1 for first, second in (c.qubits for c in free))


def weak_terms(angle, repeats):
    """Blocks of which KAKDecomposition and ThreeQubitSquash drop a part."""
    circuit, turns = Circuit(3), angle / pi
    for _ in range(repeats):
        circuit.CX(0, 1).CX(1, 2).Rz(turns, 2).CX(1, 2).CX(0, 1).Rx(turns, 1).CX(0, 2).Ry(turns, 0).CX(0, 2)
    return circuit


@pytest.mark.parametrize("angle", [1e-4, 3e-6, 1e-8])
@pytest.mark.parametrize("name", ["ThreeQubitSquash", "KAKDecomposition", "CliffordSimp", "SynthesiseTK"])
def test_a_pass_rounds_within_its_bound(name, angle):
    source, result = weak_terms(angle, 6), weak_terms(angle, 6)
    BUILDERS[name](True).apply(result)
    error = np.linalg.norm(source.get_unitary() - result.get_unitary(), 2)
    assert error <= rounding_bound(name, source, result, 0.0) < sqrt(1e-5) / 10


def test_the_baseline_gives_up_rounding_that_would_overspend(short_line, monkeypatch):
    monkeypatch.setattr(tket_moves, "RECIPE_ALLOWANCE", 5e-6)  # Six repeats then do the work of thousands.
    circuit = from_tket(weak_terms(3e-6, 6))
    runner = runner_for(circuit, short_line)
    cost, reason = runner.original_baseline()
    assert reason == "it may round away more than the tolerance"
    assert cost.two_qubit < runner.cost(BASELINE).two_qubit
    assert distance(circuit, runner.compile(BASELINE)) < 5e-6


def test_weak_terms_that_level_2_keeps_leave_it_the_baseline(short_line):
    circuit = QuantumCircuit(3)
    for _ in range(6):
        circuit.rzz(4e-5, 0, 1), circuit.rzz(0.2, 1, 2), circuit.rx(0.01, range(3))
    runner = runner_for(circuit, short_line)
    assert runner.original_baseline() is None
    assert distance(circuit, runner.compile(BASELINE)) < 1e-6


def test_a_weak_term_given_as_a_matrix_is_kept(short_line):
    circuit = QuantumCircuit(2)
    for _ in range(5):
        circuit.unitary(RZZGate(2e-5).to_matrix(), [0, 1]), circuit.rx(0.01, 0)
    assert distance(circuit, runner_for(circuit, short_line).compile(QUICK)) < 1e-6


def test_the_qiskit_compiler_is_offered_no_rounded_stretch():
    gates = gates_of(from_tket(weak_terms(3e-6, 6)))
    assert rewrite_with(BUILDERS["ThreeQubitSquash"](True))(gates, 3).gates == gates
    strong = [Gate(name, [0.3] * len(angles), wires) for name, angles, wires in gates]
    rewritten = rewrite_with(BUILDERS["ThreeQubitSquash"](True))(strong, 3)
    assert sum(gate.name == "cx" for gate in rewritten.gates) < 36
