"""Some of a device's qubits as a device of their own, so that no pass can reach the others."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

from qiskit.transpiler import Target

from qutuner.devices.device import Device, Region
from qutuner.devices.load import angle_bounds


@lru_cache(maxsize=16)
def region_of(device: Device, qubits: tuple[int, ...]) -> Device:
    """Its qubit `i` is the device's `qubits[i]`."""
    whole, place = device.target, {qubit: index for index, qubit in enumerate(qubits)}
    properties = whole.qubit_properties and [whole.qubit_properties[qubit] for qubit in qubits]
    target = Target(
        num_qubits=len(qubits), dt=whole.dt, qubit_properties=properties, **vars(whole.timing_constraints())
    )
    bounds = angle_bounds(whole)
    for name, calibrations in whole.items():
        operation = whole.operation_from_name(name)
        inside = {
            on and tuple(place[qubit] for qubit in on): values
            for on, values in calibrations.items()
            if place.keys() >= set(on or ())
        }
        if isinstance(operation, type):
            target.add_instruction(operation, name=name)
        elif inside:
            target.add_instruction(operation, inside, name=name, angle_bounds=bounds.get(name))
    return replace(
        device,
        name=f"the region of {device.name}",
        target=target,
        fingerprint=f"{device.fingerprint} on {qubits}",
        ibm_description=None,
        region=Region(qubits, device.name, whole),
    )
