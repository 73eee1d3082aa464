"""What a call gives back, and what it says while it runs."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

from qiskit import QuantumCircuit

from qutuner.circuits.cost import Cost
from qutuner.circuits.kinds import measures
from qutuner.circuits.placed import Placed
from qutuner.circuits.read import Source
from qutuner.compilers.interface import Compiler
from qutuner.errors import InputError
from qutuner.models.manifest import Manifest
from qutuner.problem import Problem
from qutuner.recipe import Recipe, in_callers_form
from qutuner.search.winner import Outcome
from qutuner.verify import Verification


@dataclass(frozen=True)
class Progress:
    """`budget_s` is None for a search that is limited by evaluations alone."""

    elapsed_s: float
    budget_s: float | None
    evaluations: int
    best_score: float


def ticker(on_progress: object, budget_s: float | None) -> Callable[[float, int, float], None] | None:
    """The caller's callback, in the form that the search calls."""
    if on_progress is None:
        return None
    if not callable(on_progress):
        raise InputError(f"on_progress must be a function that takes a Progress, not {on_progress!r}.")
    return lambda elapsed_s, evaluations, score: on_progress(
        Progress(elapsed_s, budget_s, evaluations, score)
    )


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    """`circuit` is a pytket `Circuit` if one was given. `compiled` is always Qiskit's form, with a layout."""

    circuit: Any = field(repr=False)
    compiled: QuantumCircuit = field(repr=False)
    score: float
    cost: Cost
    baseline_cost: Cost
    baseline_stand_in: str | None = field(repr=False)
    recipe: Recipe
    verification: Verification
    verification_method: str
    evaluations: int
    seconds: float
    device: str
    compiler_version: str = field(repr=False)
    bundle_name: str = field(repr=False)
    bundle_version: str = field(repr=False)
    history: tuple[tuple[float, float], ...] = field(repr=False)
    known_state_gates_removed: int | None = field(repr=False)
    killed: tuple[str, ...]
    interrupted: bool
    warnings: tuple[str, ...]

    def report(self) -> dict[str, Any]:
        """Everything but the circuit, ready for JSON."""
        placed = Placed.of(self.compiled)
        return {
            "score": self.score,
            "objective": self.recipe.objective,
            "compiler": self.recipe.compiler,
            "compiler_version": self.compiler_version,
            "preset": self.recipe.preset,
            "device": self.device,
            "cost": asdict(self.cost),
            "baseline_cost": asdict(self.baseline_cost),
            "baseline_stand_in": self.baseline_stand_in,
            "recipe": self.recipe.to_dict(),
            "verification": str(self.verification),
            "verification_method": self.verification_method,
            "qubits_initially_zero": self.recipe.qubits_initially_zero,
            "measured_bits_only": self.recipe.measured_bits_only,
            "known_state_gates_removed": self.known_state_gates_removed,
            "initial_layout": list(placed.starts),
            "final_layout": list(placed.ends),
            "evaluations": self.evaluations,
            "seconds": self.seconds,
            "history": [list(point) for point in self.history],
            "bundle": {"name": self.bundle_name, "version": self.bundle_version},
            "killed": list(self.killed),
            "interrupted": self.interrupted,
            "warnings": list(self.warnings),
        }


def result_of(
    outcome: Outcome,
    source: Source,
    problem: Problem,
    compiler: Compiler,
    preset: str,
    bundle: Manifest,
    started: float,
) -> Result:
    winner, reference = outcome.winner, outcome.trials.reference
    assert reference is not None
    compiled = winner.compiled.unpack()
    recipe = Recipe(
        compiler=compiler.name,
        preset=preset,
        objective=problem.objective,
        qubits_initially_zero=problem.from_zero,
        steps=winner.trial.steps,
        seed=problem.seed,
        # Qubits that a file names belong to that file, and not to every circuit that the recipe is for.
        initial_layout=None if problem.initial_layout == source.layout else problem.initial_layout,
        unmeasured_from_zero=problem.from_zero and not measures(problem.circuit),
        measured_bits_only=problem.measured_bits_only,
    )
    interruption = ("interrupted, so this is the best result so far",) * outcome.interrupted
    return Result(
        circuit=in_callers_form(compiled, source),
        compiled=compiled,
        score=winner.trial.score,
        cost=winner.trial.cost,
        baseline_cost=reference,
        baseline_stand_in=outcome.stand_in,
        recipe=recipe,
        verification=winner.level,
        verification_method=winner.method,
        evaluations=len(outcome.tried),
        device=problem.device.name,
        compiler_version=compiler.version,
        bundle_name=bundle.name,
        bundle_version=bundle.version,
        history=tuple(outcome.trials.history(winner.trial)),
        known_state_gates_removed=winner.compiled.known_state_gates_removed,
        killed=outcome.killed,
        interrupted=outcome.interrupted,
        warnings=(*source.warnings, *winner.warnings, *interruption),
        seconds=time.monotonic() - started,
    )
