"""An operation means one thing to the compilers and the checker, and level 3 keeps its own syntheses."""

import copy

import numpy as np
import pytest
from library.compiling import assert_same_unitary, compiled, compiled_every_way, line, unrolled
from library.samples import HAMILTONIAN, holding, sample, wrapped
from qiskit import QuantumCircuit
from qiskit.circuit import AnnotatedOperation, ControlModifier, Gate, Parameter, library
from qiskit.quantum_info import Operator, SparsePauliOp, random_statevector
from qiskit.synthesis import LieTrotter, QDrift, multiplier_cumulative_h18
from qiskit.transpiler import Target, generate_preset_pass_manager

from qutuner import InputError
from qutuner.circuits.meanings import meaning_of
from qutuner.circuits.read import read_circuit
from qutuner.devices import load_device, require_room

TERMS = HAMILTONIAN[:3]


def all_to_all(width):
    return load_device(Target.from_configuration(["cx", "rz", "sx", "x"], width))


def drift(formula, time=0.5):
    return library.PauliEvolutionGate(TERMS, time, synthesis=formula)


def test_a_multiplier_is_level_3_s_on_every_input():
    circuit = holding(wrapped(gate := library.MultiplierGate(2)))
    state = random_statevector(256, seed=1)
    wanted = state.evolve(unrolled(multiplier_cumulative_h18(2)))
    assert not wanted.equiv(state.evolve(gate.definition))
    baseline, _ = compiled(circuit, device=all_to_all(8))
    assert state.evolve(baseline).inner(wanted) == pytest.approx(1)


@pytest.mark.parametrize(
    ("gate", "spare"),
    [
        (library.MCXGate(4), 2),
        (library.MCMTGate(library.HGate(), 3, 2), 2),
        (library.IntegerComparatorGate(3, 5), 2),
        (library.HalfAdderGate(4), 1),
        (library.MultiplierGate(1), 1),
        (library.WeightedSumGate(2, [1, 2]), 1),
        (library.PauliEvolutionGate(HAMILTONIAN, 0.4), 0),
        (library.PauliEvolutionGate(SparsePauliOp(["XX", "YY"]), 0.4), 0),
        (drift(QDrift(3, seed=2)), 0),
    ],
    ids=lambda value: getattr(value, "name", value),
)
def test_the_baseline_is_the_user_s_own_call(gate, spare):
    circuit = QuantumCircuit(gate.num_qubits + spare)
    circuit.h(range(gate.num_qubits))
    circuit.append(gate, range(gate.num_qubits))
    baseline, _ = compiled(circuit, from_zero=True)
    level3 = generate_preset_pass_manager(3, target=line(circuit.num_qubits).target, seed_transpiler=3)
    assert baseline == level3.run(circuit)


@pytest.mark.parametrize("wrap", [lambda g: g, wrapped, lambda g: AnnotatedOperation(g, ControlModifier(1))])
def test_a_random_formula_is_drawn_once_from_a_copy_of_its_generator(wrap):
    formula = QDrift(2, seed=11)
    circuit = holding(wrap(drift(formula)))
    if circuit.num_qubits == 3:
        wanted = Operator(QDrift(2, seed=11).synthesize(drift(None)))
    else:
        wanted = Operator(QDrift(2, seed=11).synthesize(drift(None)).control(1, annotated=True))
    for result in compiled_every_way(circuit):
        assert_same_unitary(wanted, result)
    assert formula.rng.random() == np.random.default_rng(11).random()


def test_each_use_of_a_random_formula_has_its_own_draw():
    gate, circuit = wrapped(drift(QDrift(4, seed=11))), QuantumCircuit(3)
    circuit.append(gate, range(3)), circuit.append(gate, range(3))
    formula = QDrift(4, seed=11)
    for step in read_circuit(circuit).circuit.data:
        assert Operator(step.operation) == Operator(formula.synthesize(drift(None)))


