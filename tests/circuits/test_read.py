import io
import json
import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import assert_same_meaning, outcomes
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister, qasm2, qpy, transpile
from qiskit.circuit import AnnotatedOperation, Gate, InverseModifier, Parameter, ParameterVector
from qiskit.circuit.classical import expr, types
from qiskit.circuit.library import PauliEvolutionGate, QFTGate
from qiskit.quantum_info import Operator, SparsePauliOp

from qutuner import InputError
from qutuner.circuits.read import parse_circuit, read_circuit
from qutuner.devices import load_device

CASES = Path(__file__).parents[1] / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text())
HEADER = 'OPENQASM 2.0;\ninclude "qelib1.inc";\n'


def level_3(circuit):
    target = load_device("ion_trap").target
    return transpile(
        circuit, target=target, optimization_level=3, seed_transpiler=1, qubits_initially_zero=False
    )


def user_gate(name, angles=()):
    """A CX, whatever its name says."""
    gate = Gate(name, 2, list(angles))
    gate.definition = QuantumCircuit(2)
    gate.definition.cx(0, 1)
    for angle in angles:
        gate.definition.rx(angle, 0)
    return gate


@pytest.mark.parametrize(
    "name",
    [n for n, e in EXPECTED.items() if "distribution" in e and "UTF" not in str(e.get("or_refusal_names"))],
)
def test_case_gives_its_distribution_after_level_3(name):
    circuit = read_circuit(CASES / name).circuit
    found = outcomes(level_3(pickle.loads(pickle.dumps(circuit))))
    wanted = EXPECTED[name]["distribution"]
    assert sum(abs(found.get(bits, 0) - wanted.get(bits, 0)) for bits in {*found, *wanted}) < 1e-6
    if "registers" in EXPECTED[name]:
        assert [register.name for register in circuit.cregs] == EXPECTED[name]["registers"]


@pytest.mark.parametrize(
    "name", [n for n, e in EXPECTED.items() if "refuse" in e or e.get("or_refusal_names") == "UTF-8"]
)
def test_broken_case_is_refused_with_its_line_and_cause(name):
    with pytest.raises(InputError, match=rf"{name}:\d+: ") as refusal:
        read_circuit(CASES / name)
    cause = EXPECTED[name].get("names") or "UTF-8"
    assert re.search(rf"\b{cause}\b", str(refusal.value).replace(str(CASES / name), ""))


@pytest.mark.parametrize("name", ["g", "rzz"])
def test_gate_that_cannot_be_built_gets_the_line_of_its_definition(name):
    text = f"OPENQASM 2.0;\nqreg q[2];\ngate {name}(a) r, s {{ rx(ln(a)) r; }}\n{name}(-1) q[0], q[1];"
    with pytest.raises(InputError, match=rf"^f.qasm:3: gate '{name}' .*\[-1.0\]: 'ln' is undefined"):
        parse_circuit(text, "f.qasm")


def test_plain_file_is_what_qiskit_reads():
    text = HEADER + (
        "gate swap a,b { cx a,b; cx b,a; cx a,b; }\ngate mix(t) a,b { swap a,b; rzz(t/2) a,b; }\n"
        "qreg q[3]; creg c[3]; id q; mix(3/2) q[0],q[2]; swap q[0],q[1]; barrier q;"
        " measure q -> c; if(c==1) x q;"
    )
    ours = parse_circuit(text, "plain").circuit
    theirs = qasm2.loads(text, custom_instructions=qasm2.LEGACY_CUSTOM_INSTRUCTIONS)
    assert ours.decompose("mix") == theirs.decompose("mix")
    assert ours.count_ops() == theirs.count_ops()


@pytest.mark.parametrize(
    "name", ["swap", "cz", "ecr", "iswap", "qft", "permutation", "unitary", "barrier", "mcx"]
)
@pytest.mark.parametrize("wrapping", ["none", "gate", "annotated", "branch"])
def test_misnamed_gate_keeps_its_meaning_and_the_caller_keeps_the_circuit(name, wrapping):
    circuit, wanted = QuantumCircuit(2, 2), QuantumCircuit(2, 2)
    for each, gate in ((circuit, user_gate(name)), (wanted, user_gate("harmless"))):
        each.ry(1.0, 0)
        if wrapping == "branch":
            with each.if_test((each.clbits[0], 0)):
                each.append(gate, [0, 1])
        elif wrapping == "gate":
            outer = Gate("outer", 2, [])
            outer.definition = QuantumCircuit(2)
            outer.definition.append(gate, [0, 1])
            each.append(outer, [0, 1])
        else:
            each.append(gate if wrapping == "none" else AnnotatedOperation(gate, InverseModifier()), [0, 1])
        each.measure([0, 1], [0, 1])
    before = circuit.copy()
    assert_same_meaning(wanted, level_3(read_circuit(circuit).circuit))
    assert circuit == before


