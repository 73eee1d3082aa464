"""Score against seconds for every method, and the spread of QuTuner's scores in each group."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path, PurePosixPath

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.evaluation.results import Results, Run, column, interval
from benchmarks.evaluation.studies import ANY_INPUT, BAYESIAN, DEFAULT, FROM_ZERO, PAPER, QUICK, STUDIES

_OURS, _THEIRS = "#b5342a", "#3d5a80"


def draw_plots(results: Results, folder: Path) -> None:
    panels = {
        "Today's compilers, for any input state": STUDIES["peers"].runs,
        "The paper's methods, from |0...0>": [
            (FROM_ZERO, QUICK),
            (FROM_ZERO, BAYESIAN),
            *STUDIES["paper"].runs,
        ],
    }
    if panels := {title: runs for title, runs in panels.items() if results.side_by_side(runs)}:
        figure = Figure(figsize=(5.5 * len(panels), 4), layout="constrained")
        for axes, (title, runs) in zip(
            figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
        ):
            _score_against_seconds(axes, results, runs)
            axes.set_title(title)
        _save(figure, folder / "score-against-seconds.svg")
    if results.of(ANY_INPUT, DEFAULT):
        figure = Figure(figsize=(7, 3), layout="constrained")
        _spread(figure.subplots(), results)
        _save(figure, folder / "spread.svg")


def _score_against_seconds(axes: Axes, results: Results, runs: list[Run]) -> None:
    by_score = sorted(results.side_by_side(runs).items(), key=lambda item: -column(item[1], "score").mean())
    for place, ((_, method), rows) in enumerate(by_score):
        scores, seconds = column(rows, "score"), column(rows, "seconds").mean()
        colour = _OURS if method in (DEFAULT, QUICK, PAPER) else _THEIRS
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
