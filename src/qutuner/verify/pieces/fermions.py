"""Compares free-fermion networks of any width, by their single-particle matrices or Slater determinants."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from qiskit import QuantumCircuit
from qiskit.circuit import CircuitInstruction
from qiskit.circuit.library import UnitaryGate
from qiskit.quantum_info import Operator

from qutuner.circuits.modes import MODES, Modes
from qutuner.circuits.qiskit_internals import instructions_of
from qutuner.verify.claim import Claim
from qutuner.verify.definitions import definition_of
from qutuner.verify.dense import State
from qutuner.verify.effort import REPLAY_WORK, Effort
from qutuner.verify.pieces.piece import Piece
from qutuner.verify.reading import READ_WORK
from qutuner.verify.verdict import Check, Gap, by_gap

_NEAR = 1e-5
_EXCHANGED = np.ix_([0, 2, 1, 3], [0, 2, 1, 3])
_IDENTITY = np.eye(2, dtype=complex)


class _Network(NamedTuple):
    """Within `error`, a circuit undoes `starts`, moves each particle by `matrix` and applies `ends`."""

    starts: State
    matrix: State
    ends: State
    phase: float
    error: float


def compare_fermions(piece: Piece, claim: Claim, effort: Effort) -> Check | None:
    """The note only proposes bases. Whatever does not fit them counts in the distance."""
    if MODES not in piece.after.metadata or piece.before.num_parameters or piece.after.num_parameters:
        return None
    effort.budget(REPLAY_WORK).spend(READ_WORK * (len(piece.before.data) + len(piece.after.data)))
    notes = piece.after.metadata[MODES]
    # From zero the matrices may differ, but only modes that start empty or filled make a determinant.
    as_states = piece.is_from_zero and all(np.abs(note.starts).min(axis=1).max() < _NEAR for note in notes)
    before, after = (
        _network(circuit, note, as_states)
        for circuit, note in zip((piece.before, piece.after), notes, strict=True)
    )
    # Bases that differ by phases alone are the same but for a phase of each mode.
    change = before.ends.conj().mT @ after.ends
    phases = np.exp(1j * np.angle(change.diagonal(axis1=1, axis2=2)))
    error = before.error + after.error + _distance(change, phases[:, None, :] * _IDENTITY)
    left = before.matrix.conj().T @ (after.matrix * (phases[:, 1] / phases[:, 0])[:, None])
    distance, lead = (_between_states if as_states else _between_operators)(left, before, after)
    lead += after.phase - before.phase + float(np.angle(phases[:, 0]).sum())
    inputs = "|0...0>" if as_states else "all inputs"
    return by_gap("free fermions", Gap((error + distance) ** 2, lead), inputs, claim.tolerance, exact=True)


def _between_operators(left: State, before: _Network, after: _Network) -> tuple[float, float]:
    """On many particles, the phases of `left` are the sums of any of its phases on one."""
    angles = np.angle(np.linalg.eigvals(left))
    return float(np.abs(angles).sum() / 2) + _distance(before.starts, after.starts), float(angles.sum() / 2)


def _between_states(left: State, before: _Network, after: _Network) -> tuple[float, float]:
    error, lead, filled = 0.0, 0.0, []
    for sign, network in ((-1, before), (1, after)):
        amplitudes = network.starts[:, 0].conj()
        filled.append(is_filled := _filled(network.starts))
        kept = np.where(is_filled, amplitudes[:, 1], amplitudes[:, 0])
        error += float(np.hypot(np.abs(amplitudes).min(axis=1), 1 - np.abs(kept)).sum())
        lead += sign * float(np.angle(kept).sum())
    overlap = np.linalg.det(left[np.ix_(*filled)]) if filled[0].sum() == filled[1].sum() else 0.0
    return error + float(np.sqrt(2 * abs(1 - abs(overlap)))), lead + float(np.angle(overlap))


def _network(circuit: QuantumCircuit, modes: Modes, as_state: bool) -> _Network:
    width, wire_of = circuit.num_qubits, {qubit: wire for wire, qubit in enumerate(circuit.qubits)}
    starts = _bases(modes.starts, width)
    waiting = list(starts)  # On each wire, what follows the rotations so far and the open block.
    blocks: dict[int, State] = {}  # Those that are open, by their lower wire.
    known = dict(enumerate(_filled(starts))) if as_state else {}
    matrix, phase, error = np.eye(width, dtype=complex), float(circuit.global_phase), 0.0
    for position, step in enumerate(instructions_of(circuit)):
        gate, wires = _matrix_of(step), [wire_of[qubit] for qubit in step.qubits]
        if len(wires) == 1:
            waiting[wires[0]] = gate @ waiting[wires[0]]
            continue
        low = min(wires)
        if sorted(wires) != [low, low + 1] or low - 1 in blocks or low + 1 in blocks:
            raise ValueError("a free-fermion network is not in blocks on neighbouring wires")
        block = (gate if wires[0] == low else gate[_EXCHANGED]) @ _pair(*waiting[low : low + 2])
        blocks[low] = block @ blocks[low] if low in blocks else block
        waiting[low : low + 2] = _IDENTITY, _IDENTITY
        if position in modes.ends:
            waiting[low : low + 2] = _bases(modes.ends[position], 2)
            block = _pair(*waiting[low : low + 2]).conj().T @ blocks.pop(low)
            lead, rotation, distance = _rotation(block, known.pop(low, None), known.pop(low + 1, None))
            matrix[low : low + 2] = rotation @ matrix[low : low + 2]
            phase, error = phase + lead, error + distance
    if blocks:
        raise ValueError("a block of a free-fermion network has no end")
    return _Network(starts, matrix, np.array(waiting), phase, error)


def _rotation(block: State, lower: bool | None, upper: bool | None) -> tuple[float, State, float]:
    """The nearest phase and rotation, and their distance. Of a known lone particle only its image counts."""
    if lower is not None and upper is not None and lower != upper:
        image = block[:, 1 if lower else 2]
        ideal = np.array([0, *_unit(image[1:3]), 0])
        rotation = _bases(ideal[None, 1:3], 1)[0]
        return 0.0, rotation if lower else rotation[:, ::-1], float(np.linalg.norm(image - ideal))
    phase = np.exp(1j * np.angle(block[0, 0]))
    rotation = _bases(block[None, 1:3, 1] / phase, 1)[0]
    twist = np.exp(1j * np.angle(np.vdot(rotation[:, 1], block[1:3, 2]) / phase))
    rotation[:, 1] *= twist
    ideal = np.diag([1, 0, 0, twist])
    ideal[1:3, 1:3] = rotation
    return float(np.angle(phase)), rotation, float(np.linalg.norm(block - phase * ideal))


def _matrix_of(step: CircuitInstruction) -> State:
    if step.is_standard_gate() or isinstance(step.operation, UnitaryGate):
        return np.asarray(step.matrix)
    meaning = definition_of(step.operation)
    if len(step.qubits) > 2 or not all(inner.is_standard_gate() for inner in meaning.data):
        raise ValueError(f"'{step.name}' is no gate of a free-fermion network")
    return np.asarray(Operator(meaning).data)


def _bases(vectors: State, count: int) -> State:
    """Unitary matrices with these first columns, whatever the vectors are."""
    if np.shape(vectors) != (count, 2):
        raise ValueError("a free-fermion network has the wrong number of modes")
    return np.array([[[a, -b.conjugate()], [b, a.conjugate()]] for a, b in map(_unit, vectors)], complex)


def _unit(vector: State) -> tuple[complex, complex]:
    a, b = map(complex, vector)
    length = (abs(a) ** 2 + abs(b) ** 2) ** 0.5
    return (a / length, b / length) if length > 1e-100 else (1, 0)


def _pair(lower: State, upper: State) -> State:
    return np.multiply.outer(upper, lower).transpose(0, 2, 1, 3).reshape(4, 4)


def _filled(starts: State) -> NDArray[np.bool_]:
    return np.abs(starts[:, 0, 1]) > np.abs(starts[:, 0, 0])


def _distance(first: State, second: State) -> float:
    """Between two products of one-qubit gates, at most."""
    return float(np.linalg.norm(first - second, axis=(1, 2)).sum())
