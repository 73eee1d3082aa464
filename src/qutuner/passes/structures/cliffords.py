"""Dense Cliffords and linear functions in a depth that is linear in their width, along a path.

The constructions are Qiskit's, after Maslov and Yang (arXiv:2210.16195) and Kutin, Moulton and Smithline
(arXiv:quant-ph/0701194). They take about three times the gates that `Synthesis` does.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from qiskit import QuantumCircuit
from qiskit.circuit import CircuitInstruction
from qiskit.circuit.library import LinearFunction
from qiskit.quantum_info import Clifford
from qiskit.synthesis import synth_clifford_depth_lnn, synth_cnot_depth_line_kms

from qutuner.circuits.certificate import Substitution
from qutuner.circuits.meanings import is_users, meaning_of
from qutuner.circuits.qiskit_internals import instructions_of
from qutuner.ir.phase import phase_between
from qutuner.passes.entry import Assumption, PassContext, Setting
from qutuner.passes.structures.entry import structure_entry

_WHOLE = {"clifford", "linear_function"}
_LINEAR = {"cx", "swap", "linear_function"}
_CLIFFORD = {*_WHOLE, *_LINEAR, "h", "s", "sdg", "sx", "sxdg", "x", "y", "z", "cy", "cz", "ecr", "iswap"}
_LEAST_QUBITS = 6


def _is_clifford(step: CircuitInstruction) -> bool:
    return step.name in _CLIFFORD and (step.is_standard_gate() or not is_users(step.operation))


def _on_a_line(context: PassContext, circuit: QuantumCircuit, density: int) -> Iterator[Substitution]:
    """Of each unbroken run that has more entanglers than `density` hundredths of its width squared."""
    steps = instructions_of(circuit)
    for is_clifford, run in groupby(range(len(steps)), key=lambda place: _is_clifford(steps[place])):
        positions = list(run)
        if not is_clifford:
            continue
        wires, part = _written_out(circuit, [steps[position] for position in positions])
        if len(wires) < _LEAST_QUBITS or 100 * part.num_nonlocal_gates() < density * len(wires) ** 2:
            continue
        if all(steps[position].name in _LINEAR for position in positions):
            yield Substitution(positions, wires, synth_cnot_depth_line_kms(LinearFunction(part).linear))
            continue
        line = synth_clifford_depth_lnn(Clifford(part)).decompose()
        if (phase := phase_between(part, line)) is not None:
            line.global_phase += phase
            yield Substitution(positions, wires, line)


def _written_out(
    circuit: QuantumCircuit, steps: Sequence[CircuitInstruction]
) -> tuple[list[int], QuantumCircuit]:
    qubits = sorted(
        {qubit for step in steps for qubit in step.qubits}, key=lambda q: circuit.find_bit(q).index
    )
    part = QuantumCircuit(qubits)
    for step in steps:
        if step.name in _WHOLE:
            part.compose(meaning_of(step.operation), step.qubits, inplace=True)
        else:
            part.append(step)
    return [circuit.find_bit(qubit).index for qubit in qubits], part


def _may_be_dense(circuit: QuantumCircuit) -> bool:
    return not _WHOLE.isdisjoint(circuit.count_ops()) or circuit.num_nonlocal_gates() > 2 * circuit.num_qubits


LINE_CLIFFORDS = replace(
    structure_entry(
        "LineCliffords",
        _on_a_line,
        "Dense Cliffords and linear functions in linear depth along a path",
        2e-5,
        _may_be_dense,
        density=Setting(25, 0, 10_000, (10, 25, 50)),
    ),
    needs=frozenset({Assumption.DEPTH}),
)
