"""From a name, a file or a backend to a device, and whether a circuit fits it."""

from qutuner.devices.device import Device
from qutuner.devices.fit import has_errors, misfit, require_room
from qutuner.devices.load import device_by_name, device_from_description, device_names, load_device

__all__ = [
    "Device",
    "device_by_name",
    "device_from_description",
    "device_names",
    "has_errors",
    "load_device",
    "misfit",
    "require_room",
]
