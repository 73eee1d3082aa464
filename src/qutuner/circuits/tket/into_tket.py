"""From a compiled Qiskit circuit to a pytket one."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from itertools import count
from typing import Any

from pytket import Bit, Circuit, OpType
from pytket.circuit import Node, Op
from qiskit import QuantumCircuit
from qiskit.circuit import ClassicalRegister, Gate, IfElseOp
from qiskit.circuit.classical import expr

from qutuner.circuits.conditions import bits_equal
from qutuner.circuits.placed import Placed
from qutuner.circuits.tket.gates import TKET_TYPES, half_turns, is_scratch, scratch_bit
from qutuner.errors import InputError

Condition = dict[Bit, bool]  # The value that each bit must have.

# EQUAL has one side negated first.
_COMBINE = {
    "LOGIC_AND": operator.and_,
    "LOGIC_OR": operator.or_,
    **dict.fromkeys(("BIT_XOR", "NOT_EQUAL", "EQUAL"), operator.xor),
}


def to_tket(compiled: QuantumCircuit, like: Circuit) -> Circuit:
    """Device qubit `i` becomes `Node(i)`, and the name, bits and symbols are those of `like`."""
    result = Circuit() if like.name is None else Circuit(like.name)
    placed = Placed.of(compiled)
    used = {compiled.find_bit(qubit).index for step in compiled.data for qubit in step.qubits}
    for wire in sorted({*used, *placed.starts, *placed.ends}):
        result.add_qubit(Node(wire))
    bits = [bit for bit in like.bits if not is_scratch(bit)]
    for bit in bits:
        result.add_bit(bit)
    units = {qubit: Node(wire) for wire, qubit in enumerate(compiled.qubits)}
    units |= dict(zip(compiled.clbits, bits, strict=True))
    _Converter(result, {symbol.name: symbol for symbol in like.free_symbols()}).add(compiled, units, {})
    return result


class _Converter:
    def __init__(self, result: Circuit, symbols: Mapping[str, Any]) -> None:
        self._result = result
        self._symbols = symbols
        self._scratch_indices = count()

    def add(self, circuit: QuantumCircuit, units: Mapping[Any, Any], condition: Condition) -> None:
        only_if: dict[str, Any] = {}
        if condition:
            value = sum(wanted << place for place, wanted in enumerate(condition.values()))
            only_if = {"condition_bits": list(condition), "condition_value": value}
        else:
            self._result.add_phase(half_turns(circuit.global_phase, self._symbols))
        for step in circuit.data:
            args = [units[unit] for unit in (*step.qubits, *step.clbits)]
            if step.name in TKET_TYPES:
                angles = [half_turns(angle, self._symbols) for angle in step.params]
                self._result.add_gate(Op.create(TKET_TYPES[step.name], angles), args, **only_if)
            elif step.name in ("measure", "reset"):
                self._result.add_gate(OpType.Measure if step.clbits else OpType.Reset, args, **only_if)
            elif step.name == "barrier":
                self._result.add_barrier(args)
            elif isinstance(step.operation, IfElseOp):
                self._add_branches(step.operation, args, units, condition)
            elif isinstance(step.operation, Gate) and step.operation.definition is not None:
                self.add(step.operation.definition, _units_of(step.operation.definition, args), condition)
            else:
                raise InputError(f"pytket has no counterpart of the device's instruction '{step.name}'.")

    def _add_branches(
        self, branch: IfElseOp, args: list[Any], units: Mapping[Any, Any], outer: Condition
    ) -> None:
        test = branch.condition
        if isinstance(test, tuple):
            test = (
                expr.equal(*test) if isinstance(test[0], ClassicalRegister) else bits_equal(test[:1], test[1])
            )
        then, otherwise = branch.params
        # pytket tests a condition again at each gate, so a copy is needed if the body could change its bits.
        rereads = len(then.data) > 1 and ("measure" in then.count_ops() or then.has_control_flow_op())
        direct = None if otherwise is not None or rereads else _conjunction(test, units)
        if direct is not None and outer.keys().isdisjoint(direct):
            self.add(then, _units_of(then, args), outer | direct)
            return
        flag = self._evaluate(test, units)
        for block, wanted in ((then, True), (otherwise, False)):
            if block is not None:
                self.add(block, _units_of(block, args), outer | {flag: wanted})

    def _evaluate(self, test: Any, units: Mapping[Any, Any]) -> Bit:
        """A new scratch bit that holds the value of the expression."""
        result, flag = self._result, scratch_bit(self._result, next(self._scratch_indices))
        if isinstance(test, expr.Value):
            result.add_c_setbits([bool(test.value)], [flag])
        elif isinstance(test, expr.Var):
            result.add_c_range_predicate(1, 1, [units[test.var]], flag)
        elif isinstance(test, expr.Unary):
            result.add_c_range_predicate(0, 0, [self._evaluate(test.operand, units)], flag)
        elif isinstance(register := getattr(test.left, "var", None), ClassicalRegister):
            value, largest = test.right.value, 2**register.size - 1
            ranges = {"EQUAL": (value, value), "GREATER_EQUAL": (value, largest), "LESS_EQUAL": (0, value)}
            result.add_c_range_predicate(*ranges[test.op.name], [units[bit] for bit in register], flag)
        else:
            left, right = (self._evaluate(side, units) for side in (test.left, test.right))
            if test.op.name == "EQUAL":
                right = self._negated(right)
            result.add_clexpr_from_logicexp(_COMBINE[test.op.name](left, right), [flag])
        return flag

    def _negated(self, bit: Bit) -> Bit:
        flag = scratch_bit(self._result, next(self._scratch_indices))
        self._result.add_c_range_predicate(0, 0, [bit], flag)
        return flag


def _units_of(block: QuantumCircuit, args: list[Any]) -> dict[Any, Any]:
    return dict(zip((*block.qubits, *block.clbits), args, strict=True))


def _conjunction(test: Any, units: Mapping[Any, Any]) -> Condition | None:
    """The test as required values of bits, if it is no more than that."""
    if isinstance(test, expr.Var):
        return {units[test.var]: True}
    if isinstance(test, expr.Unary):
        return {units[test.operand.var]: False} if isinstance(test.operand, expr.Var) else None
    if not isinstance(test, expr.Binary):
        return None
    if test.op.name == "EQUAL" and isinstance(register := getattr(test.left, "var", None), ClassicalRegister):
        return {units[bit]: bool(test.right.value >> place & 1) for place, bit in enumerate(register)}
    if test.op.name != "LOGIC_AND":
        return None
    left, right = _conjunction(test.left, units), _conjunction(test.right, units)
    return left | right if left and right and left.keys().isdisjoint(right) else None
