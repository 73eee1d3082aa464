"""What a call gives back, and what it says while it runs."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, NamedTuple

from qiskit import QuantumCircuit
from qiskit.transpiler import Target

from qutuner.circuits.cost import Cost
from qutuner.circuits.kinds import measures
from qutuner.circuits.placed import Placed
from qutuner.circuits.read import Source
from qutuner.compilers.handover import for_caller
from qutuner.compilers.interface import Compiler, StepGain
from qutuner.errors import InputError
from qutuner.explain.page import page
from qutuner.explain.text import one_line
from qutuner.models.manifest import Manifest
from qutuner.problem import Problem
from qutuner.recipe import Recipe, in_callers_form
from qutuner.search.winner import Outcome
from qutuner.verify import Verification
from qutuner.workers.jobs import Compiled

_WORTHWHILE_GAIN = 0.005
_FEW_EVALUATIONS = 8  # Too few to have tried every way to start.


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


class _Baseline(NamedTuple):
    """Still packed, since few callers look at it."""

    compiled: Compiled
    problem: Problem
    source: Source


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """`circuit` is a pytket `Circuit` if one was given. `compiled` is always Qiskit's form."""

    circuit: Any
    compiled: QuantumCircuit
    score: float
    cost: Cost
    baseline_cost: Cost
    baseline_stand_in: str | None
    recipe: Recipe
    verification: Verification
    verification_method: str
    evaluations: int
    seconds: float
    device: str
    compiler_version: str
    bundle_name: str
    bundle_version: str
    history: tuple[tuple[float, float], ...]
    known_state_gates_removed: int | None
    killed: tuple[str, ...]
    interrupted: bool
    warnings: tuple[str, ...]
    target: Target | None
    step_gains: tuple[StepGain, ...]
    late_gain: float
    more_time_may_help: bool
    _baseline: _Baseline | None

    @cached_property
    def baseline_compiled(self) -> QuantumCircuit | None:
        """The baseline, or what `baseline_stand_in` says took its place. It has not been checked."""
        baseline = self._baseline
        return None if baseline is None else for_caller(baseline.compiled.unpack(), baseline.problem)

    @cached_property
    def baseline_circuit(self) -> Any:
        """The same, in the form of `circuit`."""
        return (
            None if self._baseline is None else in_callers_form(self.baseline_compiled, self._baseline.source)
        )

    def __repr__(self) -> str:
        return one_line(self.report())

    def _repr_html_(self) -> str:
        return page(self.report(), self.compiled, self.target)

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
            "tolerance": self.recipe.tolerance,
            "qubits": None if self.recipe.qubits is None else list(self.recipe.qubits),
            "known_state_gates_removed": self.known_state_gates_removed,
            "initial_layout": list(placed.starts),
            "final_layout": list(placed.ends),
            "evaluations": self.evaluations,
            "seconds": self.seconds,
            "history": [list(point) for point in self.history],
            "step_gains": [asdict(gain) for gain in self.step_gains],
            "late_gain": self.late_gain,
            "more_time_may_help": self.more_time_may_help,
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
    compiled, device, region = (
        for_caller(winner.compiled.unpack(), problem),
        problem.device,
        problem.device.region,
    )
    recipe = Recipe(
        compiler=compiler.name,
        preset=preset,
        objective=problem.objective,
        qubits_initially_zero=problem.from_zero,
        steps=winner.compiled.steps,
        seed=problem.seed,
        initial_layout=_chosen_layout(source, problem),
        unmeasured_from_zero=problem.from_zero and not measures(problem.circuit),
        measured_bits_only=problem.measured_bits_only,
        tolerance=problem.tolerance,
        qubits=region.qubits if region else None,
        has_device=not device.is_logical,
    )
    history = tuple(outcome.trials.history(winner.trial))
    late_gain = _late_gain(history, outcome.seconds)
    was_gaining = late_gain >= _WORTHWHILE_GAIN or len(outcome.tried) < _FEW_EVALUATIONS
    interruption = ("interrupted, so this is the best result so far",) * outcome.interrupted
    return Result(
        circuit=in_callers_form(compiled, source),
        compiled=compiled,
        score=outcome.trials.reported_score(winner.trial),
        cost=winner.trial.cost,
        baseline_cost=reference,
        baseline_stand_in=outcome.stand_in,
        recipe=recipe,
        verification=winner.level,
        verification_method=winner.method,
        evaluations=len(outcome.tried),
        device=region.whole_name if region else device.name,
        target=None if device.is_logical else region.whole if region else device.target,
        compiler_version=compiler.version,
        bundle_name=bundle.name,
        bundle_version=bundle.version,
        history=history,
        step_gains=winner.compiled.gains,
        late_gain=late_gain,
        more_time_may_help=outcome.was_limited and was_gaining,
        _baseline=None if outcome.floor is None else _Baseline(outcome.floor, problem, source),
        known_state_gates_removed=winner.compiled.known_state_gates_removed,
        killed=outcome.killed,
        interrupted=outcome.interrupted,
        warnings=(*source.warnings, *winner.warnings, *interruption),
        seconds=time.monotonic() - started,
    )


def _chosen_layout(source: Source, problem: Problem) -> tuple[int, ...] | None:
    """Qubits that a file names belong to that file, and not to every circuit that the recipe is for."""
    layout, region = problem.initial_layout, problem.device.region
    if layout and region:
        layout = tuple(region.qubits[wire] for wire in layout)
    return None if problem.device.is_logical or layout == source.layout else layout


def _late_gain(history: Sequence[tuple[float, float]], seconds: float) -> float:
    early = max((score for found_s, score in history if found_s <= seconds / 2), default=0.0)
    return max(history[-1][1] - early, 0.0) if history else 0.0
