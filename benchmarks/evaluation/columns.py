"""Markdown tables, and the columns that several of them have."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from benchmarks.evaluation.results import column, interval
from benchmarks.evaluation.terms import Row

Rows = Sequence[Row]
Columns = Mapping[str, Callable[[Rows], object]]


def with_interval(values: ArrayLike, sign: str = "") -> str:
    low, high = interval(np.asarray(values))
    return f"{np.mean(values):{sign}.3f} ({low:{sign}.3f} to {high:{sign}.3f})"


def has_verdict(*verdicts: str) -> Callable[[Row], bool]:
    return lambda row: row["verdict"] in verdicts


def _counts(*tests: Callable[[Row], object]) -> Callable[[Rows], str]:
    return lambda rows: " / ".join(str(sum(bool(test(row)) for row in rows)) for test in tests)


TIME: Columns = {"Seconds": lambda rows: f"{column(rows, 'seconds').mean():.1f}"}
FAULTS: Columns = {
    "Wrong / failed / capped / unchecked": _counts(
        has_verdict("wrong"),
        has_verdict("failed", "unfit"),
        lambda row: row.get("capped"),
        has_verdict("unchecked"),
    )
}


def markdown(header: Iterable[str], lines: Iterable[Iterable[object]]) -> str:
    header, lines = list(header), list(lines)
    # Group names come from the user's folders.
    cells = ([re.sub(r"([|\\<`*\[])", r"\\\1", str(cell)) for cell in line] for line in (header, *lines))
    text = [f"| {' | '.join(line)} |" for line in cells]
    return "\n".join([text[0], "|---" * len(header) + "|", *text[1:]]) if lines else ""


def table(title: str, groups: Mapping[str, Rows], columns: Columns) -> str:
    lines = ([name, *(cell(rows) for cell in columns.values())] for name, rows in groups.items() if rows)
    return markdown([title, *columns], lines)
