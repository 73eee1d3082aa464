import pytest
from helpers import random_circuit
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import Gate
from qiskit.converters import circuit_to_dag

from qutuner import InputError
from qutuner.devices import device_from_description, load_device, misfit, require_room

DEVICE = device_from_description(
    {
        "name": "lab",
        "qubits": 3,
        "gates": ["cx", "rzz", "rz", "x", "if_else"],
        "coupling": [[0, 1], [1, 2]],
        "directed": True,
        "angle_bounds": {"rzz": [0, 1.5708]},
    }
)


@pytest.mark.parametrize("in_branch", [False, True])
@pytest.mark.parametrize(
    ("gate", "cause"),
    [
        (("cx", 1, 2), None),
        (("rzz", 1.5, 1, 2), None),
        (("barrier", 0, 2), None),
        (("h", 0), "lab has no 'h'"),
        (("cx", 0, 2), "lab has no 'cx' on qubits [0, 2]"),
        (("cx", 2, 1), "lab has no 'cx' on qubits [2, 1]"),
        (("rzz", -0.1, 1, 2), "lab does not allow the angles [-0.1] in 'rzz'"),
    ],
)
def test_misfit(gate, cause, in_branch):
    circuit = QuantumCircuit(3, 1)
    if in_branch:
        with circuit.if_test((0, 1)):
            getattr(circuit, gate[0])(*gate[1:])
    else:
        getattr(circuit, gate[0])(*gate[1:])
    assert misfit(circuit, DEVICE) == misfit(circuit_to_dag(circuit), DEVICE) == cause


@pytest.mark.parametrize(
    "name", ["fake_manila", "fake_brisbane", "square_grid", "ion_trap", "fractional_grid"]
)
def test_level_3_fits_each_kind_of_device(name):
    device, circuit = load_device(name), random_circuit("measured", 3)
    require_room(circuit, device)
    assert misfit(circuit, device)
    assert (
        misfit(transpile(circuit, target=device.target, optimization_level=3, seed_transpiler=1), device)
        is None
    )


def test_require_room_names_what_is_missing():
    with pytest.raises(InputError, match="4 qubits, but lab has only 3"):
        require_room(QuantumCircuit(4), DEVICE)
    looping = QuantumCircuit(1, 1)
    with looping.if_test((0, 1)), looping.while_loop((0, 1)):
        looping.measure(0, 0)
    with pytest.raises(InputError, match="control flow 'while_loop', which lab lacks"):
        require_room(looping, DEVICE)
    opaque = QuantumCircuit(1)
    opaque.append(Gate("blackbox", 1, []), [0])
    with pytest.raises(InputError, match="'blackbox' is opaque"):
        require_room(opaque, DEVICE)
