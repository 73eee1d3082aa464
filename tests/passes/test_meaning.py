import pytest
from helpers import KINDS, assert_same_meaning, random_circuit
from own_steps import compiled_by
from qiskit import QuantumCircuit
from qiskit.circuit import Gate, Parameter
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.transpiler import CouplingMap

from qutuner.devices import load_device, misfit

SEEDS = range(12)
COUPLINGS = {
    "cx": CouplingMap.from_line(7),
    "ecr": CouplingMap([(0, 1), (2, 1), (1, 3), (4, 3), (4, 5), (6, 4)]),
    "cz": CouplingMap([(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 5), (5, 2), (5, 6)]),
}
TARGETS = [
    GenericBackendV2(7, [entangler, "rz", "sx", "x"], coupling_map=coupling, control_flow=True, seed=1).target
    for entangler, coupling in COUPLINGS.items()
]
STANDARD = {name: gate for name, gate in get_standard_gate_name_mapping().items() if isinstance(gate, Gate)}


@pytest.mark.parametrize("is_free", [False, True])
@pytest.mark.parametrize("name", STANDARD)
def test_every_standard_gate_is_read_with_its_phase(name, is_free):
    gate = STANDARD[name]
    angles = [
        Parameter(f"a{i}") * 2 if is_free and i != 1 else 0.4 + 0.9 * i for i in range(len(gate.params))
    ]
    source = QuantumCircuit(max(gate.num_qubits, 1))
    source.append(gate.base_class(*angles), reversed(range(gate.num_qubits)))
    assert_same_meaning(source, compiled_by(source, TARGETS[0], "PairToffolis"))


def test_a_users_gate_with_a_standard_name_is_read_by_its_definition():
    body, source = QuantumCircuit(2, name="swap", global_phase=0.3), QuantumCircuit(2)
    body.cx(0, 1)
    source.append(body.to_gate(), [1, 0])
    assert_same_meaning(source, compiled_by(source, TARGETS[0], "MirrorPairs"))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rewrite", ["MirrorPairs", "PairToffolis", "TrimUnobserved", "PropagateKnownStates"])
def test_rewrites_before_routing_keep_meaning(rewrite, kind):
    for seed in SEEDS:
        source = random_circuit(kind, seed, gates=30)
        compiled = compiled_by(source, TARGETS[0], rewrite)
        assert_same_meaning(source, compiled, from_zero=rewrite == "PropagateKnownStates")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("from_zero", [False, True])
@pytest.mark.parametrize("router", ["Beam(effort=2)", "Synthesis(effort=2)"])
def test_routing_and_what_follows_keep_meaning(router, from_zero, kind):
    steps = [router, "Windows(effort=5, qubits=4)", "TrimUnobserved", "AnnealOneQubitGates(effort=2)"]
    for seed in SEEDS:
        source, target = random_circuit(kind, seed, width=3 + seed % 3, gates=30), TARGETS[seed % 3]
        options = {"seed": seed, "from_zero": from_zero, "objective": "gates" if seed % 5 else "fidelity"}
        compiled = compiled_by(source, target, *steps[: 1 if seed % 4 == 3 else None], **options)
        assert misfit(compiled, load_device(target)) is None
        assert_same_meaning(source, compiled, from_zero=from_zero)
