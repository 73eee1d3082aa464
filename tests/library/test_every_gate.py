"""Everything in `qiskit.circuit.library` is compiled, checked, and compared with Qiskit's own matrix."""

from functools import partial

import numpy as np
import pytest
from helpers import assert_same_meaning
from library.compiling import RECIPES, assert_same_unitary, compiled, compiled_every_way, line, unrolled
from library.samples import EXPORTED, HAMILTONIAN, holding, sample, unitary, wrapped
from qiskit import QuantumCircuit
from qiskit.circuit import (
    AnnotatedOperation,
    ControlModifier,
    Gate,
    InverseModifier,
    Parameter,
    PowerModifier,
    library,
)
from qiskit.quantum_info import SparseObservable, SparsePauliOp, random_clifford
from qiskit.synthesis import LieTrotter, MatrixExponential, SuzukiTrotter

from qutuner import verify
from qutuner.circuits.placed import Placed
from qutuner.circuits.read import read_circuit
from qutuner.compilers import get_compiler
from qutuner.search.options import problem_of
from qutuner.steps import Steps

pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "ignore:Cannot synthesize a WeightedSum"
)

NOT_UNITARY = {"Initialize", "Measure", "PauliProductMeasurement", "Reset"}
PRODUCT_FORMULAS = {"EvolvedOperatorAnsatz", "PauliEvolutionGate"}
TEMPLATES = [name for name in EXPORTED if name.startswith(("clifford_", "rzx_", "template_"))]
STANDARD = sorted(
    gate.base_class.__name__
    for gate in library.get_standard_gate_name_mapping().values()
    if isinstance(gate, Gate)
)


def circuit_of(thing):
    """An operation comes between other gates, since level 3 merges narrow ones with their neighbours."""
    if isinstance(thing, QuantumCircuit):
        return thing
    circuit = QuantumCircuit(max(thing.num_qubits, 2), thing.num_clbits)
    circuit.ry(0.4, 0), circuit.cx(0, 1), circuit.rx(0.9, 1), circuit.cx(1, 0)
    circuit.append(thing, range(thing.num_qubits), circuit.clbits)
    circuit.cx(0, 1), circuit.ry(1.3, 0), circuit.cx(1, 0)
    return circuit


def adding(weights, sum_bits):
    inputs, size = len(weights), 2 ** (len(weights) + sum_bits)
    gains = [sum(weight for bit, weight in enumerate(weights) if state >> bit & 1) for state in range(size)]
    moved = [(state + (gain << inputs)) % size for state, gain in enumerate(gains)]
    return library.UnitaryGate(np.eye(size)[:, moved])


@pytest.mark.parametrize("name", [name for name in EXPORTED if name not in TEMPLATES + STANDARD])
def test_each_exported_name(name):
    circuit = circuit_of(sample(name))
    wanted = circuit_of(adding([1, 2], 2)) if name == "WeightedSumGate" else circuit
    for result in compiled_every_way(circuit):
        if name in NOT_UNITARY:
            assert_same_meaning(unrolled(circuit), result)
        else:
            assert_same_unitary(unrolled(circuit) if name in PRODUCT_FORMULAS else wanted, result)


@pytest.mark.parametrize("names", [STANDARD, TEMPLATES], ids=["standard gates", "templates"])
def test_the_plain_ones_together(names):
    circuit = QuantumCircuit(5)
    for name in names:
        part = sample(name) if name in TEMPLATES else holding(sample(name))
        part = part.assign_parameters([0.7] * part.num_parameters)
        circuit.compose(part, range(part.num_qubits), inplace=True)
    for result in compiled(circuit):
        assert_same_unitary(circuit, result)


def evolution(operator=HAMILTONIAN, time=0.6, synthesis=None):
    return library.PauliEvolutionGate(operator, time, synthesis=synthesis)


