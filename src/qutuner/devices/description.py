"""The device file: a few lines of YAML or JSON that give gates, coupling and optional errors."""

from __future__ import annotations

import itertools
import json
import math
import reprlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from qiskit.circuit import Instruction, get_control_flow_name_mapping
from qiskit.circuit.library import RZZGate, get_standard_gate_name_mapping
from qiskit.transpiler import InstructionProperties, Target

from qutuner.circuits.limits import MAX_QUBITS
from qutuner.circuits.readout import is_measurement, is_readout
from qutuner.circuits.text import decode, encodable, read_bytes
from qutuner.devices.vendor_gates import has_only_zz_max, implied_gates, qiskits_name
from qutuner.errors import InputError

FORMAT_VERSION = 1
FILE_SUFFIXES = (".json", ".yaml", ".yml")
MAX_DEVICE_BYTES = 2**20
MAX_COUPLERS = 20_000

_KEYS = ("version", "name", "qubits", "gates", "coupling", "directed", "errors", "angle_bounds")

Wires = tuple[int, ...]


def read_description(path: Path) -> dict[str, Any]:
    text = decode(read_bytes(path, MAX_DEVICE_BYTES), str(path))
    try:
        description = json.loads(text) if path.suffix.lower() == ".json" else yaml.safe_load(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: not valid JSON: {error.msg}.") from None
    except yaml.MarkedYAMLError as error:
        line = f":{error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(f"{path}{line}: not valid YAML: {error.problem}.") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{path}: not a device file: {str(error).splitlines()[0]}.") from None
    if not isinstance(description, dict):
        raise InputError(f"{path}: a device file is a mapping with the keys {', '.join(_KEYS)}.")
    return description


def target_from_description(description: Mapping[str, Any]) -> Target:
    _require_known_format(description)
    width = _whole(description["qubits"], "'qubits'", 1, MAX_QUBITS)
    places: dict[int, list[Wires]] = {
        1: [(qubit,) for qubit in range(width)],
        2: _couplers(description["coupling"], width, _directed(description)),
    }
    names = _gate_names(description["gates"])
    errors = _by_gate(description, "errors", names)
    bounds = _by_gate(description, "angle_bounds", names)
    if bounds and not {"x", "rz"} <= set(names):
        raise InputError(
            "a device with 'angle_bounds' needs the gates x and rz, which fold an angle into them."
        )
    name = description.get("name") or "the device"
    if not isinstance(name, str | int):
        raise InputError("'name' must be text.")
    target = Target(description=encodable(str(name)), num_qubits=width)
    gates, control_flow = get_standard_gate_name_mapping(), get_control_flow_name_mapping()
    if has_only_zz_max(description["gates"]):
        gates["rzz"] = RZZGate(math.pi / 2)
    for name in names:
        if name in control_flow:
            target.add_instruction(control_flow[name], name=name)
            continue
        gate = gates[name] if name in gates else Instruction(name, 1, int(is_measurement(name)), [])
        rates = _rates(name, errors.get(name, {}), places[gate.num_qubits], _directed(description))
        target.add_instruction(
            gate,
            {wires: InstructionProperties(error=rates.get(wires)) for wires in places[gate.num_qubits]},
            angle_bounds=_bounds(name, bounds[name], len(gate.params)) if name in bounds else None,
        )
    return target


def _require_known_format(description: Mapping[str, Any]) -> None:
    if not isinstance(description, Mapping):
        raise InputError(f"a device is a mapping with the keys {', '.join(_KEYS)}.")
    version = _whole(description.get("version", 1), "'version'", 1, 10**9)
    if version > FORMAT_VERSION:
        raise InputError(
            f"the device format is version {version}, but this QuTuner reads up to {FORMAT_VERSION}. "
            "Upgrade QuTuner."
        )
    for key in description:
        if key not in _KEYS:
            raise InputError(f"unknown key {reprlib.repr(key)}. A device has {', '.join(_KEYS)}.")
    for key in ("qubits", "gates", "coupling"):
        if key not in description:
            raise InputError(f"the key '{key}' is missing.")


def _directed(description: Mapping[str, Any]) -> bool:
    directed = description.get("directed", False)
    if not isinstance(directed, bool):
        raise InputError(f"'directed' must be true or false, not {reprlib.repr(directed)}.")
    return directed


def _gate_names(gates: Any) -> list[str]:
    if not isinstance(gates, list) or not gates or not all(isinstance(name, str) for name in gates):
        raise InputError("'gates' must be a list of names, such as [cz, rz, sx, x].")
    standard = get_standard_gate_name_mapping()
    known = {name for name, gate in standard.items() if gate.num_qubits in (1, 2)}
    known.update(get_control_flow_name_mapping())
    for name in gates:
        if qiskits_name(name) not in known and not is_readout(name.lower()):
            raise InputError(
                f"unknown gate {reprlib.repr(name)}. Use Qiskit's names for one- and two-qubit gates, "
                "such as cx, cz, ecr, rzz, rxx, rz, sx, or a vendor's, such as U1q, PhasedX, gpi, ms."
            )
    return list(dict.fromkeys([*map(qiskits_name, gates), *implied_gates(gates), "measure"]))


