"""The check of a compiled circuit against its source: its form, its certificate and the whole."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from math import pi, remainder

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Clbit

from qutuner.circuits.placed import Placed
from qutuner.circuits.tolerance import ROUNDING_BUDGET
from qutuner.verify._native import OutOfBudget
from qutuner.verify.certificate import Certificate, Snapshot
from qutuner.verify.claim import Claim
from qutuner.verify.classical import Unsupported
from qutuner.verify.effort import READING_WORK, Effort
from qutuner.verify.form import content_fault, form_fault
from qutuner.verify.links import compare_readings, replay_link
from qutuner.verify.methods import QUICK, SLOW
from qutuner.verify.program import flattened
from qutuner.verify.reading import Draw, OutOfDomain, Reading
from qutuner.verify.verdict import REPLAY, Check, chained, combined, differed, undecided

PARAMETER_DRAWS = 3
_PARAMETER_RANGES = ((-2 * pi, 2 * pi), (0, 1), (1, 2 * pi))  # The later ones suit arcsin(x) and log(x).
# Up to these, checking the whole costs less than building a certificate.
_SMALL_QUBITS, _SMALL_GATES = 10, 10_000
_SECONDS_PER_ENTANGLER = 1.5e-5  # Of the result, over the thirty links of a usual certificate.
_ROUTED_GROWTH = 4


def check(
    source: QuantumCircuit,
    compiled: Placed,
    *,
    from_zero: bool,
    measured_bits_only: bool = False,
    up_to_phase: bool = False,
    deadline: float | None = None,
    trace: Callable[[], Certificate] | None = None,
) -> Check:
    """Whether `compiled` does what `source` does, from |0...0> or on every input.

    That is the same to every qubit, or with `measured_bits_only` to the classical bits if any is measured.
    If nothing is measured or reset, the global phase must agree too, unless `up_to_phase`.
    `deadline` is on `time.monotonic()`; without one, fixed limits on work apply and no clock is read.
    `trace` gives a certificate. It is not called for a small circuit that can be checked as a whole.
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
    claim = Claim(claim.from_zero, bits_only, claim.phased and before.is_unitary and after.is_unitary)
    if fault := content_fault(before, after, bits_only):
        return differed("form", fault)

    answer = _Comparison(source, first, last, claim, effort).decide(trace)
    shift = remainder(answer.gap.phase, 2 * pi)
    if answer.same and claim.phased and abs(shift) > ROUNDING_BUDGET:
        return replace(answer, same=False, level=None, detail=f"the global phase differs by {shift:.3f}")
    return answer


class _Comparison:
    """The whole and the certificate, in the order that is likely to decide soonest."""

    def __init__(
        self, source: QuantumCircuit, first: Reading, last: Reading, claim: Claim, effort: Effort
    ) -> None:
        self._source, self._first, self._last = source, first, last
        self._claim, self._effort = claim, effort
        self._whole = cache(lambda: compare_readings(first, last, claim, effort, QUICK))
        # One link may take the slow methods, which bounds the cost of getting nowhere.
        self._may_dwell = True

    def decide(self, trace: Callable[[], Certificate] | None) -> Check:
        is_small = self._source.num_qubits <= _SMALL_QUBITS and len(self._last.listing) <= _SMALL_GATES
        if is_small and self._whole().same is not None:
            return self._whole()
        by_links = self._by_links(trace()) if trace and not self._effort.expired else None
        if by_links is not None and by_links.same:
            return by_links
        # A later link may undo a difference, but only a check of the whole can show that it did.
        try:
            answer = self._whole()
            if answer.same is None and (by_links is None or by_links.method != REPLAY):
                answer = compare_readings(self._first, self._last, self._claim, self._effort, SLOW)
        except OutOfBudget:
            if by_links is None:
                raise
            return by_links
        if by_links is None or answer.same:
            return answer
        if answer.same is None:
            return by_links
        return replace(answer, detail=f"{answer.detail}, and {by_links.detail}")

    def _by_links(self, certificate: Certificate) -> Check | None:
        """That all links hold, or that one does not. None if one is undecided first."""
        checks: list[Check] = []
        before, was_snapshot, clbits = self._first, False, self._source.clbits
        hard_steps = 0
        for number in range(1, count := max(len(certificate), 2)):
            item = certificate[number]() if number < count - 1 else None
            snapshot = item if isinstance(item, Snapshot) else None
            clbits = item.circuit.clbits if isinstance(item, Placed) else clbits
            # Only our own passes promise that their links replay.
            is_promised = snapshot is not None or (was_snapshot and not before.flows)
            try:
                after = self._last if item is None else self._read(item, clbits)
                answer = self._replay(before, after, snapshot, is_promised)
            except (ValueError, TypeError, KeyError) as cause:
                return differed(REPLAY, f"link {number} of the certificate is malformed: {cause}")
            if not answer.same:
                hard_steps += not is_promised
                if count == 2 or (hard_steps == 2 and self._whole().same is not None):
                    return None
                is_refuted = is_promised and answer.same is False
                general = self._compare(before, after, may_dwell=not is_refuted)
                answer = answer if is_refuted and not general.same else general
            if answer.same is None:
                return None
            if not answer.same:
                return differed(answer.method, f"link {number} of the certificate fails: {answer.detail}")
            checks.append(answer)
            before, was_snapshot = after, snapshot is not None
        return chained(checks, f"each of the certificate's {len(checks)} links holds")

    def _read(self, item: Placed | Snapshot, clbits: Sequence[Clbit]) -> Reading:
        draw, budget = self._first.draw, self._effort.budget(READING_WORK)
        if isinstance(item, Snapshot):
            return Reading.of_snapshot(item, clbits, draw, budget)
        return Reading.of_circuit(item, draw, budget)

    def _replay(self, before: Reading, after: Reading, snapshot: Snapshot | None, is_promised: bool) -> Check:
        claim, effort = self._claim, self._effort
        answer = replay_link(before, after, snapshot, claim, effort, may_resynthesise=not is_promised)
        if answer.same or before is not self._first or not before.is_annotated or is_promised:
            return answer
        wires, budget = tuple(range(self._source.num_qubits)), effort.budget(READING_WORK)
        source = Reading.of_circuit(Placed(self._source, wires, wires), before.draw, budget, borrows=True)
        return replay_link(source, after, None, claim, effort, may_resynthesise=True)

    def _compare(self, before: Reading, after: Reading, may_dwell: bool) -> Check:
        answer = compare_readings(before, after, self._claim, self._effort, QUICK)
        if answer.same is None and may_dwell and self._may_dwell:
            self._may_dwell = False
            return compare_readings(before, after, self._claim, self._effort, SLOW)
        return answer
