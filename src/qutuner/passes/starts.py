"""The recipes of our own steps that a search starts from, with either compiler."""

from __future__ import annotations

from qutuner.passes.structures.catalogue import STRUCTURE_ENTRIES
from qutuner.problem import Problem
from qutuner.steps import Steps, step

_BEFORE = ("PairToffolis", "Approximate", "PropagateKnownStates", "TrimUnobserved")
_LAST = ("TrimUnobserved", "AnnealOneQubitGates")
_AFTER = ("Rewrite", *_LAST)
_FITTED_WHOLE = 4  # Qubits.


def quickest(problem: Problem) -> Steps:
    return Steps(("PairToffolis",), step("Beam", effort=0), problem.seed, ())


def any_order_starts(problem: Problem) -> tuple[Steps, ...]:
    return tuple(Steps((), router, problem.seed, _AFTER) for router in ("AnyOrderSynthesis", "AnyOrderBeam"))


def own_starts(problem: Problem) -> tuple[Steps, ...]:
    """Cheap recipes first. Names that the problem does not allow are dropped later."""
    structural = (entry.name for entry in STRUCTURE_ENTRIES if entry.suits and entry.suits(problem.circuit))
    gathering = ("GatherFreeZZ",) if problem.circuit.num_parameters else ()
    before = (*structural, *gathering, "RecoverToffolis", *_BEFORE)
    mirrored, as_written = (*before, "MirrorPairs"), (*_BEFORE, "MirrorPairs")
    merged = (*structural, *gathering, "RecoverToffolis", "MergeToffolis", *_BEFORE, "MirrorPairs")
    is_narrow = problem.circuit.num_qubits <= _FITTED_WHOLE
    fitting = step("Instantiate", effort=400, qubits=_FITTED_WHOLE) if is_narrow else "Instantiate"
    annealing = step("AnnealOneQubitGates", effort=100)
    thorough = (
        step("Reroute", effort=80),
        "Windows",
        step("Rewrite", effort=600),
        fitting,
        "TrimUnobserved",
        annealing,
    )
    recipes = (
        (mirrored, "Beam", _AFTER),
        (as_written, "Synthesis", _AFTER),
        (before, step("PeriodicBeam", effort=400), _LAST),
        (before, "Beam", ("Windows", "Instantiate", *_LAST)),
        (merged, "Beam", _AFTER),
        (as_written, "Beam", _AFTER),
        ((*before, "ExpandToffolis", "MirrorPairs"), "Beam", _AFTER),
        (mirrored, step("Beam", effort=400), thorough),
        (as_written, step("Synthesis", effort=400), thorough),
    )
    return tuple(Steps(before, router, problem.seed, after) for before, router, after in recipes)
