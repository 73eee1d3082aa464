"""OpenQASM 2 through Qiskit's native parser, which is told the gates that the file leaves undefined."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from qiskit import QiskitError, QuantumCircuit, qasm2

from qutuner.circuits import limits
from qutuner.circuits.phases import phase_from_namesake
from qutuner.circuits.program_text import GPHASE, ProgramText, blank
from qutuner.circuits.readout import is_reset
from qutuner.circuits.user_gates import probe_angles
from qutuner.circuits.vocabulary import KNOWN_GATES, LEGACY_NAMES, STANDARD_GATES
from qutuner.errors import InputError

OPAQUE = re.compile(r"opaque(?<!\wopaque)\s++(\w++)\s*+(?:\([^()]*+\)\s*+)?\w++(?:\s*+,\s*+\w++)*+\s*+;")

_RESTATABLE = LEGACY_NAMES.union(STANDARD_GATES) - {"delay"}
# It matches a definition that is cut short too, so that no text is scanned twice.
_DEFINITION = re.compile(r"gate(?<!\wgate)\s++(\w++)[^{};]*+\{?((?<=\{)[^{}]*+|)\}?")
_HUGE_INDEX = re.compile(r"\[\s*+\d{19}")  # Makes Qiskit's parser panic.
_REGISTER = re.compile(r"reg(?<=\b[qc]reg)\s+(\w+)\s*\[\s*(\d+)\s*\]")
_CALLED = re.compile(r";\s*+(?:if\s*+\([^();]*+\)\s*+)?(\w++)")
_BARE_NAME = re.compile(r"\b([a-z]\w*+)(?!\s*\[)")
# What other tools write under an OpenQASM 2 header, and only the OpenQASM 3 grammar has.
_EXTENSIONS = [
    re.compile(pattern)
    for pattern in (
        r"[A-Z_](?<![\w.][A-Z_])(?!(?<=U)\b|(?<=C)X\b)",
        r"if(?<!\wif)\s*+\((?!\s*+\w++\s*+==\s*+\d++\s*+\)\s*+[^{])",
        r"=(?<!==)(?!=)",
        r"bit(?:(?<=\bbit)|(?<=\bqubit))(?:\s*+\[\s*+\d++\s*+\])?\s++[a-z]",
        r"\*\*",
    )
]


@dataclass(frozen=True)
class _Size:
    operations: int = 1
    depth: int = 0


def is_plain(program: ProgramText) -> bool:
    """Whether Qiskit's OpenQASM 2 parser has the grammar for this program."""
    if program.version != 2 or any(pattern.search(program.text) for pattern in _EXTENSIONS):
        return False
    if GPHASE.search(program.text) and all(
        match[1] != "gphase" for match in _DEFINITION.finditer(program.text)
    ):
        return False
    registers = {match[1] for match in _REGISTER.finditer(program.text)}
    return registers.isdisjoint(KNOWN_GATES) or registers.isdisjoint(_CALLED.findall(program.text))


def read_qasm2(program: ProgramText) -> QuantumCircuit:
    text = program.text
    limits.require_operations(program.name, text.count(";"))
    registers = _registers(program)
    if huge := _HUGE_INDEX.search(text):
        raise InputError(f"{program.place_at(huge.start())}: this index is out of range.")
    definitions = _definitions(program)
    calls = Counter(_CALLED.findall(";" + text.replace("{", ";").replace("}", ";")))
    _require_within_limits(program, definitions, registers)

    opaque = {match[1] for match in OPAQUE.finditer(text) if not is_reset(match[1])}
    for name in sorted(opaque.intersection(calls) - {*STANDARD_GATES, "delay"}):
        call = re.search(rf"(?:^|[;{{}})])\s*({name})\b", text)
        raise opaque_error(program.place_at(call.start(1) if call else 0), name)
    known = {name for name in calls if name in KNOWN_GATES and name.islower()} - registers.keys()
    own = definitions.keys() - _restated_standard_gates(definitions, known - definitions.keys())
    # Qiskit misnumbers later gates when a file defines one that it was told about, so those definitions go.
    text = _DEFINITION.sub(lambda match: match[0] if match[1] in own else blank(match), text)
    try:
        return _load(OPAQUE.sub(lambda m: m[0] if is_reset(m[1]) else blank(m), text), known - own)
    except (QiskitError, RecursionError, OverflowError) as error:
        raise _located(program, getattr(error, "message", str(error))) from None


def definition_place(program: ProgramText, name: str) -> str:
    match = _definitions(program).get(name)
    return program.place_at(match.start()) if match else program.name


def opaque_error(place: str, name: str) -> InputError:
    return InputError(
        f"{place}: gate '{name}' is opaque, so there is nothing to compile. Give it a definition."
    )


