"""Pauli evolutions: in their order where that matters, and in any where the user allows it."""

from itertools import combinations, pairwise, permutations

import numpy as np
import pytest
import stim
from helpers import assert_same_meaning
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.circuit.library import PauliEvolutionGate
from qiskit.quantum_info import Operator, SparsePauliOp
from qiskit.synthesis import LieTrotter, SuzukiTrotter
from qiskit.transpiler import CouplingMap
from recipes import compiled_and_checked, device_on, small_device

import qutuner
from qutuner import verify
from qutuner.circuits.certificate import Substituted, Substitution, certificate_of
from qutuner.circuits.placed import Placed

ANY_ORDER = ["AnyOrderSynthesis(effort=3)", "AnyOrderBeam(effort=3)"]


def hamiltonian(width, terms, seed, heaviest=4):
    rng = np.random.default_rng(seed)
    rows = [
        ("".join(rng.choice(list("XYZ"), weight)), rng.choice(width, weight, replace=False), rng.normal())
        for weight in rng.integers(1, heaviest + 1, terms)
    ]
    return SparsePauliOp.from_sparse_list(rows, width).simplify()


def evolution(operator, time=0.4, formula=None):
    circuit = QuantumCircuit(operator.num_qubits)
    circuit.append(PauliEvolutionGate(operator, time, synthesis=formula), circuit.qubits)
    return circuit


def rotations_in(compiled):
    """Each gate with a free angle as its Pauli at the input and its angle at time 1, by stim's tableaus."""
    simulator, starts = stim.TableauSimulator(), compiled.layout.initial_index_layout(filter_ancillas=True)
    simulator.set_num_qubits(compiled.num_qubits)
    for step in compiled.data:
        wires = [compiled.find_bit(qubit).index for qubit in step.qubits]
        if step.is_parameterized():
            assert step.name == "rz"
            (angle,), axis = step.params, simulator.current_inverse_tableau().z_output(wires[0])
            (time,) = angle.parameters
            assert float(angle.assign(time, 0)) == 0
            label = "".join("IXYZ"[axis[wire]] for wire in reversed(starts))
            yield label, axis.sign.real * float(angle.assign(time, 1))
        else:
            simulator.do_tableau(stim.Tableau.from_unitary_matrix(step.matrix, endian="little"), wires)


@pytest.mark.parametrize("seed", range(9))
def test_synthesis_keeps_the_given_order(seed):
    formula = SuzukiTrotter(2) if seed % 2 else LieTrotter(reps=2)
    source = evolution(hamiltonian(6, 25, seed), Parameter("t") if seed % 4 == 0 else 0.4, formula)
    compiled = compiled_and_checked(source, small_device(seed), "Synthesis(effort=5)")
    assert_same_meaning(source.decompose(), compiled)


@pytest.mark.parametrize("router", [*ANY_ORDER, "Synthesis(effort=3)"])
@pytest.mark.parametrize(("width", "heaviest", "steps"), [(6, 5, 1), (14, 2, 3), (70, 3, 2)])
def test_each_term_acts_exactly_once_in_each_step(router, width, heaviest, steps):
    operator = hamiltonian(width, 60, width, heaviest)
    source = evolution(operator, Parameter("t"), LieTrotter(reps=steps, preserve_order=False))
    compiled = compiled_and_checked(source, device_on(CouplingMap.from_grid(9, 8)), router)

    weights = dict(zip(operator.paulis.to_labels(), operator.coeffs.real, strict=True))
    places = {label: [] for label in weights}
    for place, (label, angle) in enumerate(rotations_in(compiled)):
        assert angle == pytest.approx(2 * weights[label] / steps)
        places[label].append(place)
    assert all(len(each) == steps for each in places.values())
    for first, second in combinations(operator.paulis, 2):
        if first.anticommutes(second):
            turns = zip(places[first.to_label()], places[second.to_label()], strict=True)
            assert all(max(earlier) < min(later) for earlier, later in pairwise(turns))


@pytest.mark.parametrize("router", ANY_ORDER)
@pytest.mark.parametrize("order", [1, 2, 4])
def test_the_result_is_the_formula_in_some_order(router, order):
    operator = SparsePauliOp(["XXI", "IYZ", "ZIY", "III", "IXI"], [0.3, np.pi / 4, -0.7, 0.2, 0.9])
    source = evolution(operator, 1.0, SuzukiTrotter(order, preserve_order=False))
    compiled = compiled_and_checked(source, device_on(CouplingMap.from_line(3), order), router)
    products = (
        evolution(operator[[*terms, 3]], 1.0, SuzukiTrotter(order)).decompose()
        for terms in permutations([0, 1, 2, 4])
    )
    assert Operator.from_circuit(compiled) in map(Operator, products)


