"""A controlled rotation as `QuantumCircuit.mcry` and its kin write it: two halves of the controls flip the
target in turn, twice each. Each half's AND then needs computing only once.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from qiskit import QuantumCircuit

from qutuner.circuits.certificate import Substitution
from qutuner.passes.structures.controls.borrowing import Lender
from qutuner.passes.structures.controls.ladders import Ladder, Shape
from qutuner.passes.structures.controls.sketch import Move, around, cx
from qutuner.passes.structures.controls.wiring import Wiring
from qutuner.passes.structures.gate_lists import circuit_of

_FLIPS = 4


def halved_rotations(circuit: QuantumCircuit, lender: Lender, shape: Shape) -> Iterator[Substitution]:
    if circuit.count_ops().get("mcx", 0) < 2:
        return
    wiring, taken = Wiring(circuit), set[int]()
    for start, step in enumerate(wiring.steps):
        if step.name == "mcx" and start not in taken and (run := _run(wiring, start)):
            first, second = dict.fromkeys(_controls(wiring, each) for each in run if wiring.is_flip(each))
            if len(first) + len(second) - 2 <= lender.count and taken.isdisjoint(run):
                taken.update(run)
                yield _shared(wiring, run, (first, second[::-1]), lender, shape)


def _controls(wiring: Wiring, position: int) -> tuple[int, ...]:
    return tuple(sorted(wiring.wires[position][:-1]))


def _run(wiring: Wiring, start: int) -> list[int]:
    """The four flips with the one-qubit gates between them, or nothing."""
    target = wiring.wires[start][-1]
    line, run, flips = wiring.lines[target], list[int](), list[int]()
    for position in (line[place] for place in range(wiring.place(target, start), len(line))):
        if wiring.is_flip(position) and wiring.wires[position][-1] == target:
            flips.append(position)
        elif len(wiring.wires[position]) > 1 or not wiring.steps[position].is_standard_gate():
            return []
        run.append(position)
        if len(flips) == _FLIPS:
            break
    is_repeated = len(flips) == _FLIPS and all(
        _controls(wiring, once) == _controls(wiring, again)
        and all(wiring.place(wire, again) == wiring.place(wire, once) + 1 for wire in _controls(wiring, once))
        for once, again in zip(flips[:2], flips[2:], strict=True)
    )
    return run if is_repeated else []


def _shared(
    wiring: Wiring, run: Sequence[int], halves: Sequence[Sequence[int]], lender: Lender, shape: Shape
) -> Substitution:
    own = [*halves[0], *halves[1], target := wiring.wires[run[0]][-1]]
    wires = [*own, *lender.lend([wire for half in halves for wire in half[1:]])]
    ladder, clean = Ladder(shape), iter(range(len(own), len(wires)))
    flags = {
        min(half): ladder.onto_one([own.index(wire) for wire in half], [next(clean) for _ in half[1:]])
        for half in halves
    }
    middle = [
        cx(flags[_controls(wiring, position)[0]], own.index(target))
        if wiring.is_flip(position)
        else Move((step := wiring.steps[position]).name, (own.index(target),), (*step.params,))
        for position in run
    ]
    return Substitution(run, wires, circuit_of(around(ladder.moves, middle), len(wires)))
