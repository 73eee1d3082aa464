"""`inv @`, `pow(k) @`, `ctrl @` and `negctrl @`."""

from __future__ import annotations

from typing import Any

from qiskit import QuantumCircuit
from qiskit.circuit import Gate

from qutuner.circuits.qasm3.values import ProgramError, angle, integer

_MAX_QUBITS_FOR_MATRIX = 4


def growth(kind: str, argument: Any) -> int:
    """About how many times larger the modifier makes a gate."""
    if kind == "inv" or argument is None:
        return 1
    return max(1, abs(int(argument))) if kind == "pow" else max(1, integer(argument)) ** 2 // 16 + 1


def modified(gate: Gate, kind: str, argument: Any) -> Gate:
    if kind == "inv":
        return gate.inverse()
    if kind == "pow":
        return _power(gate, float(angle(argument)))
    controls = 1 if argument is None else integer(argument)
    return gate.control(controls, ctrl_state=0 if kind == "negctrl" else None, annotated=False)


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


def _power(gate: Gate, exponent: float) -> Gate:
    if not gate.is_parameterized() and 0 < gate.num_qubits <= _MAX_QUBITS_FOR_MATRIX:
        return gate.power(exponent)
    if type(gate).power is not Gate.power:  # A rotation, which scales its angle.
        return gate.power(exponent)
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
