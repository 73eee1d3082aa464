import itertools

import numpy as np
import pytest
import sympy
from helpers import outcomes
from pytket import Bit, Circuit, OpType, Qubit
from pytket.circuit import CircBox, Node, Op, PauliExpBox, QControlBox, reg_eq, reg_neq
from pytket.passes import CliffordSimp, DecomposeBoxes
from pytket.pauli import Pauli
from pytket.qasm import circuit_from_qasm_str
from qiskit import QuantumCircuit, transpile
from qiskit.quantum_info import Operator
from qiskit_aer import AerSimulator

from qutuner import InputError
from qutuner.circuits.read import read_circuit
from qutuner.circuits.tket import from_tket, to_tket
from qutuner.circuits.tket.gates import QISKIT_NAMES
from qutuner.circuits.vocabulary import STANDARD_GATES

SHAPES = {
    kind: (len(STANDARD_GATES[name].params), STANDARD_GATES[name].num_qubits)
    for kind, name in QISKIT_NAMES.items()
}
SHAPES |= {
    OpType.V: (0, 1),
    OpType.TK1: (3, 1),
    OpType.TK2: (3, 2),
    OpType.ZZMax: (0, 2),
    OpType.FSim: (2, 2),
    OpType.PhasedISWAP: (2, 2),
    OpType.BRIDGE: (0, 3),
    OpType.CnX: (0, 4),
    OpType.CnRy: (1, 3),
    OpType.NPhasedX: (2, 2),
}


def matrix(circuit):
    return Operator(circuit.reverse_bits()).data


def compiled(circuit):
    return transpile(circuit, basis_gates=["cz", "rz", "sx", "if_else"], optimization_level=1)


@pytest.mark.parametrize("kind", SHAPES, ids=lambda kind: kind.name)
def test_gate_keeps_its_matrix_both_ways(kind):
    angles, width = SHAPES[kind]
    native = Circuit(width).add_gate(kind, [0.3, -1.4, 2.7][:angles], list(reversed(range(width))))
    circuit = from_tket(native)
    np.testing.assert_allclose(matrix(circuit), native.get_unitary(), atol=1e-9)
    np.testing.assert_allclose(to_tket(circuit, native).get_unitary(), native.get_unitary(), atol=1e-9)


def test_boxes_and_implicit_swaps_are_spelt_out_on_a_copy():
    native = Circuit(3).H(0).CX(0, 1).CX(1, 0).CX(1, 2).CX(2, 1).T(2)
    CliffordSimp().apply(native)
    native.add_circbox(CircBox(native.copy()), [2, 0, 1])
    native.add_gate(PauliExpBox([Pauli.X, Pauli.Y], 0.3), [2, 0])
    native.add_gate(QControlBox(Op.create(OpType.Ry, 0.4), 2, [False, True]), [1, 2, 0])
    source = read_circuit(native)
    assert native.has_implicit_wireswaps
    assert source.native == native
    DecomposeBoxes().apply(native)
    np.testing.assert_allclose(matrix(source.circuit), native.get_unitary(), atol=1e-9)


def test_symbols_survive_the_round_trip():
    a, b = sympy.symbols("a beta")
    native = Circuit(2).Rx(a, 0).ZZPhase(a * b / 3 - 0.25, 0, 1).TK1(sympy.sin(b), a**2, 0.1, 1)
    back = to_tket(compiled(from_tket(native)), native)
    assert back.free_symbols() == {a, b}
    for circuit in (native, back):
        circuit.symbol_substitution({a: 0.3, b: -0.8})
    np.testing.assert_allclose(back.get_unitary(), native.get_unitary(), atol=1e-9)


def test_units_keep_their_order_and_names():
    native = Circuit("named")
    for qubit in (Qubit("z", 0), Qubit("a", 7), Qubit("grid", 1, 2)):
        native.add_qubit(qubit)
    for bit in (Bit("result", 0), Bit("flag", 3)):
        native.add_bit(bit)
    native.X(Qubit("z", 0)).Measure(Qubit("z", 0), Bit("result", 0))
    circuit = from_tket(native)
    assert outcomes(circuit) == {"10": 1}
    back = to_tket(circuit, native)
    assert (back.name, back.bits) == ("named", native.bits)
    assert back.qubit_to_bit_map == {Node(2): Bit("result", 0)}


