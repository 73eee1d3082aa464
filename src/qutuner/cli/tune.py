"""`qutuner tune`: search for the cheapest way to compile each file."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from qutuner.cli import files, options, terminal
from qutuner.cli.plot import PLOT_FORMATS, draw
from qutuner.errors import InputError

if TYPE_CHECKING:
    from qutuner.circuits.read import Source

# Takes a source and the options of `qutuner.tune`. The result has `.circuit` and `.report()`.
Tuner = Callable[..., Any]


@dataclass(frozen=True)
class _Job:
    file: str
    output: str | None
    recipe: str | None
    plot: str | None

    @property
    def outputs(self) -> tuple[str | None, ...]:
        return self.output, self.recipe, self.plot

    @property
    def plot_format(self) -> str:
        return Path(self.plot or "").suffix[1:].lower() or "png"


def tune(
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="FILE...", help="OpenQASM 2, OpenQASM 3 or QPY. - is standard input."),
    ],
    backend: options.Backend,
    output: options.Output = None,
    format: options.OutputFormat = None,
    recipe: Annotated[str | None, typer.Option(metavar="OUT", help="Save the recipe, for `apply`.")] = None,
    plot: Annotated[
        str | None, typer.Option(metavar="OUT", help="Draw the search as PNG, SVG or PDF.")
    ] = None,
    as_json: options.Json = False,
    budget: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            help="Time for each file. By default 10, or no limit with --max-evaluations or --preset paper.",
        ),
    ] = None,
    max_evaluations: Annotated[
        int | None,
        typer.Option(metavar="N", help="Candidates to try. With no --budget, the run is repeatable."),
    ] = None,
    compiler: options.Compiler = "qiskit",
    objective: Annotated[str, typer.Option(metavar="gates|fidelity", help="What to improve.")] = "gates",
    preset: Annotated[str, typer.Option(metavar="default|paper", help="How to search.")] = "default",
    seed: Annotated[int, typer.Option(metavar="N", help="Seeds the baseline and the search.")] = 42,
    from_zero: options.FromZero = None,
    measured_bits_only: options.MeasuredBitsOnly = None,
    initial_layout: Annotated[
        str | None, typer.Option(metavar="4,7,2", help="The device qubit on which each qubit starts.")
    ] = None,
    bundle: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Your own trained models.")] = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Processes.  [default: one a core]")
    ] = None,
    server: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Tune on a `qutuner serve`.")
    ] = None,
) -> None:
    """Search for the cheapest way to compile each circuit."""
    many = len(inputs) > 1
    jobs = [
        _Job(
            file,
            files.destination(output, file, files.circuit_suffix(file, format), many=many),
            files.destination(recipe, file, ".recipe.json", many=many),
            files.destination(plot, file, ".png", many=many),
        )
        for file in inputs
    ]
    files.require_safe_outputs(
        [*inputs, backend], [path for job in jobs for path in job.outputs], as_json=as_json
    )
    if jobs[0].plot_format not in PLOT_FORMATS:
        raise InputError(f"--plot takes a name that ends in one of: .{', .'.join(PLOT_FORMATS)}.")
    settings = {
        "compiler": compiler,
        "objective": objective,
        "preset": preset,
        "budget_s": budget,
        "max_evaluations": max_evaluations,
        "seed": seed,
        "qubits_initially_zero": bool(from_zero),
        "measured_bits_only": bool(measured_bits_only),
        "initial_layout": options.parse_layout(initial_layout, "--initial-layout"),
    }
    if server is not None and (bundle is not None or workers is not None):
        raise InputError("--bundle and --workers apply to this machine, so they cannot go with --server.")
    status = 0
    with _local(backend, bundle, workers) if server is None else _remote(backend, server) as tuner:
        for job in jobs:
            try:
                report = _run(job, tuner, settings, format)
            except Exception as error:
                if not many and not isinstance(error, InputError | _ServerFailure):
                    raise
                _report_failure(job, error, as_json=as_json)
                status = max(status, terminal.BAD_INPUT if isinstance(error, InputError) else terminal.FAILED)
                continue
            _report_success(job, report, as_json=as_json, separate=many and job is not jobs[-1])
            if report.get("interrupted"):
                raise typer.Exit(terminal.INTERRUPTED)
    raise typer.Exit(status)


class _ServerFailure(Exception):
    pass


@contextmanager
def _local(backend: str, bundle: Path | None, workers: int | None) -> Iterator[Tuner]:
    from qutuner.workers.pool import shared_pool

    shared_pool()  # First, so that the workers import Qiskit while this process does.
    from qutuner import tuner
    from qutuner.devices import load_device

    device = load_device(backend)
    yield lambda source, **settings: tuner.tune(source, device, bundle=bundle, workers=workers, **settings)


@contextmanager
def _remote(backend: str, server: str) -> Iterator[Tuner]:
    from qutuner.service import require_extra

    require_extra()
    from qutuner.service.client import Client, ServiceError

    def tuner(source: Source, **settings: Any) -> Any:
        try:  # The circuit is read here, where its includes are.
            return client.tune(source, backend, **settings)
        except ServiceError as error:
            raise _ServerFailure(error) from None

    with Client(server) as client:
        yield tuner


def _run(job: _Job, tuner: Tuner, settings: dict[str, Any], format: str | None) -> dict[str, Any]:
    source = files.read_source(job.file)
    if job.output and format == "qasm2" and source.circuit.num_parameters:
        raise InputError(f"{source.name}: qasm2 cannot hold free parameters. Use qasm3 or qpy.")
    if job.output and format == "qasm2" and "delay" in source.circuit.count_ops():
        raise InputError(f"{source.name}: qasm2 cannot hold a delay, or its unit. Use qasm3 or qpy.")
    with (
        terminal.library_warnings_held(),
        terminal.progress_bar(source.name, settings["max_evaluations"]) as on_progress,
    ):
        result = tuner(source, on_progress=on_progress, **settings)
    report = {"file": source.name, **result.report(), "output": job.output}
    report["warnings"] = list(dict.fromkeys([*source.warnings, *report["warnings"]]))
    # The recipe goes first: if the circuit cannot be written, `apply` can make it again.
    if job.recipe:
        files.write(job.recipe, (json.dumps(report["recipe"], indent=2) + "\n").encode())
    if job.output:
        files.write_circuit(job.output, result.circuit, format, source, report)
    if job.plot:
        files.write(job.plot, draw(report, job.plot_format))
    return report


def _report_success(job: _Job, report: dict[str, Any], *, as_json: bool, separate: bool) -> None:
    terminal.print_warnings(report["warnings"])
    if as_json:
        terminal.print_json(report)
        return
    stderr = files.STREAM in job.outputs
    terminal.print_summary(report, stderr=stderr)
    terminal.print_written(job.outputs, stderr=stderr)
    if separate:
        terminal.say("", stderr=stderr)


def _report_failure(job: _Job, error: Exception, *, as_json: bool) -> None:
    name = "stdin" if job.file == files.STREAM else str(Path(job.file))
    cause = str(error) if isinstance(error, InputError | _ServerFailure) else f"internal error: {error!r}"
    message = cause if cause.startswith(f"{name}:") else f"{name}: {cause}"
    terminal.complain(message)
    if as_json:
        terminal.print_json({"file": name, "error": message})
