"""One path through a program as a single unitary, with measurements and resets put off to the end."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace

import numpy as np

from qutuner.verify import gates
from qutuner.verify._native import Budget, Fused
from qutuner.verify.classical import Unsupported, bits_in
from qutuner.verify.gates import Rows
from qutuner.verify.program import Assign, Clear, Jump, Program, Read, Run
from qutuner.verify.reading import READ_WORK

LOOP_ROUNDS = 3

# A bit with the number of the write that a condition read, or with FINAL for its last value.
Record = tuple[int, int]
FINAL = -1
QUBIT = -2  # In place of a write: the last value of the source's qubit of that number.


@dataclass(frozen=True)
class Network:
    """Gates on wires that start as |0>, except `inputs`.

    At the end, `observed` wires are measured, `kept` wires are the source's qubits, `spare` wires must be
    |0> and the rest are thrown away.
    """

    rows: Rows
    width: int
    inputs: tuple[int, ...]
    observed: dict[Record, int]
    kept: tuple[int, ...]
    spare: tuple[int, ...]
    ends: tuple[int, ...]  # Where the source's qubits are at the end, measured or not.
    added: tuple[int, ...]  # The wires that stand in for resets and early measurements.
    loose: dict[int, Record]  # The wires that end as they were measured, and so are their own records.
    live: tuple[int, ...]  # The wires that the program's own stand on at the end.
    keeps_state: bool = False

    @property
    def outputs(self) -> list[int]:
        return [*self.observed.values(), *self.kept]

    @property
    def pure(self) -> bool:
        """Whether the final state of every wire matters."""
        return not self.observed and self.width == len(self.kept) + len(self.spare)

    def from_zero(self, preparation: Rows, budget: Budget, partners: int = 0) -> Fused:
        """The blocks that matter when `preparation` and then this network act on |0...0>."""
        width = self.width + partners
        fused = Fused(np.concatenate([preparation, self.rows]), width, budget)
        folded = fused.fold_known([True] * width, budget)
        return folded.light_cone([*self.outputs, *self.spare, *range(self.width, width)])


def network_of(program: Program, budget: Budget, holds: Callable[[Hashable], bool] = bool) -> Network:
    """Follow the path that `holds` picks. It is asked about a condition and the writes that it reads.

    Only the classical bits are outputs.
    """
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

    def name(record: Record) -> Record:
        return (record[0], FINAL) if record in last else record

    # Records are copied in an order that depends on how the gates were listed, so they are sorted.
    copied = [wire for record, wire in sorted(copies.items()) if uncopied.get(wire) != record]
    return Network(
        rows=np.concatenate(pieces),
        width=width,
        inputs=program.starts,
        observed=dict(sorted((name(record), copies[record]) for record in last | read)),
        kept=(),
        spare=(),
        ends=tuple(wire_now[wire] for wire in program.ends),
        added=tuple(dict.fromkeys([*copied, *range(program.width, width)])),
        loose={wire: name(record) for wire, record in uncopied.items() if wire in wire_now},
        live=tuple(wire_now),
    )


def with_final_states(source: Network, compiled: Network) -> tuple[Network, Network]:
    """Both networks with the source's qubits as outputs too, and every other wire back at |0>.

    A qubit that ends as it was measured equals its bit in one circuit. If its value agrees in the other,
    it equals its bit there too, so reading it is enough. That spares a wire, and lets a phase go before it.
    """
    first, second = (
        {q: n.loose[wire] for q, wire in enumerate(n.ends) if n.loose.get(wire) in n.observed}
        for n in (source, compiled)
    )
    alike = {qubit for qubit, record in first.items() if second.get(qubit) == record}

    def completed(network: Network) -> Network:
        own_records = {network.ends[qubit] for qubit in alike}
        others = sorted((record, wire) for wire, record in network.loose.items() if wire not in own_records)
        copies = {record: network.width + place for place, (record, _) in enumerate(others)}
        copying = gates.as_rows([gates.cx(wire, copies[record]) for record, wire in others])
        observed = {record: copies.get(record, wire) for record, wire in network.observed.items()}
        observed |= {(qubit, QUBIT): network.ends[qubit] for qubit in sorted({*first, *second} - alike)}
        return replace(
            network,
            rows=np.concatenate([network.rows, copying]),
            width=network.width + len(copies),
            observed=observed,
            kept=tuple(wire for q, wire in enumerate(network.ends) if q not in first and q not in second),
            spare=tuple(sorted(set(network.live) - set(network.ends))),
            added=(*network.added, *copies.values()),
            loose={},
            keeps_state=True,
        )

    return completed(source), completed(compiled)


def ending_like(source: Network, compiled: Network) -> Network:
    """`compiled`, which is aligned and pure, with swaps that leave each qubit where the source does."""
    places, swaps = list(compiled.ends), []
    for qubit, wanted in enumerate(source.ends):
        if (here := places[qubit]) != wanted:
            swaps.append((gates.SWAP, here, wanted, 0, 0.0, 0.0, 0.0))
            places = [{here: wanted, wanted: here}.get(wire, wire) for wire in places]
    rows = np.concatenate([compiled.rows, gates.as_rows(swaps)])
    return replace(compiled, rows=rows, kept=source.kept, spare=source.spare, ends=source.ends)


def aligned(source: Network, compiled: Network, *, at_end: bool = False) -> tuple[Network, Network]:
    """Both networks on the same wires, with the source's qubits first, as they start or as they end."""
    added = 0 if at_end else max(len(source.added), len(compiled.added))
    width = max(
        network.width + (0 if at_end else added - len(network.added)) for network in (source, compiled)
    )

    def renumbered(network: Network) -> Network:
        leading = network.ends if at_end else (*network.inputs, *network.added)
        unused = range(network.width, width)
        padding = unused[: 0 if at_end else added - len(network.added)]
        order = dict.fromkeys([*leading, *padding, *range(width)])
        names = np.argsort(list(order)).tolist()

        def moved(wires: Iterable[int]) -> tuple[int, ...]:
            return tuple(names[wire] for wire in wires)

        return replace(
            network,
            rows=gates.renamed(network.rows, names),
            width=width,
            inputs=moved(network.inputs),
            observed={record: names[wire] for record, wire in network.observed.items()},
            kept=moved(network.kept),
            spare=moved([*network.spare, *unused]) if network.keeps_state else (),
            ends=moved(network.ends),
            added=moved([*network.added, *padding]),
        )

    return renumbered(source), renumbered(compiled)


def same_state_is_enough(source: Network, compiled: Network) -> bool:
    """Whether both measure the same qubits of the source, so that equal states give equal outcomes."""
    if any(side.added or not set(side.outputs) <= set(side.ends) for side in (source, compiled)):
        return False
    first, second = ([side.ends.index(wire) for wire in side.outputs] for side in (source, compiled))
    return first == second
