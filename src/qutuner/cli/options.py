"""The options that several commands share."""

from __future__ import annotations

import re
from enum import StrEnum
from typing import Annotated

import typer

from qutuner.circuits.limits import MAX_QUBITS
from qutuner.errors import InputError


class Format(StrEnum):
    QASM2 = "qasm2"
    QASM3 = "qasm3"
    QPY = "qpy"


Backend = Annotated[
    str | None,
    typer.Option(
        "--backend",
        "-b",
        metavar="DEVICE",
        help="A name from `qutuner backends`, or a device file. "
        "With none, the result is in cx and u, on the circuit's own qubits.",
    ),
]
Compiler = Annotated[str, typer.Option(metavar="qiskit|pytket", help="Whose passes to use.")]
Output = Annotated[
    str | None,
    typer.Option(
        "--output", "-o", metavar="OUT", help="A file or folder for the circuit. - is standard output."
    ),
]
OutputFormat = Annotated[
    Format | None,
    typer.Option("--format", help="The format of the circuit written. By default, the input's."),
]
FromZero = Annotated[
    bool | None,
    typer.Option(
        "--from-zero/--any-input",
        help="Whether the qubits may be assumed to start as |0...0>. Off unless a recipe or report says so.",
    ),
]
MeasuredBitsOnly = Annotated[
    bool | None,
    typer.Option(
        "--measured-bits-only/--every-qubit",
        help="Whether only the classical bits matter, and not the qubits' final state. "
        "Off unless a recipe or report says so.",
    ),
]
Tolerance = Annotated[
    float | None,
    typer.Option(
        metavar="INFIDELITY",
        help="How far the result may be from the source. 1e-5 unless a recipe or report says more.",
    ),
]
Qubits = Annotated[
    str | None, typer.Option(metavar="0-7,16,17", help="The only device qubits that may be used.")
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON for programs.")]


def parse_layout(text: str | None, option: str) -> list[int] | None:
    if text is None:
        return None
    try:
        return [int(entry) for entry in text.strip().strip("[]").replace(",", " ").split()]
    except ValueError:
        raise InputError(f"{option} takes one device qubit for each qubit, such as 4,7,2.") from None


def parse_qubits(text: str | None) -> list[int] | None:
    if text is None:
        return None
    qubits: list[int] = []
    for entry in text.strip().strip("[]").replace(",", " ").split():
        span = re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", entry)
        if not span or not int(span[1]) <= int(span[2] or span[1]) < MAX_QUBITS:
            raise InputError(
                f"--qubits takes device qubits and rising ranges, such as 0-7,16, not {entry!r}."
            )
        qubits += range(int(span[1]), int(span[2] or span[1]) + 1)
    return qubits
