"""Where a command reads and writes. Every output is checked before any work starts."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qutuner.circuits.limits import MAX_FILE_BYTES
from qutuner.circuits.record import FREEDOMS
from qutuner.circuits.text import read_bytes
from qutuner.circuits.write import FORMATS, dump_circuit, qasm3_warnings, record_in, write_atomically
from qutuner.errors import InputError

if TYPE_CHECKING:
    from qiskit import QuantumCircuit

    from qutuner.circuits.read import Source

STREAM = "-"


def read_source(file: str) -> Source:
    from qutuner.circuits.read import parse_circuit

    return parse_circuit(*_contents(file))


def read_sources(file: str) -> list[Source]:
    from qutuner.circuits.read import parse_circuits

    return parse_circuits(*_contents(file))


def _contents(file: str) -> tuple[bytes, str, Path]:
    """With its name, and the folder of its includes."""
    if file != STREAM:
        return read_bytes(path := Path(file)), str(path), path.parent
    if sys.stdin is None:
        raise InputError("standard input is closed.")
    return sys.stdin.buffer.read(MAX_FILE_BYTES + 1), "stdin", Path()


def destination(given: str | None, file: str, suffix: str, *, many: bool) -> str | None:
    """The path as given, or one named after the input if it is a folder. With many inputs it must be."""
    if given is None or (given == STREAM and not many):
        return given
    if given == STREAM:
        raise InputError("standard output can take only one file. Give a folder.")
    if not (many or given.endswith(os.sep) or os.path.isdir(given)):
        if not os.path.isdir(Path(given).parent):
            raise InputError(f"{given}: cannot be written, because its folder does not exist.")
        return given
    if os.path.isfile(given):
        raise InputError(f"{given} is a file, but several inputs need a folder.")
    return str(Path(given) / (("stdin" if file == STREAM else Path(file).stem) + suffix))


def circuit_suffix(file: str, format: str | None) -> str:
    is_qpy = format == "qpy" if format else Path(file).suffix.lower() == ".qpy"
    return ".qpy" if is_qpy else ".qasm"


def require_safe_outputs(
    inputs: Iterable[str | None], outputs: Iterable[str | None], *, as_json: bool
) -> None:
    """Refuse to write over an input, or twice to one place, under whatever name or link."""
    taken = {_identity(path): f"the input {path}" for path in inputs if path and path != STREAM}
    if as_json:
        taken[STREAM] = "the JSON report"
    for path in outputs:
        if path is None:
            continue
        if (identity := STREAM if path == STREAM else _identity(path)) in taken:
            raise InputError(f"writing {path} would overwrite {taken[identity]}. Choose another name.")
        taken[identity] = "another output"
        if path != STREAM and not Path(path).is_char_device():
            folder = next(parent for parent in Path(path).absolute().parents if os.path.exists(parent))
            if os.path.isdir(path) or not folder.is_dir() or not os.access(folder, os.W_OK):
                raise InputError(f"{path}: cannot be written. Choose a file in a writable folder.")


def write(path: str, data: bytes) -> None:
    if path == STREAM:
        if sys.stdout is None:
            raise InputError("standard output is closed.")
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
        return
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from None
    write_atomically(path, data)


def write_circuit(
    path: str, circuit: QuantumCircuit, format: str | None, source: Source, report: dict[str, Any]
) -> None:
    """Unless a format is asked for, keep the input's, moving up to OpenQASM 3 if version 2 falls short.

    The report gains warnings about the names that the file does not keep.
    """
    suffix = Path(path).suffix.lower()[1:]
    asked = format or (suffix if suffix in FORMATS else None)
    keeps_format = source.format == "qasm2" or (source.format == "qpy" and suffix != "qasm")
    format = asked or (source.format if keeps_format else None) or "qasm3"
    dump = partial(dump_circuit, circuit, freedoms=[name for name in FREEDOMS if report.get(name)])
    data = _in_either_version(dump) if format == "qasm2" and not asked else dump(format)
    write(path, data)
    if format != "qpy":
        place = "stdout" if path == STREAM else path
        report["warnings"] += [f"{place}: {warning}" for warning in qasm3_warnings(circuit, data)]


def _in_either_version(dump: Callable[[str], bytes]) -> bytes:
    """OpenQASM 2, unless it cannot hold the circuit or keeps fewer of its names."""
    try:
        data = dump("qasm2")
    except InputError:
        return dump("qasm3")
    if not record_in(data).registers:
        return data
    return min(data, dump("qasm3"), key=lambda each: len(record_in(each).registers))


def _identity(path: str) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino
