"""The devices that the default models learn on: heavy-hex, square, line and all-to-all."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

from qutuner.devices import Device, device_by_name, device_from_description
from qutuner.devices.logical import logical_device


@dataclass(frozen=True)
class Machine:
    load: Callable[[], Device]
    qubits: int
    weight: float  # How often it is drawn.
    has_errors: bool = True


def _named(name: str, qubits: int, weight: float) -> Machine:
    return Machine(partial(device_by_name, name), qubits, weight)


def _described(qubits: int, coupling: Any, gates: list[str], weight: float) -> Machine:
    errors = {gates[0]: 0.004, gates[1]: 0.0003, "measure": 0.01}
    fields = {"qubits": qubits, "coupling": coupling, "gates": [*gates, "reset", "if_else"], "errors": errors}
    return Machine(cache(partial(device_from_description, fields)), qubits, weight)


MACHINES = {
    "fake_fez": _named("fake_fez", 150, 5.0),
    "fake_washington": _named("fake_washington", 120, 2.5),
    "fake_brisbane": _named("fake_brisbane", 120, 1.0),
    "fake_kolkata": _named("fake_kolkata", 27, 1.0),
    "fake_nighthawk": _named("fake_nighthawk", 120, 2.0),
    "fractional_grid": _named("fractional_grid", 25, 0.7),
    "square": _described(156, {"grid": [12, 13]}, ["cx", "sx", "rz", "x"], 1.0),
    "line": _described(150, "line", ["cz", "sx", "rz", "x"], 1.5),
    "ion_trap": _named("ion_trap", 32, 0.7),
    "all-to-all": _described(56, "all", ["cz", "sx", "rz", "x"], 1.5),
    "no device": Machine(logical_device, 150, 1.2, has_errors=False),
}
