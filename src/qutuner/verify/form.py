"""What must survive compilation and needs no simulation to check."""

from __future__ import annotations

from qiskit import QuantumCircuit

from qutuner.circuits.parameters import parameters_on_gates
from qutuner.circuits.placed import Placed
from qutuner.verify.program import Program


def form_fault(source: QuantumCircuit, compiled: Placed) -> str | None:
    """What is wrong with the layout, the classical registers or the free parameters, if anything."""
    circuit = compiled.circuit
    for name, wires in (("initial", compiled.starts), ("final", compiled.ends)):
        if not len(wires) == source.num_qubits == len(set(wires) & set(range(circuit.num_qubits))):
            return f"the {name} layout does not give each of the {source.num_qubits} qubits a wire of its own"
    if _registers(source) != _registers(circuit) or source.num_clbits != circuit.num_clbits:
        return f"the classical registers changed from {_listed(source)} to {_listed(circuit)}"
    changed = {p.name for p in source.parameters} ^ {p.name for p in circuit.parameters}
    if changed:
        return f"the free parameters changed: {', '.join(sorted(changed))}"
    if unplaced := _placed_names(source) - _placed_names(circuit):
        return f"the free parameter {min(unplaced)} is no longer on a gate"
    return None


def content_fault(source: Program, compiled: Program, measured_bits_only: bool) -> str | None:
    """Which barrier, delay, reset or measurement went missing, if any."""
    if lost := source.barrier_widths - compiled.barrier_widths:
        return f"a barrier on {min(lost)} qubits is missing"
    if source.measures != compiled.measures:
        return "only one of the circuits measures"
    # What lies under a condition that never holds may go.
    if not source.branches and (unread := source.measured_bits - compiled.measured_bits):
        return f"bit {min(unread)} is no longer measured"
    if not measured_bits_only and compiled.resets < source.resets:
        return "a reset is missing"
    # A scheduling stage merges delays with the time for which a qubit idles anyway.
    if not measured_bits_only and compiled.delays < source.delays and not compiled.is_scheduled:
        return "a delay is missing"
    return None


def _placed_names(circuit: QuantumCircuit) -> set[str]:
    return {parameter.name for parameter in parameters_on_gates(circuit)}


def _registers(circuit: QuantumCircuit) -> list[tuple[str, list[int]]]:
    return [(register.name, [circuit.find_bit(bit).index for bit in register]) for register in circuit.cregs]


def _listed(circuit: QuantumCircuit) -> str:
    registers = ", ".join(f"{register.name}[{register.size}]" for register in circuit.cregs)
    return f"{registers or 'none'} ({circuit.num_clbits} bits)"
