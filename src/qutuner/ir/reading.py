"""From a Qiskit circuit to the native form. Only unusual instructions pass through Python."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

from qiskit import QuantumCircuit
from qiskit.circuit import CONTROL_FLOW_OP_NAMES, CircuitInstruction, Clbit, Gate, ParameterExpression, Store
from qiskit.circuit.classical import expr
from qiskit.circuit.controlflow import node_resources

from qutuner.circuits.cost import tally
from qutuner.circuits.placed import Placed
from qutuner.circuits.qiskit_internals import instructions_of
from qutuner.circuits.readout import hides_phase
from qutuner.circuits.tolerance import SPENDABLE
from qutuner.circuits.vocabulary import JUMPS
from qutuner.ir import _native
from qutuner.ir.c_api import qiskit_api

Angle: TypeAlias = float | ParameterExpression
NO_SYMBOL = -1
_NO_LEGS = (-1, -1)
_NOT_GATES = {"barrier", *JUMPS, *CONTROL_FLOW_OP_NAMES}


@dataclass(eq=False)
class Origin:
    """The circuit that was read, with the operations and expressions that the kernels know only by number."""

    placed: Placed
    fences: dict[int, CircuitInstruction] = field(default_factory=dict)
    symbols: list[ParameterExpression] = field(default_factory=list)
    symbol_phases: Sequence[float] = ()
    is_block: bool = False

    @cached_property
    def phase(self) -> Angle:
        """What the native circuit's own phase leaves out."""
        circuit = self.placed.circuit
        total = circuit.global_phase
        # Once a qubit is measured or reset nothing can show the phase, and a long sum of symbols is slow.
        if any(self.symbol_phases) and (self.is_block or not hides_phase(circuit.count_ops())):
            for symbol, factor in zip(self.symbols, self.symbol_phases, strict=False):
                total = total + scaled(symbol, factor) if factor else total
        return total


def read(
    placed: Placed, rounded: float = 0.0, *, pins_rzz: bool = False, wires: Sequence[int] | None = None
) -> tuple[_native.Circuit, Origin]:
    """`placed` has a start and an end for every wire. A block of control flow gives the `wires` it is on.

    With `pins_rzz`, an `rzz` gate with a free angle comes through every kernel as it is.
    """
    circuit, origin = placed.circuit, Origin(placed, is_block=wires is not None)
    allowance = 0.0 if origin.is_block else SPENDABLE  # A loop would multiply what its body rounds.
    reader = _native.Reader(circuit.num_clbits + 1, pins_rzz, placed.starts, placed.ends, rounded, allowance)
    _Reading(reader, origin).add(circuit, range(circuit.num_qubits) if wires is None else wires, False)
    origin.symbol_phases = reader.symbol_phases
    return reader.finished(), origin


def scaled(symbol: ParameterExpression, factor: float) -> ParameterExpression:
    return symbol if factor == 1 else symbol * factor


class _Reading:
    def __init__(self, reader: _native.Reader, origin: Origin) -> None:
        self._reader = reader
        self._origin = origin
        self._numbers: dict[object, int] = {}

    def add(self, circuit: QuantumCircuit, wires: Sequence[int], is_inner: bool) -> None:
        steps = instructions_of(circuit)

        def add_other(index: int) -> None:
            step = steps[index]
            on = [wires[circuit.find_bit(qubit).index] for qubit in step.qubits]
            if step.is_standard_gate() or _is_unitary(step.operation):
                body = step.operation.definition
                symbol = self._number(body.global_phase)
                self._reader.shift(float(body.global_phase) if symbol == NO_SYMBOL else 1.0, symbol)
                self.add(body, on, True)
            else:
                self._add_fence(step, on)

        def symbols_at(index: int) -> list[int]:
            return [self._number(angle) for angle in steps[index].params]

        def keeps_readout(index: int, number: int) -> bool:
            if (step := steps[index]).label:
                self._origin.fences[number] = step
            return bool(step.label)

        qiskit_api().read(steps, self._reader, wires, is_inner, symbols_at, add_other, keeps_readout)

    def _number(self, angle: Angle) -> int:
        if not isinstance(angle, ParameterExpression) or not angle.parameters:
            return NO_SYMBOL
        # Comparing two expressions simplifies them, which can take minutes.
        number = self._numbers.setdefault((str(angle), frozenset(angle.parameters)), len(self._numbers))
        if number == len(self._origin.symbols):
            self._origin.symbols.append(angle)
        return number

    def _add_fence(self, step: CircuitInstruction, on: list[int]) -> None:
        is_barrier = step.name == "barrier"
        source = self._origin.placed.circuit
        clbits = sorted(source.find_bit(bit).index for bit in _clbits_of(step))
        if not is_barrier and step.name != "delay":
            clbits.append(source.num_clbits)  # One more bit stands for all variables.
        number = self._reader.add_fence(is_barrier, on, clbits, _busiest_pair(step))
        self._origin.fences[number] = step


def _clbits_of(step: CircuitInstruction) -> set[Clbit]:
    """A condition or an assignment need not have its bits among the instruction's own."""
    operation, bits = step.operation, set(step.clbits)
    if isinstance(operation, Store):
        parts = [operation.lvalue, operation.rvalue]
    else:
        parts = [operation.target if step.name == "switch_case" else getattr(operation, "condition", None)]
    for part in parts:
        if part is not None:
            resources = node_resources(expr.lift(part[0] if isinstance(part, tuple) else part))
            bits.update(resources.clbits, *resources.cregs)
    return bits


def _is_unitary(operation: Any) -> bool:
    if not isinstance(operation, Gate) or operation.definition is None:
        return False
    return all(step.is_standard_gate() or _is_unitary(step.operation) for step in operation.definition.data)


def _busiest_pair(step: CircuitInstruction) -> tuple[int, int]:
    """Two of the instruction's qubits, by their places in it, that should lie side by side."""
    if not step.is_control_flow():
        return (0, 1) if isinstance(step.operation, Gate) and len(step.qubits) == 2 else _NO_LEGS
    pairs: Counter[tuple[int, int]] = Counter()
    for block in step.operation.blocks:
        for (name, on), count in tally(block).items():
            if len(on) > 1 and name not in _NOT_GATES:
                pairs[min(on[-2:]), max(on[-2:])] += count
    return max(pairs, key=pairs.__getitem__, default=_NO_LEGS)
