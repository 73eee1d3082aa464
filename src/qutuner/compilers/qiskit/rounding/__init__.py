"""Keeps what Qiskit's passes round away within the call's one error budget."""

from qutuner.compilers.qiskit.rounding.guard import TOO_MUCH_ROUNDING, WITHHELD, guarded
from qutuner.compilers.qiskit.rounding.matrix_gates import matrix_rounding, with_exact_matrices

__all__ = ["TOO_MUCH_ROUNDING", "WITHHELD", "guarded", "matrix_rounding", "with_exact_matrices"]
