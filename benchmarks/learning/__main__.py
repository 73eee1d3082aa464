"""Whether the default models beat the best fixed order of recipes, on circuits that neither was fitted on.

A second run skips what is in the file of rows. It exits 1 if a margin is missed.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.evaluation.results import column, interval
from benchmarks.evaluation.rows import Rows
from benchmarks.evaluation.terms import Row
from benchmarks.learning import problems
from benchmarks.learning.contests import BUDGET_S, CATCHING_UP, searches, suggestions
from benchmarks.learning.rival import COMPILER, OBJECTIVE, FixedOrder, fitted
from qutuner.circuits.cost import Cost
from qutuner.models.bundle import Bundle, shipped_bundle
from qutuner.models.default.dataset import load_examples
from qutuner.pipeline import layout
from qutuner.search.startup import start_up
from qutuner.steps import Steps
from qutuner.workers.pool import shared_pool
from qutuner.workers.threads import usable_cores

# Ours, the rival's, and the margin. The interval must lie above zero too.
COMPARISONS = {
    "First suggestion": ("first", "rival's first", 0.08),
    f"Tuned for {BUDGET_S:g} s": ("tuned", "rival tuned", 0.03),
    f"The rival for {CATCHING_UP * BUDGET_S:g} s": ("tuned", "rival tuned for longer", 0.0),
}
TIMELY_SHARE = 0.9


def rival_of(bundle: Bundle, run: Path, rows: Rows) -> FixedOrder:
    """It is kept among the rows, so that only its first use needs the training run."""
    key = {"rival of": bundle.manifest.version}
    if not rows.having(**key):
        if not (run / layout.EXAMPLES).is_file():
            raise SystemExit(f"{run} has no {layout.EXAMPLES}. Name the run that made the bundle with --run.")
        rival = fitted(bundle.models, load_examples(run / layout.EXAMPLES)[0])
        rows.add(key | {"recipes": [steps.to_dict() for steps in rival.recipes], "ending": rival.ending})
    (row,) = rows.having(**key)
    return FixedOrder([Steps.from_dict(fields) for fields in row["recipes"]], tuple(row["ending"]))


def missed_in(results: list[Row]) -> int:
    print(
        f"Mean score on {len(results)} circuits: ours, the rival's, and their difference with a 95% interval"
    )
    missed = 0
    for title, (*names, margin) in COMPARISONS.items():
        if names[0] not in results[0]:
            continue
        ours, theirs = (column(results, name) for name in names)
        low, high = interval(gaps := ours - theirs)
        missed += (is_missed := bool(gaps.mean() < margin or low <= 0))
        figures = f"{ours.mean():.3f}  {theirs.mean():.3f}  {gaps.mean():+.3f} ({low:+.3f} to {high:+.3f})"
        print(f"{title:20} {figures}{'  MISSED' * is_missed}")
    predicted, taken = np.array([pair for row in results for pair in row["predicted and taken"]]).T
    share = np.mean((predicted <= 2 * taken) & (taken <= 2 * predicted))
    is_missed = bool(share < TIMELY_SHARE)
    print(f"Seconds within a factor of 2: {share:.0%} of {len(taken)}{'  MISSED' * is_missed}")
    return missed + is_missed


def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.learning", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "--list", type=Path, help="a file with a line for each circuit: FILE DEVICE [from-zero]"
    )
    parser.add_argument(
        "--hamiltonians", type=Path, metavar="FOLDER", help="each in its given order and in any"
    )
    parser.add_argument(
        "--left-out", action="store_true", help="the families that the bundle did not learn from"
    )
    parser.add_argument("--bundle", type=Path, default=shipped_bundle(COMPILER, OBJECTIVE, "default"))
    parser.add_argument(
        "--run", type=Path, default=Path("runs/full"), help="the training that made the bundle"
    )
    parser.add_argument("--rows", type=Path, default=Path("benchmarks/results/learning.jsonl"))
    parser.add_argument(
        "--no-searches", action="store_true", help="leave out the part that needs an idle machine"
    )
    args = parser.parse_args()

    bundle, rows = start_up(shared_pool(), usable_cores(), args.bundle), Rows(args.rows)
    chosen = problems.listed(args.list) if args.list else {}
    chosen |= problems.hamiltonians(args.hamiltonians) if args.hamiltonians else {}
    chosen |= problems.left_out(bundle.manifest.corpus["families_left_out"]) if args.left_out else {}
    if not chosen:
        parser.error("give --list, --hamiltonians, or --left-out and a bundle that left some families out")
    rival, results = rival_of(bundle, args.run, rows), []

    def part(name: str, title: str, measure: Callable[..., Row], *given: Cost) -> Row:
        if not rows.having(**(key := {"circuit": name, "model": bundle.manifest.version, "part": title})):
            rows.add(key | measure(chosen[name](), *given, bundle, rival))
        return rows.having(**key)[0]

    for name in chosen:
        results.append(row := part(name, "suggestions", suggestions))
        if not args.no_searches:
            results[-1] = row | part(name, "searches", searches, Cost(*row["baseline"]))
    return int(missed_in(results) > 0)


if __name__ == "__main__":
    raise SystemExit(main())
