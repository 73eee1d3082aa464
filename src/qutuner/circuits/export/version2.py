"""OpenQASM 2 as published, so that a strict reader loads it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import tau
from typing import Any

from qiskit import QuantumCircuit
from qiskit.circuit import CircuitInstruction, ClassicalRegister

from qutuner.circuits.export.bits import bit_order, loose_bits
from qutuner.circuits.export.gates import INCLUDED, KEYWORDS, Definitions, Unwritable, free_name
from qutuner.circuits.kinds import measures
from qutuner.circuits.record import Record


def qasm2_text(circuit: QuantumCircuit, record: Record) -> str:
    if circuit.num_parameters:
        raise Unwritable("it has free parameters")
    writer = _Writer(circuit)
    # Registers are named last, since they must avoid the gates that were defined.
    statements = list(writer.statements(circuit, {bit: bit for bit in (*circuit.qubits, *circuit.clbits)}))
    taken = {*KEYWORDS[2], *INCLUDED[2], *writer.definitions.lines}
    loose = loose_bits(circuit)
    classical = [*([ClassicalRegister(name="", bits=loose)] if loose else []), *circuit.cregs]
    own = [bit for register in circuit.qregs for bit in register] == list(circuit.qubits)
    quantum = [(register.name, register) for register in circuit.qregs] if own else [("q", circuit.qubits)]

    kept = {
        register.name
        for register in circuit.cregs
        if free_name(register.name, "reg_", taken) == register.name
    }
    taken |= kept
    labels: dict[Any, str] = {}
    declarations = []
    for kind, wanted, bits in (
        *(("q", *each) for each in quantum),
        *(("c", each.name, each) for each in classical),
    ):
        name = wanted if kind == "c" and wanted in kept else free_name(wanted, "reg_", taken)
        taken.add(name)
        declarations.append(f"{kind}reg {name}[{len(bits)}];")
        labels |= {bit: f"{name}[{index}]" for index, bit in enumerate(bits)}
        if kind == "c":
            labels[bits] = name
    record = replace(
        record,
        global_phase=float(writer.phase) % tau,
        registers={labels[each]: each.name or None for each in classical if labels[each] != each.name},
        bit_order=bit_order(circuit, loose),
    )
    lines = [
        "OPENQASM 2.0;",
        'include "qelib1.inc";',
        *record.comments(),
        *writer.definitions.lines.values(),
        *declarations,
        *(template.format(*(labels[operand] for operand in operands)) for template, operands in statements),
    ]
    return "\n".join(lines) + "\n"


class _Writer:
    def __init__(self, circuit: QuantumCircuit) -> None:
        self.definitions = Definitions(2, {register.name for register in circuit.cregs})
        self.phase = 0.0
        self._circuit = circuit
        self._measures = measures(circuit)

    def statements(
        self, circuit: QuantumCircuit, outer: Mapping[Any, Any]
    ) -> Iterator[tuple[str, list[Any]]]:
        """Each statement with `{}` for its operands, and those operands as the outermost circuit has them."""
        self.phase += float(circuit.global_phase)
        for step in circuit.data:
            operands = [outer[bit] for bit in (*step.qubits, *step.clbits)]
            if step.is_control_flow():
                yield from self._conditional(step, operands)
            elif step.name == "measure":
                yield "measure {} -> {};", operands
            elif step.name in ("reset", "barrier"):
                if operands:
                    yield f"{step.name} {','.join(['{}'] * len(operands))};", operands
            elif step.name == "delay":
                raise Unwritable("it has no delay, and no unit for one")
            elif call := self.definitions.call(step):
                self.phase += call.phase
                yield call.text(["{}"] * len(operands)), operands
            else:
                self.phase += step.params[0]

    def _conditional(self, step: CircuitInstruction, operands: list[Any]) -> Iterator[tuple[str, list[Any]]]:
        """An `if` takes one statement, so the condition is repeated for each."""
        if step.name != "if_else" or len(step.operation.blocks) > 1:
            raise Unwritable("its only control flow is an 'if' with no 'else'")
        condition, (body,) = step.operation.condition, step.operation.blocks
        if not isinstance(condition, tuple) or condition[0] not in self._circuit.cregs:
            raise Unwritable("its only condition is that a register equals a number")
        if any(inner.is_control_flow() or inner.name == "barrier" for inner in body.data):
            raise Unwritable("it has no 'if' or barrier inside an 'if'")
        if any(inner.clbits for inner in body.data[:-1]):
            raise Unwritable("a measurement inside an 'if' could change the condition for the rest")
        register, value = condition
        before = self.phase
        outer = dict(zip((*body.qubits, *body.clbits), operands, strict=True))
        for template, inner in self.statements(body, outer):
            yield f"if ({{}} == {int(value)}) {template}", [register, *inner]
        if self._measures or value:  # Only a branch that is always taken has a phase that can be seen.
            self.phase = before
