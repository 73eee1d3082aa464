"""The tables, in Markdown. One with no rows yet is left out."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from benchmarks.evaluation import studies
from benchmarks.evaluation.marking import ACCEPTED, scored
from benchmarks.evaluation.results import Results, Run, column, interval
from benchmarks.evaluation.studies import ANY_INPUT, BAYESIAN, DEFAULT, FROM_ZERO, PAPER, QUICK, STUDIES
from benchmarks.evaluation.terms import Row, Setting

Rows = Sequence[Row]
Columns = Mapping[str, Callable[[Rows], object]]

SUITE_RUNS = {
    "default preset, any input": (ANY_INPUT, DEFAULT),
    "default preset, from zero": (FROM_ZERO, DEFAULT),
    "paper preset, from zero": (FROM_ZERO, PAPER),
}


def _with_interval(values: np.ndarray, sign: str = "") -> str:
    low, high = interval(values)
    return f"{values.mean():{sign}.3f} ({low:{sign}.3f} to {high:{sign}.3f})"


def _reduction(place: int) -> Callable[[Rows], str]:
    return lambda rows: f"{column(rows, 'reductions')[:, place].mean():.1%}"


def _counts(*tests: Callable[[Row], object]) -> Callable[[Rows], str]:
    return lambda rows: " / ".join(str(sum(bool(test(row)) for row in rows)) for test in tests)


def _verdict(*verdicts: str) -> Callable[[Row], bool]:
    return lambda row: row["verdict"] in verdicts


_SCORE: Columns = {
    "Circuits": len,
    "Mean score": lambda rows: _with_interval(column(rows, "score")),
    "Median": lambda rows: f"{np.median(column(rows, 'score')):.3f}",
}
_REDUCTIONS: Columns = {"Two-qubit": _reduction(0), "One-qubit": _reduction(1), "Depth": _reduction(2)}
_TIME: Columns = {"Seconds": lambda rows: f"{column(rows, 'seconds').mean():.1f}"}
_FAULTS: Columns = {
    "Wrong / failed / capped / unchecked": _counts(
        _verdict("wrong"), _verdict("failed", "unfit"), lambda row: row.get("capped"), _verdict("unchecked")
    )
}
_ALL: Columns = {**_SCORE, **_REDUCTIONS, **_TIME, **_FAULTS}
_USABLE: Columns = {"Usable results": lambda rows: f"{sum(map(_verdict(*ACCEPTED), rows))} of {len(rows)}"}
_NO_GAIN: Columns = {"No gain": lambda rows: f"{(column(rows, 'score') <= 0).mean():.0%}"}


def _markdown(header: Iterable[str], lines: Iterable[Iterable[object]]) -> str:
    header, lines = list(header), list(lines)
    # Group names come from the user's folders.
    cells = ([re.sub(r"([|\\<`*\[])", r"\\\1", str(cell)) for cell in line] for line in (header, *lines))
    text = [f"| {' | '.join(line)} |" for line in cells]
    return "\n".join([text[0], "|---" * len(header) + "|", *text[1:]]) if lines else ""


def _table(title: str, groups: Mapping[str, Rows], columns: Columns) -> str:
    lines = ([name, *(cell(rows) for cell in columns.values())] for name, rows in groups.items() if rows)
    return _markdown([title, *columns], lines)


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
        **_TIME,
        **_NO_GAIN,
        **(fallback if run[1] == PAPER else {}),
    }
    return _table("Group", {**groups, "all": results.of(*run)} if groups else {}, columns)


def _changes(results: Results, setting: Setting, variants: Collection[str]) -> str:
    """Each variant's difference from the first, paired by circuit."""
    methods, control = _by_method(results, ((setting, name) for name in variants)), next(iter(variants))
    if len(methods) < 2 or control not in methods:
        return ""
    scores = column(methods[control], "score")
    columns = {
        "Circuits": len,
        "Mean score": lambda rows: f"{column(rows, 'score').mean():.3f}",
        "Change": lambda rows: _with_interval(column(rows, "score") - scores, "+"),
        **_TIME,
        **_FAULTS,
    }
    return _table("Method", methods, columns)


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
                    _with_interval(column(ours, "score") - column(theirs, "score"), "+"),
                    f"{two_qubit[0] / two_qubit[1]:.2f} times" if two_qubit[1] > 0 else "",
                    f"{column(ours, 'seconds').sum() / column(theirs, 'seconds').sum():.1%}",
                    len({row["run"] for row in (*ours, *theirs)}),
                ]
            )
    return _markdown(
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
        "Wrong results": share(_verdict("wrong")),
        "Results that no check could decide": share(_verdict("unchecked")),
        "Right only from zero, though they measure nothing": share(
            lambda row: row.get("as_a_block") == "wrong"
        ),
    }
    return _table("Search", _by_method(results, runs), columns)


