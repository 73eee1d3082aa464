"""The check of a compiled circuit against its source: its form, its certificate and the whole."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from math import pi, remainder, sqrt

import numpy as np
from qiskit import QuantumCircuit

from qutuner.circuits.certificate import Certificate
from qutuner.circuits.evolutions import has_free_order
from qutuner.circuits.kinds import ends_at_barrier
from qutuner.circuits.placed import Placed
from qutuner.circuits.tolerance import TOLERANCE
from qutuner.verify._native import OutOfBudget
from qutuner.verify.claim import Claim
from qutuner.verify.classical import Unsupported
from qutuner.verify.comparison import Comparison
from qutuner.verify.effort import READING_WORK, Effort
from qutuner.verify.form import content_fault, form_fault
from qutuner.verify.pieces.link import in_claimed_order
from qutuner.verify.program import flattened
from qutuner.verify.reading import Draw, OutOfDomain, Reading
from qutuner.verify.verdict import Check, combined, differed, undecided

PARAMETER_DRAWS = 3
_PARAMETER_RANGES = ((-2 * pi, 2 * pi), (0, 1), (1, 2 * pi))  # The later ones suit arcsin(x) and log(x).
_SECONDS_PER_ENTANGLER = 1.5e-5  # Of the result, over the thirty links of a usual certificate.
_ROUTED_GROWTH = 4


def check(
    source: QuantumCircuit,
    compiled: Placed,
    *,
    from_zero: bool,
    measured_bits_only: bool = False,
    up_to_phase: bool = False,
    tolerance: float = TOLERANCE,
    deadline: float | None = None,
    trace: Callable[[], Certificate] | None = None,
) -> Check:
    """Whether `compiled` does what `source` does, from |0...0> or on every input.

    That is the same to every qubit, or with `measured_bits_only` to the classical bits if any is measured.
    If nothing is measured or reset, the global phase must agree too, unless `up_to_phase`.
    `tolerance` is the largest infidelity that counts as the same.
    `deadline` is on `time.monotonic()`; without one, fixed limits on work apply and no clock is read.
    `trace` gives a certificate. It is not called for a small circuit that can be checked as a whole.
    """
    if fault := form_fault(source, compiled):
        return differed("form", fault)
    claim = Claim(from_zero, measured_bits_only, not up_to_phase, tolerance, ends_at_barrier(source))
    effort = Effort(deadline)
    trace = cache(trace) if trace else None
    checks: list[Check] = []
    try:
        for draw in range(PARAMETER_DRAWS if source.num_parameters else 1):
            answer = _check_drawn(source, compiled, draw, claim, effort, trace)
            if answer.same is None and checks:
                break
            if answer.same is False and answer.method != "form" and not trace and has_free_order(source):
                return undecided("they differ in Qiskit's order of the terms, but the source allows any")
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


def expected_seconds(source: QuantumCircuit, compiled: QuantumCircuit | None = None) -> float:
    """About how long to leave for checking a compiled form of `source`. It only counts instructions.

    One instruction may stand for thousands of gates, so any `compiled` form gives a much better guess.
    """
    entanglers = (
        _ROUTED_GROWTH * source.num_nonlocal_gates() if compiled is None else compiled.num_nonlocal_gates()
    )
    draws = PARAMETER_DRAWS if source.num_parameters else 1
    # The general methods have fixed limits, which they reach at about 16 qubits.
    attempts = min(0.15, 2e-9 * entanglers * 2.0 ** min(source.num_qubits, 30))
    return draws * (0.02 + _SECONDS_PER_ENTANGLER * entanglers + attempts)


def _check_drawn(
    source: QuantumCircuit,
    compiled: Placed,
    draw: int,
    claim: Claim,
    effort: Effort,
    trace: Callable[[], Certificate] | None,
) -> Check:
    for low, high in _PARAMETER_RANGES:
        angles = np.random.default_rng(draw).uniform(low, high, source.num_parameters)
        values = {p.name: float(angle) for p, angle in zip(source.parameters, angles, strict=True)}
        with suppress(OutOfDomain):
            return _check_bound(source, compiled, Draw(values), claim, effort, trace)
    return undecided("found no values of the parameters for which every angle is a real number")


def _check_bound(
    source: QuantumCircuit,
    compiled: Placed,
    draw: Draw,
    claim: Claim,
    effort: Effort,
    trace: Callable[[], Certificate] | None,
) -> Check:
    if trace and has_free_order(source):
        source, trace = in_claimed_order(source, trace(), draw, claim, effort)
    wires = tuple(range(source.num_qubits))
    try:
        first, last = (
            Reading.of_circuit(placed, draw, effort.budget(READING_WORK))
            for placed in (Placed(source, wires, wires), compiled)
        )
    except ValueError as cause:
        raise Unsupported(f"a circuit in which {cause}") from None
    before, after = (flattened(each, effort.budget(READING_WORK), with_gates=False) for each in (first, last))
    bits_only = claim.bits_only and before.measures
    claim = replace(
        claim, bits_only=bits_only, phased=claim.phased and before.is_unitary and after.is_unitary
    )
    if fault := content_fault(before, after, bits_only):
        return differed("form", fault)

    answer = Comparison(source, compiled, first, last, claim, effort).decide(trace)
    shift = remainder(answer.gap.phase, 2 * pi)
    if answer.same and claim.phased and abs(shift) > sqrt(claim.tolerance):
        return replace(answer, same=False, level=None, detail=f"the global phase differs by {shift:.3f}")
    return answer
