"""Arithmetic, oracles and linear circuits. Each builder takes a width that it does not exceed."""

from __future__ import annotations

from random import Random

from qiskit import QuantumCircuit
from qiskit.quantum_info import Clifford
from qiskit.synthesis import synth_clifford_ag, synth_clifford_greedy


def adder(width: int, random: Random) -> QuantumCircuit:
    """A ripple-carry adder, with its two numbers side by side or interleaved."""
    bits = (width - 2) // 2
    circuit = QuantumCircuit(2 * bits + 2)
    wires = range(1, 2 * bits + 1)
    a, b = (wires[::2], wires[1::2]) if random.random() < 0.5 else (wires[:bits], wires[bits:])
    _load_inputs(circuit, wires, random)
    columns = list(zip([0, *a], b, a, strict=False))
    for carry, total, addend in columns:
        circuit.cx(addend, total)
        circuit.cx(addend, carry)
        circuit.ccx(carry, total, addend)
    circuit.cx(a[-1], 2 * bits + 1)
    for carry, total, addend in reversed(columns):
        circuit.ccx(carry, total, addend)
        circuit.cx(addend, carry)
        circuit.cx(carry, total)
    return circuit


def multiplier(width: int, random: Random) -> QuantumCircuit:
    """Carry-less multiplication, or with each partial product passed through a spare qubit with one carry."""
    bits = (width - 1) // 4
    circuit = QuantumCircuit(4 * bits + 1)
    _load_inputs(circuit, range(2 * bits), random)
    carries = random.random() < 0.6
    for i in range(bits):
        for j in range(bits):
            place = 2 * bits + i + j
            if carries:
                circuit.ccx(i, bits + j, 4 * bits)
                circuit.ccx(4 * bits, place, place + 1)
                circuit.cx(4 * bits, place)
            circuit.ccx(i, bits + j, 4 * bits if carries else place)
    return circuit


def toffoli_network(width: int, random: Random) -> QuantumCircuit:
    """Compute a random Boolean function, copy its result out, and uncompute."""
    compute = QuantumCircuit(width)
    for _ in range(random.randint(width // 2 + 1, width + 2)):
        start = random.randrange(max(width - 6, 1))
        wires = random.sample(range(start, min(start + 6, width - 1)), random.choice([1, 2, 3, 3]))
        (compute.x, compute.cx, compute.ccx)[len(wires) - 1](*wires)
    circuit = QuantumCircuit(width)
    _load_inputs(circuit, range(width // 2), random)
    circuit.compose(compute, inplace=True)
    circuit.cx(wires[-1], width - 1)
    return circuit.compose(compute.inverse())


def grover(width: int, random: Random) -> QuantumCircuit:
    """Grover iterations, whose many-controlled gates use a ladder of spare qubits or none."""
    ladder = width > 6 or (width > 4 and random.random() < 0.5)
    data = list(range((width + 3) // 2 if ladder else width))
    circuit = QuantumCircuit(2 * len(data) - 3 if ladder else width)
    marked = random.sample(data, random.randint(1, len(data)))

    def flip_phase(zeros: list[int]) -> None:
        circuit.x(zeros)
        circuit.h(data[-1])
        if ladder:
            spare = range(len(data), circuit.num_qubits)
            rungs = list(zip([0, *spare], data[1:-1], [*spare, data[-1]], strict=True))
            for rung in rungs + rungs[-2::-1]:
                circuit.ccx(*rung)
        else:
            circuit.mcx(data[:-1], data[-1])
        circuit.h(data[-1])
        circuit.x(zeros)

    circuit.h(data)
    for _ in range(random.randint(1, 2)):
        flip_phase(marked)
        circuit.h(data)
        flip_phase(data)
        circuit.h(data)
    return circuit


def bernstein_vazirani(width: int, random: Random) -> QuantumCircuit:
    circuit = QuantumCircuit(width)
    circuit.x(width - 1)
    circuit.h(range(width))
    circuit.cx(sorted(random.sample(range(width - 1), random.randint(width // 3, width - 1))), width - 1)
    circuit.h(range(width - 1))
    return circuit


def cnot_network(width: int, random: Random) -> QuantumCircuit:
    """Random CX gates, alone or around phase gates."""
    circuit = QuantumCircuit(width)
    phases = random.choice([0, 0.4])
    for _ in range(random.randint(2 * width, 8 * width)):
        control, target = random.sample(range(width), 2)
        circuit.cx(control, target)
        if random.random() < phases:
            random.choice([circuit.t, circuit.tdg, circuit.s])(target)
    return circuit


def clifford(width: int, random: Random) -> QuantumCircuit:
    """Random Clifford gates, as they are or as a textbook synthesis of their product."""
    circuit = QuantumCircuit(width)
    synthesis = random.choice([None, synth_clifford_ag, synth_clifford_greedy])
    for _ in range(width * (4 * width if synthesis else random.randint(2, 6))):
        for qubit in (pair := random.sample(range(width), 2)):
            random.choice([circuit.h, circuit.h, circuit.s, circuit.sdg, circuit.x])(qubit)
        random.choice([circuit.cx, circuit.cx, circuit.cz])(*pair)
    return synthesis(Clifford(circuit)) if synthesis else circuit


def syndrome_extraction(width: int, random: Random) -> QuantumCircuit:
    """Encode, then collect random parity checks on spare qubits."""
    circuit = QuantumCircuit(width)
    data = range(width // 2 + 1)
    circuit.h(0)
    for qubit in data[1:]:
        circuit.cx(random.randrange(max(qubit - 3, 0), qubit), qubit)
    for check in range(len(data), width):
        start = check - len(data)
        entangle = random.choice([circuit.cx, circuit.cz])
        circuit.h(check)
        entangle(check, data[start : start + random.choice([2, 4])])
        circuit.h(check)
    return circuit


def _load_inputs(circuit: QuantumCircuit, wires: range, random: Random) -> None:
    prepare = random.choice([circuit.x, circuit.x, circuit.h])
    for wire in wires:
        if random.random() < 0.5:
            prepare(wire)
