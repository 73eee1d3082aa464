"""What the commands print. Users' text is never read as markup or as terminal codes."""

from __future__ import annotations

import json
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Table

from qutuner.errors import QuTunerWarning
from qutuner.steps import Steps, step_text

FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130

COST_LABELS = {"two_qubit": "Two-qubit gates", "one_qubit": "One-qubit gates", "depth": "Depth"}


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def say(text: str, *, stderr: bool = False) -> None:
    _console(stderr).print(printable(text), soft_wrap=True)


def complain(text: str) -> None:
    say(f"qutuner: {text}", stderr=True)


def print_warnings(texts: Iterable[str]) -> None:
    for text in texts:
        complain(f"warning: {text}")


@contextmanager
def library_warnings_held() -> Iterator[None]:
    """A result lists its warnings, and the command prints those, so Python need not."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", QuTunerWarning)
        yield


def print_json(value: Any) -> None:
    print(json.dumps(value), flush=True)


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], *, right: Sequence[int] = (), stderr: bool = False
) -> None:
    table = Table(box=None, pad_edge=False)
    for index, title in enumerate(header):
        table.add_column(title, justify="right" if index in right else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row))
    _console(stderr).print(table)


def print_summary(report: Mapping[str, Any], *, stderr: bool) -> None:
    """The costs, the recipe, and how the result was checked. Only a search has a baseline and a score."""
    say(f"{report['file']} on {report['device']}", stderr=stderr)
    if "baseline_cost" in report:
        _print_comparison(report, stderr=stderr)
    else:
        costs = ", ".join(f"{label.lower()} {report['cost'][key]:,}" for key, label in COST_LABELS.items())
        say(f"Cost     {costs}", stderr=stderr)
    steps = Steps.from_dict(report["recipe"]["steps"], step_text)
    say(f"Recipe   {steps}", stderr=stderr)
    say(
        f"Checked  {report['verification']} ({report['verification_method']}), {scope(report)}", stderr=stderr
    )


def print_written(paths: Sequence[str | None], *, stderr: bool) -> None:
    """The first path is the circuit's."""
    if written := [path for path in paths if path and path != "-"]:
        say(f"Wrote    {', '.join(written)}", stderr=stderr)
    if not paths[0]:
        say("Add -o FILE to save the circuit.", stderr=stderr)


def scope(report: Mapping[str, Any]) -> str:
    """Which freedoms applied."""
    inputs = "from |0...0>" if report["qubits_initially_zero"] else "for every input state"
    outputs = "on the measured bits only" if report.get("measured_bits_only") else "on every qubit"
    return f"{inputs}, {outputs}" + (", up to a global phase" if report.get("up_to_phase") else "")


def baseline_label(report: Mapping[str, Any]) -> str:
    return "Qiskit level 3" if report["compiler"] == "qiskit" else "TKET level 2"


@contextmanager
def progress_bar(name: str, max_evaluations: int | None) -> Iterator[Callable[[Any], None] | None]:
    """A callback that draws a search's progress, or None where standard error is no terminal."""
    console = _console(stderr=True)
    if not console.is_terminal:
        yield None
        return
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[status]}"),
    )
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(printable(name), total=None, status="starting")

        def update(progress: Any) -> None:
            done, total = (
                (progress.elapsed_s, progress.budget_s)
                if progress.budget_s
                else (progress.evaluations, max_evaluations)
            )
            status = f"score {progress.best_score:.3f}, {progress.evaluations} candidates"
            bar.update(task, completed=done, total=total, status=status)

        yield update


def _print_comparison(report: Mapping[str, Any], *, stderr: bool) -> None:
    before, after = report["baseline_cost"], report["cost"]
    rows = [
        (
            label,
            f"{before[key]:,}",
            f"{after[key]:,}",
            f"{(after[key] - before[key]) / max(before[key], 1):+.1%}",
        )
        for key, label in COST_LABELS.items()
    ]
    if before["log_fidelity"]:
        rows.append(
            ("Estimated fidelity", _fidelity(before["log_fidelity"]), _fidelity(after["log_fidelity"]), "")
        )
    print_table(("", baseline_label(report), "Tuned", "Change"), rows, right=(1, 2, 3), stderr=stderr)
    if stand_in := report.get("baseline_stand_in"):
        say(f"Baseline {stand_in}", stderr=stderr)
    effort = f"{report['evaluations']:,} candidates in {report['seconds']:.1f} s"
    say(f"Score    {report['score']:.3f} ({report['objective']}), from {effort}", stderr=stderr)


def _fidelity(log_fidelity: float) -> str:
    return f"{Decimal(log_fidelity).exp():.3g}"  # A float would underflow on a large circuit.


def _console(stderr: bool) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)
