"""Ways to combine pytket's passes into passes that keep QuTuner's contract."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, cast

from pytket import Circuit, OpType, Qubit
from pytket import passes as tp
from pytket.circuit import BarrierOp, Command, Conditional, Op
from pytket.predicates import CompilationUnit
from pytket.unit_id import UnitID

QubitMap = dict[Any, Any]  # pytket's stubs mix Qubit, Node and UnitID, and dictionaries are invariant.
Mapped = tuple[Circuit, QubitMap, QubitMap]
PAULI_BOXES = frozenset({OpType.PauliExpBox, OpType.PauliExpPairBox, OpType.PauliExpCommutingSetBox})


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
    """The circuit after the passes, and where each qubit then starts and ends, the routers' spares too."""
    starts: QubitMap = {qubit: qubit for qubit in circuit.qubits}
    ends = dict(starts)
    for tket_pass in passes:
        unit = CompilationUnit(circuit)
        tket_pass.apply(unit)
        circuit, entries, exits = unit.circuit, unit.initial_map, unit.final_map
        for added in sorted(set(entries).difference(starts.values())):
            if isinstance(added, Qubit):
                name = spare(entries[added])
                starts[name] = ends[name] = added
        starts = {qubit: entries[wire] for qubit, wire in starts.items()}
        ends = {qubit: exits[wire] for qubit, wire in ends.items()}
    return circuit, starts, ends


def spare(node: UnitID) -> Qubit:
    """What a router's maps call a device qubit that it brings into the circuit."""
    return Qubit("qutuner_spare", node.index[0])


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


def rebuilt(circuit: Circuit, add: Callable[[Circuit, Command], Any]) -> Circuit:
    """A copy, implicit swaps included, in which `add` writes what stands for each command."""
    out = empty_like(circuit, circuit.qubits)
    for command in circuit.get_commands():
        add(out, command)
    if circuit.has_implicit_wireswaps:
        crossing = empty_like(Circuit(), circuit.qubits)
        for first, second in swaps_for(exits_of(circuit)):
            crossing.SWAP(first, second)
        crossing.replace_SWAPs()
        out.append(crossing)
    return out


def swaps_for(exits: QubitMap) -> Iterator[tuple[Any, Any]]:
    """Swaps that bring each qubit home from the wire on which it leaves."""
    place = dict(exits)
    holder = {wire: qubit for qubit, wire in place.items()}
    for qubit in exits:
        if (wire := place[qubit]) != qubit:
            yield qubit, wire
            other = holder[qubit]
            place[other], holder[wire] = wire, other


def unconditional(op: Op) -> Op:
    while op.type == OpType.Conditional:
        op = cast(Conditional, op).op
    return op


def cx_count(circuit: Circuit) -> int:
    circuit = circuit.copy()
    sequence(tp.DecomposeBoxes(), tp.DecomposeMultiQubitsCX()).apply(circuit)
    return circuit.n_2qb_gates()


def names_in(tket_pass: tp.BasePass) -> set[str]:
    """pytket's names for the passes in a sequence."""
    parts = tket_pass.get_sequence() if isinstance(tket_pass, tp.SequencePass) else [tket_pass]
    return {part.to_dict().get("StandardPass", {}).get("name", "") for part in parts}
