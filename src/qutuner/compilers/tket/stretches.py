"""Runs those of pytket's passes that take only unitary circuits on each unitary stretch."""

from __future__ import annotations

from pytket import Circuit, OpType
from pytket import passes as tp
from pytket.circuit import Command

from qutuner.compilers.qiskit.stretches import layered
from qutuner.compilers.tket.gates import LOSE_PHASE, restore_phase
from qutuner.compilers.tket.tools import (
    PAULI_BOXES,
    Mapped,
    add_command,
    cx_count,
    empty_like,
    exits_of,
    mapping_pass,
    sequence,
)

_COLLAPSING = (OpType.Measure, OpType.Reset)
_NOT_UNITARY = frozenset({*_COLLAPSING, OpType.Collapse, OpType.Barrier, OpType.Phase})


def on_stretches(tket_pass: tp.BasePass, name: str) -> tp.BasePass:
    """Keeps the pass's work wherever that needs no more CX gates, and loses no phase that matters."""

    def transform(circuit: Circuit) -> Mapped:
        mend_phase = name in LOSE_PHASE and not any(map(circuit.n_gates_of_type, _COLLAPSING))
        out = empty_like(circuit, circuit.qubits)
        now = {qubit: qubit for qubit in circuit.qubits}
        for unitary, commands in layered((c, c.args, _is_unitary(c)) for c in circuit.get_commands()):
            better = _improved(commands, tket_pass, mend_phase) if unitary else None
            for command in commands if better is None else better.get_commands():
                add_command(out, command, now)
            if better is not None:
                out.add_phase(better.phase)
                now.update({qubit: now[wire] for qubit, wire in exits_of(better).items()})
        ends = {qubit: now[wire] for qubit, wire in exits_of(circuit).items()}
        return out, {qubit: qubit for qubit in now}, ends

    return sequence(tp.DecomposeBoxes(excluded_types=PAULI_BOXES), mapping_pass(transform, name))


def _is_unitary(command: Command) -> bool:
    op = command.op
    return (
        op.type in PAULI_BOXES or (op.is_gate() and op.type not in _NOT_UNITARY)
    ) and not op.free_symbols()


def _improved(commands: list[Command], tket_pass: tp.BasePass, mend_phase: bool) -> Circuit | None:
    if sum(len(command.qubits) - 1 for command in commands) < 2:
        return None
    # Some passes work only on the default register.
    qubits = sorted({qubit for command in commands for qubit in command.qubits})
    source = Circuit(len(qubits))
    plain = dict(zip(qubits, source.qubits, strict=True))
    for command in commands:
        add_command(source, command, plain)
    stretch = source.copy()
    tket_pass.apply(stretch)
    if cx_count(stretch) > cx_count(source) or (mend_phase and not restore_phase(source, stretch)):
        return None
    stretch.rename_units({new: old for old, new in plain.items()})
    return stretch
