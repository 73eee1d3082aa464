"""pytket's passes, set up for circuits that are not yet routed."""

from __future__ import annotations

from pytket import OpType
from pytket import passes as tp

_PAULI_GATES = {
    getattr(OpType, name)
    for name in "X Y Z H S Sdg T Tdg V Vdg Rx Ry Rz CX CY CZ SWAP ZZPhase XXPhase YYPhase".split()  # noqa: SIM905
}


def logical_pass(name: str) -> tp.BasePass:
    to_cx, to_paulis = tp.AutoRebase({OpType.CX, OpType.TK1}, allow_swaps=True), tp.AutoRebase(_PAULI_GATES)
    if name == "GreedyPauliSimp":
        return tp.SequencePass([to_paulis, tp.GreedyPauliSimp(seed=0), to_cx], strict=False)
    return tp.SequencePass([to_paulis if name == "PauliSimp" else to_cx, getattr(tp, name)()], strict=False)
