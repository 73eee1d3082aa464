"""What a notebook shows for a result."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape

from qiskit import QuantumCircuit
from qiskit.transpiler import Target

from qutuner.explain import text
from qutuner.explain.drawing import HOW_TO_DRAW, can_draw, draw


def page(report: text.Report, compiled: QuantumCircuit, target: Target | None) -> str:
    costs = [_row("th", ("", text.baseline_label(report), "Tuned", "Change"))]
    costs += [_row("td", row) for row in text.cost_rows(report)]
    facts = [
        ("Score", text.score_line(report)),
        ("Checked", text.check_line(report)),
        ("Recipe", text.recipe_line(report)),
        *([("Baseline", report["baseline_stand_in"])] if report["baseline_stand_in"] else []),
        ("Outlook", text.outlook(report)),
        *(("Warning", warning) for warning in report["warnings"]),
    ]
    lines = "<br>".join(f"<b>{label}</b> {escape(text.printable(fact))}" for label, fact in facts)
    # The two classes keep a notebook from reading dollar signs as mathematics.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><h4>{escape(text.title(report, compiled.name))}</h4>'
        f"<table>{''.join(costs)}</table><p>{lines}</p>{_picture(report, compiled, target)}</div>"
    )


def _row(tag: str, cells: Iterable[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"


def _picture(report: text.Report, compiled: QuantumCircuit, target: Target | None) -> str:
    if not can_draw():
        return f"<p>For pictures, {escape(HOW_TO_DRAW)}</p>"
    svg = draw(report, compiled, target, "svg").decode()
    return '<svg style="max-width: 100%; height: auto"' + svg.partition("<svg")[2]
