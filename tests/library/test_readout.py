"""IBM's named measurements and resets."""

import pytest
from library.compiling import compiled, line
from library.samples import holding
from qiskit import QuantumCircuit
from qiskit.circuit import Gate, Instruction, Measure, Reset
from qiskit.transpiler import CouplingMap, Target
from qiskit_ibm_runtime.circuit import MeasureReset, MidCircuitMeasure, MidCircuitReset

from qutuner import InputError, verify
from qutuner.circuits.cost import cost_of
from qutuner.circuits.features import features_of
from qutuner.circuits.kinds import Kind, kinds_of, measures
from qutuner.circuits.placed import Placed
from qutuner.circuits.read import read_circuit
from qutuner.devices import device_from_description, load_device, require_room

CLASSES = (MidCircuitMeasure(), MidCircuitReset())
BARE = (Instruction("measure_2", 1, 1, []), Gate("reset_2", 1, []))  # As a target or a file gives them.


def feeding_back(*operations):
    circuit = QuantumCircuit(2, 2)
    circuit.h(0), circuit.cx(0, 1)
    for operation in operations:
        circuit.append(operation, [0], range(operation.num_clbits))
    circuit.ry(0.5, 0), circuit.cx(1, 0), circuit.measure(0, 1)
    return circuit


def same(source, other):
    return verify.check(source, Placed(other, (0, 1), (0, 1)), from_zero=False).same


@pytest.mark.parametrize("operations", [CLASSES, BARE, (MeasureReset(),)])
def test_they_keep_their_names_and_count_as_what_they_are(operations):
    target = Target.from_configuration(["cz", "rz", "sx", "x", "measure"], 2, CouplingMap.from_line(2))
    for operation in (*CLASSES, MeasureReset()):
        target.add_instruction(operation, {(0,): None, (1,): None})
    circuit, plain = feeding_back(*operations), feeding_back(Measure(), Reset())
    for result in compiled(circuit, device=load_device(target)):
        assert {operation.name for operation in operations} <= result.count_ops().keys()
    assert same(plain, circuit) is True
    assert same(feeding_back(Measure()), circuit) is False
    assert cost_of(circuit).one_qubit == 2
    assert kinds_of(circuit) == {Kind.MEASURED, Kind.DYNAMIC}


def test_they_have_the_features_of_the_standard_ones():
    named, plain = (features_of(feeding_back(*pair)) for pair in (CLASSES, (Measure(), Reset())))
    assert list(named.gate_ids) == list(plain.gate_ids)


def test_one_alone_makes_a_circuit_measured():
    assert measures(holding(MidCircuitMeasure("measure_3")))
    assert kinds_of(holding(MidCircuitReset())) == {Kind.UNITARY, Kind.DYNAMIC}


def test_a_defined_gate_of_such_a_name_is_its_definition():
    gate = Gate("reset_phase", 1, [])
    gate.definition = QuantumCircuit(1)
    gate.definition.s(0)
    circuit = read_circuit(holding(gate)).circuit
    assert kinds_of(circuit) == {Kind.UNITARY} and cost_of(circuit).one_qubit == 1


@pytest.mark.parametrize("operation", [*CLASSES, *BARE], ids=lambda operation: operation.name)
def test_a_device_that_lacks_one_is_refused_by_name(operation):
    with pytest.raises(InputError, match=f"needs the instruction '{operation.name}'"):
        require_room(read_circuit(holding(operation)).circuit, line(2))


def test_a_program_and_a_device_file_may_name_them():
    gates = ["cz", "rz", "sx", "x", "measure_2", "reset_2"]
    device = device_from_description({"qubits": 2, "gates": gates, "coupling": "line"})
    program = "OPENQASM 2.0;\nopaque reset_2 a;\nqreg q[2];\nh q[0];\ncx q[0], q[1];\nreset_2 q[0];\n"
    for source, name in ((program, "reset_2"), (feeding_back(*CLASSES), "measure_2")):
        for result in compiled(source, device=device):
            assert name in result.count_ops()
