"""What two circuits are asked to have in common."""

from __future__ import annotations

from dataclasses import dataclass

from qutuner.circuits.tolerance import TOLERANCE


@dataclass(frozen=True)
class Claim:
    from_zero: bool  # Only on |0...0>, and not on every input.
    bits_only: bool  # Only the classical bits, and not the qubits beside them.
    phased: bool  # The global phase too. It has no meaning once a qubit is measured or reset.
    tolerance: float = TOLERANCE  # The largest infidelity that counts as the same.
    ends_at_barrier: bool = False  # The source does, so that its measurements hide the phases there.
