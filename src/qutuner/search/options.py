"""Refuses options that make no sense, before any work starts."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping
from numbers import Integral, Real
from typing import Any

from qiskit import QuantumCircuit
from qiskit.transpiler import Layout

from qutuner.circuits.kinds import measures
from qutuner.circuits.read import Source
from qutuner.devices import Device, has_errors, require_room
from qutuner.errors import InputError
from qutuner.objectives import OBJECTIVES
from qutuner.problem import Problem
from qutuner.workers.threads import usable_cores

MAX_WORKERS = 256
MAX_SEED = 2**63 - 1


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
) -> Problem:
    circuit = source.circuit
    if source.layout and max(source.layout) >= (width := device.target.num_qubits or math.inf):
        raise InputError(
            f"{source.name} uses ${max(source.layout)}, but {device.name} has only {width} qubits."
        )
    require_room(circuit, device)
    if OBJECTIVES[one_of("objective", objective, OBJECTIVES)].needs_errors and not has_errors(device):
        raise InputError(
            f"{device.name} has no error rates, so there is no fidelity to improve. "
            "Add them to the device, or use the objective 'gates'."
        )
    layout = source.layout if initial_layout is None else initial_layout
    return Problem(
        circuit,
        device,
        flag("qubits_initially_zero", from_zero),
        whole_number("seed", seed, 0, MAX_SEED),
        objective,
        None if layout is None else _wires(layout, circuit, device),
        source.native,
        flag("measured_bits_only", measured_bits_only) and measures(circuit),
    )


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