def _where_finished(results: Results, method: str) -> str:
    finished = [row["circuit"] for row in results.of(ANY_INPUT, method) if row["verdict"] in ACCEPTED]
    both = _by_method(results, [(ANY_INPUT, method), (ANY_INPUT, DEFAULT)])
    kept = {name: [row for row in rows if row["circuit"] in finished] for name, rows in both.items()}
    return _table("Method", kept, {**_SCORE, **_REDUCTIONS, **_TIME})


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
        return lambda rows: _with_interval(
            column(
                [scored(row | {"objective": objective}, baselines[row["circuit"]]) for row in rows], "score"
            )
        )

    scores = {f"Score under {objective}": score_under(objective) for objective in ("gates", "fidelity")}
    return _table("Result", groups, {"Circuits": len, **scores, **fidelity, **_REDUCTIONS, **_FAULTS})


def _left_out(results: Results) -> str:
    lines = (
        [setting.compiler, setting.backend, "zero" if setting.from_zero else "any", cause, count]
        for setting, rows in results.left_out.items()
        for cause, count in Counter(row.get("detail", row["verdict"]) for row in rows).items()
    )
    return _markdown(["Compiler", "Device", "Input", "Why there is no baseline", "Circuits"], lines)


def _models(results: Results, key: str, columns: Mapping[str, str]) -> str:
    latest = {row[key]: row for row in results.rows.all if key in row}
    lines = ([row[name] for name in columns.values()] for row in latest.values())
    return _markdown(columns, lines)


def tables_of(results: Results) -> dict[str, str]:
    peers = _by_method(results, STUDIES["peers"].runs)
    paper = _by_method(results, [(FROM_ZERO, QUICK), (FROM_ZERO, BAYESIAN), *STUDIES["paper"].runs])
    devices = results.side_by_side(STUDIES["transfer"].runs)
    tket = results.side_by_side(run for run in STUDIES["adaptation"].runs if run[0].compiler == "pytket")
    tables = {
        "headline": _table(
            "Method", peers, {"Mean score": _SCORE["Mean score"], **_REDUCTIONS, **_TIME, **_USABLE}
        ),
        "left out": _left_out(results),
        "suite": _table("Run", {title: results.of(*run) for title, run in SUITE_RUNS.items()}, _ALL),
        **{title: _by_group(results, run) for title, run in SUITE_RUNS.items()},
        "peers": _table("Method", peers, _ALL),
        "where BQSKit finishes": _where_finished(results, "BQSKit"),
        "paper's rivals": _table("Method", paper, _ALL),
        "against Bayesian optimisation": _against_bayesian(results),
        "miscompilation": _miscompilation(results),
        "transfer": _table("Device", {run[0].backend: rows for run, rows in devices.items()}, _ALL),
        "paper ablation": _changes(results, FROM_ZERO, studies.PAPER_ABLATIONS),
        "default ablation": _changes(results, ANY_INPUT, studies.QUICK_ABLATIONS),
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
        "pytket": _table(
            "Method",
            {
                f"{name}, {'from zero' if on.from_zero else 'any input'}": rows
                for (on, name), rows in tket.items()
            },
            _ALL,
        ),
        "objectives": _objectives(results),
    }
    return {name: table for name, table in tables.items() if table}


def filled(page: str, tables: Mapping[str, str]) -> str:
    """The page with the table under each `<!-- table: NAME -->` replaced."""
    marked = re.compile(r"^<!-- table: (.+) -->\n(?:\|.*\n)*", re.MULTILINE)
    return marked.sub(
        lambda old: f"<!-- table: {old[1]} -->\n{tables[old[1]]}\n" if old[1] in tables else old[0], page
    )


def fill_page(page: Path, tables: Mapping[str, str]) -> None:
    page.write_text(filled(page.read_text(encoding="utf-8"), tables), encoding="utf-8")
