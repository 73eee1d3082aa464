"""A device without its dead couplers."""

from __future__ import annotations

from functools import lru_cache

from qiskit.transpiler import Target

from qutuner.devices import Device


@lru_cache(maxsize=8)
def live_target(device: Device) -> tuple[Target, int]:
    """The target with no gate on a coupler whose error is 1, and the size of its largest connected part."""
    target = device.target
    dead = {
        frozenset(qubits)
        for calibrations in target.values()
        for qubits, calibration in calibrations.items()
        if qubits and len(qubits) == 2 and calibration and (calibration.error or 0) >= 1
    }
    if not dead:
        return target, target.num_qubits
    live = Target(num_qubits=target.num_qubits, dt=target.dt, qubit_properties=target.qubit_properties)
    for name, calibrations in target.items():
        operation = target.operation_from_name(name)
        if isinstance(operation, type):
            live.add_instruction(operation, name=name)
        else:
            working = {on: values for on, values in calibrations.items() if frozenset(on or ()) not in dead}
            live.add_instruction(operation, working, name=name)
    return live, len(live.build_coupling_map().largest_connected_component())


def target_for(device: Device, width: int, initial_layout: tuple[int, ...] | None) -> Target:
    """The target to route on: without dead couplers, unless the circuit cannot do without them."""
    live, room = live_target(device)
    if live is device.target or width > room:
        return device.target
    if initial_layout and not set(initial_layout) <= set(
        live.build_coupling_map().largest_connected_component()
    ):
        return device.target
    return live
