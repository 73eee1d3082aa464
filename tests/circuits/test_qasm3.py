import re
from math import pi
from pathlib import Path

import numpy as np
import pytest
from helpers import KINDS, assert_same_meaning, outcomes, random_circuit
from qiskit import QuantumCircuit, qasm2, qasm3, transpile
from qiskit.circuit import library
from qiskit.quantum_info import Operator
from qiskit.transpiler import InstructionProperties, PassManager, Target
from qiskit.transpiler.passes import ALAPScheduleAnalysis, ASAPScheduleAnalysis
from scipy.linalg import block_diag, expm, logm

from qutuner import InputError
from qutuner.circuits.read import parse_circuit

HEADER = 'OPENQASM 3.0;\ninclude "stdgates.inc";\n'
X, Y, Z = (Operator.from_label(label).data for label in "XYZ")


def read(body):
    return parse_circuit(HEADER + body, "f.qasm").circuit


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(4))
def test_qiskits_exports_come_back(kind, seed):
    circuit = random_circuit(kind, seed)
    back = parse_circuit(qasm3.dumps(circuit), "f").circuit
    by_name = {parameter.name: parameter for parameter in circuit.parameters}
    assert_same_meaning(circuit, back.assign_parameters({p: by_name[p.name] for p in back.parameters}))


def test_plain_lines_read_as_they_do_inside_a_block():
    lines = "rz(-pi/2) q[0];\nu(1e-3, pi*-0.5, 3*pi/4) q[1];\ncx q[1],q[0];\nrx(-3./2) q[0];\nry(2.) q[1];\n"
    assert read("qubit[2] q;\n" + lines) == read("qubit[2] q;\n{\n" + lines + "}")
    assert read("qubit[2] q;\n" + lines) == qasm3.loads(HEADER + "qubit[2] q;\n" + lines.replace("u(", "U("))


@pytest.mark.parametrize(
    ("body", "bits"),
    [
        ("const int n = 3; for uint i in [n-1:-2:0] x q[i];", "101"),
        ("for int i in {0, 2} { for int j in [i:2] { x q[j]; } }", "011"),
        ("int i = 0; while (true) { x q[i]; i += 1; if (i == 2) break; }", "011"),
        ("for int i in [0:2] { if (i % 2 == 0) continue; x q[i]; }", "010"),
        ("def flip(qubit[2] r, int k) { x r[k]; } flip(q[1:2], 1);", "100"),
        ("def half(float t) -> float { return t / 2; } rx(half(tau)) q[-1];", "100"),
        ("def m(qubit a) -> bit { return measure a; } x q[0]; c[2] = m(q[0]); if (c[2]) x q[1];", "011"),
        (
            "def m(qubit a) -> bit { bit b; b = measure a; return b; }"
            " x q[0]; c[2] = m(q[0]); if (c[2]) x q[1];",
            "011",
        ),
        ("let ends = q[0] ++ q[2]; x ends;", "101"),
        ('const bit[3] s = "110"; for int i in [0:2] { if (s[i]) x q[i]; }', "110"),
        ("array[float[64], 2] t = {0, pi}; for int i in [0:1] ry(t[i]) q[i];", "010"),
        ("ry(2 * arccos(sqrt(0)) * 2**0) q[1];", "010"),
        ("gate g(b, a) r { rx(b / 2) r; rz(a) r; rx(pi / 2) r; } g(pi, 0) q[0];", "001"),
        ("pow(1/2) @ x q[0]; pow(0.5) @ x q[0]; inv @ sx q[1]; pow(3) @ sx q[1];", "011"),
        ("x q[0]; ctrl @ negctrl @ x q[0], q[1], q[2];", "101"),
        ("x q[1]; negctrl @ inv @ ctrl @ pow(2) @ sx q[0], q[1], q[2];", "110"),
        ("h q[0]; ctrl @ gphase(pi) q[0]; h q[0];", "001"),
        ("gate minus r { gphase(pi); } h q[0]; ctrl @ minus q[0], q[1]; h q[0];", "001"),
        ("gate z r { x r; } gate g r { z r; } x q[0]; ctrl @ g q[0], q[1]; ctrl @ z q[0], q[2];", "111"),
        ("gate sxdg r { x r; } inv @ sxdg q[0];", "001"),
        ("x q[0]; c = measure q; if (c[0] == 1 && !c[1]) x q[2]; if (c[0] != 1) x q[1];", "101"),
        ("x q[1]; c = measure q; if (c[1:2] == 1) x q[0]; if (c != 2) x q[2];", "011"),
        ("x q[1]; c = measure q; if (int[3](c) == 2) x q[0]; else x q[2];", "011"),
        ("x q; c = measure q; if (int[3](c) == -1) x q[0]; if (-5 == int[3](c)) x q[1];", "110"),
        ("x q; c = measure q; if (int[3](c) == 7) x q[0]; if (int[2](c[0:1]) != -1) x q[1];", "110"),
        ("x q[2]; c = measure q; int[3] d = c; if (d == -4) x q[0]; if (uint[3](d) == 4) x q[1];", "111"),
        ("uint[4] k = 5; if (~k == 10) x q[0]; if (~(k & 4) == 11) x q[1]; if (k << 2 == 4) x q[2];", "111"),
        ('const bit[3] s = "110"; for int i in [0:2] { if (~s[i]) x q[i]; }', "001"),
        ("array[uint[2], 2] k = {1, 7}; x q[~k[0]]; x q[~k[1]];", "101"),
        ("x q[1]; c = measure q; if (c[0] ^ c[1]) x q[2]; if (c == 9) x q[0];", "110"),
        (
            "x q[1]; c = measure q; int d; d = c; switch (d)"
            " { case 0 { x q[0]; } case 1, 2 { x q[2]; } default { } }",
            "110",
        ),
        ("c = measure q;\nif (c[0])\nx q[0];\nx q[1];\nif (!c[0])\n{\nx q[2];\n}\n", "110"),
    ],
)
def test_language_features(body, bits):
    circuit = read(f"qubit[3] q;\nbit[3] c;\n{body}\nc = measure q;")
    lowered = transpile(circuit, basis_gates=["u", "cx", "if_else"], optimization_level=0)
    assert outcomes(lowered) == pytest.approx({bits: 1})


