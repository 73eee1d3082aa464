"""pytket's optimisation passes, each with the rebases that it needs around it.

Each builder takes whether the pass may leave implicit swaps, which it may not on a routed circuit.
"""

from __future__ import annotations

from collections.abc import Callable

from pytket import OpType
from pytket import passes as tp

from qutuner.compilers.tket.holding import without_conditions
from qutuner.compilers.tket.known_states import follow_known_states
from qutuner.compilers.tket.tools import PAULI_BOXES, in_place, record_swaps, sequence

_PAULI_GATES = {
    *(OpType.X, OpType.Y, OpType.Z, OpType.H, OpType.S, OpType.Sdg, OpType.T, OpType.Tdg),
    *(OpType.V, OpType.Vdg, OpType.Rx, OpType.Ry, OpType.Rz, OpType.CX, OpType.CY, OpType.CZ),
    *(OpType.SWAP, OpType.ZZPhase, OpType.XXPhase, OpType.YYPhase),
}
_ZX_GATES = {OpType.X, OpType.Z, OpType.H, OpType.Rx, OpType.Rz, OpType.CX, OpType.CZ}
NO_TIME_LIMIT = 1_000_000  # A pass that runs too long is killed, so that no result depends on a clock.


def _to_cx(swaps: bool) -> tp.BasePass:
    return tp.AutoRebase({OpType.CX, OpType.TK1}, allow_swaps=swaps)


def _plain(*passes: tp.BasePass) -> tp.BasePass:
    return sequence(tp.DecomposeBoxes(), *passes)


def _paulis(tket_pass: tp.BasePass, swaps: bool) -> tp.BasePass:
    """Pauli boxes that the source came with are left for the pass to synthesise."""
    unboxed = tp.DecomposeBoxes(excluded_types=PAULI_BOXES)
    return sequence(unboxed, _rebase_around_boxes(), tket_pass, tp.DecomposeBoxes(), _to_cx(swaps))


def _rebase_around_boxes() -> tp.BasePass:
    return tp.AutoRebase(_PAULI_GATES | PAULI_BOXES)


def _greedy(swaps: bool, depth_weight: float = 0.3) -> tp.BasePass:
    return _paulis(tp.GreedyPauliSimp(depth_weight=depth_weight, thread_timeout=NO_TIME_LIMIT), swaps)


def _through_tk2(swaps: bool, *passes: tp.BasePass) -> tp.BasePass:
    return _plain(*passes, tp.NormaliseTK2(), tp.DecomposeTK2(allow_swaps=swaps), tp.SquashTK1())


def _settle(swaps: bool) -> tp.BasePass:
    once = sequence(tp.KAKDecomposition(allow_swaps=swaps), tp.CliffordSimp(swaps), tp.SynthesiseTket())
    return _plain(tp.RepeatWithMetricPass(once, lambda circuit: circuit.n_2qb_gates()))


BUILDERS: dict[str, Callable[[bool], tp.BasePass]] = {
    "CliffordResynthesis": lambda swaps: _plain(tp.CliffordResynthesis(allow_swaps=swaps), _to_cx(swaps)),
    "CliffordSimp": lambda swaps: _plain(_to_cx(swaps), tp.CliffordSimp(swaps)),
    "CnXPairwiseDecomposition": lambda swaps: _plain(tp.CnXPairwiseDecomposition()),
    "CommuteThroughMultis": lambda swaps: _plain(tp.CommuteThroughMultis()),
    "ComposePhasePolyBoxes": lambda swaps: _plain(tp.ComposePhasePolyBoxes(3), tp.DecomposeBoxes()),
    "DecomposeTK2": lambda swaps: _through_tk2(
        swaps, _to_cx(swaps), tp.KAKDecomposition(OpType.TK2, allow_swaps=swaps)
    ),
    "EulerAngleReduction": lambda swaps: _plain(
        tp.AutoRebase({OpType.CX, OpType.Rz, OpType.Rx}),
        without_conditions(tp.EulerAngleReduction(OpType.Rx, OpType.Rz), "EulerAngleReduction"),
    ),
    "FullPeepholeOptimise": lambda swaps: _plain(tp.FullPeepholeOptimise(swaps)),
    "GreedyPauliSimp": _greedy,
    "GreedyPauliSimpForCount": lambda swaps: _greedy(swaps, depth_weight=0.0),
    "GuidedPauliSimp": lambda swaps: _paulis(tp.GuidedPauliSimp(), swaps),
    "KAKDecomposition": lambda swaps: _plain(_to_cx(swaps), tp.KAKDecomposition(allow_swaps=swaps)),
    "Level2Optimisation": lambda swaps: _plain(
        tp.KAKDecomposition(allow_swaps=swaps), tp.CliffordSimp(swaps), tp.SynthesiseTket()
    ),
    "Level2Repeated": _settle,
    "OptimisePhaseGadgets": lambda swaps: _plain(tp.OptimisePhaseGadgets()),
    "PauliExponentials": lambda swaps: _paulis(tp.PauliExponentials(), swaps),
    "PauliSimp": lambda swaps: _paulis(tp.PauliSimp(), swaps),
    "PauliSquash": lambda swaps: _paulis(tp.PauliSquash(), swaps),
    "PeepholeOptimise2Q": lambda swaps: _plain(tp.PeepholeOptimise2Q(swaps)),
    "RemoveDiscarded": lambda swaps: _plain(
        in_place(lambda circuit: circuit.qubit_discard_all(), "DiscardAll"),
        tp.RemoveDiscarded(),
        record_swaps(),
    ),
    "RemoveRedundancies": lambda swaps: _plain(tp.RemoveRedundancies()),
    "SimplifyInitial": lambda swaps: _plain(tp.CustomPass(follow_known_states, "SimplifyInitial")),
    "SquashRzPhasedX": lambda swaps: _plain(without_conditions(tp.SquashRzPhasedX(), "SquashRzPhasedX")),
    "SquashTK1": lambda swaps: _plain(tp.SquashTK1()),
    "SynthesiseTK": lambda swaps: _through_tk2(swaps, tp.SynthesiseTK()),
    "SynthesiseTket": lambda swaps: _plain(tp.SynthesiseTket()),
    "ThreeQubitSquash": lambda swaps: _plain(_to_cx(swaps), tp.ThreeQubitSquash(swaps)),
    "ZXGraphlikeOptimisation": lambda swaps: _plain(
        tp.AutoRebase(_ZX_GATES), tp.ZXGraphlikeOptimisation(swaps), _to_cx(swaps)
    ),
    "ZZPhaseToRz": lambda swaps: _plain(tp.ZZPhaseToRz()),
}
