"""From a pytket circuit to a Qiskit one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import reduce
from graphlib import CycleError, TopologicalSorter
from itertools import groupby
from typing import Any

from pytket import Circuit, OpType
from pytket.circuit import ClBitVar, ClOp, Command
from pytket.passes import AutoRebase
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister
from qiskit.circuit import Clbit, Parameter, Qubit
from qiskit.circuit.classical import expr
from qiskit.circuit.library import MCXGate

from qutuner.circuits import conditions
from qutuner.circuits.tket.gates import QISKIT_NAMES, is_scratch, radians
from qutuner.circuits.vocabulary import STANDARD_GATES
from qutuner.errors import InputError

_PREDICATES = (OpType.RangePredicate, OpType.ClExpr)
_BIT_OPERATORS = {
    ClOp.BitAnd: expr.logic_and,
    ClOp.BitOr: expr.logic_or,
    ClOp.BitXor: expr.bit_xor,
    ClOp.BitEq: expr.equal,
    ClOp.BitNeq: expr.not_equal,
    ClOp.BitNot: expr.logic_not,
}


def from_tket(circuit: Circuit) -> QuantumCircuit:
    """Qubit `i` is `circuit.qubits[i]`, and likewise for bits, less pytket's scratch bits."""
    result = QuantumCircuit(name=circuit.name or "circuit")
    _add_units(result, circuit.qubits, QuantumRegister, Qubit)
    bits = [bit for bit in circuit.bits if not is_scratch(bit)]
    _add_units(result, bits, ClassicalRegister, Clbit)
    units = dict(zip([*circuit.qubits, *bits], [*result.qubits, *result.clbits], strict=True))
    parameters = {symbol.name: Parameter(symbol.name) for symbol in circuit.free_symbols()}
    _Converter(result, parameters).add_circuit(circuit, units)
    return result


def _add_units(circuit: QuantumCircuit, units: Sequence[Any], register: Any, loose: Any) -> None:
    for name, members in groupby(units, key=lambda unit: unit.reg_name):
        size = len(list(members))
        if any(name == existing.name for existing in circuit.qregs):
            circuit.add_bits([loose() for _ in range(size)])
        else:
            circuit.add_register(register(size, name))


class _Converter:
    def __init__(self, result: QuantumCircuit, parameters: Mapping[str, Parameter]) -> None:
        self._result = result
        self._parameters = parameters

    def add_circuit(self, circuit: Circuit, units: dict[Any, Any]) -> None:
        """`units` maps pytket's qubits and bits to Qiskit's, and gains the expression in each scratch bit."""
        if circuit.has_implicit_wireswaps:
            circuit = circuit.copy()
            circuit.replace_implicit_wire_swaps()
        self._result.global_phase += radians(circuit.phase, self._parameters)
        for command in _with_conditions_before_overwrites(circuit.get_commands()):
            if command.op.type in _PREDICATES and is_scratch(output := _written(command)[0]):
                units[output] = self._predicate(command.op, [units.get(unit) for unit in command.args])
            elif any(unit not in units for unit in command.args):
                raise _unsupported(command.op)
            else:
                self._add(command.op, [units[unit] for unit in command.args])

    def _add(self, op: Any, args: list[Any]) -> None:
        result, kind = self._result, op.type
        if kind in QISKIT_NAMES:
            angles = [radians(angle, self._parameters) for angle in op.params]
            result.append(STANDARD_GATES[QISKIT_NAMES[kind]].base_class(*angles), args, copy=False)
        elif kind == OpType.Measure:
            result.measure(*args)
        elif kind == OpType.Reset:
            result.reset(*args)
        elif kind == OpType.Barrier:
            if qubits := [arg for arg in args if isinstance(arg, Qubit)]:
                result.barrier(qubits)
        elif kind == OpType.Phase:
            result.global_phase += radians(op.params[0], self._parameters)
        elif kind == OpType.CnX and len(args) > 1:
            result.append(MCXGate(len(args) - 1), args)
        elif kind == OpType.Conditional:
            with result.if_test(conditions.simplest(self._equals(args[: op.width], op.value))):
                self._add(op.op, args[op.width :])
        else:
            inner = _expanded(op, len(args))
            self.add_circuit(inner, dict(zip([*inner.qubits, *inner.bits], args, strict=True)))

    def _register(self, bits: Sequence[Any]) -> ClassicalRegister | None:
        return next((register for register in self._result.cregs if list(register) == list(bits)), None)

    def _equals(self, bits: Sequence[Any], value: int) -> Any:
        if len(bits) > 1 and (register := self._register(bits)) is not None:
            return expr.equal(register, value)
        return conditions.bits_equal(bits, value)

    def _predicate(self, op: Any, args: list[Any]) -> Any:
        if op.type == OpType.ClExpr:
            return _logic(op, op.expr.expr, {index: args[at] for index, at in op.expr.bit_posn.items()})
        bits = args[:-1]
        largest = 2 ** len(bits) - 1
        if op.lower > largest:
            return expr.lift(False)
        if op.lower == min(op.upper, largest):
            return self._equals(bits, op.lower)
        if (register := self._register(bits)) is None:
            raise _unsupported(op)
        at_least = expr.greater_equal(register, op.lower)
        return (
            at_least if op.upper >= largest else expr.logic_and(at_least, expr.less_equal(register, op.upper))
        )


