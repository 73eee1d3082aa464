import pytest
from qiskit import QuantumCircuit
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.transpiler import CouplingMap, InstructionProperties

from qutuner.devices import load_device
from qutuner.devices.live import needs_dead_coupler


def line_of_five(dead):
    backend = GenericBackendV2(5, ["cx", "rz", "sx", "x"], coupling_map=CouplingMap.from_line(5), seed=2)
    for pair in dead:
        backend.target.update_instruction_properties("cx", pair, InstructionProperties(error=1.0))
    return load_device(backend)


@pytest.mark.parametrize(
    ("dead", "pairs", "expected"),
    [
        ([(2, 3), (3, 2)], [(0, 1), (1, 2), (2, 4)], True),
        ([(2, 3), (3, 2)], [(0, 1), (1, 2), (3, 4)], False),
        ([(2, 3)], [(0, 1), (1, 2), (2, 4)], False),
        ([], [(0, 1), (1, 2), (2, 4)], False),
    ],
)
def test_a_dead_coupler_is_needed_only_if_no_live_part_holds_the_joined_qubits(dead, pairs, expected):
    circuit = QuantumCircuit(5)
    for pair in pairs:
        circuit.cx(*pair)
    circuit.measure_all()
    assert needs_dead_coupler(circuit, line_of_five(dead)) is expected
