"""Control flow: every branch where the circuit is narrow, and paths through it where it is wide."""

import pytest
from qiskit import QuantumCircuit
from qiskit.circuit.classical import expr, types
from verify.samples import compiled, same

from qutuner.circuits.placed import Placed
from qutuner.verify import Verification, check


def coins():
    """Two random bits, then a third qubit and bit to show what the control flow did."""
    circuit = QuantumCircuit(3, 3)
    circuit.ry(1.0, 0)
    circuit.ry(2.0, 1)
    circuit.measure([0, 1], [0, 1])
    return circuit


def flipped_on(*values):
    """What each conditional form below should equal, written without control flow."""
    circuit = coins()
    for value in values:
        circuit.ccx(0, 1, 2, ctrl_state=value)
    circuit.measure(2, 2)
    return circuit


def by_if_else(circuit):
    with circuit.if_test((circuit.cregs[0], 1)) as otherwise:
        circuit.x(2)
    with otherwise, circuit.if_test((circuit.clbits[0], False)):
        circuit.x(2)


def by_switch(circuit):
    with circuit.switch(circuit.cregs[0]) as case:
        with case(1, 3):
            circuit.x(2)
        with case(0):
            circuit.z(2)
        with case(case.DEFAULT):
            circuit.y(2)


def by_expression(circuit):
    odd = expr.bit_xor(circuit.clbits[0], expr.index(circuit.cregs[0], 1))
    with circuit.if_test(expr.logic_or(odd, expr.equal(expr.bit_not(circuit.cregs[0]), 4))):
        circuit.x(2)


def by_variable(circuit):
    copy = circuit.add_var("copy", expr.lift(0, types.Uint(3)))
    circuit.store(copy, expr.shift_left(circuit.cregs[0], 2))
    with circuit.if_test(expr.greater(copy, 0)):
        circuit.x(2)


def by_break(circuit):
    with circuit.for_loop(range(2)):
        circuit.x(2)
        with circuit.if_test((circuit.clbits[1], True)):
            circuit.break_loop()


def by_continue(circuit):
    with circuit.for_loop(range(3)):
        with circuit.if_test((circuit.clbits[0], True)):
            circuit.continue_loop()
        circuit.x(2)


@pytest.mark.parametrize(
    ("control", "values"),
    [
        (by_if_else, (0, 1, 2)),
        (by_switch, (1, 2, 3)),
        (by_expression, (1, 2, 3)),
        (by_variable, (1, 3)),
        (by_break, (2, 3)),
        (by_continue, (0, 2)),
    ],
)
def test_control_flow_equals_the_controlled_gates_that_it_stands_for(control, values):
    source = coins()
    control(source)
    source.measure(2, 2)

    assert same(source, flipped_on(*values), from_zero=False)
    assert same(source, flipped_on(*values[1:]), from_zero=True) is False
    assert check(source, compiled(source), from_zero=True).level is Verification.PROVED


def test_repeat_until_success_ends_in_success():
    source = QuantumCircuit(1, 1)
    with source.while_loop((source.clbits[0], False)):
        source.h(0)
        source.measure(0, 0)
    certain, once = QuantumCircuit(1, 1), QuantumCircuit(1, 1)
    certain.x(0)
    once.h(0)
    for circuit in (certain, once):
        circuit.measure(0, 0)

    assert same(source, certain, from_zero=True)
    assert same(source, once, from_zero=True) is False


def test_a_loop_that_never_ends_runs_out_of_work():
    source = QuantumCircuit(1, 1)
    with source.while_loop((source.clbits[0], False)):
        source.measure(0, 0)
    other = QuantumCircuit(1, 1)
    other.measure(0, 0)
    assert same(source, other, from_zero=True) is None


def test_a_loop_counter_reaches_its_gates():
    source, unrolled = QuantumCircuit(1), QuantumCircuit(1)
    with source.for_loop((1, 2, 4)) as counter:
        source.rx(0.1 * counter, 0)
    unrolled.rx(0.7, 0)
    assert same(source, unrolled, from_zero=False)


def wide_feed_forward(bit_read=0, angle=0.3):
    circuit = QuantumCircuit(30, 30)
    circuit.h(range(30))
    circuit.cz(range(29), range(1, 30))
    circuit.measure([0, 1], [0, 1])
    with circuit.if_test((circuit.clbits[bit_read], True)):
        circuit.ry(angle, 7)
        circuit.cx(7, 8)
    circuit.h(range(2, 30))
    circuit.measure(range(2, 30), range(2, 30))
    return circuit


def test_a_wide_circuit_is_compared_path_by_path():
    source = wide_feed_forward()
    assert check(source, compiled(source), from_zero=False).level is Verification.SAMPLED
    for wrong in (wide_feed_forward(bit_read=1), wide_feed_forward(angle=0.6)):
        assert not check(source, Placed.of(wrong), from_zero=False).same
