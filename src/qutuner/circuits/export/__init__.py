"""A circuit as OpenQASM text that keeps its angles and its global phase exactly."""

from qutuner.circuits.export.gates import Unwritable
from qutuner.circuits.export.version2 import qasm2_text
from qutuner.circuits.export.version3 import qasm3_text

__all__ = ["Unwritable", "qasm2_text", "qasm3_text"]
