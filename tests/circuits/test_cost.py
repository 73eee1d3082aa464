import math

import pytest
from helpers import random_circuit
from qiskit import QuantumCircuit, transpile
from qiskit.converters import circuit_to_dag

from qutuner.circuits.cost import Cost, cost_of
from qutuner.devices import device_from_description

TARGET = device_from_description(
    {
        "qubits": 6,
        "gates": ["cx", "rz", "sx", "x", "reset", "if_else", "for_loop"],
        "coupling": "line",
        "errors": {"cx": {"default": 0.01, "4-5": 1}, "x": {0: 0.1, 1: 0.2}, "sx": 0.001, "measure": 0.03},
    }
).target


@pytest.mark.parametrize("barrier", ["as drawn", "across all", "none"])
@pytest.mark.parametrize("seed", range(6))
def test_cost_is_what_counting_gate_by_gate_gives(seed, barrier):
    source = random_circuit("measured", seed, gates=40)
    if barrier != "as drawn":
        source.data = [step for step in source.data if step.name != "barrier"]
    if barrier == "across all":
        source.measure_all()
    circuit = transpile(source, target=TARGET, optimization_level=0, seed_transpiler=seed)
    widths = [len(step.qubits) for step in circuit.data if step.name not in ("measure", "barrier")]
    errors = [
        TARGET[step.name][tuple(circuit.find_bit(qubit).index for qubit in step.qubits)].error or 0
        for step in circuit.data
        if step.name != "barrier"
    ]
    log_fidelity = pytest.approx(sum(math.log(1 - error) for error in errors))
    wanted = Cost(widths.count(2), widths.count(1), circuit.depth(), log_fidelity, False)
    assert cost_of(circuit, TARGET) == wanted
    assert cost_of(circuit_to_dag(circuit), TARGET) == wanted


def test_blocks_count_on_the_wires_that_they_are_applied_to():
    circuit = QuantumCircuit(6, 1)
    circuit.measure(0, 0)
    with circuit.if_test((0, 1)) as otherwise:
        circuit.x(1)
        circuit.cx(1, 2)
    with otherwise:
        circuit.reset(1)
    with circuit.for_loop(range(3)):
        circuit.cx(2, 3)
    assert cost_of(circuit, TARGET) == Cost(4, 1, 6, pytest.approx(math.log(0.97 * 0.8 * 0.99**4)))


def test_dead_coupler_is_flagged_and_keeps_the_log_finite():
    circuit = QuantumCircuit(6)
    circuit.cx(5, 4)
    assert cost_of(circuit, TARGET) == Cost(1, 0, 1, pytest.approx(math.log(0.001)), True)
    assert cost_of(circuit) == Cost(1, 0, 1)
    assert cost_of(QuantumCircuit(2)) == Cost(0, 0, 0)
