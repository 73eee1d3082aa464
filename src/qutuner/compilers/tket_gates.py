"""Standard gates to and from pytket, on one plain register. Importing this module imports pytket."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from math import pi
from typing import Any

from pytket import Circuit, OpType
from pytket.passes import AutoRebase, BasePass
from qiskit.circuit.library import get_standard_gate_name_mapping

from qutuner.compilers.stretches import Gate, Rewritten, gates_of

# Each pair has the same matrix, once radians are read as half-turns.
OP_TYPES = {
    "id": OpType.noop,
    "x": OpType.X,
    "y": OpType.Y,
    "z": OpType.Z,
    "h": OpType.H,
    "s": OpType.S,
    "sdg": OpType.Sdg,
    "t": OpType.T,
    "tdg": OpType.Tdg,
    "sx": OpType.SX,
    "sxdg": OpType.SXdg,
    "rx": OpType.Rx,
    "ry": OpType.Ry,
    "rz": OpType.Rz,
    "r": OpType.PhasedX,
    "u1": OpType.U1,
    "p": OpType.U1,
    "u2": OpType.U2,
    "u3": OpType.U3,
    "u": OpType.U3,
    "cx": OpType.CX,
    "cy": OpType.CY,
    "cz": OpType.CZ,
    "ch": OpType.CH,
    "ecr": OpType.ECR,
    "swap": OpType.SWAP,
    "iswap": OpType.ISWAPMax,
    "crx": OpType.CRx,
    "cry": OpType.CRy,
    "crz": OpType.CRz,
    "cu1": OpType.CU1,
    "cp": OpType.CU1,
    "rxx": OpType.XXPhase,
    "ryy": OpType.YYPhase,
    "rzz": OpType.ZZPhase,
    "ccx": OpType.CCX,
    "cswap": OpType.CSWAP,
}
NAMES = {op_type: name for name, op_type in OP_TYPES.items()}
_STANDARD_GATES = get_standard_gate_name_mapping()
TO_KNOWN_GATES = AutoRebase({*NAMES, OpType.TK1})


def add_gates(circuit: Circuit, gates: Iterable[Gate]) -> None:
    for name, angles, wires in gates:
        if name in OP_TYPES:
            circuit.add_gate(OP_TYPES[name], [angle / pi for angle in angles], wires)
            continue
        definition = _STANDARD_GATES[name].base_class(*angles).definition
        circuit.add_phase(definition.global_phase / pi)
        add_gates(circuit, (g._replace(wires=[wires[w] for w in g.wires]) for g in gates_of(definition)))


def standard_form(op_type: OpType, half_turns: Sequence[Any]) -> tuple[str, list[Any], Any]:
    """A pytket gate's Qiskit name and angles, and the global phase by which the two differ."""
    if op_type != OpType.TK1:
        return NAMES[op_type], [turn * pi for turn in half_turns], 0.0
    last, middle, first = half_turns
    return "u", [middle * pi, (last - 0.5) * pi, (first + 0.5) * pi], -(last + first) * pi / 2


def rewrite_with(tket_pass: BasePass) -> Callable[[Sequence[Gate], int], Rewritten]:
    """One of pytket's passes, as a rewriting of unitary stretches."""

    def rewrite(gates: Sequence[Gate], width: int) -> Rewritten:
        circuit = Circuit(width)
        add_gates(circuit, gates)
        tket_pass.apply(circuit)
        TO_KNOWN_GATES.apply(circuit)
        moved = circuit.implicit_qubit_permutation()
        ends = [0] * width
        for wire, qubit in moved.items():
            ends[qubit.index[0]] = wire.index[0]
        pairs = list(_gates_and_phases(circuit))
        phase = float(circuit.phase) * pi + sum(phase for _, phase in pairs)
        return Rewritten([gate for gate, _ in pairs], ends, phase)

    return rewrite


def _gates_and_phases(circuit: Circuit) -> Iterator[tuple[Gate, float]]:
    for command in circuit.get_commands():
        op = command.op
        if op.type != OpType.Phase:
            name, angles, phase = standard_form(op.type, [float(turn) for turn in op.params])
            yield Gate(name, angles, [qubit.index[0] for qubit in command.qubits]), phase