def test_misnamed_gate_keeps_its_free_parameter():
    theta = Parameter("theta")
    circuit = QuantumCircuit(2)
    circuit.append(user_gate("rzz", [theta]), [0, 1])
    compiled = level_3(read_circuit(circuit).circuit)
    assert_same_meaning(circuit.assign_parameters([0.8]), compiled.assign_parameters({theta: 0.8}))
    assert list(circuit.parameters) == [theta]


def test_honest_instructions_are_left_alone():
    honest = QuantumCircuit(2, name="swap")
    honest.cx([0, 1, 0], [1, 0, 1])
    circuit = QuantumCircuit(3)
    circuit.append(honest.to_gate(), [0, 1])
    circuit.append(user_gate("mine"), [1, 2])
    circuit.append(QFTGate(3), [0, 1, 2])
    circuit.mcx([0, 1], 2, ctrl_state=1)
    circuit.unitary(np.eye(2), 0)
    read = read_circuit(circuit).circuit
    assert read == circuit
    assert read is not circuit


def test_redefined_gate_that_agrees_at_one_angle_is_still_the_files_own():
    text = HEADER + "gate rz(t) a { u1(t*t) a; }\nqreg q[1]; rz(1) q[0]; rz(2) q[0];"
    assert Operator.from_circuit(transpile(parse_circuit(text, "f").circuit, basis_gates=["u"])).equiv(
        np.diag([1, np.exp(5j)])
    )


@pytest.mark.parametrize(
    "body",
    [
        "qreg x[2]; creg c[2]; x x[1]; measure x -> c;",
        "qreg Q[2]; creg C[2]; X Q[0]; CNOT Q[0],Q[1]; rx(2^2*pi/4) Q[0]; measure Q -> C;",
        "qreg q[2]; creg c[2]; measure q[0] -> c[0]; if(c[0]==0) rx(2/4*2*pi) q[1]; measure q[1] -> c[1];",
        "qreg q[2]; creg c[2]; gphase(1) q[0]; if(c==0) gphase(1/2) q[1]; x q[1]; measure q -> c;",
        "gate gphase(t) a { x a; } qreg q[2]; creg c[2]; gphase(1) q[1]; measure q -> c;",
        "qreg q[2]; creg c[2]; if (c!=1) x q[1]; measure q -> c;",
        "opaque unused a; opaque ecr a,b; qreg q[2]; creg c[2]; x q[1];"
        " ecr q[0],q[1]; ecr q[0],q[1]; measure q -> c;",
        '/* gate x a { } */ qreg q[2]; creg c[2]; // include "gone.inc";\rx q[1]; measure q -> c;',
        "gate x a { U(pi,0,pi) a; } gate g(p) s { rx(p) s; }"
        " qreg q[2]; creg c[2]; x q; g(pi) q[0]; measure q -> c;",
    ],
)
def test_dialects_of_version_2(body):
    assert outcomes(parse_circuit(HEADER + body, "f").circuit) == pytest.approx({"10": 1})


@pytest.mark.parametrize(
    "call",
    ["gphase(1/2);", "gphase(0.5) q[1];", "gphase(0.5) q[0],q[1];", "gate g a { gphase(0.5) a; } g q[0];"],
)
def test_version_2_takes_gphase(call):
    circuit = parse_circuit(HEADER + f"qreg q[2]; U(pi,0,pi) q[0]; {call}", "f").circuit
    assert Operator(circuit) == Operator.from_label("IX") * np.exp(0.5j)


@pytest.mark.parametrize(
    ("comment", "cause"),
    [
        ("initial_layout: [0, 0]", "damaged"),
        ("final_layout: [0,", "damaged"),
        ("global_phase: NaN", "damaged"),
        ("registers: [1]", "damaged"),
        ("global_phase: 1", "repeated"),
    ],
)
def test_edited_comment_is_refused_with_its_line(comment, cause):
    ending = "\n// qutuner global_phase: 1" * (cause == "repeated")
    with pytest.raises(InputError, match=rf"^f:[45]: the comment .* is {cause}"):
        parse_circuit(HEADER + f"qreg q[1];\r\n// qutuner {comment}{ending}", "f")


def test_comments_that_are_not_a_record_are_passed_over():
    text = "/* // qutuner global_phase: 1\n*/ qreg q[1]; // qutuner later_key: ?\n// qutuner made this"
    source = parse_circuit(text, "f")
    assert (source.circuit.global_phase, source.states_phase) == (0, False)


