"""A circuit as runs of gates on one pair, wider gates and fences, with the one-qubit gates before each."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import CircuitInstruction, Gate
from qiskit.circuit.library import UnitaryGate
from qiskit.quantum_info import Operator

from qutuner.circuits.matrices import Matrix
from qutuner.circuits.meanings import meaning_of
from qutuner.circuits.qiskit_internals import instructions_of

CLASSICAL = -1  # One wire for all bits and variables.
_UNUSUAL_AT_A_GLANCE = 6  # The matrix of a gate that is not standard takes a millisecond.


@dataclass(slots=True, eq=False)
class Unit:
    """Gates are given by their positions in the circuit."""

    wires: tuple[int, ...]
    core: list[int]  # From its first instruction on all of its wires to its last.
    leads: list[list[int]]  # On each wire, the one-qubit gates since the unit before.
    zero: list[int]  # The wires that are known to be |0> before their leads.
    is_fixed: bool  # All of it has a matrix. A free angle makes a fence of a gate.


class Units(list[Unit]):
    """Of the whole circuit, or of a `glance` at some of its positions."""

    def __init__(self, circuit: QuantumCircuit, from_zero: bool, glance: slice | None = None) -> None:
        self.steps = instructions_of(circuit)
        self._wire_of = {qubit: wire for wire, qubit in enumerate(circuit.qubits)}
        self._unusual: dict[int, Matrix] = {}
        zero = set(range(circuit.num_qubits) if from_zero else ())
        last: dict[int, Unit] = {}
        waiting: dict[int, list[int]] = {}
        for position in range(len(self.steps))[glance or slice(None)]:
            if glance and len(self._unusual) == _UNUSUAL_AT_A_GLANCE:
                break
            step, wires = self.steps[position], self.wires_at(position)
            is_fixed = bool(wires) and not step.is_parameterized() and self._has_matrix(step, position)
            if is_fixed and len(wires) == 1:
                waiting.setdefault(wires[0], []).append(position)
                continue
            if step.clbits or step.is_control_flow() or step.name == "store":
                wires += (CLASSICAL,)
            leads = [waiting.pop(wire, []) for wire in wires]
            run = last.get(wires[0]) if is_fixed and len(wires) == 2 else None
            if run and run.is_fixed and len(run.wires) == 2 and run is last.get(wires[1]):
                run.core += [*leads[0], *leads[1], position]
                continue
            self.append(Unit(wires, [position], leads, [wire for wire in wires if wire in zero], is_fixed))
            last.update(dict.fromkeys(wires, self[-1]))
            zero.update(wires) if step.name == "reset" else zero.difference_update(wires)

    def wires_at(self, position: int) -> tuple[int, ...]:
        return tuple([self._wire_of[qubit] for qubit in self.steps[position].qubits])

    def matrix_at(self, position: int) -> Matrix:
        return self._unusual[position] if position in self._unusual else self.steps[position].matrix

    def applied(self, positions: Iterable[int], wires: Sequence[int], columns: Matrix) -> Matrix:
        """What these gates make of states of the wires, of which the first is the lowest bit."""
        bit_of, shape = {wire: bit for bit, wire in enumerate(wires)}, columns.shape
        for position in positions:
            bits, matrix = [bit_of[wire] for wire in self.wires_at(position)], self.matrix_at(position)
            if bits == list(range(bits[0], bits[0] + len(bits))):
                columns = matrix @ columns.reshape(-1, len(matrix), shape[1] << bits[0])
            else:
                axes = [len(wires) - 1 - bit for bit in reversed(bits)]
                axes += [axis for axis in range(len(wires) + 1) if axis not in axes]
                split = columns.reshape(*[2] * len(wires), -1).transpose(axes)
                split = (matrix @ split.reshape(len(matrix), -1)).reshape(split.shape)
                columns = split.transpose(np.argsort(axes))
        return columns.reshape(shape)

    def _has_matrix(self, step: CircuitInstruction, position: int) -> bool:
        if step.is_standard_gate():
            return len(step.qubits) <= 3
        if len(step.qubits) > 2 or not isinstance(step.operation, Gate):
            return False
        if isinstance(step.operation, UnitaryGate):
            return True
        meaning = meaning_of(step.operation)
        if meaning is None or not all(inner.is_standard_gate() for inner in meaning.data):
            return False
        self._unusual[position] = Operator(meaning).data
        return True
