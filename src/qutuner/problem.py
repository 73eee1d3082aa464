"""One circuit to compile, with its device and what the caller allows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from qiskit import QuantumCircuit

from qutuner.circuits.tolerance import TOLERANCE
from qutuner.devices import Device


@dataclass(frozen=True)
class Problem:
    """One circuit to compile. Everything in it can be pickled."""

    circuit: QuantumCircuit
    device: Device
    from_zero: bool
    seed: int
    objective: str = "gates"
    initial_layout: tuple[int, ...] | None = None
    native: Any = None  # The caller's own pytket Circuit, where `circuit` was converted from one.
    measured_bits_only: bool = False  # Never set for a circuit that does not measure.
    rounded: float = 0.0  # What the error budget has already gone on, in a stage of `transpile`.
    tolerance: float = TOLERANCE
