"""The values of an OpenQASM 3 program: numbers, free parameters, bits, and expressions of measured bits."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from openqasm3 import ast
from qiskit.circuit import ClassicalRegister, Clbit, ParameterExpression, QuantumRegister, Qubit
from qiskit.circuit.classical import expr, types

from qutuner.circuits import conditions

CONSTANTS = {"pi": math.pi, "π": math.pi, "tau": math.tau, "τ": math.tau, "euler": math.e, "ℇ": math.e}

_MAX_INTEGER_BITS = 4096
_FLOAT_BITS = 52
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "**": operator.pow,
    "%": operator.mod,
}
# Each operator on known values, and on measured bits.
_LOGIC: dict[str, tuple[Callable[[Any, Any], Any], Callable[[Any, Any], Any]]] = {
    "==": (operator.eq, expr.equal),
    "!=": (operator.ne, expr.not_equal),
    "<": (operator.lt, expr.less),
    "<=": (operator.le, expr.less_equal),
    ">": (operator.gt, expr.greater),
    ">=": (operator.ge, expr.greater_equal),
    "&&": (lambda a, b: bool(a and b), expr.logic_and),
    "||": (lambda a, b: bool(a or b), expr.logic_or),
    "&": (operator.and_, expr.bit_and),
    "|": (operator.or_, expr.bit_or),
    "^": (operator.xor, expr.bit_xor),
    "<<": (operator.lshift, expr.shift_left),
    ">>": (operator.rshift, expr.shift_right),
}
_SYMBOLIC_FUNCTIONS = ("sin", "cos", "tan", "arcsin", "arccos", "arctan", "exp", "log")
_FUNCTION_SYNONYMS = {"asin": "arcsin", "acos": "arccos", "atan": "arctan", "ln": "log"}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name.replace("arc", "a")) for name in _SYMBOLIC_FUNCTIONS},
    "sqrt": lambda x: x**0.5 if isinstance(x, ParameterExpression) else math.sqrt(x),
    "abs": abs,
    "floor": lambda x: float(math.floor(x)),
    "ceiling": lambda x: float(math.ceil(x)),
    "mod": operator.mod,
    "popcount": lambda x: int(x).bit_count(),
    "sizeof": len,
}


class ProgramError(Exception):
    """What is wrong with the statement being run. The interpreter adds its place."""


class BitString(int):
    """A known `bit[n]` value, which can be indexed."""

    width: int

    @classmethod
    def of(cls, value: int, width: int) -> BitString:
        bits = cls(value % 2**width)
        bits.width = width
        return bits


class Truncated(int):
    """An integer that lost a remainder in a division. It can count or index, but is no real number."""

    division: str

    @classmethod
    def of(cls, value: int, division: str) -> Truncated:
        truncated = cls(value)
        truncated.division = division
        return truncated


class Angle(float):
    """A known `angle[n]` value: from 0 to below a full turn, in steps of a turn over 2**n."""

    width: int | None

    @classmethod
    def of(cls, value: float, width: int | None) -> Angle:
        if width is None or width > _FLOAT_BITS:
            wrapped, width = cls(value % math.tau % math.tau), None  # Once takes -1e-20 to a full turn.
        else:
            wrapped = cls(round(value / math.tau * 2**width) % 2**width * math.tau / 2**width)
        wrapped.width = width
        return wrapped


@dataclass(frozen=True)
class Signed:
    """Measured bits cast to an `int` of their own width, so that the top one is the sign."""

    bits: Any
    width: int


@dataclass(frozen=True)
class Widened:
    """Measured bits cast to a type with more of them, which Qiskit's expression does not show."""

    bits: Any


def is_measured(value: Any) -> bool:
    """Whether the value is known only when the circuit runs."""
    if isinstance(value, list):
        return bool(value) and isinstance(value[0], Clbit)
    return isinstance(value, Clbit | ClassicalRegister | expr.Expr | Signed | Widened)


