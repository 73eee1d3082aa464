import pytest
from helpers import KINDS, assert_same_meaning, random_circuit
from own_steps import compiled_by
from qiskit import QuantumCircuit
from qiskit.circuit import Gate, Measure, Parameter
from qiskit.circuit.classical import expr
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.transpiler import CouplingMap, Target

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


@pytest.mark.parametrize("width", [None, 10_000])
def test_a_simulator_is_used_only_as_far_as_the_circuit_needs(width):
    source = random_circuit("measured", 1, gates=30)
    compiled = compiled_by(
        source, Target.from_configuration(["rz", "sx", "x", "cx", "measure"], width), "Beam(effort=1)"
    )
    assert compiled.num_qubits == source.num_qubits
    assert_same_meaning(source, compiled)


def test_a_measurement_keeps_its_label():
    source = QuantumCircuit(2, 2)
    source.cx(0, 1)
    source.append(Measure(label="M"), [0], [1])
    source.measure(1, 0)
    compiled = compiled_by(source, TARGETS[0], "Beam(effort=1)")
    assert {step.clbits[0]: step.label for step in compiled.data if step.clbits} == dict(
        zip(source.clbits, [None, "M"], strict=True)
    )


@pytest.mark.parametrize(
    "condition",
    [lambda bits: (bits[1], 1), lambda bits: (bits, 2), lambda bits: expr.logic_and(bits[1], True)],
)
def test_a_condition_stays_between_the_writes_to_a_bit_that_it_only_reads(condition):
    source, body = QuantumCircuit(4, 2), QuantumCircuit(2)
    body.cx(0, 1)
    source.cx([0, 1, 0], [1, 2, 2])
    source.measure(2, 1)
    source.if_test(condition(source.cregs[0]), body, [0, 3], [])
    source.measure(1, 1)
    source.cx(1, 2)
    for seed in range(4):
        assert_same_meaning(
            source,
            compiled_by(source, TARGETS[0], "Beam(effort=1)", "AnnealOneQubitGates(effort=1)", seed=seed),
        )
