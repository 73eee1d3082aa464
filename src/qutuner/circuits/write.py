"""From a circuit to the bytes of a file, and from bytes to a file that is whole or untouched."""

from __future__ import annotations

import io
import os
import re
import secrets
from pathlib import Path
from typing import TYPE_CHECKING

from qutuner.errors import InputError

if TYPE_CHECKING:
    from qiskit import QuantumCircuit

FORMATS = ("qasm2", "qasm3", "qpy")


def dump_circuit(circuit: QuantumCircuit, format: str) -> bytes:
    """Only QPY keeps the circuit's layout."""
    from qiskit import QiskitError, qasm2, qasm3, qpy  # Writing a report or a recipe needs no Qiskit.

    try:
        if format == "qasm2":
            for register in circuit.cregs:
                if not re.fullmatch(r"[a-z]\w*", register.name, re.ASCII):
                    raise qasm2.QASM2ExportError(f"the register name '{register.name}' would change")
            return (qasm2.dumps(circuit) + "\n").encode()
        if format == "qasm3":
            return qasm3.dumps(circuit).encode()
        if format == "qpy":
            buffer = io.BytesIO()
            qpy.dump(circuit, buffer)
            return buffer.getvalue()
    except QiskitError as error:
        others = " or ".join(FORMATS[FORMATS.index(format) + 1 :])
        way_out = f" Use {others}." if others else ""
        raise InputError(
            f"{format} cannot hold this circuit: {error.message.rstrip('.')}.{way_out}"
        ) from None
    raise InputError(f"unknown circuit format '{format}'. Choose from {', '.join(FORMATS)}.")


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
