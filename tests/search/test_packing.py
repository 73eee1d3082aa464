import pickle

import pytest
from qiskit import ClassicalRegister, QuantumCircuit, transpile
from qiskit.circuit import Clbit, Gate, Parameter, Qubit
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit_ibm_runtime.fake_provider import FakeManilaV2

from qutuner.workers.packing import LONG, pack, unpack


def long_circuit():
    circuit = QuantumCircuit([Qubit() for _ in range(3)], [Clbit()], ClassicalRegister(2, "Out"))
    for turn in range(LONG // 2):
        circuit.rx(1 / (turn + 3), turn % 3)
        circuit.cx(turn % 3, (turn + 1) % 3)
    circuit.barrier(0, 1, label="pause")
    circuit.reset(1)
    circuit.rz(2 * Parameter("free"), 0)
    circuit.measure([0, 1, 2], [2, 0, 1])
    compiled = transpile(circuit, FakeManilaV2(), optimization_level=0, initial_layout=[3, 1, 2])
    compiled.global_phase, compiled.name, compiled.metadata = 0.25, "long", {"not JSON": {1j}}
    return compiled


def test_a_long_circuit_travels_in_bulk_and_loses_nothing():
    circuit = long_circuit()

    packed = pack(circuit)
    back = unpack(packed)

    assert len(pickle.loads(packed)[0].data) == 1
    assert [(s.name, s.params, s.qubits, s.clbits, s.label) for s in back.data] == [
        (s.name, s.params, s.qubits, s.clbits, s.label) for s in circuit.data
    ]
    for name in ("name", "metadata", "global_phase", "qregs", "cregs", "clbits"):
        assert getattr(back, name) == getattr(circuit, name)
    assert back.layout.initial_layout == circuit.layout.initial_layout
    assert back.layout.final_index_layout() == circuit.layout.final_index_layout()


def test_every_standard_gate_and_a_label_travel_unchanged():
    circuit = QuantumCircuit(4, 1)
    for gate in 10 * [each for each in get_standard_gate_name_mapping().values() if isinstance(each, Gate)]:
        circuit.append(gate.base_class(*range(1, len(gate.params) + 1)), range(gate.num_qubits))
    assert unpack(pack(circuit)) == circuit
    circuit.x(0, label="noisy")
    assert unpack(pack(circuit)).data[-1].label == "noisy"


class Native(Gate):
    def __init__(self):
        super().__init__("native", 1, [])


@pytest.mark.parametrize("add", [lambda c: c.append(Native(), [0]), lambda c: c.rz(Parameter("a"), 0)])
def test_custom_gates_and_parameters_survive(add):
    circuit = long_circuit()
    add(circuit)

    back = unpack(pack(circuit))

    assert back == circuit
    assert type(back.data[-1].operation) is type(circuit.data[-1].operation)


def test_a_schedule_survives():
    source = QuantumCircuit(1)
    source.x([0] * LONG)
    circuit = transpile(source, FakeManilaV2(), optimization_level=0, scheduling_method="asap")
    assert unpack(pack(circuit)).op_start_times == circuit.op_start_times
