"""The contract, through `check`, on circuits that are narrow enough for a definite answer."""

import subprocess
import sys
import time

import pytest
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister
from qiskit.circuit import AnnotatedOperation, Gate, InverseModifier, Parameter
from qiskit.circuit.library import QFTGate, SGate, UnitaryGate
from qiskit.quantum_info import random_clifford, random_unitary
from verify.samples import compiled, qasm, random_circuit, same

from qutuner.circuits.placed import Placed
from qutuner.verify import Verification, check, expected_seconds


def test_a_routed_circuit_is_proved_and_a_wrong_layout_is_not():
    source = random_circuit("rotations", 5, 30, seed=1)
    placed = compiled(source)
    exchanged = (placed.ends[1], placed.ends[0], *placed.ends[2:])

    assert check(source, placed, from_zero=False).level is Verification.PROVED
    assert check(source, Placed(placed.circuit, placed.starts, exchanged), from_zero=False).same is False


@pytest.mark.parametrize("wires", [(0,), (0, 0), (0, 2)])
def test_a_layout_must_give_each_qubit_its_own_wire(wires):
    answer = check(QuantumCircuit(2), Placed(QuantumCircuit(2), wires, (0, 1)), from_zero=True)
    assert answer.same is False
    assert "initial layout" in answer.detail


@pytest.mark.parametrize(
    ("source", "other", "from_zero", "on_any_input"),
    [
        ("", "", True, True),
        ("cx q[0],q[1];", "", True, False),
        ("h q[0]; t q[0];", "h q[0];", False, False),
        ("h q[0]; t q[0]; measure q -> c;", "h q[0]; measure q -> c;", True, True),
        ("x q[0]; measure q -> c;", "x q[1]; measure q -> c;", False, False),
        ("h q; measure q -> c;", "h q[0]; cx q[0],q[1]; measure q -> c;", False, False),
        ("measure q -> c;", "measure q[0] -> c[0];", False, False),
        (
            "h q[0]; measure q[0] -> c[0]; h q[0]; measure q[0] -> c[0];",
            "measure q[0] -> c[0];",
            False,
            False,
        ),
        ("h q[0]; measure q[0] -> c[0]; z q[0];", "h q[0]; measure q[0] -> c[0];", True, True),
        ("measure q[0] -> c[0]; swap q[0],q[1];", "swap q[0],q[1]; measure q[1] -> c[0];", True, True),
        ("x q[0]; z q[0]; x q[0]; z q[0];", "", False, False),
        ("rz(1) q[0];", "u1(1) q[0];", False, False),
        ("rz(1) q[0]; reset q[1];", "u1(1) q[0]; reset q[1];", True, True),
        ("reset q[0]; h q[0];", "h q[0];", False, False),
        ("h q[0]; reset q[0];", "reset q[0];", True, True),
        ("h q[0]; cx q[0],q[1]; reset q[0];", "h q[1]; reset q[0];", False, False),
        ("h q[0]; cx q[0],q[1]; reset q[0];", "h q[1]; cx q[1],q[0]; reset q[0];", True, False),
        ("h q[0]; barrier q; h q[0];", "barrier q;", False, False),
        ("barrier q; cx q[0],q[1];", "barrier q;", False, False),
        ("t q[0]; barrier q;", "barrier q; t q[0];", False, False),
        ("cz q[0],q[1]; barrier q;", "barrier q; cz q[0],q[1];", False, False),
        ("t q[1]; barrier q[0];", "barrier q[0]; t q[1];", True, True),
        ("h q[0]; barrier q[0],q[1];", "h q[0]; barrier q[1],q[0];", True, True),
        ("barrier q;", "", False, False),
        ("h q[0]; barrier q; measure q -> c;", "barrier q; h q[0]; measure q -> c;", False, False),
        ("t q[0]; barrier q; h q; measure q -> c;", "barrier q; t q[0]; h q; measure q -> c;", False, False),
        ("h q[0]; t q[0]; barrier q; measure q -> c;", "h q[0]; barrier q; measure q -> c;", True, True),
        ("h q[0]; rz(0.0001) q[0];", "h q[0];", True, True),
        ("h q[0]; rz(0.02) q[0];", "h q[0];", False, False),
    ],
)
def test_what_counts_as_the_same(source, other, from_zero, on_any_input):
    assert same(qasm(source), qasm(other), from_zero=True) is from_zero
    assert same(qasm(source), qasm(other), from_zero=False) is on_any_input


