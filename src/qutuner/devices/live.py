"""A device without its dead couplers."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

import rustworkx
from qiskit import QuantumCircuit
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


def needs_dead_coupler(circuit: QuantumCircuit, device: Device) -> bool:
    """Whether its gates join more qubits than the live couplers do. Only standard gates are counted."""
    if live_target(device) is device.target or circuit.num_qubits <= _largest_live_part(device):
        return False
    gates = (step for step in circuit.data if step.is_standard_gate())
    wires = ([circuit.find_bit(qubit).index for qubit in gate.qubits] for gate in gates)
    return _largest_part(pair for each in wires for pair in pairwise(each)) > _largest_live_part(device)


@lru_cache(maxsize=8)
def _largest_live_part(device: Device) -> int:
    live = live_target(device)
    if (coupling := live.build_coupling_map()) is None:
        return live.num_qubits
    return _largest_part(coupling.get_edges())


def _largest_part(pairs: Iterable[tuple[int, int]]) -> int:
    graph: rustworkx.PyGraph = rustworkx.PyGraph()
    graph.extend_from_edge_list(list(set(pairs)))
    return max(map(len, rustworkx.connected_components(graph)), default=1)
