"""From a circuit to the bytes of a file, and from bytes to a file that is whole or untouched."""

from __future__ import annotations

import io
import os
import secrets
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from qutuner.circuits.record import COMMENT, Record
from qutuner.errors import InputError

if TYPE_CHECKING:
    from qiskit import QuantumCircuit

FORMATS = ("qasm2", "qasm3", "qpy")

_RENAMES_SHOWN = 8


def dump_circuit(circuit: QuantumCircuit, format: str, freedoms: Sequence[str] = ()) -> bytes:
    """OpenQASM gets comments with the layout, any renaming, and the `freedoms` that the compiler had."""
    from qiskit import QiskitError, qpy  # Writing a report or a recipe needs no Qiskit.

    from qutuner.circuits.export import Unwritable, qasm2_text, qasm3_text
    from qutuner.circuits.placed import Placed

    if format not in FORMATS:
        raise InputError(f"unknown circuit format '{format}'. Choose from {', '.join(FORMATS)}.")
    try:
        if format == "qpy":
            buffer = io.BytesIO()
            qpy.dump(circuit, buffer)
            return buffer.getvalue()
        placed = Placed.of(circuit)
        record = Record(list(placed.starts), list(placed.ends), freedoms=list(freedoms))
        return (qasm2_text if format == "qasm2" else qasm3_text)(circuit, record).encode()
    except (QiskitError, Unwritable) as error:
        others = " or ".join(FORMATS[FORMATS.index(format) + 1 :])
        way_out = f" Use {others}." if others else ""
        cause = getattr(error, "message", str(error)).rstrip(".")
        raise InputError(f"{format} cannot hold this circuit: {cause}.{way_out}") from None


def record_in(data: bytes) -> Record:
    """The comments of OpenQASM that `dump_circuit` wrote."""
    return Record.read(COMMENT.finditer(data.decode()), lambda _: "the output")


def qasm3_warnings(circuit: QuantumCircuit, data: bytes) -> list[str]:
    """How the names in `data`, which `dump_circuit` made of this circuit, differ from the circuit's.

    It serves for OpenQASM 2 as well.
    """
    record, warnings = record_in(data), []
    for what, names in (("registers", record.registers), ("parameters", record.parameters)):
        if renames := [f"{old!r} as '{new}'" for new, old in names.items() if old is not None]:
            rest = len(renames) - _RENAMES_SHOWN
            shown = ", ".join(renames[:_RENAMES_SHOWN]) + (f" and {rest:,} more" if rest > 0 else "")
            warnings.append(
                f"OpenQASM does not allow the names of some {what}, so the file has {shown}. "
                "A comment lists the old names. QPY keeps them."
            )
    written = {old: new for new, old in record.parameters.items()}
    inputs = [written.get(parameter.name, parameter.name) for parameter in circuit.parameters]
    if inputs != sorted(inputs):
        warnings.append(
            "the parameters will be read back in another order, so bind them by name. QPY keeps the order."
        )
    if record.bit_order:
        warnings.append("the classical bits will be read back in another order. QPY keeps the order.")
    return warnings


def write_atomically(path: str | Path, data: bytes) -> None:
    """Replace the file in one step, so that a failure leaves what was there."""
    try:
        if Path(path).is_char_device() or Path(path).is_fifo():
            Path(path).write_bytes(data)
        else:
            _replace(Path(path).resolve(), data)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from None


def _replace(path: Path, data: bytes) -> None:
    draft = path.parent / f".qutuner-{secrets.token_hex(6)}.tmp"
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.is_file():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
