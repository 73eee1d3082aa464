"""Makes right angles exact before pytket squashes them.

An angle that is 1e-10 off a right angle, as in a file of ten digits, can send pytket's squashing down the
branch for a degenerate rotation. It then loses a neighbouring angle of up to 0.2.
"""

from __future__ import annotations

from math import pi, remainder

from pytket import Circuit
from pytket.circuit import Command, Conditional, Op

from qutuner.compilers.tket.tools import add_command, rebuilt, unconditional

_NOISE, _HARMFUL = 1e-12, 3e-7  # Half-turns from a right angle. Between these, an angle is snapped.


def snapped(circuit: Circuit) -> tuple[Circuit, float]:
    """The circuit with such angles made exact, and a bound on how far that moves it."""
    distance = pi * sum(abs(_excess(turns)) for c in circuit.get_commands() for turns in _angles(c.op))
    return rebuilt(circuit, _add_snapped) if distance else circuit, distance


def _angles(op: Op) -> list:
    return inner.params if (inner := unconditional(op)).is_gate() else []


def _excess(turns: object) -> float:
    excess = remainder(turns, 0.5) if isinstance(turns, float) else 0.0
    return excess if _NOISE < abs(excess) < _HARMFUL else 0.0


def _snapped_op(op: Op) -> Op:
    if isinstance(op, Conditional):
        return Conditional(_snapped_op(op.op), op.width, op.value)
    return Op.create(op.type, [turns - _excess(turns) for turns in op.params])


def _add_snapped(out: Circuit, command: Command) -> None:
    op = command.op
    if not any(map(_excess, _angles(op))):
        add_command(out, command, {})
    elif isinstance(op, Conditional):
        out.add_gate(_snapped_op(op), command.args)
    else:  # Some gates take any number of qubits.
        out.add_gate(op.type, [turns - _excess(turns) for turns in op.params], command.args)
