"""Holds back from a pass the gates that it would get wrong. A barrier stands for each meanwhile.

pytket commutes, merges and rebases free angles rightly. But it squashes them to formulas in `atan2`, which
Qiskit cannot hold and which fail at some values.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pytket import Circuit, OpType
from pytket import passes as tp
from pytket.circuit import Command, Op

from qutuner.compilers.tket.tools import add_command, barrier_data, rebuilt, sequence

_HELD = "qutuner gate "
_MERGE = sequence(
    tp.DecomposeBoxes(),
    tp.RemoveRedundancies(),
    tp.AutoRebase({OpType.CX, OpType.Rx, OpType.Ry, OpType.Rz}),
    tp.RepeatWithMetricPass(
        sequence(tp.RemoveRedundancies(), tp.CommuteThroughMultis(), tp.RemoveRedundancies()),
        lambda circuit: circuit.n_gates,
    ),
)


def hold(circuit: Circuit, tag: str, chosen: Callable[[Op], bool]) -> tuple[Circuit, list[Op]]:
    """The circuit with a barrier for each chosen gate, and those gates."""
    held: list[Op] = []

    def add(out: Circuit, command: Command) -> None:
        if command.qubits and chosen(command.op):
            out.add_barrier(command.args, f"{_HELD}{tag} {len(held)}")
            held.append(command.op)
        else:
            add_command(out, command, {})

    return rebuilt(circuit, add), held


def release(circuit: Circuit, tag: str, held: Sequence[Op]) -> Circuit:
    def add(out: Circuit, command: Command) -> None:
        data = barrier_data(command.op) if command.op.type == OpType.Barrier else ""
        name, _, number = data.rpartition(" ")
        if name == _HELD + tag:
            out.add_gate(held[int(number)], command.args)
        else:
            add_command(out, command, {})

    return rebuilt(circuit, add)


def is_gate_or_stands_for_one(op: Op) -> bool:
    return op.type != OpType.Barrier or barrier_data(op).startswith(_HELD)


def without_free_angles(tket_pass: tp.BasePass, label: str) -> tp.BasePass:
    """The pass, on all but the gates with free angles."""
    return tp.CustomPass(lambda circuit: _apply_held(tket_pass, circuit), label)


def around_free_angles(tket_pass: tp.BasePass, label: str) -> tp.BasePass:
    """The same, with free rotations commuted and merged before and after, for as long as that gains."""

    def transform(circuit: Circuit) -> Circuit:
        if not circuit.is_symbolic():
            return _apply_held(tket_pass, circuit)
        merged = circuit.copy()
        _MERGE.apply(merged)
        while True:
            circuit = _apply_held(tket_pass, merged)
            merged = circuit.copy()
            _MERGE.apply(merged)
            if merged.n_2qb_gates() >= circuit.n_2qb_gates():
                return circuit

    return tp.CustomPass(transform, label)


def without_conditions(tket_pass: tp.BasePass, label: str) -> tp.BasePass:
    """For a pass that would commute a conditional gate past the next measurement of its bits."""

    def transform(circuit: Circuit) -> Circuit:
        if not circuit.n_gates_of_type(OpType.Conditional):
            return _apply_held(tket_pass, circuit)
        circuit, held = hold(circuit, "conditional", lambda op: op.type == OpType.Conditional)
        tket_pass.apply(circuit)
        return release(circuit, "conditional", held)

    return tp.CustomPass(transform, label)


def _apply_held(tket_pass: tp.BasePass, circuit: Circuit) -> Circuit:
    held: list[Op] = []
    if circuit.is_symbolic():
        circuit, held = hold(circuit, "free", lambda op: bool(op.free_symbols()))
    else:
        circuit = circuit.copy()
    tket_pass.apply(circuit)
    return release(circuit, "free", held) if held else circuit
