"""What the search needs from a compiler: a catalogue, a baseline and a way to run a recipe."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Protocol

from qiskit import QuantumCircuit

from qutuner.circuits.cost import Cost
from qutuner.circuits.kinds import Kind
from qutuner.circuits.placed import Placed
from qutuner.devices import Device
from qutuner.steps import Steps

PRESETS = ("default", "paper")


class Stage(StrEnum):
    BEFORE = "before"
    ROUTER = "router"
    AFTER = "after"


class Assumption(StrEnum):
    ZERO_INPUT = "zero input"
    MEASURED = "measured"  # So a phase in front of a measurement is never seen, nor is the global one.
    MEASURED_BITS_ONLY = "measured bits only"  # Nothing else is read, so the final state may change.


@dataclass(frozen=True)
class Problem:
    """One circuit to compile. Everything in it can be pickled."""

    circuit: QuantumCircuit
    device: Device
    from_zero: bool
    seed: int
    objective: str = "gates"
    initial_layout: tuple[int, ...] | None = None
    native: Any = None  # The caller's own pytket Circuit, where `circuit` was converted from one.
    measured_bits_only: bool = False  # Never set for a circuit that does not measure.
    rounded: float = 0.0  # What the error budget has already gone on, in a stage of `transpile`.


@dataclass(frozen=True)
class PassContext:
    """What a pass is built from. `seed` is the recipe's, for routers and passes after them."""

    device: Device
    from_zero: bool
    seed: int
    objective: str = "gates"
    initial_layout: tuple[int, ...] | None = None
    stage: Stage = Stage.AFTER
    measured_bits_only: bool = False

    @classmethod
    def of(cls, problem: Problem) -> PassContext:
        settings = problem.device, problem.from_zero, problem.seed, problem.objective, problem.initial_layout
        return cls(*settings, measured_bits_only=problem.measured_bits_only)


@dataclass(frozen=True)
class CatalogueEntry:
    """A pass or a router, with what it needs and what it risks."""

    name: str
    build: Callable[[PassContext], Any]
    stages: frozenset[Stage] = frozenset({Stage.AFTER})
    needs: frozenset[Assumption] = frozenset()
    trusted_for: frozenset[Kind] = frozenset(Kind)
    paper: bool = False
    summary: str = ""
    seeded: bool = True  # False if the seed makes no difference, so that one result serves every seed.
    seconds_per_gate: float = 2e-5  # A rough forecast for each gate of the source, to order a search by.
    quicker: str = ""  # The same pass at a lower effort, which is tried first and forecasts this one.
    prepare: Callable[[PassContext], Any] | None = None  # A router's first part, which needs no seed.


@dataclass(frozen=True)
class Space:
    """The catalogue names that a search may use on one problem, and where it starts without a model."""

    before: tuple[str, ...]
    routers: tuple[str, ...]
    after: tuple[str, ...]
    baseline: Steps
    starts: tuple[Steps, ...]
    free_seed: bool


class Runner(Protocol):
    """Compiles one problem by many recipes, computing shared prefixes once. It lives in a worker."""

    on_step: Callable[[str], None]  # Told each catalogue name as its work starts, and "" for other work.

    def cost(self, steps: Steps) -> Cost:
        """The cost on the device. Raises if a pass does, or if the result does not fit the device."""

    def compile(self, steps: Steps) -> QuantumCircuit:
        """The circuit on the device, with `.layout` set."""

    def original_baseline(self) -> tuple[Cost, str] | None:
        """The cost of the compiler's own result and what is wrong with it. None if the baseline is it."""

    def trace(self, steps: Steps) -> Sequence[Placed]:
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
    catalogue: dict[str, CatalogueEntry]

    def space(self, problem: Problem, preset: str) -> Space: ...

    def runner(self, problem: Problem) -> Runner: ...

    def export(self, steps: Steps, context: PassContext) -> Any:
        """The recipe as the compiler's own object: a `PassManager` or a `SequencePass`."""
