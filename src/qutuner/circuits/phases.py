"""Where a file's gates differ from Qiskit's by a phase, which a control or a power makes visible."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from qiskit import QiskitError
from qiskit.circuit import Instruction
from qiskit.quantum_info import Operator

from qutuner.circuits.vocabulary import KNOWN_GATES

PHASE_TOLERANCE = 1e-9


def specified_phase(name: str, angles: Sequence[Any]) -> Any:
    """The phase by which OpenQASM 3's gate exceeds Qiskit's. Only `U` and two of stdgates.inc have one."""
    if name == "U":
        return angles[0] / 2
    if name in ("u2", "u3"):
        return -(angles[-2] + angles[-1]) / 2
    return 0.0


def phase_from_namesake(gate: Instruction) -> float | None:
    """The phase by which a definition exceeds Qiskit's gate of its name, or None if they differ by more."""
    known = KNOWN_GATES[gate.name]
    try:
        if "barrier" in gate.definition.count_ops():
            return None
        own, namesake = Operator(gate.definition).data, Operator(known.constructor(*gate.params)).data
    except (QiskitError, TypeError, ValueError, ArithmeticError):  # It may have no value at these angles.
        return None
    phase = float(np.angle(np.vdot(namesake, own)))
    if not np.allclose(own, np.exp(1j * phase) * namesake, rtol=0, atol=PHASE_TOLERANCE):
        return None
    return phase if abs(phase) > 1e-12 else 0.0
