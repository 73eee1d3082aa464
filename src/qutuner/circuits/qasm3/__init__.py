"""OpenQASM 3, and the dialects of OpenQASM 2 that need its grammar.

The reference parser gives the syntax tree. Whatever is known before the circuit runs (constants, loops,
subroutines) is worked out here, and whatever depends on a measurement becomes Qiskit control flow.
"""

from qutuner.circuits.qasm3.interpreter import read_qasm3

__all__ = ["read_qasm3"]