def _logic(op: Any, term: Any, bits: Mapping[int, Any]) -> Any:
    if isinstance(term, int):
        return expr.lift(bool(term))
    if isinstance(term, ClBitVar) and bits[term.index] is not None:
        return expr.lift(bits[term.index])
    if getattr(term, "op", None) not in _BIT_OPERATORS:
        raise _unsupported(op)
    parts = [_logic(op, argument, bits) for argument in term.args]
    combine: Any = _BIT_OPERATORS[term.op]
    return combine(parts[0]) if term.op == ClOp.BitNot else reduce(combine, parts)


def _expanded(op: Any, width: int) -> Circuit:
    """A box's contents, or a gate that Qiskit lacks in gates that it has."""
    try:
        if hasattr(op, "get_circuit") and "Assertion" not in op.type.name:
            return op.get_circuit()
        if op.is_gate():
            circuit = Circuit(width).add_gate(op, list(range(width)))
            if op.type == OpType.TK1:
                first, middle, last = op.params
                return Circuit(1).Rz(last, 0).Rx(middle, 0).Rz(first, 0)
            AutoRebase({OpType.CX, OpType.TK1}).apply(circuit)
            if not circuit.n_gates_of_type(op.type):
                return circuit
    except RuntimeError:
        pass
    raise _unsupported(op)


def _unsupported(op: Any) -> InputError:
    return InputError(
        f"the pytket operation {op.type.name} is not supported. "
        "QuTuner takes gates, boxes, measurements, resets and conditions on measured bits."
    )


def _written(command: Any) -> list[Any]:
    op, args = command.op, command.args
    if op.type == OpType.ClExpr:
        return [args[position] for position in op.expr.output_posn]
    if op.type == OpType.RangePredicate:
        return args[-1:]
    while op.type == OpType.Conditional:
        op, args = op.op, args[op.width :]
    return args


def _with_conditions_before_overwrites(commands: list[Command]) -> list[Command]:
    """Qiskit reads a condition's bits when it branches, and pytket when it fills the scratch bit."""
    if not any(command.op.type in _PREDICATES for command in commands):
        return commands
    writers: defaultdict[Any, list[int]] = defaultdict(list)
    reads: list[
        set[tuple[Any, int]]
    ] = []  # Each unit that a command reads, with how many writes it had seen.
    for index, command in enumerate(commands):
        seen = {(unit, len(writers[unit])) for unit in command.args}
        written = _written(command)
        for unit in set(command.args).difference(written):
            if is_scratch(unit) and writers[unit]:
                seen |= {entry for entry in reads[writers[unit][-1]] if entry[0] != unit}
        reads.append(seen)
        for unit in written:
            writers[unit].append(index)
    order = TopologicalSorter[int]({index: [] for index in range(len(commands))})
    for index, seen in enumerate(reads):
        for unit, count in sorted(seen, key=str):
            if count:
                order.add(index, writers[unit][count - 1])
            if count < len(writers[unit]) and writers[unit][count] != index:
                order.add(writers[unit][count], index)
    try:
        return [commands[index] for index in order.static_order()]
    except CycleError:
        raise InputError(
            "a condition is kept across a new measurement of its bits, which is not supported."
        ) from None
