"""From a name, a file or a backend to a device."""

from qutuner.devices.device import Device

__all__ = ["Device"]
