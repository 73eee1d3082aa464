"""PyTKET as a compiler: level 2 is the baseline, and a recipe mixes pytket's passes with our own."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import pytket
from pytket import passes as tp

from qutuner.circuits.cost import Cost
from qutuner.compilers.interface import Space
from qutuner.compilers.parameters import spelled_out
from qutuner.compilers.prefixes import Move
from qutuner.compilers.runner import RecipeRunner
from qutuner.compilers.space import space_of
from qutuner.compilers.states import State
from qutuner.compilers.tket.catalogue import ENTRIES
from qutuner.compilers.tket.circuits import TketDraft
from qutuner.compilers.tket.exporting import exported
from qutuner.compilers.tket.recipes import moves_of
from qutuner.passes.any_order import ANY_ORDER_ENTRIES
from qutuner.passes.catalogue import OWN_ENTRIES, quickest
from qutuner.passes.entry import Catalogue, PassContext
from qutuner.passes.structures.catalogue import STRUCTURE_ENTRIES
from qutuner.problem import Problem
from qutuner.steps import Steps


class TketCompiler:
    name = "pytket"
    version = pytket.__version__

    def __init__(self) -> None:
        self.catalogue = Catalogue((*ENTRIES, *OWN_ENTRIES, *STRUCTURE_ENTRIES, *ANY_ORDER_ENTRIES))

    def space(self, problem: Problem, preset: str) -> Space:
        baseline = _baseline(problem)
        starts = _paper_starts(baseline) if preset == "paper" else ()
        space = space_of(self.catalogue, problem, preset, baseline, starts)
        first = (
            None if preset == "paper" else quickest(problem.seed).map(partial(spelled_out, self.catalogue))
        )
        # Level 2 without its resynthesis of blocks, which takes nearly all of its time.
        stand_in = Steps((), "LightSabre", problem.seed, ("SynthesiseTket",))
        return replace(space, quickest=first, stand_in=stand_in)

    def runner(self, problem: Problem) -> TketRunner:
        return TketRunner(self.catalogue, problem)

    def export(self, steps: Steps, context: PassContext) -> tp.SequencePass:
        """Apply it to a `CompilationUnit` to learn where the qubits start and end."""
        return exported(self, steps, context)


class TketRunner(RecipeRunner):
    profile_reference = Steps((), "LightSabre", 0, ("KAKDecomposition",))

    def original_baseline(self) -> tuple[Cost, str] | None:
        """The cost of level 2's own result, and why that is not the baseline. None if it is."""
        steps, shared = _baseline(self._problem), self._source
        for place, state in enumerate(self._prefixes.walk(shared, self._moves(steps))):
            if isinstance(state, TketDraft) and state.departure:
                rest = moves_of(self._catalogue, steps, self._problem, guarded=False)[place:]
                return self._cost(self._prefixes.last(shared, rest)), state.departure
            shared = state
        return None

    def export_prefix(self) -> None:
        """Nothing: saving a circuit reorders its vertices, and later passes would then differ by worker."""

    def import_prefix(self, prefix: Any) -> None:
        """Each worker works out the baseline's routing for itself."""

    def _moves(self, steps: Steps) -> list[Move[State]]:
        return moves_of(self._catalogue, steps, self._problem)


def _baseline(problem: Problem) -> Steps:
    return Steps((), "Level2", problem.seed, ("Level2Optimisation",))


def _paper_starts(baseline: Steps) -> Iterator[Steps]:
    for more in (
        ("AutoSquash",),
        ("Level2Optimisation", "AutoSquash"),
        ("RemoveDiscarded", "SimplifyInitial", "Level2Optimisation", "AutoSquash"),
        ("FullPeepholeOptimise", "AutoSquash"),
    ):
        yield replace(baseline, after=(*baseline.after, *more))
