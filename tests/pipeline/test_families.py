from random import Random

import numpy as np
import pytest
from qiskit import qasm2
from qiskit.quantum_info import Statevector

from qutuner.circuits.kinds import measures
from qutuner.pipeline.families import FAMILIES, algorithms, generate, reversible, variational


def series(count, max_qubits):
    return [generate(number, seed=1, max_qubits=max_qubits) for number in range(count)]


def test_the_series_is_repeatable_and_varied():
    circuits = series(3 * len(FAMILIES), 127)
    widths = [circuit.num_qubits for _, circuit in circuits]
    assert {family for family, _ in circuits} == set(FAMILIES)
    assert 2 <= min(widths) < 5 and 60 < max(widths) <= 127
    assert {measures(circuit) for _, circuit in circuits} == {True, False}
    assert qasm2.dumps(generate(7, seed=1, max_qubits=127)[1]) == qasm2.dumps(circuits[7][1])


def test_every_family_builds_at_its_least_width():
    assert all(circuit.size() for _, circuit in series(4 * len(FAMILIES), 2))


@pytest.mark.parametrize("seed", range(4))
def test_the_w_state_is_one(seed):
    probabilities = Statevector(algorithms.w_state(5, Random(seed))).probabilities()
    assert probabilities[[1, 2, 4, 8, 16]] == pytest.approx([0.2] * 5)


@pytest.mark.parametrize("seed", range(4))
def test_a_givens_network_keeps_the_number_of_particles(seed):
    probabilities = Statevector(variational.givens_network(4, Random(seed))).probabilities()
    assert {int(state).bit_count() for state in np.flatnonzero(probabilities > 1e-9)} == {2}


@pytest.mark.parametrize("width", [4, 7])
def test_grover_finds_one_state(width):
    assert Statevector(reversible.grover(width, Random(0))).probabilities().max() > 0.25
