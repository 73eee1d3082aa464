import io

import pytest
from qiskit import QuantumCircuit, qpy
from qiskit.circuit import Gate

from qutuner import InputError
from qutuner.circuits import limits
from qutuner.circuits.read import parse_circuit, parse_circuits, read_circuit


def tower(levels, calls):
    gates = [
        f"gate g{n + 1}(t) a {{ {''.join(f'g{n}(2*t+{k}) a; ' for k in range(calls))}}}"
        for n in range(levels)
    ]
    return "gate g0(t) a { rx(t) a; }\n" + "\n".join(gates) + f"\nqreg q[1];\ng{levels}(1) q[0];"


PAST_A_LIMIT = {
    "qubits": ("qreg q[99999999999];", "limit"),
    "qubits in two registers": ("qreg q[4000]; qreg r[97];", "4,096 qubits"),
    "bits": ("qreg q[1]; creg c[100001];", "limit"),
    "doubling gates": (tower(30, 2), "500,000 operations"),
    "nested gates": (tower(40, 1), "levels of nesting"),
    "statements": ("qreg q[1];" + "x q[0];\n" * 500_100, "500,000 operations"),
    "broadcast": ("qreg q[4000];" + "barrier q;\n" * 510, "500,000 operations"),
    "long angle": ("gate g(t) a { rx(" + "t+" * 3000 + "t) a; } qreg q[1]; g(1) q[0];", "limit|nesting"),
    "file size": (" " * (limits.MAX_FILE_BYTES + 1), "32 MiB"),
}


@pytest.mark.parametrize("version", ["2.0", "3.0"])
@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_either_version_is_refused_past_a_limit(case, version):
    body, cause = PAST_A_LIMIT[case]
    with pytest.raises(InputError, match=cause):
        parse_circuit(f"OPENQASM {version};\n{body}", "upload")


@pytest.mark.parametrize(
    "body",
    [
        "for int i in [0:10**30] { }",
        "for int i in [0:999] for int j in [0:999] for int k in [0:999] x q[0];",
        "while (true) { }",
        "rx(" + "(" * 5000 + "1" + ")" * 5000 + ") q[0];",
        "rx(9**9**9) q[0];",
        "gate g a, b, c, d, e { x a; } pow(10**9) @ g q[0], q[1], q[2], q[3], q[4];",
        "ctrl(10**9) @ x q[0], q[1];",
        "let a0 = q;" + "".join(f"let a{n + 1} = a{n} ++ a{n};" for n in range(40)),
    ],
)
def test_short_program_that_unrolls_without_end_is_refused(body):
    with pytest.raises(InputError, match=r"limit|too large"):
        parse_circuit(f"OPENQASM 3;\nqubit[5] q;\n{body}", "upload")


def test_broadcast_counts_each_qubit():
    with pytest.raises(InputError, match="500,000 operations"):
        parse_circuit("qreg q[4000]; qreg r[1];" + "cx r[0],\nq;\n" * 126, "upload")


@pytest.mark.parametrize("version", ["2.0", "3.0"])
def test_circuit_near_the_limits_is_read(version):
    circuit = parse_circuit(f"OPENQASM {version};\nqreg wide[4095];\n{tower(30, 1)}", "upload").circuit
    assert circuit.num_qubits == limits.MAX_QUBITS


def test_circuit_in_memory_meets_the_same_limits():
    circuit = QuantumCircuit(1)
    circuit.x(0)
    for _ in range(20):
        gate = Gate("twice", 1, [])
        gate.definition = circuit
        circuit = QuantumCircuit(1)
        circuit.append(gate, [0], copy=False)
        circuit.append(gate, [0], copy=False)
    with pytest.raises(InputError, match="500,000 operations"):
        read_circuit(circuit)


def test_each_circuit_of_a_qpy_file_is_held_to_the_limits_before_it_is_loaded():
    qpy.dump([QuantumCircuit(1), QuantumCircuit(5000)], file := io.BytesIO())
    with pytest.raises(InputError, match=r"QPY header: .* 4,096 qubits"):
        parse_circuits(file.getvalue(), "sweep.qpy")
