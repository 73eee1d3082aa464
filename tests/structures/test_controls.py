"""Gates with many controls, controlled circuits and adders, in the forms that Qiskit's users write."""

import numpy as np
import pytest
from helpers import assert_same_meaning
from qiskit import QuantumCircuit
from qiskit.circuit import (
    AnnotatedOperation,
    ControlledGate,
    ControlModifier,
    InverseModifier,
    Parameter,
    PowerModifier,
    library,
)
from qiskit.circuit.random import random_circuit
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import random_unitary
from qiskit.synthesis import multiplier_cumulative_h18
from qiskit.transpiler import CouplingMap
from structures.control_steps import (
    CATALOGUE,
    assert_same_state,
    cx_count,
    found_by,
    line_of,
    placed,
    restructured,
)

from qutuner import verify
from qutuner.circuits.placed import Placed
from qutuner.circuits.read import read_circuit
from qutuner.compilers import get_compiler
from qutuner.devices import load_device
from qutuner.problem import Problem
from qutuner.steps import Steps

A, B = Parameter("a"), Parameter("b")
ONE_QUBIT_GATES = {
    "x": library.XGate(),
    "y": library.YGate(),
    "z": library.ZGate(),
    "h": library.HGate(),
    "t": library.TGate(),
    "sx": library.SXGate(),
    "u": library.UGate(0.4, 1.3, -2.2),
    "full turn": library.RYGate(2 * np.pi),
    "matrix": library.UnitaryGate(random_unitary(2, seed=3)),
    "free p": library.PhaseGate(A),
    "free rx": library.RXGate(A),
    "free ry": library.RYGate(2 * A),
    "free rz": library.RZGate(A + B),
}


@pytest.mark.parametrize("annotated", [False, True])
@pytest.mark.parametrize("name", ONE_QUBIT_GATES)
def test_a_controlled_gate_becomes_a_ladder(name, annotated):
    seed = list(ONE_QUBIT_GATES).index(name) + annotated
    source = placed(ONE_QUBIT_GATES[name].control(4, ctrl_state=seed % 16, annotated=annotated), seed=seed)
    result = restructured(source, spare=1 + seed % 3, ladders=f"ControlLadders(shape={1 + seed // 3 % 3})")
    assert cx_count(result) <= 8 * 3 + 2
    assert_same_state(source, result)


@pytest.mark.parametrize("gate", [library.UGate(A, B, 0.3), library.RGate(A, B), library.U2Gate(A, B)])
@pytest.mark.parametrize("modifiers", [[], [InverseModifier()]])
def test_several_free_angles_under_controls(gate, modifiers):
    source = placed(AnnotatedOperation(gate, [ControlModifier(1, 0), *modifiers, ControlModifier(2, 1)]))
    assert_same_state(source, result := restructured(source, spare=1))
    assert cx_count(result) <= 8 + 3 * 4 + 2


@pytest.mark.parametrize("controls", [3, 4, 7, 8, 19, 60])
@pytest.mark.parametrize("spare", [1, 2, 5, 11, 60])
def test_any_number_of_clean_qubits_gives_six_gates_for_each_control(controls, spare):
    result = restructured(placed(library.MCXGate(controls)), spare, "ControlLadders(shape=3)")
    assert cx_count(result) == 6 * controls - 5


def test_a_tree_is_shallow_and_a_line_has_no_branch():
    source = placed(library.MCXGate(31))
    tree, line = (restructured(source, 40, f"ControlLadders(shape={shape})") for shape in (3, 1))
    assert tree.depth(lambda step: len(step.qubits) == 2) <= 6 * 4 + 1
    pairs = {frozenset(step.qubits) for step in line.data if len(step.qubits) == 2}
    assert max(sum(qubit in pair for pair in pairs) for qubit in line.qubits) == 2
    assert cx_count(line) == 8 * 30 + 1


