"""The tables, in Markdown. One with no rows yet is left out."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path, PurePosixPath

import numpy as np

from benchmarks.evaluation import studies
from benchmarks.evaluation.columns import (
    FAULTS,
    TIME,
    Columns,
    Rows,
    has_verdict,
    markdown,
    table,
    with_interval,
)
from benchmarks.evaluation.marking import scored
from benchmarks.evaluation.results import Results, Run, column
from benchmarks.evaluation.standings import standings_of
from benchmarks.evaluation.studies import ANY_INPUT, BAYESIAN, DEFAULT, FROM_ZERO, PAPER, QUICK, STUDIES
from benchmarks.evaluation.terms import Row, Setting
from qutuner.circuits.cost import Cost
from qutuner.objectives import OBJECTIVES

SUITE_RUNS = {
    "default preset, any input": (ANY_INPUT, DEFAULT),
    "paper preset, from zero": (FROM_ZERO, PAPER),
}


def _reduction(place: int) -> Callable[[Rows], str]:
    return lambda rows: f"{column(rows, 'reductions')[:, place].mean():.1%}"


_SCORE: Columns = {
    "Circuits": len,
    "Mean score": lambda rows: with_interval(column(rows, "score")),
    "Median": lambda rows: f"{np.median(column(rows, 'score')):.3f}",
}
_REDUCTIONS: Columns = {"Two-qubit": _reduction(0), "One-qubit": _reduction(1), "Depth": _reduction(2)}
_ALL: Columns = {**_SCORE, **_REDUCTIONS, **TIME, **FAULTS}
_NO_GAIN: Columns = {"No gain": lambda rows: f"{(column(rows, 'score') <= 0).mean():.0%}"}


def _by_method(results: Results, runs: Iterable[Run]) -> dict[str, Rows]:
    return {method: rows for (_, method), rows in results.side_by_side(runs).items()}


def _by_group(results: Results, run: Run) -> str:
    groups = defaultdict(list)
    for row in results.of(*run):
        groups[PurePosixPath(row["circuit"]).parent.as_posix()].append(row)
    spread = {
        "Quartiles": lambda rows: "{:.3f} to {:.3f}".format(*np.quantile(column(rows, "score"), (0.25, 0.75)))
    }
    fallback = {"Fallback": lambda rows: f"{np.mean([row.get('fell_back', True) for row in rows]):.0%}"}
    columns = {
        **_SCORE,
        **spread,
        **_REDUCTIONS,
        **TIME,
        **_NO_GAIN,
        **(fallback if run[1] == PAPER else {}),
        **FAULTS,
    }
    return table("Group", {**groups, "all": results.of(*run)} if groups else {}, columns)


def _changes(results: Results, setting: Setting, variants: Collection[str]) -> str:
    """Each variant's difference from the first, paired by circuit."""
    methods, control = _by_method(results, ((setting, name) for name in variants)), next(iter(variants))
    if len(methods) < 2 or control not in methods:
        return ""
    scores = column(methods[control], "score")
    columns = {
        "Circuits": len,
        "Mean score": lambda rows: f"{column(rows, 'score').mean():.3f}",
        "Change": lambda rows: with_interval(column(rows, "score") - scores, "+"),
        **TIME,
        **FAULTS,
    }
    return table("Method", methods, columns)


def _against_bayesian(results: Results) -> str:
    lines = []
    for setting, method in ((FROM_ZERO, PAPER), (FROM_ZERO, QUICK), (studies.TKET_FROM_ZERO, PAPER)):
        pair = _by_method(results, [(setting, method), (setting, BAYESIAN)])
        if len(pair) == 2:
            ours, theirs = pair.values()
            two_qubit = [column(rows, "reductions")[:, 0].mean() for rows in (ours, theirs)]
            lines.append(
                [
                    f"{method}, {setting.compiler}",
                    with_interval(column(ours, "score") - column(theirs, "score"), "+"),
                    f"{two_qubit[0] / two_qubit[1]:.2f} times" if two_qubit[1] > 0 else "",
                    f"{column(ours, 'seconds').sum() / column(theirs, 'seconds').sum():.1%}",
                    len({row["run"] for row in (*ours, *theirs)}),
                ]
            )
    return markdown(
        ["Method", "Difference in score", "Ratio of two-qubit reductions", "Ratio of times", "Runs"], lines
    )


def _miscompilation(results: Results) -> str:
    def share(test: Callable[[Row], bool]) -> Callable[[Rows], str]:
        def cell(rows: Rows) -> str:
            gains, chosen = column(rows, "claimed").clip(0), np.array([test(row) for row in rows])
            return f"{chosen.sum()}, with {gains[chosen].sum() / max(gains.sum(), 1e-12):.0%} of the gain"

        return cell

    runs = [(FROM_ZERO, name) for name in (BAYESIAN, "genetic algorithm", PAPER)]
    runs.append((ANY_INPUT, "random search"))
    columns = {
        "Score if unchecked": lambda rows: f"{column(rows, 'claimed').mean():.3f}",
        "Wrong results": share(has_verdict("wrong")),
        "Results that no check could decide": share(has_verdict("unchecked")),
        "Right only from zero, though they measure nothing": share(
            lambda row: row.get("as_a_block") == "wrong"
        ),
    }
    return table("Search", _by_method(results, runs), columns)


