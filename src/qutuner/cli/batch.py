"""`qutuner tune` on circuits that share one budget."""

from __future__ import annotations

import io
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qutuner.circuits.qpy_size import circuits_in
from qutuner.cli import files, terminal
from qutuner.cli.jobs import Outputs, ServerFailure, report_failure
from qutuner.cli.tuners import Tuner
from qutuner.errors import InputError

if TYPE_CHECKING:
    from qutuner.circuits.read import Source

_SUFFIXES = (".qasm", ".qasm2", ".qasm3", ".qpy")


def holds_several(path: str) -> bool:
    """Whether it is a folder, or a QPY file of more than one circuit."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):
        return os.path.isdir(path)
    with open(path, "rb") as file:
        return circuits_in(file.read(64)) > 1


def files_in(path: str) -> list[str]:
    if not os.path.isdir(path):
        return [path]
    found = (each for each in Path(path).iterdir() if each.suffix.lower() in _SUFFIXES and each.is_file())
    if not (names := sorted(str(each) for each in found if not each.name.startswith("."))):
        raise InputError(f"{path}: the folder has no file that ends in {', '.join(_SUFFIXES)}.")
    return names


def run(
    inputs: Sequence[str],
    outputs: Outputs,
    backend: str | None,
    tuner: Tuner,
    settings: dict[str, Any],
    *,
    as_json: bool,
) -> int:
    """Gives the exit code. Nothing is tuned unless every circuit is good."""
    together = outputs.circuit if _is_one_qpy_file(outputs) else None
    asked = replace(outputs, circuit=None) if together else outputs
    jobs: list[tuple[Source, Outputs]] = []
    status = 0
    for file in inputs:
        try:
            sources = files.read_sources(file)
            for source in sources:
                outputs.require_writable(source)
        except InputError as error:
            status = report_failure(file, error, as_json=as_json)
            continue
        names = _output_names(file, len(sources))
        jobs += [(source, asked.of(name, many=True)) for source, name in zip(sources, names, strict=True)]
    if status:
        return status
    paths = [together, *(path for _, own in jobs for path in own.paths)]
    files.require_safe_outputs([*inputs, backend], paths, as_json=as_json)
    try:
        with terminal.library_warnings_held(), terminal.batch_progress_bar() as on_progress:
            results = tuner.batch([source for source, _ in jobs], on_progress=on_progress, **settings)
    except ServerFailure as error:
        terminal.complain(str(error))
        return terminal.FAILED

    if together:
        files.write(together, _as_qpy(results))
    reports = []
    for (source, own), result in zip(jobs, results, strict=True):
        try:
            reports.append(report := own.write(source, result, backend))
        except InputError as error:
            status = report_failure(source.name, error, as_json=as_json)
            continue
        report["output"] = together or own.circuit
        terminal.print_warnings(
            f"{source.name}: {text.removeprefix(f'{source.name}: ')}" for text in report["warnings"]
        )
        if as_json:
            terminal.print_json(report)
    if reports and not as_json:
        terminal.print_batch(reports)
        terminal.print_written(outputs.paths, stderr=False)
    return status


def _is_one_qpy_file(outputs: Outputs) -> bool:
    path = outputs.circuit or ""
    return path.lower().endswith(".qpy") and not os.path.isdir(path) and outputs.format in (None, "qpy")


def _as_qpy(results: Sequence[Any]) -> bytes:
    from qiskit import qpy

    qpy.dump([result.circuit for result in results], buffer := io.BytesIO())
    return buffer.getvalue()


def _output_names(file: str, circuits: int) -> list[str]:
    """The circuits of one file are numbered so that they sort in order."""
    stem = "stdin" if file == files.STREAM else Path(file).stem
    digits = len(str(circuits - 1))
    return [file] if circuits == 1 else [f"{stem}-{index:0{digits}}.qpy" for index in range(circuits)]