def test_a_random_formula_with_a_free_time_is_refused():
    with pytest.raises(InputError, match=r"QDrift .* free time 't'"):
        read_circuit(holding(drift(QDrift(2), Parameter("t"))))


def test_a_formula_keeps_its_barriers_and_its_own_terms():
    def twice_as_long(circuit, term, time):
        circuit.append(library.PauliEvolutionGate(term, 2 * time), circuit.qubits)

    formula = LieTrotter(4, True, atomic_evolution=twice_as_long, atomic_evolution_sparse_observable=True)
    baseline, _ = compiled(holding(gate := drift(formula)), device=all_to_all(3))
    assert baseline.count_ops()["barrier"] == 11
    assert_same_unitary(unrolled(gate.definition), baseline)


def test_the_caller_s_circuit_is_left_alone():
    circuit = QuantumCircuit(4)
    for name in ("WeightedSumGate", "PermutationGate", "AndGate"):
        circuit.append(gate := sample(name), range(gate.num_qubits))
    circuit.append(wrapped(library.PauliEvolutionGate(SparsePauliOp(["X", "Z"]))), [0])
    before = copy.deepcopy(circuit)
    read_circuit(circuit)
    assert circuit.data[0].operation.definition is None
    assert circuit.data[3].operation.definition.data[0].name == "PauliEvolution"
    assert circuit == before


@pytest.mark.parametrize("geq", [True, False])
@pytest.mark.parametrize("value", [-1, 0, 1, 2.5, 4, 5, 7, 8, 9])
def test_the_short_comparator_is_qiskit_s(value, geq):
    gate = library.IntegerComparatorGate(3, value, geq)
    assert Operator(meaning_of(gate)) == Operator(gate.definition)


def test_a_comparator_too_long_in_qiskit_s_form_takes_the_short_one():
    gate = library.PiecewiseLinearPauliRotationsGate(30, [0, 2**29 + 5], [0.1, 0.2], [0.0, 0.3])
    assert len(unrolled(read_circuit(holding(gate)).circuit).data) < 50_000


class ByMatrix(Gate):
    def __init__(self, name="by_matrix", definition=None):
        super().__init__(name, 1, [])
        self.definition = definition

    def __array__(self, dtype=None, copy=None):
        return np.array([[0, 1j], [1j, 0]], dtype=dtype)


def phased(gate, phase):
    circuit = holding(gate)
    circuit.global_phase = phase
    return circuit


def named(name, definition):
    gate = Gate(name, definition.num_qubits, [])
    gate.definition = definition
    return gate


@pytest.mark.parametrize(
    "gate",
    [
        ByMatrix(),
        ByMatrix("x"),
        ByMatrix("h"),
        ByMatrix(definition=holding(library.XGate())),
        named("cz", phased(library.CZGate(), 0.0)),
        named("cz", phased(library.CZGate(), 0.4)),
        AnnotatedOperation(named("x", phased(library.XGate(), 0.4)), ControlModifier(1)),
    ],
    ids=[
        "matrix",
        "matrix named x",
        "matrix named h",
        "both",
        "exact cz",
        "phased cz",
        "controlled phased x",
    ],
)
def test_a_user_s_gate_keeps_its_own_phase(gate):
    for result in compiled_every_way(holding(gate)):
        assert_same_unitary(holding(gate), result)


def test_a_bare_gate_with_a_standard_name_is_that_gate():
    for result in compiled(holding(Gate("rzz", 2, [0.3]))):
        assert_same_unitary(holding(library.RZZGate(0.3)), result)
    with pytest.raises(InputError, match="'rzz' is opaque"):
        read_circuit(holding(Gate("rzz", 2, [])))


def test_an_opaque_gate_under_an_annotation_is_named():
    circuit = holding(Gate("blackbox", 1, []).control(1, annotated=True))
    with pytest.raises(InputError, match="'blackbox' is opaque"):
        require_room(read_circuit(circuit).circuit, line(2))
