"""The recipes that labelling measures, and so those that a default bundle can suggest. They have no order."""

from __future__ import annotations

from itertools import product

from qutuner.passes.structures.catalogue import STRUCTURE_ENTRIES
from qutuner.steps import Steps, name_of, step

_STRUCTURES = (*(entry.name for entry in STRUCTURE_ENTRIES), "GatherFreeZZ")
_FREEDOMS = ("PairToffolis", "Approximate", "PropagateKnownStates", "TrimUnobserved")
_UNMIRRORED = (*_STRUCTURES, "RecoverToffolis", *_FREEDOMS)
_REBUILT = (*_UNMIRRORED, "MirrorPairs")
_AS_WRITTEN = (*_FREEDOMS, "MirrorPairs")
_MERGED = (*_STRUCTURES, "RecoverToffolis", "MergeToffolis", *_AS_WRITTEN)
_EXPANDED = (*_UNMIRRORED, "ExpandToffolis", "MirrorPairs")

_LAST = ("TrimUnobserved", "AnnealOneQubitGates")
_THOROUGH = (step("Reroute", effort=80), "Windows", step("Rewrite", effort=600))
_ANNEALED = ("TrimUnobserved", step("AnnealOneQubitGates", effort=100))

# Passes after routing. Their efforts give the proportions in which they share their time.
USUAL_ENDING = ("Rewrite", *_LAST)
ENDINGS = (
    USUAL_ENDING,
    (*_THOROUGH, "Instantiate", *_ANNEALED),
    (*_THOROUGH, step("Instantiate", effort=400, qubits=4), *_ANNEALED),
    ("Windows", "Instantiate", *_LAST),
    (step("Windows", effort=200, qubits=5), step("Rewrite", effort=200), *_LAST),
    _LAST,
)


def _approaches(*pairs: tuple[tuple[str, ...], str], ahead: tuple[str, ...] = ()) -> list[Steps]:
    return [Steps(before, router, 0, (*ahead, *USUAL_ENDING)) for before, router in pairs]


def _with(name: str, **parameters: int) -> tuple[str, ...]:
    return tuple(step(each, **parameters) if name_of(each) == name else each for each in _REBUILT)


# Measured on every sample to which they apply.
COMMON = _approaches(
    *product((_REBUILT, _AS_WRITTEN), ("Beam", "Synthesis")),
    *product((_MERGED, _EXPANDED, _UNMIRRORED), ("Beam",)),
    (_UNMIRRORED, "PeriodicBeam"),
    ((), "AnyOrderSynthesis"),
    ((), "AnyOrderBeam"),
)

_OURS = _approaches(
    (_MERGED, "Synthesis"),
    ((*_EXPANDED, "Rewrite"), "Beam"),
    ((*_STRUCTURES, *_AS_WRITTEN), "Beam"),
    (("RecoverToffolis", *_AS_WRITTEN), "Beam"),
    (_FREEDOMS, "Beam"),
    (_FREEDOMS, "Synthesis"),
    (_REBUILT, step("Beam", caution=25)),
    (_AS_WRITTEN, step("Synthesis", caution=25)),
    *((_with("ControlLadders", shape=shape), "Beam") for shape in (1, 2, 3)),
    (_with("ControlLadders", ancillas=1), "Beam"),
)

# Each sample takes a few of these.
OCCASIONAL = {
    "qiskit": [
        *_OURS,
        *_approaches(
            (("PauliNetworks", *_REBUILT), "Beam"),
            (("CommutativeOptimization", "TwoQubitPeepholeOptimization", *_AS_WRITTEN), "Beam"),
            (("CliffordGreedy", *_AS_WRITTEN), "Beam"),
            (("FullPeepholeOptimise", *_AS_WRITTEN), "Beam"),
            (("GreedyPauliSimp", *_AS_WRITTEN), "Beam"),
            ((), "Level3"),
        ),
        *_approaches((_REBUILT, "Sabre"), ahead=("Level3Loop",)),
    ],
    "pytket": [
        *_OURS,
        *_approaches(
            ((*_REBUILT, "PeepholeOptimise2Q"), "Beam"),
            ((*_REBUILT, "GreedyPauliSimpForCount"), "Beam"),
            ((*_FREEDOMS, "FullPeepholeOptimise"), "Beam"),
            (_REBUILT, "LightSabre"),
        ),
    ],
}