@pytest.mark.parametrize(("controls", "idle", "cx"), [(4, 1, 20), (5, 1, 44), (8, 2, 80), (7, 4, 44)])
def test_with_no_spare_qubit_idle_ones_serve_in_any_state(controls, idle, cx):
    source = placed(library.YGate().control(controls, ctrl_state=5, annotated=True), idle, seed=controls)
    result = restructured(source, spare=0)
    assert result.num_qubits == source.num_qubits and cx_count(result) == cx
    assert_same_state(source, result)


def test_gates_on_the_same_wires_borrow_the_same_qubits():
    circuit = QuantumCircuit(6)
    circuit.mcx([0, 1, 2, 3, 4], 5)
    circuit.mcx([5, 3, 1, 2, 4], 0)
    first, second = found_by("ControlLadders", circuit, spare=20)
    assert first.wires[6:] == second.wires[6:] and len(first.wires) == 10


def test_gates_on_scattered_wires_of_a_line_share_one_ancilla():
    circuit, rng = QuantumCircuit(10), np.random.default_rng(0)
    for target, *controls in (rng.permutation(10)[:5].tolist() for _ in range(20)):
        circuit.mcx(controls, target)
    assert restructured(circuit, spare=20).num_qubits == 11


def test_a_controlled_gate_goes_by_its_definition_and_not_by_its_base():
    definition = QuantumCircuit(5)
    definition.cx(0, 4)
    liar = ControlledGate("liar", 5, [], num_ctrl_qubits=4, definition=definition, base_gate=library.XGate())
    for gate in (liar, library.CUGate(0.3, 0.4, 0.5, 0.6).control(2, annotated=False)):
        assert_same_state(source := placed(gate), restructured(source, spare=2))


def conjugated(seed):
    outer = random_circuit(3, 2, max_operands=3, seed=seed)
    circuit = outer.compose(random_circuit(3, 1, max_operands=2, seed=seed + 100)).compose(outer.inverse())
    circuit.global_phase = 0.4
    return circuit.to_gate()