@pytest.mark.parametrize("compiler", ["qiskit", "pytket"])
@pytest.mark.parametrize("router", ANY_ORDER)
def test_other_gates_keep_their_place_around_an_evolution(router, compiler):
    # The terms commute, so every order is the same unitary.
    operator = SparsePauliOp(["ZZIII", "IZIZI", "ZIZZI", "IIIIX", "ZIIIX"], [0.3, 0.5, -0.7, 0.2, 0.9])
    gate = PauliEvolutionGate(operator, Parameter("t") + 1, synthesis=LieTrotter(preserve_order=False))
    source = QuantumCircuit(6, 2)
    source.u(0.1, 0.2, 0.3, source.qubits)
    source.mcx([0, 1, 2], 5)
    source.append(gate, [5, 3, 1, 0, 2])
    source.barrier()
    source.measure(1, 0)
    source.ry(0.4, source.qubits)
    source.append(gate, range(5))
    source.measure(4, 1)
    for variant, layout in enumerate([None, (0, 1, 2, 5, 4, 3)]):
        compiled = compiled_and_checked(
            source, small_device(variant), router, (), compiler, initial_layout=layout
        )
        assert_same_meaning(source, compiled)


@pytest.mark.parametrize(
    ("rows", "time", "is_free", "same"),
    [
        ([2, 0, 1], 0.4, True, True),
        ([2, 0, 1], 0.4, False, False),
        ([2, 0], 0.4, True, False),
        ([2, 0, 0], 0.4, True, False),
        ([2, 0, 1], 0.41, True, False),
    ],
)
def test_the_checker_allows_another_order_and_nothing_else(rows, time, is_free, same):
    operator = SparsePauliOp(["XXI", "IYZ", "ZIY"], [0.3, 0.8, -0.7])
    source = evolution(operator, 0.4, LieTrotter(preserve_order=not is_free))
    claimed = evolution(operator[rows], time)
    result = Placed.of(claimed.decompose())
    links = certificate_of(
        [Placed.of(source), Substituted([Substitution([0], range(3), claimed)], 3), result]
    )
    assert verify.check(source, result, from_zero=False, trace=lambda: links).same is same


@pytest.mark.parametrize("has_freedom_elsewhere", [False, True])
def test_a_link_cannot_grant_the_freedom_itself(has_freedom_elsewhere):
    operator, free = SparsePauliOp(["XX", "IZ"], [0.3, 0.8]), LieTrotter(preserve_order=False)
    freed = evolution(operator, formula=free)
    kept, turned = evolution(operator), evolution(operator[[1, 0]])
    if Operator(freed.decompose()) != Operator(kept.decompose()):
        kept, turned = turned, kept
    source = QuantumCircuit(12).compose(kept, [0, 1])
    if has_freedom_elsewhere:
        source.compose(freed, [2, 3], inplace=True)
    rest = range(1, len(source.data))
    result = source.copy()
    result.data[0] = result.data[0].replace(operation=turned.data[0].operation)
    links = [Substituted([Substitution([0], [0, 1], claimed), *rest], 12) for claimed in (freed, turned)]
    certificate = certificate_of([Placed.of(source), *links, compiled := Placed.of(result.decompose())])
    assert not verify.check(source, compiled, from_zero=False, trace=lambda: certificate).same


def test_with_no_certificate_another_order_is_not_called_wrong():
    operator = SparsePauliOp(["XXI", "IYZ", "ZIY"], [0.3, 0.8, -0.7])
    source = evolution(operator, formula=LieTrotter(preserve_order=False))
    orders = (evolution(operator[list(rows)]).decompose() for rows in permutations(range(3)))
    assert {verify.check(source, Placed.of(each), from_zero=False).same for each in orders} == {True, None}


def test_a_search_gains_from_the_freedom_and_its_recipe_says_so():
    operator, device = hamiltonian(7, 120, 3), CouplingMap.from_line(7)
    fixed, free = (
        qutuner.tune(
            evolution(operator, formula=LieTrotter(preserve_order=keeps)),
            device_on(device).target,
            max_evaluations=6,
        )
        for keeps in (True, False)
    )
    assert free.cost.two_qubit < 0.8 * fixed.cost.two_qubit
    assert free.verification == "proved" and "AnyOrder" in str(free.recipe)
    assert "AnyOrder" not in str(fixed.recipe)
