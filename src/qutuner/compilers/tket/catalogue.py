"""The PyTKET compiler's catalogue. Every entry builds a pytket pass."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from pytket import passes as tp

from qutuner.compilers.space import AFTER, BEFORE, EITHER, entry
from qutuner.compilers.tket import device as tket_device
from qutuner.compilers.tket import routing as tket_routing
from qutuner.compilers.tket.holding import around_free_angles
from qutuner.compilers.tket.passes import BUILDERS
from qutuner.compilers.tket.stretches import on_stretches
from qutuner.compilers.tket.tools import sequence
from qutuner.passes.entry import Assumption, CatalogueEntry, PassContext, Stage

_SLOW = {
    "CliffordResynthesis": 1e-2,
    "PauliSquash": 5e-3,
    "ZXGraphlikeOptimisation": 5e-3,
    "FullPeepholeOptimise": 3e-3,
    "ThreeQubitSquash": 3e-3,
    "Level2": 3e-3,
    "Level2Repeated": 2e-3,
    "Level2Optimisation": 1e-3,
    "PeepholeOptimise2Q": 1e-3,
    "GreedyPauliSimp": 1e-3,
    "GreedyPauliSimpForCount": 1e-3,
}
# These never squash a run of rotations.
_RIGHT_ON_SYMBOLS = {
    *("CnXPairwiseDecomposition", "CommuteThroughMultis", "RemoveDiscarded", "RemoveRedundancies"),
    *("SimplifyInitial", "ZZPhaseToRz"),
}


def _seconds_per_gate(name: str) -> float:
    return _SLOW.get(name, 3e-4)


def _whole(name: str, swaps: bool) -> tp.BasePass:
    """The pass on the whole circuit."""
    made = BUILDERS[name](swaps)
    return made if name in _RIGHT_ON_SYMBOLS else around_free_angles(made, name)


def _local(name: str, summary: str, stages: Iterable[Stage] = EITHER, **facts: Any) -> CatalogueEntry:
    """A pass that keeps every gate on the couplers."""
    facts = {"paper": True, "seconds_per_gate": _seconds_per_gate(name)} | facts
    return entry(name, lambda context: _whole(name, context.stage is Stage.BEFORE), summary, stages, **facts)


def _global(name: str, summary: str, *, unitary_only: bool = True, **facts: Any) -> CatalogueEntry:
    """A pass that couples any qubits it likes, so that after routing it is followed by routing again."""

    def build(context: PassContext) -> tp.BasePass:
        before = context.stage is Stage.BEFORE
        made = on_stretches(BUILDERS[name](before), name) if unitary_only else _whole(name, before)
        return made if before else sequence(made, tket_routing.reroute(context))

    facts = {"paper": True, "seconds_per_gate": _seconds_per_gate(name)} | facts
    return entry(name, build, summary, EITHER, **facts)


def _auto_squash(context: PassContext) -> tp.BasePass:
    """Rotations that only the device's own gates expose can still move and merge."""
    device = context.device
    once = sequence(tp.CommuteThroughMultis(), tket_device.squash(device), tp.RemoveRedundancies())
    return sequence(
        tket_device.to_device(device), tp.RepeatWithMetricPass(once, lambda circuit: circuit.n_gates)
    )


def _router(name: str, build: Callable[[PassContext], Any], summary: str, **facts: Any) -> CatalogueEntry:
    facts = {"seeded": False, "seconds_per_gate": _seconds_per_gate(name)} | facts
    return CatalogueEntry(name, build, frozenset({Stage.ROUTER}), summary=summary, **facts)


