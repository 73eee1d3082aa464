import numpy as np
import pytest
from helpers import assert_same_meaning, outcomes, random_circuit
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister, qasm2, qasm3, transpile
from qiskit.circuit import Clbit, Parameter, ParameterVector
from qiskit.quantum_info import Operator
from qiskit_ibm_runtime.circuit import MidCircuitMeasure, MidCircuitReset

from qutuner import InputError
from qutuner.circuits.placed import Placed
from qutuner.circuits.read import parse_circuit
from qutuner.circuits.vocabulary import STANDARD_GATES
from qutuner.circuits.write import FORMATS, dump_circuit, qasm3_warnings, write_atomically
from qutuner.devices import load_device


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("device", ["fake_manila", "ion_trap", "fractional_grid"])
def test_written_circuit_reads_back_on_the_same_wires(format, device):
    source = random_circuit("measured", 3)
    compiled = transpile(
        source, target=load_device(device).target, seed_transpiler=1, qubits_initially_zero=False
    )
    placed = Placed.of(compiled)
    back = parse_circuit(dump_circuit(compiled, format), "out").circuit
    assert_same_meaning(source, back, starts=placed.starts, ends=placed.ends)


@pytest.mark.parametrize("format", FORMATS)
def test_branches_are_written_on_the_qubits_that_they_act_on(format):
    source = parse_circuit(
        "qreg q[3]; creg c[3]; h q[0]; measure q[0] -> c[0]; if(c==1) h q[2]; if(c==0) cx q[0],q[1];"
        "if(c==1) measure q[2] -> c[2]; measure q[1] -> c[1];",
        "in",
    ).circuit
    compiled = transpile(
        source, target=load_device("square_grid").target, initial_layout=[2, 1, 0], seed_transpiler=1
    )
    back = parse_circuit(dump_circuit(compiled, format), "out").circuit
    assert outcomes(back) == pytest.approx({"000": 0.5, "001": 0.25, "101": 0.25})


def rotations(parameters):
    circuit = QuantumCircuit(1)
    for parameter in parameters:
        circuit.rz(parameter, 0)
        circuit.sx(0)
    return circuit


def test_parameter_vector_is_read_back_in_order():
    circuit = rotations([Parameter("a"), *ParameterVector("t", 12), Parameter("w")])
    data = dump_circuit(circuit, "qasm3")
    back = parse_circuit(data, "out").circuit
    assert_same_meaning(circuit.assign_parameters(range(14)), back.assign_parameters(range(14)))
    (warning,) = qasm3_warnings(circuit, data)
    assert "'t[0]' as 't_00'" in warning


@pytest.mark.parametrize(("names", "count"), [(["a", "b"], 0), (["a", "b c"], 2)])
def test_only_changed_names_and_order_are_warned_of(names, count):
    circuit = rotations(map(Parameter, names))
    circuit.measure_all()
    assert len(qasm3_warnings(circuit, dump_circuit(circuit, "qasm3"))) == count


def every_standard_gate():
    circuit = QuantumCircuit(4, global_phase=0.3)
    for gate in STANDARD_GATES.values():
        circuit.append(
            gate.base_class(*[0.7, 1e-10, -np.pi / 2, 3.141592654][: len(gate.params)]),
            range(gate.num_qubits),
        )
    return circuit


def test_version_2_loads_in_a_strict_reader_and_reads_back_the_same():
    circuit = every_standard_gate()
    data = dump_circuit(circuit, "qasm2")
    assert Operator(qasm2.loads(data.decode(), strict=True)).equiv(Operator(circuit))
    back = parse_circuit(data, "out").circuit
    assert back == circuit
    assert [step.params for step in back.data] == [step.params for step in circuit.data]


def test_version_3_keeps_each_gate_and_every_digit():
    circuit = every_standard_gate()
    circuit.data = [step for step in circuit.data if step.name != "id"]
    data = dump_circuit(circuit, "qasm3")
    assert Operator(qasm3.loads(data.decode())).equiv(Operator(circuit))
    back = parse_circuit(data, "out").circuit
    assert [(step.name, step.params) for step in back.data] == [
        (step.name, step.params) for step in circuit.data
    ]
    assert Operator(back) == Operator(circuit)


