"""Qiskit as a compiler: level 3 is the baseline, and a recipe is a chain of transpiler passes."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial

import cloudpickle
import qiskit
from qiskit import QuantumCircuit
from qiskit.dagcircuit import DAGCircuit
from qiskit.transpiler import PassManager, TransformationPass, TranspileLayout

from qutuner.circuits.cost import Cost, cost_of
from qutuner.circuits.dags import as_written
from qutuner.compilers.interface import Space
from qutuner.compilers.parameters import spelled_out
from qutuner.compilers.prefixes import Move
from qutuner.compilers.qiskit import presets
from qutuner.compilers.qiskit.catalogue import NEWER_ENTRIES, PAPER_ENTRIES, ROUTERS
from qutuner.compilers.qiskit.draft import Draft, Given, wires_of
from qutuner.compilers.qiskit.moves import (
    SHORTENED_ROUTER,
    STOCK_ROUTER,
    after_moves,
    fitting_moves,
    routing_moves,
)
from qutuner.compilers.qiskit.resynthesis import RESYNTHESIS_ENTRIES
from qutuner.compilers.runner import RecipeRunner
from qutuner.compilers.space import space_of
from qutuner.compilers.states import State, drafted
from qutuner.devices.live import DEAD_COUPLER
from qutuner.passes.any_order import ANY_ORDER_ENTRIES
from qutuner.passes.catalogue import OWN_ENTRIES, quickest
from qutuner.passes.entry import Catalogue, CatalogueEntry, PassContext
from qutuner.passes.structures.catalogue import STRUCTURE_ENTRIES
from qutuner.problem import Problem
from qutuner.steps import Steps


class QiskitCompiler:
    name = "qiskit"
    version = qiskit.__version__

    def __init__(self) -> None:
        entries = (
            *PAPER_ENTRIES,
            *NEWER_ENTRIES,
            *RESYNTHESIS_ENTRIES,
            *ROUTERS,
            *OWN_ENTRIES,
            *STRUCTURE_ENTRIES,
            *ANY_ORDER_ENTRIES,
        )
        self.catalogue = Catalogue(entries)

    def space(self, problem: Problem, preset: str) -> Space:
        baseline = _baseline(problem)
        starts = _paper_starts(baseline) if preset == "paper" else ()
        space = space_of(self.catalogue, problem, preset, baseline, starts)
        stand_in = Steps((), SHORTENED_ROUTER, problem.seed, ("ShortLevel3Optimization",))
        # These two differ from their full forms only in time, so a search gains nothing by trying them.
        routers, after = (
            tuple(name for name in part if name not in stand_in.names)
            for part in (space.routers, space.after)
        )
        first = (
            None if preset == "paper" else quickest(problem.seed).map(partial(spelled_out, self.catalogue))
        )
        return replace(space, routers=routers, after=after, quickest=first, stand_in=stand_in)

    def runner(self, problem: Problem) -> QiskitRunner:
        return QiskitRunner(self.catalogue, problem)

    def export(self, steps: Steps, context: PassContext) -> PassManager:
        """A pass manager with one pass for each step. Unlike a replayed recipe, it checks no equivalence."""

        def moves_for(source: QuantumCircuit) -> list[Move[State]]:
            own = context.about(source)
            return [
                *routing_moves(self.catalogue, steps, own),
                *after_moves(self.catalogue, steps, own),
                *fitting_moves(own),
            ]

        passes = (
            RecipeStep(move.name, place, moves_for) for place, move in enumerate(moves_for(QuantumCircuit()))
        )
        return PassManager([*passes, presets.stages(presets.preset(context), "scheduling")])


class QiskitRunner(RecipeRunner):
    profile_reference = Steps((), "Sabre", 0, ("Level3Loop",))
    _routed_baseline: State | bytes | None = None

    def original_baseline(self) -> tuple[Cost, str] | None:
        draft = drafted(self._prefixes.last(*self._start(_baseline(self._problem))))
        dead = "" if draft.dead_baseline is None else DEAD_COUPLER
        if draft.withheld:
            own = presets.preset(self._context).run(self._problem.circuit)
            if (cost := cost_of(own, self._problem.device.target)) != self._cost(draft):
                return cost, dead if dead and cost.uses_dead_coupler else draft.withheld
        return None if draft.dead_baseline is None else (draft.dead_baseline, dead)

    def export_prefix(self) -> bytes:
        # Pickled here, so that the process which hands it on need not rebuild the graph.
        return cloudpickle.dumps(self._start(_baseline(self._problem))[0])

    def import_prefix(self, prefix: bytes) -> None:
        if self._routed_baseline is None:
            self._routed_baseline = prefix

    def _profile_after(self, entry: CatalogueEntry) -> tuple[Cost, Cost]:
        if not entry.paper:
            return super()._profile_after(entry)
        bare = replace(self.profile_reference, after=())
        without, with_it = (
            self._prefixes.last(self._level0, self._closing_moves(steps))
            for steps in (bare, replace(bare, after=(entry.name,)))
        )
        return self._cost(without), self._cost(with_it)

    @cached_property
    def _level0(self) -> Draft:
        level0 = presets.preset(replace(self._context, seed=0), level=0)
        return drafted(self._source).run(presets.stages(level0, "init", "layout", "routing", "translation"))

    def _moves(self, steps: Steps) -> list[Move[State]]:
        return [*routing_moves(self._catalogue, steps, self._context), *self._closing_moves(steps)]

    def _start(self, steps: Steps) -> tuple[State, list[Move[State]]]:
        """A state and the moves from it. The baseline's routing is kept, and may be another worker's."""
        routing, closing = routing_moves(self._catalogue, steps, self._context), self._closing_moves(steps)
        if replace(steps, after=()) != replace(_baseline(self._problem), after=()):
            return self._source, [*routing, *closing]
        if self._routed_baseline is None:
            self._routed_baseline = self._prefixes.last(self._source, routing)
        elif isinstance(self._routed_baseline, bytes):
            self._routed_baseline = pickle.loads(self._routed_baseline)
        assert isinstance(self._routed_baseline, Draft)
        return self._routed_baseline, closing

    def _closing_moves(self, steps: Steps) -> list[Move[State]]:
        return [*after_moves(self._catalogue, steps, self._context), *fitting_moves(self._context)]


class RecipeStep(TransformationPass):
    """One move of a recipe, as a pass that keeps the pass manager's layout up to date."""

    def __init__(
        self, name: str, place: int, moves_for: Callable[[QuantumCircuit], list[Move[State]]]
    ) -> None:
        super().__init__()
        self._name, self._place, self._moves_for = name, place, moves_for

    def name(self) -> str:
        return self._name

    def run(self, dag: DAGCircuit) -> DAGCircuit:
        properties = self.property_set
        state = properties["state"]
        if state is None:
            state = Given.of(source := as_written(dag))
            properties["moves"] = self._moves_for(source)
            properties["source_wires"] = (list(dag.qubits), list(dag.qregs.values()))
        elif dag is not properties["draft"].dag:  # The caller has put a pass of their own in between.
            starts, ends = wires_of(TranspileLayout.from_property_set(dag, properties))
            state = replace(properties["draft"], dag=dag, starts=starts, ends=ends)
        properties["state"] = state = properties["moves"][self._place].apply(state)
        properties["draft"] = draft = drafted(state)
        draft.layout(*properties["source_wires"]).write_into_property_set(properties)
        return draft.dag


def _baseline(problem: Problem) -> Steps:
    return Steps((), STOCK_ROUTER, problem.seed, ("Level3Optimization",))


def _paper_starts(baseline: Steps) -> Iterator[Steps]:
    for middle in (
        ("RemoveDiagonalGatesBeforeMeasure", "ElidePermutations"),
        ("CommutativeInverseCancellation", "Optimize1qGatesSimpleCommutation"),
        ("Collect2qBlocks",),
        ("HoareOptimizer",),
    ):
        yield replace(baseline, after=(*baseline.after, *middle, *baseline.after))
