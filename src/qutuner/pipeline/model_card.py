"""The figures of the model card, taken from the bundles' manifests."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from qutuner.models.manifest import MANIFEST_FILE, Manifest, read_manifest

MARKER = "<!-- Everything below is generated from the manifests. -->\n"

Columns = dict[str, Callable[[Manifest], object]]


def _sources(counts: dict[str, int]) -> str:
    return f"{counts.get('generated', 0)} + {counts.get('qcircuitbench', 0)}"


def _scores(order: str) -> Callable[[Manifest], str]:
    return lambda m: " / ".join(f"{score:.3f}" for score in m.training["ranker"][order].values())


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.items())


_DEFAULT: Columns = {
    "Samples": lambda m: f"{m.corpus['samples']:,}, of {m.corpus['families']} families",
    "Widest, and most two-qubit gates once routed": lambda m: "{max_qubits}, {max_two_qubit:,}".format(
        **m.corpus
    ),
    "Forms": lambda m: _counts(m.corpus["form"]),
    "Devices": lambda m: _counts(m.corpus["device"]),
    "Compiled by": lambda m: _counts(m.corpus["compiler"]),
    "Compiled for": lambda m: _counts(m.corpus["objective"]),
    "Recipes measured": lambda m: "{recipes:,}, in {core_hours} core-hours".format(**m.labelling),
    "Checks of each sample's best result": lambda m: _counts(m.labelling["checks"]),
    "Losses, by the member that left the sample out": lambda m: ", ".join(
        f"{name} {loss:.3f}" for name, loss in m.training["losses"].items()
    ),
}

_TABLES: dict[str, Columns] = {
    "Corpus": {
        "Version": lambda m: f"`{m.version}`",
        "Compiler": lambda m: m.compiler_version,
        "Profiled (generated + QCircuitBench)": lambda m: _sources(m.corpus["profiled"]),
        "Labelled": lambda m: _sources(m.corpus["labelled"]),
        "Of those, from zero": lambda m: m.corpus["labelled_from_zero"],
        "Of those, 10 qubits or more": lambda m: m.corpus["labelled_from_10_qubits"],
        "Widest": lambda m: m.corpus["max_qubits"],
        "Most two-qubit gates": lambda m: m.corpus["max_two_qubit"],
    },
    "Labels": {
        "Random starts / steps / patience": lambda m: "{random_starts} / {max_steps} / {patience}".format(
            **m.labelling["caps"]
        ),
        "Caps on an evaluation / a search": lambda m: "{cap_s} s / {search_s} s".format(
            **m.labelling["caps"]
        ),
        "Evaluations (least / median)": lambda m: "{least_evaluations} / {median_evaluations:g}".format(
            **m.labelling["reached"]
        ),
        "Mean score": lambda m: f"{m.labelling['reached']['mean_score']:.3f}",
        "Proved / sampled / dropped": lambda m: "{proved} / {sampled} / {dropped}".format(
            **m.labelling["reached"]
        ),
        "Distinct recipes": lambda m: m.labelling["reached"]["recipes"],
    },
    "Validation losses": {
        "Rows (pruning / ranker)": lambda m: " / ".join(
            str(m.training[model]["validation_rows"]) for model in ("pruning", "ranker")
        ),
        "MSE": lambda m: f"{m.training['pruning']['mse']:.4f}",
        "MSE of the mean": lambda m: f"{m.training['pruning']['mse_of_mean']:.4f}",
        "Cross-entropy": lambda m: f"{m.training['ranker']['cross_entropy']:.2f}",
        "Of a uniform guess": lambda m: f"{m.training['ranker']['cross_entropy_of_uniform']:.2f}",
        "Best epochs": lambda m: " / ".join(
            str(m.training[model]["best_epoch"]) for model in ("pruning", "ranker")
        ),
    },
    "Mean validation score after 1 / 3 / 10 candidates": {
        "Ranker's order": _scores("ranker"),
        "Retrieval order": _scores("retrieval"),
        "Best on average first": _scores("best_on_average"),
        "All candidates": lambda m: f"{m.training['ranker']['score_of_all']:.3f}",
    },
}


def figures_of(bundles: Path) -> str:
    manifests = [read_manifest(path.parent) for path in sorted(bundles.glob(f"*/{MANIFEST_FILE}"))]
    lines = []
    for shared in [manifest for manifest in manifests if manifest.figures][:1]:
        lines += ["", "### Default bundles", "", "| Figure | Value |", "| --- | --- |"]
        lines += (f"| {name} | {cell(shared)} |" for name, cell in _DEFAULT.items())
    manifests = [manifest for manifest in manifests if not manifest.figures]
    for title, columns in _TABLES.items():
        rows = [["Bundle", *columns], ["---"] * (len(columns) + 1)]
        rows += [[f"`{m.name}`", *(str(cell(m)) for cell in columns.values())] for m in manifests]
        lines += [
            "",
            f"### Paper bundles: {title[0].lower()}{title[1:]}",
            "",
            *(f"| {' | '.join(row)} |" for row in rows),
        ]
    return "\n".join(lines) + "\n"


def update_model_card(card: Path, bundles: Path) -> None:
    prose = card.read_text(encoding="utf-8").partition(MARKER)[0]
    card.write_text(prose + MARKER + figures_of(bundles), encoding="utf-8")
