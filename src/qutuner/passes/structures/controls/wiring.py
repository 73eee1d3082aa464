"""A flat circuit by its wires."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.typing import NDArray
from qiskit import QuantumCircuit
from qiskit.circuit.library import MCXGate

from qutuner.circuits.placed import Placed
from qutuner.circuits.qiskit_internals import instructions_of
from qutuner.ir import _native
from qutuner.ir.reading import read

Matrix = NDArray[np.complex128]
NEAR = 1e-9
_FLIPS = frozenset({"cx", "ccx", "mcx"})


class Wiring:
    def __init__(self, circuit: QuantumCircuit) -> None:
        wire_of = {qubit: wire for wire, qubit in enumerate(circuit.qubits)}
        self.steps: list[Any] = list(instructions_of(circuit))
        self.wires = [tuple(wire_of[qubit] for qubit in step.qubits) for step in self.steps]
        self.lines: list[list[int]] = [[] for _ in wire_of]  # The positions on each wire.
        for position, wires in enumerate(self.wires):
            for wire in wires:
                self.lines[wire].append(position)

    def place(self, wire: int, position: int) -> int:
        return bisect_left(self.lines[wire], position)

    def is_local(self, position: int) -> bool:
        """Whether it is a one-qubit gate with a matrix."""
        step = self.steps[position]
        return len(self.wires[position]) == 1 and step.is_standard_gate() and not step.is_parameterized()

    def is_flip(self, position: int) -> bool:
        """Whether it is an X on its last wire, under closed controls on the others."""
        step = self.steps[position]
        return step.name in _FLIPS and (step.is_standard_gate() or type(step.operation) is MCXGate)

    def locals_beside(self, wire: int, position: int, direction: int) -> Iterator[int]:
        """The one-qubit gates next to an instruction, going backwards (-1) or forwards (1)."""
        line = self.lines[wire]
        places = range(self.place(wire, position) + direction, len(line) if direction > 0 else -1, direction)
        return takewhile(self.is_local, (line[place] for place in places))

    def product(self, positions: Iterable[int]) -> Matrix:
        matrix = np.eye(2, dtype=complex)
        for position in positions:
            matrix = self.steps[position].matrix @ matrix
        return matrix


def native_form(circuit: QuantumCircuit) -> _native.Circuit:
    wires = tuple(range(circuit.num_qubits))
    return read(Placed(circuit, wires, wires))[0]


def is_diagonal(matrix: Matrix) -> bool:
    return bool(abs(matrix[0, 1]) < NEAR)


def is_scalar(matrix: Matrix) -> bool:
    return is_diagonal(matrix) and bool(abs(matrix[0, 0] - matrix[1, 1]) < NEAR)
