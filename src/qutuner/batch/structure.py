"""Which circuits differ only in their angles. It only guides the search, as every result is checked."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence

from qiskit import QuantumCircuit
from qiskit.circuit import CircuitInstruction, Gate, Instruction
from qiskit.circuit.library import PauliEvolutionGate
from qiskit.quantum_info import SparsePauliOp


def groups_of(circuits: Sequence[QuantumCircuit]) -> list[list[int]]:
    """The indices of the circuits of each structure, starting with the one that stands best for the rest."""
    groups: dict[Hashable, list[int]] = {}
    for index, circuit in enumerate(circuits):
        groups.setdefault(_structure(circuit), []).append(index)
    for group in groups.values():
        if len(group) > 1:
            group.sort(key=lambda index: _special_angles(circuits[index]))
    return list(groups.values())


def _structure(circuit: QuantumCircuit) -> Hashable:
    index = {bit: place for place, bit in enumerate((*circuit.qubits, *circuit.clbits))}.__getitem__
    steps = ((_kind(step), *map(index, step.qubits), *map(index, step.clbits)) for step in circuit.data)
    return circuit.num_qubits, bool(circuit.num_parameters), hash(tuple(steps))


def _kind(step: CircuitInstruction) -> Hashable:
    if step.is_standard_gate():
        return step.name
    operation = step.operation
    if step.is_control_flow():
        return step.name, *map(_structure, operation.blocks)
    if isinstance(operation, PauliEvolutionGate) and isinstance(operation.operator, SparsePauliOp):
        return tuple(operation.operator.paulis.to_labels())
    if type(operation) in (Gate, Instruction) and operation.definition is not None:
        return _structure(operation.definition)  # Its name may be a running number.
    return step.name


def _special_angles(circuit: QuantumCircuit) -> int:
    """A sweep often starts at 0, where gates vanish that its other points have."""
    total = 0
    for step in circuit.data:
        angles = (value for value in step.params if isinstance(value, int | float))
        total += sum(abs(math.remainder(angle, math.pi / 2)) < 1e-6 for angle in angles)
        if not step.is_standard_gate() and type(step.operation) in (Gate, Instruction):
            total += _special_angles(step.operation.definition or QuantumCircuit())
    return total
