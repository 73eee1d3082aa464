"""What a worker can be asked to do. Each job is plain data, and `run` happens in the worker."""

from __future__ import annotations

import contextlib
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import cloudpickle
from qiskit import QuantumCircuit

from qutuner import verify
from qutuner.circuits.certificate import Certificate
from qutuner.circuits.cost import Cost
from qutuner.circuits.placed import Placed
from qutuner.compilers.interface import Runner, StepGain
from qutuner.objectives import OBJECTIVES
from qutuner.passes.catalogue import hardware_for
from qutuner.passes.entry import PassContext, Stage
from qutuner.problem import Problem
from qutuner.steps import OPENING, Steps
from qutuner.workers.packing import pack, unpack
from qutuner.workers.threads import all_threads


@dataclass(frozen=True)
class Compiled:
    """A finished circuit, still packed: only the winner is worth unpacking."""

    cost: Cost
    steps: Steps  # Those that did something.
    gains: tuple[StepGain, ...]
    packed: bytes
    packing_s: float
    expected_check_s: float | None
    known_state_gates_removed: int | None
    prefix: bytes | None
    phase: float = 0.0  # What the check found to be missing from the global phase.

    def unpack(self) -> QuantumCircuit:
        circuit = unpack(self.packed)
        circuit.global_phase += self.phase
        return circuit


class Evaluated(NamedTuple):
    steps: Steps  # As they ran, with `stop` on each that was cut short.
    cost: Cost | None  # None if it was dropped once routed.
    routed: Cost | None = None


class Screen(NamedTuple):
    """Count a candidate once it is routed, and drop it if it then scores under `bar`."""

    reference: Cost | None = None
    bar: float = 0.0


@dataclass(frozen=True)
class Evaluate:
    steps: Steps
    screen: Screen | None = None
    deadline: float | None = None  # For its anytime steps, on `time.monotonic()`.

    def run(self, problem: Problem, runner: Runner) -> Evaluated:
        steps, routed = self.steps, None
        if self.screen is not None:
            bare = self._run(runner, replace(steps, after=()))
            steps, routed = replace(bare, after=steps.after), runner.cost(bare)
            reference, bar = self.screen
            if reference and OBJECTIVES[problem.objective].merit(routed, reference) < bar:
                return Evaluated(steps, None, routed)
        steps = self._run(runner, steps)
        return Evaluated(steps, runner.cost(steps), routed)

    def _run(self, runner: Runner, steps: Steps) -> Steps:
        return steps if self.deadline is None else runner.run_until(steps, self.deadline)


class Measured(NamedTuple):
    steps: Steps
    cost: Cost
    seconds: dict[str, float]  # Of the steps that were not cached. `OPENING` and "" are the work around them.


@dataclass(frozen=True)
class Measure(Evaluate):
    """For labels. It takes processor time, which other work on the machine does not change."""

    def run(self, problem: Problem, runner: Runner) -> Measured:  # type: ignore[override]
        hardware = hardware_for(PassContext.of(problem), problem.circuit.num_qubits)
        hardware.coupling(), hardware.basis
        marks, tell = [("", time.process_time())], runner.on_step

        def mark(step: str) -> None:
            marks.append((step, time.process_time()))
            tell(step)

        runner.on_step = mark
        try:
            cost = runner.cost(self.steps)
        finally:
            runner.on_step = tell
        seconds: defaultdict[str, float] = defaultdict(float)
        is_routed = self.steps.router not in dict(marks)
        for (step, started), (_, ended) in pairwise([*marks, ("", time.process_time())]):
            is_routed |= step == self.steps.router
            seconds[step or ("" if is_routed else OPENING)] += ended - started
        return Measured(self.steps, cost, {step: round(took_s, 4) for step, took_s in seconds.items()})


@dataclass(frozen=True)
class Compile:
    steps: Steps
    is_first: bool = False  # Among a call's first circuits, so the time of a check is forecast with it.
    threaded: bool = False
    shares_prefix_up_to: int = 0  # Gates. For the baseline: hand its routed circuit to the other workers.

    def run(self, problem: Problem, runner: Runner) -> Compiled:
        with all_threads() if self.threaded else contextlib.nullcontext():
            circuit = runner.compile(self.steps)
        runner.on_step("")
        started = time.thread_time()  # Other jobs may share the core now, but not at the end of the call.
        packed = pack(circuit)
        packing_s = time.thread_time() - started
        shares_prefix = len(circuit.data) < self.shares_prefix_up_to
        cost = runner.cost(self.steps)
        steps, gains = runner.explain(self.steps)
        return Compiled(
            cost=cost,
            steps=steps,
            gains=gains,
            packed=packed,
            packing_s=packing_s,
            expected_check_s=verify.expected_seconds(problem.circuit, circuit) if self.is_first else None,
            known_state_gates_removed=runner.known_state_gates_removed(self.steps),
            prefix=cloudpickle.dumps(runner.export_prefix()) if shares_prefix else None,
        )


@dataclass(frozen=True)
class CountOriginal:
    """The cost of the compiler's own result, and its fault, if the baseline `steps` had to differ from it."""

    steps: Steps

    def run(self, problem: Problem, runner: Runner) -> tuple[Cost, str] | None:
        return runner.original_baseline()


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
            tolerance=problem.tolerance,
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


Job = Evaluate | Compile | CountOriginal | Verify | Profile
