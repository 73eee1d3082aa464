"""All that a recipe rounds away stays within one budget, without the help of any check."""

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import ForLoopOp
from qiskit.circuit.library import HamiltonianGate, RZZGate, UnitaryGate
from qiskit.converters import circuit_to_dag
from qiskit.quantum_info import Operator, SparsePauliOp, random_unitary
from qiskit.synthesis import synth_qft_full, two_qubit_cnot_decompose
from qiskit.transpiler import CouplingMap, PassManager, Target, generate_preset_pass_manager
from qiskit.transpiler.passes import UnrollForLoops

from qutuner.circuits.cost import cost_of
from qutuner.circuits.placed import Placed
from qutuner.circuits.tolerance import ROUNDING_BUDGET
from qutuner.compilers import get_compiler
from qutuner.compilers.qiskit.rounding.blocks import rounded_blocks
from qutuner.devices import load_device
from qutuner.problem import Problem
from qutuner.steps import Steps
from qutuner.verify import check

QISKIT = get_compiler("qiskit")
BASELINE = Steps((), "Level3", 0, ("Level3Optimization",))
RECIPES = (
    BASELINE,
    Steps(("MirrorPairs", "TwoQubitPeepholeOptimization"), "Beam", 0, ("Level3Loop", "AnnealOneQubitGates")),
    Steps(("CommutativeOptimization",), "Sabre", 0, ("Collect2qBlocks", "CommutativeCancellation")),
)


def line_of(width):
    target = Target.from_configuration(["cx", "rz", "sx", "x"], width, CouplingMap.from_line(width))
    target.add_instruction(ForLoopOp, name="for_loop")
    return load_device(target)


def weak_pair(circuit):
    circuit.rzz(4e-5, 0, 1)


def weak_gates(circuit):
    circuit.cx(0, 1)
    circuit.rz(4e-5, 1)
    circuit.cx(0, 1)


def nearly_cancelling(circuit):
    circuit.rz(0.3 + 6e-5, 0)
    circuit.cx(0, 1)
    circuit.rz(-0.3, 0)
    circuit.barrier()
    circuit.cx(0, 1)


def nearly_entangling(circuit):
    circuit.rzz(np.pi / 2 + 4e-5, 0, 1)
    circuit.rxx(4e-5, 0, 1)


def nearly_equal_terms(circuit):
    circuit.rxx(0.4, 0, 1)
    circuit.ryy(0.4 + 6e-5, 0, 1)
    circuit.rzz(0.4, 0, 1)
    circuit.cz(0, 1)
    circuit.cz(1, 0)


def weak_matrix(circuit):
    circuit.append(UnitaryGate(RZZGate(4e-5)), [0, 1])


def repeated(step, times):
    circuit = QuantumCircuit(2)
    for _ in range(times):
        step(circuit)
        circuit.barrier()
    return circuit


def distance(source, compiled):
    plain = PassManager([UnrollForLoops()])
    unrolled = plain.run(compiled)
    unrolled._layout = compiled.layout
    given = Operator.from_circuit(unrolled)
    return np.linalg.norm(Operator(plain.run(source)).data - given.data, 2)


@pytest.mark.parametrize(
    "step", [weak_pair, weak_gates, nearly_cancelling, nearly_entangling, nearly_equal_terms, weak_matrix]
)
def test_what_is_rounded_in_every_step_stays_within_the_budget(step):
    source, device = repeated(step, 250), line_of(2)
    runner = QISKIT.runner(Problem(source, device, False, 0))
    for steps in RECIPES:
        assert distance(source, runner.compile(steps)) <= ROUNDING_BUDGET, steps


def wrapped(gate):
    circuit = QuantumCircuit(gate.num_qubits)
    circuit.append(gate, circuit.qubits)
    return circuit.to_gate()


