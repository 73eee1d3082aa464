"""Conditions on measured bits, in the forms that Qiskit's control flow takes."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import Any

from qiskit.circuit import ClassicalRegister, Clbit
from qiskit.circuit.classical import expr


def bits_equal(bits: Sequence[Any], value: int) -> expr.Expr:
    """Whether the bits, least significant first, spell the value."""
    literals = (
        expr.lift(bit) if value >> place & 1 else expr.logic_not(bit) for place, bit in enumerate(bits)
    )
    return reduce(expr.logic_and, literals)


def simplest(test: Any) -> Any:
    """A `(bit, value)` or `(register, value)` pair where one will do, since more tools accept those."""
    if isinstance(bit := getattr(test, "var", test), Clbit):
        return bit, True
    if isinstance(test, expr.Unary) and isinstance(bit := getattr(test.operand, "var", None), Clbit):
        return bit, False
    if isinstance(test, expr.Binary) and test.op == expr.Binary.Op.EQUAL:
        register = getattr(test.left, "var", None)
        if isinstance(register, ClassicalRegister) and isinstance(test.right, expr.Value):
            return register, test.right.value
    return test
