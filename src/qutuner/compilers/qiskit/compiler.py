"""Qiskit as a compiler: level 3 is the baseline, and a recipe is a chain of transpiler passes."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from weakref import WeakKeyDictionary

import cloudpickle
import qiskit
from qiskit import QuantumCircuit
from qiskit.converters import dag_to_circuit
from qiskit.dagcircuit import DAGCircuit
from qiskit.transpiler import PassManager, TransformationPass, TranspileLayout

from qutuner.circuits.cost import Cost, cost_of
from qutuner.circuits.placed import Placed
from qutuner.compilers.interface import Space
from qutuner.compilers.prefixes import Move, Prefixes
from qutuner.compilers.qiskit import presets
from qutuner.compilers.qiskit.catalogue import NEWER_ENTRIES, PAPER_ENTRIES, ROUTERS
from qutuner.compilers.qiskit.draft import Draft, wires_of
from qutuner.compilers.qiskit.finishing import circuit_of, cost_on_device, fit
from qutuner.compilers.qiskit.moves import STOCK_ROUTER, after_moves, is_stock, routing_moves
from qutuner.compilers.qiskit.resynthesis import RESYNTHESIS_ENTRIES
from qutuner.compilers.space import entry_for, space_of
from qutuner.devices.live import DEAD_COUPLER
from qutuner.passes import PropagateKnownStates
from qutuner.passes.catalogue import OWN_ENTRIES, own_starts
from qutuner.passes.entry import Catalogue, CatalogueEntry, PassContext, Stage
from qutuner.problem import Problem
from qutuner.steps import Steps
from qutuner.verify.certificate import Certificate, certificate_of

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
        quickest = Steps((), "Beam(effort=0)", problem.seed, ())
        stand_in = Steps(("Level3Init",), STOCK_ROUTER, problem.seed, ("Level3Loop",))
        return replace(space, quickest=quickest, stand_in=stand_in)

    def runner(self, problem: Problem) -> QiskitRunner:
        return QiskitRunner(self.catalogue, problem)

    def export(self, steps: Steps, context: PassContext) -> PassManager:
        """A pass manager with one pass for each step. Unlike a replayed recipe, it checks no equivalence."""
        moves = [
            *routing_moves(self.catalogue, steps, context),
            *after_moves(self.catalogue, steps, context),
            _fitting(context),
        ]
        scheduling = presets.stages(presets.preset(context), "scheduling")
        return PassManager([*(RecipeStep(move) for move in moves), scheduling])


class QiskitRunner:
    def __init__(self, catalogue: Mapping[str, CatalogueEntry], problem: Problem) -> None:
        self._catalogue = catalogue
        self._problem = problem
        self._context = PassContext.of(problem)
        self.on_step: Callable[[str], None] = lambda name: None
        self._prefixes = Prefixes[Draft](lambda name: self.on_step(name))
        self._costs: WeakKeyDictionary[Draft, Cost] = WeakKeyDictionary()
        self._routed_baseline: Draft | bytes | None = None

    def run_until(self, steps: Steps, deadline: float) -> Steps:
        self.cost(steps)
        return steps

    def cost(self, steps: Steps) -> Cost:
        return self._cost(self._finish(self._routed(steps), steps))

    def compile(self, steps: Steps) -> QuantumCircuit:
        return circuit_of(self._finish(self._routed(steps), steps), self._problem)

    def original_baseline(self) -> tuple[Cost, str] | None:
        steps = _baseline(self._problem)
        draft = self._finish(self._routed(steps), steps)
        dead = "" if draft.dead_baseline is None else DEAD_COUPLER
        if draft.withheld:
            own = presets.preset(self._context).run(self._problem.circuit)
            if (cost := cost_of(own, self._problem.device.target)) != self._cost(draft):
                return cost, dead if dead and cost.uses_dead_coupler else draft.withheld
        return None if draft.dead_baseline is None else (draft.dead_baseline, dead)

    def trace(self, steps: Steps) -> Certificate:
        drafts = [self._source, *self._prefixes.walk(self._source, self._moves(steps))]
        width = self._problem.circuit.num_qubits
        wires = self._source.starts
        changed = (new.placed(width) for old, new in pairwise(drafts) if new is not old)
        return certificate_of([Placed(self._problem.circuit, wires, wires), *changed])

    def known_state_gates_removed(self, steps: Steps) -> int | None:
        moves = routing_moves(self._catalogue, steps, self._context)
        places = [place for place, move in enumerate(moves) if move.entry == PropagateKnownStates.__name__]
        inputs = (self._prefixes.last(self._source, moves[:place]) for place in places)
        return sum(PropagateKnownStates().gates_removed(draft.dag) for draft in inputs) if places else None

    def export_prefix(self) -> bytes:
        # Pickled here, so that the process which hands it on need not rebuild the graph.
        return cloudpickle.dumps(self._routed(Steps((), STOCK_ROUTER, self._problem.seed, ())))

    def import_prefix(self, prefix: bytes) -> None:
        if self._routed_baseline is None:
            self._routed_baseline = prefix

    def profile(self, stage: Stage, name: str) -> tuple[Cost, Cost]:
        entry = entry_for(self._catalogue, name, stage)
        reference = PROFILE_REFERENCE
        if stage is Stage.AFTER:
            bare = replace(reference, after=())
            start = self._level0 if entry.paper else self._routed(bare)
            without, with_it = (self._finish(start, s) for s in (bare, replace(bare, after=(name,))))
            return self._cost(without), self._cost(with_it)
        changed = (
            replace(reference, before=(name,)) if stage is Stage.BEFORE else replace(reference, router=name)
        )
        return self.cost(reference), self.cost(changed)

    @cached_property
    def _source(self) -> Draft:
        return Draft.of(self._problem.circuit, self._problem.rounded)

    @cached_property
    def _level0(self) -> Draft:
        level0 = presets.preset(replace(self._context, seed=0), level=0)
        return self._source.run(presets.stages(level0, "init", "layout", "routing", "translation"))

    def _routed(self, steps: Steps) -> Draft:
        moves = routing_moves(self._catalogue, steps, self._context)
        if not is_stock(steps) or steps.seed != self._problem.seed:
            return self._prefixes.last(self._source, moves)
        if self._routed_baseline is None:
            self._routed_baseline = self._prefixes.last(self._source, moves)
        elif isinstance(self._routed_baseline, bytes):
            self._routed_baseline = pickle.loads(self._routed_baseline)
        assert isinstance(self._routed_baseline, Draft)
        return self._routed_baseline

    def _moves(self, steps: Steps) -> list[Move[Draft]]:
        return [*routing_moves(self._catalogue, steps, self._context), *self._closing_moves(steps)]

    def _closing_moves(self, steps: Steps) -> list[Move[Draft]]:
        return [*after_moves(self._catalogue, steps, self._context), _fitting(self._context)]

    def _finish(self, routed: Draft, steps: Steps) -> Draft:
        return self._prefixes.last(routed, self._closing_moves(steps))

    def _cost(self, draft: Draft) -> Cost:
        if draft not in self._costs:
            self.on_step("")
            self._costs[draft] = cost_on_device(draft, self._problem)
        return self._costs[draft]


class RecipeStep(TransformationPass):
    """One move of a recipe, as a pass that keeps the pass manager's layout up to date."""

    def __init__(self, move: Move[Draft]) -> None:
        super().__init__()
        self._move = move

    def name(self) -> str:
        return self._move.name

    def run(self, dag: DAGCircuit) -> DAGCircuit:
        properties = self.property_set
        so_far = TranspileLayout.from_property_set(dag, properties)
        if so_far is None:
            draft = Draft.of(dag_to_circuit(dag, copy_operations=False))
            properties["source_wires"] = (list(dag.qubits), list(dag.qregs.values()))
        else:
            starts, ends = wires_of(so_far)
            draft = replace(properties["draft"], dag=dag, starts=starts, ends=ends)
        properties["draft"] = draft = self._move.apply(draft)
        draft.layout(*properties["source_wires"]).write_into_property_set(properties)
        return draft.dag


def _baseline(problem: Problem) -> Steps:
    return Steps((), STOCK_ROUTER, problem.seed, ("Level3Optimization",))


def _fitting(context: PassContext) -> Move[Draft]:
    return Move("fitting", 0, lambda draft: fit(draft, context))


def _default_starts(problem: Problem) -> Iterator[Steps]:
    yield from own_starts(problem)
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
