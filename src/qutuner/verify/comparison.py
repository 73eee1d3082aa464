"""Decides between a source and a result at fixed parameters, by their certificate or as a whole."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from qiskit import QuantumCircuit
from qiskit.circuit import Clbit

from qutuner.circuits.certificate import Certificate, Change, Item, Snapshot, Substituted
from qutuner.circuits.placed import Placed
from qutuner.circuits.tolerance import TOLERANCE
from qutuner.verify._native import OutOfBudget
from qutuner.verify.approximation import replay_approximation
from qutuner.verify.claim import Claim
from qutuner.verify.effort import READING_WORK, Effort
from qutuner.verify.links import compare_readings, replay_link
from qutuner.verify.methods import QUICK, SLOW
from qutuner.verify.pieces.link import replay_substitutions
from qutuner.verify.reading import Reading
from qutuner.verify.verdict import REPLAY, Check, chained, differed

# Up to these, checking the whole costs less than building a certificate.
_SMALL_QUBITS, _SMALL_GATES = 10, 10_000


def _fails(number: int, answer: Check) -> Check:
    return differed(answer.method, f"link {number} of the certificate fails: {answer.detail}")


def _without_layout(item: Item | None) -> QuantumCircuit | None:
    is_plain = isinstance(item, Placed) and item.starts == item.ends == tuple(range(item.circuit.num_qubits))
    return item.circuit if isinstance(item, Placed) and is_plain else None


class Comparison:
    """The whole and the certificate, in the order that is likely to decide soonest."""

    def __init__(
        self,
        source: QuantumCircuit,
        compiled: Placed,
        first: Reading,
        last: Reading,
        claim: Claim,
        effort: Effort,
    ) -> None:
        self._source, self._compiled, self._first, self._last = source, compiled, first, last
        # A larger tolerance is for the whole, and for a link that says that it approximates.
        self._claim, self._effort = replace(claim, tolerance=TOLERANCE), effort
        self._whole_claim = claim
        self._whole = cache(lambda: compare_readings(first, last, claim, effort, QUICK))
        # One link may take the slow methods, which bounds the cost of getting nowhere.
        self._may_dwell = True

    def decide(self, trace: Callable[[], Certificate] | None) -> Check:
        is_small = self._source.num_qubits <= _SMALL_QUBITS and len(self._last.listing) <= _SMALL_GATES
        # The links bound an approximation on every input, where the whole may only be sampled.
        if is_small and self._claim == self._whole_claim and self._whole().same is not None:
            return self._whole()
        by_links = self._by_links(trace()) if trace and not self._effort.expired else None
        if by_links is not None and by_links.same:
            return by_links
        # A later link may undo a difference, but only a check of the whole can show that it did.
        try:
            answer = self._whole()
            if answer.same is None and (by_links is None or by_links.method != REPLAY):
                answer = compare_readings(self._first, self._last, self._whole_claim, self._effort, SLOW)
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
        before, clbits = self._first, self._source.clbits
        earlier: Snapshot | None = None
        hard_steps = 0
        plain: QuantumCircuit | None = self._source  # What `before` was read from, if it has no layout.
        for number in range(1, count := max(len(certificate), 2)):
            item = certificate[number]() if number < count - 1 else None
            snapshot = item if isinstance(item, Snapshot) else None
            clbits = item.circuit.clbits if isinstance(item, Placed) else clbits
            # Only our own passes promise that their links replay.
            is_promised = snapshot is not None or (earlier is not None and not before.flows)
            try:
                if isinstance(item, Substituted):
                    answer, plain = self._substitute(plain, item)
                    item = Placed(plain, wires := tuple(range(plain.num_qubits)), wires)
                    after = self._read(item, clbits)
                    if not answer.same:
                        return None if answer.same is None else _fails(number, answer)
                elif snapshot is not None and snapshot.change == Change.APPROXIMATED:
                    after, plain = self._read(snapshot, clbits), None
                    answer = replay_approximation(earlier, snapshot, self._whole_claim.tolerance)
                else:
                    after = self._read(item, clbits) if item else self._end(before, certificate)
                    if after.qubits != before.qubits:
                        raise ValueError("it has another number of qubits")
                    answer, plain = self._replay(before, after, snapshot, is_promised), _without_layout(item)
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
                return _fails(number, answer)
            checks.append(answer)
            before, earlier = after, snapshot
        return chained(
            checks, f"each of the certificate's {len(checks)} links holds", self._whole_claim.tolerance
        )

    def _substitute(self, circuit: QuantumCircuit | None, link: Substituted) -> tuple[Check, QuantumCircuit]:
        if circuit is None:
            raise ValueError("it substitutes parts of a circuit that has a layout")
        draw, is_source = self._first.draw, circuit is self._source
        return replay_substitutions(circuit, link, draw, self._claim, self._effort, is_source=is_source)

    def _end(self, before: Reading, certificate: Certificate) -> Reading:
        """The result. The certificate says only where the borrowed qubits are in it."""
        if before.qubits == (owned := self._source.num_qubits):
            return self._last
        claimed, compiled = certificate[-1](), self._compiled
        if isinstance(claimed, Substituted):
            raise ValueError("it does not end with a circuit")
        starts, ends = compiled.starts + claimed.starts[owned:], compiled.ends + claimed.ends[owned:]
        return self._read(Placed(compiled.circuit, starts, ends), ())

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
