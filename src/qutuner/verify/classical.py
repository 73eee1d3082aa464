"""The classical side of a dynamic circuit: conditions and assignments, over numbered bits."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from qiskit.circuit import ClassicalRegister, Clbit
from qiskit.circuit.classical import expr, types

# A nested tuple such as ("EQUAL", 1, ("bits", 0, 1), ("value", 2)), which compares equal across circuits.
# An operator is followed by the width of its result and by its operands.
Formula = tuple[Any, ...]
Memory = Mapping[int | str, Any]  # Bits by number, variables by name. What is missing is 0.

_OPERATORS: dict[str, Callable[..., Any]] = {
    "BIT_NOT": operator.invert,
    "LOGIC_NOT": operator.not_,
    "NEGATE": operator.neg,
    "BIT_AND": operator.and_,
    "BIT_OR": operator.or_,
    "BIT_XOR": operator.xor,
    "LOGIC_AND": operator.and_,
    "LOGIC_OR": operator.or_,
    "EQUAL": operator.eq,
    "NOT_EQUAL": operator.ne,
    "LESS": operator.lt,
    "LESS_EQUAL": operator.le,
    "GREATER": operator.gt,
    "GREATER_EQUAL": operator.ge,
    "SHIFT_LEFT": operator.lshift,
    "SHIFT_RIGHT": operator.rshift,
    "ADD": operator.add,
    "SUB": operator.sub,
    "MUL": operator.mul,
    "INDEX": lambda value, index: value >> index & 1,
    "TO_BOOL": bool,
    "TO_UINT": int,
}


class Unsupported(Exception):
    """The circuit holds something that the checks cannot interpret."""


def formula_of(node: Any, bits: Mapping[Clbit, int]) -> Formula:
    """Translate a condition, a bit, a register or an expression."""
    if isinstance(node, tuple):
        return ("EQUAL", 1, formula_of(node[0], bits), ("value", int(node[1])))
    if isinstance(node, Clbit):
        return ("bits", bits[node])
    if isinstance(node, ClassicalRegister):
        return ("bits", *(bits[bit] for bit in node))
    if node.type.kind not in (types.Bool, types.Uint):
        raise Unsupported(f"a classical value of type {node.type}")
    if isinstance(node, expr.Var):
        return ("variable", node.name) if node.standalone else formula_of(node.var, bits)
    if isinstance(node, expr.Value):
        return ("value", node.value)
    width = node.type.width if node.type.kind is types.Uint else 1
    if isinstance(node, expr.Cast):
        name, operands = "TO_UINT" if node.type.kind is types.Uint else "TO_BOOL", [node.operand]
    elif isinstance(node, expr.Index):
        name, operands = "INDEX", [node.target, node.index]
    else:
        name = node.op.name
        operands = [node.operand] if isinstance(node, expr.Unary) else [node.left, node.right]
    if name not in _OPERATORS:
        raise Unsupported(f"the classical operator {name}")
    return (name, width, *(formula_of(operand, bits) for operand in operands))


def evaluate(formula: Formula, memory: Memory) -> int:
    match formula:
        case ("value", value):
            return int(value)
        case ("variable", name):
            return int(memory.get(name, 0))
        case ("bits", *bits):
            return sum(memory.get(bit, 0) << place for place, bit in enumerate(bits))
    name, width, *operands = formula
    return int(_OPERATORS[name](*(evaluate(operand, memory) for operand in operands))) % (1 << width)


def assigned(target: Formula, value: int, memory: Memory) -> Memory:
    match target:
        case ("variable", name):
            return {**memory, name: value}
        case ("bits", *bits):
            return {**memory, **{bit: value >> place & 1 for place, bit in enumerate(bits)}}
        case ("INDEX", _, whole, index):
            place = evaluate(index, memory)
            return assigned(whole, evaluate(whole, memory) & ~(1 << place) | value << place, memory)
    raise Unsupported("an assignment to a computed value")


def bits_in(formula: Formula) -> Iterator[int]:
    if formula[0] == "bits":
        yield from formula[1:]
    for operand in formula[2:]:
        if isinstance(operand, tuple):
            yield from bits_in(operand)


def has_variable(formula: Formula) -> bool:
    operands = (operand for operand in formula[2:] if isinstance(operand, tuple))
    return formula[0] == "variable" or any(map(has_variable, operands))
