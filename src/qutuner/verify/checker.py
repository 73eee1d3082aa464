"""The check of a compiled circuit against its source: form first, then the whole, then step by step."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import pairwise
from math import pi, remainder

import numpy as np
from qiskit import QuantumCircuit

from qutuner.circuits.placed import Placed
from qutuner.circuits.tolerance import ROUNDING_BUDGET
from qutuner.verify._native import OutOfBudget
from qutuner.verify.barriers import kicked
from qutuner.verify.claim import Claim
from qutuner.verify.classical import Unsupported
from qutuner.verify.effort import READING_WORK, Effort
from qutuner.verify.form import content_fault, form_fault
from qutuner.verify.methods import QUICK, SLOW, compare
from qutuner.verify.program import OutOfDomain, Program, program_of
from qutuner.verify.verdict import Check, chained, combined, differed, undecided

PARAMETER_DRAWS = 3
_PARAMETER_RANGES = ((-2 * pi, 2 * pi), (0, 1), (1, 2 * pi))  # The later ones suit arcsin(x) and log(x).


def check(
    source: QuantumCircuit,
    compiled: Placed,
    *,
    from_zero: bool,
    measured_bits_only: bool = False,
    up_to_phase: bool = False,
    deadline: float | None = None,
    trace: Callable[[], Sequence[Placed]] | None = None,
) -> Check:
    """Whether `compiled` does what `source` does, from |0...0> or on every input.

    That is the same to every qubit, or with `measured_bits_only` to the classical bits if any is measured.
    If nothing is measured or reset, the global phase must agree too, unless `up_to_phase`.
    `deadline` is on `time.monotonic()`; without one, fixed limits on work apply and no clock is read.
    `trace` gives the source and the circuit after each step. It is called only if the whole is too hard.
    """
    if fault := form_fault(source, compiled):
        return differed("form", fault)
    effort, claim = Effort(deadline), Claim(from_zero, measured_bits_only, not up_to_phase)
    trace = cache(trace) if trace else None
    checks: list[Check] = []
    try:
        for draw in range(PARAMETER_DRAWS if source.num_parameters else 1):
            answer = _check_drawn(source, compiled, draw, claim, effort, trace)
            if answer.same is None and checks:
                break
            if not answer.same or not source.num_parameters:
                return answer
            checks.append(answer)
    except OutOfBudget:
        if not checks:
            return undecided("the circuit is too long to read in the time left")
    except Unsupported as cause:
        return undecided(f"cannot check {cause}")
    return combined(
        checks, f"agree on {len(checks)} of {PARAMETER_DRAWS} draws of the parameters", exact=False
    )


def expected_seconds(source: QuantumCircuit) -> float:
    """About how long to leave for checking a compiled form of `source`. It only counts instructions."""
    gates = sum(5 ** min(len(step.qubits) - 1, 3) for step in source.data if step.name != "barrier")
    draws = PARAMETER_DRAWS if source.num_parameters else 1
    # Past about 16 qubits the cost is that of the attempts at cancelling, which have fixed limits.
    attempts = min(0.2, 2e-9 * gates * 2.0 ** min(source.num_qubits, 30))
    return draws * (0.02 + 2e-5 * gates + attempts)


def _check_drawn(
    source: QuantumCircuit,
    compiled: Placed,
    draw: int,
    claim: Claim,
    effort: Effort,
    trace: Callable[[], Sequence[Placed]] | None,
) -> Check:
    for low, high in _PARAMETER_RANGES:
        angles = np.random.default_rng(draw).uniform(low, high, source.num_parameters)
        values = {p.name: float(angle) for p, angle in zip(source.parameters, angles, strict=True)}
        with suppress(OutOfDomain):
            return _check_bound(source, compiled, values, claim, effort, trace)
    return undecided("found no values of the parameters for which every angle is a real number")


def _check_bound(
    source: QuantumCircuit,
    compiled: Placed,
    values: dict[str, float],
    claim: Claim,
    effort: Effort,
    trace: Callable[[], Sequence[Placed]] | None,
) -> Check:
    def read(placed: Placed) -> Program:
        return program_of(placed, values, effort.budget(READING_WORK))

    wires = tuple(range(source.num_qubits))
    first, last = read(Placed(source, wires, wires)), read(compiled)
    bits_only = claim.bits_only and first.measures
    claim = replace(claim, bits_only=bits_only, phased=claim.phased and first.is_unitary and last.is_unitary)
    if fault := content_fault(first, last, bits_only):
        return differed("form", fault)

    def between() -> list[Program]:
        return (
            [read(placed) for placed in trace()[1:] if placed.circuit is not compiled.circuit]
            if trace
            else []
        )

    answer = _whole_or_by_steps(first, last, between, claim, effort)
    shift = remainder(answer.gap.phase, 2 * pi)
    if answer.same and claim.phased and abs(shift) > ROUNDING_BUDGET:
        return replace(answer, same=False, level=None, detail=f"the global phase differs by {shift:.3f}")
    return answer


def _whole_or_by_steps(
    first: Program, last: Program, between: Callable[[], list[Program]], claim: Claim, effort: Effort
) -> Check:
    whole = kicked(first, last)
    answer = compare(*whole, claim, effort, QUICK)
    if answer.same is not None:
        return answer
    by_steps = None if effort.expired else _step_by_step([first, *between(), last], claim, effort)
    if by_steps is not None and by_steps.same:
        return by_steps
    # A later step may undo a difference, but only a check of the whole can show that it did.
    answer = compare(*whole, claim, effort, SLOW)
    return by_steps if by_steps is not None and answer.same is None else answer


def _step_by_step(chain: list[Program], claim: Claim, effort: Effort) -> Check | None:
    """That all steps agree, or that one differs. None if a step is undecided first."""
    if (
        len(chain) < 3
        or len({(program.measures, claim.phased and program.is_unitary) for program in chain}) > 1
    ):
        return None
    checks: list[Check] = []
    may_dwell = True  # One step may take the slow methods, which bounds the cost of getting nowhere.
    for before, after in pairwise(chain):
        pair = kicked(before, after)
        answer = compare(*pair, claim, effort, QUICK)
        if answer.same is None and may_dwell:
            answer, may_dwell = compare(*pair, claim, effort, SLOW), False
        if answer.same is None:
            return None
        if not answer.same:
            return differed(answer.method, f"step {len(checks) + 1} differs: {answer.detail}")
        checks.append(answer)
    return chained(checks, f"each of {len(checks)} steps agrees with the one before")
