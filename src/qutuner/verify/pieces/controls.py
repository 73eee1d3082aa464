"""Proofs for gates with many controls and for arithmetic, where an error may show on one input alone."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import remainder, tau

from qiskit import QuantumCircuit
from qiskit.circuit import AnnotatedOperation, ControlledGate, library

from qutuner.circuits.controlled import as_controlled
from qutuner.circuits.qiskit_internals import instructions_of
from qutuner.circuits.tolerance import ROUNDING_BUDGET
from qutuner.verify._native import Budget, departure_from_identity
from qutuner.verify.claim import Claim
from qutuner.verify.classical import Unsupported
from qutuner.verify.effort import READING_WORK, Effort
from qutuner.verify.pieces.cancelling import cancelled
from qutuner.verify.pieces.controlled_gates import Factor, Product, ProductReader
from qutuner.verify.pieces.piece import Piece, PieceMethod
from qutuner.verify.reading import READ_WORK
from qutuner.verify.verdict import Check, Gap, agreed, differed

BY_CASES, BY_DIAGRAM = "cases of the controls", "decision diagram"
_DIAGRAM_WORK = 3e8  # It bounds the memory too, at about 300 MB.
_CONTROLLED = (
    AnnotatedOperation,
    ControlledGate,
    library.FullAdderGate,
    library.HalfAdderGate,
    library.ModularAdderGate,
)
_NARROW = 5  # Up to this width, a diagram is small whatever the gates are.


def compare_controlled(piece: Piece, claim: Claim, effort: Effort) -> Check | None:
    """The substitute and then the inverse of its part must come to a phase."""
    if _is_gathered(piece) or not (_has_controls(piece.before) or _has_controls(piece.after)):
        return None
    reader = ProductReader(piece.draw, budget := effort.budget(READING_WORK))
    try:
        done, undone = reader.circuit(piece.after), reader.circuit(piece.before).inverse()
    except Unsupported:
        return None
    both = Product(done.gates + undone.gates, done.phase + undone.phase)
    return _by_cases(piece, both, budget) or _by_diagram(piece, both, effort.budget(_DIAGRAM_WORK))


def _has_controls(circuit: QuantumCircuit) -> bool:
    wide = (
        step.operation
        for step in instructions_of(circuit)
        if len(step.qubits) > 2 or not step.is_standard_gate()
    )
    return any(isinstance(operation, _CONTROLLED) for operation in wide)


def _is_gathered(piece: Piece) -> bool:
    """Whether a wide phase stands for its own definition, which the general methods match gate for gate."""
    is_flat = all(step.is_standard_gate() for step in instructions_of(piece.before))
    return piece.before.num_qubits > _NARROW and is_flat and "mcphase" in piece.after.count_ops()


def _by_cases(piece: Piece, both: Product, budget: Budget) -> Check | None:
    phase, lost = None, 0.0
    for case in _cases(piece.before):
        budget.spend(READ_WORK / 3 * len(both.gates))
        if (left := cancelled(both.gates, dict.fromkeys(piece.zero, False) | case)) is None:
            return None
        phase = left[0] if phase is None else phase
        lost += left[1] + abs(remainder(left[0] - phase, tau))
    if phase is None or lost > ROUNDING_BUDGET:
        return None
    return agreed(BY_CASES, "the gates cancel", Gap(lost**2, phase + both.phase), exact=True)


def _cases(part: QuantumCircuit) -> Iterator[dict[int, bool]]:
    """The controls that all its instructions share are met, or else some one is not."""
    shared: set[tuple[int, bool]] | None = None
    for step in instructions_of(part):
        wires = (part.find_bit(qubit).index for qubit in step.qubits)
        own = set(zip(wires, as_controlled(step.operation).states, strict=False))
        if not (shared := own if shared is None else shared & own):
            break
    yield (met := dict(sorted(shared or ())))
    yield from ({wire: not state} for wire, state in met.items())


def _by_diagram(piece: Piece, both: Product, budget: Budget) -> Check | None:
    order = _by_first_use(both.gates, piece.before.num_qubits)[::-1]
    level_of = sorted(range(len(order)), key=order.__getitem__)
    zero = [wire in piece.zero for wire in order]
    phase, least, most = departure_from_identity(both.moved(level_of), zero, budget)
    if most <= ROUNDING_BUDGET:
        return agreed(BY_DIAGRAM, "the matrices agree", Gap(most**2, phase + both.phase), exact=True)
    # Another phase could halve the distance.
    if least > 2 * ROUNDING_BUDGET:
        return differed(BY_DIAGRAM, f"an entry of the two matrices differs by {least:.1e}")
    return None


def _by_first_use(gates: Sequence[Factor], width: int) -> list[int]:
    """Ladders and carry chains reach their wires one after another, so few gates cross any cut."""
    narrow = (gate for gate in gates if 0 < len(gate.controls) <= 2)
    joined = (wire for gate in narrow for wire in (*gate.controls, gate.target))
    return list(dict.fromkeys([*joined, *range(width)]))


METHODS: tuple[PieceMethod, ...] = (compare_controlled,)
