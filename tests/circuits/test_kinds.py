import pytest
from qiskit import QuantumCircuit
from qiskit.circuit.library import Initialize

from qutuner.circuits.kinds import Kind, kinds_of, measures


def wrapped(inner, qubits):
    outer = QuantumCircuit(2, 1)
    outer.append(inner.to_instruction(), qubits, range(inner.num_clbits))
    return outer


@pytest.mark.parametrize(("later", "kinds"), [(0, {Kind.MEASURED}), (1, {Kind.MEASURED, Kind.DYNAMIC})])
def test_measurement_inside_nested_instructions_is_seen_on_its_wire(later, kinds):
    inner = QuantumCircuit(1, 1)
    inner.measure(0, 0)
    circuit = wrapped(wrapped(inner, [0]), [1, 0])
    circuit.h(later)
    assert measures(circuit)
    assert kinds_of(circuit) == kinds


def test_only_an_instruction_that_resets_is_dynamic():
    inner = QuantumCircuit(1)
    inner.h(0)
    assert kinds_of(wrapped(inner, [0])) == {Kind.UNITARY}
    inner.reset(0)
    assert kinds_of(wrapped(inner, [0])) == {Kind.UNITARY, Kind.DYNAMIC}


def test_initialize_is_dynamic_without_being_built(monkeypatch):
    circuit = QuantumCircuit(2, 1)
    circuit.initialize([0, 1, 0, 0])
    monkeypatch.setattr(Initialize, "_define", lambda self: pytest.fail("it was built"))
    assert kinds_of(circuit) == {Kind.UNITARY, Kind.DYNAMIC}
