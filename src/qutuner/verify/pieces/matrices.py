"""Compares a piece on few wires with its part by the image of every allowed input."""

from __future__ import annotations

import numpy as np
from qiskit import QuantumCircuit

from qutuner.circuits.placed import Placed
from qutuner.verify import gates
from qutuner.verify._native import Fused
from qutuner.verify.claim import Claim
from qutuner.verify.dense import State
from qutuner.verify.effort import READING_WORK, Effort
from qutuner.verify.pieces.fermions import compare_fermions
from qutuner.verify.pieces.piece import Piece, PieceMethod
from qutuner.verify.program import Clear, Program, Run, flattened
from qutuner.verify.reading import Reading
from qutuner.verify.verdict import Check, Gap, by_gap

_MOST_BITS = 16
_MOST_WORK = 1e10


def compare_columns(piece: Piece, claim: Claim, effort: Effort) -> Check | None:
    """Both may open with a reset of every wire, as `Initialize` does."""
    width = piece.before.num_qubits
    opens_with_reset = bool(piece.after.data) and piece.after.data[0].name == "reset"
    inputs = [] if opens_with_reset else [wire for wire in range(width) if wire not in piece.zero]
    if width + len(inputs) > _MOST_BITS:
        return None
    programs = [_program(circuit, piece, effort) for circuit in (piece.before, piece.after)]
    resets = {Clear(wire) for wire in range(width) if opens_with_reset}
    for program in programs:
        opening, rest = program.steps[: len(resets)], program.steps[len(resets) :]
        if not all(isinstance(step, Clear) for step in opening) or set(opening) != resets:
            return None
        if not all(isinstance(step, Run) for step in rest):
            return None
    before, after = (_columns(program, inputs, effort) for program in programs)
    phase = float(np.angle(np.vdot(before, after)))
    distance = float(np.linalg.norm(after - np.exp(1j * phase) * before, 2))
    return by_gap("columns", Gap(distance**2, phase), "all allowed inputs", claim.tolerance, exact=True)


def _program(circuit: QuantumCircuit, piece: Piece, effort: Effort) -> Program:
    wires, budget = tuple(range(circuit.num_qubits)), effort.budget(READING_WORK)
    return flattened(Reading.of_circuit(Placed(circuit, wires, wires), piece.draw, budget), budget)


def _columns(program: Program, inputs: list[int], effort: Effort) -> State:
    """One row for each input, which idle wires above the program's own number."""
    numbers, budget = np.arange(2 ** len(inputs)), effort.budget(_MOST_WORK)
    states = np.zeros((len(numbers), 2**program.width), complex)
    states[numbers, sum(((numbers >> bit & 1) << wire for bit, wire in enumerate(inputs)), 0 * numbers)] = 1
    rows = np.concatenate([gates.as_rows([]), *(s.rows for s in program.steps if isinstance(s, Run))])
    evolved = Fused(rows, program.width + len(inputs), budget).evolve(states.ravel(), budget)
    return np.asarray(np.exp(1j * program.phase) * evolved.reshape(states.shape))


METHODS: tuple[PieceMethod, ...] = (compare_columns, compare_fermions)