NARROW = SparsePauliOp(["XX", "ZI", "II"], [0.3, 0.5, 0.7])
FORMS = {
    "clifford of 1": lambda: random_clifford(1, seed=3),
    "clifford of 2": lambda: random_clifford(2, seed=3),
    "clifford of 4": lambda: random_clifford(4, seed=3),
    "narrow evolution": lambda: evolution(NARROW),
    "narrow evolution in a gate": lambda: wrapped(evolution(NARROW)),
    "one-qubit evolution": lambda: evolution(SparsePauliOp(["X", "Z"])),
    "free evolution": lambda: evolution(time=Parameter("t")),
    "free narrow evolution": lambda: evolution(NARROW, Parameter("t")),
    "projectors": lambda: evolution(SparseObservable.from_list([("0X+", 0.4), ("ZrI", 0.3)])),
    "wrapped terms": lambda: evolution(synthesis=LieTrotter(wrap=True)),
    "exponential": lambda: evolution(synthesis=MatrixExponential()),
    "controlled evolution": lambda: evolution(NARROW).control(1),
    "open mcx": lambda: library.MCXGate(3, ctrl_state=2),
    "open mcmt": lambda: library.MCMTGate(library.RYGate(0.3), 2, 2, ctrl_state=1),
    "dirty chain": lambda: library.MCXVChain(3, dirty_ancillas=True, relative_phase=True),
    "up to a diagonal": lambda: library.UCGate([unitary(1, seed) for seed in range(4)], up_to_diagonal=True),
    "controlled unitary": lambda: library.UnitaryGate(unitary(2)).control(1, ctrl_state=0, annotated=False),
    "controlled permutation": lambda: library.PermutationGate([1, 2, 0]).control(1, annotated=True),
    "controlled clifford": lambda: AnnotatedOperation(random_clifford(2, seed=1), ControlModifier(1)),
    "controlled phase": lambda: AnnotatedOperation(library.GlobalPhaseGate(0.3), ControlModifier(2, 1)),
    "controlled free gate": lambda: library.RZZGate(Parameter("t")).control(2, annotated=True),
    "inverse state": lambda: sample("StatePreparation").inverse(),
    "inverse isometry": lambda: sample("Isometry").inverse(),
    "inverse qft": lambda: library.QFTGate(3).inverse(annotated=True),
    "inverse evolution": lambda: AnnotatedOperation(wrapped(evolution()), InverseModifier()),
    "power": lambda: AnnotatedOperation(evolution(NARROW), [PowerModifier(-2), ControlModifier(1, 0)]),
    "root": lambda: library.CCXGate().power(0.5, annotated=True),
    "root of a power": lambda: AnnotatedOperation(library.TGate(), [PowerModifier(6), PowerModifier(0.5)]),
}


@pytest.mark.parametrize("form", FORMS)
def test_other_forms(form):
    circuit = circuit_of(FORMS[form]())
    for result in compiled_every_way(circuit):
        assert_same_unitary(unrolled(circuit), result)


def test_a_free_order_is_qiskits_in_the_baseline_and_the_given_one_in_our_recipes():
    free, given = (
        circuit_of(evolution(synthesis=SuzukiTrotter(2, 2, preserve_order=keeps))) for keeps in (False, True)
    )
    problem = problem_of(read_circuit(free), line(free.num_qubits), "gates", 3, False, None)
    engine = get_compiler("qiskit")
    runner = engine.runner(problem)
    for steps, wanted in ((engine.space(problem, "default").baseline, free), (RECIPES["qiskit"], given)):
        result = runner.compile(steps)
        assert_same_unitary(unrolled(wanted), result)
        assert verify.check(free, Placed.of(result), from_zero=False, trace=partial(runner.trace, steps)).same


@pytest.mark.parametrize("form", ["narrow evolution", "clifford of 2", "controlled permutation"])
def test_inside_control_flow(form):
    operation = FORMS[form]()
    circuit = QuantumCircuit(operation.num_qubits, 1)
    circuit.measure(0, 0)
    with circuit.if_test((0, 1)), circuit.for_loop(range(2)):
        circuit.compose(circuit_of(operation), inplace=True)
    circuit.measure(1, 0)
    for result in compiled(circuit, recipe=Steps(("MirrorPairs",), "Sabre", 3, ())):
        assert_same_meaning(unrolled(circuit), result)


@pytest.mark.parametrize("compiler", ["qiskit", "pytket"])
def test_inside_a_box(compiler):
    inside, circuit = circuit_of(evolution(NARROW)), QuantumCircuit(2)
    with circuit.box():
        circuit.compose(inside, inplace=True)
    for result in compiled(
        circuit, compiler, recipe=Steps((), {"qiskit": "Sabre"}.get(compiler, "LightSabre"), 3, ())
    ):
        opened = result.copy_empty_like()
        for step in result.data:
            opened.compose(
                step.operation.body if step.name == "box" else step.operation, step.qubits, inplace=True
            )
        assert "box" in result.count_ops()
        assert_same_unitary(unrolled(inside), opened)


WITH_ARRAYS = {
    "hamiltonian": lambda width: library.HamiltonianGate(np.diag([1.0, 2, 3, 5][: 2**width]), 0.6),
    "isometry": lambda width: library.Isometry(unitary(width)[:, 0], 0, 0),
    "multiplexer": lambda width: library.UCGate([unitary(1, seed) for seed in range(width)]),
    "linear": lambda width: library.LinearFunction(np.tri(width)),
    "permutation": lambda width: library.PermutationGate(list(range(width))[::-1]),
    "graph": lambda width: library.GraphStateGate(1 - np.eye(width)),
    "state": lambda width: library.StatePreparation(unitary(width)[0]),
    "diagonal": lambda width: library.DiagonalGate(np.exp(1j * np.arange(2**width) ** 2)),
    "controlled": lambda width: library.UnitaryGate(unitary(1)).control(width, annotated=False),
    "annotated": lambda width: library.UnitaryGate(unitary(width)).power(2, annotated=True),
}


@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize("name", WITH_ARRAYS)
def test_a_narrow_gate_with_arrays_alone_and_twice(name, width):
    """Level 3 takes these through routing whole, and arrays cannot be compared by `==`."""
    once = holding(WITH_ARRAYS[name](width))
    for circuit in (once, once.compose(once)):
        for result in compiled(circuit):
            assert_same_unitary(circuit, result)
