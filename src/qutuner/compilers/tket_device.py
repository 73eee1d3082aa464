"""A device in pytket's terms: its architecture, its error rates, and the passes that reach its gates."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from statistics import fmean
from typing import Any

from pytket import OpType
from pytket import passes as tp
from pytket.architecture import Architecture
from pytket.circuit import Node
from pytket.transform import Transform
from qiskit.transpiler import CouplingMap

from qutuner.compilers.interface import PassContext
from qutuner.compilers.live_device import live_target
from qutuner.compilers.tket_gates import OP_TYPES
from qutuner.compilers.tket_tools import in_place, sequence
from qutuner.devices import Device


@lru_cache(maxsize=8)
def whole_architecture(device: Device) -> Architecture | None:
    """Every coupler, in the order in which pytket's own backend lists them. None if all pairs are coupled."""
    coupling = device.target.build_coupling_map()
    if coupling is None or not coupling.get_edges():
        return None
    listed = device.ibm_description and device.ibm_description[0].coupling_map
    return Architecture([(first, second) for first, second in listed or coupling.get_edges()])


@lru_cache(maxsize=8)
def _live_architecture(device: Device) -> Architecture:
    coupling = live_target(device)[0].build_coupling_map()
    kept = set(coupling.largest_connected_component())
    return Architecture([edge for edge in coupling.get_edges() if edge[0] in kept])


def architecture_for(context: PassContext, width: int, nodes: Iterable[int] = ()) -> Architecture | None:
    """The largest part of the device that working couplers join, if the circuit and `nodes` lie in it."""
    whole = whole_architecture(context.device)
    if whole is None:
        return None
    live = _live_architecture(context.device)
    room = {node.index[0] for node in live.nodes}
    return live if width <= len(room) and room >= {*nodes, *(context.initial_layout or ())} else whole


def coupling_map(architecture: Architecture, device: Device) -> CouplingMap:
    coupling = CouplingMap([(first.index[0], second.index[0]) for first, second in architecture.coupling])
    for wire in range(coupling.size(), device.target.num_qubits):
        coupling.add_physical_qubit(wire)
    return coupling


@lru_cache(maxsize=8)
def error_rates(device: Device) -> dict[str, Any]:
    """Mean errors of each qubit, coupler and readout, as `NoiseAwarePlacement` takes them."""
    gates: dict[tuple[int, ...], list[float]] = {}
    readout = {}
    for name, calibrations in device.target.items():
        for wires, calibration in calibrations.items():
            if not (wires and calibration and calibration.error):
                continue
            if name == "measure":
                readout[Node(wires[0])] = calibration.error
            elif name in OP_TYPES:
                gates.setdefault(wires, []).append(calibration.error)
    return {
        "node_errors": {Node(on[0]): fmean(errors) for on, errors in gates.items() if len(on) == 1},
        "link_errors": {tuple(map(Node, on)): fmean(errors) for on, errors in gates.items() if len(on) == 2},
        "readout_errors": readout,
    }


@lru_cache(maxsize=8)
def native_types(device: Device) -> tuple[frozenset[OpType], frozenset[OpType]]:
    """The one- and two-qubit gates to rebase to. TK1 or CX stands in for what pytket cannot reach."""
    target = device.target
    names = [name for name in target.operation_names if name in OP_TYPES and name != "id"]
    one, two = (
        frozenset(OP_TYPES[name] for name in names if target.operation_from_name(name).num_qubits == width)
        for width in (1, 2)
    )
    try:
        tp.AutoSquash(one)
    except RuntimeError:
        one = frozenset({OpType.TK1})
    try:
        tp.AutoRebase(one | two)
    except RuntimeError:
        two = frozenset({OpType.CX})
    return one, two


def rebase(device: Device) -> tp.BasePass:
    one, two = native_types(device)
    return tp.AutoRebase(one | two)


def squash(device: Device) -> tp.BasePass:
    return tp.AutoSquash(native_types(device)[0])


def directed(architecture: Architecture) -> tp.BasePass:
    """To CX and TK1 gates, with each CX pointing the way its coupler does."""
    return sequence(tp.RebaseTket(), in_place(Transform.DecomposeCXDirected(architecture).apply, "DirectCX"))


@lru_cache(maxsize=8)
def to_device(device: Device) -> tp.BasePass:
    """How level 2 ends. First, any gate that faces against a one-way coupler is turned round."""
    architecture = whole_architecture(device)
    one_way = architecture is not None and not device.target.build_coupling_map().is_symmetric
    turn = [directed(architecture)] if architecture is not None and one_way else []
    return sequence(tp.DecomposeBoxes(), *turn, rebase(device), squash(device), tp.RemoveRedundancies())