def quotient(left: int, right: int) -> int:
    """OpenQASM 3's division of integers."""
    if left % right:
        return Truncated.of(left // right, f"{int(left)}/{int(right)}")
    return _derived(left // right, left, right)


def _derived(result: Any, *operands: Any) -> Any:
    """A lost remainder is remembered through arithmetic on integers, and refused in any other."""
    for operand in operands:
        if isinstance(operand, Truncated):
            if not isinstance(result, int):
                raise _cut(operand)
            return Truncated.of(result, operand.division)
    return result


def _cut(value: Truncated) -> ProgramError:
    return ProgramError(
        f"the integer division {value.division} loses its remainder in OpenQASM 3, which cuts a real number. "
        f"Write {value.division}.0 to keep it, or int({value.division}) to drop it"
    )


def binary(symbol: str, left: Any, right: Any) -> Any:
    if is_measured(left) or is_measured(right):
        return _measured_binary(symbol, left, right)
    allowed = int | float | ParameterExpression if symbol in _ARITHMETIC else int | float
    if not isinstance(left, allowed) or not isinstance(right, allowed):
        raise ProgramError(f"'{symbol}' needs numbers that are known before the circuit runs")
    if isinstance(left, int) and isinstance(right, int):
        bits = {
            "**": left.bit_length() * right,
            "<<": left.bit_length() + right,
            "*": (left * right).bit_length(),
        }
        if bits.get(symbol, 0) > _MAX_INTEGER_BITS:
            raise ProgramError("an integer is too large")
    result = (_ARITHMETIC.get(symbol) or _LOGIC[symbol][0])(left, right)
    if isinstance(left, Angle) or isinstance(right, Angle):
        return _as_angle(
            symbol, left, right, _derived(result, left, right) if symbol in _ARITHMETIC else result
        )
    if symbol in _ARITHMETIC and symbol != "%":  # A remainder shows that whole numbers were meant.
        return _derived(result, left, right)
    if symbol in ("<<", ">>") and isinstance(left, BitString) and left.width > 1:
        return BitString.of(result, left.width)
    if symbol in ("&", "|", "^") and (width := max(getattr(side, "width", 0) for side in (left, right))):
        return BitString.of(result, width) if 0 <= result < 2**width else result
    return result


def unary(symbol: str, value: Any) -> Any:
    if not is_measured(value):
        if symbol == "-":
            return Angle.of(-value, value.width) if isinstance(value, Angle) else _derived(-value, value)
        if symbol == "!" or isinstance(value, bool):
            return not value
        return BitString.of(~value, value.width) if isinstance(value, BitString) else ~value
    if symbol == "-":
        raise ProgramError("arithmetic on measured bits is not supported")
    if isinstance(value, Widened):
        if symbol == "~":
            raise _too_wide(symbol)
        value = value.bits
    if isinstance(value, Signed):
        inner = unary(symbol, value.bits)
        return inner if symbol == "!" else Signed(inner, value.width)
    return expr.logic_not(value) if symbol == "!" or _is_single_bit(value) else expr.bit_not(value)


def call(name: str, arguments: Sequence[Any]) -> Any:
    name = _FUNCTION_SYNONYMS.get(name, name)
    if name == "pow" and len(arguments) == 2:
        return binary("**", *arguments)
    if name not in _FUNCTIONS:
        raise ProgramError(f"function '{name}' is not defined")
    if name in _SYMBOLIC_FUNCTIONS and arguments and isinstance(arguments[0], ParameterExpression):
        return getattr(arguments[0], name)()
    result = _FUNCTIONS[name](*arguments)
    return result if name in ("floor", "mod", "popcount") else _derived(result, *arguments)


def converted(value: Any, kind: ast.QASMNode | None, width: int | None) -> Any:
    """The value as a variable of this type holds it."""
    if is_measured(value):
        return _measured_converted(value, kind, width)
    if isinstance(kind, ast.FloatType):
        return angle(value)
    if isinstance(kind, ast.BoolType):
        return bool(value)
    if isinstance(value, BitString if isinstance(kind, ast.AngleType) else Angle):
        raise ProgramError("a cast between an angle and bits or an integer is not supported. Use a float")
    if isinstance(kind, ast.AngleType):
        return value if isinstance(value, ParameterExpression) else Angle.of(angle(value), width)
    if isinstance(kind, ast.BitType):
        return BitString.of(int(value), width or 1)
    if isinstance(kind, ast.UintType):
        return BitString.of(int(value), width) if width else int(value)
    if isinstance(kind, ast.IntType):
        return (int(value) + 2 ** (width - 1)) % 2**width - 2 ** (width - 1) if width else int(value)
    if isinstance(kind, ast.ArrayType | ast.ArrayReferenceType) and isinstance(value, list):
        return [converted(item, kind if isinstance(item, list) else kind.base_type, width) for item in value]
    if isinstance(kind, ast.DurationType):
        return value
    raise ProgramError(
        f"values of type '{type(kind).__name__.removesuffix('Type').lower()}' are not supported"
    )


def angle(value: Any) -> float | ParameterExpression:
    if isinstance(value, Truncated):
        raise _cut(value)
    if isinstance(value, ParameterExpression):
        return value
    if not isinstance(value, int | float) or not math.isfinite(value):
        raise ProgramError("an angle must be a finite real number or an input")
    return float(value)


def integer(value: Any) -> int:
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if not isinstance(value, int):
        raise ProgramError("this needs a whole number that is known before the circuit runs")
    return value


def qubits(value: Any) -> list[Qubit]:
    found = list(value) if isinstance(value, list | QuantumRegister) else [value]
    if not found or not isinstance(found[0], Qubit):
        raise ProgramError("this needs a qubit or a register of qubits")
    return found


def clbits(value: Any) -> list[Clbit]:
    found = list(value) if isinstance(value, list | ClassicalRegister) else [value]
    if not found or not isinstance(found[0], Clbit):
        raise ProgramError("a measurement must be stored in a bit or a register of bits")
    return found


def element(collection: Any, index: Any) -> Any:
    """One element, or a list of them for a set or an inclusive `slice`."""
    if isinstance(collection, Signed | Widened):
        return element(collection.bits, index)
    if isinstance(collection, int):
        width = getattr(collection, "width", 64)
        picked = element([(collection >> place) & 1 for place in range(width)], index)
        if isinstance(picked, list):
            return BitString.of(sum(bit << place for place, bit in enumerate(picked)), len(picked))
        return BitString.of(picked, 1)
    if not isinstance(collection, list | QuantumRegister | ClassicalRegister):
        raise ProgramError("only registers and arrays can be indexed")
    size = len(collection)
    if isinstance(index, slice):
        first, last = (0, size - 1) if index.step > 0 else (size - 1, 0)
        ends = (first if index.start is None else index.start, last if index.stop is None else index.stop)
        start, stop = (end + size if end < 0 else end for end in ends)
        index = inclusive_range(start, stop, index.step)
    if isinstance(index, list | range):
        return [element(collection, place) for place in index]
    if not -size <= integer(index) < size:
        raise ProgramError(f"index {index} is out of range for a size of {size}")
    return collection[integer(index)]


def inclusive_range(start: int, stop: int, step: int) -> range:
    return range(start, stop + (1 if step > 0 else -1), step)


def condition(value: Any) -> Any:
    return conditions.simplest(value if _is_single_bit(value) else binary("!=", value, 0))


def _is_single_bit(value: Any) -> bool:
    return isinstance(value, Clbit) or (isinstance(value, expr.Expr) and value.type == types.Bool())


def _as_angle(symbol: str, left: Any, right: Any, result: Any) -> Any:
    """Angles wrap and divide as unsigned integers do. Mixed with a float, they are plain numbers."""
    if isinstance(left, Angle) and isinstance(right, Angle):
        if symbol in ("+", "-"):
            return Angle.of(result, left.width and right.width and max(left.width, right.width))
        return math.floor(round(result, 9)) if symbol == "/" else result
    own, other = (left, right) if isinstance(left, Angle) else (right, left)
    if symbol == "*" and isinstance(other, int):
        return Angle.of(result, own.width)
    if symbol == "/" and isinstance(right, int):
        if own.width:
            step = math.tau / 2**own.width
            result = round(own / step) // right * step
        return Angle.of(result, own.width)
    return result


def _measured_converted(value: Any, kind: ast.QASMNode | None, width: int | None) -> Any:
    if isinstance(kind, ast.BoolType):
        return value if _is_single_bit(value) else binary("!=", value, 0)
    if isinstance(value, Widened):
        return _measured_converted(value.bits, kind, width)
    if isinstance(value, Signed):
        if isinstance(kind, ast.IntType) and (width or value.width) >= value.width:
            return value
        if isinstance(kind, ast.UintType | ast.BitType) and width == value.width:
            return value.bits
    elif isinstance(kind, ast.IntType | ast.UintType | ast.BitType):
        size = (
            1 if _is_single_bit(value) else value.type.width if isinstance(value, expr.Expr) else len(value)
        )
        if width == size or (size == 1 and not width and isinstance(kind, ast.BitType)):
            return Signed(value, size) if isinstance(kind, ast.IntType) else value
        if (width or size) >= size:
            return Widened(value)
    raise ProgramError("this conversion of measured bits is not supported")


def _too_wide(symbol: str) -> ProgramError:
    return ProgramError(
        f"'{symbol}' on measured bits that are cast to a wider type is not supported. "
        "Apply it to the bits themselves"
    )


def _signed_binary(symbol: str, left: Any, right: Any) -> Any:
    signed, other = (left, right) if isinstance(left, Signed) else (right, left)
    if isinstance(other, int) and symbol in ("==", "!="):
        # Exporters write int[2](c) == 3 for the bits 11, so both 3 and -1 stand for them.
        if not -(2 ** (signed.width - 1)) <= other < 2**signed.width:
            return symbol == "!="
        return _measured_binary(symbol, signed.bits, other % 2**signed.width)
    if isinstance(other, int) and symbol == "&" and 0 <= other < 2**signed.width:
        return _measured_binary(symbol, signed.bits, other)
    raise ProgramError(
        f"'{symbol}' on measured bits that are cast to a signed int[{signed.width}] is not supported. "
        f"Cast them to uint[{signed.width}], or compare them with a number by == or !="
    )


def _measured_binary(symbol: str, left: Any, right: Any) -> Any:
    if symbol not in _LOGIC:
        raise ProgramError("arithmetic on measured bits is not supported")
    if isinstance(left, Widened) or isinstance(right, Widened):
        if symbol == "<<":
            raise _too_wide(symbol)
        result = binary(symbol, *(side.bits if isinstance(side, Widened) else side for side in (left, right)))
        return Widened(result) if symbol in ("&", "|", "^", ">>") else result
    if isinstance(left, Signed) or isinstance(right, Signed):
        return _signed_binary(symbol, left, right)
    if symbol in ("==", "!=") and isinstance(left, int):
        left, right = right, left
    if symbol in ("==", "!=") and isinstance(right, int):
        if isinstance(left, list | ClassicalRegister) and not 0 <= right < 2 ** len(left):
            return symbol == "!="
        if isinstance(left, list):
            same = conditions.bits_equal(left, right)
            return same if symbol == "==" else expr.logic_not(same)
        if _is_single_bit(left):
            if right not in (0, 1):
                return symbol == "!="
            return left if bool(right) == (symbol == "==") else expr.logic_not(left)
    if _is_single_bit(left) or _is_single_bit(right):
        left, right = (bool(side) if side in (0, 1) else side for side in (left, right))
    return _LOGIC[symbol][1](*(int(side) if isinstance(side, BitString) else side for side in (left, right)))