@pytest.mark.parametrize(
    ("declarations", "expression", "wanted"),
    [
        ("angle a = 3*pi;", "a/2", pi / 2),
        ("angle a = pi/2;", "-a", 3 * pi / 2),
        ("angle a = 3*pi/2;", "(a + a) / 2", pi / 2),
        ("angle a = 3*pi/2;", "2 * a", pi),
        ("angle[2] a = 1.0;", "a", pi / 2),
        ("angle[2] a = 3*pi/2;", "a/2", pi / 2),
        ("array[angle[2], 1] a = {1.0};", "a[0]", pi / 2),
        ("float a = 3*pi;", "a/2", 3 * pi / 2),
    ],
)
def test_angles_wrap_and_round(declarations, expression, wanted):
    assert read(f"qubit q; {declarations} rx({expression}) q;").data[0].params == [pytest.approx(wanted)]


def test_loop_on_a_measured_bit_stays_a_loop():
    circuit = read("qubit q; bit c; while (!c) { h q; c = measure q; }")
    wanted = QuantumCircuit(*circuit.qregs, *circuit.cregs)
    with wanted.while_loop((wanted.clbits[0], False)):
        wanted.h(0)
        wanted.measure(0, 0)
    assert circuit == wanted


def test_inputs_reach_through_gates_and_unused_ones_survive():
    circuit = read(
        "input float z; input angle a; input float idle;"
        " gate g(t, s) r { rx(t) r; rz(sin(s)) r; } qubit q; g(z, 2*a) q;"
    )
    bound = circuit.assign_parameters({"z": 0.3, "a": 0.5, "idle": 9})
    assert Operator(bound).equiv(expm(-0.5j * np.sin(1) * Z) @ expm(-0.15j * X))


def test_power_of_a_gate_with_an_input_repeats_it():
    circuit = read("input float t; gate g(s) r { rx(s) r; h r; } qubit q; pow(-2) @ g(t) q;")
    once = (X + Z) / 2**0.5 @ expm(-0.15j * X)
    assert Operator(circuit.assign_parameters([0.3])) == Operator(np.linalg.matrix_power(once, -2))


