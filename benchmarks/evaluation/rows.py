"""Results on disk: a JSON line for each, added as soon as it is there."""

from __future__ import annotations

import json
from pathlib import Path

from benchmarks.evaluation.terms import Row


class Rows:
    def __init__(self, path: Path) -> None:
        self._path = path
        lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
        self.all: list[Row] = [json.loads(line) for line in lines]

    def having(self, **fields: object) -> list[Row]:
        return [row for row in self.all if fields.items() <= row.items()]

    def add(self, row: Row) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a", encoding="utf-8") as file:
            print(json.dumps(row, separators=(",", ":")), file=file)
        self.all.append(row)
