"""States, isometries and unitaries, as gates and as long stretches of plain ones."""

from dataclasses import replace

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter, library
from qiskit.quantum_info import Operator, Statevector, random_statevector, random_unitary
from scipy.linalg import block_diag
from scipy.stats import ortho_group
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

from qutuner.circuits.tolerance import SPENDABLE
from qutuner.passes.structures.gate_lists import circuit_of
from qutuner.passes.structures.matrices.isometries import Builder


def holding(gate, wires=None, width=None):
    circuit = QuantumCircuit(width or gate.num_qubits)
    circuit.append(gate, wires or range(gate.num_qubits))
    return circuit


def unitary(width, seed=0):
    return random_unitary(2**width, seed=seed).data


def state(width, seed=0):
    return random_statevector(2**width, seed=seed).data


def sparse_state(width, places):
    return np.isin(np.arange(2**width), places) / np.sqrt(len(places))


def lopsided_state():
    """A fit of the whole creeps towards it, so it has to be cut."""
    return (unitary(3)[:, :4] * [1, 1e-3, 3e-4, 1e-4] @ unitary(2)).ravel() / np.linalg.norm(
        [1, 1e-3, 3e-4, 1e-4]
    )


def with_two_eigenvalues(width):
    vectors = unitary(width)
    return vectors * np.resize([1, 1j], 2**width) @ vectors.conj().T


STATES = {
    "three": (state(3), 3),
    "four": (state(4), 7),
    "six": (state(6), 31),
    "seven": (state(7), 72),
    "real": (ortho_group.rvs(32, random_state=1)[0], 15),
    "nearly of lower rank": (lopsided_state(), 18),
    "basis": (sparse_state(5, [19]), 0),
    "product": (np.kron(state(1), np.kron(state(1, 1), state(1, 2))), 0),
    "two halves": (np.kron(state(3), state(4)), 10),
    "GHZ": (sparse_state(8, [0, 255]), 13),
    "W": (sparse_state(7, 2 ** np.arange(7)), 11),
}
UNITARIES = {
    "random": unitary(4),
    "real": ortho_group.rvs(16, random_state=2),
    "identity": np.eye(16),
    "two eigenvalues": with_two_eigenvalues(4),
    "controlled": block_diag(np.eye(8), unitary(3)),
    "product": np.kron(unitary(2), unitary(2, 1)),
    "permutation": np.eye(16)[np.random.default_rng(3).permutation(16)],
    "nearly degenerate": Operator(library.RXGate(1e-6)).expand(np.eye(8)).data,
}


@pytest.mark.parametrize("name", STATES)
def test_a_state_is_prepared_on_a_line(name):
    vector, most = STATES[name]
    result = rebuilt("FitMatrices(rounding=0)", holding(library.StatePreparation(vector)), True)
    assert result.num_nonlocal_gates() <= most and is_on_line(result)


def test_a_smooth_state_is_cut_to_its_ranks_within_the_budget():
    bell_curve = np.exp(-(np.linspace(-2.5, 3, 2**8) ** 2))
    source = holding(library.StatePreparation(bell_curve, normalize=True))
    exact, rounded = (rebuilt(step, source, True) for step in ("FitMatrices(rounding=0)", "FitMatrices"))
    assert rounded.num_nonlocal_gates() < exact.num_nonlocal_gates()
    assert 1e-6 < found("FitMatrices", source, True)[0].rounded <= SPENDABLE / 2


@pytest.mark.parametrize(("width", "most"), [(3, 15), (4, 62)])
def test_a_unitary_takes_about_the_lower_bound(width, most):
    result = rebuilt("FitMatrices", holding(library.UnitaryGate(unitary(width))))
    assert result.num_nonlocal_gates() <= most and is_on_line(result)


@pytest.mark.parametrize("is_complete", [False, True])
@pytest.mark.parametrize(("name", "kept"), [*((name, 16) for name in UNITARIES), ("random", 8), ("real", 4)])
def test_a_matrix_that_is_too_large_to_fit_is_cut_into_blocks(name, kept, is_complete):
    columns, builder = UNITARIES[name][:, :kept].astype(complex), Builder(64, is_complete, 0)
    gates, phase = builder.build(columns)
    result = circuit_of(gates, 4, phase)
    assert np.linalg.norm(Operator(result).data[:, :kept] - columns, 2) <= builder.distance + 1e-12 < 1e-5
    assert is_complete or is_on_line(result)


def test_with_little_work_the_blocks_are_smaller():
    source = holding(library.UnitaryGate(unitary(5)))
    assert 270 < rebuilt("FitMatrices(work=200)", source, coupling="all").num_nonlocal_gates() <= 290
    assert not found("FitMatrices(work=0)", source)


