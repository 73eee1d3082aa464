"""The tables of the study `strongest`: QuTuner beside each peer, its losses, and the published records."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from statistics import geometric_mean

from benchmarks.evaluation.columns import FAULTS, TIME, Columns, Rows, markdown, table, with_interval
from benchmarks.evaluation.marking import ACCEPTED
from benchmarks.evaluation.results import Results, column
from benchmarks.evaluation.studies import CONTESTS, FILES, RECORDS, Contest
from benchmarks.evaluation.terms import INAPPLICABLE, Row

TIE = 0.005  # Of a score.
OURS, BEST_PEER = "QuTuner", "The best peer on each circuit"


def standings_of(results: Results) -> dict[str, str]:
    entries = {title: rows for title, contest in CONTESTS.items() if (rows := entries_of(results, contest))}
    if not entries:
        return {}
    losses = [line for title, rows in entries.items() for line in _losses(title, rows)]
    header = ["Inputs", "Circuit", "Best peer", "Its score", "QuTuner's", "Its two-qubit gates", "QuTuner's"]
    return {
        "strongest": _overview(entries),
        **{f"peers on {title}": _standing(rows) for title, rows in entries.items()},
        "where QuTuner loses": markdown(header, losses or [["None", *[""] * (len(header) - 1)]]),
        "published records": _records(results, entries.get(RECORDS, [])),
    }


def entries_of(results: Results, contest: Contest) -> list[Row]:
    """The peers' rows, each with QuTuner's row for the same circuit as `ours`."""
    ours = {row["circuit"]: row for row in results.of(contest.setting, contest.ours)}
    rows = (row for peer in contest.peers for row in results.of(contest.setting, peer))
    own = (row for row in rows if row["circuit"].startswith(contest.prefix) and row["circuit"] in ours)
    return [row | {"ours": ours[row["circuit"]]} for row in own if row["verdict"] != INAPPLICABLE]


def _usable(rows: Rows) -> list[Row]:
    return [row for row in rows if row["verdict"] in ACCEPTED]


def best_peers(entries: list[Row]) -> list[Row]:
    """For each circuit, the usable row with the highest score."""
    best = {row["circuit"]: row for row in sorted(_usable(entries), key=lambda row: row["score"])}
    return [best[name] for name in sorted(best)]


def _lead(row: Row) -> float:
    return row["ours"]["score"] - row["score"]


def _by_method(entries: list[Row]) -> dict[str, list[Row]]:
    """Under names that leave out the budget, which differs between contests."""
    groups = {OURS: list({row["circuit"]: row["ours"] | {"ours": row["ours"]} for row in entries}.values())}
    for row in entries:
        groups.setdefault(row["method"].partition(",")[0], []).append(row)
    return groups


def _overview(entries: dict[str, list[Row]]) -> str:
    """A line for each method, and a column for each kind of input."""
    contests = {title: _by_method(rows) | {BEST_PEER: best_peers(rows)} for title, rows in entries.items()}
    ((faults, count_faults),) = FAULTS.items()
    lines = []
    for method in (OURS, *CONTESTS[FILES].peers, BEST_PEER):
        if rows := [row for each in contests.values() for row in each.get(method, [])]:
            means = (_mean_where_usable(each.get(method, []), len(each[OURS])) for each in contests.values())
            lines.append([method, *means, count_faults(rows)])
    leads = ([*map(_lead, each[BEST_PEER])] for each in contests.values())
    lines.append(
        ["QuTuner's lead over it", *(with_interval(each, "+") if each else "" for each in leads), ""]
    )
    header = (f"{len(each[OURS])} {title}" for title, each in contests.items())
    return markdown(["Mean score on", *header, faults], lines)


def _mean_where_usable(rows: Rows, circuits: int) -> str:
    """A failure's score of 0 would flatter a weak peer."""
    if not (usable := _usable(rows)):
        return "none usable" if rows else ""
    return f"{column(usable, 'score').mean():.3f}" + (f" on {len(usable)}" if len(usable) < circuits else "")


def _standing(entries: list[Row]) -> str:
    groups = _by_method(entries) | {BEST_PEER: best_peers(entries)}

    def where_usable(cell: Callable[[Rows], str]) -> Callable[[Rows], str]:
        return lambda rows: cell(_usable(rows)) if _usable(rows) else ""

    columns: Columns = {
        "Usable results": lambda rows: f"{len(_usable(rows))} of {len(rows)}",
        "Mean score": where_usable(lambda rows: f"{column(rows, 'score').mean():.3f}"),
        "QuTuner's lead": where_usable(lambda rows: with_interval([*map(_lead, rows)], "+")),
        "Beats QuTuner on": lambda rows: sum(_lead(row) < -TIE for row in _usable(rows)),
        **TIME,
        **FAULTS,
    }
    return table("Method", groups, columns)


def _losses(title: str, entries: list[Row]) -> Iterator[list[object]]:
    for row in sorted(best_peers(entries), key=_lead):
        if _lead(row) < -TIE:
            peer = f"{row['method']}, {row['choice']}" if "choice" in row else row["method"]
            scores = (f"{each['score']:.3f}" for each in (row, row["ours"]))
            name = row["circuit"].removeprefix(CONTESTS[title].prefix)
            yield [title, name, peer, *scores, _two_qubit(row), _two_qubit(row["ours"])]


def _two_qubit(row: Row) -> int | str:
    return row["cost"]["two_qubit"] if row["verdict"] in ACCEPTED else row["verdict"]


def _records(results: Results, entries: list[Row]) -> str:
    records = {row["record_of"]: row["two_qubit"] for row in results.rows.all if "record_of" in row}
    counts = {}
    for name, record in records.items():
        if (rows := [row for row in _usable(entries) if row["circuit"] == name]) and _usable(
            [rows[0]["ours"]]
        ):
            counts[name] = record, _two_qubit(rows[0]["ours"]), min(map(_two_qubit, rows))
    lines = [[name.removeprefix(CONTESTS[RECORDS].prefix), *figures] for name, figures in counts.items()]
    if lines:
        ratios = (geometric_mean(each[place] / each[0] for each in counts.values()) for place in range(3))
        lines.append(["Geometric mean, over the record", *(f"{ratio:.2f}" for ratio in ratios)])
    return markdown(["Circuit", "Fewest CX published", "QuTuner", "Fewest of any peer"], lines)
