"""Where a command reads and writes. Every output is checked before any work starts."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from qutuner.circuits.limits import MAX_FILE_BYTES
from qutuner.circuits.write import FORMATS, dump_circuit, qasm3_warnings, write_atomically
from qutuner.errors import InputError

if TYPE_CHECKING:
    from qiskit import QuantumCircuit

    from qutuner.circuits.read import Source

STREAM = "-"


def read_source(file: str) -> Source:
    from qutuner.circuits.read import parse_circuit, read_circuit

    if file == STREAM:
        return parse_circuit(sys.stdin.buffer.read(MAX_FILE_BYTES + 1), "stdin", Path())
    return read_circuit(Path(file))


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


def require_safe_outputs(inputs: Iterable[str], outputs: Iterable[str | None], *, as_json: bool) -> None:
    """Refuse to write over an input, or twice to one place, under whatever name or link."""
    taken = {_identity(path): f"the input {path}" for path in inputs if path != STREAM}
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
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
        return
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from None
    write_atomically(path, data)


def write_circuit(path: str, circuit: QuantumCircuit, format: str | None, source: Source) -> list[str]:
    """Unless a format is asked for, keep the input's, moving up to OpenQASM 3 if version 2 falls short.

    Returns warnings about the names that the file does not keep.
    """
    suffix = Path(path).suffix.lower()[1:]
    asked = format or (suffix if suffix in FORMATS else None)
    keeps_format = source.format == "qasm2" or (source.format == "qpy" and suffix != "qasm")
    format = asked or (source.format if keeps_format else None) or "qasm3"
    try:
        data = dump_circuit(circuit, format)
    except InputError:
        if asked or format != "qasm2":
            raise
        format = "qasm3"
        data = dump_circuit(circuit, format)
    write(path, data)
    place = "stdout" if path == STREAM else path
    return [f"{place}: {warning}" for warning in qasm3_warnings(circuit, data)] if format == "qasm3" else []


def _identity(path: str) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino
