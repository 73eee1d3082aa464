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

_RENAMES_SHOWN = 8


def dump_circuit(circuit: QuantumCircuit, format: str) -> bytes:
    """Only QPY keeps the circuit's layout."""
    from qiskit import QiskitError, qasm2, qasm3, qpy  # Writing a report or a recipe needs no Qiskit.

    try:
        if format == "qasm2":
            text = qasm2.dumps(_with_one_gate_to_a_branch(circuit))
            written = set(re.findall(r"^creg (\w+)", text, re.M))
            for register in circuit.cregs:
                if register.name not in written:
                    raise qasm2.QASM2ExportError(f"the register name '{register.name}' would change")
            return (text + "\n").encode()
        if format == "qasm3":
            return qasm3.dumps(_with_sortable_parameters(circuit)).encode()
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


def qasm3_warnings(circuit: QuantumCircuit, data: bytes) -> list[str]:
    """How the names in `data`, which `dump_circuit` made of this circuit, differ from the circuit's."""
    text, warnings = data.decode(), []
    # The exporter declares registers and parameters in the circuit's order, before anything else.
    registers = re.findall(r"^(?:bit\[\d+\]|let) ([^\s;]+)", text, re.M)[: len(circuit.cregs)]
    inputs = re.findall(r"^input \S+ ([^\s;]+)", text, re.M)[: circuit.num_parameters]
    for what, originals, written in (
        ("registers", circuit.cregs, registers),
        ("parameters", circuit.parameters, inputs),
    ):
        pairs = zip(originals, written, strict=False)
        if renames := [f"'{original.name}' as '{name}'" for original, name in pairs if original.name != name]:
            rest = len(renames) - _RENAMES_SHOWN
            shown = ", ".join(renames[:_RENAMES_SHOWN]) + (f" and {rest:,} more" if rest > 0 else "")
            warnings.append(
                f"OpenQASM 3 does not allow the names of some {what}, so the file has {shown}. "
                "Whatever goes by name, as `qutuner verify` does, will not match them. QPY keeps the names."
            )
    if inputs != sorted(inputs):
        warnings.append(
            "the parameters will be read back in another order, so bind them by name. QPY keeps the order."
        )
    return warnings


def _with_sortable_parameters(circuit: QuantumCircuit) -> QuantumCircuit:
    """`t[2]` of twelve becomes `t_02`, since a reader sorts by name and would put `t_10` before `t_2`."""
    from qiskit.circuit import Parameter, ParameterVectorElement

    names = {
        element: f"{element.vector.name}_{element.index:0{len(str(len(element.vector) - 1))}}"
        for element in circuit.parameters
        if isinstance(element, ParameterVectorElement)
    }
    taken = {parameter.name for parameter in circuit.parameters}
    if not names or len({*taken, *names.values()}) < len(taken) + len(names):
        return circuit
    return circuit.assign_parameters({element: Parameter(name) for element, name in names.items()})


def _with_one_gate_to_a_branch(circuit: QuantumCircuit) -> QuantumCircuit:
    """Qiskit's OpenQASM 2 exporter needs that, and takes a branch's own qubits for the circuit's."""
    if not circuit.has_control_flow_op():
        return circuit
    result = circuit.copy_empty_like()
    for step in circuit.data:
        body, otherwise = step.operation.params if step.name == "if_else" else (None, None)
        if body is None or otherwise is not None:
            result.append(step, copy=False)
            continue
        outer = dict(zip((*body.qubits, *body.clbits), (*step.qubits, *step.clbits), strict=True))
        # A measurement before the end could change the condition, so such a body stays whole.
        whole = any(inner.clbits for inner in body.data[:-1])
        for group in [body.data] if whole else ([inner] for inner in body.data):
            with result.if_test(step.operation.condition):
                for inner in group:
                    result.append(
                        inner.operation, [outer[q] for q in inner.qubits], [outer[c] for c in inner.clbits]
                    )
    return result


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
