"""Finished pieces of work, each saved whole as soon as it is done, so that a killed stage loses none."""

from __future__ import annotations

import hashlib
from pathlib import Path

from qutuner.migration import steps_in_format_1
from qutuner.pipeline import layout
from qutuner.pipeline.tables import Row, read_with_version, write_table
from qutuner.steps import Steps


class Shards:
    """This run's own shards of one name, and those kept in the folder `labels`.

    The bundles of one compiler and preset share theirs, so a bundle's name counts without its objective.
    """

    def __init__(self, name: str, labels: str | None, run_folder: Path = Path()) -> None:
        name = "-".join(name.split("-")[::2])
        self._folder = run_folder / layout.SHARDS / name
        self._kept = run_folder / labels / f"{name}.jsonl.gz" if labels else None
        tables = [self._kept] if self._kept and self._kept.exists() else []
        tables += self._folder.glob("*.jsonl.gz")
        self._rows: dict[str, Row] = {}
        for row in _rows_of(tables):
            if not _outdoes(self.get(row["key"]), row):
                self._rows[row["key"]] = row

    def get(self, key: str) -> Row:
        """The shard, or an empty row."""
        return self._rows.get(key, {})

    def kept(self) -> list[Row]:
        return read_with_version(self._kept)[0] if self._kept and self._kept.exists() else []

    def put(self, row: Row) -> None:
        write_table(self._folder / f"{row['key']}.jsonl.gz", [row])
        self._rows[row["key"]] = row

    def keep(self) -> None:
        """Add this run's shards to the folder `labels`."""
        if self._kept and self._rows:
            write_table(self._kept, (self._rows[key] for key in sorted(self._rows)))


def digest_of(steps: Steps) -> str:
    """The name of a recipe among a shard's `results`."""
    return hashlib.sha256(repr((steps.before, steps.router, steps.after)).encode()).hexdigest()[:8]


def _rows_of(paths: list[Path]) -> list[Row]:
    """A candidate is some circuit's label, so the labels tell which recipe a digest of format 1 names."""
    tables = [read_with_version(path) for path in paths]
    every = [row for rows, _ in tables for row in rows]
    labels = {Steps.from_dict(row["steps"]) for row in every if "steps" in row}
    digests = {digest_of(steps_in_format_1(steps)): digest_of(steps) for steps in labels}
    for row in (row for rows, version in tables if version == 1 for row in rows if "results" in row):
        row["results"] = {digests.get(old, old): result for old, result in row["results"].items()}
    return every


def _outdoes(kept: Row, local: Row) -> bool:
    """Whether `kept` had more effort, as when better labels were pulled after a local run."""
    if not kept:
        return False
    theirs, ours = (row.get("effort") or {"cap_s": row["cap_s"]} for row in (kept, local))
    return theirs != ours and all(theirs[cap] >= ours[cap] for cap in ours)
