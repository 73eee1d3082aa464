"""Pauli evolutions whose terms the user lets a compiler put in any order."""

from __future__ import annotations

import copy
from typing import Any

from qiskit import QuantumCircuit
from qiskit.circuit.library import PauliEvolutionGate
from qiskit.quantum_info import SparsePauliOp
from qiskit.synthesis import LieTrotter, SuzukiTrotter

EVOLUTION = "PauliEvolution"


def is_plain_product(operation: Any) -> bool:
    """Whether it is one of Qiskit's own product formulas over one sum of Paulis."""
    return (
        type(operation) is PauliEvolutionGate
        and isinstance(operation.operator, SparsePauliOp)
        and type(formula := operation.synthesis) in (LieTrotter, SuzukiTrotter)
        and not (formula.insert_barriers or formula.atomic_evolution)
    )


def written_in_given_order(gate: PauliEvolutionGate) -> QuantumCircuit:
    """Where Qiskit may reorder the terms, its own definition takes time that is quadratic in them."""
    formula = copy.copy(gate.synthesis)
    formula.preserve_order = True
    return formula.synthesize(gate)


def free_order_positions(circuit: QuantumCircuit) -> list[int]:
    """Of the circuit's own instructions. One inside another gate keeps the order that Qiskit gives it."""
    if EVOLUTION not in circuit.count_ops():
        return []
    return [
        position
        for position, step in enumerate(circuit.data)
        if step.name == EVOLUTION
        and is_plain_product(step.operation)
        and not step.operation.synthesis.preserve_order
    ]


def has_free_order(circuit: QuantumCircuit) -> bool:
    return bool(free_order_positions(circuit))
