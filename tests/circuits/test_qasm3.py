from math import pi

import numpy as np
import pytest
from helpers import KINDS, assert_same_meaning, outcomes, random_circuit
from qiskit import QuantumCircuit, qasm3, transpile
from qiskit.quantum_info import Operator
from scipy.linalg import expm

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
    lines = "rz(-pi/2) q[0];\nu(1e-3, pi*-0.5, 3*pi/4) q[1];\ncx q[1],q[0];\nrx(-3/2) q[0];\nry(2.) q[1];\n"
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


def test_angle_that_cannot_be_wrapped_is_warned_of():
    source = parse_circuit(HEADER + "input float w; qubit q;\nangle a = 2*w; rx(a/2) q;", "f.qasm")
    assert [warning for warning in source.warnings if warning.startswith("f.qasm:4: an angle")]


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


def test_only_a_division_that_changes_an_angle_is_warned_of():
    source = parse_circuit(HEADER + "qubit[2] q;\nrx(4/2) q[3/2];\nrx(3/2*pi) q[0];", "f.qasm")
    assert [step.params[0] for step in source.circuit.data] == [2, pi]
    assert [warning[:9] for warning in source.warnings] == ["f.qasm:5:"]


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
