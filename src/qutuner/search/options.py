"""Refuses options that make no sense, before any work starts."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping
from numbers import Integral, Real
from typing import Any

from qiskit import QuantumCircuit
from qiskit.transpiler import Layout

from qutuner.circuits.kinds import measures
from qutuner.circuits.limits import MAX_QUBITS
from qutuner.circuits.read import Source
from qutuner.circuits.tolerance import TOLERANCE
from qutuner.devices import Device, has_errors, require_room
from qutuner.devices.region import region_of
from qutuner.errors import InputError
from qutuner.objectives import OBJECTIVES
from qutuner.problem import Problem
from qutuner.workers.threads import usable_cores

MAX_WORKERS = 256
MAX_SEED = 2**63 - 1
MAX_TOLERANCE = 0.5


def one_of(option: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"there is no {option} {value!r}. Choose one of: {', '.join(choices)}.")
    return value


def whole_number(option: str, value: object, least: int, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        bounds = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
        raise InputError(f"{option} must be a whole number {bounds}, not {value!r}.")
    return int(value)


def seconds(option: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{option} must be a finite number of seconds above 0, not {value!r}.")
    return float(value)


def infidelity(option: str, value: object) -> float:
    if not isinstance(value, Real) or not TOLERANCE <= float(value) <= MAX_TOLERANCE:
        raise InputError(
            f"{option} must be an infidelity from {TOLERANCE:g} to {MAX_TOLERANCE:g}, not {value!r}."
        )
    return float(value)


def flag(option: str, value: object) -> bool:
    if value not in (None, True, False):
        raise InputError(f"{option} must be True, False or None, not {value!r}.")
    return bool(value)


def worker_count(workers: object) -> int:
    return usable_cores() if workers is None else whole_number("workers", workers, 1, MAX_WORKERS)


def problem_of(
    source: Source,
    device: Device,
    objective: str,
    seed: object,
    from_zero: object,
    initial_layout: object,
    measured_bits_only: object = False,
    *,
    tolerance: object = TOLERANCE,
    qubits: object = None,
) -> Problem:
    """With `qubits`, its device is that region alone, and its layout is in the region's numbering."""
    circuit = source.circuit
    if device.is_logical:
        _require_no_places(source, initial_layout, qubits)
        initial_layout = range(circuit.num_qubits)
    if source.layout and max(source.layout) >= (width := device.target.num_qubits or math.inf):
        raise InputError(
            f"{source.name} uses ${max(source.layout)}, but {device.name} has only {width} qubits."
        )
    layout = source.layout if initial_layout is None else initial_layout
    require_room(circuit, device)
    device, wires = confined(device, qubits, None if layout is None else _wires(layout, circuit, device))
    if device.region:
        _require_region_holds(circuit, device)
    if OBJECTIVES[one_of("objective", objective, OBJECTIVES)].needs_errors and not has_errors(device):
        raise InputError(
            f"{device.name} has no error rates, so there is no fidelity to improve. "
            "Add them to the device, or use the objective 'gates'."
        )
    return Problem(
        circuit,
        device,
        flag("qubits_initially_zero", from_zero),
        whole_number("seed", seed, 0, MAX_SEED),
        objective,
        wires,
        source.native,
        flag("measured_bits_only", measured_bits_only) and measures(circuit),
        tolerance=infidelity("tolerance", tolerance),
    )


def confined(
    device: Device, qubits: object, layout: tuple[int, ...] | None
) -> tuple[Device, tuple[int, ...] | None]:
    """The region as a device, and the layout in its numbering. With no `qubits`, both stay as they are."""
    if qubits is None:
        return device, layout
    if isinstance(qubits, str | Mapping) or not isinstance(qubits, Iterable):
        raise InputError(f"qubits must list the device qubits that may be used, not {qubits!r}.")
    last = (device.target.num_qubits or MAX_QUBITS) - 1
    region = tuple(sorted({whole_number("each number in qubits", qubit, 0, last) for qubit in qubits}))
    if not region:
        raise InputError("qubits is empty. List the device qubits that may be used, or leave it out.")
    if outside := [wire for wire in layout or () if wire not in region]:
        raise InputError(f"the initial layout uses qubit {outside[0]}, which is not in qubits. Add it there.")
    return region_of(device, region), layout and tuple(map(region.index, layout))


def _require_region_holds(circuit: QuantumCircuit, region: Device) -> None:
    if circuit.num_qubits > (size := region.target.num_qubits):
        raise InputError(
            f"the circuit has {circuit.num_qubits} qubits, but qubits lists only {size}. Add more."
        )
    require_room(circuit, region)


def _require_no_places(source: Source, initial_layout: object, qubits: object) -> None:
    given = {"initial_layout": initial_layout, "qubits": qubits, source.name: source.layout}
    for what, places in given.items():
        if places is not None:
            raise InputError(f"{what} names qubits of a device, but no device was given. Give a backend.")


def _wires(layout: Any, circuit: QuantumCircuit, device: Device) -> tuple[int, ...]:
    """The device qubit of each circuit qubit, from a list, a `Layout` or a mapping from qubits."""
    if isinstance(layout, Layout):
        layout = layout.get_virtual_bits()
    if isinstance(layout, Mapping):
        if missing := [qubit for qubit in circuit.qubits if qubit not in layout]:
            raise InputError(f"initial_layout has no place for {missing[0]}. Map each qubit to a number.")
        layout = [layout[qubit] for qubit in circuit.qubits]
    if isinstance(layout, str) or not isinstance(layout, Iterable):
        raise InputError(f"initial_layout must list a device qubit for each circuit qubit, not {layout!r}.")
    last = (device.target.num_qubits or circuit.num_qubits) - 1  # A target with no width takes the circuit's.
    wires = tuple(whole_number("each qubit in initial_layout", wire, 0, last) for wire in layout)
    if len(wires) != circuit.num_qubits:
        raise InputError(
            f"initial_layout places {len(wires)} qubits, but the circuit has {circuit.num_qubits}."
        )
    if len(set(wires)) != len(wires):
        raise InputError(f"initial_layout uses a device qubit twice: {list(wires)}.")
    return wires
