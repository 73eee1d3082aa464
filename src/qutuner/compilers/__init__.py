"""One interface over Qiskit and PyTKET: each gives a catalogue, a baseline and a way to run a recipe."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from qutuner.errors import InputError

if TYPE_CHECKING:
    from qutuner.compilers.interface import Compiler

__all__ = ["COMPILER_NAMES", "get_compiler"]

COMPILER_NAMES = ("qiskit", "pytket")


@cache
def get_compiler(name: str) -> Compiler:
    """The compiler of that name, imported on first use."""
    if name == "qiskit":
        from qutuner.compilers.qiskit.compiler import QiskitCompiler

        return QiskitCompiler()
    if name == "pytket":
        from qutuner.compilers.tket.compiler import TketCompiler

        return TketCompiler()
    raise InputError(f"there is no compiler {name!r}. Choose one of: {', '.join(COMPILER_NAMES)}.")
