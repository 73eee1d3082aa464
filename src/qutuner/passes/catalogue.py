"""The catalogue entries of QuTuner's own passes, and the recipes that a search starts from."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from qutuner import passes
from qutuner.devices import Device
from qutuner.passes.entry import Assumption, CatalogueEntry, PassContext, Setting, Stage
from qutuner.problem import Problem
from qutuner.steps import EFFORT, STOP, Steps

BEFORE, ROUTER = frozenset({Stage.BEFORE}), frozenset({Stage.ROUTER})
# An effort is in nominal milliseconds for circuits up to about this size, and grows with larger ones.
TYPICAL_GATES = 2000
_LINEAR_S = 8e-6  # For each gate, of a pass that takes little longer than its conversions.


@lru_cache(maxsize=8)
def _cached_hardware(device: Device, by_errors: bool) -> passes.Hardware:
    return passes.Hardware(device.target, by_errors=by_errors)


def _hardware(context: PassContext) -> passes.Hardware:
    return _cached_hardware(context.device, context.objective == "fidelity")


def _anytime(effort: int, *choices: int) -> dict[str, Setting]:
    return {EFFORT: Setting(effort, 0, 10**7, choices), STOP: Setting(0, 0, 2**62)}


def _router(name: str, kind: Callable[..., Any], summary: str) -> CatalogueEntry:
    def build(context: PassContext, effort: int, stop: int) -> Any:
        return kind(
            _hardware(context),
            effort=effort,
            seed=context.seed,
            initial_layout=context.initial_layout,
            from_zero=context.from_zero,
        )

    return CatalogueEntry(name, build, ROUTER, summary=summary, parameters=_anytime(50, 50, 400, 3200))


def _windows(context: PassContext, qubits: int, effort: int, stop: int) -> Any:
    return passes.ResynthesiseWindows(_hardware(context), qubits=qubits, effort=effort, seed=context.seed)


def _trim(context: PassContext) -> passes.TrimUnobserved:
    return passes.TrimUnobserved(
        _hardware(context) if context.stage is Stage.AFTER else None,
        measured_bits_only=context.measured_bits_only,
        pins_rzz=_hardware(context).has_rzz,
    )


OWN_ENTRIES: tuple[CatalogueEntry, ...] = (
    CatalogueEntry(
        "PropagateKnownStates",
        lambda context: passes.PropagateKnownStates(pins_rzz=_hardware(context).has_rzz),
        BEFORE,
        needs=frozenset({Assumption.ZERO_INPUT}),
        summary="Removes entanglers controlled by a qubit in a known state",
        seconds_per_gate=_LINEAR_S,
    ),
    CatalogueEntry(
        "PairToffolis",
        lambda context: passes.PairToffolis(),
        BEFORE,
        summary="Relative-phase Toffolis in compute/uncompute pairs",
        seconds_per_gate=_LINEAR_S / 4,
    ),
    CatalogueEntry(
        "MirrorPairs",
        lambda context: passes.MirrorPairs(pins_rzz=_hardware(context).has_rzz),
        BEFORE,
        summary="Shortest two-qubit blocks, with a free exchange of their qubits",
        seconds_per_gate=_LINEAR_S,
    ),
    CatalogueEntry(
        "TrimUnobserved",
        _trim,
        BEFORE | {Stage.AFTER},
        needs=frozenset({Assumption.MEASURED}),
        summary="Removes gates that a measurement hides, or under measured_bits_only all that no bit shows",
        seeded=False,
        seconds_per_gate=_LINEAR_S,
    ),
    _router("Beam", passes.BeamRouting, "Beam search over swaps, by the final gate count"),
    _router("Synthesis", passes.SynthesisRouting, "Cliffords and rotations rebuilt on the couplers"),
    CatalogueEntry(
        "Windows",
        _windows,
        summary="Resynthesises windows of a few coupled qubits",
        parameters={"qubits": Setting(3, 3, 5, (3, 5)), **_anytime(40, 40, 400, 3200)},
    ),
    CatalogueEntry(
        "AnnealOneQubitGates",
        lambda context, effort, stop: passes.AnnealOneQubitGates(
            _hardware(context), effort=effort, from_zero=context.from_zero, seed=context.seed
        ),
        parameters=_anytime(60, 60, 480),
        summary="Fewest one-qubit gates and least depth around the same entanglers",
    ),
)


def own_starts(problem: Problem) -> tuple[Steps, ...]:
    """Cheap recipes first. Names that the problem does not allow are dropped later."""
    exact = ("PropagateKnownStates", "PairToffolis", "TrimUnobserved", "MirrorPairs")
    numeric = (*exact, "TwoQubitPeepholeOptimization", "MirrorPairs")
    quick = ("Windows", "TrimUnobserved", "AnnealOneQubitGates")
    thorough = (
        "TwoQubitPeepholeOptimization",
        "Windows(effort=400, qubits=5)",
        "TrimUnobserved",
        "AnnealOneQubitGates",
    )
    recipes = (
        (exact, "Beam", ("TwoQubitPeepholeOptimization", *quick)),
        (exact, "Synthesis", quick),
        (numeric, "Beam", quick),
        (numeric, "Beam(effort=400)", thorough),
        (exact, "Synthesis(effort=400)", thorough),
        (numeric, "Sabre", ("Level3Loop", *quick)),
        ((), "Level3", ("Level3Loop", *quick)),
    )
    return tuple(Steps(before, router, problem.seed, after) for before, router, after in recipes)
