"""The global phase of circuits that are too wide to simulate, against the checker's own stabiliser state."""

import pytest
from helpers import random_circuit
from own_steps import compiled_by
from qiskit import QuantumCircuit
from qiskit.quantum_info import Clifford, Operator
from qiskit.synthesis import synth_clifford_greedy
from qiskit.transpiler import CouplingMap, Target

from qutuner.circuits.placed import Placed
from qutuner.ir.phase import phase_between
from qutuner.verify import check

CLIFFORDS = "h s sdg x y z sx cx cx cz swap"


def without_barriers(circuit):
    circuit.data = [step for step in circuit.data if step.is_standard_gate()]
    return circuit


@pytest.mark.parametrize("seed", range(12))
def test_the_phase_of_a_resynthesised_clifford_is_found(seed):
    source = without_barriers(random_circuit("unitary", seed, width=5, gates=60, pool=CLIFFORDS))
    rebuilt = synth_clifford_greedy(Clifford(source))
    rebuilt.global_phase += phase_between(source, rebuilt)
    assert Operator(rebuilt) == Operator(source)


def test_a_phase_that_cannot_be_found_is_not_guessed():
    first, second = QuantumCircuit(70), QuantumCircuit(70)
    first.t(69)
    assert phase_between(first, second) is None


@pytest.mark.parametrize("from_zero", [False, True])
@pytest.mark.parametrize("pool", [CLIFFORDS, f"{CLIFFORDS} {CLIFFORDS} t rzz"], ids=["clifford", "rotations"])
@pytest.mark.parametrize("width", [30, 70])
def test_synthesis_on_many_qubits_keeps_the_phase(width, pool, from_zero):
    source = without_barriers(random_circuit("unitary", 1, width=width, gates=150, pool=pool))
    target = Target.from_configuration(["ecr", "rz", "sx", "x"], width, CouplingMap.from_grid(width // 5, 5))
    compiled = compiled_by(source, target, "Synthesis(effort=1)", from_zero=from_zero)
    assert check(source, Placed.of(compiled), from_zero=from_zero).same
