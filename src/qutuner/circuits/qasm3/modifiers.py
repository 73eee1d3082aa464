"""`inv @`, `pow(k) @`, `ctrl @` and `negctrl @`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import pi
from typing import Any

from qiskit import QuantumCircuit
from qiskit.circuit import Gate

from qutuner.circuits.limits import MAX_QUBITS
from qutuner.circuits.qasm3.values import ProgramError, angle, integer

_MAX_QUBITS_FOR_MATRIX = 4
_GATES_PER_CONTROL = 15  # A control turns a CX into a Toffoli.


def modified(
    gate: Gate, modifiers: Sequence[tuple[str, Any]], size: int, spend: Callable[[int], None]
) -> Gate:
    """Apply modifiers, given as written. `spend` is told of the operations that each adds, before it does."""
    states: list[bool] = []
    for kind, argument in modifiers:
        if kind in ("ctrl", "negctrl"):
            count = 1 if argument is None else integer(argument)
            if not 0 < count <= MAX_QUBITS - len(states):
                raise ProgramError(f"a gate can have from 1 to {MAX_QUBITS:,} controls, which is the limit")
            states += [kind == "ctrl"] * count
    composite = type(gate) is Gate
    for kind, argument in reversed(modifiers):
        if kind == "inv":
            gate = gate.inverse()
        elif kind == "pow":
            exponent = float(angle(argument))
            if not exponent.is_integer() and _is_past_a_half_turn(gate):
                gate = Gate.power(
                    gate, exponent
                )  # The principal root, where scaling the angle gives another.
            elif _has_closed_power(gate):
                gate = gate.power(exponent)
            else:
                spend(size := size * max(1, abs(int(exponent))))
                gate, composite = _repeated(gate, exponent), True
    if not states:
        return gate
    # All controls go on at once: one by one, each would multiply the size again.
    spend(size * len(states) * (_GATES_PER_CONTROL if composite else 1))
    return gate.control(
        len(states), ctrl_state=sum(on << at for at, on in enumerate(states)), annotated=False
    )


def with_phase(gate: Gate, phase: Any) -> Gate:
    """One gate that includes the phase, so that modifiers act on both."""
    whole = Gate(f"{gate.name}_phased", gate.num_qubits, gate.params)
    whole.definition = QuantumCircuit(gate.num_qubits, global_phase=phase)
    whole.definition.append(gate, range(gate.num_qubits))
    return whole


def flattened(gate: Gate) -> Gate:
    """The gate over library gates alone, since Qiskit modifies a gate by the names in it."""
    flat = Gate(f"{gate.name}_flat", gate.num_qubits, gate.params)
    flat.definition = QuantumCircuit(gate.num_qubits, global_phase=gate.definition.global_phase)
    for step in gate.definition.data:
        wires = [gate.definition.find_bit(qubit).index for qubit in step.qubits]
        if type(step.operation) is Gate:
            flat.definition.compose(flattened(step.operation).definition, wires, inplace=True)
        else:
            flat.definition.append(step.operation, wires)
    return flat


def _is_past_a_half_turn(gate: Gate) -> bool:
    if gate.is_parameterized() or not 0 < gate.num_qubits <= _MAX_QUBITS_FOR_MATRIX:
        return False
    return any(isinstance(value, float) and not -pi < value <= pi for value in gate.params)


def _has_closed_power(gate: Gate) -> bool:
    is_rotation = type(gate).power is not Gate.power
    return is_rotation or (not gate.is_parameterized() and 0 < gate.num_qubits <= _MAX_QUBITS_FOR_MATRIX)


def _repeated(gate: Gate, exponent: float) -> Gate:
    if not exponent.is_integer():
        raise ProgramError(
            f"a fractional power needs a gate with no inputs, on at most {_MAX_QUBITS_FOR_MATRIX} qubits"
        )
    once = gate if exponent >= 0 else gate.inverse()
    repeated = Gate(f"{gate.name}_pow", gate.num_qubits, gate.params)
    repeated.definition = QuantumCircuit(gate.num_qubits)
    for _ in range(abs(int(exponent))):
        repeated.definition.append(once, range(gate.num_qubits))
    return repeated
