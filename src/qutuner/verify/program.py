"""A Qiskit circuit as a flat list of simple instructions, with jumps for its control flow."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from qiskit import QuantumCircuit
from qiskit.circuit import (
    CASE_DEFAULT,
    Barrier,
    BreakLoopOp,
    CircuitError,
    CircuitInstruction,
    Clbit,
    ContinueLoopOp,
    Delay,
    Measure,
    Parameter,
    ParameterExpression,
    Reset,
    Store,
)

from qutuner.circuits.copying import assigned
from qutuner.circuits.placed import Placed
from qutuner.verify import gates
from qutuner.verify._native import Budget, OutOfBudget
from qutuner.verify.classical import Formula, Unsupported, formula_of
from qutuner.verify.definitions import definition_of
from qutuner.verify.gates import Row, Rows

READ_WORK = 3000  # Reading one instruction from Qiskit takes as long as this many multiplications.
_ROUTING_BARRIER = "qiskit.transpiler.internal"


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


class OutOfDomain(Exception):
    """Some angle is no real number at these values of the parameters."""


def program_of(placed: Placed, values: Mapping[str, float], budget: Budget) -> Program:
    """Flatten the circuit, with `values` for its free parameters."""
    circuit = placed.circuit
    if READ_WORK * len(circuit.data) > budget.work:
        raise OutOfBudget
    if circuit.num_parameters:
        budget.spend(READ_WORK * len(circuit.data))
        try:
            circuit = _bound(circuit, values)
        except (RuntimeError, TypeError, CircuitError) as error:  # For an angle that is NaN, or complex.
            raise OutOfDomain from error
    if circuit.num_input_vars:
        raise Unsupported("a classical input variable")
    writer = _Writer(budget)
    writer.write(circuit, range(circuit.num_qubits), range(circuit.num_clbits))
    writer.here()

    used = {*placed.starts, *placed.ends}
    for step in writer.steps:
        if isinstance(step, Run):
            used.update(gates.wires_of(step.rows))
        elif isinstance(step, Fence):
            used.update(step.wires)
        elif isinstance(step, Read | Clear):
            used.add(step.wire)
    names = [0] * circuit.num_qubits
    for name, wire in enumerate(sorted(used)):
        names[wire] = name
    return Program(
        tuple(_renamed(step, names) for step in writer.steps),
        len(used),
        tuple(names[wire] for wire in placed.starts),
        tuple(names[wire] for wire in placed.ends),
        writer.phase,
        writer.delays,
        getattr(placed.circuit, "_op_start_times", None) is not None,
    )


def _bound(circuit: QuantumCircuit, values: Mapping[str, float]) -> QuantumCircuit:
    """The global phase is evaluated apart, which for a long sum is a thousand times as fast."""
    bound, phase = circuit.copy(), circuit.global_phase
    if isinstance(phase, ParameterExpression):
        bound.global_phase = float(
            phase.bind_all({symbol: values[symbol.name] for symbol in phase.parameters})
        )
    for index, step in enumerate(bound.data if "delay" in bound.count_ops() else ()):
        if step.name == "delay":  # Its duration may have to be a whole number, and is not looked at.
            bound.data[index] = CircuitInstruction(Delay(0), step.qubits)
    return assigned(bound, {parameter: values[parameter.name] for parameter in bound.parameters})


def _renamed(step: Step, names: Sequence[int]) -> Step:
    if isinstance(step, Run):
        return Run(gates.renamed(step.rows, names))
    if isinstance(step, Fence):
        return Fence(tuple(names[wire] for wire in step.wires))
    if isinstance(step, Read | Clear):
        return replace(step, wire=names[step.wire])
    return step


@dataclass
class _Writer:
    budget: Budget
    steps: list[Step] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    breaks: list[Jump] = field(default_factory=list)
    continues: list[Jump] = field(default_factory=list)
    phase: float = 0.0
    delays: int = 0

    def here(self) -> int:
        """Close the current run of gates, and give the number of the next instruction."""
        if self.rows:
            self.steps.append(Run(gates.as_rows(self.rows)))
            self.rows.clear()
        return len(self.steps)

    def add(self, step: Step) -> None:
        self.here()
        self.steps.append(step)

    def jump(self, unless: Formula | None = None) -> Jump:
        self.add(jump := Jump(unless))
        return jump

    def write(self, circuit: QuantumCircuit, wires: Sequence[int], bits: Sequence[int]) -> None:
        wire_of = dict(zip(circuit.qubits, wires, strict=True))
        bit_of = dict(zip(circuit.clbits, bits, strict=True))
        rows = self.rows
        self.phase += float(circuit.global_phase)
        for index, step in enumerate(circuit.data):
            if not index % 32:
                self.budget.spend(32 * READ_WORK)
            on = [wire_of[qubit] for qubit in step.qubits]
            # A user's gate may have a standard name, so the name alone decides nothing.
            name = step.name if step.is_standard_gate() else ""
            if name in gates.FIXED_ANGLES:
                rows.append(gates.u(on[0], *gates.FIXED_ANGLES[name]))
                self.phase += gates.FIXED_PHASES.get(name, 0.0)
            elif name in gates.EXPANSIONS:
                angles = list(map(float, step.params))
                rows += gates.EXPANSIONS[name](*on, *angles)
                factor = gates.PHASE_PER_ANGLE.get(name)
                self.phase += factor * angles[0] if factor else gates.FIXED_PHASES.get(name, 0.0)
            elif name in gates.CODES:
                rows.append((gates.CODES[name], *on, 0, 0, 0, 0)[:7])
            else:
                self._write_other(step, on, bit_of)

    def _write_other(self, step: CircuitInstruction, on: list[int], bit_of: Mapping[Clbit, int]) -> None:
        operation = step.operation
        bits = [bit_of[bit] for bit in step.clbits]
        if isinstance(operation, Measure):
            self.add(Read(on[0], bits[0]))
        elif isinstance(operation, Reset):
            self.add(Clear(on[0]))
        elif isinstance(operation, Barrier):
            if not (operation.label or "").startswith(_ROUTING_BARRIER):
                self.add(Fence(tuple(on)))
        elif isinstance(operation, Store):
            self.add(Assign(formula_of(operation.lvalue, bit_of), formula_of(operation.rvalue, bit_of)))
        elif isinstance(operation, BreakLoopOp):
            self.breaks.append(self.jump())
        elif isinstance(operation, ContinueLoopOp):
            self.continues.append(self.jump())
        elif step.is_control_flow():
            self._write_control_flow(operation, on, bits, bit_of)
        elif isinstance(operation, Delay):
            self.delays += 1
        else:
            self.write(definition_of(operation), on, bits)

    def _write_control_flow(
        self, operation: Any, on: list[int], bits: list[int], bit_of: Mapping[Clbit, int]
    ) -> None:
        if operation.name == "box":
            self.write(operation.body, on, bits)
        elif operation.name == "if_else":
            conditions = (formula_of(operation.condition, bit_of), None)
            self._write_choice(zip(conditions, operation.blocks, strict=False), on, bits)
        elif operation.name == "switch_case":
            target = formula_of(operation.target, bit_of)
            cases = [(_is_among(target, labels), body) for labels, body in operation.cases_specifier()]
            self._write_choice(cases, on, bits)
        elif operation.name == "while_loop":
            condition = formula_of(operation.condition, bit_of)
            self._write_loop([operation.blocks[0]], condition, on, bits)
        elif operation.name == "for_loop":
            self._write_loop(_iterations(*operation.params), None, on, bits)
        else:
            raise Unsupported(f"the instruction '{operation.name}'")

    def _write_choice(
        self, cases: Iterable[tuple[Formula | None, QuantumCircuit]], on: list[int], bits: list[int]
    ) -> None:
        exits = []
        for condition, body in cases:
            skip = self.jump(condition) if condition else Jump()
            self.write(body, on, bits)
            exits.append(self.jump())
            skip.to = self.here()
        for jump in exits:
            jump.to = self.here()

    def _write_loop(
        self, bodies: Iterable[QuantumCircuit], condition: Formula | None, on: list[int], bits: list[int]
    ) -> None:
        """Write each body once, or with a condition, go round for as long as it holds."""
        outer = self.breaks, self.continues
        top = self.here()
        self.breaks = [self.jump(condition)] if condition else []
        for body in bodies:
            self.continues = []
            self.write(body, on, bits)
            for jump in self.continues:
                jump.to = self.here()
        if condition:
            self.jump().to = top
        for jump in self.breaks:
            jump.to = self.here()
        self.breaks, self.continues = outer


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
