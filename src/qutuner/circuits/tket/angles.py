"""Angles: half-turns and SymPy's symbols in pytket, radians and parameters in Qiskit."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from functools import reduce
from math import pi
from typing import Any

import sympy
from qiskit.circuit import Parameter, ParameterExpression
from qiskit.transpiler import TranspilerError

from qutuner.errors import InputError

_FUNCTIONS = {
    **{name: name for name in ("sin", "cos", "tan", "exp", "log", "sign")},
    **{"asin": "arcsin", "acos": "arccos", "atan": "arctan", "Abs": "abs"},
}


def radians(half_turns: Any, parameters: Mapping[str, Parameter]) -> float | ParameterExpression:
    """With each of the user's symbols as the parameter of that name."""
    return pi * (half_turns if isinstance(half_turns, float) else _from_sympy(half_turns, parameters))


def half_turns(angle: float | ParameterExpression, symbols: Mapping[str, sympy.Symbol]) -> Any:
    if not isinstance(angle, ParameterExpression) or not angle.parameters:
        return float(angle) / pi
    expression = sympy.sympify((angle / pi).sympify())
    return expression.xreplace({symbol: symbols[symbol.name] for symbol in expression.free_symbols})


def _from_sympy(expression: Any, parameters: Mapping[str, Parameter]) -> Any:
    expression = sympy.sympify(expression)
    if not expression.free_symbols:
        return float(expression)
    if expression.is_Symbol:
        return parameters[expression.name]
    parts = [_from_sympy(part, parameters) for part in expression.args]
    if expression.is_Add or expression.is_Mul:
        return reduce(operator.add if expression.is_Add else operator.mul, parts)
    if expression.is_Pow:
        return parts[0] ** parts[1]
    if (method := _FUNCTIONS.get(type(expression).__name__)) is None:
        raise InputError(f"the angle {expression} uses a function that Qiskit's parameters lack.")
    return getattr(parts[0], method)()


class Symbols:
    """For a round trip. Each stands for a parameter, or a whole expression that is not linear, in half-turns.

    pytket is only left to add and scale them, so whatever it returns is linear.
    """

    def __init__(self) -> None:
        self._symbols: dict[ParameterExpression, sympy.Symbol] = {}
        self._meanings: dict[sympy.Symbol, ParameterExpression] = {}

    def half_turns(self, angle: Any, *, verbatim: bool = False) -> Any:
        """Under `verbatim`, the angle comes back exactly as it is written."""
        if not isinstance(angle, ParameterExpression) or not angle.parameters:
            return float(angle) / pi
        slopes = None if verbatim else _slopes(angle)
        if slopes is None:
            return self._symbol(angle)
        offset = float(angle.bind(dict.fromkeys(slopes, 0.0))) / pi
        return sympy.Add(offset, *(slope * self._symbol(free) for free, slope in slopes.items()))

    def radians(self, half_turns: Any) -> Any:
        if isinstance(half_turns, float):
            return half_turns * pi
        parts = []
        for term, factor in sympy.expand(half_turns).as_coefficients_dict().items():
            if not term.free_symbols:
                parts.append(float(term * factor) * pi)
            elif term in self._meanings:
                parts.append(
                    self._meanings[term] if float(factor) == 1 else float(factor) * self._meanings[term]
                )
            else:
                raise TranspilerError(f"pytket turned a free angle into {half_turns}, which is not linear")
        return sum(parts[1:], start=parts[0])

    def _symbol(self, meaning: ParameterExpression) -> sympy.Symbol:
        if meaning not in self._symbols:
            self._symbols[meaning] = symbol = sympy.Symbol(f"angle{len(self._symbols)}")
            self._meanings[symbol] = meaning
        return self._symbols[meaning]


def _slopes(angle: ParameterExpression) -> dict[Any, float] | None:
    """The factor of each parameter, or None if the angle is not linear."""
    try:
        return {free: float(angle.gradient(free)) for free in sorted(angle.parameters, key=lambda p: p.name)}
    except (TypeError, RuntimeError):  # A slope that depends on a parameter, or a function with no slope.
        return None
