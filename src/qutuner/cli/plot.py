"""The picture that `--plot` draws: score against time, and the costs before and after."""

from __future__ import annotations

import io
from collections.abc import Mapping
from typing import Any

from qutuner.cli.terminal import COST_LABELS, baseline_label, printable

PLOT_FORMATS = ("png", "svg", "pdf")
_BASELINE_COLOUR, _TUNED_COLOUR = "#9aa0a6", "#1a66c2"


def draw(report: Mapping[str, Any], format: str) -> bytes:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 4), layout="constrained")
    figure.suptitle(printable(f"{report['file']} on {report['device']}"), parse_math=False)
    search, costs = figure.subplots(1, 2)

    seconds, scores = zip(*report["history"], (report["seconds"], report["score"]), strict=True)
    search.axhline(0, color=_BASELINE_COLOUR, linestyle="--", label=baseline_label(report))
    search.step(seconds, scores, where="post", color=_TUNED_COLOUR, label="Best so far")
    search.set(xlabel="Seconds", ylabel=f"Score ({report['objective']})", xlim=(0, None))
    search.legend(frameon=False)

    for offset, label, cost, colour in (
        (-0.2, baseline_label(report), report["baseline_cost"], _BASELINE_COLOUR),
        (0.2, "Tuned", report["cost"], _TUNED_COLOUR),
    ):
        places = [index + offset for index in range(len(COST_LABELS))]
        bars = costs.bar(places, [cost[key] for key in COST_LABELS], 0.4, label=label, color=colour)
        costs.bar_label(bars, fmt="{:,.0f}")
    costs.set_xticks(range(len(COST_LABELS)), COST_LABELS.values())
    costs.margins(y=0.2)
    costs.legend(frameon=False, ncols=2, loc="upper center")
    for axes in (search, costs):
        axes.spines[["top", "right"]].set_visible(False)

    picture = io.BytesIO()
    figure.savefig(picture, format=format, dpi=150)
    return picture.getvalue()
