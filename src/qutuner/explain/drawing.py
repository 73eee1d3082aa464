"""A result in four panels: the costs, the placement, what each step gained, and the search."""

from __future__ import annotations

import io
from importlib.util import find_spec
from typing import TYPE_CHECKING

from qutuner.explain import text
from qutuner.steps import name_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from qiskit import QuantumCircuit
    from qiskit.transpiler import Target

PLOT_FORMATS = ("png", "svg", "pdf")
HOW_TO_DRAW = "install the plot extra: pip install 'qutuner[plot]'"
GREY, BLUE, ORANGE = "#9aa0a6", "#1a66c2", "#e08214"


def can_draw() -> bool:
    return find_spec("matplotlib") is not None


def draw(
    report: text.Report, compiled: QuantumCircuit, target: Target | None, format: str, title: str = ""
) -> bytes:
    from matplotlib.figure import Figure

    from qutuner.explain.placement import draw_placement

    figure = Figure(figsize=(12, 8), layout="constrained")
    if title:
        figure.suptitle(title, parse_math=False, fontweight="bold")
    (costs, placement), (steps, search) = figure.subplots(2, 2)
    _draw_costs(costs, report)
    draw_placement(placement, compiled, target)
    _draw_steps(steps, report)
    _draw_search(search, report)
    for axes in (costs, steps, search):
        axes.spines[["top", "right"]].set_visible(False)
    picture = io.BytesIO()
    figure.savefig(picture, format=format, dpi=120)
    return picture.getvalue()


def _draw_costs(axes: Axes, report: text.Report) -> None:
    """Each pair of bars has a scale of its own, since the costs differ in size and unit."""
    before, after = report["baseline_cost"], report["cost"]
    labels = text.COUNT_LABELS | ({"duration_s": "Duration"} if before["duration_s"] else {})
    for offset, label, cost, colour in (
        (-0.2, text.baseline_label(report), before, GREY),
        (0.2, "Tuned", after, BLUE),
    ):
        lengths = [cost[key] / (max(before[key], after[key]) or 1) for key in labels]
        bars = axes.barh(
            [row + offset for row in range(len(labels))], lengths, 0.4, label=label, color=colour
        )
        values = [text.duration(cost[key]) if key == "duration_s" else f"{cost[key]:,}" for key in labels]
        axes.bar_label(bars, values, padding=3)
    axes.set_yticks(range(len(labels)), labels.values())
    axes.set(title="Before and after", xticks=[], xlim=(0, 1.2), ylim=(len(labels) + 0.3, -0.6))
    axes.spines["bottom"].set_visible(False)
    axes.legend(frameon=False, ncols=2, loc="lower left")


def _draw_steps(axes: Axes, report: text.Report) -> None:
    gains = report["step_gains"]
    counts = [gain["two_qubit_after"] or 0 for gain in gains]
    bars = axes.barh(
        range(len(gains)), counts, 0.6, color=[BLUE if g["stage"] != "before" else ORANGE for g in gains]
    )
    notes = [_gain_note(gain, earlier) for gain, earlier in zip(gains, [None, *gains], strict=False)]
    axes.bar_label(bars, notes, padding=3)
    axes.set_yticks(range(len(gains)), [name_of(gain["step"]) for gain in gains])
    axes.set(title="What each step gained", xlim=(0, 1.9 * max([1, *counts])))
    axes.set_ylim(max(len(gains), 4) - 0.5, -0.5)
    axes.set_xlabel("Two-qubit gates after the step (orange: before routing)")
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]


def _gain_note(gain: text.Report, earlier: text.Report | None) -> str:
    before, after = gain["two_qubit_before"], gain["two_qubit_after"]
    if after is None:
        return "not counted"
    if before is not None and before != after:
        return f"{after:,} ({after - before:+,})"
    if earlier and earlier["cost"] and gain["cost"]:
        one_qubit, depth = (gain["cost"][key] - earlier["cost"][key] for key in ("one_qubit", "depth"))
        return f"{after:,} (one-qubit {one_qubit:+,}, depth {depth:+,})"
    return f"{after:,}"


def _draw_search(axes: Axes, report: text.Report) -> None:
    seconds, scores = zip(*report["history"], (report["seconds"], report["score"]), strict=True)
    axes.axhline(0, color=GREY, linestyle="--", label=text.baseline_label(report))
    axes.step(seconds, scores, where="post", color=BLUE, label="Best so far")
    axes.set(xlabel="Seconds", ylabel=f"Score ({report['objective']})", xlim=(0, None))
    axes.set_title(text.outlook(report).replace(": ", ":\n"))
    axes.legend(frameon=False)