@pytest.mark.parametrize("compiler", ["qiskit", "pytket"])
@pytest.mark.parametrize(
    ("gate", "times"),
    [
        (UnitaryGate(HamiltonianGate(SparsePauliOp(["ZZZ", "XIY"]).to_matrix(), 1e-4)), 90),
        (wrapped(UnitaryGate(RZZGate(4e-5))), 200),
    ],
    ids=["wide", "inside a gate"],
)
def test_matrices_that_qiskit_would_round_are_written_out(gate, times, compiler):
    source = QuantumCircuit(gate.num_qubits)
    for _ in range(times):
        source.append(gate, source.qubits)
        source.barrier()
    problem, engine = Problem(source, line_of(gate.num_qubits), False, 0), get_compiler(compiler)
    steps = BASELINE if compiler == "qiskit" else Steps((), "LightSabre", 0, ())
    assert distance(source, ours := engine.runner(problem).compile(steps)) <= ROUNDING_BUDGET
    assert check(source, Placed.of(ours), from_zero=False).same


def test_the_checker_reads_a_matrix_without_rounding_it():
    source, rounded = repeated(weak_matrix, 250), repeated(lambda circuit: None, 250)
    assert check(source, Placed.of(rounded), from_zero=False).same is False


def test_pytket_does_not_lose_an_angle_beside_an_inexact_right_angle():
    source = QuantumCircuit(1)
    source.rx(2.999999999968534 * np.pi, 0)
    source.rz(1.5775334862801347 * np.pi, 0)
    engine, problem = get_compiler("pytket"), Problem(source, line_of(1), False, 0)
    assert distance(source, engine.runner(problem).compile(engine.space(problem, "paper").baseline)) < 1e-6


def test_the_report_can_say_what_level_3_costs_where_it_overspends():
    source, device = repeated(weak_pair, 250), line_of(2)
    theirs = generate_preset_pass_manager(3, target=device.target, seed_transpiler=0).run(source)
    cost, reason = QISKIT.runner(Problem(source, device, False, 0)).original_baseline()
    assert distance(source, theirs) > ROUNDING_BUDGET
    assert cost == cost_of(theirs) and "round" in reason


def test_gates_next_to_the_identity_add_up_too():
    source = QuantumCircuit(1)
    for _ in range(5000):
        source.rx(1.7e-6, 0)
        source.barrier()
    assert distance(source, QISKIT.runner(Problem(source, line_of(1), False, 0)).compile(BASELINE)) < 1e-6


def test_a_loop_counts_once_for_each_turn():
    source = QuantumCircuit(2)
    with source.for_loop(range(250)):
        weak_gates(source)
    runner = QISKIT.runner(Problem(source, line_of(2), False, 0))
    assert distance(source, runner.compile(BASELINE)) <= ROUNDING_BUDGET


def test_within_the_budget_level_3_rounds_as_it_likes():
    source = repeated(weak_pair, 100)
    runner = QISKIT.runner(Problem(source, line_of(2), False, 0))
    assert runner.original_baseline() is None
    assert [runner.cost(steps).two_qubit for steps in RECIPES[:2]] == [0, 0]


def test_past_the_budget_the_smallest_rotations_still_go():
    source = synth_qft_full(100, do_swaps=False)
    device = load_device(Target.from_configuration(["cx", "rz", "sx", "x"], 100))
    theirs = generate_preset_pass_manager(3, target=device.target, seed_transpiler=0).run(source)
    ours = QISKIT.runner(Problem(source, device, False, 0)).cost(BASELINE).two_qubit
    assert 1 < ours / cost_of(theirs).two_qubit < 1.15


def test_the_distance_of_a_block_bounds_what_qiskit_does_to_it():
    rng = np.random.default_rng(0)
    moved = 0
    for seed in range(150):
        point = rng.choice([0, 0.3, 0.3, -0.3, np.pi / 2], 3) + rng.uniform(-3e-5, 3e-5, 3)
        block = QuantumCircuit(2)
        block.unitary(random_unitary(2, seed=seed), [1])
        for gate, angle in zip((block.rxx, block.ryy, block.rzz), point, strict=True):
            gate(angle, 1, 0)
        matrix = Operator(block).data
        actual = np.linalg.norm(Operator(two_qubit_cnot_decompose(matrix)).data - matrix, 2)
        assert sum(size for size, _ in rounded_blocks(circuit_to_dag(block))) >= 0.999 * actual - 1e-9, point
        moved += actual > 1e-6
    assert moved > 50
