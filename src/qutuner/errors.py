"""The one exception that callers are expected to handle, and the category of our warnings."""

import warnings
from collections.abc import Iterable
from inspect import currentframe
from traceback import walk_stack
from types import FrameType


class InputError(ValueError):
    """A circuit, device, recipe, bundle or option that QuTuner cannot use. The message says why."""


class QuTunerWarning(UserWarning):
    """Something about a result that its user should know. `result.warnings` has the same text."""


def warn(messages: Iterable[str]) -> None:
    """Each warning names the caller's line, since Python shows a text only once for each line."""
    level = next(n for n, (frame, _) in enumerate(walk_stack(currentframe()), 1) if not _is_ours(frame))
    for message in messages:
        warnings.warn(message, QuTunerWarning, stacklevel=level)


def _is_ours(frame: FrameType) -> bool:
    """Qiskit's frames count too, since a pass manager runs our pass through them."""
    return frame.f_globals.get("__name__", "").startswith(("qutuner.", "qiskit."))
