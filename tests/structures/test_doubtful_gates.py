"""Gates that Qiskit takes in more than one way, or cannot define."""

import numpy as np
import pytest
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import AnnotatedOperation, ControlModifier, Gate, InverseModifier, PowerModifier, library
from qiskit.quantum_info import Operator, Statevector
from recipes import compiled_and_checked, small_device
from structures.control_steps import assert_same_state, placed, restructured

from qutuner.circuits.read import read_circuit


def hadamard_named(name):
    body = QuantumCircuit(1, name=name)
    body.h(0)
    return body.to_gate()


def wrapped(gate):
    body = QuantumCircuit(2)
    body.append(gate, [1])
    body.cx(1, 0)
    return body.to_gate()


class OutOfPhase(Gate):
    def __init__(self):
        super().__init__("out_of_phase", 1, [])

    def __array__(self, dtype=None, copy=None):
        return library.RZGate(0.8).to_matrix()

    def _define(self):
        self.definition = QuantumCircuit(1)
        self.definition.p(0.8, 0)


class OwnMultiTarget(library.MCMTGate):
    def __init__(self):
        super().__init__(library.XGate(), 3, 2)
        self.name = "own"

    def _define(self):
        self.definition = QuantumCircuit(5)
        self.definition.cy(0, 4)


ROOT = AnnotatedOperation(library.XGate(), PowerModifier(0.5))
DOUBTFUL = {
    "library name": lambda: hadamard_named("x").control(4, annotated=False),
    "library name inside": lambda: wrapped(hadamard_named("x")).control(3, annotated=False),
    "matrix and definition": lambda: OutOfPhase().control(4, annotated=False),
    "subclass": OwnMultiTarget,
    "inverse of a root": lambda: AnnotatedOperation(ROOT, [ControlModifier(4), InverseModifier()]),
}


@pytest.mark.parametrize("name", DOUBTFUL)
def test_a_controlled_gate_does_what_its_operator_does(name):
    source = placed(DOUBTFUL[name]())
    assert_same_state(source, restructured(source, 3))
    steps = "DistributeControls", "ControlLadders"
    compiled_and_checked(read_circuit(source).circuit, small_device(0), "Beam(effort=0)", steps)


@pytest.mark.parametrize("undoing", [InverseModifier(), PowerModifier(-1)])
def test_a_root_is_undone_by_its_inverse(undoing):
    source = QuantumCircuit(1)
    source.append(ROOT, [0])
    source.append(AnnotatedOperation(ROOT, undoing), [0])
    compiled = transpile(read_circuit(source).circuit, basis_gates=["u"], optimization_level=3)
    assert np.allclose(Operator(compiled).data, np.eye(2))


@pytest.mark.parametrize(("kind", "twist"), [("prepare", 0), ("initialize", 0), ("undo", 0), ("prepare", 1)])
def test_a_smooth_state_has_a_meaning(kind, twist):
    places = np.linspace(-3, 3, 2**9)
    state = np.exp(-(places**2) / 2 + 1j * twist * places)
    state /= np.linalg.norm(state)
    gate = (
        library.Initialize(state)
        if kind == "initialize"
        else library.StatePreparation(state, inverse=kind == "undo")
    )
    source = QuantumCircuit(9)
    source.append(gate, source.qubits)
    zero = Statevector.from_int(0, 2**9)
    start, end = (Statevector(state), zero) if kind == "undo" else (zero, Statevector(state))
    assert np.allclose(start.evolve(read_circuit(source).circuit.decompose()).data, end.data, atol=1e-7)
