"""Inputs on which the compilers' own results break the contract."""

import numpy as np
import pytest
from compilers.shapes import assert_fits
from helpers import assert_same_meaning
from qiskit import QuantumCircuit
from qiskit.circuit import BreakLoopOp, ContinueLoopOp, Parameter
from qiskit.circuit.classical import expr
from qiskit.circuit.library import CZGate, MCPhaseGate
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import Operator
from qiskit.transpiler import CouplingMap, InstructionProperties
from qiskit_aer import AerSimulator

from qutuner.circuits.cost import cost_of
from qutuner.circuits.placed import Placed
from qutuner.circuits.read import read_circuit
from qutuner.compilers import COMPILER_NAMES, get_compiler
from qutuner.devices import load_device
from qutuner.problem import Problem
from qutuner.verify import check
from qutuner.workers.packing import pack, unpack

pytestmark = pytest.mark.parametrize("name", COMPILER_NAMES)


def baseline(name, circuit, device, **options):
    problem = Problem(read_circuit(circuit).circuit, device, False, 7, **options)
    compiler = get_compiler(name)
    return compiler.runner(problem).compile(compiler.space(problem, "paper").baseline)


def is_checked(circuit, compiled):
    return check(read_circuit(circuit).circuit, Placed.of(compiled), from_zero=False).same


@pytest.mark.parametrize("jump", ["break_loop", "continue_loop"])
def test_a_jump_does_not_skip_the_swaps_that_restore_the_layout(name, jump):
    target = GenericBackendV2(4, coupling_map=CouplingMap.from_line(4), control_flow=True, seed=1).target
    target.add_instruction(BreakLoopOp, name="break_loop")
    target.add_instruction(ContinueLoopOp, name="continue_loop")
    circuit = QuantumCircuit(3, 4)
    circuit.x(0)
    with circuit.for_loop(range(2)):
        circuit.cx([0, 1, 2], [1, 2, 0])
        circuit.measure(1, 3)
        with circuit.if_test((3, 1)):
            getattr(circuit, jump)()
        circuit.cx(0, 2)
    circuit.measure(range(3), range(3))
    compiled = baseline(name, circuit, load_device(target))
    wanted, got = (AerSimulator().run(each, shots=8).result().get_counts() for each in (circuit, compiled))
    assert got == wanted and is_checked(circuit, compiled)


def test_a_default_case_survives_the_trip_to_a_worker_and_back(name, line):
    circuit = QuantumCircuit(2, 1)
    circuit.measure(0, 0)
    with circuit.switch(0) as case, case(case.DEFAULT):
        circuit.cx(0, 1)
    assert_same_meaning(circuit, unpack(pack(baseline(name, unpack(pack(circuit)), line))))


def test_checking_leaves_the_parameters_inside_control_flow_free(name, line):
    circuit, angle = QuantumCircuit(3, 1), Parameter("angle")
    circuit.measure(0, 0)
    with circuit.if_test((0, 1)):
        circuit.append(MCPhaseGate(angle, 2), range(3))
    assert is_checked(circuit, baseline(name, circuit, line))
    assert circuit.data[1].operation.blocks[0].data[0].operation.params == [angle]


def test_a_delay_of_a_free_duration_is_checked(name, line):
    circuit = QuantumCircuit(1, 1)
    circuit.x(0)
    circuit.delay(Parameter("wait"), 0)
    circuit.measure(0, 0)
    assert is_checked(circuit, baseline(name, circuit, line))


def test_weak_roots_of_a_gate_add_up(name):
    circuit, whole = QuantumCircuit(2), QuantumCircuit(2)
    for _ in range(300):
        circuit.append(CZGate().power(2e-5, annotated=True), [0, 1])
    whole.cp(300 * 2e-5 * np.pi, 0, 1)
    compiled = baseline(name, circuit, load_device(GenericBackendV2(2, seed=1)))
    assert np.abs(Operator.from_circuit(compiled).data - Operator(whole).data).max() < 3.2e-3
    assert is_checked(circuit, whole)


def test_no_qubit_is_taken_for_a_clean_ancilla_across_a_barrier(name, line):
    circuit = QuantumCircuit(5)
    circuit.reset(4)
    circuit.barrier()
    circuit.mcx([0, 1, 2], 3)
    assert_same_meaning(circuit, baseline(name, circuit, line))


def test_a_gate_is_turned_round_where_its_coupler_is_dead_one_way(name):
    target = GenericBackendV2(
        3, ["cx", "rz", "sx", "x"], coupling_map=CouplingMap.from_line(3), seed=1
    ).target
    target.update_instruction_properties("cx", (1, 2), InstructionProperties(error=1.0))
    circuit = QuantumCircuit(3)
    circuit.cx([0, 1, 0], [1, 2, 1])
    compiled = baseline(name, circuit, load_device(target), initial_layout=(0, 1, 2))
    assert not cost_of(compiled, target).uses_dead_coupler
    assert_same_meaning(circuit, compiled)


def test_a_gate_is_turned_round_beside_a_variable(name, devices):
    circuit = QuantumCircuit(2, 1)
    circuit.h(0)
    circuit.measure(0, 0)
    seen = circuit.add_var("seen", expr.lift(circuit.clbits[0]))
    circuit.ecr(0, 1)
    with circuit.if_test(seen):
        circuit.store(seen, False)
        circuit.ecr(0, 1)
    device = devices["one-way ecr"]
    compiled = baseline(name, circuit, device, initial_layout=(0, 1))
    assert_fits(compiled, device.target)
    assert is_checked(circuit, compiled)
