"""Ways to combine pytket's passes into passes that keep QuTuner's contract."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, cast

from pytket import Circuit, OpType, Qubit
from pytket import passes as tp
from pytket.circuit import BarrierOp, Command, Op
from pytket.predicates import CompilationUnit

from qutuner.compilers.stretches import layered

QubitMap = dict[Any, Any]  # pytket's stubs mix Qubit, Node and UnitID, and dictionaries are invariant.
Mapped = tuple[Circuit, QubitMap, QubitMap]
PAULI_BOXES = frozenset({OpType.PauliExpBox, OpType.PauliExpPairBox, OpType.PauliExpCommutingSetBox})
_NOT_UNITARY = frozenset({OpType.Measure, OpType.Reset, OpType.Collapse, OpType.Barrier, OpType.Phase})


def sequence(*passes: tp.BasePass) -> tp.SequencePass:
    """The passes in turn, with their maps composed.

    A `CustomPassMap` overwrites the maps that earlier passes left, so the passes from the first of these to
    the last become one.
    """
    flat = [
        part for one in passes for part in (one.get_sequence() if isinstance(one, tp.SequencePass) else [one])
    ]
    labels = {index: label for index, part in enumerate(flat) if (label := _mapping_label(part))}
    if len(labels) > 1:
        span = slice(min(labels), max(labels) + 1)
        flat[span] = [mapping_pass(partial(tracked, passes=flat[span]), "+".join(labels.values()))]
    # Custom passes promise nothing, so each pass checks its preconditions when it runs.
    return tp.SequencePass(flat, strict=False)


def tracked(circuit: Circuit, passes: Iterable[tp.BasePass]) -> Mapped:
    """The circuit after the passes, and where each of its qubits then starts and ends."""
    starts: QubitMap = {qubit: qubit for qubit in circuit.qubits}
    ends = starts
    for tket_pass in passes:
        unit = CompilationUnit(circuit)
        tket_pass.apply(unit)
        circuit, entries, exits = unit.circuit, unit.initial_map, unit.final_map
        starts = {qubit: entries[wire] for qubit, wire in starts.items()}
        ends = {qubit: exits[wire] for qubit, wire in ends.items()}
    return circuit, starts, ends


def _mapping_label(tket_pass: tp.BasePass) -> str | None:
    described = tket_pass.to_dict().get("StandardPass", {})
    return described["label"] if described.get("name") == "CustomPassMap" else None


def in_place(change: Callable[[Circuit], Any], label: str) -> tp.BasePass:
    def transform(circuit: Circuit) -> Circuit:
        circuit = circuit.copy()
        change(circuit)
        return circuit

    return tp.CustomPass(transform, label)


def mapping_pass(transform: Callable[[Circuit], Mapped], label: str) -> tp.BasePass:
    """A pass from a function that also says where each qubit now starts and ends."""

    def with_maps(circuit: Circuit) -> Any:
        moved, starts, ends = transform(circuit)
        return moved, (starts, ends)

    return tp.CustomPassMap(with_maps, label)


def empty_like(circuit: Circuit, qubits: Iterable[Qubit]) -> Circuit:
    empty = Circuit()
    for qubit in qubits:
        empty.add_qubit(qubit)
    for bit in circuit.bits:
        empty.add_bit(bit)
    return empty.add_phase(circuit.phase)


def barrier_data(op: Op) -> str:
    return cast(BarrierOp, op).data


def add_command(circuit: Circuit, command: Command, renamed: Mapping[Any, Any]) -> None:
    op, units = command.op, [renamed.get(unit, unit) for unit in command.args]
    if op.type == OpType.Barrier:
        circuit.add_barrier(units, barrier_data(op))
    else:
        circuit.add_gate(op, units)


def exits_of(circuit: Circuit) -> QubitMap:
    """For each qubit, the wire on which the circuit's commands leave it."""
    return {qubit: wire for wire, qubit in circuit.implicit_qubit_permutation().items()}


def _without_implicit_swaps(circuit: Circuit) -> Mapped:
    same = {qubit: qubit for qubit in circuit.qubits}
    if not (circuit.has_implicit_wireswaps or circuit.created_qubits or circuit.discarded_qubits):
        return circuit, same, same
    plain = empty_like(circuit, circuit.qubits)
    for command in circuit.get_commands():
        add_command(plain, command, {})
    return plain, same, exits_of(circuit)


def record_swaps() -> tp.BasePass:
    """Moves implicit swaps into the final map, and forgets which qubits are created or discarded."""
    return mapping_pass(_without_implicit_swaps, "RecordSwaps")


def on_stretches(tket_pass: tp.BasePass, label: str) -> tp.BasePass:
    """Runs a pass on each unitary stretch, and keeps its work wherever that needs no more CX gates."""

    def transform(circuit: Circuit) -> Mapped:
        out = empty_like(circuit, circuit.qubits)
        now = {qubit: qubit for qubit in circuit.qubits}
        for unitary, commands in layered((c, c.args, _is_unitary(c)) for c in circuit.get_commands()):
            better = _improved(commands, tket_pass) if unitary else None
            for command in commands if better is None else better.get_commands():
                add_command(out, command, now)
            if better is not None:
                out.add_phase(better.phase)
                now.update({qubit: now[wire] for qubit, wire in exits_of(better).items()})
        ends = {qubit: now[wire] for qubit, wire in exits_of(circuit).items()}
        return out, {qubit: qubit for qubit in now}, ends

    return sequence(tp.DecomposeBoxes(excluded_types=PAULI_BOXES), mapping_pass(transform, label))


def _is_unitary(command: Command) -> bool:
    op = command.op
    return (
        op.type in PAULI_BOXES or (op.is_gate() and op.type not in _NOT_UNITARY)
    ) and not op.free_symbols()


def _improved(commands: list[Command], tket_pass: tp.BasePass) -> Circuit | None:
    if sum(len(command.qubits) - 1 for command in commands) < 2:
        return None
    # Some passes work only on the default register.
    qubits = sorted({qubit for command in commands for qubit in command.qubits})
    stretch = Circuit(len(qubits))
    plain = dict(zip(qubits, stretch.qubits, strict=True))
    for command in commands:
        add_command(stretch, command, plain)
    before = _cx_count(stretch)
    tket_pass.apply(stretch)
    stretch.rename_units({new: old for old, new in plain.items()})
    return stretch if _cx_count(stretch) <= before else None


def _cx_count(circuit: Circuit) -> int:
    circuit = circuit.copy()
    sequence(tp.DecomposeBoxes(), tp.DecomposeMultiQubitsCX()).apply(circuit)
    return circuit.n_2qb_gates()
