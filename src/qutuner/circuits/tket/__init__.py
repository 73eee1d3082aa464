"""Between pytket circuits and Qiskit's, keeping symbols, conditions, permutations and the order of bits."""

from qutuner.circuits.tket.into_qiskit import from_tket
from qutuner.circuits.tket.into_tket import to_tket

__all__ = ["from_tket", "to_tket"]
