"""Reads a Qiskit circuit or a snapshot into the checker's own form, at given values of the parameters."""

from __future__ import annotations

import ctypes
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from math import isfinite
from typing import Any

import numpy as np
from qiskit import QuantumCircuit, capi
from qiskit.circuit import (
    AnnotatedOperation,
    Barrier,
    BreakLoopOp,
    CircuitError,
    CircuitInstruction,
    Clbit,
    ContinueLoopOp,
    ControlFlowOp,
    Delay,
    Measure,
    ParameterExpression,
    Reset,
    Store,
)

from qutuner.circuits.certificate import Snapshot
from qutuner.circuits.copying import assigned
from qutuner.circuits.placed import Placed
from qutuner.circuits.qiskit_internals import append_unchecked, instructions_of
from qutuner.verify._native import Budget, Listing, Reader
from qutuner.verify.classical import Unsupported, bits_in, formula_of, has_variable
from qutuner.verify.definitions import among_wires, definition_of

READ_WORK = 3000  # Handling one instruction in Python takes as long as this many multiplications.
_ROUTING_BARRIER = "qiskit.transpiler.internal"
_PLACEHOLDER = CircuitInstruction(Barrier(0))
_READER = Reader(lambda name: ctypes.cast(getattr(capi, name), ctypes.c_void_p).value or 0)


class Role(IntEnum):
    """What a fence of a listing is. From 0 up, it is that entry of `Reading.flows`."""

    MEASURE = -1
    RESET = -2
    BARRIER = -3


class OutOfDomain(Exception):
    """Some angle is no real number at these values of the parameters."""


class Draw:
    """Values for the free parameters, by name."""

    def __init__(self, values: Mapping[str, float]) -> None:
        self._values = values
        # Snapshots share their expressions. Each is kept, so that its address is not used again.
        self._seen: dict[int, tuple[ParameterExpression, float]] = {}

    def value_of(self, angle: float | ParameterExpression) -> float:
        if not isinstance(angle, ParameterExpression):
            return float(angle)
        if id(angle) not in self._seen:
            try:
                value = float(angle.bind_all({symbol: self._named(symbol) for symbol in angle.parameters}))
            except (RuntimeError, TypeError, ZeroDivisionError) as error:
                raise OutOfDomain from error
            if not isfinite(value):
                raise OutOfDomain
            self._seen[id(angle)] = angle, value
        return self._seen[id(angle)][1]

    def bound(self, circuit: QuantumCircuit) -> tuple[QuantumCircuit, dict[int, CircuitInstruction]]:
        """Also gives, by position, the instructions that were set aside and left unbound.

        Blocks of control flow are bound when they are read, and the duration of a delay is not looked at.
        The global phase is evaluated apart, which for a long sum is a thousand times as fast.
        """
        aside: dict[int, CircuitInstruction] = {}
        if circuit.has_control_flow_op() or "delay" in circuit.count_ops():
            bound = circuit.copy_empty_like()  # Qiskit panics if control flow is replaced in a copy.
            for index, step in enumerate(instructions_of(circuit)):
                if step.is_control_flow() or step.name == "delay":
                    aside[index] = step
                append_unchecked(bound, _PLACEHOLDER if index in aside else step)
        else:
            bound = circuit.copy()
        bound.global_phase = self.value_of(circuit.global_phase)
        try:
            return assigned(bound, {symbol: self._named(symbol) for symbol in bound.parameters}), aside
        except (RuntimeError, TypeError, CircuitError) as error:  # For an angle that is NaN, or complex.
            raise OutOfDomain from error

    def _named(self, parameter: Any) -> float:
        if parameter.name not in self._values:
            raise ValueError(f"the source has no parameter {parameter.name}")
        return self._values[parameter.name]


@dataclass(frozen=True)
class Flow:
    """A piece of control flow or a classical assignment, with the numbers of the bits in its scope."""

    operation: Any
    wires: Sequence[int]
    bits: Sequence[int]
    bit_of: Mapping[Clbit, int]


