"""The device that a circuit is compiled for."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from qiskit.transpiler import Target

from qutuner.circuits.vocabulary import STANDARD_GATES


@dataclass(frozen=True, eq=False)
class Region:
    """The qubits of a whole device that a smaller one stands for, in its order."""

    qubits: tuple[int, ...]
    whole_name: str
    whole: Target


@dataclass(frozen=True, eq=False)
class Device:
    """A target, with the stage plugins that its backend asks for. It can be pickled."""

    name: str
    target: Target
    fingerprint: str  # Equal for equal devices, so that workers receive each one once.
    translation_method: str | None = None
    scheduling_method: str | None = None
    ibm_description: tuple[Any, Any] | None = None  # Configuration and properties, for TKET's baseline.
    region: Region | None = None
    is_logical: bool = False  # No device at all, so each qubit starts and ends on its own wire.

    @cached_property
    def is_clifford_and_t(self) -> bool:
        gates = (
            gate for name, gate in STANDARD_GATES.items() if name in self.target and gate.num_qubits == 1
        )
        return "t" in self.target and not any(gate.params for gate in gates if gate.name != "delay")
