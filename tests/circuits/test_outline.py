import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.circuit.library import PauliEvolutionGate, QFTGate, get_standard_gate_name_mapping
from qiskit.quantum_info import Clifford, Pauli, SparsePauliOp, random_clifford

from qutuner.ir.frames import frames_of
from qutuner.ir.outline import CODES, ENTANGLERS, NAMES, outline_of


def entanglers(circuit):
    outline = outline_of(circuit)
    return sum(
        ENTANGLERS[NAMES[code]] * each for code, each in zip(outline.codes, outline.repeats, strict=True)
    )


def frames(circuit):
    outline = outline_of(circuit)
    return frames_of(outline, np.arange(len(outline.codes)), circuit.num_qubits)


def test_own_gates_and_blocks_are_opened_in_place_and_on_their_wires():
    inner = QuantumCircuit(2)
    inner.rzz(Parameter("a"), 1, 0)
    circuit = QuantumCircuit(4, 1)
    circuit.rx(0.5, 1)
    circuit.append(inner.to_gate(), [3, 2])
    circuit.barrier()
    with circuit.if_test((0, 1)):
        circuit.ccx(3, 0, 1)
    circuit.measure(2, 0)

    outline = outline_of(circuit)

    assert [NAMES[code] for code in outline.codes] == ["rx", "rzz", "ccx", "measure"]
    assert outline.wires.tolist() == [[1, -1, -1], [2, 3, -1], [3, 0, 1], [2, -1, -1]]
    assert outline.angles[0, 0] == 0.5 and np.isnan(outline.angles[1, 0])
    assert (outline.others["barrier"], outline.others["block"]) == (1, 1)


def test_gates_that_need_synthesis_are_estimated_without_it():
    circuit = QuantumCircuit(500)
    circuit.append(fourier := QFTGate(500), circuit.qubits)
    assert entanglers(circuit) == pytest.approx(500 * 499) and fourier._definition is None
    circuit = QuantumCircuit(4)
    circuit.append(PauliEvolutionGate(SparsePauliOp(["XXYZ", "IIZZ", "IIIX"])), circuit.qubits)
    assert entanglers(circuit) == 8 and outline_of(circuit).terms[0][0][0].tolist() == [2, 3, 1, 1]


def test_a_circuit_that_doubles_at_each_level_is_counted_and_not_written_out():
    circuit = QuantumCircuit(2)
    circuit.cx(0, 1)
    gate = circuit.to_gate()
    for _ in range(18):
        circuit = QuantumCircuit(2)
        circuit.append(gate, [0, 1], copy=False)
        circuit.append(gate, [1, 0], copy=False)
        gate = type(gate)("twice", 2, [])
        gate.definition = circuit
    assert entanglers(circuit) == pytest.approx(2**18) and len(outline_of(circuit).codes) < 2**18


@pytest.mark.parametrize("seed", range(4))
def test_a_rotation_is_its_pauli_seen_through_the_cliffords_before_it(seed):
    random, gates = np.random.default_rng(seed), get_standard_gate_name_mapping()
    circuit = random_clifford(7, seed).to_circuit()
    for name in ("sx", "sdg", "cz", "cy", "iswap", "swap") * 3:
        circuit.append(gates[name], random.permutation(7)[: gates[name].num_qubits].tolist())
    circuit.u(np.pi / 2, np.pi, -np.pi / 2, 2)
    paulis = [Pauli("I" * (6 - wire) + "Y" + "I" * wire).evolve(Clifford(circuit)) for wire in range(7)]
    circuit.ry(0.3, range(7))
    assert frames(circuit).letters.tolist() == [(pauli.x + 2 * pauli.z).tolist() for pauli in paulis]


def test_every_standard_gate_on_up_to_three_qubits_is_known():
    gates = get_standard_gate_name_mapping().items()
    assert {name for name, gate in gates if 0 < gate.num_qubits <= 3} - {"delay"} <= CODES.keys()


def test_a_loop_counts_each_turn_and_jumps_and_product_states_count_nothing():
    circuit = QuantumCircuit(20, 1)
    circuit.initialize("01" * 10)
    with circuit.for_loop(range(500)):
        circuit.cx(0, 1)
        with circuit.if_test((0, 1)):
            circuit.break_loop()
    assert entanglers(circuit) == 500
