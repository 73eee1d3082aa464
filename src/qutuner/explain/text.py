"""The words and table rows that the terminal, the picture and the page share. It imports nothing heavy."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

from qutuner.circuits.tolerance import TOLERANCE
from qutuner.steps import Steps, step_text

Report = Mapping[str, Any]

_SHOWN_GAIN = 0.0005

COUNT_LABELS = {
    "two_qubit": "Two-qubit gates",
    "one_qubit": "One-qubit gates",
    "depth": "Depth",
    "two_qubit_depth": "Two-qubit depth",
    "distinct_layers": "Distinct layers",
}


def printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def baseline_label(report: Report) -> str:
    return "Qiskit level 3" if report["compiler"] == "qiskit" else "TKET level 2"


def one_line(report: Report) -> str:
    before, after = report["baseline_cost"], report["cost"]
    return (
        f"<Result: two-qubit gates {before['two_qubit']:,} -> {after['two_qubit']:,}, "
        f"depth {before['depth']:,} -> {after['depth']:,}, "
        f"score {report['score']:.3f} ({report['objective']}), {report['verification']}>"
    )


def title(report: Report, name: str) -> str:
    joint = "on" if report["recipe"].get("has_device", True) else "with"
    return printable(f"{name} {joint} {report['device']}")


def cost_rows(report: Report) -> list[tuple[str, str, str, str]]:
    """Each cost's label, its value for the baseline and for the result, and the change."""
    before, after = report["baseline_cost"], report["cost"]

    def row(label: str, key: str, text: Callable[[Any], str]) -> tuple[str, str, str, str]:
        change = f"{after[key] / before[key] - 1:+.1%}" if before[key] else ""
        return label, text(before[key]), text(after[key]), change

    # An older server reports fewer costs.
    rows = [row(label, key, "{:,}".format) for key, label in COUNT_LABELS.items() if key in after]
    if before.get("duration_s"):
        rows.append(row("Duration", "duration_s", duration))
    if before["log_fidelity"]:
        rows.append(("Estimated fidelity", _fidelity(before), _fidelity(after), ""))
    return rows


def duration(seconds: float) -> str:
    return f"{1e6 * seconds:.3g} us" if seconds < 9.995e-4 else f"{1e3 * seconds:,.2f} ms"


def score_line(report: Report) -> str:
    effort = f"{report['evaluations']:,} candidates in {report['seconds']:.1f} s"
    return f"{report['score']:.3f} ({report['objective']}), from {effort}"


def recipe_line(report: Report) -> str:
    return str(Steps.from_dict(report["recipe"]["steps"], step_text))


def check_line(report: Report) -> str:
    return f"{report['verification']} ({report['verification_method']}), {scope(report)}"


def scope(report: Report) -> str:
    """Which freedoms applied."""
    inputs = "from |0...0>" if report["qubits_initially_zero"] else "for every input state"
    outputs = "on the measured bits only" if report.get("measured_bits_only") else "on every qubit"
    phase = [", up to a global phase"] if report.get("up_to_phase") else []
    tolerance = report.get("tolerance", TOLERANCE)
    slack = [f", to an infidelity of {tolerance:g}"] if tolerance > TOLERANCE else []
    return "".join([f"{inputs}, {outputs}", *phase, *slack])


def outlook(report: Report) -> str:
    late = report["late_gain"]
    gained = f"the second half of the search gained {f'{late:.3f}' if late >= _SHOWN_GAIN else 'nothing'}"
    if not report["more_time_may_help"]:
        return f"More time is unlikely to help: {gained if late < _SHOWN_GAIN else 'the gains had run out'}"
    return f"More time may help: {gained if late >= _SHOWN_GAIN else 'few recipes were tried'}"


def _fidelity(cost: Mapping[str, float]) -> str:
    return f"{Decimal(cost['log_fidelity']).exp():.3g}"  # A float would underflow on a large circuit.
