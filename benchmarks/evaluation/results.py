"""Rows joined with their baselines, and the statistics that tables and plots share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from benchmarks.evaluation.marking import scored
from benchmarks.evaluation.rows import Rows
from benchmarks.evaluation.studies import BASELINE
from benchmarks.evaluation.terms import SEED, Row, Setting

RESAMPLES = 10_000

Run = tuple[Setting, str]


class Results:
    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self._by_run: dict[Run, dict[str, Row]] = {}
        for row in rows.all:
            if "circuit" in row:
                self._by_run.setdefault((Setting.of(row), row["method"]), {})[row["circuit"]] = row
        self.left_out: dict[Setting, list[Row]] = {}  # Circuits with no baseline to be scored against.
        for (setting, method), by_circuit in self._by_run.items():
            if method == BASELINE:
                self.left_out[setting] = [row for row in by_circuit.values() if "cost" not in row]
        for (setting, _), by_circuit in self._by_run.items():
            for row in self.left_out[setting]:
                by_circuit.pop(row["circuit"], None)

    def of(self, setting: Setting, method: str, circuits: Iterable[str] | None = None) -> list[Row]:
        rows = self._by_run.get((setting, method), {})
        names = sorted(rows if circuits is None else circuits)
        return [scored(rows[name], self._by_run[setting, BASELINE][name]) for name in names]

    def side_by_side(self, runs: Iterable[Run]) -> dict[Run, list[Row]]:
        """Those of the runs that have rows, on the circuits that they all have."""
        present = [run for run in runs if run in self._by_run]
        shared = set.intersection(*(set(self._by_run[run]) for run in present)) if present else set()
        return {run: self.of(*run, shared) for run in present if shared}


def column(rows: Sequence[Row], name: str) -> np.ndarray:
    return np.array([row[name] for row in rows])


def interval(values: np.ndarray) -> tuple[float, float]:
    """A 95% bootstrap interval of the mean, over circuits."""
    means = np.random.default_rng(SEED).choice(values, (RESAMPLES, len(values))).mean(1)
    low, high = np.quantile(means, (0.025, 0.975))
    return low, high