CONDITIONS = {
    "bit": (lambda c: {"condition": c[1]}, lambda low, high: high),
    "bits reversed": (
        lambda c: {"condition_bits": [c[1], c[0]], "condition_value": 1},
        lambda low, high: high and not low,
    ),
    "register": (lambda c: {"condition": reg_eq(c, 1)}, lambda low, high: low and not high),
    "not register": (lambda c: {"condition": reg_neq(c, 3)}, lambda low, high: not (low and high)),
    "xor": (lambda c: {"condition": c[0] ^ c[1]}, lambda low, high: low != high),
    "or": (lambda c: {"condition": (c[0] & c[1]) | c[0]}, lambda low, high: low),
}


@pytest.mark.parametrize("name", CONDITIONS)
def test_condition_reads_the_bits_as_they_were(name):
    condition, holds = CONDITIONS[name]
    for low, high in itertools.product((0, 1), repeat=2):
        native = Circuit(4, 2).Rx(low, 0).Rx(high, 1).Measure(0, 0).Measure(1, 1)
        for _ in range(4):
            native.H(2)  # Delays the conditional gate past the next measurement, in pytket's order.
        native.Y(2, **condition(native.get_c_register("c"))).Measure(3, 1).Measure(2, 0)
        circuit = from_tket(native)
        again = from_tket(to_tket(compiled(circuit), native))
        for each in (circuit, again):
            assert outcomes(each) == pytest.approx({f"0{int(holds(low, high))}": 1})


def test_gates_under_one_condition_share_a_block_until_its_bit_is_written():
    native = Circuit(3, 2).X(0).Measure(0, 0)
    only_if = {"condition": native.bits[0]}
    native.X(1, **only_if).CX(1, 0, **only_if).Measure(0, 0, **only_if).X(2, **only_if).Measure(2, 1)
    circuit = from_tket(native)
    assert [len(step.operation.blocks[0]) for step in circuit.data if step.is_control_flow()] == [3, 1]
    for each in (circuit, from_tket(to_tket(circuit, native))):
        assert outcomes(each) == pytest.approx({"00": 1})


def test_an_inner_block_may_overwrite_the_bit_that_the_outer_one_tests():
    circuit = QuantumCircuit(3, 2)
    circuit.x(0), circuit.measure(0, 0)
    with circuit.if_test((0, True)), circuit.if_test((1, False)):
        circuit.measure(1, 0), circuit.x(2)
    circuit.measure(2, 1)
    native = to_tket(circuit, Circuit(3, 2))
    assert run_classically(native) == {Bit(0): False, Bit(1): True}


def run_classically(native):
    """The bits after a circuit of X gates, measurements and pytket's conditions."""
    values = dict.fromkeys([*native.qubits, *native.bits], False)
    for command in native.get_commands():
        op, args = command.op, command.args
        if op.type == OpType.Conditional:
            if sum(values[bit] << place for place, bit in enumerate(args[: op.width])) != op.value:
                continue
            op, args = op.op, args[op.width :]
        if op.type == OpType.RangePredicate:
            values[args[-1]] = op.lower <= values[args[0]] <= op.upper
        else:
            values[args[-1]] = values[args[0]] ^ {OpType.X: True, OpType.Measure: False}[op.type]
    return {bit: values[bit] for bit in native.bits if bit.reg_name == "c"}


def test_a_box_under_a_condition_is_tested_once():
    inner = Circuit(2, 2).Measure(0, 0).X(1, condition_bits=[0, 1], condition_value=0)
    native = Circuit(3, 2).X(0).Measure(0, 0)
    native.add_circbox(CircBox(inner), [*native.qubits[1:], *native.bits], condition=native.bits[0])
    assert outcomes(from_tket(native.Measure(2, 1))) == pytest.approx({"10": 1})


def test_range_condition_from_pytkets_own_reader():
    native = circuit_from_qasm_str(
        'OPENQASM 2.0; include "hqslib1.inc"; qreg q[2]; creg c[2]; x q[1]; measure q -> c;'
        "if(c>=2) x q[0]; if(c<2) x q[1]; measure q -> c;"
    )
    again = from_tket(to_tket(compiled(from_tket(native)), native))
    assert AerSimulator().run(again, shots=5).result().get_counts() == {"11": 5}


def test_classical_computation_is_refused_by_name():
    with pytest.raises(InputError, match="SetBits"):
        from_tket(Circuit(1, 1).add_c_setbits([True], [0]))
