"""`qutuner tune`: search for the cheapest way to compile each file."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from qutuner.cli import batch, files, options, terminal, tuners
from qutuner.cli.jobs import Outputs, ServerFailure, report_failure
from qutuner.errors import InputError


def tune(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...", help="OpenQASM 2, OpenQASM 3, QPY, or a folder of them. - is standard input."
        ),
    ],
    backend: options.Backend = None,
    output: options.Output = None,
    format: options.OutputFormat = None,
    recipe: Annotated[str | None, typer.Option(metavar="OUT", help="Save the recipe, for `apply`.")] = None,
    plot: Annotated[
        str | None, typer.Option(metavar="OUT", help="Draw the result as PNG, SVG or PDF.")
    ] = None,
    as_json: options.Json = False,
    budget: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            help="Time for each file (by default 10), or for a whole batch (60). "
            "There is no default with --max-evaluations or --preset paper.",
        ),
    ] = None,
    max_evaluations: Annotated[
        int | None,
        typer.Option(metavar="N", help="Candidates to try. With no --budget, the run is repeatable."),
    ] = None,
    compiler: options.Compiler = "qiskit",
    objective: Annotated[
        str, typer.Option(metavar="gates|depth|fidelity", help="What to improve.")
    ] = "gates",
    preset: Annotated[str, typer.Option(metavar="default|paper", help="How to search.")] = "default",
    seed: Annotated[int, typer.Option(metavar="N", help="Seeds the baseline and the search.")] = 42,
    from_zero: options.FromZero = None,
    measured_bits_only: options.MeasuredBitsOnly = None,
    tolerance: options.Tolerance = None,
    qubits: options.Qubits = None,
    initial_layout: Annotated[
        str | None, typer.Option(metavar="4,7,2", help="The device qubit on which each qubit starts.")
    ] = None,
    as_batch: Annotated[
        bool,
        typer.Option(
            "--batch",
            help="One budget for all, and one search for circuits that differ only in their angles. "
            "A folder, a QPY file of several circuits and --same-layout imply it.",
        ),
    ] = False,
    same_layout: Annotated[
        bool, typer.Option("--same-layout", help="All circuits start on the same qubits, and keep to them.")
    ] = False,
    bundle: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Your own trained models.")] = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Processes.  [default: one a core]")
    ] = None,
    server: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Tune on a `qutuner serve`.")
    ] = None,
) -> None:
    """Search for the cheapest way to compile each circuit."""
    as_batch = as_batch or same_layout or any(map(batch.holds_several, inputs))
    inputs = [file for path in inputs for file in batch.files_in(path)]
    outputs = Outputs(output, recipe, plot, format)
    jobs = [] if as_batch else [(file, outputs.of(file, many=len(inputs) > 1)) for file in inputs]
    files.require_safe_outputs(
        [*inputs, backend], [path for _, own in jobs for path in own.paths], as_json=as_json
    )
    settings = {
        "compiler": compiler,
        "objective": objective,
        "preset": preset,
        "budget_s": budget,
        "max_evaluations": max_evaluations,
        "seed": seed,
        "qubits_initially_zero": bool(from_zero),
        "measured_bits_only": bool(measured_bits_only),
        "qubits": options.parse_qubits(qubits),
        "initial_layout": options.parse_layout(initial_layout, "--initial-layout"),
    } | ({} if tolerance is None else {"tolerance": tolerance})
    if server is not None and (bundle is not None or workers is not None):
        raise InputError("--bundle and --workers apply to this machine, so they cannot go with --server.")
    with (
        tuners.local(backend, bundle, workers) if server is None else tuners.remote(backend, server) as tuner
    ):
        if as_batch:
            settings["same_layout"] = same_layout
            raise typer.Exit(batch.run(inputs, outputs, backend, tuner, settings, as_json=as_json))
        raise typer.Exit(_one_by_one(jobs, backend, tuner, settings, as_json=as_json))


def _one_by_one(
    jobs: Sequence[tuple[str, Outputs]],
    backend: str | None,
    tuner: tuners.Tuner,
    settings: dict[str, Any],
    *,
    as_json: bool,
) -> int:
    """Gives the exit code. A bad file does not stop the rest."""
    status = 0
    for number, (file, outputs) in enumerate(jobs, 1):
        try:
            outputs.require_writable(source := files.read_source(file))
            with (
                terminal.library_warnings_held(),
                terminal.progress_bar(source.name, settings["max_evaluations"]) as on_progress,
            ):
                result = tuner.one(source, on_progress=on_progress, **settings)
            report = outputs.write(source, result, backend)
        except Exception as error:
            if len(jobs) == 1 and not isinstance(error, InputError | ServerFailure):
                raise
            status = max(status, report_failure(file, error, as_json=as_json))
            continue
        _report_success(outputs, report, as_json=as_json, separate=number < len(jobs))
        if report.get("interrupted"):
            return terminal.INTERRUPTED
    return status


def _report_success(outputs: Outputs, report: dict[str, Any], *, as_json: bool, separate: bool) -> None:
    terminal.print_warnings(report["warnings"])
    if as_json:
        terminal.print_json(report)
        return
    stderr = files.STREAM in outputs.paths
    terminal.print_summary(report, stderr=stderr)
    terminal.print_written(outputs.paths, stderr=stderr)
    if separate:
        terminal.say("", stderr=stderr)