@pytest.mark.parametrize("busy", [[], [3], [0, 4]])
def test_a_unitary_is_built_only_for_the_inputs_that_it_can_meet(busy):
    circuit = QuantumCircuit(5)
    for wire in busy:
        circuit.ry(1 + wire, wire)
    circuit.unitary(unitary(4), [4, 1, 3, 0])
    assert rebuilt("FitMatrices", circuit, True).num_nonlocal_gates() <= (7, 14, 27)[len(busy)]


def test_an_isometry_needs_zeros_on_its_other_wires():
    circuit = QuantumCircuit(5)
    circuit.h([2, 4])
    circuit.append(library.Isometry(unitary(3)[:, :2], 1, 1), [2, 0, 1, 3, 4])
    assert rebuilt("FitMatrices", circuit, True).num_nonlocal_gates() <= 7
    assert not found("FitMatrices", circuit, False)


@pytest.mark.parametrize("opening", ["h", "barrier"])
def test_a_preparation_on_an_unknown_input_is_left_alone(opening):
    circuit = QuantumCircuit(3)
    getattr(circuit, opening)(1)
    circuit.prepare_state(state(3))
    assert not found("FitMatrices", circuit, True)


def test_initialize_keeps_its_resets():
    circuit = QuantumCircuit(4)
    circuit.h(range(4))
    circuit.initialize(state(4), [2, 0, 3, 1])
    [substitution] = found("FitMatrices", circuit)
    body = substitution.circuit
    assert body.count_ops()["reset"] == 4 and replayed(circuit, [substitution]).same
    assert np.allclose(Statevector(body).data, state(4))
    without_reset = body.copy()
    del without_reset.data[1]
    assert not replayed(circuit, [replace(substitution, circuit=without_reset)]).same


def test_a_matrix_that_qiskit_writes_shorter_is_left_alone():
    assert not found("FitMatrices", holding(library.UnitaryGate(np.eye(8))))


def test_equal_gates_share_one_fit():
    circuit = QuantumCircuit(5)
    for wires in ([0, 1, 2], [4, 2, 3]):
        circuit.unitary(unitary(3), wires)
    first, second = found("FitMatrices", circuit)
    assert first.circuit is second.circuit
    rebuilt("FitMatrices", circuit)


def test_a_long_stretch_is_found_among_other_gates():
    circuit = QuantumCircuit(6)
    circuit.cx(0, 1)
    circuit.compose(flat(holding(library.UnitaryGate(unitary(4)))), [5, 1, 3, 2], inplace=True)
    circuit.rz(Parameter("free"), 3)
    circuit.compose(flat(holding(library.UnitaryGate(unitary(4, 1)))), [3, 4, 5, 0], inplace=True)
    assert CATALOGUE["FitStretches"].suits(circuit)
    assert rebuilt("FitStretches", circuit).num_nonlocal_gates() <= 145 < circuit.num_nonlocal_gates()


def test_a_flat_preparation_is_rebuilt_only_from_zero():
    circuit = flat(holding(library.StatePreparation(state(7))))
    assert rebuilt("FitStretches", circuit, True).num_nonlocal_gates() <= 72
    assert not found("FitStretches", circuit, False)


def test_a_stretch_of_few_rotations_is_left_to_the_exact_steps():
    circuit = QuantumCircuit(3)
    for turn in range(12):
        circuit.ccx(*np.roll(range(3), turn).tolist())
    assert not CATALOGUE["FitStretches"].suits(circuit) and not found("FitStretches", circuit)


@pytest.mark.parametrize("target", TARGETS)
def test_no_swap_is_needed_on_a_device(target):
    circuit = QuantumCircuit(11)  # Too wide to be checked as a whole before the certificate is.
    circuit.prepare_state(state(5), [7, 2, 9, 0, 4])
    circuit.ry(0.3, [1, 5, 10])
    circuit.unitary(unitary(3), [10, 1, 5])
    assert compiled("FitMatrices", circuit, True, *target).num_nonlocal_gates() <= 30


@pytest.mark.parametrize("from_zero", [False, True])
def test_the_checker_refutes_a_planted_error(from_zero):
    circuit = holding(library.UnitaryGate(unitary(3)))
    [right] = found("FitMatrices", circuit, from_zero)
    assert replayed(circuit, [with_angle_shifted(right, "u")], from_zero).same is False
    assert replayed(circuit, [replace(right, wires=[1, 0, 2])], from_zero).same is False
    assert replayed(circuit, [right], False).same is not from_zero
    turned = right.circuit.copy()
    turned.global_phase += 0.5
    assert replayed(circuit, [replace(right, circuit=turned)], from_zero).gap.phase == pytest.approx(0.5)
