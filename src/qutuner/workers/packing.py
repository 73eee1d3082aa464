"""A circuit as bytes, for the trip between a worker and the caller."""

from __future__ import annotations

import pickle
from operator import attrgetter

from qiskit import QuantumCircuit

from qutuner.circuits.copying import pickled
from qutuner.circuits.qiskit_internals import (
    STANDARD_CODES,
    append_unchecked,
    instructions_of,
    standard_instruction,
)
from qutuner.ir.c_api import qiskit_api

LONG = 300  # Instructions.


def pack(circuit: QuantumCircuit) -> bytes:
    """Pickle makes an object for every gate, so it carries only what Qiskit's C API cannot."""
    steps = instructions_of(circuit)
    if len(steps) < LONG or hasattr(circuit, "op_start_times"):
        return pickled((circuit, None, None))
    body, places = qiskit_api().dump(steps, STANDARD_CODES)
    if sum(map(bool, map(attrgetter("label"), steps))) > sum(bool(steps[place].label) for place in places):
        return pickled((circuit, None, None))  # The C API would drop a gate's label.
    rest = circuit.copy_empty_like()
    free: list[tuple[str, list[int], list[object]] | None] = []
    for step in (steps[place] for place in places):
        if step.is_standard_gate() and not step.label:
            free.append((step.name, [circuit.find_bit(qubit).index for qubit in step.qubits], step.params))
        else:
            append_unchecked(rest, step)
            free.append(None)
    return pickled((rest, body, free))


def unpack(packed: bytes) -> QuantumCircuit:
    rest, body, free = pickle.loads(packed)
    if body is None:
        return rest
    circuit, qubits = rest.copy_empty_like(), list(rest.qubits)
    unusual = iter(instructions_of(rest))
    others = (
        next(unusual)
        if gate is None
        else standard_instruction(gate[0], [qubits[q] for q in gate[1]], gate[2])
        for gate in free
    )
    qiskit_api().load(instructions_of(circuit), body, lambda: append_unchecked(circuit, next(others)))
    return circuit
