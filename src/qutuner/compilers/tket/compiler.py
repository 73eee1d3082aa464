"""PyTKET as a compiler: level 2 is the baseline, and a recipe is a sequence of pytket's passes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any
from weakref import WeakKeyDictionary

import pytket
from pytket import Circuit
from pytket import passes as tp
from qiskit import QuantumCircuit
from qiskit.passmanager import FlowControllerLinear
from qiskit.transpiler import CouplingMap, Target
from qiskit.transpiler.passes import SabreSwap, Unroll3qOrMore

from qutuner.circuits.certificate import Certificate, certificate_of
from qutuner.circuits.cost import Cost
from qutuner.circuits.placed import Placed
from qutuner.compilers.interface import Space
from qutuner.compilers.prefixes import Move, Prefixes
from qutuner.compilers.qiskit.draft import Draft
from qutuner.compilers.qiskit.finishing import circuit_of, cost_on_device, fit
from qutuner.compilers.qiskit.jumps import minding_jumps
from qutuner.compilers.space import entry_for, space_of
from qutuner.compilers.tket.catalogue import ENTRIES
from qutuner.compilers.tket.circuits import Bridge, TketDraft
from qutuner.compilers.tket.device import on_live_couplers, whole_architecture
from qutuner.compilers.tket.moves import moves_of
from qutuner.compilers.tket.tools import Mapped, mapping_pass, sequence, spare
from qutuner.passes.entry import Catalogue, CatalogueEntry, PassContext, Stage
from qutuner.problem import Problem
from qutuner.steps import Steps

# What a pass or another router is compared with in the pass embedding.
PROFILE_REFERENCE = Steps((), "LightSabre", 0, ("KAKDecomposition",))


class TketCompiler:
    name = "pytket"
    version = pytket.__version__

    def __init__(self) -> None:
        self.catalogue = Catalogue(ENTRIES)

    def space(self, problem: Problem, preset: str) -> Space:
        baseline = _baseline(problem)
        starts = _paper_starts(baseline) if preset == "paper" else _default_starts(problem)
        return space_of(self.catalogue, problem, preset, baseline, starts)

    def runner(self, problem: Problem) -> TketRunner:
        return TketRunner(self.catalogue, problem)

    def export(self, steps: Steps, context: PassContext) -> tp.SequencePass:
        """Apply it to a `CompilationUnit` to learn where the qubits start and end."""
        moves = moves_of(self.catalogue, steps, context)

        def transform(circuit: Circuit) -> Mapped:
            draft = TketDraft(circuit, tuple(circuit.qubits), tuple(circuit.qubits))
            for move in moves:
                draft = move.apply(draft)
            names = [*circuit.qubits, *map(spare, draft.starts[circuit.n_qubits :])]
            starts, ends = (dict(zip(names, wires, strict=True)) for wires in (draft.starts, draft.ends))
            return draft.circuit, starts, ends

        # One pass, because the steps share an allowance for rounding.
        return sequence(mapping_pass(transform, "+".join(steps.names)))


class TketRunner:
    def __init__(self, catalogue: Mapping[str, CatalogueEntry], problem: Problem) -> None:
        self._catalogue = catalogue
        self._problem = problem
        self._context = PassContext.of(problem)
        self.on_step: Callable[[str], None] = lambda name: None
        self._prefixes = Prefixes[TketDraft](lambda name: self.on_step(name))
        self._costs: WeakKeyDictionary[TketDraft, Cost] = WeakKeyDictionary()

    def run_until(self, steps: Steps, deadline: float) -> Steps:
        self.cost(steps)
        return steps

    def cost(self, steps: Steps) -> Cost:
        final = self._prefixes.last(self._bridge.draft, self._moves(steps))
        if final not in self._costs:
            self._costs[final] = cost_on_device(self._on_device(final), self._problem)
        return self._costs[final]

    def compile(self, steps: Steps) -> QuantumCircuit:
        final = self._prefixes.last(self._bridge.draft, self._moves(steps))
        return circuit_of(self._on_device(final), self._problem)

    def original_baseline(self) -> tuple[Cost, str] | None:
        """The cost of level 2's own result, and why that is not the baseline. None if it is."""
        steps, draft = _baseline(self._problem), self._bridge.draft
        drafts = [draft, *self._prefixes.walk(draft, self._moves(steps))]
        if not (reason := drafts[-1].departure):
            return None
        shared = sum(not each.departure for each in drafts) - 1
        rest = moves_of(self._catalogue, steps, self._context, guarded=False)[shared:]
        own = self._on_device(self._prefixes.last(drafts[shared], rest), guarded=False)
        return cost_on_device(own, self._problem), reason

    def trace(self, steps: Steps) -> Certificate:
        source = self._problem.circuit
        drafts = [self._bridge.draft, *self._prefixes.walk(self._bridge.draft, self._moves(steps))]
        changed = [drafts[0], *(new for old, new in pairwise(drafts) if new is not old)]
        converted = [*(self._to_qiskit(draft) for draft in changed[:-1]), self._on_device(changed[-1])]
        wires = tuple(range(source.num_qubits))
        placed = (draft.placed(source.num_qubits) for draft in converted)
        return certificate_of([Placed(source, wires, wires), *placed])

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
        return moves_of(self._catalogue, steps, self._context)

    def _to_qiskit(self, draft: TketDraft) -> Draft:
        width = self._problem.circuit.num_qubits
        routed = any(qubit.reg_name == "node" for qubit in draft.starts)
        return self._bridge.to_qiskit(draft, (routed and self._problem.device.target.num_qubits) or width)

    def _on_device(self, final: TketDraft, guarded: bool = True) -> Draft:
        self.on_step("")
        draft, device = self._to_qiskit(final), self._problem.device
        if self._bridge.holds_blocks and whole_architecture(device) is not None:
            # pytket saw only markers, so the gates inside the blocks are routed here.
            def route(on: CouplingMap | Target) -> Draft:
                passes = [Unroll3qOrMore(), minding_jumps(SabreSwap(on, seed=0, trials=4), draft.dag)]
                return draft.run(FlowControllerLinear(passes), routed=True)

            anywhere = partial(route, device.target)
            draft = on_live_couplers(device, route, anywhere) if guarded else anywhere()
        return fit(draft, self._context)


def _baseline(problem: Problem) -> Steps:
    return Steps((), "Level2", problem.seed, ("Level2Optimisation",))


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
