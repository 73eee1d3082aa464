"""The gate definitions that a file needs. Qiskit's exporters drop their phases, and leave some out."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from math import gcd, pi
from typing import Any, NamedTuple

from qiskit import QuantumCircuit
from qiskit.circuit import CircuitInstruction, Parameter

from qutuner.circuits.phases import specified_phase
from qutuner.circuits.user_gates import means_its_name
from qutuner.circuits.vocabulary import KNOWN_GATES, STANDARD_GATES

_IN_BOTH = "u1 u2 u3 cx id x y z h s sdg t tdg rx ry rz cz cy ch ccx crz"
# What the published qelib1.inc and stdgates.inc define. Qiskit's own qelib1.inc has more.
INCLUDED = {
    2: frozenset(f"U {_IN_BOTH} cu1 cu3".split()),
    3: frozenset(f"U {_IN_BOTH} p sx cp crx cry swap cswap cu".split()),
}
_KEYWORDS = {
    2: "qreg creg include gate opaque measure reset if barrier pi sin cos tan exp ln sqrt asin acos atan "
    "gphase bit qubit",
    3: "angle array barrier bit bool box break cal case complex const continue creg ctrl def default defcal "
    "defcalgrammar delay duration durationof else end euler extern false float for gate gphase if im in "
    "include input int inv let measure mutable negctrl nop output pi pow pragma qreg qubit readonly reset "
    "return sizeof stretch switch tau true uint void while",
}
KEYWORDS = {version: frozenset(words.split()) for version, words in _KEYWORDS.items()}
# Each is the very float that a reader computes from the text.
PI_FRACTIONS = {
    sign * top * pi / bottom: f"{'-' * (sign < 0)}{f'{top}*' * (top > 1)}pi{f'/{bottom}' * (bottom > 1)}"
    for sign in (1, -1)
    for bottom in (1, 2, 4, 8)
    for top in range(1, 4 * bottom)
    if gcd(top, bottom) == 1
}


class Unwritable(Exception):
    """Why a format cannot hold a circuit."""


class Call(NamedTuple):
    name: str
    angles: Sequence[Any]
    phase: Any  # What the gate has and the call lacks, for the caller to make up.

    def text(self, operands: Iterable[str]) -> str:
        angles = f"({','.join(map(number, self.angles))})" if self.angles else ""
        return f"{self.name}{angles} {','.join(operands)};"


def number(value: Any) -> str:
    """Every digit, with the decimal point that OpenQASM 2 requires before an exponent."""
    if not isinstance(value, int | float):
        return str(value)
    text = PI_FRACTIONS.get(value) or repr(float(value))
    return text if "." in text else text.replace("e", ".0e")


def is_zero(phase: Any) -> bool:
    return isinstance(phase, int | float) and not phase


def free_name(wanted: str, prefix: str, *taken: Collection[str]) -> str:
    """A name that both versions allow."""
    stem = re.sub(r"\W", "_", wanted, flags=re.A)
    name = stem = stem if stem[:1].islower() else prefix + stem
    count = 0
    while any(name in names for names in taken):
        count += 1
        name = f"{stem}_{count}"
    return name


class Definitions:
    """Defines each gate at its first call. A standard gate keeps its name, so that devices still know it."""

    def __init__(self, version: int, avoid: Collection[str]) -> None:
        self.lines: dict[str, str] = {}  # By name, each after those that it calls.
        self._version = version
        self._avoid = {*avoid, *KEYWORDS[version], *KNOWN_GATES}
        self._names: dict[tuple[str, str], str] = {}

    def call(self, step: CircuitInstruction) -> Call | None:
        """None for a gate on no qubits, which is all phase."""
        name = step.name
        if step.is_standard_gate() or (name in STANDARD_GATES and means_its_name(step.operation)):
            if not step.qubits:
                return None
            if name in STANDARD_GATES:  # An open control changes the name.
                return self._standard(name, step.params)
        definition = getattr(step.operation, "definition", None)
        if definition is None or step.clbits or not step.qubits:
            raise Unwritable(f"it has no way to write the instruction {name!r}")
        text, phase = self._body(definition, list(definition.parameters))
        if (name, text) not in self._names:
            self._names[name, text] = free = free_name(name, "gate_", self._avoid, self.lines)
            self.lines[free] = f"gate {free}{text}"
        return Call(self._names[name, text], list(definition.parameters), phase)

    def _standard(self, name: str, angles: Sequence[Any]) -> Call:
        if name == "u" and self._version == 3:
            name = "U"
        if name not in INCLUDED[self._version] and name not in self.lines:
            gate = STANDARD_GATES[name]
            # Qiskit defines `p` by `u`, and `u` by nothing.
            text = (
                "(p0,p1,p2) q0 { U(p0,p1,p2) q0; }"
                if name == "u"
                else self._body(gate.definition, gate.params)[0]
            )
            self.lines[name] = f"gate {name}{text}"
        # In version 2 a standard name stands for Qiskit's matrix, whatever the phase of its definition.
        return Call(name, angles, -specified_phase(name, angles) if self._version == 3 else 0.0)

    def _body(self, definition: QuantumCircuit, symbols: Sequence[Parameter]) -> tuple[str, Any]:
        """A definition from its name on, and the phase that it could not state."""
        formals = [Parameter(f"p{index}") for index in range(len(symbols))]
        if symbols:
            interim = [Parameter(str(formal.uuid)) for formal in formals]  # A symbol may be called `p1`.
            for old, new in ((symbols, interim), (interim, formals)):
                definition = definition.assign_parameters(dict(zip(old, new, strict=True)), strict=False)
        wires = {qubit: f"q{index}" for index, qubit in enumerate(definition.qubits)}
        statements, phase = [], definition.global_phase
        for step in definition.data:
            operands = [wires[qubit] for qubit in step.qubits]
            if step.name == "barrier":
                statements.append(f"barrier {','.join(operands)};")
            elif call := self.call(step):
                statements.append(call.text(operands))
                phase += call.phase
            else:
                phase += step.params[0]
        if self._version == 3 and not is_zero(phase):
            statements, phase = [*statements, f"gphase({number(phase)});"], 0.0
        arguments = f"({','.join(map(str, formals))})" if formals else ""
        return f"{arguments} {','.join(wires.values())} {{ {' '.join(statements)} }}", phase
