"""What a circuit is compiled for when there is no device."""

from __future__ import annotations

from functools import cache

from qiskit.circuit import BreakLoopOp, ContinueLoopOp, get_control_flow_name_mapping
from qiskit.transpiler import Target

from qutuner.devices.device import Device


@cache
def logical_device() -> Device:
    """`cx` and `u` on any number of qubits, all coupled, with every instruction that is not a gate."""
    target = Target.from_configuration(["cx", "u", "measure", "reset", "delay"])
    flows = {**get_control_flow_name_mapping(), "break_loop": BreakLoopOp, "continue_loop": ContinueLoopOp}
    for name, kind in flows.items():
        target.add_instruction(kind, name=name)
    return Device("no device", target, "no device", is_logical=True)