@pytest.mark.parametrize(
    ("source", "other"),
    [
        ("h q[0]; h q[1]; measure q[0] -> c[0];", "h q[0]; measure q[0] -> c[0];"),
        ("h q[0]; cx q[0],q[1]; measure q[0] -> c[0];", "h q[0]; measure q[0] -> c[0];"),
        ("h q; t q[1]; measure q[0] -> c[0];", "h q; measure q[0] -> c[0];"),
        ("x q[0]; measure q[0] -> c[0];", "x q[1]; measure q[1] -> c[0];"),
        ("h q[0]; measure q[0] -> c[0]; h q[0];", "h q[0]; measure q[0] -> c[0];"),
        ("h q[0]; measure q[0] -> c[0]; measure q[1] -> c[0];", "h q[0]; measure q[1] -> c[0];"),
        ("reset q; h q[0]; measure q -> c;", "h q[0]; measure q -> c;"),
        ("h q[0]; measure q[0] -> c[0]; if (c==1) x q[1];", "h q[0]; measure q[0] -> c[0];"),
        ("h q; measure q[0] -> c[0]; if (c==1) s q[1];", "h q; measure q[0] -> c[0]; if (c==1) t q[1];"),
    ],
)
def test_what_no_bit_shows_counts_unless_only_bits_are_asked_for(source, other):
    assert same(qasm(source), qasm(other), from_zero=True) is False
    assert same(qasm(source), qasm(other), from_zero=True, measured_bits_only=True)


@pytest.mark.parametrize("from_zero", [False, True])
@pytest.mark.parametrize(
    ("family", "width"), [("rotations", 4), ("toffoli", 12), ("clifford", 70), ("rotations", 70)]
)
def test_the_global_phase_counts_at_any_width(family, width, from_zero):
    source = random_circuit(family, width, 3 * width, seed=width)
    placed = compiled(source)
    assert check(source, placed, from_zero=from_zero).same

    placed.circuit.global_phase += 0.02
    assert "global phase differs by 0.020" in check(source, placed, from_zero=from_zero).detail
    assert check(source, placed, from_zero=from_zero, up_to_phase=True).same


def test_a_delay_and_each_parameters_gate_must_survive():
    source, other = QuantumCircuit(1, 1), QuantumCircuit(1, 1, global_phase=(angle := Parameter("angle")))
    source.rz(angle, 0)
    for circuit in (source, other):
        circuit.measure(0, 0)
    assert "angle is no longer on a gate" in check(source, Placed.of(other), from_zero=False).detail
    waiting = source.copy()
    waiting.delay(16, 0)
    assert "delay is missing" in check(waiting, Placed.of(source), from_zero=False).detail


@pytest.mark.parametrize("width", [3, 40])
def test_small_angles_that_both_circuits_keep_cost_nothing(width):
    source = QuantumCircuit(width)
    for _ in range(300):
        source.rzz(4e-5, 0, 1)
        source.rx(0.3, range(3))
    assert check(source, Placed.of(source.decompose()), from_zero=False).level is Verification.PROVED


def test_small_errors_on_many_qubits_add_up():
    source, other = QuantumCircuit(60), QuantumCircuit(60)
    for circuit in (source, other):
        circuit.h(0)
        circuit.cx(range(59), range(1, 60))
    source.rzz(1e-4, list(range(59)) * 3, list(range(1, 60)) * 3)
    assert same(source, other, from_zero=True) is False
    assert check(source, Placed.of(other), from_zero=False).level is not Verification.PROVED


@pytest.mark.parametrize("width", [2, 40])
def test_a_spare_wire_may_be_borrowed_but_must_come_back_as_zero(width):
    source = QuantumCircuit(width)
    source.h(range(width))
    source.t(0)
    borrowed = QuantumCircuit(width + 1)
    borrowed.h(range(width))
    borrowed.cx(0, width)
    borrowed.t(width)
    borrowed.cx(0, width)
    wires = tuple(range(width))
    assert check(source, Placed(borrowed, wires, wires), from_zero=False).same

    borrowed.x(width)
    assert check(source, Placed(borrowed, wires, wires), from_zero=False).same is False


