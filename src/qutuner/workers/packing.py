"""A compiled circuit as bytes, for the trip from a worker to the caller."""

from __future__ import annotations

import io
import pickle

from qiskit import QuantumCircuit, qpy
from qiskit.circuit.library import get_standard_gate_name_mapping

from qutuner.circuits.copying import pickled

LONG = 1000  # Instructions.
_PLAIN = frozenset(get_standard_gate_name_mapping()) - {"delay"} | {"barrier"}


def pack(circuit: QuantumCircuit) -> bytes:
    """QPY is several times as fast as pickle, but loses custom classes, metadata and the identity of bits.

    So it carries only the instructions of a long, plain circuit, and pickle carries the rest.
    """
    if not _is_long_and_plain(circuit):
        return pickled((circuit, None))
    body = QuantumCircuit(circuit.num_qubits, circuit.num_clbits)
    body.compose(circuit, inplace=True, copy=False)
    body.global_phase = 0
    qpy.dump(body, file := io.BytesIO())
    return pickled((circuit.copy_empty_like(), file.getvalue()))


def unpack(packed: bytes) -> QuantumCircuit:
    circuit, body = pickle.loads(packed)
    if body is not None:
        circuit.compose(qpy.load(io.BytesIO(body))[0], inplace=True, copy=False)
    return circuit


def _is_long_and_plain(circuit: QuantumCircuit) -> bool:
    has_symbols = circuit.num_parameters or circuit.num_identifiers
    is_scheduled = hasattr(circuit, "op_start_times")
    is_plain = circuit.count_ops().keys() <= _PLAIN and not has_symbols and not is_scheduled
    return len(circuit.data) >= LONG and is_plain
