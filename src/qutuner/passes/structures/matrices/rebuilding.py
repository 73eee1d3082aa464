"""Shares the work allowed among parts whose matrices are known, and rebuilds those that get shorter."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import combinations

from qiskit import QuantumCircuit
from threadpoolctl import threadpool_limits

from qutuner.circuits.certificate import Substitution
from qutuner.circuits.matrices import Matrix
from qutuner.passes.entry import PassContext
from qutuner.passes.structures.gate_lists import circuit_of
from qutuner.passes.structures.matrices.isometries import BLOCK_SIZES, Builder, NoFit, TooSlow
from qutuner.passes.structures.rounding import distance_allowed

MOST_BITS = 16  # Of a row's number and a column's together. The checker simulates that many.


@dataclass(frozen=True, eq=False)
class Part:
    """`columns` are on the first of the wires, and are the images of the states of the very first."""

    positions: Sequence[int]
    wires: Sequence[int]
    columns: Matrix
    entanglers: float  # What it takes if it is left alone.
    resets: bool = False  # It starts with a reset of each wire.

    @property
    def key(self) -> tuple[object, ...]:
        return self.columns.shape, self.columns.tobytes(), len(self.wires), self.resets


def rebuilt(parts: Sequence[Part], context: PassContext, work: int, rounding: int) -> Iterator[Substitution]:
    """`work` is in milliseconds of a nominal machine. Equal parts share one substitute."""
    if not parts:
        return
    distinct = {part.key: part for part in parts}
    made: dict[object, tuple[QuantumCircuit, float]] = {}
    left_ms, allowance = float(work), distance_allowed(rounding) / len(parts)
    builder_for = partial(Builder, is_complete=_couples_all(context), allowance=allowance)
    # How a sum is split among threads changes its last digits, and a fit would end elsewhere.
    with threadpool_limits(1):
        for done, (key, part) in enumerate(distinct.items()):
            if not (size := _block_size(part, builder_for, left_ms / (len(distinct) - done), left_ms)):
                continue
            builder = builder_for(size)
            with suppress(NoFit):
                gates, phase = builder.build(part.columns)
                if builder.entanglers < part.entanglers:
                    body = circuit_of(gates, len(part.wires), phase)
                    made[key] = _after_resets(body) if part.resets else body, builder.distance
            left_ms -= builder.milliseconds
    for part in parts:
        if substitute := made.get(part.key):
            yield Substitution(part.positions, part.wires, *substitute)


def _block_size(
    part: Part, builder_for: Callable[..., Builder], share_ms: float, left_ms: float
) -> int | None:
    """The largest that the part's share of the work pays for, else one that what is left pays for."""
    shares = [(size, share_ms) for size in BLOCK_SIZES]
    for size, most_ms in (*shares, (BLOCK_SIZES[-2], left_ms)):
        with suppress(TooSlow):
            (rehearsal := builder_for(size, most_ms=most_ms)).build(part.columns)
            return size if rehearsal.entanglers < part.entanglers else None
    return None


def _couples_all(context: PassContext) -> bool:
    pairs = context.device.target.qargs
    if pairs is None or None in pairs:
        return True
    qubits = range(context.device.target.num_qubits or 0)
    return all(pair in pairs or pair[::-1] in pairs for pair in combinations(qubits, 2))


def _after_resets(body: QuantumCircuit) -> QuantumCircuit:
    circuit = QuantumCircuit(body.num_qubits)
    circuit.reset(circuit.qubits)
    return circuit.compose(body)
