"""OpenQASM 3 through Qiskit's exporter, which is handed only gates that are already defined."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from qiskit import QuantumCircuit, qasm3
from qiskit.circuit import CircuitInstruction, Gate, Parameter, ParameterVectorElement

from qutuner.circuits.export.bits import bit_order, loose_bits
from qutuner.circuits.export.gates import INCLUDED, PI_FRACTIONS, Definitions, Unwritable, is_zero
from qutuner.circuits.kinds import measures
from qutuner.circuits.qiskit_internals import append_unchecked
from qutuner.circuits.record import Record
from qutuner.circuits.vocabulary import JUMPS, KNOWN_GATES

_PHASE = "qutuner_gphase"  # The exporter has no `gphase`, so a gate on no qubits stands in for it.
_PHASE_CALL = re.compile(rf"^( *){_PHASE}\((.*)\) *;$", re.M)
_STATEMENTS = frozenset({"barrier", *JUMPS, "delay", "measure", "reset", "store"})
_KEYWORDS_UNKNOWN_TO_QISKIT = "case default false im nop pragma readonly switch true void"
_WHOLE_ANGLE = re.compile(r"(?:(?<=\()|(?<=, ))-?\d+\.\d+(?=[,)])")
_WHOLE_NUMBER_IN_DIVISION = re.compile(r"(?<=/)\d++(?![.e])|(?<![\w.])(?<!e[-+])\d++(?=/)")


def qasm3_text(circuit: QuantumCircuit, record: Record) -> str:
    if circuit.num_stretches:
        raise Unwritable("a stretch, which QuTuner could not read back")
    loose = loose_bits(circuit)
    sortable, originals = _with_sortable_parameters(circuit)
    definitions = Definitions(3, {each.name for each in (*circuit.cregs, *sortable.parameters)})
    spelled = _spelled(sortable, definitions, with_phase=not measures(circuit))
    text = qasm3.dumps(
        spelled,
        basis_gates=("U", _PHASE, *definitions.lines, *_KEYWORDS_UNKNOWN_TO_QISKIT.split()),
        disable_constants=True,  # It would round an angle to a nearby fraction of pi.
    )
    text = _WHOLE_ANGLE.sub(lambda angle: PI_FRACTIONS.get(float(angle[0]), angle[0]), text)
    text = _WHOLE_NUMBER_IN_DIVISION.sub(r"\g<0>.0", text)  # A loop's variable is an integer.
    text = _PHASE_CALL.sub(
        lambda call: "\n".join(f"{call[1]}gphase({term});" for term in _terms(call[2])), text
    )

    # The exporter declares parameters, loose bits and registers in the circuit's order, before anything else.
    inputs = re.findall(r"^input \S+ ([^\s;]+)", text, re.M)
    parameters = [originals.get(parameter.name, parameter.name) for parameter in spelled.parameters]
    declared = re.findall(r"^bit(?:\[\d+\])? ([^\s;]+)", text, re.M)
    registers = [*[None] * len(loose), *(register.name for register in circuit.cregs)]
    record = replace(
        record,
        parameters={new: old for new, old in zip(inputs, parameters, strict=False) if new != old},
        registers={new: old for new, old in zip(declared, registers, strict=False) if new != old},
        bit_order=bit_order(circuit, loose),
    )
    version, include, rest = text.split("\n", 2)
    return "\n".join([version, include, *record.comments(), *definitions.lines.values(), rest])


def _spelled(circuit: QuantumCircuit, definitions: Definitions, *, with_phase: bool) -> QuantumCircuit:
    """The circuit with each gate under its name in the file, and each block's phase as a statement."""
    result, phase = circuit.copy_empty_like(), circuit.global_phase
    for step in circuit.data:
        if step.is_control_flow():
            blocks = [_spelled(block, definitions, with_phase=with_phase) for block in step.operation.blocks]
            append_unchecked(result, step.replace(operation=step.operation.replace_blocks(blocks)))
        elif step.name in _STATEMENTS:
            append_unchecked(result, step)
        elif call := definitions.call(step):
            if not (call.name in INCLUDED[3] and step.is_standard_gate()):
                step = CircuitInstruction(
                    _callable_as(call.name, len(step.qubits), list(call.angles)), step.qubits
                )
            append_unchecked(result, step)
            if with_phase and not is_zero(call.phase):
                phase += call.phase
        else:
            phase += step.params[0]
    result.global_phase = phase  # The exporter ignores it, but declares its parameters.
    if with_phase and not is_zero(result.global_phase):
        append_unchecked(result, CircuitInstruction(Gate(_PHASE, 0, [result.global_phase])))
    return result


def _callable_as(name: str, width: int, angles: list[object]) -> Gate:
    return KNOWN_GATES[name].constructor(*angles) if name in INCLUDED[3] else Gate(name, width, angles)


def _terms(expression: str) -> Iterator[str]:
    """The terms of a sum, since parsers recurse on a long one."""
    start = depth = 0
    for mark in re.finditer(r"[()]| [-+] ", expression):
        depth += (mark[0] == "(") - (mark[0] == ")")
        if not depth and mark[0] != ")":
            yield expression[start : mark.start()]
            start = mark.start() + 1 if mark[0] == " - " else mark.end()
    yield expression[start:]


def _with_sortable_parameters(circuit: QuantumCircuit) -> tuple[QuantumCircuit, dict[str, str]]:
    """`t[2]` of twelve becomes `t_02`, since a reader sorts by name and would put `t_10` before `t_2`.

    Also returns the old name of each new one.
    """
    names = {
        element: f"{element.vector.name}_{element.index:0{len(str(len(element.vector) - 1))}}"
        for element in circuit.parameters
        if isinstance(element, ParameterVectorElement)
    }
    taken = {parameter.name for parameter in circuit.parameters}
    if not names or len({*taken, *names.values()}) < len(taken) + len(names):
        return circuit, {}
    renamed = circuit.assign_parameters({element: Parameter(name) for element, name in names.items()})
    return renamed, {name: element.name for element, name in names.items()}