def phi(angle):
    return np.cos(angle) * X + np.sin(angle) * Y


# The matrices have the first qubit most significant, as the vendors print them.
@pytest.mark.parametrize(
    ("call", "matrix"),
    [
        ("gpi(0.3) q[0]", phi(0.3)),
        ("gpi2(0.3) q[0]", expm(-0.25j * pi * phi(0.3))),
        ("prx(0.7, 0.3) q[0]", expm(-0.35j * phi(0.3))),
        ("ms(0.1, 0.4, 0.7) q[0], q[1]", expm(-0.35j * np.kron(phi(0.1), phi(0.4)))),
        ("xy(0.8) q[0], q[1]", expm(0.2j * (np.kron(X, X) + np.kron(Y, Y)))),
        ("pswap(0.3) q[0], q[1]", np.diag(np.exp([0, 0.3j, 0.3j, 0]))[[0, 2, 1, 3]]),
        ("cphaseshift00(0.3) q[0], q[1]", np.diag(np.exp([0.3j, 0, 0, 0]))),
        ("cphaseshift01(0.3) q[0], q[1]", np.diag(np.exp([0, 0.3j, 0, 0]))),
        ("cphaseshift10(0.3) q[0], q[1]", np.diag(np.exp([0, 0, 0.3j, 0]))),
        ("ZZ q[0], q[1]", expm(-0.25j * pi * np.kron(Z, Z))),
        (
            "Rxxyyzz(0.2, 0.4, 0.6) q[0], q[1]",
            expm(-0.1j * (np.kron(X, X) + 2 * np.kron(Y, Y) + 3 * np.kron(Z, Z))),
        ),
    ],
)
def test_vendor_gates(call, matrix):
    circuit = read(f"qubit[{len(matrix) // 2}] q;\n{call};")
    assert Operator(circuit.reverse_bits()) == Operator(matrix)


@pytest.mark.parametrize(
    "body",
    [
        "rx(3/2*pi) q[0];",
        "rx(-(1/2) + 1) q[0];",
        "rx(sqrt(1/2)) q[0];",
        "rx(2**(1/2)) q[0];",
        "gphase(1/3);",
        "input float t; rx(1/2*t) q[0];",
        "float half = 1/2;",
        "float half; half = 1/2;",
        "float t = 1; t *= 1/2;",
        "angle t = 1/2;",
        "array[float[64], 1] t = {1/2};",
        "def f(float t) { } f(1/2);",
        "def f() -> float { return 1/2; } rx(f()) q[0];",
        "gate g(t) a { rx(1/4 * t) a; } g(1) q[0];",
        "for int i in [0:1] rx(i/2) q[0];",
        "pow(1 + 1/2) @ x q[0];",
    ],
)
def test_division_that_cuts_a_real_number_is_refused(body):
    with pytest.raises(InputError, match=r"^f.qasm:4: the integer division \d/\d .* Write \d/\d\.0"):
        read(f"qubit[2] q;\n{body}")


@pytest.mark.parametrize(
    ("body", "angle"),
    [
        ("rx(4/2) q[3/2];", 2),
        ("rx(3.0/2) q[1];", 1.5),
        ("rx(int(3/2)) q[1];", 1),
        ("const int k = 5/2; rx(k * 0.5) q[k/2];", 1),
        ("for int i in [3/2:3/2] rx(i) q[i];", 1),
        ("rx(7/2 % 2 * 0.5) q[1];", 0.5),
        ("def f(int n) -> int { return n/2; } rx(f(5)) q[1];", 2),
    ],
)
def test_division_that_is_exact_or_counts_still_works(body, angle):
    circuit = read(f"qubit[2] q;\n{body}")
    assert [(step.params, step.qubits) for step in circuit.data] == [([angle], (circuit.qubits[1],))]


def specified_u(theta, phi, lam):
    turn = np.exp(1j * theta)
    rows = [
        [1 + turn, -1j * np.exp(1j * lam) * (1 - turn)],
        [1j * np.exp(1j * phi) * (1 - turn), np.exp(1j * (phi + lam)) * (1 + turn)],
    ]
    return np.array(rows) / 2


U = specified_u(0.7, 0.2, 1.1)


