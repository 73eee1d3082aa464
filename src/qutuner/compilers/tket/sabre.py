"""Qiskit's LightSabre router on a pytket circuit."""

from __future__ import annotations

from collections.abc import Sequence

from pytket import Circuit, OpType
from pytket.circuit import Command, Node
from qiskit import QuantumCircuit
from qiskit.circuit import Instruction
from qiskit.transpiler import CouplingMap, PassManager
from qiskit.transpiler import passes as qp

from qutuner.circuits.qiskit_internals import append_unchecked
from qutuner.compilers.qiskit.draft import wires_of
from qutuner.compilers.qiskit.stretches import Gate, instruction
from qutuner.compilers.tket.circuits import pairs_in_marker
from qutuner.compilers.tket.holding import is_gate_or_stands_for_one
from qutuner.compilers.tket.tools import Mapped, add_command, barrier_data, empty_like, exits_of, spare

_HINT = -1.0


def sabre_passes(
    coupling: CouplingMap, layout: qp.SabreLayout | qp.SetLayout, swap: qp.SabreSwap
) -> PassManager:
    return PassManager(
        [layout, qp.FullAncillaAllocation(coupling), qp.EnlargeWithAncilla(), qp.ApplyLayout(), swap]
    )


def route_by_sabre(circuit: Circuit, passes: PassManager, measure_last: bool) -> Mapped:
    """Sabre sees only numbered stand-ins, so conditions, symbols and classical logic come through whole."""
    commands = circuit.get_commands()
    last = _final_measurements(commands) if measure_last else set()
    routed = passes.run(_stand_ins(circuit, commands, last))
    starts, ends = wires_of(routed.layout)
    start, end = (
        {q: Node(w) for q, w in zip(circuit.qubits, wires, strict=False)} for wires in (starts, ends)
    )
    node = {qubit: Node(wire) for wire, qubit in enumerate(routed.qubits)}
    used = {node[qubit] for qubit in {qubit for step in routed.data for qubit in step.qubits}}
    out = empty_like(circuit, sorted(used.union(start.values())))
    for step in routed.data:
        nodes = [node[qubit] for qubit in step.qubits]
        if step.name == "swap":
            out.add_gate(OpType.SWAP, nodes)
        elif (number := float(step.params[0] if step.params else step.label)) != _HINT:
            command = commands[int(number)]
            add_command(out, command, dict(zip(command.qubits, nodes, strict=True)))
    for number in sorted(last):
        add_command(out, commands[number], end)
    end = {qubit: end[wire] for qubit, wire in exits_of(circuit).items()}
    for first, final in zip(starts[circuit.n_qubits :], ends[circuit.n_qubits :], strict=True):
        if Node(first) in used:
            start[spare(Node(first))], end[spare(Node(first))] = Node(first), Node(final)
    return out, start, end


def _final_measurements(commands: Sequence[Command]) -> set[int]:
    last = {unit: number for number, command in enumerate(commands) for unit in command.args}
    return {
        number
        for number in set(last.values())
        if commands[number].op.type == OpType.Measure
        and all(last[u] == number for u in commands[number].args)
    }


def _stand_ins(circuit: Circuit, commands: Sequence[Command], left_out: set[int]) -> QuantumCircuit:
    shape = QuantumCircuit(circuit.n_qubits, circuit.n_bits)
    qubits = list(shape.qubits)
    index = {unit: i for units in (circuit.qubits, circuit.bits) for i, unit in enumerate(units)}
    for number, command in enumerate(commands):
        if number in left_out:
            continue
        op, on = command.op, command.qubits
        wires = [index[qubit] for qubit in on]
        bits = list(dict.fromkeys(index[unit] for unit in command.args if unit not in on))
        if not is_gate_or_stands_for_one(op):
            for first, second in pairs_in_marker(barrier_data(op)):
                shape.rzz(_HINT, wires[first], wires[second])
            shape.append(_Fence("fence", len(wires), len(bits), [], label=str(number)), wires, bits)
        elif bits or not wires:
            shape.append(Instruction("classical", len(wires), len(bits), [number]), wires, bits)
        else:
            append_unchecked(
                shape, instruction(Gate("rz" if len(wires) == 1 else "rzz", [float(number)], wires), qubits)
            )
    return shape


class _Fence(Instruction):
    """A barrier that can hold classical bits too."""

    _directive = True
