"""From what a caller passes as `backend` to a `Device`."""

from __future__ import annotations

import copy
import difflib
import hashlib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from qiskit.providers import BackendV2
from qiskit.transpiler import Target

from qutuner.circuits.timing import decay_rates
from qutuner.devices.description import FILE_SUFFIXES, read_description, target_from_description
from qutuner.devices.device import Device
from qutuner.devices.logical import logical_device
from qutuner.errors import InputError

_SHIPPED = Path(__file__).parent / "shipped"
_KEPT_DEVICES = 16
_by_fingerprint: dict[str, Device] = {}


def load_device(backend: BackendV2 | Target | Device | str | Path | None) -> Device:
    """Equal inputs give the same object. It holds its own copy of the target, so later edits are seen."""
    if backend is None:
        return logical_device()
    if isinstance(backend, Device):
        return backend
    if isinstance(backend, BackendV2):
        return _device(backend.name, backend.target, backend)
    if isinstance(backend, Target):
        return _device(backend.description or "the target", backend)
    if isinstance(backend, str) and Path(backend).suffix.lower() not in FILE_SUFFIXES:
        return device_by_name(backend)
    if isinstance(backend, str | Path):
        return _device_from_file(Path(backend))
    raise InputError(
        f"the backend must be a BackendV2, a Target, a name, a device file or None, "
        f"not {type(backend).__name__}."
    )


def device_from_description(description: Mapping[str, Any]) -> Device:
    """The device that the contents of a device file describe."""
    target = target_from_description(description)
    return _device(target.description, target)


def device_names() -> tuple[str, ...]:
    return tuple(sorted({*_shipped_files(), *_fake_backends()}))


@cache
def device_by_name(name: str) -> Device:
    if name in _shipped_files():
        return _device_from_file(_shipped_files()[name])
    if name in _fake_backends():
        return load_device(_fake_backends()[name]())
    close = difflib.get_close_matches(name[:100].lower(), device_names(), n=1)
    hint = f"Did you mean '{close[0]}'? " if close else ""
    raise InputError(
        f"there is no device named '{name[:100]}'. {hint}`qutuner backends` lists the names, "
        "and a device file ends in .yaml or .json."
    )


def _device_from_file(path: Path) -> Device:
    description = read_description(path)
    try:
        return device_from_description({"name": path.stem, **description})
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


@cache
def _shipped_files() -> dict[str, Path]:
    return {path.stem: path for path in _SHIPPED.glob("*.yaml")}


@cache
def _fake_backends() -> dict[str, type[BackendV2]]:
    from qiskit_ibm_runtime import fake_provider  # Slow to import, and only names need it.

    classes: list[Any] = [value for value in vars(fake_provider).values() if isinstance(value, type)]
    return {cls.backend_name: cls for cls in classes if getattr(cls, "backend_name", None)}


def _device(name: str, target: Target, backend: BackendV2 | None = None) -> Device:
    if not target.operation_names:
        raise InputError(f"{name} has no instructions, so nothing can be compiled for it.")
    translation = _ask(backend, "get_translation_stage_plugin")
    scheduling = _ask(backend, "get_scheduling_stage_plugin")
    identity = (name, backend is None, translation, scheduling, _contents(target))
    fingerprint = hashlib.sha256(repr(identity).encode()).hexdigest()[:32]
    if (device := _by_fingerprint.get(fingerprint)) is None:
        if len(_by_fingerprint) >= _KEPT_DEVICES:
            _by_fingerprint.clear()
        device = _by_fingerprint[fingerprint] = Device(
            name, copy.deepcopy(target), fingerprint, translation, scheduling, _ibm_description(backend)
        )
    return device


def _ask(backend: BackendV2 | None, method: str) -> Any:
    return getattr(backend, method)() if hasattr(backend, method) else None


def _ibm_description(backend: BackendV2 | None) -> tuple[Any, Any] | None:
    if not any(cls.__module__.startswith("qiskit_ibm_runtime.") for cls in type(backend).__mro__):
        return None
    configuration = _ask(backend, "configuration")
    return None if configuration is None else (configuration, _ask(backend, "properties"))


def _contents(target: Target) -> list[Any]:
    """Everything in a target that can change a compilation."""
    contents: list[Any] = [target.num_qubits, target.dt, vars(target.timing_constraints())]
    for name, table in target.items():
        operation = target.operation_from_name(name)
        angles = None if isinstance(operation, type) else [str(angle) for angle in operation.params]
        entries = [(wires, entry and (entry.error, entry.duration)) for wires, entry in table.items()]
        contents.append((name, angles, entries))
    if target.has_angle_bounds():
        contents.append(angle_bounds(target))
    return [*contents, decay_rates(target)]


def angle_bounds(target: Target) -> dict[str, Any]:
    """By the gate's name, as `Target.add_instruction` takes them."""
    # Qiskit has no accessor for the bounds, but they are in the state that it pickles.
    gates = target.__getstate__()["base"]["gate_map"]
    return {name: gate.get("angle_bounds") for name, gate in gates.items()}
