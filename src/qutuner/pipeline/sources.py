"""Circuits that come from outside the project.

Their paths reach the stages through the environment, and only a digest of their content goes into
`params.yaml`. So DVC sees when they change, and no recorded file names a place on one machine.
"""

from __future__ import annotations

import hashlib
import os
from pathlib import Path

from qutuner.errors import InputError

_SUFFIXES = (".qasm", ".qasm2", ".qasm3", ".qpy")


def variable_of(source: str) -> str:
    return f"QUTUNER_SOURCE_{source.upper()}"


def path_of(source: str) -> Path:
    if not (path := os.environ.get(variable_of(source))):
        raise InputError(f"The {source} circuits were not named. Run `python -m qutuner.pipeline run` again.")
    return Path(path)


def circuits_in(folder: Path) -> list[Path]:
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in _SUFFIXES and path.is_file())
    if not paths:
        raise InputError(f"{folder}: not a folder with circuits. They end in {', '.join(_SUFFIXES)}.")
    return paths


def digest_of(place: Path) -> str:
    if not place.exists():
        raise InputError(f"{place}: no such file or folder.")
    digest = hashlib.sha256()
    for path in [place] if place.is_file() else sorted([*circuits_in(place), *place.rglob("*.inc")]):
        digest.update(os.fsencode(path.relative_to(place)) + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:16]
