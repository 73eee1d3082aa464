"""The gates that pytket's passes are given, and a pass as a rewriting of them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from math import pi

import numpy as np
from pytket import Circuit, OpType
from pytket.passes import AutoRebase, BasePass, DecomposeBoxes, DecomposeMultiQubitsCX
from qiskit import QuantumCircuit, QuantumRegister
from qiskit.synthesis import OneQubitEulerDecomposer, TwoQubitWeylDecomposition

from qutuner.circuits.tket.gates import QISKIT_NAMES, TKET_TYPES
from qutuner.circuits.tket.into_qiskit import IntoQiskit
from qutuner.circuits.tket.into_tket import IntoTket
from qutuner.circuits.vocabulary import STANDARD_GATES
from qutuner.compilers.qiskit.stretches import Gate, Rewritten, gates_of, instruction
from qutuner.compilers.tket.rounding import STRETCH_ALLOWANCE, rounding_bound
from qutuner.compilers.tket.snapping import snapped
from qutuner.compilers.tket.tools import exits_of, names_in, swaps_for
from qutuner.ir.phase import phase_between

# Not all of pytket's passes take these four, so they get their definitions.
OP_TYPES = {name: kind for name, kind in TKET_TYPES.items() if name not in ("cs", "csdg", "csx", "cu3")}
NAMES = {kind: QISKIT_NAMES[kind] for kind in OP_TYPES.values()}
_EULER = OneQubitEulerDecomposer("U")
TO_KNOWN_GATES = AutoRebase({*NAMES, OpType.TK1})
ONE_QUBIT_TYPES = frozenset(
    {OpType.TK1, *(kind for kind, name in NAMES.items() if STANDARD_GATES[name].num_qubits == 1)}
)
LOSE_PHASE = frozenset(
    {
        *("CliffordResynthesis", "GreedyPauliSimp", "GreedyPauliSimpForCount", "GuidedPauliSimp"),
        *("PauliExponentials", "PauliSimp", "PauliSquash", "ZXGraphlikeOptimisation"),
    }
)


def add_gates(circuit: Circuit, gates: Iterable[Gate]) -> None:
    converter = IntoTket(circuit, lambda angle: angle / pi, OP_TYPES)
    qubits = list(QuantumRegister(circuit.n_qubits))
    places = {qubit: place for place, qubit in enumerate(qubits)}
    for gate in gates:
        converter.add(instruction(gate, qubits), places, {})


def add_unitary(circuit: Circuit, matrix: np.ndarray, wires: Sequence[int]) -> None:
    """A matrix on one or two qubits. Qiskit's own synthesis would round it by up to 4e-5."""
    if len(wires) == 1:
        *angles, phase = _EULER.angles_and_phase(matrix)
        circuit.add_gate(OpType.U3, [angle / pi for angle in angles], wires)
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
            rewritten, ends = _standard(circuit)
            return Rewritten(gates_of(rewritten), ends, rewritten.global_phase)
        return Rewritten(gates, range(width))

    return rewrite


def restore_phase(source: Circuit, rewritten: Circuit) -> bool:
    """Gives a rewriting of a unitary circuit the source's global phase. False if that cannot be found."""
    lost = phase_between(_as_qiskit(source), _as_qiskit(rewritten))
    if lost is not None:
        rewritten.add_phase(lost / pi)
    return lost is not None


def _standard(circuit: Circuit) -> tuple[QuantumCircuit, list[int]]:
    """The circuit less its implicit swaps, and the wire on which each qubit then ends."""
    circuit = circuit.copy()
    DecomposeBoxes().apply(circuit)
    TO_KNOWN_GATES.apply(circuit)
    out = QuantumCircuit(circuit.n_qubits)
    units = dict(zip(circuit.qubits, out.qubits, strict=True))
    IntoQiskit(out, lambda turns: float(turns) * pi, as_compiled=True).write(circuit, units)
    exits = exits_of(circuit)
    return out, [exits[qubit].index[0] for qubit in circuit.qubits]


def _as_qiskit(circuit: Circuit) -> QuantumCircuit:
    out, ends = _standard(circuit)
    for first, second in swaps_for(dict(enumerate(ends))):
        out.swap(first, second)
    return out
