"""A device in pytket's terms: its architecture, its error rates, and the passes that reach its gates."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from statistics import fmean
from typing import Any, TypeVar

from pytket import OpType
from pytket import passes as tp
from pytket.architecture import Architecture
from pytket.circuit import Node
from pytket.transform import Transform
from qiskit.transpiler import CouplingMap, TranspilerError
from rustworkx import weakly_connected_components

from qutuner.compilers.tket.gates import OP_TYPES
from qutuner.compilers.tket.holding import without_free_angles
from qutuner.compilers.tket.tools import in_place, sequence
from qutuner.devices import Device
from qutuner.devices.live import live_target
from qutuner.passes.entry import PassContext

T = TypeVar("T")


@lru_cache(maxsize=8)
def _couplers(device: Device) -> tuple[tuple[int, int], ...]:
    """The target's couplers. Their order sways the router, so it is that of pytket's own backend."""
    coupling = device.target.build_coupling_map()
    edges = () if coupling is None else coupling.get_edges()
    listed = (device.ibm_description and device.ibm_description[0].coupling_map) or ()
    rank = {tuple(edge): index for index, edge in enumerate(listed)}
    return tuple(sorted(edges, key=lambda edge: rank.get(edge, len(rank))))


@lru_cache(maxsize=8)
def whole_architecture(device: Device) -> Architecture | None:
    """Every coupler of the target, dead ones too. None if all pairs are coupled."""
    return Architecture(_couplers(device)) if _couplers(device) else None


@lru_cache(maxsize=8)
def _live_coupling(device: Device) -> CouplingMap:
    return live_target(device).build_coupling_map() or CouplingMap()


@lru_cache(maxsize=8)
def live_couplers(device: Device) -> frozenset[frozenset[int]]:
    return frozenset(map(frozenset, _live_coupling(device).get_edges()))


@lru_cache(maxsize=8)
def dead_couplers(device: Device) -> frozenset[frozenset[int]]:
    return frozenset(map(frozenset, _couplers(device))) - live_couplers(device)


@lru_cache(maxsize=8)
def _live_parts(device: Device) -> list[tuple[set[int], Architecture]]:
    """The parts of the device that working couplers join, largest first."""
    coupling = _live_coupling(device)
    parts = sorted(weakly_connected_components(coupling.graph), key=len, reverse=True)
    edges = coupling.get_edges()
    return [(part, Architecture([e for e in edges if e[0] in part])) for part in parts if len(part) > 1]


def architecture_for(context: PassContext, width: int, nodes: Iterable[int] = ()) -> Architecture | None:
    """The largest live part of the device that holds the circuit and `nodes`, or else the whole device."""
    whole = whole_architecture(context.device)
    if whole is None:
        return None
    wanted = {*nodes, *(context.initial_layout or ())}
    holding = (live for room, live in _live_parts(context.device) if width <= len(room) and room >= wanted)
    return next(holding, whole)


def coupling_map(architecture: Architecture, device: Device) -> CouplingMap:
    return _padded([(first.index[0], second.index[0]) for first, second in architecture.coupling], device)


def on_live_couplers(device: Device, route: Callable[[CouplingMap], T], otherwise: Callable[[], T]) -> T:
    """`route` on all working couplers, joined up or not, unless Sabre finds that they cannot serve."""
    if edges := _live_coupling(device).get_edges():
        with suppress(TranspilerError):
            return route(_padded(list(edges), device))
    return otherwise()


def _padded(edges: list[tuple[int, int]], device: Device) -> CouplingMap:
    coupling = CouplingMap(edges)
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
    return without_free_angles(tp.AutoSquash(native_types(device)[0]), "AutoSquash")


def directed(architecture: Architecture) -> tp.BasePass:
    """To CX and TK1 gates, with each CX pointing the way its coupler does."""
    return sequence(tp.RebaseTket(), in_place(Transform.DecomposeCXDirected(architecture).apply, "DirectCX"))


@lru_cache(maxsize=8)
def to_device(device: Device, *, squashing: bool = True) -> tp.BasePass:
    """How level 2 ends. First, any gate that faces against a one-way coupler is turned round."""
    architecture = whole_architecture(device)
    one_way = architecture is not None and not device.target.build_coupling_map().is_symmetric
    turn = [directed(architecture)] if architecture is not None and one_way else []
    squashed = [squash(device)] if squashing else []
    return sequence(tp.DecomposeBoxes(), *turn, rebase(device), *squashed, tp.RemoveRedundancies())
