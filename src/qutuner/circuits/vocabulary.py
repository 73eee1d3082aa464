"""The gates that a file may use without defining them: Qiskit's, and the names that other tools export."""

from __future__ import annotations

from collections.abc import Callable
from math import pi
from typing import Any

from qiskit import QuantumCircuit, qasm2
from qiskit.circuit import Gate, library
from qiskit.qasm2 import CustomInstruction

STANDARD_GATES: dict[str, Gate] = {
    name: gate
    for name, gate in library.get_standard_gate_name_mapping().items()
    if isinstance(gate, Gate) and gate.num_qubits
}
JUMPS = frozenset({"break_loop", "continue_loop"})  # Which Qiskit's CONTROL_FLOW_OP_NAMES leaves out.
LEGACY_NAMES = frozenset(entry.name for entry in qasm2.LEGACY_CUSTOM_INSTRUCTIONS)

_SYNONYMS = {
    "u": ("U",),
    "cx": ("CX", "cnot"),
    "p": ("phase", "phaseshift"),
    "cp": ("cphase", "cphaseshift"),
    "id": ("i",),
    "sdg": ("si",),
    "tdg": ("ti",),
    "sx": ("v",),
    "sxdg": ("vi", "vdg"),
    "csx": ("cv",),
    "ccx": ("ccnot", "toffoli"),
    "cswap": ("fredkin",),
    "rxx": ("xx",),
    "ryy": ("yy",),
    "rzz": ("zz",),
    "r": ("U1q", "u1q", "prx"),
}


def _composite(name: str, width: int, *parts: tuple[Gate, list[int]], angles: tuple[Any, ...]) -> Gate:
    gate = Gate(name, width, list(angles))
    gate.definition = QuantumCircuit(width)
    for part, qubits in parts:
        gate.definition.append(part, qubits)
    return gate


def _phase_on_state(name: str, flipped: list[int]) -> Callable[[Any], Gate]:
    flips = [(library.XGate(), [qubit]) for qubit in flipped]
    return lambda t: _composite(name, 2, *flips, (library.CPhaseGate(t), [0, 1]), *flips, angles=(t,))


def _rxxyyzz(a: Any, b: Any, c: Any) -> Gate:
    parts = library.RXXGate(a), library.RYYGate(b), library.RZZGate(c)
    return _composite("rxxyyzz", 2, *((part, [0, 1]) for part in parts), angles=(a, b, c))


def _pswap(t: Any) -> Gate:
    phases = [(library.PhaseGate(t), [0]), (library.PhaseGate(t), [1]), (library.CPhaseGate(-2 * t), [0, 1])]
    return _composite("pswap", 2, (library.SwapGate(), [0, 1]), *phases, angles=(t,))


def _molmer_sorensen(a: Any, b: Any, t: Any) -> Gate:
    into = [(library.RZGate(-a), [0]), (library.RZGate(-b), [1])]
    back = [(library.RZGate(a), [0]), (library.RZGate(b), [1])]
    return _composite("braket_ms", 2, *into, (library.RXXGate(t), [0, 1]), *back, angles=(a, b, t))


def _table(entries: dict[str, tuple[int, int, Callable[..., Any]]]) -> dict[str, CustomInstruction]:
    return {name: CustomInstruction(name, *entry, builtin=True) for name, entry in entries.items()}


_QISKIT = {
    name: (len(gate.params), gate.num_qubits, gate.base_class) for name, gate in STANDARD_GATES.items()
}
KNOWN_GATES = _table(
    {
        **_QISKIT,
        **{e.name: (e.num_params, e.num_qubits, e.constructor) for e in qasm2.LEGACY_CUSTOM_INSTRUCTIONS},
        **{synonym: _QISKIT[name] for name, synonyms in _SYNONYMS.items() for synonym in synonyms},
        "u0": (1, 1, lambda _: library.IGate()),  # Qiskit's own expands into as many gates as its argument.
        "ct": (0, 2, lambda: library.CPhaseGate(pi / 4)),
        "ccp": (1, 3, lambda t: library.MCPhaseGate(t, 2)),
        "xy": (1, 2, lambda t: library.XXPlusYYGate(-t)),
        "pswap": (1, 2, _pswap),
        "cphaseshift00": (1, 2, _phase_on_state("cphaseshift00", [0, 1])),
        "cphaseshift01": (1, 2, _phase_on_state("cphaseshift01", [0])),
        "cphaseshift10": (1, 2, _phase_on_state("cphaseshift10", [1])),
        "ZZ": (0, 2, lambda: library.RZZGate(pi / 2)),
        "Rxxyyzz": (3, 2, _rxxyyzz),
    }
)

# Braket's OpenQASM 3 gives these in radians. IonQ's own tools use turns, so OpenQASM 2 must define them.
VERSION_3_GATES = _table(
    {
        "id": (0, 1, lambda: library.UGate(0, 0, 0)),  # As `qiskit.qasm3` reads it.
        "gpi": (1, 1, lambda t: library.UGate(pi, t, pi - t)),
        "gpi2": (1, 1, lambda t: library.RGate(pi / 2, t)),
        "ms": (3, 2, _molmer_sorensen),
    }
)