@pytest.mark.parametrize("format", ["qasm2", "qasm3"])
def test_phases_of_custom_gates_and_blocks_survive(format):
    body = QuantumCircuit(1, name="my gate", global_phase=0.4)
    body.u(0.7, 0.2, 1.1, 0)
    body.sx(0)
    circuit = QuantumCircuit(QuantumRegister(2), bits := ClassicalRegister(1, "c"), global_phase=0.2)
    circuit.append(body.to_gate(), [1])
    circuit.append(body.to_gate().control(1, annotated=False), [0, 1])
    circuit.cx(0, 1, ctrl_state=0)
    wanted = Operator(circuit.compose(body, [0]))
    circuit.if_test((bits, 0), body, [0], [])
    back = parse_circuit(dump_circuit(circuit, format), "out").circuit
    flat = back.copy_empty_like()
    for step in back.data:
        flat.compose(
            step.operation.blocks[0] if step.is_control_flow() else step.operation, step.qubits, inplace=True
        )
    assert Operator(flat) == wanted


def test_version_3_keeps_a_long_symbolic_phase_and_the_phase_of_a_loop():
    angles = ParameterVector("t", 400)
    circuit = QuantumCircuit(1, global_phase=sum((-1) ** k * angle / 3 for k, angle in enumerate(angles)))
    circuit.u(angles[0], 0.1, angles[1], 0)
    wanted = circuit.copy()
    with circuit.for_loop(range(3)) as turn:
        circuit.rx(turn / 2, 0)
        circuit.global_phase += 0.1
    wanted.rx(1.5, 0)
    wanted.global_phase += 0.3
    values = np.random.default_rng(0).uniform(size=400)
    back = parse_circuit(dump_circuit(circuit, "qasm3"), "out").circuit
    assert Operator(back.assign_parameters(values)) == Operator(wanted.assign_parameters(values))


@pytest.mark.parametrize("format", ["qasm2", "qasm3"])
def test_any_names_and_order_of_bits_are_restored_from_the_comments(format):
    names = ["s", "s_0", "s_1", "q", "sx", "Out", "default", 'a\nx q[0]; "*/ \u2028é']
    circuit = QuantumCircuit(
        QuantumRegister(2, "data"), *(ClassicalRegister(1, name) for name in names), [Clbit()]
    )
    circuit.sx(0)
    circuit.measure(0, 0)
    with circuit.if_test((circuit.cregs[0], 1)):
        circuit.x(1)
    circuit.measure([1, 1], [7, 8])
    data = dump_circuit(circuit, format)
    if format == "qasm2":
        assert qasm2.loads(data.decode(), strict=True).size() == circuit.size()
    source = parse_circuit(data, "out")
    back = source.record.restored(source.circuit, "out")
    assert [register.name for register in back.cregs] == names
    assert outcomes(back) == pytest.approx({"000000000": 0.5, "110000001": 0.5})


def test_parameters_are_restored_from_the_comments():
    circuit = rotations([*map(Parameter, ["t", "t_0", "a\nb"]), *ParameterVector("v", 2)])
    source = parse_circuit(dump_circuit(circuit, "qasm3"), "out")
    back = source.record.restored(source.circuit, "out")
    assert [str(step.params) for step in back.data] == [
        str(step.params).replace("VectorElement", "") for step in circuit.data
    ]


@pytest.mark.parametrize("format", ["qasm2", "qasm3"])
def test_named_measurement_or_reset_is_not_written_as_a_plain_one(format):
    for operation, clbits in ((MidCircuitMeasure(), [0]), (MidCircuitReset(), [])):
        circuit = QuantumCircuit(1, 1)
        circuit.append(operation, [0], clbits)
        with pytest.raises(InputError, match=f"{operation.name}.* qpy"):
            dump_circuit(circuit, format)


@pytest.mark.parametrize("unit", ["dt", "us"])
def test_delay_is_written_only_with_its_unit(unit):
    circuit = QuantumCircuit(1)
    circuit.delay(96, 0, unit)
    with pytest.raises(InputError, match="delay"):
        dump_circuit(circuit, "qasm2")
    (step,) = parse_circuit(dump_circuit(circuit, "qasm3"), "out").circuit.data
    assert (step.operation.duration, step.operation.unit) == (96, unit)


def test_format_that_cannot_hold_the_circuit_names_one_that_can():
    with pytest.raises(InputError, match=r"qasm2 cannot hold .* Use qasm3 or qpy"):
        dump_circuit(random_circuit("parameterised", 0), "qasm2")


def test_write_keeps_links_and_permissions_and_leaves_nothing_behind(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_bytes(b"old")
    real.chmod(0o600)
    link.symlink_to(real)
    write_atomically(link, b"new")
    with pytest.raises(TypeError):
        write_atomically(link, "fails midway")
    with pytest.raises(InputError, match="cannot be written"):
        write_atomically(tmp_path / "missing" / "out", b"")
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (b"new", 0o600)
    assert sorted(tmp_path.iterdir()) == [link, real]
