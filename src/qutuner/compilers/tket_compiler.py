"""PyTKET as a compiler: level 2 is the baseline, and a recipe is a sequence of pytket's passes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import pytket
from pytket import OpType
from pytket import passes as tp
from qiskit import QuantumCircuit
from qiskit.passmanager import FlowControllerLinear
from qiskit.transpiler import TranspilerError
from qiskit.transpiler.passes import SabreSwap, Unroll3qOrMore

from qutuner.circuits.cost import Cost
from qutuner.circuits.placed import Placed
from qutuner.compilers.draft import Draft
from qutuner.compilers.finishing import circuit_of, cost_on_device, fit
from qutuner.compilers.interface import CatalogueEntry, PassContext, Problem, Space, Stage
from qutuner.compilers.live_device import target_for
from qutuner.compilers.prefixes import Move, Prefixes
from qutuner.compilers.space import entry_for, space_of
from qutuner.compilers.tket_catalogue import ENTRIES
from qutuner.compilers.tket_circuits import Bridge, TketDraft
from qutuner.compilers.tket_device import to_device
from qutuner.compilers.tket_tools import sequence, tracked
from qutuner.steps import Steps

# What a pass or another router is compared with in the pass embedding.
PROFILE_REFERENCE = Steps((), "LightSabre", 0, ("KAKDecomposition",))


class _Part(NamedTuple):
    """One pytket pass of a recipe, not yet built."""

    entry: str
    build: Callable[[PassContext], tp.BasePass]
    context: PassContext


class TketCompiler:
    name = "pytket"
    version = pytket.__version__

    def __init__(self) -> None:
        self.catalogue = {entry.name: entry for entry in ENTRIES}

    def space(self, problem: Problem, preset: str) -> Space:
        baseline = Steps((), "Level2", problem.seed, ("Level2Optimisation",))
        starts = _paper_starts(baseline) if preset == "paper" else _default_starts(problem)
        return space_of(self.catalogue, problem, preset, baseline, starts)

    def runner(self, problem: Problem) -> TketRunner:
        return TketRunner(self.catalogue, problem)

    def export(self, steps: Steps, context: PassContext) -> tp.SequencePass:
        """Apply it to a `CompilationUnit` to learn where the qubits start and end."""
        return sequence(*(part.build(part.context) for part in _parts(self.catalogue, steps, context)))


class TketRunner:
    def __init__(self, catalogue: Mapping[str, CatalogueEntry], problem: Problem) -> None:
        self._catalogue = catalogue
        self._problem = problem
        self._context = PassContext.of(problem)
        self.on_step: Callable[[str], None] = lambda name: None
        self._prefixes = Prefixes[TketDraft](lambda name: self.on_step(name))
        self._costs: WeakKeyDictionary[TketDraft, Cost] = WeakKeyDictionary()

    def cost(self, steps: Steps) -> Cost:
        final = self._prefixes.last(self._bridge.draft, self._moves(steps))
        if final not in self._costs:
            self._costs[final] = cost_on_device(self._on_device(final), self._problem)
        return self._costs[final]

    def compile(self, steps: Steps) -> QuantumCircuit:
        final = self._prefixes.last(self._bridge.draft, self._moves(steps))
        return circuit_of(self._on_device(final), self._problem)

    def trace(self, steps: Steps) -> Sequence[Placed]:
        source = self._problem.circuit
        drafts = [self._bridge.draft, *self._prefixes.walk(self._bridge.draft, self._moves(steps))]
        changed = [drafts[0], *(new for old, new in pairwise(drafts) if new is not old)]
        converted = [*(self._to_qiskit(draft) for draft in changed[:-1]), self._on_device(changed[-1])]
        wires = tuple(range(source.num_qubits))
        return [Placed(source, wires, wires), *(draft.placed(source.num_qubits) for draft in converted)]

    def known_state_gates_removed(self, steps: Steps) -> None:
        """Nothing: that pass is not TKET's."""

    def export_prefix(self) -> None:
        """Nothing: saving a circuit reorders its vertices, and later passes would then differ by worker."""

    def import_prefix(self, prefix: Any) -> None:
        """Each worker works out the baseline's routing for itself."""

    def profile(self, stage: Stage, name: str) -> tuple[Cost, Cost]:
        entry_for(self._catalogue, name, stage)
        reference = PROFILE_REFERENCE
        if stage is Stage.AFTER:
            # Routed and rebased with no optimisation, which is what level 0 does.
            reference, changed = replace(reference, after=()), replace(reference, after=(name,))
        elif stage is Stage.BEFORE:
            changed = replace(reference, before=(name,))
        else:
            changed = replace(reference, router=name)
        return self.cost(reference), self.cost(changed)

    @cached_property
    def _bridge(self) -> Bridge:
        return Bridge(self._problem)

    def _moves(self, steps: Steps) -> list[Move[TketDraft]]:
        return [_move(part) for part in _parts(self._catalogue, steps, self._context)]

    def _to_qiskit(self, draft: TketDraft) -> Draft:
        width = self._problem.circuit.num_qubits
        routed = any(qubit.reg_name == "node" for qubit in draft.starts)
        return self._bridge.to_qiskit(draft, (routed and self._problem.device.target.num_qubits) or width)

    def _on_device(self, final: TketDraft) -> Draft:
        self.on_step("")
        draft, device = self._to_qiskit(final), self._problem.device
        if self._problem.circuit.has_control_flow_op() and device.target.build_coupling_map() is not None:
            # pytket saw only markers, so the gates inside the blocks are routed here.
            wires = tuple(qubit.index[0] for qubit in final.circuit.qubits)
            swap = SabreSwap(target_for(device, len(wires), wires), seed=0, trials=4)
            draft = draft.run(FlowControllerLinear([Unroll3qOrMore(), swap]), routed=True)
        return fit(draft, self._context)


