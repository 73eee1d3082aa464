"""The catalogue entries of QuTuner's own passes, and the recipes that a search starts from."""

from qutuner.compilers.interface import CatalogueEntry, Problem
from qutuner.steps import Steps

OWN_ENTRIES: tuple[CatalogueEntry, ...] = ()


def own_starts(problem: Problem) -> tuple[Steps, ...]:
    return ()
