"""From a `TuneRequest` to a call of `qutuner.tune`, and from its result to a `TuneReply`."""

from __future__ import annotations

import json
import math
import resource
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

import psutil

from qutuner.circuits.read import Source, parse_circuit
from qutuner.circuits.record import FREEDOMS
from qutuner.circuits.write import dump_circuit, qasm3_warnings
from qutuner.devices import Device, device_by_name, device_from_description
from qutuner.errors import InputError, QuTunerWarning
from qutuner.result import Progress, Result
from qutuner.search.budget import DEFAULT_BUDGET_S
from qutuner.service.generated import tuner_pb2 as api
from qutuner.tuner import tune

# Earlier versions hold parameter expressions as text or binary for SymPy and SymEngine to evaluate.
OLDEST_QPY = 13
QPY_MEMORY_BYTES = 2**30
_QPY_MAGIC = b"QISKIT"
_FORMATS = {api.CIRCUIT_FORMAT_QASM2: "qasm2", api.CIRCUIT_FORMAT_QPY: "qpy"}


def answer(
    request: api.TuneRequest,
    bundle: Path,
    *,
    workers: int,
    max_budget_s: float,
    time_left_s: float,
    on_progress: Callable[[api.Progress], None],
) -> api.TuneReply:
    deadline = time.monotonic() + time_left_s
    source, device = _source(request.circuit), _device(request.device)
    options = {field.name: value for field, value in request.options.ListFields()}
    if "initial_layout" in options:
        options["initial_layout"] = list(options["initial_layout"])
    options["budget_s"] = budget_for(request.options, max_budget_s, deadline - time.monotonic())

    def forward(progress: Progress) -> None:
        on_progress(api.Progress(**asdict(progress)))

    with warnings.catch_warnings(action="ignore", category=QuTunerWarning):  # They go to the caller instead.
        result = tune(source, device, bundle=bundle, workers=workers, on_progress=forward, **options)
    return _reply(result, _FORMATS.get(request.output_format, "qasm3"))


def budget_for(options: api.Options, max_budget_s: float, time_left_s: float) -> float | None:
    """The budget that was asked for, or the preset's, cut so that the reply arrives before the deadline."""
    # A tenth of the time, and 0.2 s, are kept for writing the circuit and sending it.
    fits_s = max(0.9 * time_left_s - 0.2, 0.05)
    if options.HasField("budget_s"):
        return min(options.budget_s, fits_s)
    if options.HasField("max_evaluations"):
        return None  # The caller wants a repeatable result, which no clock may shape.
    if (default_s := DEFAULT_BUDGET_S[options.preset or "default"]) is not None:
        return min(default_s, max_budget_s, fits_s)
    return None if fits_s == math.inf else min(max_budget_s, fits_s)


def _source(circuit: api.Circuit) -> Source:
    name = circuit.name[:200] or "circuit"
    if not (data := circuit.file).startswith(_QPY_MAGIC):
        return parse_circuit(data or circuit.qasm, name, include_dir=None)
    if data < _QPY_MAGIC + bytes([OLDEST_QPY]):
        raise InputError(f"{name}: the server reads QPY {OLDEST_QPY} or later. Save it with a newer Qiskit.")
    with _memory_allowance(QPY_MEMORY_BYTES):
        return parse_circuit(data, name, include_dir=None)


@contextmanager
def _memory_allowance(extra_bytes: int) -> Iterator[None]:
    """Qiskit builds whatever a QPY header declares before its size can be checked."""
    if sys.platform != "linux":
        yield
        return
    soft, hard = resource.getrlimit(resource.RLIMIT_AS)
    cap = psutil.Process().memory_info().vms + extra_bytes
    resource.setrlimit(resource.RLIMIT_AS, (cap if soft == resource.RLIM_INFINITY else min(cap, soft), hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, (soft, hard))


def _device(device: api.Device) -> Device:
    if not device.HasField("description_json"):
        return device_by_name(device.name)
    try:
        description = json.loads(device.description_json)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the device description is not valid JSON: {error}.") from None
    return device_from_description(description)


def _reply(result: Result, output_format: str) -> api.TuneReply:
    report = result.report()
    data = dump_circuit(result.circuit, output_format, [name for name in FREEDOMS if report[name]])
    if output_format != "qpy":
        report["warnings"] += qasm3_warnings(result.circuit, data)
    return api.TuneReply(
        circuit=api.Circuit(file=data) if output_format == "qpy" else api.Circuit(qasm=data.decode()),
        initial_layout=report["initial_layout"],
        final_layout=report["final_layout"],
        cost=api.Cost(**asdict(result.cost)),
        baseline_cost=api.Cost(**asdict(result.baseline_cost)),
        score=result.score,
        recipe=api.Recipe(**result.recipe.steps.to_dict(), json=result.recipe.dumps()),
        verification=f"VERIFICATION_{result.verification.upper()}",
        verification_method=report["verification_method"],
        qubits_initially_zero=report["qubits_initially_zero"],
        measured_bits_only=report["measured_bits_only"],
        baseline_stand_in=report["baseline_stand_in"],
        model_name=report["bundle"]["name"],
        model_version=report["bundle"]["version"],
        compiler=report["compiler"],
        compiler_version=report["compiler_version"],
        evaluations=report["evaluations"],
        seconds=report["seconds"],
        warnings=report["warnings"],
        report_json=json.dumps(report),
    )