ENTRIES = (
    entry("AutoSquash", _auto_squash, "Commutes and squashes in the device's own gates.", paper=True),
    _global("CliffordResynthesis", "Resynthesises Clifford subcircuits that get cheaper."),
    _global("CliffordSimp", "Clifford rewrite rules that remove CX gates.", unitary_only=False),
    _local("CnXPairwiseDecomposition", "Decomposes multi-controlled X gates so that pairs cancel.", BEFORE),
    _local("CommuteThroughMultis", "Moves one-qubit gates forward through gates that commute with them."),
    _global("ComposePhasePolyBoxes", "Resynthesises CX and Rz regions as phase polynomials."),
    _local("DecomposeTK2", "Squashes two-qubit blocks to TK2 gates, and gives each its fewest CX gates."),
    _local("EulerAngleReduction", "Squashes runs of rotations to three, and commutes the outer ones."),
    _global(
        "FullPeepholeOptimise", "Two- and three-qubit resynthesis with Clifford rules.", unitary_only=False
    ),
    _global("GreedyPauliSimp", "Greedy synthesis of the circuit as Pauli rotations."),
    _global("GuidedPauliSimp", "Pauli synthesis that follows the source's own boxes."),
    _local("KAKDecomposition", "Resynthesises two-qubit blocks that get cheaper."),
    _global("OptimisePhaseGadgets", "Finds phase gadgets and lines them up to cancel."),
    _global("PauliExponentials", "Gathers Pauli rotations into commuting sets, and merges equal ones."),
    _global("PauliSimp", "Synthesis of commuting sets of Pauli rotations."),
    _global("PauliSquash", "PauliSimp, then FullPeepholeOptimise."),
    _global("PeepholeOptimise2Q", "Two-qubit resynthesis with Clifford rules.", unitary_only=False),
    _local(
        "RemoveDiscarded",
        "Drops gates that no measurement depends on.",
        needs={Assumption.MEASURED_BITS_ONLY},
    ),
    _local(
        "RemoveRedundancies", "Cancels inverse pairs, merges rotations, drops phases before measurements."
    ),
    _local("SimplifyInitial", "Follows known basis states from |0...0>.", needs={Assumption.ZERO_INPUT}),
    _local("SquashRzPhasedX", "Squashes one-qubit gates to PhasedX, pushing Rz gates back."),
    _local("SquashTK1", "Squashes each run of one-qubit gates to one."),
    _local("SynthesiseTK", "Commutes, cancels and squashes over TK2 gates."),
    _local("SynthesiseTket", "Commutes, cancels and squashes over CX gates."),
    _global("ThreeQubitSquash", "Resynthesises three-qubit blocks that get cheaper."),
    _global("ZXGraphlikeOptimisation", "Simplifies the circuit's ZX diagram and extracts a circuit from it."),
    _local("ZZPhaseToRz", "Turns ZZ rotations by pi into one-qubit gates."),
    _local("Level2Optimisation", "What level 2 runs after routing.", AFTER),
    _local("Level2Repeated", "The same, repeated while it removes two-qubit gates.", paper=False),
    _global("GreedyPauliSimpForCount", "GreedyPauliSimp with no weight on depth.", paper=False),
    entry(
        "Relocate",
        tket_routing.relocate,
        "Moves the circuit, gate for gate, to less noisy qubits.",
        seconds_per_gate=1e-3,
    ),
    _router(
        "Level2",
        tket_routing.level2,
        "Level 2 up to its routing: FullPeepholeOptimise, then LightSabre with 50 trials at seed 0.",
        paper=True,
        prepare=tket_routing.level2_preparation,
    ),
    _router(
        "LightSabre", tket_routing.light_sabre, "Level 2's router with few trials, at any seed.", seeded=True
    ),
    _router("LineRoute", tket_routing.lexi_route(tket_routing.along_lines), "LinePlacement, then LexiRoute."),
    _router(
        "GraphRoute", tket_routing.lexi_route(tket_routing.by_subgraph), "GraphPlacement, then LexiRoute."
    ),
    _router(
        "NoiseRoute", tket_routing.lexi_route(tket_routing.by_noise), "NoiseAwarePlacement, then LexiRoute."
    ),
)
