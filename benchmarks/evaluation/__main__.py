"""QuTuner against the paper's baselines and today's compilers.

It adds a row to OUT/rows.jsonl for each circuit and method that has none, then writes tables and plots.
Stop it at any time, and run it again to go on. Run it from the top of a checkout, on an idle machine.
"""

from __future__ import annotations

import argparse
import re
from pathlib import Path

from benchmarks.evaluation import inputs, studies
from benchmarks.evaluation.plots import draw_plots
from benchmarks.evaluation.results import Results, Run
from benchmarks.evaluation.rows import Rows
from benchmarks.evaluation.running import measure_models, run_all
from benchmarks.evaluation.studies import CONTESTS, LLM, METHODS, STUDIES
from benchmarks.evaluation.tables import fill_page, tables_of
from benchmarks.evaluation.terms import Means

_STUDIES = ["strongest", *STUDIES, "models"]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.evaluation", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("folder", type=Path, nargs="?", help="of circuit files; its subfolders are the groups")
    add("--out", type=Path, default=Path("benchmarks/results"))
    add("--study", action="append", choices=_STUDIES, help="by default all, or none if there is no folder")
    add("--skip", action="append", default=[], choices=METHODS, metavar="METHOD")
    add(
        "--sample",
        type=Path,
        metavar="LIST",
        help="a file that lists the circuits for all studies but `suite`",
    )
    add("--hamiltonians", type=Path, metavar="FOLDER", help="JSON files, each with `paulis` and `coeffs`")
    add("--records", type=Path, metavar="FOLDER", help="circuit files, with their fewest CX in records.json")
    add("--max-qubits", type=int, help="for the generated workloads")
    add("--only", type=re.compile, default="", metavar="PATTERN", help="run only circuits whose names match")
    add("--training", type=Path, default=Path("runs/full"), help="a run of the pipeline's full profile")
    add(
        "--llm-url",
        help="an OpenAI-compatible endpoint, with its key in LLM_API_KEY; without it, none is run",
    )
    add("--llm-model")
    add("--llm-characters", type=int, default=200_000, help="how much of a circuit fits the model's context")
    add("--page", type=Path, action="append", default=[], help="a Markdown page whose tables to replace")
    return parser


def _run(arguments: argparse.Namespace, rows: Rows) -> None:
    every = sample = inputs.files_in(arguments.folder.resolve()) if arguments.folder else {}
    if arguments.sample:
        sample = inputs.files_listed(arguments.sample, arguments.folder.resolve())
    means = Means(arguments.training, arguments.llm_url, arguments.llm_model, arguments.llm_characters)
    skipped = {*arguments.skip, *(() if arguments.llm_url else (LLM,))}

    def measure(circuits: inputs.Inputs, runs: list[Run]) -> None:
        chosen = {name: each for name, each in circuits.items() if re.search(arguments.only, name)}
        run_all(chosen, [(setting, method) for setting, method in runs if method not in skipped], rows, means)

    for name in arguments.study or _STUDIES:
        if name == "models":
            measure_models(rows, means)
        elif name == "strongest":
            for title, circuits in _contested(arguments, sample, rows).items():
                contest = CONTESTS[title]
                runs = [(contest.setting, method) for method in (contest.ours, *contest.peers)]
                measure({contest.prefix + name: each for name, each in circuits.items()}, runs)
        else:
            measure(every if STUDIES[name].on_every_circuit else sample, STUDIES[name].runs)


def _contested(arguments: argparse.Namespace, sample: inputs.Inputs, rows: Rows) -> dict[str, inputs.Inputs]:
    """The inputs of each contest. Published records become rows, so that the tables need no other file."""
    contested = {studies.WORKLOADS: inputs.workloads(arguments.max_qubits)}
    if folder := arguments.hamiltonians:
        contested[studies.IN_ORDER] = inputs.hamiltonians_in(folder, preserve_order=True)
        contested[studies.ANY_ORDER] = inputs.hamiltonians_in(folder, preserve_order=False)
    if folder := arguments.records:
        contested[studies.RECORDS] = inputs.files_in(folder)
        for name, count in inputs.records_in(folder).items():
            row = {"record_of": CONTESTS[studies.RECORDS].prefix + name, "two_qubit": count}
            if not rows.having(**row):
                rows.add(row)
    return contested | {studies.FILES: sample}


def main() -> None:
    parser = _parser()
    arguments = parser.parse_args()
    if bool(arguments.llm_url) != bool(arguments.llm_model):
        parser.error("--llm-url and --llm-model go together")
    needs_folder = arguments.sample or set(arguments.study or ()) & set(STUDIES)
    if needs_folder and not arguments.folder:
        parser.error("--sample, and every study but `strongest` and `models`, need a folder of circuits")
    if (arguments.hamiltonians or arguments.records) and not (arguments.folder or arguments.study):
        parser.error("to run on --hamiltonians or --records with no folder, add --study strongest")
    rows = Rows(arguments.out / "rows.jsonl")
    if arguments.folder or arguments.study:
        _run(arguments, rows)
    results = Results(rows)
    tables = tables_of(results)
    print(*(f"{name}\n\n{table}" for name, table in tables.items()), sep="\n\n")
    for page in arguments.page:
        fill_page(page, tables)
    draw_plots(results, arguments.out)


if __name__ == "__main__":
    main()