@pytest.mark.parametrize("seed", range(9))
def test_a_controlled_circuit(seed):
    controls, power = 1 + seed % 3, (1, -1, 2)[seed // 3]
    modifiers = [PowerModifier(power), ControlModifier(controls, seed % 2**controls)]
    source = placed(AnnotatedOperation(conjugated(seed), modifiers))
    assert_same_state(source, restructured(source, spare=(0, 1, 4, 2)[seed % 4]))


@pytest.mark.parametrize(
    "gate",
    [
        library.MCMTGate(library.HGate(), 3, 2, ctrl_state=5),
        library.MCMTGate(library.XGate(), 3, 3),
        library.MCMTGate(library.RYGate(A), 2, 2),
        library.SwapGate().control(3, ctrl_state=1, annotated=False),
        library.RZZGate(A).control(2, annotated=True),
        library.UnitaryGate(random_unitary(4, seed=1)).control(2, annotated=True),
        library.AndGate(4, [1, -1, 1, 1]),
        library.OrGate(4),
        library.PhaseOracleGate("a & ~b & c & d | ~a & b & c & ~d"),
        library.IntegerComparatorGate(4, 11),
        library.C3SXGate(),
    ],
    ids=lambda gate: gate.name,
)
def test_the_librarys_gates(gate):
    result = restructured(source := placed(gate), spare=3)
    assert result.num_qubits > source.num_qubits or gate.name == "annotated"
    assert_same_state(source, result)


def test_a_control_goes_only_where_nothing_undoes_the_gate():
    body = QuantumCircuit(12)
    body.h(range(12))
    body.cx(range(11), range(1, 12))
    mirrored = body.copy()
    mirrored.rz(0.3, 11)
    mirrored.cx(range(10, -1, -1), range(11, 0, -1))
    mirrored.h(range(12))
    result = restructured(placed(mirrored.to_gate().control(1, annotated=True)), spare=0)
    assert result.count_ops() == {"h": 24, "cx": 22, "crz": 1}


def test_gates_inside_wrappers_are_reached():
    inner = QuantumCircuit(5, global_phase=0.3)
    inner.mcp(A, [0, 1, 2], 4)
    inner.iswap(0, 3)
    inner.mcx([4, 1, 2, 3], 0, ctrl_state=6)
    outer = QuantumCircuit(6)
    outer.append(inner.to_gate(), [5, 0, 1, 2, 3])
    outer.t(1)
    outer.append(AnnotatedOperation(inner.to_gate(), InverseModifier()), range(5))
    source = placed(outer.to_instruction())
    assert_same_state(source, result := restructured(source, spare=2))
    assert max(len(step.qubits) for step in result.data) == 2


def test_a_wrapper_with_a_barrier_stays_closed():
    inner = QuantumCircuit(5)
    inner.mcx([0, 1, 2, 3], 4)
    inner.barrier()
    assert not found_by("OpenWrappers", placed(inner.to_instruction()), spare=3)


@pytest.mark.parametrize("adder", [library.HalfAdderGate, library.FullAdderGate, library.ModularAdderGate])
@pytest.mark.parametrize(
    ("size", "modifiers", "spare"),
    [
        (1, [ControlModifier(1)], 1),
        (3, [], 1),
        (3, [ControlModifier(1, 0), InverseModifier()], 1),
        (2, [ControlModifier(2, 1)], 2),
        (2, [ControlModifier(1)], 0),
    ],
)
def test_adders(adder, size, modifiers, spare):
    source = placed(AnnotatedOperation(adder(size), modifiers) if modifiers else adder(size))
    assert_same_state(source, restructured(source, spare))


def test_a_wide_multiplier_takes_sixteen_gates_for_each_pair_of_bits():
    assert cx_count(restructured(placed(library.MultiplierGate(12, 20)), spare=1)) <= 16 * 12 * 12


@pytest.mark.parametrize(
    ("compiler", "gates", "width", "layout"),
    [
        ("qiskit", ("rz", "sx", "x", "ecr"), 11, None),
        ("qiskit", ("rx", "ry", "rxx"), 9, None),
        ("qiskit", ("rz", "sx", "x", "cx"), 8, None),
        ("qiskit", ("rz", "sx", "x", "cz"), 11, (9, 2, 3, 4, 5, 6, 7, 8)),
        ("pytket", ("rz", "sx", "x", "cz"), 11, None),
    ],
)
def test_a_whole_recipe(compiler, gates, width, layout):
    source = QuantumCircuit(8)
    source.compose(multiplier_cumulative_h18(2), inplace=True)
    source.append(library.RYGate(A).control(3, annotated=True), [7, 1, 2, 3])
    source.mcx([0, 1, 2, 5, 6], 4)
    problem = Problem(read_circuit(source).circuit, line_of(width, gates), False, 0, initial_layout=layout)
    steps = Steps((*CATALOGUE, "PairToffolis"), "Beam(effort=0)", 0, ())
    result = get_compiler(compiler).runner(problem).compile(steps)
    assert_same_meaning(source, result)


def test_a_wide_search_is_proved_and_needs_no_swap():
    oracle = QuantumCircuit(14)
    oracle.append(library.ZGate().control(13, ctrl_state=77, annotated=True), range(14))
    device = load_device(GenericBackendV2(57, coupling_map=CouplingMap.from_heavy_hex(5), seed=1))
    problem = Problem(read_circuit(library.grover_operator(oracle)).circuit, device, False, 0)
    run, steps = get_compiler("qiskit").runner(problem), Steps(("ControlLadders",), "Beam", 0, ())
    result = Placed.of(run.compile(steps))
    check = verify.check(problem.circuit, result, from_zero=False, trace=lambda: run.trace(steps))
    assert check.level == "proved" and run.cost(steps).two_qubit <= 2 * (8 * 12 + 1)
