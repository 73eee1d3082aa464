"""What a worker can be asked to do. Each job is plain data, and `run` happens in the worker."""

from __future__ import annotations

import contextlib
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import cloudpickle
from qiskit import QuantumCircuit

from qutuner import verify
from qutuner.circuits.cost import Cost, cost_of
from qutuner.circuits.placed import Placed
from qutuner.compilers.interface import Runner
from qutuner.objectives import OBJECTIVES
from qutuner.passes.entry import Stage
from qutuner.problem import Problem
from qutuner.steps import Steps
from qutuner.verify.certificate import Certificate
from qutuner.workers.packing import pack, unpack
from qutuner.workers.threads import all_threads

_LARGEST_SHARED_PREFIX = 50_000  # Gates. Packing more would hold up the baseline for seconds.


@dataclass(frozen=True)
class Compiled:
    """A finished circuit, still packed: only the winner is worth unpacking."""

    cost: Cost
    packed: bytes
    packing_s: float
    expected_check_s: float
    known_state_gates_removed: int | None
    prefix: bytes | None
    original: tuple[Cost, str] | None  # For a baseline that stands in for the compiler's own result.
    phase: float = 0.0  # What the check found to be missing from the global phase.

    def unpack(self) -> QuantumCircuit:
        circuit = unpack(self.packed)
        circuit.global_phase += self.phase
        return circuit


@dataclass(frozen=True)
class Evaluate:
    steps: Steps

    def run(self, problem: Problem, runner: Runner) -> Any:
        return runner.cost(self.steps)


@dataclass(frozen=True)
class Screen(Evaluate):
    """Gives the cost once routed, and the final cost unless the first scores under `bar`."""

    reference: Cost | None = None
    bar: float = -math.inf

    def run(self, problem: Problem, runner: Runner) -> tuple[Cost, Cost | None]:
        routed = runner.cost(replace(self.steps, after=()))
        if self.reference and OBJECTIVES[problem.objective].score(routed, self.reference) < self.bar:
            return routed, None
        return routed, runner.cost(self.steps)


@dataclass(frozen=True)
class Compile:
    steps: Steps
    is_baseline: bool = False
    threaded: bool = False

    def run(self, problem: Problem, runner: Runner) -> Compiled:
        with all_threads() if self.threaded else contextlib.nullcontext():
            circuit = runner.compile(self.steps)
        started = time.monotonic()
        packed = pack(circuit)
        packing_s = time.monotonic() - started
        shares_prefix = self.is_baseline and len(circuit.data) <= _LARGEST_SHARED_PREFIX
        return Compiled(
            cost=cost_of(circuit, problem.device.target),
            packed=packed,
            packing_s=packing_s,
            expected_check_s=verify.expected_seconds(problem.circuit),
            known_state_gates_removed=runner.known_state_gates_removed(self.steps),
            prefix=cloudpickle.dumps(runner.export_prefix()) if shares_prefix else None,
            original=runner.original_baseline() if self.is_baseline else None,
        )


@dataclass(frozen=True)
class Verify:
    """Check the very bytes that would be returned."""

    steps: Steps
    compiled: Compiled
    deadline: float | None = None

    def run(self, problem: Problem, runner: Runner) -> Checked:
        trace = partial(runner.trace, self.steps)
        return check_result(problem, self.compiled.unpack(), trace, self.deadline)


class Checked(NamedTuple):
    check: verify.Check
    phase: float = 0.0  # The check is of the result with this added to its global phase.


def check_result(
    problem: Problem,
    compiled: QuantumCircuit,
    trace: Callable[[], Certificate],
    deadline: float | None = None,
) -> Checked:
    """A provider's equivalence rules may ignore the global phase. Then it is put right, and checked again."""

    def check(circuit: QuantumCircuit) -> verify.Check:
        return verify.check(
            problem.circuit,
            Placed.of(circuit),
            from_zero=problem.from_zero,
            measured_bits_only=problem.measured_bits_only,
            deadline=deadline,
            trace=trace,
        )

    first = check(compiled)
    if first.same is not False or not first.gap.phase:
        return Checked(first)
    shifted = compiled.copy()
    shifted.global_phase -= first.gap.phase
    second = check(shifted)
    return Checked(second, -first.gap.phase) if second.same else Checked(first)


@dataclass(frozen=True)
class Profile:
    stage: Stage
    name: str

    def run(self, problem: Problem, runner: Runner) -> tuple[Cost, Cost]:
        return runner.profile(self.stage, self.name)


Job = Evaluate | Compile | Verify | Profile
