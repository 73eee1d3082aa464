"""The recipes of our own steps that a search starts from, with either compiler."""

from __future__ import annotations

from qutuner.passes.structures.catalogue import STRUCTURE_ENTRIES
from qutuner.problem import Problem
from qutuner.steps import Steps, step

_BEFORE = ("PairToffolis", "Approximate", "PropagateKnownStates", "TrimUnobserved")


def quickest(problem: Problem) -> Steps:
    return Steps(("PairToffolis",), step("Beam", effort=0), problem.seed, ())


def own_starts(problem: Problem) -> tuple[Steps, ...]:
    """Cheap recipes first. Names that the problem does not allow are dropped later."""
    structural = (entry.name for entry in STRUCTURE_ENTRIES if entry.suits and entry.suits(problem.circuit))
    before = (*structural, *_BEFORE)
    mirrored = (*before, "MirrorPairs")
    quick = ("Windows", "TrimUnobserved", "AnnealOneQubitGates")
    thorough = (step("Windows", effort=400, qubits=5), *quick[1:])
    recipes = (
        (mirrored, "Beam", quick),
        (mirrored, "Synthesis", quick),
        (before, "PeriodicBeam", quick[1:]),
        (before, "Beam", quick),
        ((*_BEFORE, "MirrorPairs"), "Beam", quick),
        ((*before, "ExpandToffolis", "MirrorPairs"), "Beam", quick),
        (mirrored, step("Beam", effort=400), thorough),
        (mirrored, step("Synthesis", effort=400), thorough),
    )
    return tuple(Steps(before, router, problem.seed, after) for before, router, after in recipes)
