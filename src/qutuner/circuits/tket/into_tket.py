"""From a Qiskit circuit to a pytket one."""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from itertools import count
from typing import Any

from pytket import Bit, Circuit, OpType
from pytket.circuit import Node
from qiskit import QuantumCircuit
from qiskit.circuit import CircuitInstruction, ClassicalRegister, Gate, IfElseOp
from qiskit.circuit.classical import expr

from qutuner.circuits.conditions import bits_equal, simplest
from qutuner.circuits.placed import Placed
from qutuner.circuits.tket.angles import half_turns
from qutuner.circuits.tket.gates import TKET_TYPES, is_scratch, scratch_bit
from qutuner.errors import InputError

Condition = dict[Any, bool]  # The value that each bit must have.
_WIDEST = 32  # The most bits that pytket tests at once.

# EQUAL has one side negated first.
_COMBINE = {
    "LOGIC_AND": operator.and_,
    "LOGIC_OR": operator.or_,
    **dict.fromkeys(("BIT_XOR", "NOT_EQUAL", "EQUAL"), operator.xor),
}


def to_tket(compiled: QuantumCircuit, like: Circuit, *, in_place: bool = False) -> Circuit:
    """Device qubit `i` becomes `Node(i)`, unless `in_place`. All else is named as in `like`."""
    result = Circuit() if like.name is None else Circuit(like.name)
    placed = Placed.of(compiled)
    nodes = like.qubits if in_place else list(map(Node, range(compiled.num_qubits)))
    used = {compiled.find_bit(qubit).index for step in compiled.data for qubit in step.qubits}
    for wire in sorted({*used, *placed.starts, *placed.ends}):
        result.add_qubit(nodes[wire])
    bits = [bit for bit in like.bits if not is_scratch(bit)]
    for bit in bits:
        result.add_bit(bit)
    units = dict(zip(compiled.qubits, nodes, strict=True))
    units |= dict(zip(compiled.clbits, bits, strict=True))
    symbols = {symbol.name: symbol for symbol in like.free_symbols()}
    IntoTket(result, partial(half_turns, symbols=symbols)).add_circuit(compiled, units, {})
    return result


def needs_no_scratch_bit(step: CircuitInstruction) -> bool:
    """Whether this is an `if` that pytket can test at each of its gates, by the bits themselves."""
    return isinstance(step.operation, IfElseOp) and _direct_test(step) is not None


class IntoTket:
    """Writes Qiskit's instructions into `result`. A gate that is not in `known` is written as its definition.

    In each method, `units` maps Qiskit's qubits and bits to pytket's, or to places in its default registers.
    """

    def __init__(
        self, result: Circuit, half_turns: Callable[[Any], Any], known: Collection[str] = TKET_TYPES
    ) -> None:
        self._result = result
        self._half_turns = half_turns
        self._known = known
        self._scratch_indices = count()

    def add_circuit(self, circuit: QuantumCircuit, units: Mapping[Any, Any], condition: Condition) -> None:
        if not condition:
            self._result.add_phase(self._half_turns(circuit.global_phase))
        for step in circuit.data:
            self.add(step, units, condition)

    def add(self, step: CircuitInstruction, units: Mapping[Any, Any], condition: Condition) -> None:
        name, args = step.name, [units[unit] for unit in (*step.qubits, *step.clbits)]
        if name in self._known:
            self._result.add_gate(TKET_TYPES[name], self.angles_of(step), args, **_only_if(condition))
        elif name in ("measure", "reset"):
            self._result.add_gate(
                OpType.Measure if step.clbits else OpType.Reset, args, **_only_if(condition)
            )
        elif name == "barrier":
            self._result.add_barrier(args)
        elif isinstance(step.operation, IfElseOp):
            self._add_branches(step, args, units, condition)
        elif isinstance(step.operation, Gate) and (definition := step.operation.definition) is not None:
            self.add_circuit(definition, _units_of(definition, args), condition)
        else:
            raise InputError(f"pytket has no counterpart of the device's instruction '{name}'.")

    def angles_of(self, step: CircuitInstruction) -> list[Any]:
        return [self._half_turns(angle) for angle in step.params]

    def _add_branches(
        self, step: CircuitInstruction, args: list[Any], units: Mapping[Any, Any], outer: Condition
    ) -> None:
        test = {units[bit]: wanted for bit, wanted in (_direct_test(step) or {}).items()}
        if not test or not outer.keys().isdisjoint(test):
            test = {self._evaluate(_test_of(step.operation), units): True}
        opposite = {bit: not wanted for bit, wanted in test.items()}
        for block, condition in zip(step.operation.blocks, (test, opposite), strict=False):
            self.add_circuit(block, _units_of(block, args), outer | condition)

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


def _only_if(condition: Condition) -> dict[str, Any]:
    if not condition:
        return {}
    value = sum(wanted << place for place, wanted in enumerate(condition.values()))
    return {"condition_bits": list(condition), "condition_value": value}


def _test_of(branch: IfElseOp) -> expr.Expr:
    if not isinstance(branch.condition, tuple):
        return branch.condition
    tested, value = branch.condition
    return (
        expr.equal(tested, int(value))
        if isinstance(tested, ClassicalRegister)
        else bits_equal([tested], bool(value))
    )


def _direct_test(step: CircuitInstruction) -> Condition | None:
    """None unless testing Qiskit's bits at each gate of the `if` means the same as testing them once."""
    blocks, test = step.operation.blocks, _conjunction(_test_of(step.operation))
    if not test or len(test) > (_WIDEST if len(blocks) == 1 else 1):
        return None
    return test if test.keys().isdisjoint(_bits_used_inside(step)) else None


def _bits_used_inside(step: CircuitInstruction) -> Iterator[Any]:
    for block in step.operation.blocks:
        outer = dict(zip(block.clbits, step.clbits, strict=True))
        yield from (outer[bit] for inner in block.data for bit in inner.clbits)


def _conjunction(test: Any) -> Condition | None:
    """The test as required values of bits, if it is no more than that."""
    if isinstance(simple := simplest(test), tuple):
        tested, value = simple
        bits = tested if isinstance(tested, ClassicalRegister) else [tested]
        return None if value >> len(bits) else {bit: bool(value >> at & 1) for at, bit in enumerate(bits)}
    if not isinstance(test, expr.Binary) or test.op.name != "LOGIC_AND":
        return None
    left, right = _conjunction(test.left), _conjunction(test.right)
    return left | right if left and right and left.keys().isdisjoint(right) else None
