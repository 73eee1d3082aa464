"""Gates as plain tuples, which are cheap to join and to move to other wires."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from qiskit import QuantumCircuit
from qiskit.synthesis import OneQubitEulerDecomposer

from qutuner.circuits.qiskit_internals import append_unchecked, standard_instruction

# A standard gate's name, wires and angles, or "turn", one wire and any unitary matrix.
Listed: TypeAlias = tuple[str, tuple[int, ...], Any]
Gates: TypeAlias = list[Listed]

_EULER = OneQubitEulerDecomposer("U")


def moved_to(gates: Gates, wires: Sequence[int]) -> Gates:
    return [(name, tuple(wires[leg] for leg in legs), values) for name, legs, values in gates]


def circuit_of(gates: Iterable[Listed], width: int, phase: float = 0.0) -> QuantumCircuit:
    """With one instruction for each gate."""
    circuit = QuantumCircuit(width)
    qubits = circuit.qubits
    for name, wires, values in gates:
        on = [qubits[wire] for wire in wires]
        if name == "turn":
            *angles, lead = _EULER.angles_and_phase(values)
            append_unchecked(circuit, standard_instruction("u", on, angles))
            phase += lead
        else:
            append_unchecked(circuit, standard_instruction(name, on, values))
    circuit.global_phase = phase
    return circuit