def _load(text: str, known: set[str]) -> QuantumCircuit:
    return qasm2.loads(
        text,
        include_path=(),
        custom_instructions=[KNOWN_GATES[name] for name in sorted(known)],
        custom_classical=qasm2.LEGACY_CUSTOM_CLASSICAL,
    )


def _located(program: ProgramText, message: str) -> InputError:
    if match := re.match(r"<input>:(\d+),\d+: (.*)", message, re.S):
        return InputError(f"{program.place(int(match[1]))}: {match[2]}.")
    return InputError(f"{program.name}: {message}.")


def _registers(program: ProgramText) -> dict[str, int]:
    sizes, totals = {}, Counter[str]()
    for match in _REGISTER.finditer(program.text):
        sizes[match[1]] = int(match[2].lstrip("0")[:12] or 0)
        totals[program.text[match.start() - 1]] += max(sizes[match[1]], 1)
        limits.require_bits(program.name, totals["q"], totals["c"])
    return sizes


def _definitions(program: ProgramText) -> dict[str, re.Match[str]]:
    definitions: dict[str, re.Match[str]] = {}
    for match in _DEFINITION.finditer(program.text):
        if (first := definitions.setdefault(match[1], match)) is not match:
            raise InputError(
                f"{program.place_at(match.start())}: gate '{match[1]}' is defined twice, "
                f"first at {program.place_at(first.start())}. Rename one."
            )
        limits.require_within(program.name, len(definitions), limits.MAX_DEFINITIONS, "gate definitions")
        longest = max(map(len, re.split("[;,]", "".join(match[2].split()))))
        limits.require_within(
            program.name, longest, limits.MAX_EXPRESSION_CHARACTERS, "characters in one angle"
        )
    return definitions


def _require_within_limits(
    program: ProgramText, definitions: Mapping[str, re.Match[str]], registers: Mapping[str, int]
) -> None:
    """Work out the unrolled size from the text, before any of it is built."""
    sizes: dict[str, _Size] = {}
    for name, match in definitions.items():
        parts = [sizes.get(called, _Size()) for called in _CALLED.findall(";" + match[2])]
        operations = sum(part.operations for part in parts)
        sizes[name] = _Size(max(operations, 1), 1 + max((part.depth for part in parts), default=0))
        limits.require_nesting(program.name, sizes[name].depth)
        limits.require_operations(program.name, operations)
    body = ";" + _DEFINITION.sub("", program.text)
    calls = Counter(_CALLED.findall(body))
    total = sum(count * sizes.get(name, _Size()).operations for name, count in calls.items())
    total -= calls["qreg"] + calls["creg"]
    limits.require_operations(program.name, total)
    for name, operands in _whole_register_calls(body):
        width = max((registers.get(bare, 1) for bare in _BARE_NAME.findall(operands)), default=1)
        extra = width // limits.BARRIER_QUBITS_PER_OPERATION if name == "barrier" else max(width - 1, 0)
        total += extra * sizes.get(name, _Size()).operations
        limits.require_operations(program.name, total)


def _whole_register_calls(body: str) -> Iterator[tuple[str, str]]:
    """The name and operands of each statement in which an operand has no index."""
    for statement in body.split(";"):
        operands = statement.rpartition(")")[2]
        if operands.count("[") <= operands.count(",") + ("->" in operands):
            called = _CALLED.match(";" + statement)
            if called:
                yield called[1], operands


def _restated_standard_gates(definitions: Mapping[str, re.Match[str]], known: set[str]) -> set[str]:
    """Definitions that only spell out a gate of Qiskit's, up to the phase that version 2 cannot state."""
    names = sorted(name for name in definitions.keys() & _RESTATABLE if _has_known_shape(definitions[name]))
    if not names:
        return set()
    lines = [match[0] for match in definitions.values()] + ["qreg probe__[5];"]
    for name in names:
        qubits = ",".join(f"probe__[{index}]" for index in range(KNOWN_GATES[name].num_qubits))
        for angles in probe_angles(KNOWN_GATES[name].num_params):
            lines.append(f"{name}({','.join(map(repr, angles))}) {qubits};")
    try:
        probes = _load("\n".join(lines), known)
    except (QiskitError, RecursionError):
        return set()  # A definition is broken, which the real parse reports.
    return set(names) - {step.name for step in probes.data if phase_from_namesake(step.operation) is None}


def _has_known_shape(definition: re.Match[str]) -> bool:
    angles, _, qubits = definition.string[definition.end(1) : definition.start(2)].rpartition(")")
    known = KNOWN_GATES[definition[1]]
    return [len(re.findall(r"\w+", part)) for part in (angles, qubits)] == [
        known.num_params,
        known.num_qubits,
    ]