@pytest.mark.parametrize("version", ["2.0", "3.0"])
def test_nested_includes_and_the_place_of_an_error_in_one(tmp_path, version):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/base.inc").write_bytes(b"\xef\xbb\xbf// base\r\ngate flip a { x a; }\r\n")
    (tmp_path / "lib/pair.inc").write_text('include "base.inc";\ngate both a,b { flip a; flip b; }')
    main = tmp_path / "main.qasm"
    text = f'OPENQASM {version};\ninclude "lib/base.inc";\ninclude "lib/pair.inc";\nqreg q[2];\ncreg c[2];\n'
    main.write_text(text + "both q[0],q[1];\nmeasure q -> c;")
    assert outcomes(read_circuit(main).circuit) == pytest.approx({"11": 1})

    main.write_text(text + "\nnonesuch q[0];")
    with pytest.raises(InputError, match=r"main.qasm:7: .*nonesuch"):
        read_circuit(main)
    (tmp_path / "lib/pair.inc").write_text("\n\ngate both a,b { flip a b; }")
    with pytest.raises(InputError, match=r"pair.inc:3: "):
        read_circuit(main)
    (tmp_path / "lib/pair.inc").write_text('include "pair.inc";')
    with pytest.raises(InputError, match="includes itself"):
        read_circuit(main)


@pytest.mark.parametrize(
    "spelling", ['include "{}";', "include/**/'{}' ;", 'qreg r[1];include\n"{}";', 'include "{}"']
)
def test_without_a_folder_no_file_is_read(tmp_path, monkeypatch, spelling):
    monkeypatch.chdir(tmp_path)
    library = tmp_path / "secret.inc"
    library.write_text("gate hidden a { x a; }")
    for path in (library, library.name):
        with pytest.raises(InputError):
            parse_circuit(HEADER + spelling.format(path) + "\nqreg q[1]; hidden q[0];", "upload")


def test_qpy_is_recognised_by_content():
    circuit = QuantumCircuit(2)
    circuit.rzz(Parameter("t"), 0, 1)
    one, two = io.BytesIO(), io.BytesIO()
    qpy.dump(circuit, one)
    qpy.dump([circuit, circuit], two)
    assert parse_circuit(one.getvalue(), "c.qasm").circuit == circuit
    with pytest.raises(InputError, match="holds 2 circuits"):
        parse_circuit(two.getvalue(), "c.qpy")
    with pytest.raises(InputError, match="damaged"):
        parse_circuit(one.getvalue()[:-30], "c.qpy")


def as_qpy(circuit, version):
    file = io.BytesIO()
    qpy.dump(circuit, file, version=version)
    return file.getvalue()


def with_every_section(turns):
    """`turns` times a thousand operations, after all that a reader of QPY must step over to reach them."""
    circuit = QuantumCircuit(QuantumRegister(3, "data"), ClassicalRegister(2, "flags"), metadata={"a": 1})
    circuit.add_register(ClassicalRegister(name="reversed", bits=circuit.clbits[::-1]))
    circuit.add_var("count", expr.lift(3, types.Uint(8)))
    circuit.global_phase = Parameter("phase") / 2
    circuit.rz(ParameterVector("t", 4)[1], 0)
    circuit.append(user_gate("mine", [0.3]).control(1, annotated=False), [0, 1, 2])
    circuit.append(PauliEvolutionGate(SparsePauliOp("XX"), 0.3), [0, 1])
    hundred = QuantumCircuit(1)
    hundred.x([0] * 100)
    with circuit.if_test(expr.logic_not(circuit.clbits[0])):
        circuit.x(0, label="flip")
    with (
        circuit.switch(circuit.cregs[0]) as case,
        case(1),
        circuit.for_loop(range(turns)),
        circuit.for_loop(tuple(range(10))),
    ):
        circuit.append(hundred.to_gate(), [0])
    return circuit


@pytest.mark.parametrize("version", range(qpy.QPY_COMPATIBILITY_VERSION, qpy.QPY_VERSION + 1))
def test_qpy_past_a_limit_is_refused_from_its_headers(version):
    """The last byte is cut off, so Qiskit's loader would call each of these damaged."""
    assert parse_circuit(as_qpy(with_every_section(499), version), "c.qpy").circuit.num_qubits == 3
    too_large = {
        "500,000 operations": with_every_section(501),
        "4,096 qubits": QuantumCircuit(4097),
        "100,000 classical bits": QuantumCircuit(1, 100_001),
    }
    for cause, circuit in too_large.items():
        with pytest.raises(InputError, match=cause):
            parse_circuit(as_qpy(circuit, version)[:-1], "c.qpy")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (Path("no/such.qasm"), "No such file"),
        (CASES, "directory"),
        (7, "not int"),
        (QuantumCircuit(), "no qubits"),
        (HEADER + "qreg q[1]; rx(1e999) q[0];", "inf|finite"),
        (HEADER + "gate g(t) a { rx(1/t) a; } qreg q[1]; g(0) q[0];", "gate 'g'"),
        (HEADER + "qreg q[1]; /* x q[0];", ":3: this comment is never closed"),
        (HEADER + f"qreg q[1]; x q[{10**30}];", ":3: this index is out of range"),
        (HEADER + "qreg q[1]; opaque g a\nx q[0];", ":4: "),
        ("OPENQASM 4;", "OpenQASM 4"),
    ],
)
def test_other_bad_input_names_its_cause(given, cause):
    with pytest.raises(InputError, match=cause):
        read_circuit(given)
