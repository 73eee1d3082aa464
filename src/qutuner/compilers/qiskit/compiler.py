"""Qiskit as a compiler: level 3 is the baseline, and a recipe is a chain of transpiler passes."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from weakref import WeakKeyDictionary

import cloudpickle
import qiskit
from qiskit import QuantumCircuit
from qiskit.converters import dag_to_circuit
from qiskit.dagcircuit import DAGCircuit
from qiskit.transpiler import PassManager, TransformationPass, TranspileLayout

from qutuner.circuits.certificate import Certificate
from qutuner.circuits.cost import Cost, cost_of
from qutuner.compilers.deadlines import run_until
from qutuner.compilers.interface import Space
from qutuner.compilers.own_moves import known_state_gates_removed
from qutuner.compilers.parameters import spelled_out
from qutuner.compilers.prefixes import Move, Prefixes
from qutuner.compilers.qiskit import presets
from qutuner.compilers.qiskit.catalogue import NEWER_ENTRIES, PAPER_ENTRIES, ROUTERS
from qutuner.compilers.qiskit.draft import Draft, Given, wires_of
from qutuner.compilers.qiskit.finishing import circuit_of, cost_on_device
from qutuner.compilers.qiskit.lowering import PAULI_NETWORKS
from qutuner.compilers.qiskit.moves import (
    SHORTENED_ROUTER,
    STOCK_ROUTER,
    after_moves,
    fitting_moves,
    routing_moves,
)
from qutuner.compilers.qiskit.resynthesis import RESYNTHESIS_ENTRIES
from qutuner.compilers.space import entry_for, space_of
from qutuner.compilers.states import State, certificate_of, drafted
from qutuner.devices.live import DEAD_COUPLER
from qutuner.passes.catalogue import OWN_ENTRIES, own_starts, quickest
from qutuner.passes.entry import Catalogue, CatalogueEntry, PassContext, Stage
from qutuner.problem import Problem
from qutuner.steps import Steps

# What a pass before routing, or another router, is compared with in the pass embedding.
PROFILE_REFERENCE = Steps((), "Sabre", 0, ("Level3Loop",))


class QiskitCompiler:
    name = "qiskit"
    version = qiskit.__version__

    def __init__(self) -> None:
        entries = (*PAPER_ENTRIES, *NEWER_ENTRIES, *RESYNTHESIS_ENTRIES, *ROUTERS, *OWN_ENTRIES)
        self.catalogue = Catalogue(entries)

    def space(self, problem: Problem, preset: str) -> Space:
        baseline = _baseline(problem)
        starts = _paper_starts(baseline) if preset == "paper" else _default_starts(problem)
        space = space_of(self.catalogue, problem, preset, baseline, starts)
        stand_in = Steps((), SHORTENED_ROUTER, problem.seed, ("ShortLevel3Optimization",))
        # These two differ from their full forms only in time, so a search gains nothing by trying them.
        routers, after = (
            tuple(name for name in part if name not in stand_in.names)
            for part in (space.routers, space.after)
        )
        first = None if preset == "paper" else quickest(problem).map(partial(spelled_out, self.catalogue))
        return replace(space, routers=routers, after=after, quickest=first, stand_in=stand_in)

    def runner(self, problem: Problem) -> QiskitRunner:
        return QiskitRunner(self.catalogue, problem)

    def export(self, steps: Steps, context: PassContext) -> PassManager:
        """A pass manager with one pass for each step. Unlike a replayed recipe, it checks no equivalence."""
        moves = [
            *routing_moves(self.catalogue, steps, context),
            *after_moves(self.catalogue, steps, context),
            *fitting_moves(context),
        ]
        scheduling = presets.stages(presets.preset(context), "scheduling")
        return PassManager([*(RecipeStep(move) for move in moves), scheduling])


class QiskitRunner:
    def __init__(self, catalogue: Mapping[str, CatalogueEntry], problem: Problem) -> None:
        self._catalogue = catalogue
        self._problem = problem
        self._context = PassContext.of(problem)
        self.on_step: Callable[[str], None] = lambda name: None
        self._prefixes = Prefixes[State](lambda name: self.on_step(name))
        self._costs: WeakKeyDictionary[State, Cost] = WeakKeyDictionary()
        self._routed_baseline: State | bytes | None = None

    def run_until(self, steps: Steps, deadline: float) -> Steps:
        start, moves = self._start(steps)
        return run_until(
            self._prefixes, start, moves, steps, self._catalogue, len(self._problem.circuit.data), deadline
        )

    def cost(self, steps: Steps) -> Cost:
        return self._cost(self._prefixes.last(*self._start(steps)))

    def compile(self, steps: Steps) -> QuantumCircuit:
        return circuit_of(self._prefixes.last(*self._start(steps)), self._problem)

    def original_baseline(self) -> tuple[Cost, str] | None:
        draft = drafted(self._prefixes.last(*self._start(_baseline(self._problem))))
        dead = "" if draft.dead_baseline is None else DEAD_COUPLER
        if draft.withheld:
            own = presets.preset(self._context).run(self._problem.circuit)
            if (cost := cost_of(own, self._problem.device.target)) != self._cost(draft):
                return cost, dead if dead and cost.uses_dead_coupler else draft.withheld
        return None if draft.dead_baseline is None else (draft.dead_baseline, dead)

    def trace(self, steps: Steps) -> Certificate:
        moves = [*routing_moves(self._catalogue, steps, self._context), *self._closing_moves(steps)]
        return certificate_of(self._problem.circuit, list(self._prefixes.walk(self._source, moves)))

    def known_state_gates_removed(self, steps: Steps) -> int | None:
        return known_state_gates_removed(
            self._prefixes, self._source, routing_moves(self._catalogue, steps, self._context)
        )

    def export_prefix(self) -> bytes:
        # Pickled here, so that the process which hands it on need not rebuild the graph.
        return cloudpickle.dumps(self._start(_baseline(self._problem))[0])

    def import_prefix(self, prefix: bytes) -> None:
        if self._routed_baseline is None:
            self._routed_baseline = prefix

    def profile(self, stage: Stage, name: str) -> tuple[Cost, Cost]:
        entry = entry_for(self._catalogue, name, stage)
        reference = PROFILE_REFERENCE
        if stage is Stage.AFTER:
            bare = replace(reference, after=())
            routing = routing_moves(self._catalogue, bare, self._context)
            start = self._level0 if entry.paper else self._prefixes.last(self._source, routing)
            without, with_it = (
                self._prefixes.last(start, self._closing_moves(s))
                for s in (bare, replace(bare, after=(name,)))
            )
            return self._cost(without), self._cost(with_it)
        changed = (
            replace(reference, before=(name,)) if stage is Stage.BEFORE else replace(reference, router=name)
        )
        return self.cost(reference), self.cost(changed)

    @cached_property
    def _source(self) -> State:
        return Given.of(self._problem.circuit, self._problem.rounded)

    @cached_property
    def _level0(self) -> Draft:
        level0 = presets.preset(replace(self._context, seed=0), level=0)
        return drafted(self._source).run(presets.stages(level0, "init", "layout", "routing", "translation"))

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

    def _cost(self, state: State) -> Cost:
        if state not in self._costs:
            self.on_step("")
            self._costs[state] = cost_on_device(state, self._problem)
        return self._costs[state]


class RecipeStep(TransformationPass):
    """One move of a recipe, as a pass that keeps the pass manager's layout up to date."""

    def __init__(self, move: Move[State]) -> None:
        super().__init__()
        self._move = move

    def name(self) -> str:
        return self._move.name

    def run(self, dag: DAGCircuit) -> DAGCircuit:
        properties = self.property_set
        state = properties["state"]
        if state is None:
            state = Given.of(dag_to_circuit(dag, copy_operations=False))
            properties["source_wires"] = (list(dag.qubits), list(dag.qregs.values()))
        elif dag is not properties["draft"].dag:  # The caller has put a pass of their own in between.
            starts, ends = wires_of(TranspileLayout.from_property_set(dag, properties))
            state = replace(properties["draft"], dag=dag, starts=starts, ends=ends)
        properties["state"] = state = self._move.apply(state)
        properties["draft"] = draft = drafted(state)
        draft.layout(*properties["source_wires"]).write_into_property_set(properties)
        return draft.dag


