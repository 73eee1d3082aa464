"""A part of a circuit beside its substitute."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from qiskit import QuantumCircuit

from qutuner.circuits.placed import Placed
from qutuner.verify.claim import Claim
from qutuner.verify.effort import READING_WORK, Effort
from qutuner.verify.reading import Draw, Reading
from qutuner.verify.verdict import Check


@dataclass(frozen=True, eq=False)
class Piece:
    """Both are on the same wires, and must agree on every input in which the wires in `zero` are |0>."""

    before: QuantumCircuit
    after: QuantumCircuit
    zero: frozenset[int]
    draw: Draw

    @property
    def is_from_zero(self) -> bool:
        return len(self.zero) == self.before.num_qubits

    def readings(self, effort: Effort) -> tuple[Reading, Reading]:
        """A wire that is |0> and idle in `before` is a spare one in these, and must end as |0>."""
        busy = {self.before.find_bit(qubit).index for step in self.before.data for qubit in step.qubits}
        owned = tuple(wire for wire in range(self.before.num_qubits) if wire in busy or wire not in self.zero)
        first, second = (
            Reading.of_circuit(Placed(circuit, owned, owned), self.draw, effort.budget(READING_WORK))
            for circuit in (self.before, self.after)
        )
        return first, second


# It answers None, or raises OutOfBudget, where it cannot tell. `claim.from_zero` is `piece.is_from_zero`.
# A check that agrees has the distance squared as its infidelity, and the phase by which `after` leads.
PieceMethod = Callable[[Piece, Claim, Effort], Check | None]
