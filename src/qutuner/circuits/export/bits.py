"""How the classical bits of a file relate to the circuit's."""

from __future__ import annotations

from collections.abc import Sequence

from qiskit import QuantumCircuit
from qiskit.circuit import Clbit

from qutuner.circuits.export.gates import Unwritable


def loose_bits(circuit: QuantumCircuit) -> list[Clbit]:
    """The bits in no register, which a file must declare all the same."""
    counts = [len(circuit.find_bit(bit).registers) for bit in circuit.clbits]
    if max(counts, default=0) > 1:
        raise Unwritable("its classical registers overlap")
    return [bit for bit, count in zip(circuit.clbits, counts, strict=True) if not count]


def bit_order(circuit: QuantumCircuit, loose: Sequence[Clbit]) -> list[int] | None:
    """A file declares the loose bits first, and then each register. None if that changes nothing."""
    declared = [*loose, *(bit for register in circuit.cregs for bit in register)]
    return None if declared == list(circuit.clbits) else [circuit.find_bit(bit).index for bit in declared]
