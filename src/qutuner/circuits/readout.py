"""Measurements and resets by name: the standard ones, and a device's own, such as IBM's `measure_2`."""

from __future__ import annotations

from collections.abc import Iterable


def is_measurement(name: str) -> bool:
    return name == "measure" or name.startswith("measure_")


def is_reset(name: str) -> bool:
    """IBM's `measure_reset` is a measurement and then a reset, so it is both."""
    return name == "reset" or name.startswith(("reset_", "measure_reset"))


def is_readout(name: str) -> bool:
    return is_measurement(name) or is_reset(name)


def hides_phase(names: Iterable[str]) -> bool:
    """Whether a circuit with these instructions has no global phase that anything could show."""
    return any(map(is_readout, names))
