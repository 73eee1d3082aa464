"""Circuits that measure on the way, and act on what they find."""

from __future__ import annotations

import math
from functools import reduce
from random import Random

from qiskit import QuantumCircuit
from qiskit.circuit.classical import expr

from qutuner.pipeline.families.algorithms import angle


def measured_ghz(width: int, random: Random) -> QuantumCircuit:
    """A GHZ state in constant depth: measure the neighbours' parities, and flip the qubits that disagree."""
    circuit, data, checks = _data_and_checks(width)
    circuit.h(data)
    _measure_parities(circuit, data, checks)
    for bit, qubit in enumerate(data[1:]):
        with circuit.if_test(expr.lift(reduce(expr.bit_xor, circuit.clbits[: bit + 1]))):
            circuit.x(qubit)
    return circuit


def repetition_code(width: int, random: Random) -> QuantumCircuit:
    """Rounds of parity checks on one encoded qubit, each of which undoes the lone flips that it finds."""
    circuit, data, checks = _data_and_checks(width)
    circuit.ry(angle(random), data[0])
    circuit.cx(data[0], data[1:])
    for _ in range(random.randint(2, 4)):
        _measure_parities(circuit, data, checks)
        for bit, qubit in enumerate(data[1:-1]):
            with circuit.if_test(expr.bit_and(*circuit.clbits[bit : bit + 2])):
                circuit.x(qubit)
        circuit.reset(checks)
    return circuit


def iterative_phase_estimation(width: int, random: Random) -> QuantumCircuit:
    """One qubit reads the phase that turns all the others, from its last bit to its first."""
    bits, system = random.randint(3, 6), range(1, width)
    turns = [random.randrange(2**bits) / 2**bits for _ in system]
    circuit = QuantumCircuit(width, bits)
    circuit.x(system)
    for bit in range(bits):
        circuit.h(0)
        for qubit, turn in zip(system, turns, strict=True):
            circuit.cp(math.tau * (turn * 2 ** (bits - 1 - bit) % 1), 0, qubit)
        for known in range(bit):
            with circuit.if_test((circuit.clbits[known], 1)):
                circuit.p(-math.pi / 2 ** (bit - known), 0)
        circuit.h(0)
        circuit.measure(0, bit)
        circuit.reset(0)
    return circuit


def _data_and_checks(width: int) -> tuple[QuantumCircuit, range, range]:
    checks = (width - 1) // 2
    return QuantumCircuit(2 * checks + 1, checks), range(checks + 1), range(checks + 1, 2 * checks + 1)


def _measure_parities(circuit: QuantumCircuit, data: range, checks: range) -> None:
    circuit.cx(data[:-1], checks)
    circuit.cx(data[1:], checks)
    circuit.measure(checks, circuit.clbits)
