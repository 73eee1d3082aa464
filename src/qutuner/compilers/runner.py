"""What the runners of both compilers share: a recipe is a list of moves from the source."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from weakref import WeakKeyDictionary

from qiskit import QuantumCircuit

from qutuner.circuits.certificate import Certificate
from qutuner.circuits.cost import Cost
from qutuner.compilers.deadlines import run_until
from qutuner.compilers.explaining import gains_of, without_idle_steps
from qutuner.compilers.interface import StepGain
from qutuner.compilers.own_moves import known_state_gates_removed
from qutuner.compilers.parameters import spelled_out
from qutuner.compilers.prefixes import Move, Prefixes
from qutuner.compilers.qiskit.draft import Given
from qutuner.compilers.qiskit.finishing import circuit_of, cost_on_device
from qutuner.compilers.space import entry_for
from qutuner.compilers.states import State, certificate_of
from qutuner.passes.entry import CatalogueEntry, PassContext, Stage
from qutuner.problem import Problem
from qutuner.steps import Steps


class RecipeRunner(ABC):
    """`Runner` documents the public methods."""

    profile_reference: Steps  # What a pass or another router is compared with in the pass embedding.

    def __init__(self, catalogue: Mapping[str, CatalogueEntry], problem: Problem) -> None:
        self._catalogue = catalogue
        self._problem = problem
        self._context = PassContext.of(problem)
        self.on_step: Callable[[str], None] = lambda name: None
        self._prefixes = Prefixes[State](lambda name: self.on_step(name))
        self._costs: WeakKeyDictionary[State, Cost] = WeakKeyDictionary()

    def run_until(self, steps: Steps, deadline: float) -> Steps:
        start, moves = self._start(steps)
        gates = len(self._problem.circuit.data)
        return run_until(self._prefixes, start, moves, steps, self._catalogue, gates, deadline)

    def cost(self, steps: Steps) -> Cost:
        return self._cost(self._prefixes.last(*self._start(steps)))

    def compile(self, steps: Steps) -> QuantumCircuit:
        return circuit_of(self._prefixes.last(*self._start(steps)), self._problem)

    def explain(self, steps: Steps) -> tuple[Steps, tuple[StepGain, ...]]:
        def path(recipe: Steps) -> tuple[State, list[Move[State]], list[State]]:
            # `_start` may route, so it is not asked about other passes before routing.
            start, moves = (
                self._start(recipe) if recipe.before == given else (self._source, self._moves(recipe))
            )
            return start, moves, self._prefixes.known(start, moves)

        cost, given = self.cost(steps), steps.before
        steps = without_idle_steps(steps, path)
        gains = gains_of(steps, path, cost)
        return steps, tuple(replace(gain, step=spelled_out(self._catalogue, gain.step)) for gain in gains)

    def trace(self, steps: Steps) -> Certificate:
        states = list(self._prefixes.walk(self._source, self._moves(steps)))
        return certificate_of(self._problem.circuit, states)

    def known_state_gates_removed(self, steps: Steps) -> int | None:
        return known_state_gates_removed(self._prefixes, self._source, self._moves(steps), self._context)

    def profile(self, stage: Stage, name: str) -> tuple[Cost, Cost]:
        entry = entry_for(self._catalogue, name, stage)
        if stage is Stage.AFTER:
            return self._profile_after(entry)
        reference = self.profile_reference
        changed = (
            replace(reference, before=(name,)) if stage is Stage.BEFORE else replace(reference, router=name)
        )
        return self.cost(reference), self.cost(changed)

    def _profile_after(self, entry: CatalogueEntry) -> tuple[Cost, Cost]:
        bare = replace(self.profile_reference, after=())
        return self.cost(bare), self.cost(replace(bare, after=(entry.name,)))

    @abstractmethod
    def _moves(self, steps: Steps) -> list[Move[State]]:
        """From the source to a circuit that fits the device."""

    def _start(self, steps: Steps) -> tuple[State, list[Move[State]]]:
        """A state on the recipe's way, and the moves from it."""
        return self._source, self._moves(steps)

    @cached_property
    def _source(self) -> State:
        return Given.of(self._problem.circuit, self._problem.rounded)

    def _cost(self, state: State) -> Cost:
        if state not in self._costs:
            self.on_step("")
            self._costs[state] = cost_on_device(state, self._problem)
        return self._costs[state]
