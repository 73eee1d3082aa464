"""QuTuner finds the compiler passes that make a quantum circuit cheapest, and checks the result."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from qutuner.errors import InputError, QuTunerWarning

if TYPE_CHECKING:
    from qutuner.batch.progress import BatchProgress
    from qutuner.batch.tuning import tune_batch
    from qutuner.pass_managers import pass_manager
    from qutuner.recipe import Recipe
    from qutuner.result import Progress, Result
    from qutuner.tuner import tune
    from qutuner.verify import Verification

__all__ = [
    "BatchProgress",
    "InputError",
    "Progress",
    "QuTunerWarning",
    "Recipe",
    "Result",
    "Verification",
    "pass_manager",
    "tune",
    "tune_batch",
]

# Loaded on first use, so that the command line and the service client start without Qiskit or torch.
_HOMES = {
    "BatchProgress": "batch.progress",
    "Progress": "result",
    "Recipe": "recipe",
    "Result": "result",
    "Verification": "verify",
    "pass_manager": "pass_managers",
    "tune": "tuner",
    "tune_batch": "batch.tuning",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'qutuner' has no attribute {name!r}")
    return getattr(import_module(f"qutuner.{_HOMES[name]}"), name)
