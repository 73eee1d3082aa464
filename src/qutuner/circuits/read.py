"""From what a caller passes as `circuit` to a circuit that is safe to compile."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qiskit import QuantumCircuit, qasm2, qasm3

from qutuner.circuits.text import decode, read_bytes
from qutuner.errors import InputError


@dataclass(frozen=True)
class Source:
    circuit: QuantumCircuit
    name: str
    native: Any = None  # The caller's own pytket Circuit, where `circuit` was converted from one.
    warnings: tuple[str, ...] = ()


def read_circuit(circuit: Any) -> Source:
    if isinstance(circuit, QuantumCircuit):
        return Source(circuit.copy(), circuit.name)
    path = Path(circuit)
    return parse_circuit(read_bytes(path), str(path), path.parent)


def parse_circuit(data: bytes | str, name: str, include_dir: Path | None = None) -> Source:
    text = data if isinstance(data, str) else decode(data, name)
    try:
        if re.search(r"^\s*OPENQASM 3", text, re.M):
            return Source(qasm3.loads(text), name)
        folders = [include_dir] if include_dir else []
        custom = qasm2.LEGACY_CUSTOM_INSTRUCTIONS
        return Source(qasm2.loads(text, include_path=folders, custom_instructions=custom), name)
    except Exception as error:
        raise InputError(f"{name}: {error}") from None
