"""What the search needs from a compiler: a catalogue, a baseline and a way to run a recipe."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from qiskit import QuantumCircuit

from qutuner.circuits.certificate import Certificate
from qutuner.circuits.cost import Cost
from qutuner.passes.entry import Catalogue, PassContext, Stage
from qutuner.problem import Problem
from qutuner.steps import Steps

PRESETS = ("default", "paper")


@dataclass(frozen=True)
class Space:
    """The catalogue names that a search may use on one problem."""

    before: tuple[str, ...]
    routers: tuple[str, ...]
    after: tuple[str, ...]
    baseline: Steps
    starts: tuple[Steps, ...]  # Only the paper preset has any.
    free_seed: bool
    quickest: Steps | None = None  # Gives a first valid circuit in a fraction of the baseline's time.
    stand_in: Steps | None = None  # The baseline with its open-ended searches cut short.
    limits_t_gates: bool = False  # To the baseline's number.
    needs_dead_coupler: bool = False  # As is plain before the baseline has shown it.


@dataclass(frozen=True)
class StepGain:
    """What one step did. Until the circuit is routed, two-qubit gates are counted as CX gates.

    A count is None where it would be slow to find. The last step has a `cost`, and so does each of our own
    that leaves a short circuit in the device's gates.
    """

    step: str
    stage: Stage
    two_qubit_before: int | None
    two_qubit_after: int | None
    cost: Cost | None


class Runner(Protocol):
    """Compiles one problem by many recipes, computing shared prefixes once. It lives in a worker."""

    on_step: Callable[[str], None]  # Told each catalogue name as its work starts, and "" for other work.

    def run_until(self, steps: Steps, deadline: float) -> Steps:
        """Compile, with anytime steps cut short so as to end by `deadline`, on `time.monotonic()`.

        Gives the recipe as it ran: each step that was cut has `stop`, and replays to the same circuit.
        """

    def cost(self, steps: Steps) -> Cost:
        """The cost on the device. Raises if a pass does, or if the result does not fit the device."""

    def compile(self, steps: Steps) -> QuantumCircuit:
        """The circuit on the device, with `.layout` set."""

    def explain(self, steps: Steps) -> tuple[Steps, tuple[StepGain, ...]]:
        """For a recipe that has just run: the same without the steps that did nothing, and what each did."""

    def original_baseline(self) -> tuple[Cost, str] | None:
        """The cost of the compiler's own result and what is wrong with it. None if the baseline is it."""

    def trace(self, steps: Steps) -> Certificate:
        """The source, then the circuit after each step that changed it, for checking step by step."""

    def known_state_gates_removed(self, steps: Steps) -> int | None:
        """The CX gates that `PropagateKnownStates` saves before routing. None if the recipe lacks it."""

    def export_prefix(self) -> Any:
        """What the baseline computed up to its optimisation stage, to spare other workers that work."""

    def import_prefix(self, prefix: Any) -> None: ...

    def profile(self, stage: Stage, name: str) -> tuple[Cost, Cost]:
        """Costs without and with one pass or router, from which the pass embedding is made."""


class Compiler(Protocol):
    name: str
    version: str
    catalogue: Catalogue

    def space(self, problem: Problem, preset: str) -> Space: ...

    def runner(self, problem: Problem) -> Runner: ...

    def export(self, steps: Steps, context: PassContext) -> Any:
        """The recipe as the compiler's own object: a `PassManager` or a `SequencePass`."""
