"""Checks that a compiled circuit does what its source does, sharing no code with the passes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from qutuner.circuits.tolerance import TOLERANCE
from qutuner.verify.verdict import Check, Verification

if TYPE_CHECKING:
    from qutuner.verify.checker import check, expected_seconds

__all__ = ["TOLERANCE", "Check", "Verification", "check", "expected_seconds"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that reading a `Verification` does not load Qiskit.
    if name not in ("check", "expected_seconds"):
        raise AttributeError(f"module 'qutuner.verify' has no attribute {name!r}")
    return getattr(import_module("qutuner.verify.checker"), name)