def _baseline(problem: Problem) -> Steps:
    return Steps((), STOCK_ROUTER, problem.seed, ("Level3Optimization",))


def _default_starts(problem: Problem) -> Iterator[Steps]:
    yield from (own := own_starts(problem))
    yield replace(own[0], before=("Level3Init", *own[0].before))
    if "PauliEvolution" in problem.circuit.count_ops():
        yield replace(own[0], before=(PAULI_NETWORKS, *own[0].before))
    yield replace(own[0], router="Sabre", after=("Level3Loop", *own[0].after))
    yield Steps((), STOCK_ROUTER, problem.seed, ("Level3Loop", *own[0].after))
    for before in (
        (),
        ("CommutativeOptimization", "TwoQubitPeepholeOptimization"),
        ("CliffordGreedy",),
        ("FullPeepholeOptimise",),
        ("GreedyPauliSimp",),
    ):
        yield Steps(before, "Sabre", problem.seed, ("Level3Loop",))


def _paper_starts(baseline: Steps) -> Iterator[Steps]:
    for middle in (
        ("RemoveDiagonalGatesBeforeMeasure", "ElidePermutations"),
        ("CommutativeInverseCancellation", "Optimize1qGatesSimpleCommutation"),
        ("Collect2qBlocks",),
        ("HoareOptimizer",),
    ):
        yield replace(baseline, after=(*baseline.after, *middle, *baseline.after))
