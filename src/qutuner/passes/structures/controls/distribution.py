"""`DistributeControls`: a controlled circuit as its gates, with a control only on those that need one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from qiskit import QuantumCircuit
from qiskit.circuit import AnnotatedOperation, InverseModifier, library

from qutuner.circuits.certificate import Substitution
from qutuner.circuits.controlled import Controlled, as_controlled
from qutuner.circuits.meanings import meaning_of
from qutuner.circuits.qiskit_internals import instructions_of
from qutuner.ir.reading import Angle
from qutuner.passes.entry import PassContext
from qutuner.passes.structures.controls.kinds import is_adder, is_one_qubit_gate, is_unitary, wide_steps
from qutuner.passes.structures.controls.leaves import Leaf, needing_no_control
from qutuner.passes.structures.entry import spare_qubits


class _Body:
    """What stands under the controls. Its gates are on one qubit, or are better controlled whole."""

    def __init__(self, keeps_adders: bool) -> None:
        self._keeps_adders = keeps_adders
        self.leaves: list[Leaf] = []

    def keeps_whole(self, base: Any) -> bool:
        is_matrix = isinstance(base, library.UnitaryGate)
        return is_matrix or is_one_qubit_gate(base) or (self._keeps_adders and is_adder(base))

    def add(self, part: Controlled, wires: Sequence[int], controls: tuple[int, ...]) -> Angle:
        """Gives the phase that is left for `controls` to carry."""
        states, base, power, copies = part
        own, phase = wires[: len(states)], 0.0
        flips = [Leaf(controls, library.XGate(), (w,)) for w, on in zip(own, states, strict=True) if not on]
        self.leaves += flips
        for first in range(len(states), len(wires), base.num_qubits) if copies > 1 else [len(states)]:
            for _ in range(abs(power)):
                on = wires[first : first + base.num_qubits]
                phase += self._add_base(base, on, (*controls, *own), -1 if power < 0 else 1)
        if states and phase != 0:
            self.leaves.append(Leaf((*controls, *own[:-1]), library.PhaseGate(phase), (own[-1],)))
        self.leaves += flips
        return 0.0 if states else phase

    def _add_base(self, base: Any, wires: Sequence[int], controls: tuple[int, ...], sign: int) -> Angle:
        if self.keeps_whole(base):
            if sign < 0:
                base = base.inverse() if base.num_qubits == 1 else AnnotatedOperation(base, InverseModifier())
            self.leaves.append(Leaf(controls, base, tuple(wires)))
            return 0.0
        body = meaning_of(base)
        assert body is not None
        phase = sign * body.global_phase
        for step in list(instructions_of(body))[::sign]:
            part, on = as_controlled(step.operation), [wires[body.find_bit(q).index] for q in step.qubits]
            phase += self.add(part._replace(power=sign * part.power), on, controls)
        return phase


def find_distributions(context: PassContext, circuit: QuantumCircuit) -> Iterator[Substitution]:
    spare = spare_qubits(context, circuit)
    built: dict[int, tuple[Any, QuantumCircuit | None]] = {}
    for position, operation, wires in wide_steps(circuit):
        if id(operation) not in built:
            built[id(operation)] = operation, _distributed(operation, spare)
        if (out := built[id(operation)][1]) is not None:
            borrowed = range(circuit.num_qubits, circuit.num_qubits + out.num_qubits - len(wires))
            yield Substitution([position], [*wires, *borrowed], out)


def _distributed(operation: Any, spare: int) -> QuantumCircuit | None:
    whole, width = as_controlled(operation), operation.num_qubits
    count = len(whole.states)
    body = _Body(keeps_adders=spare > (count > 1))
    is_single = whole.copies == 1 and body.keeps_whole(whole.base) and 1 in (count, whole.base.num_qubits)
    if not count or is_single or not is_unitary(whole.base):
        return None
    phase = body.add(whole._replace(states=()), range(count, width), ())
    free = needing_no_control(body.leaves)
    switched = [leaf for place, leaf in enumerate(body.leaves) if place not in free]
    is_flagged = count > 1 and spare > 0 and sum(len(leaf.targets) for leaf in switched) + (phase != 0) > 1
    # Half of the spare qubits are left for the gates inside.
    ancillas = 0 if not is_flagged else count - 1 if 2 * (count - 1) <= spare else 1
    gathering = QuantumCircuit(width + ancillas)
    for wire in (wire for wire, state in enumerate(whole.states) if not state):
        gathering.x(wire)
    controls = list(range(count))
    for flag in range(width, width + ancillas):
        taken = 2 if ancillas > 1 else count
        gathering.mcx(controls[:taken], flag)
        controls[:taken] = [flag]
    out = gathering.copy()
    for place, leaf in enumerate(body.leaves):
        out.append(*leaf.under(() if place in free else controls), copy=False)
    if phase != 0:
        out.append(*Leaf((), library.PhaseGate(phase), (controls[-1],)).under(controls[:-1]))
    return out.compose(gathering.reverse_ops())
