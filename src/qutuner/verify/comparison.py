"""Decides between a source and a result at fixed parameters, by their certificate or as a whole."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from qiskit import QuantumCircuit
from qiskit.circuit import Clbit

from qutuner.circuits.certificate import Certificate, Snapshot
from qutuner.circuits.placed import Placed
from qutuner.verify._native import OutOfBudget
from qutuner.verify.claim import Claim
from qutuner.verify.effort import READING_WORK, Effort
from qutuner.verify.links import compare_readings, replay_link
from qutuner.verify.methods import QUICK, SLOW
from qutuner.verify.reading import Reading
from qutuner.verify.verdict import REPLAY, Check, chained, differed

# Up to these, checking the whole costs less than building a certificate.
_SMALL_QUBITS, _SMALL_GATES = 10, 10_000


class Comparison:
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
