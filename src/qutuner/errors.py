"""The one exception that callers are expected to handle, and the category of our warnings."""


class InputError(ValueError):
    """A circuit, device, recipe, bundle or option that QuTuner cannot use. The message says why."""


class QuTunerWarning(UserWarning):
    """Something about a result that its user should know. `result.warnings` has the same text."""
