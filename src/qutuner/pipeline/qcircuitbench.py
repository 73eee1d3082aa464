"""Getting QCircuitBench (Yang et al., arXiv:2410.07961), and finding its circuits and their includes."""

from __future__ import annotations

import hashlib
import re
import shutil
import tarfile
import urllib.request
from collections import defaultdict
from itertools import takewhile, zip_longest
from pathlib import Path

from qutuner.errors import InputError


def download(url: str, archive: Path) -> Path:
    if not archive.exists():
        archive.parent.mkdir(parents=True, exist_ok=True)
        partial = archive.with_suffix(".partial")
        try:
            with urllib.request.urlopen(url, timeout=60) as reply, partial.open("wb") as file:
                shutil.copyfileobj(reply, file)
        except OSError as error:
            raise InputError(f"{url}: {error}. Name a local copy with --qcircuitbench.") from error
        partial.replace(archive)
    return archive


def unpack(source: Path, scratch: Path) -> Path:
    """The top folder of the data set, from a folder or from a tar archive."""
    if not source.is_dir():
        try:
            with tarfile.open(source, "r|*") as archive:
                for member in archive:
                    if member.isfile() and member.name.endswith((".qasm", ".inc")):
                        archive.extract(member, scratch, filter="data")
        except (tarfile.TarError, EOFError, OSError) as error:
            raise InputError(f"{source}: not a whole tar archive ({error}). Get it again.") from error
        source = scratch
    wrappers = list(source.glob("QCircuitBench*"))  # GitHub's archives put everything in one such folder.
    return wrappers[0] if wrappers else source


def circuit_files(root: Path) -> list[Path]:
    """All files, taking the families in turn. Tiny random circuits would fill a plain sample."""
    families = defaultdict(list)
    for path in root.rglob("*.qasm"):
        families[family_of(path, root)].append(path)
    shuffled = [
        sorted(paths, key=lambda path: hashlib.sha256(path.relative_to(root).as_posix().encode()).digest())
        for _, paths in sorted(families.items())
    ]
    return [path for turn in zip_longest(*shuffled) for path in turn if path]


def family_of(path: Path, root: Path) -> str:
    folders = path.relative_to(root).parts[:-1][:3]
    return "/".join(takewhile(lambda folder: not re.search(r"_n\d", folder), folders))


def text_of(path: Path, root: Path) -> bytes:
    """A circuit's file, with the gates that it includes written in."""
    return re.sub(
        rb'include "((?!stdgates|qelib1)\w+\.inc)";?',
        lambda wanted: b"\n".join(part.read_bytes() for part in _included(wanted[1].decode(), path, root)),
        path.read_bytes(),
    )


def _included(name: str, path: Path, root: Path) -> list[Path]:
    """An oracle lies in a `test_oracle` folder nearby: a part for each size, and at times a common part."""
    numbers = re.findall(r"\d+", path.stem)
    for relative in path.relative_to(root).parents:
        if (beside := root / relative / name).is_file():
            return [beside]
        oracles = root / relative / "test_oracle"
        sized = [
            oracle
            for oracle in sorted(oracles.glob(f"*/**/{name}"))
            if re.findall(r"\d+", str(oracle.relative_to(oracles)))[: len(numbers)] == numbers
        ]
        if sized:
            return [*oracles.glob(name), sized[0]]
    raise InputError(f"includes {name}, and the data set has none for this size.")