@pytest.mark.parametrize("width", [3, 40])
def test_small_angles_that_add_up_are_a_difference(width):
    source = QuantumCircuit(width)
    for _ in range(2000):
        source.rzz(1e-4, 0, 1)
        source.cz(1, 2)
    assert same(source, QuantumCircuit(width), from_zero=False) is False


def test_registers_keep_their_names_and_order():
    a, b = ClassicalRegister(1, "a"), ClassicalRegister(1, "b")
    source = QuantumCircuit(QuantumRegister(1), b, a)
    answer = check(source, Placed.of(QuantumCircuit(QuantumRegister(1), a, b)), from_zero=True)
    assert answer.same is False
    assert "from b[1], a[1]" in answer.detail


@pytest.mark.parametrize("function", ["arcsin", "log"])
def test_parameters_are_drawn_where_their_angles_are_real(function):
    source, other = QuantumCircuit(1), QuantumCircuit(1)
    source.ry(angle := getattr(Parameter("x"), function)(), 0)
    other.ry(2 * angle, 0)
    assert check(source, Placed.of(source), from_zero=False).level is Verification.SAMPLED
    assert check(source, Placed.of(other), from_zero=False).same is False


def test_parameters_must_hold_for_every_value():
    a, b = Parameter("a"), Parameter("b")

    def circuit(first, second):
        result = QuantumCircuit(2)
        result.rx(first, 0)
        result.crz(second, 0, 1)
        return result

    assert (
        check(circuit(a, 2 * b), compiled(circuit(a, 2 * b)), from_zero=False).level is Verification.SAMPLED
    )
    assert same(circuit(a, b), circuit(b, a), from_zero=False) is False
    assert same(circuit(a, b), circuit(a, b.abs()), from_zero=False) is False
    assert "parameters changed: b" in check(circuit(a, b), Placed.of(circuit(a, 1)), from_zero=True).detail


def test_a_users_gate_with_a_standard_name_is_read_by_its_definition():
    impostor = Gate("swap", 2, [])
    impostor.definition = qasm("cx q[0],q[1];", bits=0)
    source = QuantumCircuit(2)
    source.append(impostor, [0, 1])
    assert same(source, qasm("cx q[0],q[1];", bits=0), from_zero=False)
    assert same(source, qasm("swap q[0],q[1];", bits=0), from_zero=False) is False


def test_high_level_operations_are_expanded():
    source = QuantumCircuit(4)
    source.append(random_clifford(3, seed=1), [2, 0, 1])
    source.append(AnnotatedOperation(SGate(), InverseModifier()), [3])
    source.append(UnitaryGate(random_unitary(8, seed=2)), [1, 3, 0])
    source.mcx([0, 1, 2], 3, ctrl_state="010")
    assert check(source, compiled(source), from_zero=False).same


def test_an_opaque_gate_cannot_be_checked():
    source = QuantumCircuit(1)
    source.append(Gate("blackbox", 1, []), [0])
    answer = check(source, Placed.of(source), from_zero=False)
    assert answer.same is None
    assert "blackbox" in answer.detail


def test_a_deadline_that_has_passed_gives_no_answer():
    source = random_circuit("rotations", 5, 30, seed=1)
    answer = check(source, Placed.of(source), from_zero=False, deadline=time.monotonic() - 1)
    assert (answer.same, answer.level) == (None, None)


def test_without_a_deadline_the_clock_is_not_read(monkeypatch):
    source = random_circuit("rotations", 12, 60, seed=1)
    placed = compiled(source)
    with monkeypatch.context() as patch:
        patch.delattr(time, "monotonic")
        answer = check(source, placed, from_zero=False)
    assert answer.same


def test_more_time_is_expected_for_more_gates_and_for_simulation():
    short, long, wide = (random_circuit("rotations", *size, seed=0) for size in ((4, 50), (4, 900), (18, 50)))
    assert 0 < expected_seconds(short) < min(expected_seconds(long), expected_seconds(wide))


def test_verification_is_light_and_the_checks_share_nothing_with_the_passes():
    script = (
        "import sys; from qutuner.verify import Verification; assert 'qiskit' not in sys.modules;"
        "from qutuner.verify import check; assert 'qutuner.passes' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_expected_time_follows_the_compiled_size_where_that_is_known():
    source = QuantumCircuit(60)
    source.append(QFTGate(60), range(60))
    assert expected_seconds(source, source.decompose()) > expected_seconds(source)
