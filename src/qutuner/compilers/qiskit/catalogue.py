"""Qiskit's optimisation passes, each with arguments under which it can act, and the two stock routers.

A pass that only analyses, or that acts only on gates no device has, comes with the passes that feed it
or use its result.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qiskit.circuit.equivalence_library import SessionEquivalenceLibrary
from qiskit.circuit.library import templates
from qiskit.dagcircuit import DAGCircuit
from qiskit.transpiler import PassManager
from qiskit.transpiler import passes as qp

from qutuner.circuits.kinds import Kind
from qutuner.compilers.qiskit import presets
from qutuner.compilers.qiskit.blocks import RecogniseFinalSwaps, ShrinkBlocks
from qutuner.compilers.qiskit.lowering import LOWERED, PAULI_NETWORKS
from qutuner.compilers.qiskit.phase_keeping import KeepingPhase
from qutuner.compilers.qiskit.rounding.rotations import NEAR_IDENTITY
from qutuner.compilers.qiskit.stretches import RewriteStretches, rewrite_by
from qutuner.compilers.space import BEFORE, EITHER, entry
from qutuner.passes.entry import Assumption, CatalogueEntry, PassContext, Stage

RELOCATE_CALLS = 100_000
NEVER: frozenset[Kind] = frozenset()
STATIC = frozenset(Kind) - {Kind.DYNAMIC}


def _consolidate(context: PassContext, force: bool = False) -> qp.ConsolidateBlocks:
    target = context.device.target
    return qp.ConsolidateBlocks(
        basis_gates=list(target.operation_names), target=target, force_consolidate=force
    )


def _cliffords() -> list[Any]:
    # Wider blocks would be resynthesised with no regard for the coupling map.
    return [qp.SubstitutePi4Rotations(), qp.CollectCliffords(max_block_width=2)]


def _in_basis(*names: str) -> qp.BasisTranslator:
    others = [
        "measure",
        "reset",
        "barrier",
        "delay",
        "if_else",
        "for_loop",
        "while_loop",
        "switch_case",
        "box",
    ]
    return qp.BasisTranslator(SessionEquivalenceLibrary, [*names, *others])


def _two_qubit_names(context: PassContext) -> list[str]:
    target = context.device.target
    return [n for n in target.operation_names if getattr(target.operation_from_name(n), "num_qubits", 0) == 2]


def _peephole(context: PassContext) -> Any:
    if context.stage is Stage.BEFORE:
        return ShrinkBlocks()
    return qp.TwoQubitPeepholeOptimization(context.device.target, approximation_degree=1.0)


class _ElideAfterRouting(qp.ElidePermutations):
    def run(self, dag: DAGCircuit) -> DAGCircuit:
        trivial = self.property_set.pop("layout")  # Any layout makes the pass refuse.
        dag = super().run(dag)
        self.property_set["layout"] = trivial
        return dag


def _elide(context: PassContext) -> list[Any]:
    # On a routed circuit, eliding any but the last swaps would move gates off the couplers.
    if context.stage is Stage.BEFORE:
        return [qp.ElidePermutations()]
    return [RecogniseFinalSwaps(), _ElideAfterRouting()]


def _split(context: PassContext) -> list[Any]:
    if context.stage is Stage.BEFORE:
        return [ShrinkBlocks(), qp.Split2QUnitaries(split_swap=True)]
    return [_consolidate(context), qp.Split2QUnitaries()]


def _reset_by_feedback(context: PassContext) -> list[Any]:
    return [qp.ResetAfterMeasureSimplification()] if "if_else" in context.device.target else []


def _templates(context: PassContext) -> qp.TemplateOptimization:
    identities = [templates.clifford_2_1(), templates.clifford_2_2()]
    costs = dict.fromkeys(context.device.target.operation_names, 1) | {"cx": 10, "cz": 10, "swap": 30}
    return qp.TemplateOptimization(identities, [1], [3, 1], costs)


def _litinski(context: PassContext) -> RewriteStretches:
    passes = [
        _in_basis("cx", "rz", "sx", "h"),
        qp.SubstitutePi4Rotations(),
        qp.LitinskiTransformation(use_ppr=True),
        qp.CommutativeOptimization(),
        qp.HighLevelSynthesis(basis_gates=sorted(LOWERED), qubits_initially_zero=False),
    ]
    return RewriteStretches(rewrite_by(PassManager(passes)), NEAR_IDENTITY)


def _relocate(context: PassContext) -> list[Any]:
    if context.initial_layout is not None or context.device.target.build_coupling_map() is None:
        return []
    return [qp.VF2PostLayout(context.device.target, seed=-1, call_limit=RELOCATE_CALLS, max_trials=0)]


def _paper(
    name: str, build: Callable[[PassContext], Any], summary: str, *more: Any, **facts: Any
) -> CatalogueEntry:
    return entry(name, build, summary, *more, **facts, paper=True)


PAPER_ENTRIES = (
    _paper(
        "Collect1qRuns",
        lambda c: [qp.Collect1qRuns(), _consolidate(c, force=True)],
        "Multiplies out each run of one-qubit gates and synthesises it again.",
    ),
    _paper(
        "Collect2qBlocks",
        lambda c: [qp.Collect2qBlocks(), _consolidate(c, force=True)],
        "Multiplies out every two-qubit block and synthesises it again.",
    ),
    _paper(
        "CollectAndCollapse",
        lambda c: KeepingPhase(
            [
                qp.SubstitutePi4Rotations(),
                qp.CollectCliffords(max_block_width=2, min_block_size=4, collect_from_back=True),
            ]
        ),
        "Collapses long two-qubit Clifford blocks, gathered from the end, and synthesises them again.",
    ),
    _paper(
        "CollectCliffords", lambda c: KeepingPhase(_cliffords()), "Resynthesises two-qubit Clifford blocks."
    ),
    _paper(
        "CollectLinearFunctions",
        lambda c: qp.CollectLinearFunctions(max_block_width=2),
        "Resynthesises runs of CX gates on one pair of qubits.",
    ),
    _paper(
        "CollectMultiQBlocks",
        lambda c: [qp.CollectMultiQBlocks(2, collect_from_back=True), _consolidate(c)],
        "Gathers blocks from the end, and resynthesises those that need fewer two-qubit gates.",
    ),
    _paper(
        "CommutationAnalysis",
        lambda c: [qp.CommutationAnalysis(), qp.CommutativeInverseCancellation()],
        "Finds which gates commute, then cancels named inverse pairs across them.",
    ),
    _paper(
        "CommutativeCancellation",
        lambda c: qp.CommutativeCancellation(target=c.device.target),
        "Cancels self-inverse gates and merges rotations across gates that commute with them.",
        EITHER,
    ),
    _paper(
        "CommutativeInverseCancellation",
        lambda c: qp.CommutativeInverseCancellation(matrix_based=c.stage is Stage.AFTER),
        "Cancels inverse pairs across gates that commute with them.",
        EITHER,
    ),
    _paper("ConsolidateBlocks", _consolidate, "Resynthesises the two-qubit blocks that need fewer gates."),
    _paper(
        "ContractIdleWiresInControlFlow",
        lambda c: qp.ContractIdleWiresInControlFlow(),
        "Takes unused qubits out of control-flow blocks.",
    ),
    _paper("ElidePermutations", _elide, "Removes swaps by relabelling the wires after them.", EITHER),
    _paper(
        "HoareOptimizer",
        # With a cache, which is there to cancel runs of gates, it miscompiles some reversible circuits.
        lambda c: qp.HoareOptimizer(size=0),
        "Removes gates that a solver shows to be trivial from |0...0>.",
        needs={Assumption.ZERO_INPUT},
        trusted_for=NEVER,  # Mishandles open controls, and can drop a phase that matters.
        seconds_per_gate=2e-3,
    ),
    _paper(
        "InverseCancellation", lambda c: qp.InverseCancellation(), "Cancels adjacent inverse pairs.", EITHER
    ),
    _paper(
        "LitinskiTransformation",
        _litinski,
        "Moves Clifford gates behind the rotations, merges these, and keeps the result if it is no larger.",
        seconds_per_gate=5e-4,
    ),
    _paper(
        "Optimize1qGates",
        lambda c: KeepingPhase([_in_basis("u", *_two_qubit_names(c)), qp.Optimize1qGates(["u"])]),
        "Merges one-qubit gates as U gates.",
    ),
    _paper(
        "Optimize1qGatesDecomposition",
        lambda c: qp.Optimize1qGatesDecomposition(target=c.device.target),
        "Replaces each run of one-qubit gates by its shortest Euler form.",
    ),
    _paper(
        "Optimize1qGatesSimpleCommutation",
        lambda c: qp.Optimize1qGatesSimpleCommutation(target=c.device.target, run_to_completion=True),
        "Moves one-qubit gates through CX gates where that shortens a run.",
    ),
    _paper(
        "OptimizeAnnotated",
        lambda c: qp.OptimizeAnnotated(recurse=False),
        "Simplifies control, power and inverse modifiers. A routed circuit has none left.",
    ),
    _paper(
        "OptimizeCliffordT",
        lambda c: [qp.SubstitutePi4Rotations(), qp.OptimizeCliffordT()],
        "Shortens runs of one-qubit Clifford and T gates.",
    ),
    _paper(
        "OptimizeCliffords",
        lambda c: KeepingPhase([*_cliffords(), qp.OptimizeCliffords()]),
        "Merges neighbouring Clifford blocks on the same qubits, and synthesises them again.",
    ),
    _paper(
        "OptimizeSwapBeforeMeasure",
        lambda c: [RecogniseFinalSwaps(), qp.OptimizeSwapBeforeMeasure()],
        "Drops a swap before measurements, and exchanges the measurements.",
        needs={Assumption.MEASURED_BITS_ONLY},
        trusted_for=NEVER,  # Deletes swaps in `if` bodies, and reorders writes to one bit.
    ),
    _paper(
        "RemoveDiagonalGatesBeforeMeasure",
        lambda c: qp.RemoveDiagonalGatesBeforeMeasure(),
        "Drops diagonal gates that come just before measurements.",
        EITHER,
        needs={Assumption.MEASURED},
    ),
    _paper(
        "RemoveFinalReset",
        lambda c: qp.RemoveFinalReset(),
        "Drops a reset that ends its wire.",
        needs={Assumption.MEASURED_BITS_ONLY},
    ),
    _paper(
        "RemoveIdentityEquivalent",
        lambda c: qp.RemoveIdentityEquivalent(approximation_degree=1.0),
        "Drops gates that are the identity to within rounding.",
    ),
    _paper(
        "RemoveResetInZeroState",
        lambda c: qp.RemoveResetInZeroState(),
        "Drops a reset that begins its wire.",
        needs={Assumption.ZERO_INPUT, Assumption.MEASURED_BITS_ONLY},
    ),
    _paper(
        "ResetAfterMeasureSimplification",
        _reset_by_feedback,
        "Turns a reset after a measurement into a conditional X, on devices with `if_else`.",
        needs={Assumption.MEASURED_BITS_ONLY},
    ),
    _paper("Split2QUnitaries", _split, "Splits two-qubit blocks that do not entangle.", EITHER),
    _paper(
        "TemplateOptimization",
        _templates,
        "Matches identities of CX and CZ gates, and substitutes their cheaper half.",
        seconds_per_gate=5e-2,
        trusted_for=STATIC,  # Too slow to be tested on enough circuits with control flow.
    ),
)

NEWER_ENTRIES = (
    _paper("Level3Optimization", presets.level3_optimization, "Level 3's whole optimisation stage."),
    entry(
        "ShortLevel3Optimization",
        lambda c: presets.level3_optimization(c, "shortened"),
        "The same with its search for a placement cut short.",
    ),
    entry(
        "Level3Loop", presets.level3_loop, "Level 3's optimisation stage without its search for a placement."
    ),
    entry(
        "Level3Init", presets.level3_init, "Level 3's first stage: unrolls, cancels and elides swaps.", BEFORE
    ),
    entry(
        PAULI_NETWORKS,
        lambda c: [],
        "Writes Pauli evolutions by Qiskit's search over Clifford frames, in place of chains of CX gates.",
        BEFORE,
        needs={Assumption.EVOLUTION},
        seconds_per_gate=5e-5,
    ),
    entry(
        "CommutativeOptimization",
        lambda c: qp.CommutativeOptimization(approximation_degree=1.0),
        "Cancels and merges gates across others that commute with them.",
        EITHER,
    ),
    entry(
        "ConvertToPauliRotations",
        lambda c: [qp.ConvertToPauliRotations(), qp.CommutativeOptimization(approximation_degree=1.0)],
        "Writes every gate as Pauli rotations, and merges those that meet.",
        BEFORE,
    ),
    entry(
        "LightCone",
        lambda c: qp.LightCone(),
        "Drops gates that cannot affect the measurements.",
        EITHER,
        needs={Assumption.MEASURED_BITS_ONLY},
        trusted_for=NEVER,  # Wrong when a gate follows a measurement.
    ),
    entry(
        "SubstitutePi4Rotations",
        lambda c: qp.SubstitutePi4Rotations(approximation_degree=1.0),
        "Turns rotations by multiples of pi/4 into Clifford and T gates.",
        BEFORE,
    ),
    entry(
        "TwoQubitPeepholeOptimization", _peephole, "Resynthesises two-qubit blocks that get cheaper.", EITHER
    ),
    entry("Relocate", _relocate, "Moves the circuit, gate for gate, to less noisy qubits."),
)

ROUTERS = (
    CatalogueEntry(
        "Level3",
        lambda c: presets.Routing(c, "thorough"),
        frozenset({Stage.ROUTER}),
        paper=True,
        summary="Level 3's layout and routing: VF2, then Sabre with 20 trials.",
        seconds_per_gate=3e-4,
        prepare=presets.level3_init,
    ),
    CatalogueEntry(
        "ShortLevel3",
        lambda c: presets.Routing(c, "shortened"),
        frozenset({Stage.ROUTER}),
        summary="The same with VF2 cut short, which stands in for a level 3 that overruns.",
        seconds_per_gate=3e-4,
        prepare=presets.level3_init,
    ),
    CatalogueEntry(
        "Sabre",
        lambda c: presets.Routing(c, "quick"),
        frozenset({Stage.ROUTER}),
        summary="Sabre with few trials and no VF2, for trying many seeds.",
        prepare=presets.level3_init,
    ),
)
