"""The rules that providers add to Qiskit's `SessionEquivalenceLibrary`, which is global to a process."""

from __future__ import annotations

import math
import pickle
import threading
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import cloudpickle
from qiskit import QuantumCircuit
from qiskit.circuit import Instruction, ParameterExpression, SessionEquivalenceLibrary
from qiskit.circuit.equivalence_library import StandardEquivalenceLibrary

from qutuner.circuits.qiskit_internals import rules_under
from qutuner.circuits.vocabulary import STANDARD_GATES
from qutuner.errors import InputError

_packed_for: tuple[object, bytes | None] = (None, None)
_packing = threading.Lock()  # The library refuses a second thread while it builds its graph.


def packed_rules() -> bytes | None:
    """This process's rules for `install_rules`, or None if they are Qiskit's own."""
    global _packed_for
    with _packing:
        graph = SessionEquivalenceLibrary.graph  # The same object until a rule changes.
        if graph is not _packed_for[0]:
            _packed_for = (graph, None if _is_standard() else _packed())
        return _packed_for[1]


def install_rules(packed: bytes | None) -> None:
    """Replace every rule, in place, since the passes that are already built refer to the library."""
    state = StandardEquivalenceLibrary.__getstate__() if packed is None else pickle.loads(packed)
    SessionEquivalenceLibrary.__setstate__(state)


def equivalent_circuits(gate: Instruction) -> Iterator[QuantumCircuit]:
    """What the gate does by its own rules, then by those that build a standard gate from it."""
    symbols = {symbol for angle in gate.params for symbol in getattr(angle, "parameters", ())}
    for circuit in SessionEquivalenceLibrary.get_entry(gate):
        if symbols.issuperset(circuit.parameters):  # Otherwise the rule is for a namesake with more angles.
            yield circuit
    for key in _standard_keys():
        for rule in rules_under(SessionEquivalenceLibrary, key):
            if rule.circuit.count_ops().get(gate.name) == 1 and (solved := _solved(gate, key.name, rule)):
                yield solved


def _is_standard() -> bool:
    session, standard = SessionEquivalenceLibrary, StandardEquivalenceLibrary
    keys = {*session.keys(), *standard.keys()}
    return all(rules_under(session, key) == rules_under(standard, key) for key in keys)


def _packed() -> bytes:
    try:
        return cloudpickle.dumps(SessionEquivalenceLibrary.__getstate__())
    except Exception as error:
        raise InputError(
            f"a gate in SessionEquivalenceLibrary cannot be copied to a worker process: {error}. "
            "Make its class picklable."
        ) from error


@cache
def _standard_keys() -> list[Any]:
    """Those of the smallest gates first."""
    keys = StandardEquivalenceLibrary.keys()
    return sorted((key for key in keys if key.name in STANDARD_GATES), key=lambda k: (k.num_qubits, k.name))


def _solved(gate: Instruction, name: str, rule: Any) -> QuantumCircuit | None:
    """From `standard = before, gate, after` follows `gate = undo before, standard, undo after`."""
    steps = list(rule.circuit.data)
    place = next(index for index, step in enumerate(steps) if step.name == gate.name)
    own, before, after = steps[place], steps[:place], steps[place + 1 :]
    if not len(own.qubits) == gate.num_qubits == rule.circuit.num_qubits:
        return None
    values = _matched(own.params, gate.params)
    if values is None or not all(step.is_standard_gate() for step in (*before, *after)):
        return None
    solved = QuantumCircuit(list(own.qubits), global_phase=-rule.circuit.global_phase)
    for step in reversed(before):
        solved.append(step.operation.inverse(), step.qubits)
    solved.append(STANDARD_GATES[name].base_class(*rule.params), rule.circuit.qubits)
    for step in reversed(after):
        solved.append(step.operation.inverse(), step.qubits)
    # The rule holds for every value of the parameters that the gate does not depend on.
    return solved.assign_parameters({symbol: values.get(symbol, 0.0) for symbol in solved.parameters})


def _matched(patterns: Sequence[Any], angles: Sequence[Any]) -> dict[Any, float] | None:
    """Values that turn a rule's angles into the gate's, where each is linear in one new parameter."""
    if len(patterns) != len(angles) or not all(isinstance(angle, int | float) for angle in angles):
        return None
    values: dict[Any, float] = {}

    def value_of(pattern: Any, known: dict[Any, float]) -> float:
        if isinstance(pattern, ParameterExpression):
            return float(pattern.bind({symbol: known[symbol] for symbol in pattern.parameters}))
        return float(pattern)

    for pattern, angle in zip(patterns, angles, strict=True):
        for symbol in sorted(set(getattr(pattern, "parameters", ())) - values.keys(), key=str):
            rest = dict.fromkeys(pattern.parameters, 0.0) | values
            at_one, at_two = (value_of(pattern, rest | {symbol: probe}) for probe in (1.0, 2.0))
            values[symbol] = 1 + (angle - at_one) / (at_two - at_one) if at_two != at_one else 0.0
        if not math.isclose(value_of(pattern, values), angle, abs_tol=1e-12):
            return None
    return values
