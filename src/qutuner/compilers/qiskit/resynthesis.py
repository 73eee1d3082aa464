"""Library passes that the Qiskit compiler runs before routing: Qiskit's synthesis plugins, and pytket's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qiskit.transpiler import passes as qp

from qutuner.compilers.qiskit.phase_keeping import KeepingPhase
from qutuner.compilers.qiskit.stretches import RewriteStretches
from qutuner.compilers.space import BEFORE, entry
from qutuner.passes.entry import CatalogueEntry, PassContext


def _clifford(method: str) -> Callable[[PassContext], KeepingPhase]:
    return lambda context: KeepingPhase(
        [
            qp.SubstitutePi4Rotations(approximation_degree=1.0),
            qp.CollectCliffords(min_block_size=4),
            qp.HighLevelSynthesis(qp.HLSConfig(False, clifford=[method]), qubits_initially_zero=False),
        ]
    )


def _linear(method: str) -> Callable[[PassContext], list[Any]]:
    return lambda context: [
        qp.CollectLinearFunctions(min_block_size=3),
        qp.HighLevelSynthesis(qp.HLSConfig(False, linear_function=[method]), qubits_initially_zero=False),
    ]


def _from_tket(name: str, summary: str, seconds_per_gate: float) -> CatalogueEntry:
    def build(context: PassContext) -> RewriteStretches:
        from qutuner.compilers.tket.gates import rewrite_with
        from qutuner.compilers.tket.passes import BUILDERS
        from qutuner.compilers.tket.rounding import STRETCH_ALLOWANCE

        made = BUILDERS[name](True)
        return RewriteStretches(rewrite_with(made), STRETCH_ALLOWANCE, rewrite_with(made, keep_phase=False))

    return entry(
        name,
        build,
        f"From pytket, on unitary stretches: {summary}",
        BEFORE,
        seconds_per_gate=seconds_per_gate,
    )


RESYNTHESIS_ENTRIES = (
    entry(
        "CliffordGreedy", _clifford("greedy"), "Resynthesises Clifford blocks of any width greedily.", BEFORE
    ),
    entry("CliffordLine", _clifford("lnn"), "Resynthesises Clifford blocks for a line of qubits.", BEFORE),
    entry("LinearPMH", _linear("pmh"), "Resynthesises CX networks by Patel, Markov and Hayes.", BEFORE),
    entry("LinearLine", _linear("kms"), "Resynthesises CX networks for a line of qubits.", BEFORE),
    _from_tket("FullPeepholeOptimise", "two- and three-qubit resynthesis with Clifford rules.", 3e-3),
    _from_tket("PeepholeOptimise2Q", "two-qubit resynthesis with Clifford rules.", 1e-3),
    _from_tket("CliffordSimp", "Clifford rewrite rules that remove CX gates.", 5e-4),
    _from_tket("GreedyPauliSimp", "greedy synthesis of the circuit as Pauli rotations.", 1e-3),
    _from_tket("PauliSimp", "synthesis of commuting sets of Pauli rotations.", 5e-4),
    _from_tket("OptimisePhaseGadgets", "finds phase gadgets and lines them up to cancel.", 3e-4),
    _from_tket("ThreeQubitSquash", "resynthesises three-qubit blocks that get cheaper.", 3e-3),
)