def _parts(catalogue: Mapping[str, CatalogueEntry], steps: Steps, context: PassContext) -> Iterator[_Part]:
    before, after = (replace(context, seed=0, stage=stage) for stage in (Stage.BEFORE, Stage.AFTER))
    for name in steps.before:
        yield _Part(name, entry_for(catalogue, name, Stage.BEFORE).build, before)
    router = entry_for(catalogue, steps.router, Stage.ROUTER)
    if router.prepare is not None:
        yield _Part(router.name, router.prepare, before)
    seed = steps.seed if router.seeded else 0
    yield _Part(router.name, router.build, replace(context, seed=seed, stage=Stage.ROUTER))
    for name in steps.after:
        yield _Part(name, entry_for(catalogue, name, Stage.AFTER).build, after)
    yield _Part("", _closing, after)


def _closing(context: PassContext) -> tp.BasePass:
    return to_device(context.device)


@lru_cache(maxsize=256)
def _built(part: _Part) -> tp.BasePass:
    return part.build(part.context)


def _move(part: _Part) -> Move[TketDraft]:
    def apply(draft: TketDraft) -> TketDraft:
        old = draft.circuit
        new, entries, exits = tracked(old, [_built(part)])
        if new.n_gates_of_type(OpType.Barrier) != old.n_gates_of_type(OpType.Barrier):
            raise TranspilerError(f"{part.entry} dropped a barrier")
        starts, ends = tuple(entries[q] for q in draft.starts), tuple(exits[q] for q in draft.ends)
        if (starts, ends, new.n_gates) == (draft.starts, draft.ends, old.n_gates) and new == old:
            return draft
        return TketDraft(new, starts, ends)

    return Move(f"{part.entry} {part.context.stage}", part.context.seed, apply, part.entry)


def _default_starts(problem: Problem) -> Iterator[Steps]:
    """A portfolio: each start wins on some family of circuits, and the cheap ones come first."""
    by_noise = problem.objective == "fidelity"
    known = ("SimplifyInitial", "RemoveDiscarded")
    after = ("Level2Repeated", "AutoSquash", *(("Relocate",) if by_noise else ()))
    for before, router in (
        (("SynthesiseTket",), "LightSabre"),
        ((*known, "Level2Repeated"), "LineRoute"),
        ((*known, "Level2Repeated"), "LightSabre"),
        ((), "Level2"),
        ((*known, "Level2Repeated"), "NoiseRoute" if by_noise else "GraphRoute"),
        ((*known, "GreedyPauliSimpForCount"), "LightSabre"),
        ((*known, "GreedyPauliSimp", "Level2Repeated"), "LightSabre"),
        ((*known, "FullPeepholeOptimise"), "LightSabre"),
    ):
        yield Steps(before, router, problem.seed, after)


def _paper_starts(baseline: Steps) -> Iterator[Steps]:
    for more in (
        ("AutoSquash",),
        ("Level2Optimisation", "AutoSquash"),
        ("RemoveDiscarded", "SimplifyInitial", "Level2Optimisation", "AutoSquash"),
        ("FullPeepholeOptimise", "AutoSquash"),
    ):
        yield replace(baseline, after=(*baseline.after, *more))
