"""Free ZZ rotations, and devices whose gates are not rz, sx and one fixed entangler."""

from itertools import combinations

import numpy as np
import pytest
from helpers import assert_same_meaning
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.circuit.library import RZZGate
from qiskit.transpiler import CouplingMap, Target
from recipes import compiled_and_checked, device_on

import qutuner
from qutuner.devices import load_device


@pytest.mark.parametrize(("bounds", "gates"), [(None, 2), ([(0, 1.6)], 4)])
def test_a_free_zz_rotation_takes_one_gate_where_any_angle_fits(bounds, gates):
    source, target = QuantumCircuit(3), Target.from_configuration(["r", "rz"], num_qubits=3)
    target.add_instruction(RZZGate(Parameter("angle")), angle_bounds=bounds)
    for qubit in range(2):
        source.x(qubit)
        source.cx(qubit, qubit + 1)
        source.rz(3 * Parameter(f"a{qubit}"), qubit + 1)
        source.cx(qubit, qubit + 1)
    compiled = compiled_and_checked(source, load_device(target), "Beam(effort=1)", ("GatherFreeZZ",))
    assert compiled.num_nonlocal_gates() == gates
    assert_same_meaning(source, compiled)


def test_gathered_rotations_commute_so_a_flat_layer_needs_fewer_swaps():
    source, device = QuantumCircuit(8), device_on(CouplingMap.from_line(8))
    for a, b in np.random.default_rng(1).permutation(list(combinations(range(8), 2))).tolist():
        source.cx(a, b)
        source.rz(Parameter(f"g{a}{b}"), b)
        source.cx(a, b)
    flat, gathered = (
        compiled_and_checked(source, device, "Beam(effort=5)", b) for b in ((), ("GatherFreeZZ",))
    )
    assert gathered.num_nonlocal_gates() < 0.8 * flat.num_nonlocal_gates()
    assert_same_meaning(source, gathered)


def test_paired_toffolis_stay_exact_in_cliffords_and_t():
    source, target = QuantumCircuit(4), Target.from_configuration(["cx", "h", "s", "t", "tdg"], num_qubits=4)
    source.ccx(0, 1, 2)
    source.cx(2, 3)
    source.ccx(0, 1, 2)
    compiled = compiled_and_checked(source, load_device(target), "Beam(effort=1)", ("PairToffolis",))
    assert compiled.num_nonlocal_gates() <= 7
    assert sum(step.name in ("t", "tdg") for step in compiled.data) <= 8
    assert_same_meaning(source, compiled)


def test_a_search_for_cliffords_and_t_takes_no_more_t_gates_than_the_baseline():
    source, target = QuantumCircuit(5), Target.from_configuration(["cx", "h", "s", "t", "tdg"], num_qubits=5)
    for first in (0, 1, 2, 1, 0):
        source.ccx(first, first + 1, first + 2)
    result = qutuner.tune(source, target, max_evaluations=4)
    assert result.cost.t_gates == sum(step.name in ("t", "tdg") for step in result.circuit.data)
    assert result.cost.t_gates <= result.baseline_cost.t_gates
    assert result.cost.two_qubit < 0.7 * result.baseline_cost.two_qubit
