"""What a compiler hands over so that its result can be checked in linear time. None of it is believed.

A certificate is a chain of circuits from the source to the result. Each is a Qiskit circuit, a
`Snapshot` or `Substituted`, and the last two say how they follow from the circuit before.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from qiskit import QuantumCircuit
from qiskit.circuit import Operation, ParameterExpression

from qutuner.circuits.placed import Placed


class Code(IntEnum):
    """The operations of a snapshot. Controls come first among the wires."""

    LOCAL = 0  # The matrix w - i (x X + y Y + z Z), with values w, x, y, z.
    RZ = 1  # exp(-i angle Z / 2). The angle is the first value, times the referenced symbol if there is one.
    CZ = 2
    ZZ = 3  # exp(-i angle ZZ / 2), with its angle as for RZ.
    CCZ = 4
    SWAP = 5
    CX = 6
    CCX = 7
    MEASURE = 8  # The second wire is the classical bit.
    RESET = 9
    OTHER = 10  # The referenced entry of `others`: a barrier, a delay, control flow or a device's own step.


class Change(IntEnum):
    """How a snapshot follows from the circuit before it."""

    READ = 0  # From a Qiskit circuit. `windows` holds the instruction that each operation came from.
    WINDOWS = 1  # Operations with the same number do the same, up to one-qubit gates and a permutation.
    UNOBSERVED = 2  # The same, and up to phases that a later measurement or reset hides.
    PAIRED = 3  # The same, and up to phases that a later window takes off again.
    ROTATIONS = 4  # The same Pauli rotations between other Cliffords. It has no windows.
    APPROXIMATED = 5  # The same operations, with some ZZ angles moved, within the caller's tolerance.


class Other(NamedTuple):
    operation: Operation
    wires: tuple[int, ...]
    bits: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The source's qubit `i` enters on wire `starts[i]` and leaves on `ends[i]`. Other wires start as |0>.

    `windows` numbers these operations, and `windows_before` those of the snapshot before. One-qubit gates
    may have -1. Windows are replayed by rising number, and diagonal gates may overtake each other for that.
    """

    width: int
    codes: NDArray[np.uint8]
    wires: NDArray[np.int32]  # Three for each operation.
    values: NDArray[np.float64]  # Four for each operation.
    references: NDArray[np.int32]  # -1 for none.
    symbols: Sequence[ParameterExpression]
    others: Sequence[Other]
    phase: float | ParameterExpression  # It means nothing once a qubit is measured or reset.
    starts: tuple[int, ...]
    ends: tuple[int, ...]
    change: Change
    windows_before: NDArray[np.int32]
    windows: NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Substitution:
    """`circuit` on `wires` does what the instructions at `positions` do.

    It may rely on |0> in a wire beyond the circuit's own, which it must give back so, in one that has just
    been reset, and from a zero input in one that nothing has touched.
    """

    positions: Sequence[int]
    wires: Sequence[int]
    circuit: QuantumCircuit
    rounded: float = 0.0  # A bound on the distance between the two.


@dataclass(frozen=True, eq=False)
class Substituted:
    """A Qiskit circuit with no layout, again: each part is one of its positions, or stands for some.

    The links after this one hold for the borrowed wires as for the source's qubits, which they follow.
    """

    parts: Sequence[int | Substitution]
    width: int


Item = Placed | Snapshot | Substituted
# Each is built when the checker reaches it, so that a long chain is never in memory at once.
Certificate = Sequence[Callable[[], Item]]


def certificate_of(items: Iterable[Item]) -> Certificate:
    """A certificate of circuits that are built already."""

    def giving(item: Item) -> Callable[[], Item]:
        return lambda: item

    return [giving(item) for item in items]
