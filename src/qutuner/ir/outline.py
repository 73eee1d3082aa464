"""A circuit as arrays, in a few milliseconds. A gate that would need synthesis is estimated from its kind."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import AnnotatedOperation, ControlledGate, library
from qiskit.quantum_info import Clifford

from qutuner.circuits.evolutions import is_plain_product
from qutuner.circuits.loops import turns_of
from qutuner.circuits.qiskit_internals import instructions_of, stored_definition
from qutuner.circuits.readout import is_readout
from qutuner.circuits.vocabulary import JUMPS
from qutuner.ir.c_api import qiskit_api

# With the CX gates that each takes. Those after `reset` are estimates, as one row for each pair of qubits.
ENTANGLERS = {
    **dict.fromkeys("id x y z h s sdg sx sxdg t tdg rx ry rz p u1 u2 u3 u r".split(), 0),  # noqa: SIM905
    **dict.fromkeys(("cx", "cy", "cz", "ecr", "ch"), 1),
    **dict.fromkeys("cp cu1 cs csdg csx crx cry crz cu cu3 rxx ryy rzz rzx iswap dcx".split(), 2),  # noqa: SIM905
    **{"xx_plus_yy": 2, "xx_minus_yy": 2, "swap": 3, "rccx": 3, "ccx": 6, "ccz": 6, "cswap": 8},
    **{"measure": 0, "reset": 0},
    **dict.fromkeys(("evolution", "fourier", "clifford", "matrix", "controls", "arithmetic", "opaque"), 1),
}
NAMES = tuple(ENTANGLERS)
CODES = {name: code for code, name in enumerate(NAMES)}

_GATE_CODES = {name: code for name, code in CODES.items() if code <= CODES["reset"]}
_OTHER = 255
_RECORD = np.dtype([("code", "i2"), ("wires", "i2", 3), ("angles", "f4", 3)])
_ADDERS = (library.HalfAdderGate, library.FullAdderGate, library.ModularAdderGate)
_STATES = ("state_preparation", "initialize", "diagonal", "multiplexer", "ucrx", "ucry", "ucrz")
# Past these, evenly spaced instructions stand for the rest.
_MOST_UNUSUAL, _MOST_ROWS = 600, 200_000
_FEWEST_UNUSUAL = 3
_MOST_TERMS, _RUNS = 600, 6
_WIDEST_DENSE = 200
_DEEPEST = 20


@dataclass
class Outline:
    """One row for each gate. `wires` is padded with -1, and a row stands for `repeats` gates.

    A Pauli is a row of letters: 1 for X, 2 for Z and 3 for Y.
    """

    codes: np.ndarray
    wires: np.ndarray
    angles: np.ndarray
    repeats: np.ndarray
    others: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))  # Counts, by kind.
    # Some of each evolution's, with the number that each stands for.
    terms: list[tuple[np.ndarray, float]] = field(default_factory=list)


def outline_of(circuit: QuantumCircuit) -> Outline:
    return _Outliner().of(circuit, _MOST_UNUSUAL, _MOST_ROWS, 0)


class _Outliner:
    def __init__(self) -> None:
        self._known: dict[int, tuple[Any, Outline]] = {}

    def of(self, circuit: QuantumCircuit, most_unusual: int, most_rows: int, depth: int) -> Outline:
        steps = instructions_of(circuit)
        records = np.frombuffer(qiskit_api().outline(steps, _GATE_CODES), _RECORD)
        is_plain = records["code"] != _OTHER
        plain = records[is_plain]
        whole = Outline(plain["code"], plain["wires"], plain["angles"], np.ones(len(plain), np.float32))
        if not len(unusual := np.flatnonzero(~is_plain)):
            return whole
        count = min(len(unusual), max(most_unusual, _FEWEST_UNUSUAL if depth < 3 else 1))
        chosen, scale = unusual[np.linspace(0, len(unusual) - 1, count).astype(int)], len(unusual) / count
        wire_of = {qubit: wire for wire, qubit in enumerate(circuit.qubits)}
        parts, places = [whole], [np.flatnonzero(is_plain)]
        for position in chosen.tolist():
            step = steps[position]
            if step.name in ("barrier", "delay", *JUMPS) or not step.qubits or is_readout(step.name):
                whole.others["barrier"] += scale * (step.name == "barrier")
                continue
            wires = np.array([*(wire_of[qubit] for qubit in step.qubits), -1], np.int16)
            uses = scale * (turns_of(step.operation) if step.name == "for_loop" else 1)
            for inner in self._inside(step, most_unusual // count, most_rows // count, depth + 1):
                kept = min(len(inner.codes), max(most_rows // count, 16))
                repeats = inner.repeats[:kept] * np.float32(uses * len(inner.codes) / max(kept, 1))
                parts.append(
                    Outline(inner.codes[:kept], wires[inner.wires[:kept]], inner.angles[:kept], repeats)
                )
                places.append(np.full(kept, position))
                for name, each in inner.others.items():
                    whole.others[name] += uses * each
                whole.terms += ((letters, uses * each) for letters, each in inner.terms)
            whole.others["block" if step.is_control_flow() else "unusual"] += scale
        order = np.argsort(np.concatenate(places), kind="stable")
        columns = zip(*((part.codes, part.wires, part.angles, part.repeats) for part in parts), strict=True)
        codes, wires, angles, repeats = (np.concatenate(column)[order] for column in columns)
        return Outline(codes, wires, angles, repeats, whole.others, whole.terms)

    def _inside(self, step: Any, most_unusual: int, most_rows: int, depth: int) -> Iterator[Outline]:
        operation = step.operation
        if depth > _DEEPEST:
            return
        if step.is_control_flow():
            yield from (self.of(block, most_unusual, most_rows, depth) for block in operation.blocks)
            return
        if id(operation) not in self._known:
            if (outline := _estimate(operation)) is None:
                body = stored_definition(operation)
                outline = (
                    _chain("opaque", operation.num_qubits, 4 * operation.num_qubits)
                    if body is None
                    else self.of(body, most_unusual, most_rows, depth)
                )
            self._known[id(operation)] = operation, outline
        yield self._known[id(operation)][1]


def _estimate(operation: Any) -> Outline | None:
    width = operation.num_qubits
    if is_plain_product(operation):
        return _evolution(operation)
    if isinstance(operation, library.QFTGate) or operation.name == "qft_dg":
        return _dense("fourier", width, 2)
    if isinstance(operation, Clifford | library.LinearFunction):
        return _dense("clifford", width, 1 if isinstance(operation, Clifford) else 0.7)
    is_product = operation.name in _STATES[:2] and len(operation.params) <= width  # A label, or a number.
    if is_product or isinstance(operation, library.PermutationGate):
        return _rows("swap", np.empty((0, 2)), 1)
    if isinstance(operation, library.UnitaryGate | library.Isometry) or operation.name in _STATES:
        size = 2.0 ** min(width, 40) if operation.name in _STATES else 0.45 * 4.0 ** min(width, 20)
        return _dense("matrix", width, 3 if width == 2 else size / max(math.comb(width, 2), 1))
    if isinstance(operation, _ADDERS):
        return _chain("arithmetic", width, 10)
    if isinstance(operation, library.MultiplierGate):
        return _dense("arithmetic", width, 40)
    if isinstance(operation, ControlledGate | AnnotatedOperation) and width > 2:
        return _chain("controls", width, min(3 * width, 100))
    return None


def _evolution(gate: library.PauliEvolutionGate) -> Outline:
    """Each term is a ladder of CX gates along its qubits, and its mirror image."""
    paulis, formula = gate.operator.paulis, gate.synthesis
    repeats = formula.reps * (1 if formula.order == 1 else 2 * 5 ** (formula.order // 2 - 1))
    letters = paulis.x.view(np.uint8) + 2 * paulis.z.view(np.uint8)
    stride = 1 + letters.size // (5 * _MOST_ROWS)
    terms, wires = np.nonzero(letters[::stride])
    pairs = np.stack([wires[:-1], wires[1:]], axis=1)[terms[:-1] == terms[1:]]
    outline = _rows("evolution", pairs, 2 * repeats * stride)
    runs = np.concatenate([run[: _MOST_TERMS // _RUNS] for run in np.array_split(letters, _RUNS)])
    outline.terms.append((runs, repeats * len(letters) / max(len(runs), 1)))
    return outline


def _dense(kind: str, width: int, each: float) -> Outline:
    if width > _WIDEST_DENSE:
        return _chain(kind, width, each * width / 2)
    return _rows(kind, np.stack(np.triu_indices(width, 1), axis=1), each)


def _chain(kind: str, width: int, each: float) -> Outline:
    return _rows(kind, np.array([*pairwise(range(width))]).reshape(-1, 2), each)


def _rows(kind: str, pairs: np.ndarray, each: float) -> Outline:
    wires = np.full((len(pairs), 3), -1, np.int16)
    wires[:, :2] = pairs
    codes, repeats = np.full(len(pairs), CODES[kind], np.int16), np.full(len(pairs), each, np.float32)
    return Outline(codes, wires, np.zeros((len(pairs), 3), np.float32), repeats)
