"""A device without its dead couplers."""

from __future__ import annotations

from functools import lru_cache

from qiskit.transpiler import Target

from qutuner.devices import Device

DEAD_COUPLER = "it uses a dead coupler"


@lru_cache(maxsize=8)
def live_target(device: Device) -> Target:
    """The target with no gate on a coupler whose error is 1."""
    target = device.target
    broken = {
        (name, qubits)
        for name, calibrations in target.items()
        for qubits, calibration in calibrations.items()
        if qubits and len(qubits) == 2 and calibration and (calibration.error or 0) >= 1
    }
    if not broken:
        return target
    # A gate that still works the other way round can be turned.
    dead = {
        frozenset(on) for name, on in broken if on[::-1] not in target[name] or (name, on[::-1]) in broken
    }
    live = Target(num_qubits=target.num_qubits, dt=target.dt, qubit_properties=target.qubit_properties)
    for name, calibrations in target.items():
        operation = target.operation_from_name(name)
        if isinstance(operation, type):
            live.add_instruction(operation, name=name)
        else:
            working = {
                on: values
                for on, values in calibrations.items()
                if frozenset(on or ()) not in dead and (name, on) not in broken
            }
            live.add_instruction(operation, working, name=name)
    return live


@lru_cache(maxsize=8)
def is_dead_one_way(device: Device) -> bool:
    """Whether some gate works on a coupler in one direction, and is dead in the other."""
    live = live_target(device)
    pairs = ((name, on) for name, calibrations in live.items() for on in calibrations if on and len(on) == 2)
    return any(on[::-1] in device.target[name] and on[::-1] not in live[name] for name, on in pairs)
