"""What a compiled circuit costs on a device."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Cost:
    """Gate counts, depth, and the natural log of the estimated fidelity (0 with no error data)."""

    two_qubit: int
    one_qubit: int
    depth: int
    log_fidelity: float = 0.0
    uses_dead_coupler: bool = False
