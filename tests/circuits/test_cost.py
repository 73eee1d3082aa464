import math
from unittest.mock import ANY

import pytest
from helpers import random_circuit
from qiskit import QuantumCircuit, transpile
from qiskit.circuit.library import CXGate
from qiskit.converters import circuit_to_dag
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.quantum_info import average_gate_fidelity
from qiskit.transpiler import InstructionProperties, QubitProperties, Target
from qiskit_aer.noise import thermal_relaxation_error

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
    pair_depth = circuit.depth(lambda step: step.name == "cx")
    wanted = Cost(widths.count(2), widths.count(1), circuit.depth(), log_fidelity, False, pair_depth, ANY)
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
    assert cost_of(circuit, TARGET) == Cost(
        4, 1, 6, pytest.approx(math.log(0.97 * 0.8 * 0.99**4)), False, 4, 2
    )


def test_dead_coupler_is_flagged_and_keeps_the_log_finite():
    circuit = QuantumCircuit(6)
    circuit.cx(5, 4)
    assert cost_of(circuit, TARGET) == Cost(1, 0, 1, pytest.approx(math.log(0.001)), True, 1, 1)
    assert cost_of(circuit) == Cost(1, 0, 1, 0, False, 1, 1)
    assert cost_of(QuantumCircuit(2)) == Cost(0, 0, 0)


def test_layers_that_repeat_count_once_and_a_barrier_ends_one():
    circuit = QuantumCircuit(4)
    for _ in range(5):
        circuit.cx([0, 2], [1, 3])
        circuit.cx(2, 1)
    assert (cost_of(circuit).two_qubit_depth, cost_of(circuit).distinct_layers) == (10, 2)
    circuit.cx(0, 1)
    circuit.barrier()
    circuit.cx(2, 3)
    assert (cost_of(circuit).two_qubit_depth, cost_of(circuit).distinct_layers) == (12, 4)


@pytest.mark.parametrize("seed", range(3))
def test_times_are_those_of_qiskits_own_schedule(seed):
    target = GenericBackendV2(4, ["cx", "rz", "sx", "x"], seed=seed).target
    target.qubit_properties = [QubitProperties(t1=(1 + q) * 1e-4, t2=3e-4) for q in range(4)]
    for name in ("cx", "sx", "x"):
        for calibration in target[name].values():
            calibration.error = 0.05  # Which covers the decay during the gate.
    source = random_circuit("unitary", seed, width=4, gates=30)
    source.measure_all()
    plain, timed = (
        transpile(source, target=target, optimization_level=0, seed_transpiler=0, scheduling_method=method)
        for method in (None, "alap")
    )
    loss = 0.0
    for qubit, times in zip(timed.qubits, target.qubit_properties, strict=True):
        steps = [step for step in timed.data if qubit in step.qubits]
        busy = [place for place, step in enumerate(steps) if step.name not in ("delay", "rz", "barrier")]
        waits = sum(step.params[0] for step in steps[busy[0] : busy[-1]] if step.name == "delay")
        loss += waits * target.dt * (1 / times.t1 + 2 / min(times.t2, 2 * times.t1)) / 6

    for cost in (cost_of(plain, target), cost_of(timed, target)):
        assert cost.duration_s == pytest.approx(timed.estimate_duration(target), rel=1e-3)
        assert cost.idle_log_fidelity == pytest.approx(-loss, rel=0.01) and loss > 0


def test_a_gate_loses_at_least_what_its_qubits_do_meanwhile():
    times = [(1e-4, 2e-5), (5e-5, 6e-5)]
    target = Target(num_qubits=2, qubit_properties=[QubitProperties(*each) for each in times])
    target.add_instruction(CXGate(), {(0, 1): InstructionProperties(duration=1e-7, error=1e-3)})
    circuit = QuantumCircuit(2)
    circuit.cx(0, 1)
    first, second = (thermal_relaxation_error(*each, 1e-7) for each in times)
    cost = cost_of(circuit, target)

    wanted = math.log(average_gate_fidelity(first.tensor(second)))
    assert cost.log_fidelity + cost.idle_log_fidelity == pytest.approx(wanted, rel=0.01)
