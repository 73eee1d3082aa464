"""The one exception that callers are expected to handle."""


class InputError(ValueError):
    """A circuit, device, recipe, bundle or option that QuTuner cannot use. The message says why."""
