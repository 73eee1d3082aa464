"""OpenQASM text with its comments removed and its includes filled in, which still knows its places."""

from __future__ import annotations

import bisect
import re
from dataclasses import dataclass, field
from os.path import isfile
from pathlib import Path

from qutuner.circuits.limits import require_nesting, require_within
from qutuner.circuits.record import COMMENT, Record
from qutuner.circuits.text import decode, read_bytes, require_size
from qutuner.errors import InputError

# Their gates are known by name, with or without the include.
STANDARD_INCLUDES = ("qelib1.inc", "stdgates.inc", "hqslib1.inc", "hqslib1_dev.inc")
MAX_INCLUDES = 256
GPHASE = re.compile(r"gphase(?<!\wgphase)\s*\(")

_STRING_OR_COMMENT = re.compile(r'"[^"\n]*"|//[^\n]*|/\*.*?(?:\*/|\Z)', re.S)
_INCLUDE = re.compile(r"""include(?<!\winclude)\s*["']([^"'\n]*)["']\s*;""")
_VERSION = re.compile(r"\A\s*OPENQASM\s+(\d{1,9})(?:\.\d+)?\s*;")
_ONLY_DEFINITIONS = re.compile(r"(?:\s*+(?:gate\s[^{}]*+\{[^{}]*+\}|include[^;]*+;))*+\s*+")
_VERSION_3_WORDS = re.compile(r'(?:^|;)[ \t]*(?:qubit|bit|const|input|def)[ \t\[]|\$\d|"stdgates\.inc"', re.M)


@dataclass
class ProgramText:
    name: str
    version: int = 0
    text: str = ""
    record: Record = field(default_factory=Record)
    _origins: list[tuple[int, str, int]] = field(default_factory=list)  # Line here, file, line there.

    def place(self, line: int) -> str:
        """`file:line` for a line of the combined text."""
        index = bisect.bisect_right(self._origins, line, key=lambda origin: origin[0]) - 1
        start, name, first = self._origins[max(index, 0)]
        return f"{name}:{first + line - start}"

    @property
    def states_phase(self) -> bool:
        """Most compilers' files do not: version 2 has no phase, and Qiskit leaves it out of version 3."""
        if self.version == 2:
            return self.record.global_phase is not None
        return self.record.initial_layout is not None or bool(GPHASE.search(self.text))

    def place_at(self, offset: int) -> str:
        return self.place(self.text.count("\n", 0, offset) + 1)


def blank(match: re.Match[str]) -> str:
    """A replacement that keeps the line numbers."""
    return "\n" * match[0].count("\n") or " "


def program_text(text: str, name: str, include_dir: Path | None) -> ProgramText:
    text = _with_plain_line_ends(text)
    record, text = _record(text, name), _without_comments(text, name)
    if header := _VERSION.match(text):
        version = int(header[1])
    else:
        version = 3 if _VERSION_3_WORDS.search(text) else 2
    if version not in (2, 3):
        raise InputError(f"{name}: OpenQASM {version} is not supported. Use version 2 or 3.")
    expansion = _Expansion(name)
    expansion.add(text, name, include_dir, ())
    return ProgramText(name, version, "\n".join(expansion.pieces), record, expansion.origins)


def _with_plain_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _record(text: str, name: str) -> Record:
    def place(comment: re.Match[str]) -> str:
        line = text.count("\n", 0, comment.start()) + 1
        return f"{name}:{line}"

    spans = (match.span() for match in _STRING_OR_COMMENT.finditer(text)) if "qutuner" in text else ()
    return Record.read(filter(None, (COMMENT.match(text, *span) for span in spans)), place)


def _without_comments(text: str, name: str) -> str:
    if "\0" in text:
        raise InputError(f"{name}: the file is not UTF-8 text. Save it as UTF-8.")

    def replace(match: re.Match[str]) -> str:
        if match[0].startswith("/*") and not match[0].endswith("*/"):
            line = text.count("\n", 0, match.start()) + 1
            raise InputError(f"{name}:{line}: this comment is never closed.")
        return match[0] if match[0].startswith('"') else blank(match)

    return _STRING_OR_COMMENT.sub(replace, text)


class _Expansion:
    def __init__(self, name: str) -> None:
        self.name = name
        self.pieces: list[str] = []
        self.origins: list[tuple[int, str, int]] = []
        self._lines = self._size = self._includes = 0
        self._libraries: set[Path] = set()

    def add(self, text: str, name: str, folder: Path | None, parents: tuple[Path, ...]) -> None:
        text = _VERSION.sub(blank, text, count=1)
        position, line = 0, 1
        for include in _INCLUDE.finditer(text):
            self._append(text[position : include.start()], name, line)
            line += text.count("\n", position, include.end())
            position = include.end()
            self._includes += 1
            require_within(f"{name}:{line}", self._includes, MAX_INCLUDES, "includes")
            if Path(include[1]).name not in STANDARD_INCLUDES:
                self._include(include[1], f"{name}:{line}", folder, parents)
        self._append(text[position:], name, line)

    def _include(self, wanted: str, place: str, folder: Path | None, parents: tuple[Path, ...]) -> None:
        if folder is None:
            raise InputError(f"{place}: cannot include '{wanted}' here. Paste its contents into the circuit.")
        # Other tools resolve a nested include against the main file's folder, so that is tried too.
        path = next((p for p in (folder / wanted, Path(self.name).parent / wanted) if isfile(p)), None)
        if path is None:
            raise InputError(f"{place}: cannot find the included file '{wanted}' in {folder}.")
        if (identity := path.resolve()) in parents:
            raise InputError(f"{place}: '{wanted}' includes itself.")
        require_nesting(place, len(parents) + 1)
        if identity in self._libraries:
            return
        text = _without_comments(_with_plain_line_ends(decode(read_bytes(path), str(path))), str(path))
        self.add(text, str(path), path.parent, (*parents, identity))
        if _ONLY_DEFINITIONS.fullmatch(text):
            self._libraries.add(identity)

    def _append(self, text: str, name: str, first_line: int) -> None:
        self._size += len(text)
        require_size(self.name, self._size)
        self.origins.append((self._lines + 1, name, first_line))
        self.pieces.append(text)
        self._lines += text.count("\n") + 1