def compiled_matrix(circuit):
    """Compiled, because Qiskit goes by a gate's name. The first qubit is the most significant."""
    return Operator(transpile(circuit, basis_gates=["u", "cx"], optimization_level=0).reverse_bits())


@pytest.mark.parametrize(
    ("body", "matrix"),
    [
        ("U(0.7, 0.2, 1.1) q;", np.kron(U, U)),
        ("ctrl @ U(0.7, 0.2, 1.1) q[0], q[1];", block_diag(np.eye(2), U)),
        ("negctrl @ inv @ U(0.7, 0.2, 1.1) q[0], q[1];", block_diag(U.conj().T, np.eye(2))),
        ("ctrl @ pow(0.5) @ U(0.7, 0.2, 1.1) q[0], q[1];", block_diag(np.eye(2), expm(logm(U) / 2))),
        (
            "gate g(t) a { U(t, 0.2, 1.1) a; } ctrl @ pow(3) @ g(0.7) q[0], q[1];",
            block_diag(np.eye(2), U @ U @ U),
        ),
        ("input float t; ctrl @ pow(2) @ U(t, 0.2, 1.1) q[0], q[1];", block_diag(np.eye(2), U @ U)),
        ("input float t; U(t, 0.2, 1.1) q[0];", np.kron(U, np.eye(2))),
        (
            "gate x a { U(pi, 0, pi) a; } x q[0]; ctrl @ x q[0], q[1];",
            block_diag(np.eye(2), 1j * X) @ np.kron(1j * X, np.eye(2)),
        ),
        ("gate rz(t) a { U(0, 0, t) a; } rz(0.7) q[1];", np.diag(np.exp([0, 0.7j, 0, 0.7j]))),
        ("pow(0.5) @ p(3*pi/2) q[1];", np.diag(np.exp([0, -0.25j * pi] * 2))),
    ],
)
def test_phases_are_those_of_the_specification(body, matrix):
    circuit = read(f"qubit[2] q;\n{body}")
    assert compiled_matrix(circuit.assign_parameters([0.7] * circuit.num_parameters)) == Operator(matrix)


def test_standard_gates_are_what_stdgates_inc_defines():
    text = (Path(qasm2.LEGACY_INCLUDE_PATH[0]) / "stdgates.inc").read_text(encoding="utf-8")
    gates = re.findall(r"^gate (\w+)(?:\((.*?)\))? ([^{]*)", text, re.M)
    assert len(gates) > 30
    # Under other names, so that only `U` and `gphase` are built in. The specification says that CX is cx.
    names = [name for name, _, _ in gates if name != "CX"]
    renamed = re.sub(rf"\b({'|'.join(names)})\b(?=[ (][^{{]*[;{{])", r"own_\1", re.sub("//.*", "", text))
    for name, angles, qubits in gates:
        values = f"({', '.join(['0.7', '0.2', '1.1', '0.4'][: angles.count(',') + 1])})" if angles else ""
        width = qubits.count(",") + 1
        call = f"{name}{values} {', '.join(f'r[{index}]' for index in range(width))};"
        defined = read(f"{renamed} qubit[{width}] r; {'own_' * (name != 'CX')}{call}")
        assert Operator(read(f"qubit[{width}] r; {call}")) == Operator(defined), name


@pytest.mark.parametrize("includes", [("stdgates.inc",), ()])
def test_qiskits_export_of_a_controlled_custom_gate_keeps_its_meaning(includes):
    body = QuantumCircuit(2, name="mine")
    body.u(0.7, 0.2, 1.1, 0)
    body.cx(0, 1)
    body.append(library.U3Gate(0.3, 0.5, 0.9), [1])
    circuit = QuantumCircuit(3)
    circuit.u(0.4, 0.1, 0.3, 0)
    circuit.append(body.to_gate(), [2, 0])
    circuit.append(body.to_gate().control(1, annotated=False), [0, 1, 2])
    circuit.ecr(0, 1)
    circuit.append(library.U2Gate(0.5, 0.9), [1])
    back = parse_circuit(qasm3.dumps(circuit, includes=includes), "f").circuit
    assert compiled_matrix(back) == compiled_matrix(circuit)


