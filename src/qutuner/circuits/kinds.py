"""The kinds of circuit for which a pass can be property-tested, and so trusted."""

from enum import StrEnum

from qiskit import QuantumCircuit


class Kind(StrEnum):
    UNITARY = "unitary"
    MEASURED = "measured"
    PARAMETERISED = "parameterised"
    DYNAMIC = "dynamic"


def measures(circuit: QuantumCircuit) -> bool:
    """Whether the circuit measures anywhere, control-flow blocks included."""
    if "measure" in circuit.count_ops():
        return True
    return circuit.has_control_flow_op() and any(
        measures(block) for step in circuit.data if step.is_control_flow() for block in step.operation.blocks
    )


def kinds_of(circuit: QuantumCircuit) -> frozenset[Kind]:
    """Every kind that the circuit belongs to. Resets and mid-circuit measurements count as dynamic."""
    kinds = {Kind.MEASURED if measures(circuit) else Kind.UNITARY}
    if circuit.num_parameters:
        kinds.add(Kind.PARAMETERISED)
    if circuit.has_control_flow_op() or "reset" in circuit.count_ops() or _reuses_measured_wire(circuit):
        kinds.add(Kind.DYNAMIC)
    return frozenset(kinds)


def _reuses_measured_wire(circuit: QuantumCircuit) -> bool:
    measured: set[object] = set()
    for step in circuit.data:
        if measured and step.name != "barrier" and not measured.isdisjoint(step.qubits + step.clbits):
            return True
        if step.name == "measure":
            measured.update(step.qubits + step.clbits)
    return False
