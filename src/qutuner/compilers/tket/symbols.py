"""Qiskit's free angles as pytket's symbols, and back."""

from __future__ import annotations

from math import pi
from typing import Any

import sympy
from qiskit.circuit import ParameterExpression
from qiskit.transpiler import TranspilerError


class Symbols:
    """Each symbol stands for a parameter, or for a whole expression that is not linear, in half-turns.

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
