"""What the commands print. Users' text is never read as markup or as terminal codes."""

from __future__ import annotations

import json
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Table

from qutuner.errors import QuTunerWarning
from qutuner.explain.text import (
    COUNT_LABELS,
    baseline_label,
    check_line,
    cost_rows,
    outlook,
    printable,
    recipe_line,
    scope,
    score_line,
    title,
)

FAILED = 1
BAD_INPUT = 2
INTERRUPTED = 130

OnProgress = Callable[[Any], None]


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
    """Rows begin with a name, which people copy and search for, so the other columns wrap first."""
    console, cells = _console(stderr), [list(map(printable, row)) for row in rows]
    table = Table(box=None, pad_edge=False)
    for index, heading in enumerate(header):
        table.add_column(heading, justify="right" if index in right else "left", overflow="fold")
    table.columns[0].no_wrap = all(len(row[0]) <= console.width // 2 for row in cells)
    for row in cells:
        table.add_row(*row)
    console.print(table)


def print_summary(report: Mapping[str, Any], *, stderr: bool) -> None:
    """The costs, the recipe, and how the result was checked. Only a search has a baseline and a score."""
    say(title(report, report["file"]), stderr=stderr)
    if "baseline_cost" in report:
        _print_comparison(report, stderr=stderr)
    else:
        costs = ", ".join(f"{label.lower()} {report['cost'][key]:,}" for key, label in COUNT_LABELS.items())
        say(f"Cost     {costs}", stderr=stderr)
    say(f"Recipe   {recipe_line(report)}", stderr=stderr)
    say(f"Checked  {check_line(report)}", stderr=stderr)
    if report.get("more_time_may_help"):
        say(f"Outlook  {outlook(report)}", stderr=stderr)


def print_written(paths: Sequence[str | None], *, stderr: bool) -> None:
    """The first path is the circuit's."""
    if written := [path for path in paths if path and path != "-"]:
        say(f"Wrote    {', '.join(written)}", stderr=stderr)
    if not paths[0]:
        say("Add -o FILE to save the circuit.", stderr=stderr)


def print_batch(reports: Sequence[Mapping[str, Any]]) -> None:
    """A row for each circuit, with its costs before and after."""
    keys = ("two_qubit", "two_qubit_depth")
    rows = (
        (
            report["file"],
            *(f"{report['baseline_cost'][key]:,} -> {report['cost'][key]:,}" for key in keys),
            f"{report['score']:.3f}",
            report["verification"],
        )
        for report in reports
    )
    say(f"{title(reports[0], f'A batch of {len(reports):,}')}, against {baseline_label(reports[0])}")
    print_table(("", *map(COUNT_LABELS.__getitem__, keys), "Score", "Checked"), rows, right=(1, 2, 3))
    for report in reports:
        if report["baseline_stand_in"]:
            say(f"Baseline {report['file']}: {report['baseline_stand_in']}")
    say(f"Checked  {'; or '.join(dict.fromkeys(map(scope, reports)))}")


def progress_bar(name: str, max_evaluations: int | None) -> AbstractContextManager[OnProgress | None]:
    def state(progress: Any) -> tuple[float, float | None, str]:
        status = f"score {progress.best_score:.3f}, {progress.evaluations} candidates"
        if progress.budget_s:
            return progress.elapsed_s, progress.budget_s, status
        return progress.evaluations, max_evaluations, status

    return _bar(name, state)


def batch_progress_bar() -> AbstractContextManager[OnProgress | None]:
    return _bar("Batch", lambda now: (now.done, now.total, f"{now.done:,} of {now.total:,} circuits"))


@contextmanager
def _bar(name: str, state: Callable[[Any], tuple[float, float | None, str]]) -> Iterator[OnProgress | None]:
    """A callback that draws what is done, of how much, and a status. None unless on a terminal."""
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
            done, total, status = state(progress)
            bar.update(task, completed=done, total=total, status=status)

        yield update


def _print_comparison(report: Mapping[str, Any], *, stderr: bool) -> None:
    header = ("", baseline_label(report), "Tuned", "Change")
    print_table(header, cost_rows(report), right=(1, 2, 3), stderr=stderr)
    if stand_in := report.get("baseline_stand_in"):
        say(f"Baseline {stand_in}", stderr=stderr)
    say(f"Score    {score_line(report)}", stderr=stderr)


def _console(stderr: bool) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)
