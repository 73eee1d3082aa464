"""From a pytket circuit to a Qiskit one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from graphlib import CycleError, TopologicalSorter
from itertools import groupby
from math import pi
from typing import Any

from pytket import Circuit, OpType
from pytket.circuit import ClBitVar, ClOp, Command, Op
from pytket.passes import AutoRebase
from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister
from qiskit.circuit import Barrier, CircuitInstruction, Clbit, Measure, Parameter, Qubit, Reset
from qiskit.circuit.classical import expr
from qiskit.circuit.library import MCXGate

from qutuner.circuits import conditions
from qutuner.circuits.qiskit_internals import append_unchecked, standard_instruction
from qutuner.circuits.tket.angles import radians
from qutuner.circuits.tket.blocks import Branch, in_blocks
from qutuner.circuits.tket.gates import QISKIT_NAMES, is_scratch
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
    IntoQiskit(result, partial(radians, parameters=parameters)).write(_with_swaps(circuit), units)
    return result


def _add_units(circuit: QuantumCircuit, units: Sequence[Any], register: Any, loose: Any) -> None:
    for name, members in groupby(units, key=lambda unit: unit.reg_name):
        size = len(list(members))
        if any(name == existing.name for existing in circuit.qregs):
            circuit.add_bits([loose() for _ in range(size)])
        else:
            circuit.add_register(register(size, name))


class IntoQiskit:
    """Writes pytket's commands into `result`. `radians` converts an angle.

    `as_compiled` is for what pytket's passes left: a TK1 stays one gate, and a branch's phase, which they
    do not keep, is dropped. `held` gives the instruction that a barrier stands for, if any.
    """

    def __init__(
        self,
        result: QuantumCircuit,
        radians: Callable[[Any], Any],
        *,
        as_compiled: bool = False,
        held: Callable[[Op], CircuitInstruction | None] = lambda barrier: None,
    ) -> None:
        self._result = result
        self._radians = radians
        self._as_compiled = as_compiled
        self._held = held

    def write(self, circuit: Circuit, units: dict[Any, Any]) -> None:
        """`units` maps pytket's qubits and bits to Qiskit's. Implicit swaps are left to the caller."""
        whole = Branch(None, expr.lift(True))
        self._add_circuit(circuit, units, whole)
        plain = not any(isinstance(step, Branch) for step in whole.steps)
        for step in whole.steps if plain else in_blocks(whole.steps, self._result):
            append_unchecked(self._result, step)
        self._result.global_phase += whole.phase

    def _add_circuit(self, circuit: Circuit, units: dict[Any, Any], out: Branch) -> None:
        """`units` gains the expression in each scratch bit."""
        out.phase += self._radians(circuit.phase)
        commands = circuit.get_commands()
        if any(map(circuit.n_gates_of_type, _PREDICATES)):
            commands = _with_conditions_before_overwrites(commands)
        for command in commands:
            op, args = command.op, [units.get(unit) for unit in command.args]
            kind = op.type
            if kind in _PREDICATES and is_scratch(output := _written(command)[0]):
                units[output] = self._predicate(op, args)
            elif kind != OpType.Barrier and any(arg is None for arg in args):
                raise _unsupported(op)
            else:
                self._add(op, kind, args, out)

    def _add(self, op: Any, kind: OpType, args: list[Any], out: Branch) -> None:
        if name := QISKIT_NAMES.get(kind):
            out.steps.append(standard_instruction(name, args, [*map(self._radians, op.params)]))
        elif kind == OpType.TK1 and self._as_compiled:
            last, middle, first = map(self._radians, op.params)
            out.steps.append(standard_instruction("u", args, [middle, last - pi / 2, first + pi / 2]))
            out.phase -= (last + first) / 2
        elif kind == OpType.Measure:
            out.steps.append(CircuitInstruction(Measure(), args[:1], args[1:]))
        elif kind == OpType.Reset:
            out.steps.append(CircuitInstruction(Reset(), args))
        elif kind == OpType.Barrier:
            qubits = [arg for arg in args if isinstance(arg, Qubit)]
            if (step := self._held(op)) is not None:
                out.steps.append(step.replace(qubits=qubits))
            elif qubits:
                out.steps.append(CircuitInstruction(Barrier(len(qubits)), qubits))
        elif kind == OpType.Phase:
            out.phase += self._radians(op.params[0])
        elif kind == OpType.CnX and len(args) > 1:
            out.steps.append(CircuitInstruction(MCXGate(len(args) - 1), args))
        elif kind == OpType.Conditional:
            self._add_branch(op, args, out)
        else:
            inner = _with_swaps(_expanded(op, len(args)))
            self._add_circuit(inner, dict(zip([*inner.qubits, *inner.bits], args, strict=True)), out)

    def _add_branch(self, op: Any, args: list[Any], out: Branch) -> None:
        tested = args[: op.width]
        # An expression has no hash, so a branch on one is joined to no other.
        key = (*tested, op.value) if all(isinstance(bit, Clbit) for bit in tested) else object()
        branch = Branch(key, self._equals(tested, op.value))
        self._add(op.op, op.op.type, args[op.width :], branch)
        if self._as_compiled:
            branch.phase = 0.0
        if branch.steps or branch.phase != 0:
            out.steps.append(branch)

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


def _with_swaps(circuit: Circuit) -> Circuit:
    if circuit.has_implicit_wireswaps:
        circuit = circuit.copy()
        circuit.replace_implicit_wire_swaps()
    return circuit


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
    writers: defaultdict[Any, list[int]] = defaultdict(list)
    # Each unit that a command reads, with how many writes it had seen.
    reads: list[set[tuple[Any, int]]] = []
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
