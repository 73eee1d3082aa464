"""`FactorControls`: a run of X gates that share a control, taken as one controlled circuit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import takewhile

from qiskit import QuantumCircuit
from qiskit.circuit import library

from qutuner.circuits.certificate import Substitution
from qutuner.passes.entry import PassContext
from qutuner.passes.structures.controls.additions import as_addition
from qutuner.passes.structures.controls.carries import rippled
from qutuner.passes.structures.controls.leaves import Leaf, needing_no_control
from qutuner.passes.structures.controls.wiring import Wiring
from qutuner.passes.structures.entry import spare_qubits
from qutuner.passes.structures.gate_lists import circuit_of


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
    if clean is not None and (addition := as_addition(leaves, len(wires))):
        return Substitution(run, [*wires, clean], circuit_of(rippled(addition, len(wires)), len(wires) + 1))
    out = QuantumCircuit(len(wires))
    for place, leaf in enumerate(leaves):
        out.append(*leaf.under(() if place in free else (0,)), copy=False)
    return Substitution(run, wires, out)
