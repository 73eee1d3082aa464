"""`if` blocks as pytket's conditions, which it puts on single gates and tests again at each."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from qiskit import QuantumCircuit
from qiskit.circuit import CircuitInstruction, ClassicalRegister, Clbit, IfElseOp
from qiskit.circuit.library import CXGate

from qutuner.circuits import conditions
from qutuner.circuits.qiskit_internals import append_unchecked
from qutuner.compilers.tket.gates import OP_TYPES

Condition = tuple[
    tuple[Clbit, ...], int
]  # Bits, least significant first, and the value that they must spell.
_WIDEST = 32


def conditional_steps(step: CircuitInstruction) -> list[tuple[Condition, CircuitInstruction]] | None:
    """An `if` as steps on the outer wires. None unless testing at each means the same as testing once."""
    if not isinstance(step.operation, IfElseOp):
        return None
    test, blocks = conditions.simplest(step.operation.condition), step.operation.blocks
    if not isinstance(test, tuple):
        return None
    bits, value = tuple(test[0]) if isinstance(test[0], ClassicalRegister) else (test[0],), int(test[1])
    if not 0 < len(bits) <= (_WIDEST if len(blocks) == 1 else 1) or value >> len(bits):
        return None
    steps = []
    for wanted, block in zip((value, value ^ 1), blocks, strict=False):
        outer = dict(zip((*block.qubits, *block.clbits), (*step.qubits, *step.clbits), strict=True))
        for inner in block.data:
            on = inner.replace(
                qubits=[outer[q] for q in inner.qubits], clbits=[outer[c] for c in inner.clbits]
            )
            if on.name not in (*OP_TYPES, "measure", "reset") or not set(bits).isdisjoint(on.clbits):
                return None
            steps += [((bits, wanted), part) for part in _without_swap(on)]
    return steps or None


def _without_swap(step: CircuitInstruction) -> list[CircuitInstruction]:
    """pytket's passes try to make a swap implicit even under a condition, and then fail."""
    if step.name != "swap":
        return [step]
    return [CircuitInstruction(CXGate(), step.qubits[::order]) for order in (1, -1, 1)]


@dataclass
class _Block:
    condition: Condition
    position: int
    steps: list[CircuitInstruction] = field(default_factory=list)


def in_blocks(
    steps: Sequence[tuple[Condition | None, CircuitInstruction]], circuit: QuantumCircuit
) -> Iterator[CircuitInstruction]:
    """Gathers steps under one condition into one `if`, wherever nothing comes between them."""
    out: list[CircuitInstruction | _Block] = []
    last_use: dict[Any, int] = {}  # For a bit, the last step that may have written it or read it.
    last_write: dict[Clbit, int] = {}
    latest: dict[Condition, _Block] = {}
    for condition, step in steps:
        written = circuit.clbits if step.is_control_flow() or step.name == "store" else step.clbits
        position, read = len(out), () if condition is None else condition[0]
        if condition is None:
            out.append(step)
        else:
            after = [last_use.get(wire, 0) for wire in (*step.qubits, *written)]
            block = latest.get(condition)
            if block is None or block.position < max(*after, *(last_write.get(bit, 0) for bit in read)):
                out.append(block := _Block(condition, position))
                latest[condition] = block
            block.steps.append(step)
            position = block.position
        last_write.update(dict.fromkeys(written, position))
        for wire in (*step.qubits, *written, *read):
            last_use[wire] = max(position, last_use.get(wire, 0))
    return (_if_else(item, circuit) if isinstance(item, _Block) else item for item in out)


def _if_else(block: _Block, circuit: QuantumCircuit) -> CircuitInstruction:
    bits, value = block.condition
    qubits = list(dict.fromkeys(qubit for step in block.steps for qubit in step.qubits))
    clbits = list(dict.fromkeys((*bits, *(bit for step in block.steps for bit in step.clbits))))
    body = QuantumCircuit(qubits, clbits)
    for step in block.steps:
        append_unchecked(body, step)
    if len(bits) == 1:
        return CircuitInstruction(IfElseOp((bits[0], bool(value)), body), qubits, clbits)
    body.add_register(register := next(r for r in circuit.cregs if tuple(r) == bits))
    return CircuitInstruction(IfElseOp((register, value), body), qubits, clbits)
