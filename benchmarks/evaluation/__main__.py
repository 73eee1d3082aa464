"""QuTuner against the paper's baselines and today's compilers, on a folder of circuits.

It adds a row to OUT/rows.jsonl for each circuit and method that has none, then writes tables and plots.
Stop it at any time, and run it again to go on. Run it from the top of a checkout, on an idle machine.
"""

from __future__ import annotations

import argparse
from pathlib import Path

from benchmarks.evaluation.plots import draw_plots
from benchmarks.evaluation.results import Results
from benchmarks.evaluation.rows import Rows
from benchmarks.evaluation.running import measure_models, run_all
from benchmarks.evaluation.studies import LLM, METHODS, STUDIES
from benchmarks.evaluation.tables import fill_page, tables_of
from benchmarks.evaluation.terms import Means
from qutuner.pipeline.sources import circuits_in


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.evaluation", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("folder", type=Path, nargs="?", help="its subfolders are the groups; without it, nothing is run")
    add("--out", type=Path, default=Path("benchmarks/results"))
    add("--study", action="append", choices=[*STUDIES, "models"], help="by default, all")
    add("--skip", action="append", default=[], choices=METHODS, metavar="METHOD")
    add(
        "--sample",
        type=Path,
        metavar="LIST",
        help="a file that lists the circuits for all studies but `suite`",
    )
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
    folder = arguments.folder.resolve()
    every = sample = [path.relative_to(folder).as_posix() for path in circuits_in(folder)]
    if arguments.sample:
        listed = filter(None, arguments.sample.read_text(encoding="utf-8-sig").splitlines())
        sample = [
            (arguments.sample.parent / line).resolve().relative_to(folder).as_posix() for line in listed
        ]
    means = Means(arguments.training, arguments.llm_url, arguments.llm_model, arguments.llm_characters)
    skipped = {*arguments.skip, *(() if arguments.llm_url else (LLM,))}
    for name in arguments.study or [*STUDIES, "models"]:
        if name == "models":
            measure_models(rows, means)
            continue
        study = STUDIES[name]
        runs = [(setting, method) for setting, method in study.runs if method not in skipped]
        run_all(folder, every if study.on_every_circuit else sample, runs, rows, means)


def main() -> None:
    parser = _parser()
    arguments = parser.parse_args()
    if bool(arguments.llm_url) != bool(arguments.llm_model):
        parser.error("--llm-url and --llm-model go together")
    rows = Rows(arguments.out / "rows.jsonl")
    if arguments.folder:
        _run(arguments, rows)
    results = Results(rows)
    tables = tables_of(results)
    print(*(f"{name}\n\n{table}" for name, table in tables.items()), sep="\n\n")
    for page in arguments.page:
        fill_page(page, tables)
    draw_plots(results, arguments.out)


if __name__ == "__main__":
    main()
