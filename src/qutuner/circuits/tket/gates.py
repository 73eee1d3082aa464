"""The gates that both libraries have, and their angles: half-turns in pytket, radians in Qiskit."""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping
from functools import reduce
from typing import Any

import sympy
from pytket import Bit, Circuit, OpType
from pytket.unit_id import UnitID
from qiskit.circuit import Parameter, ParameterExpression

from qutuner.errors import InputError

# Each pair has the same matrix, global phase included.
QISKIT_NAMES = {
    getattr(OpType, tket): qiskit
    for tket, qiskit in {
        **{name: name.lower() for name in ("X", "Y", "Z", "H", "S", "Sdg", "T", "Tdg", "SX", "SXdg")},
        **{name: name.lower() for name in ("Rx", "Ry", "Rz", "U2", "CRx", "CRy", "CRz", "CU3", "CS", "CSdg")},
        **{name: name.lower() for name in ("CX", "CY", "CZ", "CH", "CSX", "ECR", "SWAP", "CCX", "CSWAP")},
        "noop": "id",
        "U1": "p",
        "U3": "u",
        "CU1": "cp",
        "PhasedX": "r",
        "XXPhase": "rxx",
        "YYPhase": "ryy",
        "ZZPhase": "rzz",
        "ISWAPMax": "iswap",
    }.items()
}
TKET_TYPES = {name: kind for kind, name in QISKIT_NAMES.items()} | {
    "u1": OpType.U1,
    "u3": OpType.U3,
    "cu1": OpType.CU1,
}

_SCRATCH_PREFIX = "tk_SCRATCH_BIT"
_FUNCTIONS = {
    **{name: name for name in ("sin", "cos", "tan", "exp", "log", "sign")},
    **{"asin": "arcsin", "acos": "arccos", "atan": "arctan", "Abs": "abs"},
}


def is_scratch(bit: UnitID) -> bool:
    """Whether pytket made the bit to hold a condition."""
    return bit.reg_name.startswith(_SCRATCH_PREFIX)


def scratch_bit(circuit: Circuit, index: int) -> Bit:
    bit = Bit(_SCRATCH_PREFIX, index)
    circuit.add_bit(bit)
    return bit


def radians(half_turns: Any, parameters: Mapping[str, Parameter]) -> float | ParameterExpression:
    return math.pi * (half_turns if isinstance(half_turns, float) else _from_sympy(half_turns, parameters))


def half_turns(angle: float | ParameterExpression, symbols: Mapping[str, sympy.Symbol]) -> Any:
    if not isinstance(angle, ParameterExpression) or not angle.parameters:
        return float(angle) / math.pi
    expression = sympy.sympify((angle / math.pi).sympify())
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