def test_control_added_to_qiskits_export_takes_each_u_as_its_writer_meant_it():
    body = QuantumCircuit(1, name="mine")
    body.u(pi, 0, pi, 0)
    circuit = QuantumCircuit(2)
    circuit.append(body.to_gate(), [1])
    added = "mine q[1]; ctrl @ mine q[0], q[1]; ctrl @ U(pi, 0, pi) q[0], q[1];"
    assert compiled_matrix(parse_circuit(qasm3.dumps(circuit) + added, "f").circuit) == Operator(
        np.diag([1, 1, 1j, 1j])
    )


@pytest.mark.parametrize("analysis", [ASAPScheduleAnalysis, ALAPScheduleAnalysis])
@pytest.mark.parametrize("operands", ["q[0], q[1]", "q", ""])
def test_delay_on_several_qubits_starts_together(analysis, operands):
    circuit = read(f"qubit[2] q; x q[0]; delay[100dt] {operands}; x q[0]; x q[0];")
    target = Target(num_qubits=2, dt=1e-9)
    target.add_instruction(library.XGate(), {(0,): InstructionProperties(duration=16e-9)})
    timing = PassManager([analysis(target=target)])
    timing.run(circuit)
    assert [
        time for node, time in timing.property_set["node_start_time"].items() if node.name == "delay"
    ] == [16, 16]


def test_delay_on_one_qubit_adds_no_barrier():
    assert read("qubit[2] q; delay[1us] q[0];").count_ops() == {"delay": 1}


def test_physical_qubits_pin_the_layout():
    source = parse_circuit(HEADER + "bit physical; cx $3, $1; physical = measure $1;", "f")
    assert (source.layout, source.warnings) == ((0, 1, 2, 3), ())
    assert source.circuit.data[0].qubits == (source.circuit.qubits[3], source.circuit.qubits[1])
    assert [register.name for register in source.circuit.cregs] == ["physical"]
    assert parse_circuit(HEADER + "qubit[2] q;", "f").layout is None


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("x q[2];", "index 2 is out of range"),
        ("cx q[0], q[0];", "same qubit twice"),
        ("cx q[0];", "takes 2 qubits"),
        ("rx q[0];", "takes 1 angles"),
        ("rx(t) q[0];", "'t' is not declared"),
        ("rx(1/0) q[0];", "by zero"),
        ("nonesuch q[0];", "'nonesuch' is not defined"),
        ("x c[0];", "needs a qubit"),
        ("bit c;", "declared twice"),
        ("gate g a { g a; } g q[0];", "before its definition"),
        ("def f(qubit a) { f(a); } f(q[0]);", "nesting"),
        ("int n = 0; if (c[0]) n = 1;", "depending on a measurement"),
        ("int d = c; c = measure q; if (d == 1) x q[0];", "later measurement"),
        ("int d = c; while (d == 0) { c = measure q; }", "later measurement"),
        ("for int i in [0:1] { if (c[0]) break; }", "unrolled loop"),
        ("if (int[2](c) < 0) x q[0];", "signed int.* Cast them to uint"),
        ("def f(bit b, qubit r) { b = measure r; } f(c[0], q[1]);", "'b' is a copy"),
        ("def f(bit[2] b, qubit r) { let a = b[0:1]; a[0] = measure r; } f(c, q[1]);", "'a' is a copy"),
        ("angle[2] a = pi; x q[int(a)];", "cast between an angle"),
        ("if (~uint[4](c) == 14) x q[0];", "wider type"),
        ("int d = c; if ((d & 3) << 1 == 4) x q[0];", "wider type"),
        ("input float w; angle a = 2*w;", "cannot be wrapped.* Declare it as a float"),
        ("gphase(1) r[0];", "'r' is not declared"),
        ("c[0] = 1;", "only a measurement"),
        ("#pragma braket noise bit_flip(0.1) q[0]\n", "pragma"),
        ("extern f(int) -> int;", "extern declaration is not supported"),
        ("x q[0] q[1];", "syntax error"),
        ("x q[0]; `", "syntax error"),
    ],
)
def test_broken_program_gets_its_line_and_cause(body, cause, capsys):
    with pytest.raises(InputError, match=rf"^f.qasm:5: .*{cause}"):
        read(f"qubit[2] q;\nbit[2] c;\n{body}")
    assert not capsys.readouterr().err
