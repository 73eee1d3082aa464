"""A circuit as a flat list of simple instructions, with jumps for its control flow."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import CASE_DEFAULT, BreakLoopOp, ContinueLoopOp, Parameter, Store

from qutuner.circuits.copying import assigned
from qutuner.circuits.placed import Placed
from qutuner.verify import gates
from qutuner.verify._native import Budget
from qutuner.verify.classical import Formula, Unsupported, formula_of
from qutuner.verify.gates import Rows
from qutuner.verify.reading import Draw, Flow, Reading, Role

_ROW_WORK = 200


@dataclass(frozen=True)
class Run:
    rows: Rows


@dataclass(frozen=True)
class Read:
    wire: int
    bit: int


@dataclass(frozen=True)
class Clear:
    wire: int


@dataclass(frozen=True)
class Fence:
    wires: tuple[int, ...]


@dataclass(frozen=True)
class Assign:
    target: Formula
    value: Formula


@dataclass(eq=False)
class Jump:
    """Go to instruction `to`, unless there is a condition and it holds."""

    unless: Formula | None = None
    to: int = -1


Step = Run | Read | Clear | Fence | Assign | Jump


@dataclass(frozen=True)
class Program:
    """Wires are numbered from 0 to `width`, leaving out those that nothing touches."""

    steps: tuple[Step, ...]
    width: int
    starts: tuple[int, ...]
    ends: tuple[int, ...]
    phase: float  # By which the circuit leads its gates here, if it has no choices to make.
    delays: int
    is_scheduled: bool

    @property
    def resets(self) -> int:
        return sum(isinstance(step, Clear) for step in self.steps)

    @property
    def is_unitary(self) -> bool:
        return all(isinstance(step, Run | Fence) for step in self.steps)

    @property
    def measured_bits(self) -> set[int]:
        return {step.bit for step in self.steps if isinstance(step, Read)}

    @property
    def measures(self) -> bool:
        return bool(self.measured_bits)

    @property
    def gate_count(self) -> int:
        return sum(len(step.rows) for step in self.steps if isinstance(step, Run))

    @property
    def branches(self) -> bool:
        return any(isinstance(step, Jump | Assign) for step in self.steps)

    @property
    def barrier_widths(self) -> Counter[int]:
        return Counter(len(step.wires) for step in self.steps if isinstance(step, Fence))


def program_of(placed: Placed, values: Mapping[str, float], budget: Budget) -> Program:
    """Flatten the circuit, with `values` for its free parameters."""
    return flattened(Reading.of_circuit(placed, Draw(values), budget), budget)


def flattened(reading: Reading, budget: Budget, *, with_gates: bool = True) -> Program:
    writer = Writer(budget, with_gates)
    writer.write(reading)
    return writer.program(reading.listing.starts, reading.listing.ends, reading.is_scheduled)


@dataclass
class Writer:
    budget: Budget
    with_gates: bool = True
    steps: list[Step] = field(default_factory=list)
    runs: list[Rows] = field(default_factory=list)
    breaks: list[Jump] = field(default_factory=list)
    continues: list[Jump] = field(default_factory=list)
    phase: float = 0.0
    delays: int = 0

    def program(self, starts: Sequence[int], ends: Sequence[int], is_scheduled: bool = False) -> Program:
        self.here()
        used = {*starts, *ends}
        for step in self.steps:
            if isinstance(step, Run):
                used.update(gates.wires_of(step.rows))
            elif isinstance(step, Fence):
                used.update(step.wires)
            elif isinstance(step, Read | Clear):
                used.add(step.wire)
        names = [0] * (max(used, default=0) + 1)
        for name, wire in enumerate(sorted(used)):
            names[wire] = name
        return Program(
            tuple(_renamed(step, names) for step in self.steps),
            len(used),
            tuple(names[wire] for wire in starts),
            tuple(names[wire] for wire in ends),
            self.phase,
            self.delays,
            is_scheduled,
        )

    def here(self) -> int:
        """Close the current run of gates, and give the number of the next instruction."""
        if self.runs:
            self.steps.append(Run(np.concatenate(self.runs)))
            self.runs.clear()
        return len(self.steps)

    def add(self, step: Step) -> None:
        self.here()
        self.steps.append(step)

    def jump(self, unless: Formula | None = None) -> Jump:
        self.add(jump := Jump(unless))
        return jump

    def write(self, reading: Reading) -> None:
        self.phase += reading.listing.phase
        self.delays += reading.delays
        begin = 0
        for position, role, wires, bits in reading.listing.fences():
            self._write_gates(reading, begin, position)
            begin = position + 1
            if role == Role.MEASURE:
                self.add(Read(wires[0], bits[0]))
            elif role == Role.RESET:
                self.add(Clear(wires[0]))
            elif role == Role.BARRIER:
                self.add(Fence(tuple(wires)))
            else:
                self.write_flow(reading, reading.flows[role])
        self._write_gates(reading, begin, len(reading.listing))

    def write_flow(self, reading: Reading, flow: Flow) -> None:
        operation, bit_of = flow.operation, flow.bit_of

        def read(block: QuantumCircuit) -> Reading:
            return reading.of_block(block, flow, self.budget)

        if isinstance(operation, Store):
            self.add(Assign(formula_of(operation.lvalue, bit_of), formula_of(operation.rvalue, bit_of)))
        elif isinstance(operation, BreakLoopOp):
            self.breaks.append(self.jump())
        elif isinstance(operation, ContinueLoopOp):
            self.continues.append(self.jump())
        elif operation.name == "box":
            self.write(read(operation.body))
        elif operation.name == "if_else":
            conditions = (formula_of(operation.condition, bit_of), None)
            self._write_choice(zip(conditions, map(read, operation.blocks), strict=False))
        elif operation.name == "switch_case":
            target = formula_of(operation.target, bit_of)
            cases = operation.cases_specifier()
            self._write_choice((_is_among(target, labels), read(body)) for labels, body in cases)
        elif operation.name == "while_loop":
            self._write_loop([read(operation.blocks[0])], formula_of(operation.condition, bit_of))
        elif operation.name == "for_loop":
            self._write_loop(map(read, _iterations(*operation.params)), None)
        else:
            raise Unsupported(f"the instruction '{operation.name}'")

    def _write_gates(self, reading: Reading, begin: int, end: int) -> None:
        if self.with_gates and begin < end:
            self.budget.spend(_ROW_WORK * (end - begin))
            rows, lead = reading.listing.rows(begin, end)
            self.runs.append(rows)
            self.phase += lead

    def _write_choice(self, cases: Iterable[tuple[Formula | None, Reading]]) -> None:
        exits = []
        for condition, body in cases:
            skip = self.jump(condition) if condition else Jump()
            self.write(body)
            exits.append(self.jump())
            skip.to = self.here()
        for jump in exits:
            jump.to = self.here()

    def _write_loop(self, bodies: Iterable[Reading], condition: Formula | None) -> None:
        """Write each body once, or with a condition, go round for as long as it holds."""
        outer = self.breaks, self.continues
        top = self.here()
        self.breaks = [self.jump(condition)] if condition else []
        for body in bodies:
            self.continues = []
            self.write(body)
            for jump in self.continues:
                jump.to = self.here()
        if condition:
            self.jump().to = top
        for jump in self.breaks:
            jump.to = self.here()
        self.breaks, self.continues = outer


def _renamed(step: Step, names: Sequence[int]) -> Step:
    if isinstance(step, Run):
        return Run(gates.renamed(step.rows, names))
    if isinstance(step, Fence):
        return Fence(tuple(names[wire] for wire in step.wires))
    if isinstance(step, Read | Clear):
        return replace(step, wire=names[step.wire])
    return step


def _iterations(values: Any, counter: Any, body: QuantumCircuit) -> Iterable[QuantumCircuit]:
    if not isinstance(values, range | tuple | list) or not isinstance(counter, Parameter | None):
        raise Unsupported("a loop that is counted at run time")
    counted = counter is not None and counter in body.parameters
    return (assigned(body, {counter: value}) if counted else body for value in values)


def _is_among(target: Formula, labels: Sequence[Any]) -> Formula | None:
    if CASE_DEFAULT in labels:
        return None
    condition: Formula = ("value", 0)
    for label in labels:
        condition = ("LOGIC_OR", 1, condition, ("EQUAL", 1, target, ("value", int(label))))
    return condition
