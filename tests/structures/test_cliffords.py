"""Wide Cliffords, linear functions and stabiliser states, against stim."""

import numpy as np
import pytest
import stim
from helpers import assert_same_meaning
from qiskit import QuantumCircuit
from qiskit.circuit.library import LinearFunction
from qiskit.quantum_info import random_clifford
from qiskit.synthesis.linear import random_invertible_binary_matrix
from qiskit.transpiler import CouplingMap
from recipes import compiled_and_checked, device_on, small_device

_NAMES = {"h": "H", "s": "S", "x": "X", "sx": "SQRT_X", "cx": "CX", "cz": "CZ"}
_QUARTER_TURNS = ("I", "S", "Z", "S_DAG")


def random_gates(width, count, seed, names):
    rng, circuit = np.random.default_rng(seed), QuantumCircuit(width)
    for name in rng.choice(names, count):
        getattr(circuit, name)(*map(int, rng.choice(width, 1 + name.startswith("c"), replace=False)))
    return circuit


def tableau_of(circuit):
    lines = [f"I {circuit.num_qubits - 1}"]
    for step in circuit.data:
        if step.name == "rz":
            turns = step.params[0] / (np.pi / 2)
            assert turns == pytest.approx(round(turns))
        name = _QUARTER_TURNS[round(turns) % 4] if step.name == "rz" else _NAMES[step.name]
        lines.append(" ".join([name, *(str(circuit.find_bit(qubit).index) for qubit in step.qubits)]))
    return stim.Circuit("\n".join(lines)).to_tableau()


def moved(pauli, wires, width):
    out = stim.PauliString(width) * pauli.sign
    for qubit, wire in enumerate(wires):
        out[wire] = pauli[qubit]
    return out


def assert_same_clifford(source, compiled):
    wanted, got, layout = tableau_of(source), tableau_of(compiled), compiled.layout
    ends = layout.final_index_layout()
    for qubit, wire in enumerate(layout.initial_index_layout(filter_ancillas=True)):
        assert got.x_output(wire) == moved(wanted.x_output(qubit), ends, len(got))
        assert got.z_output(wire) == moved(wanted.z_output(qubit), ends, len(got))


@pytest.mark.parametrize("names", [["h", "s", "cx", "cz"], ["cx"]])
def test_synthesis_of_a_hundred_qubits(names):
    source = random_gates(100, 5000, 1, names)
    compiled = compiled_and_checked(source, device_on(CouplingMap.from_heavy_hex(7)), "Synthesis(effort=0)")
    assert_same_clifford(source, compiled)
    assert compiled.num_nonlocal_gates() < 1.3 * 100**2


@pytest.mark.parametrize(("names", "layers_a_qubit"), [(["h", "s", "cx", "cz"], 9), (["cx"], 6.5)])
def test_linear_depth_along_a_path_of_a_hundred_qubits(names, layers_a_qubit):
    source, device = random_gates(100, 5500, 2, names), device_on(CouplingMap.from_line(100))
    compiled = compiled_and_checked(source, device, "Beam(effort=0)", ("LineCliffords",), objective="depth")
    assert_same_clifford(source, compiled)
    assert compiled.depth(lambda step: len(step.qubits) == 2) <= layers_a_qubit * 100


@pytest.mark.parametrize("seed", range(6))
def test_whole_cliffords_and_linear_functions_keep_their_phase(seed):
    source = QuantumCircuit(7)
    source.append(random_clifford(6, seed), range(1, 7))
    source.t(3)
    source.append(LinearFunction(random_invertible_binary_matrix(7, seed)), range(7))
    compiled = compiled_and_checked(
        source, small_device(2 * seed), "Beam(effort=0)", ("LineCliffords(density=1)",)
    )
    assert_same_meaning(source.decompose(["clifford", "linear_function"]), compiled)


@pytest.mark.parametrize("is_ghz", [True, False])
def test_a_stabiliser_state_of_a_hundred_qubits(is_ghz):
    source = random_gates(100, 0 if is_ghz else 1500, 3, ["h", "s", "cx"])
    source.h(0)
    source.cx(range(99), range(1, 100))
    device = device_on(CouplingMap.from_heavy_hex(7))
    compiled = compiled_and_checked(source, device, "Synthesis(effort=0)", from_zero=True)
    state, ends = stim.TableauSimulator(), compiled.layout.final_index_layout()
    state.do_tableau(tableau_of(compiled), range(compiled.num_qubits))
    for stabiliser in tableau_of(source).to_stabilizers():
        assert state.peek_observable_expectation(moved(stabiliser, ends, compiled.num_qubits)) == 1
    if is_ghz:
        assert compiled.num_nonlocal_gates() == 99
        assert compiled.depth(lambda step: len(step.qubits) == 2) < 50
