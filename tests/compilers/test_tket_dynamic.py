"""pytket sees free angles and simple conditions, so the baseline costs no more than level 2 on them."""

import numpy as np
import pytest
import sympy
from helpers import assert_same_meaning
from pytket import Circuit
from pytket.extensions.qiskit import IBMQBackend, qiskit_to_tk
from qiskit import QuantumCircuit
from qiskit.circuit import IfElseOp, Parameter
from qiskit.circuit.library import efficient_su2
from qiskit_ibm_runtime.fake_provider import FakeGuadalupeV2

from qutuner.circuits.cost import cost_of
from qutuner.circuits.tket import from_tket
from qutuner.compilers import get_compiler
from qutuner.devices import load_device
from qutuner.problem import Problem
from qutuner.steps import Steps

TKET = get_compiler("pytket")
BASELINE = Steps((), "Level2", 0, ("Level2Optimisation",))


def baseline_of(circuit, device):
    return TKET.runner(Problem(circuit, device, False, 0)).compile(BASELINE)


def level2(native, backend, **options):
    IBMQBackend.default_compilation_pass_offline(backend.configuration(), None, 2, **options).apply(native)
    native.symbol_substitution(dict.fromkeys(native.free_symbols(), 0.37))
    return cost_of(from_tket(native))


def dynamic(seed, width=3, length=14):
    """Conditions on bits that later measurements overwrite."""
    rng, circuit = np.random.default_rng(seed), QuantumCircuit(width, 2)

    def add_gates(count):
        for _ in range(count):
            name = rng.choice(["cx", "cx", "cz", "swap", "h", "t", "x", "sx"])
            getattr(circuit, name)(*rng.permutation(width)[: 1 + (name in ("cx", "cz", "swap"))].tolist())

    for position in range(length):
        add_gates(1)
        if position % 3 == 0:
            circuit.measure(int(rng.integers(width)), int(rng.integers(2)))
        if position % 2:
            with circuit.if_test((circuit.clbits[0], 1) if rng.random() < 0.7 else (circuit.cregs[0], 2)):
                add_gates(2)
    circuit.measure([0, 1], [0, 1])
    return circuit


def test_free_angles_cost_no_more_than_under_level_2():
    first, second = sympy.symbols("first second")
    native = Circuit(3).H(1).CX(0, 1).Rz(first, 0).Rx(second, 1).CX(0, 1).ZZPhase(first, 1, 2)
    native.ZZPhase(second, 1, 2).SWAP(0, 2).Ry(first, 0).CX(0, 1)
    circuit, backend = from_tket(native), FakeGuadalupeV2()
    compiled = baseline_of(circuit, load_device(backend))
    assert cost_of(compiled).two_qubit == 3 <= level2(native, backend, allow_symbolic=True).two_qubit
    assert_same_meaning(circuit, compiled)


def test_a_wide_chain_with_free_angles_gets_no_swaps():
    circuit = efficient_su2(10, reps=1, entanglement="linear")
    assert cost_of(baseline_of(circuit, load_device(FakeGuadalupeV2()))).two_qubit == 9


def test_an_angle_that_is_not_linear_keeps_its_meaning(line):
    first, second = Parameter("pi"), Parameter("θ[0]")
    circuit = QuantumCircuit(2)
    circuit.ry(first * second, 0), circuit.rx(first.sin() + 1, 0), circuit.cp(abs(second - 1), 0, 1)
    circuit.u(second.sign(), first**2, 0.2, 1)
    compiled = baseline_of(circuit, line)
    assert compiled.parameters == circuit.parameters
    assert_same_meaning(circuit, compiled)


def test_conditions_cost_no_more_than_under_level_2():
    circuit = QuantumCircuit(3, 1)
    circuit.h(0), circuit.measure(0, 0), circuit.h(1)
    with circuit.if_test((0, 1)):
        circuit.h(1), circuit.t(1), circuit.h(1), circuit.t(1), circuit.h(1), circuit.cx(1, 2)
    circuit.measure(2, 0)
    backend = FakeGuadalupeV2()
    backend.target.add_instruction(IfElseOp, name="if_else")
    device = load_device(backend)
    wanted, compiled = level2(qiskit_to_tk(circuit), backend), baseline_of(circuit, device)
    assert cost_of(compiled).two_qubit <= wanted.two_qubit and cost_of(compiled).one_qubit <= wanted.one_qubit
    assert compiled.count_ops()["if_else"] == 1
    assert_same_meaning(circuit, compiled)


@pytest.mark.parametrize("seed", range(3))
def test_a_condition_reads_its_bits_before_they_are_overwritten(seed, line):
    circuit = dynamic(seed)
    runner = TKET.runner(Problem(circuit, line, False, 0))
    for steps in (BASELINE, Steps(("SynthesiseTket",), "LineRoute", 0, ("AutoSquash",))):
        assert_same_meaning(circuit, runner.compile(steps))


@pytest.mark.parametrize("name", ["EulerAngleReduction", "SquashRzPhasedX", "SynthesiseTket"])
def test_a_conditional_rotation_stays_before_the_next_measurement_of_its_bit(name, line):
    circuit = QuantumCircuit(3, 2)
    circuit.h([0, 1]), circuit.measure(0, 0)
    with circuit.if_test((0, 1)):
        circuit.ry(0.7, 2), circuit.cx(2, 0)
    circuit.measure(1, 0)
    with circuit.if_test((0, 1)):
        circuit.cx(2, 0), circuit.ry(-0.7, 2)
    circuit.measure(2, 1)
    runner = TKET.runner(Problem(circuit, line, False, 0))
    assert_same_meaning(circuit, runner.compile(Steps((name,), "LightSabre", 0, ())))
