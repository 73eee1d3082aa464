"""Reads a circuit as one-qubit gates with any number of controls, which stay whole."""

from __future__ import annotations

import cmath
from collections.abc import Sequence
from typing import Any, NamedTuple

from qiskit import QuantumCircuit
from qiskit.circuit import library

from qutuner.circuits.controlled import as_controlled
from qutuner.circuits.meanings import is_users
from qutuner.circuits.qiskit_internals import instructions_of
from qutuner.circuits.vocabulary import STANDARD_GATES
from qutuner.verify._native import Budget
from qutuner.verify.definitions import definition_of
from qutuner.verify.reading import READ_WORK, Draw

FLIP = (0, 1, 1, 0)


class Factor(NamedTuple):
    controls: tuple[int, ...]
    target: int
    matrix: tuple[complex, ...]  # Row by row.


class Product(NamedTuple):
    gates: list[Factor]
    phase: float = 0.0

    def inverse(self) -> Product:
        gates = [
            Factor(controls, target, (a.conjugate(), c.conjugate(), b.conjugate(), d.conjugate()))
            for controls, target, (a, b, c, d) in reversed(self.gates)
        ]
        return Product(gates, -self.phase)

    def moved(self, wires: Sequence[int], controls: tuple[int, ...] = ()) -> list[Factor]:
        return [
            Factor((*controls, *(wires[wire] for wire in own)), wires[target], matrix)
            for own, target, matrix in self.gates
        ]


class ProductReader:
    """What is no gate raises `Unsupported`."""

    def __init__(self, draw: Draw, budget: Budget) -> None:
        self._draw, self._budget = draw, budget
        self._seen: dict[object, tuple[Any, Product]] = {}  # Each is kept, so that its address stays its own.

    def circuit(self, circuit: QuantumCircuit) -> Product:
        wire_of = {qubit: wire for wire, qubit in enumerate(circuit.qubits)}
        gates, phase = [], self._draw.value_of(circuit.global_phase)
        for step in instructions_of(circuit):
            is_standard = step.is_standard_gate()
            key = (step.name, *map(self._draw.value_of, step.params)) if is_standard else id(step.operation)
            if key not in self._seen:
                self._seen[key] = step.operation, self._operation(step.operation)
            part = self._seen[key][1]
            self._budget.spend(READ_WORK * (1 + len(part.gates)))
            gates += part.moved([wire_of[qubit] for qubit in step.qubits])
            phase += part.phase
        return Product(gates, phase)

    def _operation(self, operation: Any) -> Product:
        states, base, power, copies = as_controlled(operation)
        once, controls = self._plain(base), tuple(range(len(states)))
        once = once.inverse() if power < 0 else once
        self._budget.spend(READ_WORK * abs(power) * copies * len(once.gates))
        gates, phase = [], once.phase * abs(power) * copies
        for copy in range(copies):
            wires = range(len(states) + copy * base.num_qubits, operation.num_qubits)
            gates += once.moved(wires, controls) * abs(power)
        if not states:
            return Product(gates, phase)
        if phase:
            gates.append(Factor(controls[:-1], controls[-1], (1, 0, 0, cmath.exp(1j * phase))))
        flips = [Factor((), wire, FLIP) for wire in controls if not states[wire]]
        return Product([*flips, *gates, *flips])

    def _plain(self, operation: Any) -> Product:
        if operation.num_qubits == 1 and not is_users(operation):
            if operation.name in STANDARD_GATES and operation.params:
                operation = operation.base_class(*map(self._draw.value_of, operation.params))
            if operation.name in STANDARD_GATES or isinstance(operation, library.UnitaryGate):
                return Product([Factor((), 0, tuple(operation.to_matrix().ravel().tolist()))])
        return self.circuit(definition_of(operation))
