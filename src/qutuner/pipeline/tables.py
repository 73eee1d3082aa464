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

FORMAT_VERSION = 1

Row = dict[str, Any]


def write_table(path: Path, rows: Iterable[Row]) -> None:
    lines = (
        json.dumps(row, separators=(",", ":")) + "\n" for row in ({"format_version": FORMAT_VERSION}, *rows)
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, gzip.compress("".join(lines).encode(), mtime=0))


def read_table(path: Path) -> list[Row]:
    try:
        header, *rows = map(json.loads, gzip.decompress(path.read_bytes()).splitlines())
        if (found := header["format_version"]) <= FORMAT_VERSION:
            return rows
    except (OSError, EOFError, ValueError, KeyError, TypeError, zlib.error) as error:
        raise InputError(
            f"{path}: cannot be read ({error}). Delete it and run the pipeline again."
        ) from error
    raise InputError(f"{path}: written by a newer QuTuner, in format {found}. Upgrade QuTuner.")


def write_json(path: Path, value: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, (json.dumps(value, indent=1) + "\n").encode())
