"""How many standard gates a circuit lowers to, counted before any of them is built."""

from __future__ import annotations

import math
from collections.abc import Sequence
from numbers import Integral
from typing import Any

from qiskit import QuantumCircuit
from qiskit.circuit import (
    AnnotatedOperation,
    CircuitInstruction,
    ControlFlowOp,
    ControlModifier,
    ForLoopOp,
    InverseModifier,
    PowerModifier,
    library,
)

from qutuner.circuits import forecasts
from qutuner.circuits.evolutions import is_plain_product
from qutuner.circuits.limits import MAX_IN_ONE_EVOLUTION, MAX_OPERATIONS, MAX_TABULATED_BITS
from qutuner.circuits.meanings import meaning_of
from qutuner.circuits.vocabulary import STANDARD_GATES
from qutuner.errors import InputError

PLAIN = frozenset({*STANDARD_GATES, "barrier", "delay", "global_phase", "measure", "reset", "store"})
_LONG_EVOLUTION = 400_000  # What one counts as at most, so that a circuit has room for only one that long.
_LIKE_X = frozenset({"x", "y", "z", "h"})
_LIKE_PHASE = frozenset({"p", "u1", "s", "sdg", "t", "tdg", "sx", "sxdg"})


class TooLarge(InputError):
    """The circuit lowers past the limit on operations."""


def lowered_size(circuit: QuantumCircuit, name: str, *, short_comparators: bool = False) -> int:
    """Raises `TooLarge` as soon as the count passes the limit. Gates must have their safe names."""
    return _Sizer(name, circuit.num_qubits, short_comparators).circuit(circuit, 0)


def turns_of(operation: ControlFlowOp) -> int:
    indices = operation.params[0] if isinstance(operation, ForLoopOp) else None
    return len(indices) if isinstance(indices, range | tuple | list) else 1


class _Sizer:
    """`controls` is how many annotations add to every gate of what is being counted."""

    def __init__(self, name: str, width: int, short_comparators: bool) -> None:
        self._name = name
        self._width = width
        self._short_comparators = short_comparators
        self._seen: dict[tuple[int, int], tuple[Any, int]] = {}

    def circuit(self, circuit: QuantumCircuit, controls: int) -> int:
        steps, total = circuit.data, 0
        if not controls and PLAIN.issuperset(circuit.count_ops()):
            return len(steps)
        mirrored = _mirrored(steps) if controls else 0  # What a gate undoes at its end needs no control.
        for index, step in enumerate(steps):
            added = controls if mirrored <= index < len(steps) - mirrored else 0
            total += 1 if not added and step.name in PLAIN else self._remembered(step.operation, added)
            if total > MAX_OPERATIONS:
                raise TooLarge(
                    f"{self._name}: lowering '{step.name}' takes the circuit past {MAX_OPERATIONS:,} "
                    "operations, which is the limit. Use a smaller gate, or fewer of them."
                )
        return total

    def _remembered(self, operation: Any, controls: int) -> int:
        if operation.name in PLAIN:
            return self._standard(operation, controls)
        if (key := (id(operation), controls)) not in self._seen:
            self._seen[key] = operation, self._operation(operation, controls)  # Held, to keep its id.
        return self._seen[key][1]

    def _has_spare(self, width: int) -> bool:
        return width < self._width

    def _operation(self, operation: Any, controls: int) -> int:
        if isinstance(operation, ControlFlowOp):
            return turns_of(operation) * sum(self.circuit(block, 0) for block in operation.blocks)
        if isinstance(operation, AnnotatedOperation):
            return self._annotated(operation, controls)
        if forecasts.tabulated_bits(operation) > MAX_TABULATED_BITS:
            raise InputError(
                f"{self._name}: Qiskit builds '{operation.name}' from a table of all its inputs, and "
                f"2^{MAX_TABULATED_BITS} rows is the limit. Build it from smaller gates."
            )
        has_spare = self._has_spare(operation.num_qubits + controls)
        if isinstance(operation, library.IntegerComparatorGate) and not self._short_comparators:
            size: int | None = forecasts.enumerating_comparator(operation, has_spare)
        elif type(operation) is library.MCXGate:
            return forecasts.controlled_x(operation.num_ctrl_qubits + controls, has_spare)
        elif isinstance(operation, library.MCMTGate):
            size = self._multi_target(operation, has_spare)
        else:
            size = forecasts.forecast(operation, has_spare)
        if size is not None and size <= MAX_IN_ONE_EVOLUTION and is_plain_product(operation):
            size = min(size, _LONG_EVOLUTION)
        if size is not None:
            return size * self._typical(controls)
        meaning = meaning_of(operation)
        return 1 if meaning is None else self.circuit(meaning, controls)

    def _annotated(self, operation: AnnotatedOperation, controls: int) -> int:
        power: Any = 1
        base: Any = operation
        while isinstance(base, AnnotatedOperation):
            power *= math.prod(m.power for m in base.modifiers if isinstance(m, PowerModifier))
            controls += sum(m.num_ctrl_qubits for m in base.modifiers if isinstance(m, ControlModifier))
            base = base.base_op
        if isinstance(power, Integral) or abs(power) == 1:
            return abs(int(power)) * self._remembered(base, controls)
        # Any other power is taken of the matrix.
        return max(self._remembered(base, 0), 4**base.num_qubits * self._typical(controls))

    def _multi_target(self, gate: library.MCMTGate, has_spare: bool) -> int:
        controls, targets = gate.num_ctrl_qubits, gate.num_target_qubits
        if gate.base_gate.name == "x" or self._width - gate.num_qubits >= controls - 1:
            return forecasts.controlled_x(controls, has_spare or targets > 1) + 2 * targets
        return targets * self._remembered(gate.base_gate, controls)

    def _standard(self, gate: Any, controls: int) -> int:
        if not controls:
            return 1
        base = getattr(gate, "base_gate", gate)
        controls += getattr(gate, "num_ctrl_qubits", 0)
        if base.name in _LIKE_X:
            return forecasts.controlled_x(controls, self._has_spare(controls + 1))
        if base.name in _LIKE_PHASE:
            return forecasts.controlled_phase(controls)
        if base.name in ("u", "u2", "u3") and controls > 1:
            return 3 * forecasts.controlled_rotation(controls) + forecasts.controlled_phase(controls - 1)
        return forecasts.controlled_rotation(controls)

    def _typical(self, controls: int) -> int:
        """What a gate costs under the controls, where about half are CX and half are rotations."""
        return (self._standard(library.CXGate(), controls) + forecasts.controlled_rotation(controls)) // 2


def _mirrored(steps: Sequence[CircuitInstruction]) -> int:
    """How many steps at the start have their inverses at the end."""
    count = 0
    while count < len(steps) // 2 and _undoes(steps[-1 - count], steps[count]):
        count += 1
    return count


def _undoes(last: CircuitInstruction, first: CircuitInstruction) -> bool:
    if first.qubits != last.qubits:
        return False
    if first.is_standard_gate():
        return last.is_standard_gate() and first.operation.inverse() == last.operation
    # Inverting any other gate can take as long as lowering it, so the names have to do.
    names = [
        f"{step.operation.base_op.name}_dg"
        if getattr(step.operation, "modifiers", None) == [InverseModifier()]
        else step.name
        for step in (first, last)
    ]
    return f"{min(names, key=len)}_dg" == max(names, key=len)
