"""Rebuilds a circuit with its substitutes in place, and checks each against the part that it stands for."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from qiskit import QuantumCircuit
from qiskit.circuit import Qubit

from qutuner.circuits.certificate import Certificate, Substituted, Substitution
from qutuner.circuits.evolutions import has_free_order
from qutuner.circuits.qiskit_internals import append_unchecked, instructions_of
from qutuner.verify._native import OutOfBudget
from qutuner.verify.claim import Claim
from qutuner.verify.effort import Effort
from qutuner.verify.links import compare_readings, replay_link
from qutuner.verify.methods import QUICK, SLOW
from qutuner.verify.pieces import controls, matrices
from qutuner.verify.pieces.piece import Piece, PieceMethod
from qutuner.verify.pieces.term_orders import compare_orders
from qutuner.verify.reading import Draw
from qutuner.verify.verdict import REPLAY, Check, Gap, Verification, agreed, chained, differed, undecided

_EXACT = 1e-20  # An infidelity that no budget would notice.


def replay_substitutions(
    circuit: QuantumCircuit,
    link: Substituted,
    draw: Draw,
    claim: Claim,
    effort: Effort,
    *,
    is_source: bool = False,
) -> tuple[Check, QuantumCircuit]:
    """Also gives the circuit that the link leads to. A malformed link raises `ValueError`.

    Only the source can allow another order of terms, and not a circuit that a link has made.
    """
    methods = (compare_orders, *_METHODS) if is_source else _METHODS
    _require_same_order(circuit, link)
    rebuilt = circuit.copy_empty_like()
    rebuilt.add_bits([Qubit() for _ in range(link.width - circuit.num_qubits)])
    checks = [agreed(REPLAY, "", Gap(0.0), exact=True)]
    # A repeated gate has one substitute, so it is checked once.
    done: dict[tuple[int, frozenset[int]], tuple[Piece, Check]] = {}
    for piece in _rebuild(circuit, link, rebuilt, draw, claim.from_zero):
        known = done.get(key := (id(piece.after), piece.zero))
        if known is None or not _is_copy(known[0].before, piece.before):
            known = done[key] = piece, _check(piece, methods, claim, effort)
        if known[1].same is None:
            return known[1], rebuilt
        if not known[1].same:
            return differed(REPLAY, f"substitute {len(checks)} differs: {known[1].detail}"), rebuilt
        checks.append(known[1])
    whole = chained(checks, "each substitute agrees")
    return whole or undecided("the substitutes may round away too much together"), rebuilt


def in_claimed_order(
    source: QuantumCircuit, certificate: Certificate, draw: Draw, claim: Claim, effort: Effort
) -> tuple[QuantumCircuit, Callable[[], Certificate]]:
    """The source with its terms as the first link orders them, if that holds exactly, and the other links.

    Every order is another unitary, so not even the whole can be compared until one is fixed.
    """
    link = certificate[1]() if len(certificate) > 2 else None
    if isinstance(link, Substituted) and link.width == source.num_qubits:
        with suppress(ValueError, TypeError, KeyError):  # Replaying it again will name the fault.
            answer, ordered = replay_substitutions(source, link, draw, claim, effort, is_source=True)
            if (
                answer.level is Verification.PROVED
                and answer.gap.infidelity < _EXACT
                and not answer.gap.phase
                and not has_free_order(ordered)
            ):
                return ordered, lambda: certificate[1:]
    return source, lambda: certificate


def _require_same_order(circuit: QuantumCircuit, link: Substituted) -> None:
    steps = instructions_of(circuit)
    order = [p for part in link.parts for p in (part.positions if isinstance(part, Substitution) else [part])]
    if link.width < circuit.num_qubits:
        raise ValueError("it has too few wires")
    if order == (plain := list(range(len(steps)))):
        return
    if sorted(order) != plain:
        raise ValueError("it does not have each instruction once")
    reached: dict[Qubit | None, int] = {}
    for position in order:
        step = steps[position]
        is_classical = step.clbits or step.is_control_flow() or step.name == "store"
        for wire in (*step.qubits, *[None] * bool(is_classical)):
            if reached.setdefault(wire, position) > position:
                raise ValueError("it changes the order of two instructions on one wire")
            reached[wire] = position


def _rebuild(
    circuit: QuantumCircuit, link: Substituted, rebuilt: QuantumCircuit, draw: Draw, from_zero: bool
) -> Iterator[Piece]:
    steps = instructions_of(circuit)
    borrowed = set(rebuilt.qubits[circuit.num_qubits :])
    zero = set(circuit.qubits if from_zero else ())
    for part in link.parts:
        if isinstance(part, Substitution):
            if part.circuit.num_clbits or not set(part.wires) <= set(range(link.width)):
                raise ValueError("a substitute is on wires that the circuit lacks")
            qubits = [rebuilt.qubits[wire] for wire in part.wires]
            before = _part_of(circuit, part.positions, qubits)
            known = frozenset(leg for leg, qubit in enumerate(qubits) if qubit in zero or qubit in borrowed)
            if part.circuit.num_qubits != before.num_qubits:
                raise ValueError("a substitute has the wrong number of wires")
            yield Piece(before, part.circuit, known, draw)
            rebuilt.compose(part.circuit, qubits, inplace=True, copy=False)
            zero.difference_update(qubits)
        else:
            append_unchecked(rebuilt, step := steps[part])
            zero.update(step.qubits) if step.name == "reset" else zero.difference_update(step.qubits)


def _part_of(circuit: QuantumCircuit, positions: Sequence[int], qubits: Sequence[Qubit]) -> QuantumCircuit:
    if len(set(qubits)) != len(qubits):
        raise ValueError("a substitute is on one wire twice")
    part, steps = QuantumCircuit(len(qubits)), instructions_of(circuit)
    leg_of = dict(zip(qubits, part.qubits, strict=True))
    for step in (steps[position] for position in positions):
        if step.clbits or step.is_control_flow() or step.name in ("barrier", "delay", "store"):
            raise ValueError(f"nothing can stand for '{step.name}'")
        append_unchecked(part, step.replace(qubits=[leg_of[qubit] for qubit in step.qubits]))
    return part


def _is_copy(first: QuantumCircuit, second: QuantumCircuit) -> bool:
    """Qiskit's own equality allows for rounding, and can take minutes on free angles."""
    return len(first.data) == len(second.data) and all(
        a.qubits == b.qubits
        and (
            a.operation is b.operation
            or (
                a.is_standard_gate()
                and b.is_standard_gate()
                and not a.is_parameterized()
                and (a.name, a.params) == (b.name, b.params)
            )
        )
        for a, b in zip(instructions_of(first), instructions_of(second), strict=True)
    )


def _generally(piece: Piece, claim: Claim, effort: Effort) -> Check:
    before, after = piece.readings(effort)
    if (replayed := replay_link(before, after, None, claim, effort, may_resynthesise=True)).same:
        return replayed
    answer = compare_readings(before, after, claim, effort, QUICK)
    return answer if answer.same is not None else compare_readings(before, after, claim, effort, SLOW)


_METHODS: tuple[PieceMethod, ...] = (*controls.METHODS, *matrices.METHODS, _generally)


def _check(piece: Piece, methods: Sequence[PieceMethod], claim: Claim, effort: Effort) -> Check:
    claim = replace(claim, from_zero=piece.is_from_zero, bits_only=False)
    for method in methods:
        with suppress(OutOfBudget):
            if answer := method(piece, claim, effort):
                return answer
    return undecided("no method could compare a substitute with its part")
