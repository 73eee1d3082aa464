"""From what a caller passes as `circuit` to a circuit that is safe to compile."""

from __future__ import annotations

import io
import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qiskit import QuantumCircuit, qpy

from qutuner.circuits.limits import require_bits, require_operations
from qutuner.circuits.program_text import program_text
from qutuner.circuits.qasm2 import definition_place, is_plain, read_qasm2
from qutuner.circuits.qpy_size import MAGIC, circuits_in, require_loadable
from qutuner.circuits.record import Record
from qutuner.circuits.settling import settled
from qutuner.circuits.text import decode, encodable, read_bytes, require_size
from qutuner.circuits.user_gates import with_safe_names
from qutuner.errors import InputError

if TYPE_CHECKING:
    from pytket import Circuit


@dataclass(frozen=True)
class Source:
    circuit: QuantumCircuit
    name: str
    native: Circuit | None = None  # The caller's own pytket circuit, where `circuit` was converted from one.
    warnings: tuple[str, ...] = ()
    format: str | None = None  # That of the file, where there was one.
    layout: tuple[int, ...] | None = None  # The device qubit of each qubit, where a file names them, as `$5`.
    record: Record = field(default_factory=Record)  # What the comments of a tuned file say of its source.
    states_phase: bool = True  # False for a file whose writer may have left the global phase out.


def read_circuit(circuit: Source | QuantumCircuit | Circuit | str | Path) -> Source:
    """The caller's circuit is copied, changing only gates that Qiskit would mistake or take two ways."""
    if isinstance(circuit, Source):
        return circuit
    if isinstance(circuit, QuantumCircuit):
        return Source(_checked(circuit, circuit.name).copy(), circuit.name)
    if "pytket" in sys.modules and isinstance(circuit, sys.modules["pytket"].Circuit):
        return _read_tket(circuit)
    if isinstance(circuit, str) and re.search(r";\s*(?:\n|$)", circuit):
        return parse_circuit(circuit, "circuit")
    if isinstance(circuit, str | os.PathLike):
        path = Path(circuit)
        return parse_circuit(read_bytes(path), str(path), path.parent)
    raise InputError(
        f"the circuit must be a QuantumCircuit, a pytket Circuit or a path, not {type(circuit).__name__}."
    )


def parse_circuit(data: bytes | str, name: str, include_dir: Path | None = None) -> Source:
    """OpenQASM 2, OpenQASM 3 or QPY, told apart by content. With no `include_dir`, no file is read."""
    require_size(name, len(data))
    if isinstance(data, bytes) and data.startswith(MAGIC):
        if (count := circuits_in(data)) != 1:
            way_out = "Save one to a file, or tune them as a batch." if count else "Save one to it."
            raise InputError(f"{name}: the QPY file holds {count} circuits. {way_out}")
        return Source(_checked(_read_qpy(data, name)[0], name), name, format="qpy")
    text = decode(data, name) if isinstance(data, bytes) else data.removeprefix("\ufeff")
    program = program_text(text, name, include_dir)
    warnings: tuple[str, ...] = ()
    layout = None
    if plain := is_plain(program):
        circuit = read_qasm2(program)
    else:
        from qutuner.circuits.qasm3 import read_qasm3  # Its parser is slow to import.

        circuit, warnings, layout = read_qasm3(program)
    circuit.global_phase += program.record.global_phase or 0
    circuit.name = encodable(Path(name).stem)
    circuit = _checked(circuit, name, partial(definition_place, program) if plain else None)
    return Source(
        circuit,
        name,
        warnings=warnings,
        format=f"qasm{program.version}",
        layout=layout,
        record=program.record,
        states_phase=program.states_phase,
    )


def parse_circuits(data: bytes, name: str, include_dir: Path | None = None) -> list[Source]:
    """As `parse_circuit`, but QPY may hold several, which are named like `sweep.qpy[3]`."""
    if circuits_in(data) <= 1:
        return [parse_circuit(data, name, include_dir)]
    require_size(name, len(data))
    named = ((circuit, f"{name}[{index}]") for index, circuit in enumerate(_read_qpy(data, name)))
    return [Source(_checked(circuit, own), own, format="qpy") for circuit, own in named]


def _checked(
    circuit: QuantumCircuit, name: str, defined_at: Callable[[str], str] | None = None
) -> QuantumCircuit:
    require_bits(name, circuit.num_qubits, circuit.num_clbits)
    if not circuit.num_qubits:
        raise InputError(f"{name}: the circuit has no qubits.")
    return settled(with_safe_names(circuit, name, defined_at=defined_at), name)


def _read_tket(circuit: Any) -> Source:
    from qutuner.circuits.tket import from_tket

    name = circuit.name or "circuit"
    require_bits(name, circuit.n_qubits, circuit.n_bits)
    require_operations(name, circuit.n_gates)
    return Source(_checked(from_tket(circuit), name), name, native=circuit.copy())


def _read_qpy(data: bytes, name: str) -> list[QuantumCircuit]:
    require_loadable(data, name)
    try:
        return qpy.load(io.BytesIO(data))
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # Damage can make the native loader panic, which is no `Exception`.
        cause = " ".join(str(error).split())[:200]
        raise InputError(
            f"{name}: the QPY file is damaged, is too new for this Qiskit, or holds a library gate "
            f"that must be decomposed before it is saved: {cause}"
        ) from None