@dataclass(eq=False)
class Reading:
    """The listing has one bit more than the circuit, which keeps all that touches a variable in order."""

    listing: Listing
    draw: Draw
    budget: Budget
    flows: list[Flow] = field(default_factory=list)
    delays: int = 0  # They do nothing, so they are only counted.
    is_scheduled: bool = False
    borrows: bool = False  # Whether annotated operations are written with the help of the other wires.
    is_annotated: bool = False
    length: int = 0  # In instructions of the circuit, or operations of the snapshot.
    qubits: int = 0  # Those that the layout follows.

    @classmethod
    def of_circuit(cls, placed: Placed, draw: Draw, budget: Budget, *, borrows: bool = False) -> Reading:
        circuit = placed.circuit
        if circuit.num_input_vars:
            raise Unsupported("a classical input variable")
        listing = Listing(circuit.num_qubits, circuit.num_clbits + 1, placed.starts, placed.ends)
        is_scheduled = hasattr(circuit, "op_start_times")
        reading = cls(listing, draw, budget, is_scheduled=is_scheduled, borrows=borrows)
        reading.length, reading.qubits = len(circuit.data), len(placed.starts)
        reading._add_circuit(circuit, range(circuit.num_qubits), range(circuit.num_clbits), is_outermost=True)
        return reading

    @classmethod
    def of_snapshot(cls, snapshot: Snapshot, clbits: Sequence[Clbit], draw: Draw, budget: Budget) -> Reading:
        """`clbits` are those that its conditions name. A malformed snapshot raises `ValueError`."""
        listing = Listing(snapshot.width, len(clbits) + 1, snapshot.starts, snapshot.ends)
        reading = cls(listing, draw, budget, length=len(snapshot.codes), qubits=len(snapshot.starts))
        bit_of = {bit: index for index, bit in enumerate(clbits)}

        def add_other(reference: int) -> None:
            if not 0 <= reference < len(snapshot.others):
                raise ValueError("a reference is out of range")
            operation, wires, bits = snapshot.others[reference]
            if (len(wires), len(bits)) != (operation.num_qubits, operation.num_clbits):
                raise ValueError(f"'{operation.name}' has the wrong number of wires")
            if len(set(wires)) != len(wires) or not all(0 <= wire < snapshot.width for wire in wires):
                raise ValueError("a wire is out of range or repeated")
            reading._add_operation(operation, wires, bits, bit_of)

        budget.spend(30 * reading.length)
        symbols = np.array([draw.value_of(symbol) for symbol in snapshot.symbols])
        listing.add_snapshot(
            snapshot.codes, snapshot.wires, snapshot.references, snapshot.values, symbols, add_other
        )
        listing.phase += draw.value_of(snapshot.phase)
        if not isfinite(listing.phase):
            raise ValueError("its phase is not a finite number")
        return reading

    def of_block(self, block: QuantumCircuit, flow: Flow, budget: Budget) -> Reading:
        """A block of one of these flows, on the same wires."""
        reading = Reading(Listing(self.listing.width, self.listing.bits, (), ()), self.draw, budget)
        reading._add_circuit(block, flow.wires, flow.bits)
        return reading

    def _add_circuit(
        self, circuit: QuantumCircuit, wires: Sequence[int], bits: Sequence[int], is_outermost: bool = False
    ) -> None:
        self.budget.spend(READ_WORK)
        aside: dict[int, CircuitInstruction] = {}
        if circuit.num_parameters:
            self.budget.spend(READ_WORK / 10 * len(circuit.data))
            circuit, aside = self.draw.bound(circuit)
        steps = instructions_of(circuit)
        wire_of = dict(zip(circuit.qubits, wires, strict=True))
        bit_of = dict(zip(circuit.clbits, bits, strict=True))

        def add_other(index: int) -> None:
            step = aside[index] if index in aside else steps[index]
            on = [wire_of[qubit] for qubit in step.qubits]
            self._add_operation(step.operation, on, [bit_of[bit] for bit in step.clbits], bit_of)

        self.listing.phase += float(circuit.global_phase)
        _READER.read(self.listing, steps, wires, bits, is_outermost, add_other, self.budget)

    def _add_operation(
        self, operation: Any, wires: Sequence[int], bits: Sequence[int], bit_of: Mapping[Clbit, int]
    ) -> None:
        self.budget.spend(READ_WORK)
        add_fence = self.listing.add_fence
        if isinstance(operation, Measure | Reset):
            add_fence(Role.MEASURE if isinstance(operation, Measure) else Role.RESET, wires, bits)
        elif isinstance(operation, Barrier):
            if not (operation.label or "").startswith(_ROUTING_BARRIER):
                add_fence(Role.BARRIER, wires, ())
        elif isinstance(operation, Delay):
            self.delays += 1
        elif isinstance(operation, ControlFlowOp | Store | BreakLoopOp | ContinueLoopOp):
            touched = {*bits, *_classical_inputs(operation, bit_of, self.listing.bits - 1)}
            add_fence(len(self.flows), [wires[place] for place in _busy_places(operation)], sorted(touched))
            self.flows.append(Flow(operation, wires, bits, bit_of))
        elif self.borrows and isinstance(operation, AnnotatedOperation) and not bits:
            width = self.listing.width
            self._add_circuit(among_wires(operation, wires, width), range(width), ())
        else:
            self.is_annotated |= isinstance(operation, AnnotatedOperation)
            self._add_circuit(definition_of(operation), wires, bits)


def _busy_places(operation: Any) -> list[int]:
    """Which of its wires a piece of control flow acts on. Compilers add and remove the others."""
    busy = set()
    for block in getattr(operation, "blocks", ()):
        for step in block.data:
            places = _busy_places(step.operation) if step.is_control_flow() else range(len(step.qubits))
            busy |= {block.find_bit(step.qubits[place]).index for place in places}
    return sorted(busy)


def _classical_inputs(operation: Any, bit_of: Mapping[Clbit, int], variables: int) -> Iterator[int]:
    for name in ("condition", "target", "lvalue", "rvalue"):
        if (node := getattr(operation, name, None)) is not None:
            formula = formula_of(node, bit_of)
            yield from bits_in(formula)
            if has_variable(formula):
                yield variables
    if any(block.num_captured_vars for block in getattr(operation, "blocks", ())):
        yield variables
