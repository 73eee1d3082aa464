"""A pass as data: how to build it, what it needs and what it risks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import partial
from typing import Any

from qiskit import QuantumCircuit

from qutuner.circuits.kinds import Kind, ends_at_barrier
from qutuner.circuits.tolerance import TOLERANCE
from qutuner.devices import Device
from qutuner.problem import Problem
from qutuner.steps import EFFORT, name_of, parameters_of


class Stage(StrEnum):
    BEFORE = "before"
    ROUTER = "router"
    AFTER = "after"


class Assumption(StrEnum):
    ZERO_INPUT = "zero input"
    MEASURED = "measured"  # So a phase in front of a measurement is never seen, nor is the global one.
    MEASURED_BITS_ONLY = "measured bits only"  # Nothing else is read, so the final state may change.
    TOLERANCE = "allowed a tolerance"  # Above the usual one.
    FREE_ORDER = "an evolution with preserve_order=False"
    ANY_ANGLE = "on a device that turns by any angle"
    DEPTH = "tuned for depth"
    PARAMETERS = "free parameters"
    EVOLUTION = "a Pauli evolution"


# Without these a step is still right, and only has nothing to do.
IDLE_WITHOUT = frozenset({Assumption.PARAMETERS, Assumption.EVOLUTION})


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
    tolerance: float = TOLERANCE
    # Of the source, since passes add wires and remove gates.
    qubits: int = 0
    ends_at_barrier: bool = False

    @classmethod
    def of(cls, problem: Problem) -> PassContext:
        settings = problem.device, problem.from_zero, problem.seed, problem.objective, problem.initial_layout
        context = cls(*settings, measured_bits_only=problem.measured_bits_only, tolerance=problem.tolerance)
        return context.about(problem.circuit)

    def about(self, source: QuantumCircuit) -> PassContext:
        return replace(self, qubits=source.num_qubits, ends_at_barrier=ends_at_barrier(source))


@dataclass(frozen=True)
class Setting:
    """A whole-number parameter of a step. A search draws it from `choices`."""

    default: int
    least: int
    most: int
    choices: tuple[int, ...] = ()


@dataclass(frozen=True)
class CatalogueEntry:
    """A pass or a router, with what it needs and what it risks."""

    name: str
    build: Callable[..., Any]  # Takes a `PassContext`, and each parameter by its name.
    stages: frozenset[Stage] = frozenset({Stage.AFTER})
    needs: frozenset[Assumption] = frozenset()
    trusted_for: frozenset[Kind] = frozenset(Kind)
    paper: bool = False
    summary: str = ""
    seeded: bool = True  # False if the seed makes no difference, so that one result serves every seed.
    seconds_per_gate: float = 2e-5  # A rough forecast for each gate of the source, to order a search by.
    prepare: Callable[[PassContext], Any] | None = None  # A router's first part, which needs no seed.
    parameters: Mapping[str, Setting] = field(default_factory=dict, hash=False)
    is_native: bool = False  # It builds a kernel, and not one of its compiler's passes.
    runs_once: bool = False  # It spends an allowance, so no recipe may have it twice.
    takes_source: bool = False  # A router that reads the source itself, so that no step runs before it.
    # Set for a structural step alone: a quick look at whether a circuit may hold what it rebuilds.
    suits: Callable[[QuantumCircuit], bool] | None = None

    @property
    def is_structural(self) -> bool:
        """It runs ahead of every other step, wherever a recipe lists it."""
        return self.suits is not None

    @property
    def effort_s(self) -> float:
        """What an anytime step spends beyond its time for each gate, on a nominal machine."""
        return self.parameters[EFFORT].default / 1000 if EFFORT in self.parameters else 0.0


class Catalogue(dict[str, CatalogueEntry]):
    """Entries by name. Looking up a step such as `Beam(effort=400)` gives its entry with those defaults."""

    def __init__(self, entries: Iterable[CatalogueEntry]) -> None:
        super().__init__((entry.name, _with_values(entry, entry.name)) for entry in entries)

    def __missing__(self, step: str) -> CatalogueEntry:
        if name_of(step) not in self:
            raise KeyError(step)
        return _with_values(self[name_of(step)], step)


def _with_values(entry: CatalogueEntry, step: str) -> CatalogueEntry:
    if not entry.parameters:
        return entry
    values = {key: setting.default for key, setting in entry.parameters.items()} | parameters_of(step)
    parameters = {key: replace(setting, default=values[key]) for key, setting in entry.parameters.items()}
    return replace(entry, name=step, build=partial(entry.build, **values), parameters=parameters)
