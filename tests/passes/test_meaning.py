import pytest
from helpers import KINDS, assert_same_meaning, random_circuit
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.transpiler import CouplingMap, PassManager

from qutuner import passes

SEEDS = range(12)
COUPLINGS = {
    "cx": CouplingMap.from_line(7),
    "ecr": CouplingMap([(0, 1), (2, 1), (1, 3), (4, 3), (4, 5), (6, 4)]),
    "cz": CouplingMap([(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 5), (5, 2), (5, 6)]),
}


def hardware_for(seed):
    entangler = list(COUPLINGS)[seed % 3]
    gates = [entangler, "rz", "sx", "x"]
    backend = GenericBackendV2(7, gates, coupling_map=COUPLINGS[entangler], control_flow=True, seed=1)
    return passes.Hardware(backend.target, by_errors=seed % 5 == 0)


def routable_circuit(kind, seed):
    circuit = random_circuit(kind, seed, width=3 + seed % 3, gates=30)
    circuit.data = [step for step in circuit.data if not (step.is_control_flow() and len(step.qubits) > 1)]
    return circuit


def assert_fits(circuit, target):
    for step in circuit.data:
        qubits = tuple(circuit.find_bit(qubit).index for qubit in step.qubits)
        assert step.name in ("barrier", "if_else") or target.instruction_supported(step.name, qubits)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "rewrite", [passes.MirrorPairs, passes.PairToffolis, passes.TrimUnobserved, passes.PropagateKnownStates]
)
def test_rewrites_before_routing_keep_meaning(rewrite, kind):
    for seed in SEEDS:
        source = random_circuit(kind, seed, gates=30)
        from_zero = rewrite is passes.PropagateKnownStates
        assert_same_meaning(source, PassManager([rewrite()]).run(source), from_zero=from_zero)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("from_zero", [False, True])
@pytest.mark.parametrize("router", [passes.BeamRouting, passes.SynthesisRouting])
def test_routing_and_what_follows_keep_meaning(router, from_zero, kind):
    for seed in SEEDS:
        source, hardware = routable_circuit(kind, seed), hardware_for(seed)
        steps = [
            router(hardware, effort=2, seed=seed, from_zero=from_zero),
            passes.ResynthesiseWindows(hardware, qubits=4, effort=5, seed=seed),
            passes.TrimUnobserved(hardware),
            passes.AnnealOneQubitGates(hardware, effort=2, from_zero=from_zero, seed=seed),
        ]
        compiled = PassManager(steps[: 1 if seed % 4 == 3 else None]).run(source)
        assert_fits(compiled, hardware.target)
        assert_same_meaning(source, compiled, from_zero=from_zero)