def _objectives(results: Results) -> str:
    pair = results.side_by_side([(ANY_INPUT, DEFAULT), (studies.FIDELITY, DEFAULT)])
    fidelity = {
        "Mean estimated fidelity": lambda rows: (
            f"{np.mean([np.exp(row['cost']['log_fidelity']) if 'cost' in row else 0.0 for row in rows]):.3f}"
        )
    }
    groups = {f"tuned for {setting.objective}": rows for (setting, _), rows in pair.items()}
    if len(pair) < 2:
        return ""
    groups["level 3"] = results.of(ANY_INPUT, studies.BASELINE, column(groups["tuned for gates"], "circuit"))
    baselines = {row["circuit"]: row for row in groups["level 3"]}

    def score_under(objective: str) -> Callable[[Rows], str]:
        return lambda rows: with_interval(
            column(
                [scored(row | {"objective": objective}, baselines[row["circuit"]]) for row in rows], "score"
            )
        )

    scores = {f"Score under {objective}": score_under(objective) for objective in ("gates", "fidelity")}

    def with_idle_time(rows: Rows) -> str:
        costs = (
            (Cost(**row["cost"]), Cost(**baselines[row["circuit"]]["cost"])) for row in rows if "cost" in row
        )
        return with_interval(np.array([OBJECTIVES["fidelity"].merit(*pair) for pair in costs]))

    scores["The same with idle time"] = with_idle_time
    return table("Result", groups, {"Circuits": len, **scores, **fidelity, **_REDUCTIONS, **FAULTS})


def _left_out(results: Results) -> str:
    lines = (
        [setting.compiler, setting.backend or "none", "zero" if setting.from_zero else "any", cause, count]
        for setting, rows in results.left_out.items()
        for cause, count in Counter(row.get("detail", row["verdict"]) for row in rows).items()
    )
    return markdown(["Compiler", "Device", "Input", "Why there is no baseline", "Circuits"], lines)


def _models(results: Results, key: str, columns: Mapping[str, str]) -> str:
    latest = {row[key]: row for row in results.rows.all if key in row}
    lines = ([row[name] for name in columns.values()] for row in latest.values())
    return markdown(columns, lines)


def tables_of(results: Results) -> dict[str, str]:
    peers = _by_method(results, STUDIES["peers"].runs)
    paper = _by_method(results, [(FROM_ZERO, QUICK), (FROM_ZERO, BAYESIAN), *STUDIES["paper"].runs])
    devices = results.side_by_side(STUDIES["transfer"].runs)
    tket = results.side_by_side(run for run in STUDIES["adaptation"].runs if run[0].compiler == "pytket")
    tables = {
        "left out": _left_out(results),
        **{title: _by_group(results, run) for title, run in SUITE_RUNS.items()},
        "peers": table("Method", peers, _ALL),
        "paper's rivals": table("Method", paper, _ALL),
        "against Bayesian optimisation": _against_bayesian(results),
        "miscompilation": _miscompilation(results),
        "transfer": table("Device", {run[0].backend: rows for run, rows in devices.items()}, _ALL),
        "paper ablation": _changes(results, FROM_ZERO, studies.PAPER_ABLATIONS),
        "features": _models(
            results,
            "removed",
            {
                "Without": "removed",
                "MSE": "mse",
                "Cross-entropy": "cross_entropy",
                "First score": "score_after_1",
            },
        ),
        "neighbours": _models(
            results,
            "neighbours_in",
            {
                "Bundle": "neighbours_in",
                "Nearest by pass embedding": "by_embedding",
                "Nearest by static features": "by_features",
                "At random": "at_random",
            },
        ),
        "sensitivity": _changes(results, FROM_ZERO, studies.SENSITIVITY),
        "corpus size": _changes(results, FROM_ZERO, studies.CORPUS_SIZES),
        "pytket": table(
            "Method",
            {
                f"{name}, {'from zero' if on.from_zero else 'any input'}": rows
                for (on, name), rows in tket.items()
            },
            _ALL,
        ),
        "objectives": _objectives(results),
        **standings_of(results),
    }
    return {name: text for name, text in tables.items() if text}


def filled(page: str, tables: Mapping[str, str]) -> str:
    """The page with the table under each `<!-- table: NAME -->` replaced."""
    marked = re.compile(r"^<!-- table: (.+) -->\n(?:\|.*\n)*", re.MULTILINE)
    return marked.sub(
        lambda old: f"<!-- table: {old[1]} -->\n{tables[old[1]]}\n" if old[1] in tables else old[0], page
    )


def fill_page(page: Path, tables: Mapping[str, str]) -> None:
    page.write_text(filled(page.read_text(encoding="utf-8"), tables), encoding="utf-8")
