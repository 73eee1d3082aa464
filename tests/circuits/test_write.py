import pytest
from helpers import assert_same_meaning, outcomes, random_circuit
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import Parameter, ParameterVector

from qutuner import InputError
from qutuner.circuits.placed import Placed
from qutuner.circuits.read import parse_circuit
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
