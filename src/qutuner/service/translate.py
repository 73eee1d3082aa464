"""From a request to a call of `qutuner.tune` or `tune_batch`, and from the results to a reply."""

from __future__ import annotations

import json
import math
import resource
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import psutil

from qutuner.batch.members import summary
from qutuner.batch.progress import BatchProgress
from qutuner.batch.tuning import DEFAULT_BATCH_BUDGET_S, tune_batch
from qutuner.circuits.limits import require_operations
from qutuner.circuits.qpy_size import MAGIC
from qutuner.circuits.read import Source, parse_circuit
from qutuner.circuits.record import FREEDOMS
from qutuner.circuits.sizes import lowered_size
from qutuner.circuits.write import dump_circuit, qasm3_warnings
from qutuner.devices import Device, device_by_name, device_from_description, load_device
from qutuner.errors import InputError, QuTunerWarning
from qutuner.result import Progress, Result
from qutuner.search.budget import DEFAULT_BUDGET_S
from qutuner.search.policies.surrogate_loading import new_surrogate
from qutuner.service.generated import tuner_pb2 as api
from qutuner.service.wire import Request
from qutuner.tuner import tune

# Earlier versions hold parameter expressions as text or binary for SymPy and SymEngine to evaluate.
OLDEST_QPY = 13
QPY_MEMORY_BYTES = 2**30
_FORMATS = {api.CIRCUIT_FORMAT_QASM2: "qasm2", api.CIRCUIT_FORMAT_QPY: "qpy"}


def answer(
    request: Request,
    bundle: Path,
    *,
    workers: int,
    max_budget_s: float,
    time_left_s: float,
    on_progress: Callable[[api.Progress | api.BatchProgress], None],
) -> api.TuneReply | api.TuneBatchReply:
    deadline = time.monotonic() + time_left_s
    new_surrogate()  # A worker's warm-up call loads BoTorch, so that no caller's does.
    device, output_format = _device(request.device), _FORMATS.get(request.output_format, "qasm3")
    options: dict[str, Any] = {
        field.name: list(value) if field.is_repeated else value
        for field, value in request.options.ListFields()
    }
    options |= {"bundle": bundle, "workers": workers}

    def forward(progress: Progress | BatchProgress) -> None:
        on_progress(
            (api.Progress if isinstance(progress, Progress) else api.BatchProgress)(**asdict(progress))
        )

    with warnings.catch_warnings(action="ignore", category=QuTunerWarning):  # They go to the caller instead.
        if isinstance(request, api.TuneRequest):
            source = _source(request.circuit, "circuit")
            options["budget_s"] = budget_for(request.options, max_budget_s, deadline - time.monotonic())
            return _reply(tune(source, device, on_progress=forward, **options), output_format)
        sources = _sources(request.circuits)
        left_s = deadline - time.monotonic()
        options["budget_s"] = budget_for(request.options, max_budget_s, left_s, DEFAULT_BATCH_BUDGET_S)
        results = tune_batch(sources, device, same_layout=request.same_layout, on_progress=forward, **options)
    return api.TuneBatchReply(results=[_reply(result, output_format) for result in results])


def budget_for(
    options: api.Options,
    max_budget_s: float,
    time_left_s: float,
    defaults_s: Mapping[str, float | None] = DEFAULT_BUDGET_S,
) -> float | None:
    """The budget that was asked for, or the preset's, cut so that the reply arrives before the deadline."""
    # A tenth of the time, and 0.2 s, are kept for writing the circuit and sending it.
    fits_s = max(0.9 * time_left_s - 0.2, 0.05)
    if options.HasField("budget_s"):
        return min(options.budget_s, fits_s)
    if options.HasField("max_evaluations"):
        return None  # The caller wants a repeatable result, which no clock may shape.
    if (default_s := defaults_s[options.preset or "default"]) is not None:
        return min(default_s, max_budget_s, fits_s)
    return None if fits_s == math.inf else min(max_budget_s, fits_s)


def _sources(circuits: Iterable[api.Circuit]) -> list[Source]:
    """Together they may be only as large as one circuit, since a few bytes can unroll to any size."""
    sources, faults, size = [], dict[str, list[str]](), 0
    for index, circuit in enumerate(circuits):
        name = circuit.name[:200] or f"circuits[{index}]"
        try:
            sources.append(source := _source(circuit, name))
            size += lowered_size(source.circuit, name) + source.circuit.width()
        except InputError as error:
            faults.setdefault(str(error).removeprefix(f"{name}: "), []).append(name)
        require_operations("the batch", size)
    if faults:
        raise InputError(summary(faults))
    return sources


def _source(circuit: api.Circuit, unnamed: str) -> Source:
    name = circuit.name[:200] or unnamed
    if not (data := circuit.file).startswith(MAGIC):
        return parse_circuit(data or circuit.qasm, name, include_dir=None)
    if data < MAGIC + bytes([OLDEST_QPY]):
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
    if device.none:
        return load_device(None)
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
        tolerance=report["tolerance"],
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
