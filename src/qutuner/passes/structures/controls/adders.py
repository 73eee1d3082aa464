"""`RippleAdders`: the library's adders, plain or under one control, as carry chains."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from qiskit import QuantumCircuit
from qiskit.circuit import library

from qutuner.circuits.certificate import Substitution
from qutuner.circuits.controlled import as_controlled
from qutuner.passes.entry import PassContext
from qutuner.passes.structures.controls.carries import Addition, rippled
from qutuner.passes.structures.controls.kinds import is_adder, wide_steps
from qutuner.passes.structures.controls.sketch import around, opened, undone
from qutuner.passes.structures.entry import spare_qubits
from qutuner.passes.structures.gate_lists import circuit_of


def find_adders(context: PassContext, circuit: QuantumCircuit) -> Iterator[Substitution]:
    spare = spare_qubits(context, circuit)
    for position, operation, wires in wide_steps(circuit):
        states, base, power, _ = as_controlled(operation)
        if is_adder(base) and len(states) <= 1:
            addition = _addition_of(base, len(states))
            if addition.carry_in is None:
                wires.append(circuit.num_qubits)
            if addition.carry_in is not None or spare:
                yield Substitution([position], wires, _circuit(addition, states, power, len(wires)))


def _addition_of(gate: Any, controls: int) -> Addition:
    size, is_full = gate.num_state_qubits, isinstance(gate, library.FullAdderGate)
    first = controls + is_full
    return Addition(
        addend=range(first, first + size),
        total=range(first + size, first + 2 * size),
        carry_in=controls if is_full else None,
        carry_out=None if isinstance(gate, library.ModularAdderGate) else first + 2 * size,
        control=0 if controls else None,
    )


@lru_cache(maxsize=64)
def _circuit(addition: Addition, states: tuple[bool, ...], power: int, width: int) -> QuantumCircuit:
    once = rippled(addition, width - 1)
    return circuit_of(around(opened(states), (undone(once) if power < 0 else once) * abs(power)), width)
