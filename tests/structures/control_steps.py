"""Runs the steps for controlled gates alone, and checks them by Qiskit's simulator and by the checker."""

import numpy as np
from qiskit import QuantumCircuit
from qiskit.quantum_info import Statevector, random_statevector
from qiskit.transpiler import CouplingMap, Target
from structural_steps import replayed

from qutuner.circuits.read import read_circuit
from qutuner.devices import load_device
from qutuner.passes.entry import Catalogue, PassContext
from qutuner.passes.structures.controls import ENTRIES
from qutuner.passes.structures.substituting import substituted
from qutuner.verify.verdict import Verification

CATALOGUE = Catalogue(ENTRIES)


def line_of(width, gates=("rz", "sx", "x", "cz")):
    target = Target.from_configuration([*gates, "measure"], coupling_map=CouplingMap.from_line(width))
    return load_device(target)


def values_for(circuit):
    return {parameter.name: 0.7 + 1.9 * place for place, parameter in enumerate(circuit.parameters)}


def found_by(step, circuit, spare):
    context = PassContext(line_of(circuit.num_qubits + spare), False, 0)
    return list(CATALOGUE[step].build(context)(circuit))


def checked(circuit, substitutions):
    return replayed(circuit, substitutions, values=values_for(circuit))


def restructured(source, spare, ladders="ControlLadders"):
    """After each step that suits the source, every one of which must be proved."""
    circuit = source = read_circuit(source).circuit
    for entry in (entry for entry in ENTRIES if entry.suits(source)):
        step = ladders if entry.name == "ControlLadders" else entry.name
        if found := found_by(step, circuit, source.num_qubits + spare - circuit.num_qubits):
            check = checked(circuit, found)
            assert check.level is Verification.PROVED, (step, check)
            assert abs(np.exp(1j * check.gap.phase) - 1) < 1e-7, step
            circuit = substituted(circuit, found)[0]
    return circuit


def assert_same_state(source, result):
    """On a random input, which has a share of every basis state. Borrowed qubits must come back as |0>."""
    assert set(result.parameters) == set(source.parameters)
    state = random_statevector(2**source.num_qubits, seed=1)
    wanted = state.evolve(source.assign_parameters(values_for(source)))
    if borrowed := result.num_qubits - source.num_qubits:
        state, wanted = (each.expand(Statevector.from_int(0, 2**borrowed)) for each in (state, wanted))
    assert np.allclose(
        state.evolve(result.assign_parameters(values_for(source))).data, wanted.data, atol=1e-8
    )


def placed(operation, idle=0, seed=0):
    """On shuffled wires."""
    circuit = QuantumCircuit(operation.num_qubits + idle)
    wires = np.random.default_rng(seed).permutation(circuit.num_qubits)[: operation.num_qubits]
    circuit.append(operation, wires.tolist())
    return circuit


def cx_count(circuit):
    """Of a circuit in the gates that ladders and carry chains are made of."""
    costs = {"cx": 1, "cz": 1, "cp": 2, "ccx": 6}
    return sum(costs[step.name] for step in circuit.data if len(step.qubits) > 1)
