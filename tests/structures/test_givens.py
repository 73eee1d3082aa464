"""Networks of Givens rotations, as matrices and as Slater determinants."""

from dataclasses import replace
from functools import reduce

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter, library
from qiskit.quantum_info import Operator, random_unitary
from scipy.linalg import block_diag
from structural_steps import (
    CATALOGUE,
    TARGETS,
    compiled,
    flat,
    found,
    is_on_line,
    rebuilt,
    replayed,
    with_angle_shifted,
)

from qutuner.circuits.modes import MODES
from qutuner.circuits.tolerance import SPENDABLE

EXACT = "GivensNetworks(rounding=0)"


def hopping(rng):
    return library.XXPlusYYGate(*rng.uniform(0.5, 2.5, 2))


def real_hopping(rng):
    return library.XXPlusYYGate(rng.uniform(0.5, 2.5), np.pi / 2)


def weak_hopping(rng):
    return library.XXPlusYYGate(*rng.uniform(0.05, 0.2, 2))


def exchange(rng):
    fermionic_swap = QuantumCircuit(2)
    fermionic_swap.swap(0, 1)
    fermionic_swap.cz(0, 1)
    return (library.iSwapGate(), fermionic_swap.to_gate())[rng.integers(2)]


def any_rotation(rng):
    one = random_unitary(2, seed=rng).data
    return library.UnitaryGate(np.exp(1j * rng.normal()) * block_diag(1, one, np.linalg.det(one)))


def mixed(rng):
    return (hopping, exchange, any_rotation)[rng.integers(3)](rng)


def network(width, layers, gate=hopping, seed=0, filled=()):
    rng, circuit = np.random.default_rng(seed), QuantumCircuit(width)
    for wire in filled:
        circuit.x(wire)
    for layer in range(layers):
        for low in range(layer % 2, width - 1, 2):
            circuit.append(gate(rng), rng.permutation([low, low + 1]).tolist())
            if gate is not real_hopping:
                circuit.rz(rng.normal(), low)
    return circuit


FORMS = {"as written": lambda circuit: circuit, "flat": flat, "merged": lambda circuit: flat(circuit, 1)}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("gate", [hopping, real_hopping, exchange, any_rotation, mixed])
def test_a_deep_network_takes_a_rotation_for_each_pair_of_modes(gate, form):
    source = FORMS[form](network(5, 12, gate))
    result = rebuilt(EXACT, source)
    assert CATALOGUE[EXACT].suits(source)
    assert result.num_nonlocal_gates() <= 5 * 4 and is_on_line(result)
    assert gate is not hopping or result.depth(lambda step: len(step.qubits) == 2) <= 2 * 5


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("gate", [hopping, mixed])
@pytest.mark.parametrize("filled", [(), (3,), (0, 1), (0, 2, 5), (1, 2, 3, 4), range(6)])
def test_from_zero_it_takes_one_for_each_particle_and_hole(filled, gate, form):
    result = rebuilt(EXACT, FORMS[form](network(6, 8, gate, len(filled), filled)), True)
    assert result.num_nonlocal_gates() <= max(0, 2 * len(filled) * (6 - len(filled)) - 1)


def test_exchanges_of_known_modes_take_no_gate():
    assert rebuilt(EXACT, network(6, 5, exchange, filled=(0, 3)), True).num_nonlocal_gates() == 0


@pytest.mark.parametrize("from_zero", [False, True])
def test_the_line_may_run_through_any_wires_in_any_bases(from_zero):
    circuit, wires = QuantumCircuit(6), [4, 0, 5, 2, 1]
    bases = [random_unitary(2, seed=wire) for wire in wires]
    for step in (inner := network(5, 11)).data:
        legs = [inner.find_bit(qubit).index for qubit in step.qubits]
        basis = reduce(Operator.expand, (bases[leg] for leg in legs))
        circuit.unitary(basis @ Operator(step.operation) @ basis.adjoint(), [wires[leg] for leg in legs])
    assert rebuilt(EXACT, circuit, from_zero).num_nonlocal_gates() == 20


@pytest.mark.parametrize("seed", range(12))
def test_other_gates_and_free_angles_split_a_network(seed):
    rng, circuit = np.random.default_rng(seed), network(5, 9, mixed, seed, filled=(0, 3))
    intruders = [
        library.CPhaseGate(0.7),
        library.XXPlusYYGate(Parameter("theta"), 0.3),
        library.RZGate(Parameter("phi")),
        library.HGate(),
        library.XGate(),
        library.SwapGate(),
        library.CCXGate(),
        hopping(rng),
        library.Barrier(2),
    ]
    for index in rng.permutation(len(intruders))[:3]:
        circuit.append(intruders[index], rng.permutation(5)[: intruders[index].num_qubits].tolist())
        circuit.compose(network(5, rng.integers(1, 10), mixed, index), inplace=True)
    result = rebuilt("GivensNetworks", flat(circuit) if seed % 3 else circuit, seed % 2 == 0)
    assert result.parameters == circuit.parameters


def test_a_ring_is_no_line():
    circuit = QuantumCircuit(4)
    for _ in range(8):
        circuit.compose(network(4, 2), inplace=True)
        circuit.append(library.XXPlusYYGate(0.9), [3, 0])
    assert not found(EXACT, circuit)


@pytest.mark.parametrize("from_zero", [False, True])
def test_negligible_rotations_are_left_out_within_the_budget(from_zero):
    source = network(7, 8, weak_hopping, filled=range(3))
    exact, rounded = (rebuilt(step, source, from_zero) for step in (EXACT, "GivensNetworks"))
    assert rounded.num_nonlocal_gates() < exact.num_nonlocal_gates()
    assert found(EXACT, source, from_zero)[0].rounded < 1e-9
    assert 1e-9 < found("GivensNetworks", source, from_zero)[0].rounded <= SPENDABLE / 2


def test_a_circuit_of_other_gates_is_passed_over():
    source = flat(library.quantum_volume(6, seed=1))
    assert not CATALOGUE[EXACT].suits(source) and not found(EXACT, source)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(("from_zero", "most"), [(False, 11 * 10), (True, 2 * 4 * 7)])
def test_no_swap_is_needed_on_a_device(target, from_zero, most):
    source = network(11, 14, filled=(0, 1, 5, 6))
    assert compiled(EXACT, source, from_zero, *target).num_nonlocal_gates() <= most


@pytest.mark.parametrize("from_zero", [False, True])
def test_the_checker_refutes_planted_errors_at_any_width(from_zero):
    source = network(24, 26, filled=range(0, 24, 3))
    [right] = found(EXACT, source, from_zero)
    check = replayed(source, [right], from_zero)
    assert check.same and "free fermions" in check.method and abs(np.exp(1j * check.gap.phase) - 1) < 1e-6

    def followed_by(name, *arguments):
        getattr(body := right.circuit.copy(), name)(*arguments)
        return replace(right, circuit=body)

    [other] = found(EXACT, network(24, 26, seed=1, filled=range(0, 24, 3)), from_zero)
    other.circuit.metadata[MODES] = right.circuit.metadata[MODES][0], other.circuit.metadata[MODES][1]
    shifted = (with_angle_shifted(right, name) for name in ("ry", "u"))
    for wrong in (
        *shifted,
        followed_by("p", 0.05, 9),
        followed_by("x", 9),
        replace(right, circuit=other.circuit),
    ):
        assert replayed(source, [wrong], from_zero).same is False
    assert replayed(source, [right], False).same is not from_zero
    with pytest.raises(ValueError, match="no end"):
        replayed(source, [followed_by("cz", 3, 4)], from_zero)
