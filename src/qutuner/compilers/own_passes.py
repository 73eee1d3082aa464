"""The catalogue entries of QuTuner's own passes, and the recipes that a search starts from."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from qutuner import passes
from qutuner.compilers.interface import Assumption, CatalogueEntry, PassContext, Problem, Stage
from qutuner.devices import Device
from qutuner.steps import Steps

BEFORE, ROUTER = frozenset({Stage.BEFORE}), frozenset({Stage.ROUTER})


@lru_cache(maxsize=8)
def _cached_hardware(device: Device, by_errors: bool) -> passes.Hardware:
    return passes.Hardware(device.target, by_errors=by_errors)


def _hardware(context: PassContext) -> passes.Hardware:
    return _cached_hardware(context.device, context.objective == "fidelity")


def _router(kind: Callable[..., Any], effort: float) -> Callable[[PassContext], Any]:
    return lambda context: kind(
        _hardware(context),
        effort=effort,
        seed=context.seed,
        initial_layout=context.initial_layout,
        from_zero=context.from_zero,
    )


def _windows(qubits: int, effort: float) -> Callable[[PassContext], Any]:
    return lambda context: passes.ResynthesiseWindows(
        _hardware(context), qubits=qubits, effort=effort, seed=context.seed
    )


def _annealer(effort: float) -> Callable[[PassContext], Any]:
    return lambda context: passes.AnnealOneQubitGates(
        _hardware(context), effort=effort, from_zero=context.from_zero, seed=context.seed
    )


OWN_ENTRIES: tuple[CatalogueEntry, ...] = (
    CatalogueEntry(
        "PropagateKnownStates",
        lambda context: passes.PropagateKnownStates(),
        BEFORE,
        needs=frozenset({Assumption.ZERO_INPUT}),
        summary="Removes entanglers controlled by a qubit in a known state",
    ),
    CatalogueEntry(
        "PairToffolis",
        lambda context: passes.PairToffolis(),
        BEFORE,
        summary="Relative-phase Toffolis in compute/uncompute pairs",
    ),
    CatalogueEntry(
        "MirrorPairs",
        lambda context: passes.MirrorPairs(),
        BEFORE,
        summary="Shortest two-qubit blocks, with a free exchange of their qubits",
    ),
    CatalogueEntry(
        "TrimUnobserved",
        lambda context: passes.TrimUnobserved(_hardware(context) if context.stage is Stage.AFTER else None),
        BEFORE | {Stage.AFTER},
        needs=frozenset({Assumption.MEASURED}),
        summary="Removes gates that cannot change a measured bit",
        seeded=False,
    ),
    CatalogueEntry("Beam", _router(passes.BeamRouting, 40), ROUTER, summary="Beam search by final cost"),
    CatalogueEntry("WideBeam", _router(passes.BeamRouting, 500), ROUTER, summary="The same, for longer"),
    CatalogueEntry(
        "Synthesis",
        _router(passes.SynthesisRouting, 30),
        ROUTER,
        summary="Cliffords and Pauli rotations rebuilt on the couplers",
    ),
    CatalogueEntry(
        "WideSynthesis", _router(passes.SynthesisRouting, 500), ROUTER, summary="The same, for longer"
    ),
    CatalogueEntry("Windows3", _windows(3, 60), summary="Resynthesises three-qubit windows"),
    CatalogueEntry("Windows5", _windows(5, 400), summary="Resynthesises windows of up to five qubits"),
    CatalogueEntry("AnnealOneQubitGates", _annealer(60), summary="Fewest one-qubit gates and least depth"),
)


def own_starts(problem: Problem) -> tuple[Steps, ...]:
    """Cheap recipes first. Names that the problem does not allow are dropped later."""
    exact = ("PropagateKnownStates", "PairToffolis", "TrimUnobserved", "MirrorPairs")
    numeric = (*exact, "TwoQubitPeepholeOptimization", "MirrorPairs")
    quick = ("Windows3", "TrimUnobserved", "AnnealOneQubitGates")
    thorough = ("TwoQubitPeepholeOptimization", "Windows5", "TrimUnobserved", "AnnealOneQubitGates")
    recipes = (
        (numeric, "Beam", quick),
        (exact, "Synthesis", quick),
        (exact, "Beam", ("TwoQubitPeepholeOptimization", *quick)),
        (numeric, "WideBeam", thorough),
        (exact, "WideSynthesis", thorough),
        (numeric, "Sabre", ("Level3Loop", *quick)),
        ((), "Level3", ("Level3Optimization", *quick)),
    )
    return tuple(Steps(before, router, problem.seed, after) for before, router, after in recipes)
