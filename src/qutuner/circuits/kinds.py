"""The kinds of circuit for which a pass can be property-tested, and so trusted."""

from collections.abc import Iterator
from enum import StrEnum

from qiskit import QuantumCircuit
from qiskit.circuit import CONTROL_FLOW_OP_NAMES, CircuitInstruction, Gate
from qiskit.circuit.library import Initialize, Isometry

from qutuner.circuits.readout import is_measurement, is_reset
from qutuner.circuits.vocabulary import STANDARD_GATES

_HIDE_NOTHING = frozenset({*STANDARD_GATES, "barrier", "delay", "measure", "reset"})


class Kind(StrEnum):
    UNITARY = "unitary"
    MEASURED = "measured"
    PARAMETERISED = "parameterised"
    DYNAMIC = "dynamic"


def ends_at_barrier(circuit: QuantumCircuit) -> bool:
    """Whether it ends as `measure_all` leaves it: a barrier on every qubit, and then only measurements."""
    last = next((step for step in reversed(circuit.data) if step.name != "measure"), None)
    return last is not None and last.name == "barrier" and len(last.qubits) == circuit.num_qubits


def measures(circuit: QuantumCircuit) -> bool:
    """Whether the circuit measures anywhere, control-flow blocks and definitions included."""
    names = circuit.count_ops()
    if "measure" in names:
        return True
    if not circuit.num_clbits or _HIDE_NOTHING.issuperset(names):
        return False
    for step in circuit.data:
        if step.clbits:
            bodies = step.operation.blocks if step.is_control_flow() else [_definition(step)]
            if any(is_measurement(step.name) if body is None else measures(body) for body in bodies):
                return True
    return False


def kinds_of(circuit: QuantumCircuit) -> frozenset[Kind]:
    """Every kind that the circuit belongs to. Resets and mid-circuit measurements count as dynamic."""
    kinds = {Kind.MEASURED if measures(circuit) else Kind.UNITARY}
    if circuit.num_parameters:
        kinds.add(Kind.PARAMETERISED)
    if _is_dynamic(circuit):
        kinds.add(Kind.DYNAMIC)
    return frozenset(kinds)


def _is_dynamic(circuit: QuantumCircuit) -> bool:
    measured: set[object] = set()
    for name, wires in _unrolled(circuit):
        if is_reset(name) or name in CONTROL_FLOW_OP_NAMES:
            return True
        if measured and name != "barrier" and not measured.isdisjoint(wires):
            return True
        if is_measurement(name):
            measured.update(wires)
    return False


def _unrolled(circuit: QuantumCircuit) -> Iterator[tuple[str, tuple[object, ...]]]:
    """The name and wires of each step, with instructions that are not gates replaced by their contents."""
    for step in circuit.data:
        wires = step.qubits + step.clbits
        if step.name == "initialize" and isinstance(step.operation, Initialize):
            yield "reset", wires
        elif (body := _definition(step)) is None:
            yield step.name, wires
        else:
            outer = dict(zip((*body.qubits, *body.clbits), wires, strict=True))
            for name, inner in _unrolled(body):
                yield name, tuple(outer[wire] for wire in inner)


def _definition(step: CircuitInstruction) -> QuantumCircuit | None:
    """None for what is unitary by its type, whose definition can take exponential time to build."""
    if step.name in _HIDE_NOTHING or isinstance(step.operation, Gate | Isometry):
        return None
    return getattr(step.operation, "definition", None)
