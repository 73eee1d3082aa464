"""Tables on disk: compressed JSON lines under a header with a format version. Equal rows give equal bytes."""

from __future__ import annotations

import gzip
import json
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from qutuner.circuits.write import write_atomically
from qutuner.errors import InputError
from qutuner.migration import steps_from_format_1, token_from_format_1
from qutuner.steps import Steps

FORMAT_VERSION = 2

Row = dict[str, Any]


def write_table(path: Path, rows: Iterable[Row]) -> None:
    lines = (
        json.dumps(row, separators=(",", ":")) + "\n" for row in ({"format_version": FORMAT_VERSION}, *rows)
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, gzip.compress("".join(lines).encode(), mtime=0))


def read_table(path: Path) -> list[Row]:
    return read_with_version(path)[0]


def read_with_version(path: Path) -> tuple[list[Row], int]:
    """The rows, with their steps in today's form, and the format that they were saved in."""
    try:
        header, *rows = map(json.loads, gzip.decompress(path.read_bytes()).splitlines())
        if (found := header["format_version"]) <= FORMAT_VERSION:
            return [*map(_from_format_1, rows)] if found == 1 else rows, found
    except (OSError, EOFError, ValueError, KeyError, TypeError, zlib.error) as error:
        raise InputError(
            f"{path}: cannot be read ({error}). Delete it and run the pipeline again."
        ) from error
    raise InputError(f"{path}: written by a newer QuTuner, in format {found}. Upgrade QuTuner.")


def _from_format_1(row: Row) -> Row:
    def migrated(steps: Row) -> Row:
        return steps_from_format_1(Steps.from_dict(steps)).to_dict()

    if "steps" in row:
        row["steps"] = migrated(row["steps"])
    for objective, recipes in row.get("leaders", {}).items():
        row["leaders"][objective] = [migrated(steps) for steps in recipes]
    for objective, changes in row.get("changes", {}).items():
        row["changes"][objective] = {token_from_format_1(token): each for token, each in changes.items()}
    return row


def write_json(path: Path, value: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, (json.dumps(value, indent=1) + "\n").encode())
