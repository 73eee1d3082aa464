"""Where a circuit uses its free parameters."""

from __future__ import annotations

from qiskit import QuantumCircuit
from qiskit.circuit import Parameter


def parameters_on_gates(circuit: QuantumCircuit) -> frozenset[Parameter]:
    """All but those that only the global phase holds."""
    if not getattr(circuit.global_phase, "parameters", None):
        return frozenset(circuit.parameters)
    bare = circuit.copy()
    bare.global_phase = 0
    return frozenset(bare.parameters)
