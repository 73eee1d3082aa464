"""Keeps what Qiskit's passes round away within the call's one error budget."""

from qutuner.compilers.rounding.guard import WITHHELD, guarded

__all__ = ["WITHHELD", "guarded"]
