"""pytket's conditions, which it puts on single gates and tests again at each, gathered into `if` blocks."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from qiskit import QuantumCircuit
from qiskit.circuit import CircuitInstruction, Clbit, IfElseOp
from qiskit.circuit.classical import expr

from qutuner.circuits.conditions import simplest
from qutuner.circuits.qiskit_internals import append_unchecked


@dataclass
class Branch:
    """Steps and a phase that apply if `test` holds. Branches with the same `key` have the same test."""

    key: Hashable
    test: expr.Expr
    steps: list[CircuitInstruction | Branch] = field(default_factory=list)
    phase: Any = 0.0


def in_blocks(
    steps: Iterable[CircuitInstruction | Branch], circuit: QuantumCircuit
) -> Iterator[CircuitInstruction]:
    """Joins branches with the same test into one `if`, wherever nothing comes between them."""
    out: list[CircuitInstruction | Branch] = []
    last_use: dict[Any, int] = {}  # For a bit, the last step that may have written it or read it.
    last_write: dict[Any, int] = {}
    latest: dict[Hashable, tuple[int, Branch]] = {}
    for step in steps:
        parts = list(in_blocks(step.steps, circuit)) if isinstance(step, Branch) else [step]
        written = [wire for part in parts for wire in _touched(part, circuit)]
        position, read = len(out), []
        if isinstance(step, Branch):
            read = _bits_in(step.test)
            start, block = latest.get(step.key, (0, None))
            if (
                block is None
                or any(last_use.get(wire, -1) > start for wire in written)
                or any(last_write.get(bit, -1) >= start for bit in read)
            ):
                out.append(block := Branch(step.key, step.test))
                latest[step.key] = position, block
            else:
                position = start
            block.steps += parts
            block.phase += step.phase
        else:
            out.append(step)
        last_write.update(dict.fromkeys(written, position))
        for wire in (*written, *read):
            last_use[wire] = max(position, last_use.get(wire, 0))
    return (_if_else(item, circuit) if isinstance(item, Branch) else item for item in out)


def _touched(step: CircuitInstruction, circuit: QuantumCircuit) -> tuple[Any, ...]:
    may_touch_any_bit = step.is_control_flow() or step.name == "store"
    return (*step.qubits, *(circuit.clbits if may_touch_any_bit else step.clbits))


def _bits_in(test: expr.Expr) -> list[Clbit]:
    holders = (variable.var for variable in expr.iter_vars(test))
    return [bit for holder in holders for bit in ([holder] if isinstance(holder, Clbit) else holder)]


def _if_else(block: Branch, circuit: QuantumCircuit) -> CircuitInstruction:
    steps: list[Any] = block.steps
    qubits = list(dict.fromkeys(qubit for step in steps for qubit in step.qubits))
    clbits = dict.fromkeys((*_bits_in(block.test), *(bit for step in steps for bit in step.clbits)))
    registers = dict.fromkeys(register for bit in clbits for register, _ in circuit.find_bit(bit).registers)
    whole = [register for register in registers if all(bit in clbits for bit in register)]
    body = QuantumCircuit(qubits, list(clbits), *whole, global_phase=block.phase)
    for step in steps:
        append_unchecked(body, step)
    return CircuitInstruction(IfElseOp(simplest(block.test), body), qubits, list(clbits))
