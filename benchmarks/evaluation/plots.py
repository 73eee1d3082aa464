"""Gates left on each workload, score against seconds for the paper's methods, and the suite's spread."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path, PurePosixPath

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from benchmarks.evaluation.results import Results, Run, column, interval
from benchmarks.evaluation.standings import best_peers, entries_of
from benchmarks.evaluation.studies import (
    ANY_INPUT,
    BAYESIAN,
    CONTESTS,
    DEFAULT,
    FROM_ZERO,
    PAPER,
    QUICK,
    STUDIES,
    WORKLOADS,
)
from benchmarks.evaluation.terms import Row

_OURS, _THEIRS = "#b5342a", "#3d5a80"


def draw_plots(results: Results, folder: Path) -> None:
    if peers := best_peers(entries_of(results, CONTESTS[WORKLOADS])):
        figure = Figure(figsize=(9, 3.4), layout="constrained")
        _gates_left(figure.subplots(), peers)
        _save(figure, folder / "workloads.svg")
    if runs := results.side_by_side([(FROM_ZERO, QUICK), (FROM_ZERO, BAYESIAN), *STUDIES["paper"].runs]):
        figure = Figure(figsize=(5.5, 4), layout="constrained")
        _score_against_seconds(figure.subplots(), runs)
        _save(figure, folder / "score-against-seconds.svg")
    if results.of(ANY_INPUT, DEFAULT):
        figure = Figure(figsize=(7, 3), layout="constrained")
        _spread(figure.subplots(), results)
        _save(figure, folder / "spread.svg")


def _gates_left(axes: Axes, peers: list[Row]) -> None:
    def left(row: Row) -> float:
        return 1 - row["reductions"][0]

    peers = sorted(peers, key=lambda row: left(row["ours"]))
    names = [row["circuit"].removeprefix(CONTESTS[WORKLOADS].prefix) for row in peers]
    axes.axhline(1, color="grey", linewidth=1, label="Qiskit level 3")
    axes.plot(names, [*map(left, peers)], "D", color=_THEIRS, markersize=4, label="Best peer")
    axes.bar(names, [left(row["ours"]) for row in peers], color=_OURS, label=CONTESTS[WORKLOADS].ours)
    axes.set_xticks(
        names, names, rotation=40, horizontalalignment="right", rotation_mode="anchor", fontsize=8
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(ylabel="Two-qubit gates left", xmargin=0.01)
    axes.spines[["top", "right"]].set_visible(False)
    axes.figure.legend(loc="outside upper center", ncols=3, frameon=False)


def _score_against_seconds(axes: Axes, runs: dict[Run, list[Row]]) -> None:
    by_score = sorted(runs.items(), key=lambda item: -column(item[1], "score").mean())
    for place, ((_, method), rows) in enumerate(by_score):
        scores, seconds = column(rows, "score"), column(rows, "seconds").mean()
        colour = _OURS if method in (QUICK, PAPER) else _THEIRS
        axes.plot([seconds] * 2, interval(scores), color=colour, alpha=0.4)
        axes.plot(seconds, scores.mean(), "o", color=colour)
        offset = (5, -10 if place % 2 else 4)  # Near scores take turns, or their labels would collide.
        axes.annotate(method, (seconds, scores.mean()), offset, textcoords="offset points", fontsize=8)
    axes.axhline(0, color="grey", linewidth=0.5)
    axes.set(xscale="log", xlabel="Mean seconds for a circuit", ylabel="Mean gain over level 3")
    axes.set_xlim(right=5 * axes.get_xlim()[1])  # Room for the last label.


def _spread(axes: Axes, results: Results) -> None:
    groups = defaultdict(list)
    for row in results.of(ANY_INPUT, DEFAULT):
        groups[PurePosixPath(row["circuit"]).parent.as_posix()].append(row["score"])
    for place, scores in enumerate(groups.values()):
        jitter = np.random.default_rng(place).uniform(-0.2, 0.2, len(scores))
        axes.plot(scores, place + jitter, ".", color=_OURS, alpha=0.6)
    axes.set_yticks(range(len(groups)), list(groups), parse_math=False)
    axes.set(xlabel="Gain over level 3 on each circuit", title=f"{DEFAULT}, for any input state")
    axes.invert_yaxis()


def _save(figure: Figure, path: Path) -> None:
    with matplotlib.rc_context({"svg.hashsalt": "qutuner", "svg.fonttype": "none"}):  # So that it repeats.
        figure.savefig(path, metadata={"Date": None, "Creator": None})
