from random import Random

import numpy as np
import pytest
from helpers import outcomes
from qiskit.quantum_info import SparsePauliOp, Statevector

from qutuner.circuits.read import read_circuit
from qutuner.errors import InputError
from qutuner.pipeline.workloads import WORKLOADS, generate, simulation


@pytest.mark.parametrize("kind", WORKLOADS)
def test_a_workload_is_repeatable_and_can_be_read(kind):
    width = WORKLOADS[kind].least + 1
    first, second = (generate(kind, width, seed=1) for _ in range(2))

    for circuit in (first, second):
        circuit.assign_parameters(range(circuit.num_parameters), inplace=True)
    assert first == second
    assert width - 3 <= first.num_qubits <= width
    assert read_circuit(generate(kind, WORKLOADS[kind].least, seed=2)).circuit.num_nonlocal_gates()


def test_another_seed_gives_another_circuit():
    assert generate("qaoa_dense", 5, seed=1) != generate("qaoa_dense", 5, seed=2)


def test_a_width_out_of_range_is_refused():
    with pytest.raises(InputError, match="unitary takes 3 to 6 qubits, not 20"):
        generate("unitary", 20, seed=1)


@pytest.mark.parametrize("kind", ["hubbard_lattice", "molecule", "excitations"])
def test_fermions_keep_their_number_for_each_spin(kind):
    evolutions = [step.operation for step in generate(kind, 6, seed=1) if step.name == "PauliEvolution"]
    up = SparsePauliOp.from_sparse_list([("Z", [mode], 1) for mode in range(3)], 6)
    down = SparsePauliOp.from_sparse_list([("Z", [mode], 1) for mode in range(3, 6)], 6)

    assert any(gate.operator.paulis.x.any() for gate in evolutions)
    for gate in evolutions:
        assert (gate.operator @ up).equiv(up @ gate.operator)
        assert (gate.operator @ down).equiv(down @ gate.operator)


def test_an_orbital_rotation_spreads_a_fixed_number_of_particles():
    found = np.flatnonzero(Statevector(simulation.orbital_rotation(6, Random(0))).probabilities() > 1e-9)
    assert len(found) > 1 and len({int(state).bit_count() for state in found}) == 1


def test_the_measured_ghz_state_is_one():
    circuit = generate("measured_ghz", 5, seed=1)
    circuit.measure_all()
    assert {bits[2:5] for bits in outcomes(circuit)} == {"000", "111"}


@pytest.mark.parametrize(
    ("kind", "least"), [("iterative_phase_estimation", 0.999), ("phase_estimation", 0.4), ("grover", 0.25)]
)
def test_an_algorithm_singles_out_its_answer(kind, least):
    assert max(outcomes(generate(kind, 5, seed=1)).values()) > least
