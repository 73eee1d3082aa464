"""Names, scopes and expressions, and the budget that bounds how much of a program is unrolled."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from openqasm3 import ast
from qiskit.circuit import ParameterExpression

from qutuner.circuits import limits
from qutuner.circuits.program_text import ProgramText
from qutuner.circuits.qasm3 import values
from qutuner.circuits.qasm3.values import ProgramError


@dataclass
class Variable:
    value: Any
    kind: ast.QASMNode | None = None  # The type of a variable that may be assigned to.
    width: int | None = None
    branch: int = 0  # How many run-time branches enclosed its declaration.
    measurements: int | None = None  # For a copy of measured bits: how many measurements preceded it.


class Evaluator:
    def __init__(self, program: ProgramText) -> None:
        self.program = program
        self.scope = ChainMap({}, {name: Variable(value) for name, value in values.CONSTANTS.items()})
        self.warnings: dict[str, str] = {}  # Text to the place where it first applied.
        self.line = 1
        self.spent = 0
        self.measurements = 0
        self.angle_inputs: set[ParameterExpression] = set()
        self._depth = 0

    @property
    def place(self) -> str:
        return self.program.place(self.line)

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings[text] = self.place

    def spend(self, operations: int) -> None:
        self.spent += operations
        if self.spent > limits.MAX_OPERATIONS:
            limits.require_operations(self.place, self.spent)

    @contextmanager
    def inner_scope(self, names: dict[str, Variable], *, sees_locals: bool = True) -> Iterator[None]:
        outer = self.scope
        self._depth += 1
        if self._depth > limits.MAX_NESTING:
            limits.require_nesting(self.place, self._depth)
        self.scope = outer.new_child(names) if sees_locals else ChainMap(names, *outer.maps[-2:])
        try:
            yield
        finally:
            self.scope = outer
            self._depth -= 1

    def declare(self, name: str, variable: Variable) -> None:
        if name in self.scope.maps[0]:
            raise ProgramError(f"'{name}' is declared twice")
        self.scope[name] = variable

    def variable(self, name: str) -> Variable:
        try:
            return self.scope[name]
        except KeyError:
            raise ProgramError(f"'{name}' is not declared") from None

    def width(self, kind: ast.QASMNode) -> int | None:
        size = getattr(getattr(kind, "base_type", kind), "size", None)  # For an array, that of an element.
        if size is None:
            return None
        if not 0 <= (width := values.integer(self.value(size))) <= limits.MAX_CLBITS:
            raise ProgramError(f"a size must be from 0 to {limits.MAX_CLBITS:,}, which is the limit")
        return width

    def angles(self, nodes: list[ast.Expression]) -> list[Any]:
        return [values.angle(self.value(node)) for node in nodes]

    def converted(self, value: Any, kind: ast.QASMNode | None, width: int | None) -> Any:
        is_free = isinstance(value, ParameterExpression) and value not in self.angle_inputs
        if is_free and isinstance(kind, ast.AngleType):
            raise ProgramError(
                "an angle that is computed from an input cannot be wrapped or rounded. Declare it as a float"
            )
        return values.converted(value, kind, width)

    def copy_in(self, node: Any) -> str | None:
        """The name of a copy of measured bits, if this target or alias is made from one."""
        match node:
            case ast.Identifier():
                return None if self.variable(node.name).measurements is None else node.name
            case ast.IndexedIdentifier():
                return self.copy_in(node.name)
            case ast.IndexExpression():
                return self.copy_in(node.collection)
            case ast.Concatenation():
                return self.copy_in(node.lhs) or self.copy_in(node.rhs)
        return None

    def target(self, node: Any) -> Any:
        """The bits to measure into. A copy shares its original's, which must not change with it."""
        if name := self.copy_in(node):
            raise ProgramError(
                f"'{name}' is a copy of other bits, as an argument is, and measuring into a copy is not "
                "supported. Measure into a newly declared bit, which a subroutine can return"
            )
        return self.value(node)

    def value(self, node: Any) -> Any:
        match node:
            case ast.IntegerLiteral() | ast.FloatLiteral() | ast.BooleanLiteral():
                return node.value
            case ast.Identifier():
                return self._read(node.name)
            case ast.IndexedIdentifier():
                return self._indexed(self._read(node.name.name), node.indices)
            case ast.IndexExpression():
                return self._indexed(self.value(node.collection), [node.index])
            case ast.BinaryExpression():
                return self.binary(node.op.name, self.value(node.lhs), self.value(node.rhs))
            case ast.UnaryExpression():
                return values.unary(node.op.name, self.value(node.expression))
            case ast.BitstringLiteral():
                return values.BitString.of(node.value, node.width)
            case ast.DurationLiteral():
                return node
            case ast.Cast():
                return self.converted(self.value(node.argument), node.type, self.width(node.type))
            case ast.FunctionCall():
                return self.call(node)
            case ast.SizeOf(index=None):
                return len(self.value(node.target))
            case ast.ArrayLiteral() | ast.DiscreteSet():
                return [self.value(item) for item in node.values]
            case ast.Concatenation():
                parts = [self.value(node.lhs), self.value(node.rhs)]
                joined = [item for part in parts for item in (part if hasattr(part, "__len__") else [part])]
                self.spend(len(joined))
                return joined
            case ast.RangeDefinition():
                start, stop, step = (
                    None if part is None else values.integer(self.value(part))
                    for part in (node.start, node.end, node.step)
                )
                return slice(start, stop, 1 if step is None else step)
        raise unsupported(node)

    def call(self, node: ast.FunctionCall) -> Any:
        return values.call(node.name.name, [self.value(argument) for argument in node.arguments])

    def binary(self, symbol: str, left: Any, right: Any) -> Any:
        if symbol == "/" and self.program.version == 3 and isinstance(left, int) and isinstance(right, int):
            return values.quotient(left, right)
        return values.binary(symbol, left, right)

    def _read(self, name: str) -> Any:
        variable = self.variable(name)
        if variable.measurements not in (None, self.measurements):
            raise ProgramError(f"'{name}' keeps bits across a later measurement, which is not supported")
        if variable.value is None:
            raise ProgramError(f"'{name}' is read before it has a value")
        return variable.value

    def _indexed(self, collection: Any, indices: list[Any]) -> Any:
        for group in indices:
            for index in group if isinstance(group, list) else [group]:
                collection = values.element(collection, self.value(index))
        return collection


def unsupported(node: ast.QASMNode) -> ProgramError:
    words = "".join(f" {letter.lower()}" if letter.isupper() else letter for letter in type(node).__name__)
    return ProgramError(f"this{words} is not supported")
