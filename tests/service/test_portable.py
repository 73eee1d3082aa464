"""The server receives the circuit that the caller meant."""

import numpy as np
import pytest
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import EquivalenceLibrary, Gate, Parameter, SessionEquivalenceLibrary, library
from qiskit.quantum_info import Operator, SparseObservable, SparsePauliOp, random_clifford, random_unitary
from qiskit.synthesis import LieTrotter, QDrift, SuzukiTrotter
from qiskit_ibm_runtime.circuit import MidCircuitMeasure

from qutuner import InputError
from qutuner.circuits.read import parse_circuit, read_circuit
from qutuner.service.client import _circuit
from qutuner.service.portable import portable

ANGLE = Parameter("angle")
TERMS = SparsePauliOp(["XX", "ZI", "YZ"], [0.3, 0.5, 0.7])
UNDO = library.StatePreparation([0.6, 0.8j]).inverse()


class SwapGate(Gate):
    """A caller's class that has the name of one of Qiskit's."""

    def __init__(self):
        super().__init__("mine", 2, [])

    def _define(self):
        self.definition = QuantumCircuit(2, global_phase=0.3)
        self.definition.ch(0, 1)


class OnlyAMatrix(Gate):
    def __init__(self):
        super().__init__("matrix", 1, [])

    def __array__(self, dtype=None, copy=None):
        return random_unitary(2, seed=3).data


def holding(operation):
    circuit = QuantumCircuit(operation.num_qubits, global_phase=0.4)
    circuit.append(operation, circuit.qubits[::-1])
    return circuit


def evolution(synthesis=None, terms=TERMS):
    return library.PauliEvolutionGate(terms, ANGLE, synthesis=synthesis)


def own_rotation(circuit, _, time):
    circuit.cry(time, 0, 1)


def as_received(circuit):
    return parse_circuit(_circuit(circuit)[0].file, "received").circuit


def as_compiled(circuit):
    plain = transpile(circuit, basis_gates=["u", "cx"], optimization_level=0, qubits_initially_zero=False)
    return Operator(plain.assign_parameters({ANGLE: 0.7}, strict=False))


SENT_WHOLE = {
    "open control": library.CUGate(0.1, 0.2, ANGLE, 0.4, ctrl_state=0),
    "mcx": library.MCXGate(3, ctrl_state=2),
    "mcphase": library.MCPhaseGate(ANGLE, 2, ctrl_state=1),
    "qft": library.QFTGate(3),
    "permutation": library.PermutationGate([2, 0, 1]),
    "linear": library.LinearFunction([[1, 1], [0, 1]]),
    "unitary": library.UnitaryGate(random_unitary(4, seed=1)),
    "clifford": random_clifford(2, seed=1),
    "lie": evolution(),
    "suzuki": evolution(SuzukiTrotter(2, reps=3)),
    "projector": evolution(terms=SparseObservable("X+")),
    "block": holding(library.CRZGate(ANGLE)).to_gate(),
    "controlled block": holding(library.CHGate()).to_gate().control(2, ctrl_state=1, annotated=False),
    "annotated block": holding(library.CHGate()).to_gate().control(1, annotated=True),
}
WRITTEN_OUT = {
    "inverted preparation": UNDO,
    "in a block": holding(UNDO).to_gate(),
    "under a control": holding(UNDO).to_gate().control(1, ctrl_state=0, annotated=False),
    "under an annotation": holding(UNDO).to_gate().control(1, annotated=True),
    "namesake class": SwapGate(),
    "any order": evolution(LieTrotter(preserve_order=False)),
    "own rotation": library.PauliEvolutionGate(
        TERMS,
        0.7,
        synthesis=LieTrotter(atomic_evolution=own_rotation, atomic_evolution_sparse_observable=True),
    ),
    "multiplier": library.MultiplierGate(2),
    "adder": library.HalfAdderGate(2),
    "comparator": library.IntegerComparatorGate(2, 1, geq=False),
    "and": library.AndGate(2, [-1, 1]),
    "oracle": library.PhaseOracleGate("a & ~b"),
    "mcmt": library.MCMTGate(library.RYGate(0.3), 2, 2, ctrl_state=1),
    "multiplexer": library.UCGate([random_unitary(2, seed=seed).data for seed in (1, 2)]),
    "isometry": library.Isometry(random_unitary(4, seed=1).data[:, :2], 0, 0),
}


@pytest.mark.parametrize("name", SENT_WHOLE | WRITTEN_OUT)
def test_an_operation_arrives_with_its_meaning_and_phase(name):
    sent = holding((SENT_WHOLE | WRITTEN_OUT)[name])
    received = as_received(sent)
    assert received.parameters == sent.parameters
    assert as_compiled(received) == as_compiled(sent)
    if name in SENT_WHOLE:
        assert received.count_ops() == read_circuit(sent).circuit.count_ops()


def test_a_gate_that_is_only_a_matrix_arrives():
    assert Operator(as_received(holding(OnlyAMatrix()))) == Operator(holding(OnlyAMatrix()))


def test_a_random_product_formula_arrives_as_one_draw():
    gate = library.PauliEvolutionGate(TERMS, 0.7, synthesis=QDrift(seed=1))
    same_draw = holding(QDrift(seed=1).synthesize(gate).to_gate())
    assert as_compiled(as_received(holding(gate))) == as_compiled(same_draw)


def test_a_gate_that_cannot_be_written_out_is_named():
    with pytest.raises(InputError, match="'PauliEvolution' cannot be sent"):
        portable(holding(evolution(QDrift())))


def test_a_branch_keeps_its_meaning_and_a_devices_own_instruction_its_name():
    sent = QuantumCircuit(1, 1)
    sent.append(MidCircuitMeasure(), [0], [0])
    with sent.if_test((0, 1)):
        sent.append(UNDO, [0])
    measurement, branch = as_received(sent).data
    assert measurement.name == "measure_2"
    assert Operator(branch.operation.blocks[0]) == Operator(UNDO)


def test_a_providers_rule_is_applied_where_it_is_known(monkeypatch):
    rules = EquivalenceLibrary(base=SessionEquivalenceLibrary)
    monkeypatch.setattr("qutuner.service.portable.SessionEquivalenceLibrary", rules)
    rules.add_equivalence(Gate("providers", 2, [ANGLE]), holding(library.CRYGate(ANGLE)))
    received = as_received(holding(Gate("providers", 2, [0.7])))
    assert np.allclose(Operator(received), Operator(holding(holding(library.CRYGate(0.7)).to_gate())))
