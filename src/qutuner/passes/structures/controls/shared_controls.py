"""`FactorControls`: a run of X gates that share a control, taken as one controlled circuit."""

from __future__ import annotations

import random
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

from qiskit import QuantumCircuit
from qiskit.circuit import library

from qutuner.circuits.certificate import Substitution
from qutuner.passes.entry import PassContext
from qutuner.passes.structures.controls.carries import Addition, rippled
from qutuner.passes.structures.controls.leaves import Leaf, needing_no_control
from qutuner.passes.structures.controls.sketch import circuit_of
from qutuner.passes.structures.controls.wiring import Wiring
from qutuner.passes.structures.entry import spare_qubits

_TRIALS = 256


def find_shared_controls(context: PassContext, circuit: QuantumCircuit) -> Iterator[Substitution]:
    if "mcx" not in circuit.count_ops():
        return
    wiring, spare = Wiring(circuit), spare_qubits(context, circuit)
    taken: set[int] = set()
    tried: set[tuple[int, int]] = set()
    horizon = 0
    for start, wires in enumerate(wiring.wires):
        if start in taken or not wiring.is_flip(start):
            continue
        stretches = {c: _stretch(wiring, start, c, taken) for c in wires[:-1] if (start, c) not in tried}
        for control, stretch in sorted(stretches.items(), key=lambda item: -len(item[1])):
            run = _convex_part(wiring, stretch, taken, horizon) if _is_promising(wiring, stretch) else []
            tried.update((position, control) for position in run or stretch)
            if run and (found := _factored(wiring, run, control, circuit.num_qubits if spare else None)):
                taken.update(run)
                horizon = max(horizon, run[-1])
                yield found
                break


def _stretch(wiring: Wiring, start: int, control: int, taken: set[int]) -> list[int]:
    def belongs(position: int) -> bool:
        return position not in taken and wiring.is_flip(position) and wiring.wires[position][-1] != control

    line = wiring.lines[control]
    return list(takewhile(belongs, (line[at] for at in range(wiring.place(control, start), len(line)))))


def _is_promising(wiring: Wiring, stretch: Sequence[int]) -> bool:
    return sum(len(wiring.wires[position]) > 3 for position in stretch) > 1


def _convex_part(wiring: Wiring, stretch: Sequence[int], taken: set[int], horizon: int) -> list[int]:
    """It ends where it would wait for something that waits for it. Nothing `taken` may wait for it."""
    run, wanted, reached, left = [], set(stretch), set[int](), set[int]()
    for position in range(stretch[0], 1 + max(stretch[-1], horizon)):
        step, wires = wiring.steps[position], wiring.wires[position]
        if position in wanted and left.isdisjoint(wires):
            run.append(position)
            reached.update(wires)
        elif not reached.isdisjoint(wires) or step.clbits or step.is_control_flow():
            if position in taken:
                return []
            reached.update(wires)
            left.update(wires)
    return run


def _factored(wiring: Wiring, run: Sequence[int], control: int, clean: int | None) -> Substitution | None:
    wires = list(dict.fromkeys([control, *(wire for position in run for wire in wiring.wires[position])]))
    leg_of = {wire: leg for leg, wire in enumerate(wires)}
    legs = ([leg_of[wire] for wire in wiring.wires[position] if wire != control] for position in run)
    leaves = [Leaf(tuple(on[:-1]), library.XGate(), (on[-1],)) for on in legs]
    if not (free := needing_no_control(leaves)):
        return None
    if clean is not None and (addition := _as_addition(leaves, len(wires))):
        return Substitution(run, [*wires, clean], circuit_of(rippled(addition, len(wires)), len(wires) + 1))
    out = QuantumCircuit(len(wires))
    for place, leaf in enumerate(leaves):
        out.append(*leaf.under(() if place in free else (0,)), copy=False)
    return Substitution(run, wires, out)


def _after(leaves: Iterable[Leaf], values: Sequence[int], ones: int) -> list[int]:
    """Each wire's value has one bit for each trial."""
    values = list(values)
    for controls, _, (target,) in leaves:
        flips = ones
        for control in controls:
            flips &= values[control]
        values[target] ^= flips
    return values


def _as_addition(leaves: Sequence[Leaf], width: int) -> Addition | None:
    """A guess, from where single bits and single carries go, that random sums bear out."""

    def flipped(trials: Sequence[Iterable[int]]) -> list[set[int]]:
        given = [sum(1 << place for place, on in enumerate(trials) if w in on) for w in range(width)]
        reached = _after(leaves, given, (1 << len(trials)) - 1)
        return [{w for w in range(width) if (given[w] ^ reached[w]) >> p & 1} for p in range(len(trials))]

    pairs = [(wire, min(to)) for wire, to in enumerate(flipped([[w] for w in range(width)])) if wire and to]
    addend_of = {total: addend for addend, total in reversed(pairs)}
    cells = [(addend, total) for total, addend in addend_of.items()]
    above = {
        total: min(to - {total}, default=None) for (_, total), to in zip(cells, flipped(cells), strict=True)
    }
    totals, top = [], min(above.keys() - above.values(), default=None)
    while top is not None and top in above:
        totals.append(top)
        top = above.pop(top)
    carry_in = next((addend for addend, total in pairs if addend_of[total] != addend), None)
    addition = Addition([addend_of[total] for total in totals], totals, carry_in, top, 0)
    used = [*addition.addend, *totals, *(wire for wire in (carry_in, top) if wire is not None)]
    return addition if sorted(used) == list(range(1, width)) and _adds(leaves, addition, width) else None


def _adds(leaves: Sequence[Leaf], addition: Addition, width: int) -> bool:
    draw = random.Random(0)
    given = [draw.getrandbits(_TRIALS) for _ in range(width)]
    expected, carry = given.copy(), 0 if addition.carry_in is None else given[addition.carry_in]
    for a, b in zip(addition.addend, addition.total, strict=True):
        expected[b] ^= given[a] ^ carry
        carry = given[a] & given[b] | carry & (given[a] ^ given[b])
    if addition.carry_out is not None:
        expected[addition.carry_out] ^= carry
    return _after(leaves, given, (1 << _TRIALS) - 1) == expected