def _couplers(coupling: Any, width: int, directed: bool) -> list[Wires]:
    too_many = InputError(f"the device has more than {MAX_COUPLERS:,} couplers, which is the limit.")
    if coupling == "all":
        if math.comb(width, 2) > MAX_COUPLERS:
            raise too_many
        pairs = list(itertools.combinations(range(width), 2))
    elif coupling == "line":
        pairs = list(itertools.pairwise(range(width)))
    elif isinstance(coupling, Mapping) and list(coupling) == ["grid"]:
        rows, columns = _pair(coupling["grid"], "'grid'", 1, width)
        if rows * columns != width:
            raise InputError(f"a {rows} by {columns} grid has {rows * columns} qubits, not {width}.")
        pairs = [(q, q + 1) for q in range(width) if (q + 1) % columns]
        pairs += [(q, q + columns) for q in range(width - columns)]
    elif isinstance(coupling, list):
        if len(coupling) > MAX_COUPLERS:
            raise too_many
        pairs = [_pair(pair, "a coupler", 0, width - 1) for pair in coupling]
    else:
        raise InputError("'coupling' must be all, line, {grid: [rows, columns]} or a list of qubit pairs.")
    for first, second in pairs:
        if first == second:
            raise InputError(f"the coupler [{first}, {second}] joins a qubit to itself.")
    return sorted({*pairs, *(() if directed else ((b, a) for a, b in pairs))})


def _by_gate(description: Mapping[str, Any], key: str, names: list[str]) -> dict[str, Any]:
    table = description.get(key) or {}
    if not isinstance(table, Mapping):
        raise InputError(f"'{key}' must be a mapping from gate names.")
    for name in table:
        if qiskits_name(str(name)) not in names:
            raise InputError(f"'{key}' names {reprlib.repr(name)}, which is not in 'gates'.")
    return {qiskits_name(name): value for name, value in table.items()}


def _rates(name: str, given: Any, places: list[Wires], directed: bool) -> dict[Wires, float]:
    """One rate for the whole device, or rates keyed by "3" or "3-4" beside an optional "default"."""
    what = f"the error of '{name}'"
    table = given if isinstance(given, Mapping) else {"default": given}
    rates = {key: _number(rate, what, 0, 1) for key, rate in table.items()}
    result = dict.fromkeys(places, rates.pop("default")) if "default" in rates else {}
    place_by_key = {"-".join(map(str, wires)): wires for wires in places}
    stated = {}
    for key, rate in rates.items():
        if (wires := place_by_key.get(str(key).replace(" ", ""))) is None:
            raise InputError(
                f"{what} is given for {reprlib.repr(key)}, where the device has no such gate. "
                'Write a qubit as "3" and a coupler as "3-4".'
            )
        stated[wires] = rate
    mirrored = {} if directed else {wires[::-1]: rate for wires, rate in stated.items()}
    return result | mirrored | stated


def _bounds(name: str, given: Any, angles: int) -> list[tuple[float, float]]:
    # A compiler needs a rule to fold an angle into its bounds, and one exists only for this case.
    if name != "rzz" or not isinstance(given, list) or len(given) != 2 * angles:
        raise InputError("'angle_bounds' supports only rzz: [0, 1.5707963267948966].")
    low, high = (_number(value, "an angle bound", -math.tau, math.tau) for value in given)
    if low > 0 or high < math.pi / 2 - 1e-4:
        raise InputError("the bounds of 'rzz' must include 0 to pi/2 (1.5708).")
    return [(low, max(high, math.pi / 2))]


def _pair(value: Any, what: str, low: int, high: int) -> tuple[int, int]:
    if not isinstance(value, list | tuple) or len(value) != 2:
        raise InputError(f"{what} must be a pair such as [1, 2], not {reprlib.repr(value)}.")
    first, second = (_whole(entry, f"each number in {what}", low, high) for entry in value)
    return first, second


def _whole(value: Any, what: str, low: int, high: int) -> int:
    number = _number(value, what, low, high)
    if not number.is_integer():
        raise InputError(f"{what} must be a whole number, not {reprlib.repr(value)}.")
    return int(number)


def _number(value: Any, what: str, low: float, high: float) -> float:
    try:
        number = math.nan if isinstance(value, bool) else float(value)  # PyYAML reads 1e-3 as text.
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not low <= number <= high:
        raise InputError(f"{what} must be a number from {low:g} to {high:g}, not {reprlib.repr(value)}.")
    return number
