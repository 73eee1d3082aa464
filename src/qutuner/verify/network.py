"""One path through a program as a single unitary, with measurements and resets put off to the end."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass

import numpy as np

from qutuner.verify import gates
from qutuner.verify._native import Budget, Fused
from qutuner.verify.classical import Unsupported, bits_in
from qutuner.verify.gates import Rows
from qutuner.verify.program import READ_WORK, Assign, Clear, Jump, Program, Read, Run

LOOP_ROUNDS = 3

# A bit with the number of the write that a condition read, or with FINAL for its last value.
Record = tuple[int, int]
FINAL = -1


@dataclass(frozen=True)
class Network:
    """Gates on wires that start as |0>, except `inputs`.

    At the end, `observed` wires are measured, `kept` wires are the source's qubits, `spare` wires must be
    |0> and the rest are thrown away. A circuit that measures has no kept or spare wires.
    """

    rows: Rows
    width: int
    inputs: tuple[int, ...]
    observed: dict[Record, int]
    kept: tuple[int, ...]
    spare: tuple[int, ...]

    @property
    def outputs(self) -> list[int]:
        return [*self.observed.values(), *self.kept]

    @property
    def discards(self) -> bool:
        return self.width > len(self.outputs) + len(self.spare)

    def from_zero(self, preparation: Rows, budget: Budget, partners: int = 0) -> Fused:
        """The blocks that matter when `preparation` is followed by this network, all wires starting as |0>."""
        width = self.width + partners
        fused = Fused(np.concatenate([preparation, self.rows]), width, budget)
        folded = fused.fold_known([True] * width, budget)
        return folded.light_cone([*self.outputs, *self.spare, *range(self.width, width)])


def network_of(
    program: Program, measured: bool, budget: Budget, holds: Callable[[Hashable], bool] = bool
) -> Network:
    """Follow the path that `holds` picks. It is asked about a condition and the writes that it reads."""
    wire_now = list(range(program.width))
    width = program.width
    pieces = [gates.as_rows([])]
    writes: Counter[int] = Counter()
    copies: dict[Record, int] = {}
    read: set[Record] = set()
    # A measured wire serves as its own record until something else happens to it.
    uncopied: dict[int, Record] = {}

    def copy_records(wires: list[int]) -> None:
        nonlocal width
        for wire in wires:
            if wire in uncopied:
                pieces.append(gates.as_rows([gates.cx(wire, width)]))
                copies[uncopied.pop(wire)] = width
                width += 1

    visits: Counter[int] = Counter()
    position = 0
    while position < len(program.steps):
        budget.spend(READ_WORK)
        step = program.steps[position]
        visits[position] += 1
        rounds, position = visits[position], position + 1
        if isinstance(step, Run):
            rows = gates.renamed(step.rows, wire_now)
            if uncopied:
                copy_records(gates.wires_of(rows))
            pieces.append(rows)
        elif isinstance(step, Read):
            wire = wire_now[step.wire]
            copy_records([wire])
            writes[step.bit] += 1
            uncopied[wire] = record = (step.bit, writes[step.bit])
            copies[record] = wire
        elif isinstance(step, Clear):
            wire_now[step.wire] = width
            width += 1
        elif isinstance(step, Assign):
            raise Unsupported("a classical assignment in a circuit this wide")
        elif isinstance(step, Jump):
            if step.unless is not None:
                records = tuple((bit, writes[bit]) for bit in bits_in(step.unless))
                read.update(record for record in records if record[1])
                if rounds <= LOOP_ROUNDS and holds((step.unless, records)):
                    continue
            position = step.to

    last = {(bit, count) for bit, count in writes.items() if count}
    named = {(record[0], FINAL) if record in last else record: copies[record] for record in last | read}
    kept = () if measured else tuple(wire_now[wire] for wire in program.ends)
    spare = () if measured else tuple(sorted(set(wire_now) - set(kept)))
    return Network(np.concatenate(pieces), width, program.starts, dict(sorted(named.items())), kept, spare)
