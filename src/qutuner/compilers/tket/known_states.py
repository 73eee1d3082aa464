"""The rule of pytket's `SimplifyInitial`, within the contract.

pytket's own pass carries what it knows across barriers, removes resets and drops the global phase.
"""

from __future__ import annotations

from math import pi

import numpy as np
from pytket import Circuit, OpType, Qubit
from pytket.circuit import Command

from qutuner.compilers.tket.tools import add_command, rebuilt

_ZERO = 1e-12  # The most amplitude that a dropped gate may leave in other basis states.
_WIDEST = 6


def follow_known_states(circuit: Circuit) -> Circuit:
    """From |0...0>, replaces the gates that take one basis state to another by at most one X a qubit."""
    known = dict.fromkeys(circuit.qubits, 0)
    owed: set[Qubit] = set()  # Qubits whose wire is still an X away from their known state.

    def add(out: Circuit, command: Command) -> None:
        qubits, kind = command.qubits, command.op.type
        if (image := _image(command, known)) is not None:
            values, half_turns = image
            out.add_phase(half_turns)
            owed.symmetric_difference_update(q for q, value in values.items() if known[q] != value)
            known.update(values)
            return
        settle(out, qubits)
        add_command(out, command, {})
        if kind == OpType.Reset:
            known[qubits[0]] = 0
        elif kind != OpType.Measure:
            for qubit in qubits:
                known.pop(qubit, None)

    def settle(out: Circuit, qubits: list[Qubit]) -> None:
        for qubit in qubits:
            if qubit in owed:
                owed.remove(qubit)
                out.X(qubit)

    out = rebuilt(circuit, add)
    # Gates added from here on name a wire by the qubit that leaves on it.
    leaving = circuit.implicit_qubit_permutation()
    for wire in sorted(owed):
        out.X(leaving[wire])
    return out


def _image(command: Command, known: dict[Qubit, int]) -> tuple[dict[Qubit, int], float] | None:
    """The basis state and the phase that a gate makes of known qubits, if that is all it makes."""
    op, qubits = command.op, command.qubits
    if not 0 < len(qubits) <= _WIDEST or any(qubit not in known for qubit in qubits):
        return None
    if not op.is_gate() or op.type in (OpType.Measure, OpType.Reset, OpType.Collapse) or op.free_symbols():
        return None
    shape = (2,) * len(qubits)
    column = op.get_unitary()[:, np.ravel_multi_index([known[qubit] for qubit in qubits], shape)]
    reached = np.flatnonzero(abs(column) > _ZERO)
    if len(reached) > 1:
        return None
    values = map(int, np.unravel_index(reached[0], shape))
    return dict(zip(qubits, values, strict=True)), float(np.angle(column[reached[0]])) / pi
