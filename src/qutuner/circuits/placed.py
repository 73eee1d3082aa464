"""A circuit together with where the source's qubits enter and leave it."""

from __future__ import annotations

from dataclasses import dataclass

from qiskit import QuantumCircuit


@dataclass(frozen=True)
class Placed:
    """Source qubit `i` enters on wire `starts[i]` and leaves on `ends[i]`. Other wires enter as |0>."""

    circuit: QuantumCircuit
    starts: tuple[int, ...]
    ends: tuple[int, ...]

    @classmethod
    def of(cls, circuit: QuantumCircuit) -> Placed:
        """Follow the circuit's layout, or take each wire as it stands if there is none."""
        layout = circuit.layout
        if layout is None:
            wires = tuple(range(circuit.num_qubits))
            return cls(circuit, wires, wires)
        starts = layout.initial_index_layout(filter_ancillas=True)
        return cls(circuit, tuple(starts), tuple(layout.final_index_layout()))
