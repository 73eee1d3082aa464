"""Standard gates to and from pytket, on one plain register. Importing this module imports pytket."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from math import pi
from typing import Any

import numpy as np
from pytket import Circuit, OpType
from pytket.passes import AutoRebase, BasePass, DecomposeBoxes, DecomposeMultiQubitsCX
from qiskit import QuantumCircuit
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.synthesis import OneQubitEulerDecomposer, TwoQubitWeylDecomposition

from qutuner.circuits.qiskit_internals import append_unchecked
from qutuner.compilers.qiskit.stretches import Gate, Rewritten, gates_of, instruction
from qutuner.compilers.tket.rounding import STRETCH_ALLOWANCE, rounding_bound
from qutuner.compilers.tket.snapping import snapped
from qutuner.compilers.tket.tools import exits_of, names_in, swaps_for
from qutuner.passes import phase_between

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
_EULER = OneQubitEulerDecomposer("U")
TO_KNOWN_GATES = AutoRebase({*NAMES, OpType.TK1})
ONE_QUBIT_TYPES = frozenset(
    {OpType.TK1, *(kind for kind, name in NAMES.items() if _STANDARD_GATES[name].num_qubits == 1)}
)
LOSE_PHASE = frozenset(
    {
        *("CliffordResynthesis", "GreedyPauliSimp", "GreedyPauliSimpForCount", "GuidedPauliSimp"),
        *("PauliExponentials", "PauliSimp", "PauliSquash", "ZXGraphlikeOptimisation"),
    }
)


def add_gates(circuit: Circuit, gates: Iterable[Gate]) -> None:
    for name, angles, wires in gates:
        if name in OP_TYPES:
            circuit.add_gate(OP_TYPES[name], [angle / pi for angle in angles], wires)
            continue
        definition = _STANDARD_GATES[name].base_class(*angles).definition
        circuit.add_phase(definition.global_phase / pi)
        add_gates(circuit, (g._replace(wires=[wires[w] for w in g.wires]) for g in gates_of(definition)))


def add_unitary(circuit: Circuit, matrix: np.ndarray, wires: Sequence[int]) -> None:
    """A matrix on one or two qubits. Qiskit's own synthesis would round it by up to 4e-5."""
    if len(wires) == 1:
        *angles, phase = _EULER.angles_and_phase(matrix)
        add_gates(circuit, [Gate("u", angles, wires)])
    else:
        left, _, right = np.linalg.svd(matrix)  # The nearest unitary, since files hold few digits.
        weyl = TwoQubitWeylDecomposition(left @ right, fidelity=None)
        phase = weyl.global_phase
        core = Circuit(2).TK2(-2 * weyl.a / pi, -2 * weyl.b / pi, -2 * weyl.c / pi, 0, 1)
        DecomposeMultiQubitsCX().apply(core)
        add_unitary(circuit, weyl.K2r, wires[:1])
        add_unitary(circuit, weyl.K2l, wires[1:])
        for command in core.get_commands():
            circuit.add_gate(command.op, [wires[qubit.index[0]] for qubit in command.qubits])
        circuit.add_phase(core.phase)
        add_unitary(circuit, weyl.K1r, wires[:1])
        add_unitary(circuit, weyl.K1l, wires[1:])
    circuit.add_phase(phase / pi)


def standard_form(op_type: OpType, radians: list[Any]) -> tuple[str, list[Any], Any]:
    """A pytket gate's Qiskit name and angles, and the global phase by which the two differ."""
    if op_type != OpType.TK1:
        return NAMES[op_type], radians, 0.0
    last, middle, first = radians
    return "u", [middle, last - pi / 2, first + pi / 2], -(last + first) / 2


def rewrite_with(
    tket_pass: BasePass, *, keep_phase: bool = True
) -> Callable[[Sequence[Gate], int], Rewritten]:
    """One of pytket's passes, as a rewriting of unitary stretches.

    A stretch stays as it is if the pass could round it by more than `STRETCH_ALLOWANCE` for each gate, or,
    under `keep_phase`, if the pass loses its global phase and that cannot be found again.
    """
    names = names_in(tket_pass)
    mend_phase = keep_phase and not LOSE_PHASE.isdisjoint(names)

    def rewrite(gates: Sequence[Gate], width: int) -> Rewritten:
        source = Circuit(width)
        add_gates(source, gates)
        source, distance = snapped(source)
        if (allowance := STRETCH_ALLOWANCE * len(gates) - distance) < 0:
            return Rewritten(gates, range(width))
        circuit = source.copy()
        tket_pass.apply(circuit)
        exact = all(rounding_bound(name, source, circuit, allowance) <= allowance for name in names)
        if exact and (not mend_phase or restore_phase(source, circuit)):
            return _standard(circuit)
        return Rewritten(gates, range(width))

    return rewrite


def restore_phase(source: Circuit, rewritten: Circuit) -> bool:
    """Gives a rewriting of a unitary circuit the source's global phase. False if that cannot be found."""
    lost = phase_between(_as_qiskit(source), _as_qiskit(rewritten))
    if lost is not None:
        rewritten.add_phase(lost / pi)
    return lost is not None


def _standard(circuit: Circuit) -> Rewritten:
    circuit = circuit.copy()
    DecomposeBoxes().apply(circuit)
    TO_KNOWN_GATES.apply(circuit)
    gates, phase = [], float(circuit.phase) * pi
    for command in circuit.get_commands():
        op = command.op
        if op.type == OpType.Phase:
            phase += float(op.params[0]) * pi
        else:
            name, angles, extra = standard_form(op.type, [float(turn) * pi for turn in op.params])
            gates.append(Gate(name, angles, [qubit.index[0] for qubit in command.qubits]))
            phase += extra
    exits = exits_of(circuit)
    return Rewritten(gates, [exits[qubit].index[0] for qubit in circuit.qubits], phase)


def _as_qiskit(circuit: Circuit) -> QuantumCircuit:
    standard = _standard(circuit)
    out = QuantumCircuit(circuit.n_qubits, global_phase=standard.phase)
    qubits = list(out.qubits)
    for gate in standard.gates:
        append_unchecked(out, instruction(gate, qubits))
    for first, second in swaps_for(dict(enumerate(standard.ends))):
        out.swap(first, second)
    return out
