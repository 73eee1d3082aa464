"""The steps that turn time into fewer gates: each keeps the meaning, has a certificate, and gains."""

from itertools import combinations, permutations

import numpy as np
import pytest
from helpers import KINDS, assert_same_meaning, random_circuit
from own_steps import certified_by, compiled_by
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.circuit.library import CXGate, XXPlusYYGate, quantum_volume
from qiskit.transpiler import CouplingMap, InstructionProperties, Target
from recipes import device_on, small_device

from qutuner import verify
from qutuner.circuits.cost import cost_of
from qutuner.circuits.placed import Placed
from qutuner.devices import misfit

BEAM = "Beam(effort=1)"
# Rewriting follows a fit, whose angles may lie on spare wires.
ALL = "Reroute(effort=3)", "Rewrite(effort=4)", "Instantiate(effort=6, qubits=4)", "Rewrite(effort=3)"


def coupled(width):
    return Target.from_configuration(["cx", "u"], num_qubits=width)


def line(width):
    return device_on(CouplingMap.from_line(width)).target


def checked(source, target, *steps, **options):
    compiled, certificate = certified_by(source, target, *steps, **options)
    check = verify.check(source, Placed.of(compiled), from_zero=False, trace=lambda: certificate)
    assert check.same, check.detail
    if source.num_qubits > 10:
        assert check.method == "certificate"
    else:
        assert_same_meaning(source, compiled)
    return compiled


@pytest.mark.parametrize("kind", KINDS)
def test_meaning_and_fit_are_kept(kind):
    for seed in range(9):
        source, device = random_circuit(kind, seed, width=3 + seed % 3, gates=30), small_device(seed % 6)
        if kind == "dynamic":
            device = device_on(device.target.build_coupling_map(), control_flow=True)
        objective = ("gates", "depth")[seed % 4 == 3]
        assert (
            misfit(checked(source, device.target, BEAM, *ALL, seed=seed, objective=objective), device) is None
        )


@pytest.mark.parametrize("step", ["Rewrite(effort=4)", "Instantiate(effort=6)", "MergeToffolis"])
def test_before_routing_the_meaning_is_kept(step):
    for seed in range(8):
        source = random_circuit("unitary", seed, width=4, pool="ccx ccx ccx cx cx x t" if seed % 2 else None)
        checked(source, coupled(4) if seed % 4 < 2 else line(4), step)


@pytest.mark.parametrize("seed", range(3))
def test_a_circuit_wider_than_a_region_has_a_certificate_and_gains(seed):
    source = random_circuit(KINDS[seed], seed, width=22, gates=70, pool="ccx cx cx h t rzz")
    target = device_on(CouplingMap.from_grid(5, 6)).target
    routed = compiled_by(source, target, BEAM, "Windows(effort=0)").num_nonlocal_gates()
    rewritten = checked(source, target, BEAM, "Reroute(effort=10)", "Rewrite(effort=40)", seed=seed)
    assert rewritten.num_nonlocal_gates() < routed


def test_a_ladder_with_dirty_ancillas_takes_eight_gates_for_each_control():
    controls, source = 5, QuantumCircuit(9)
    rungs = [(control, control + controls - 2, control + controls - 1) for control in range(2, controls)]
    for start in (rungs, rungs[:-1]):
        for gate in (*reversed(start), (0, 1, controls), *start):
            source.ccx(*gate)
    compiled = checked(source, coupled(9), "PairToffolis", BEAM, "Rewrite(effort=20)")
    assert compiled.num_nonlocal_gates() <= 8 * controls - 8


@pytest.mark.parametrize(
    "gates",
    [
        [(0, 1, 2), (1, 0, 3), (0, 1, 4)],
        [(0, 1, 4), (2, 0, 4), (0, 3, 4)],
        [(1, 2, 3), (1, 2), (0, 2, 3)],
        [(0, 2, 3), (1, 2), (1, 2, 3)],
    ],
    ids=["controls", "control and target", "carry", "carry undone"],
)
def test_toffolis_that_share_two_wires_become_one(gates):
    source = QuantumCircuit(5)
    for wires in gates:
        (source.ccx if len(wires) == 3 else source.cx)(*wires)
    assert checked(source, coupled(5), "MergeToffolis").count_ops()["ccx"] == 1


def test_free_angles_stay_exact_while_the_links_around_them_go():
    source = QuantumCircuit(5)
    for a, b in combinations(range(5), 2):
        source.rzz(Parameter(f"angle{a}{b}"), a, b)
    compiled = checked(source, coupled(5), BEAM, "Rewrite(effort=40)")
    assert compiled.num_nonlocal_gates() <= 15 and compiled.parameters == source.parameters


def test_a_fit_finds_that_three_givens_rotations_are_enough():
    source, angles = QuantumCircuit(3), np.random.default_rng(1).uniform(0.3, 2.8, (5, 2))
    for index, pair in enumerate(angles):
        source.append(XXPlusYYGate(*pair), [index % 2, index % 2 + 1])
    assert checked(source, line(3), BEAM, "Instantiate(effort=300)").num_nonlocal_gates() <= 6


@pytest.mark.parametrize(("angle", "gates"), [(5e-5, 2), (3e-2, 3)])
def test_a_fit_rounds_only_what_is_tiny(angle, gates):
    source = QuantumCircuit(2)
    source.rxx(0.9, 0, 1)
    source.ryy(0.5, 0, 1)
    source.ry(0.3, 0)
    source.rzz(0.7, 0, 1)
    source.ry(angle, 0)
    source.rzz(-0.7, 0, 1)
    assert checked(source, line(2), BEAM, "Instantiate").num_nonlocal_gates() == gates


def test_a_fit_ends_with_its_qubits_exchanged_where_that_is_cheaper():
    source = QuantumCircuit(3)
    source.cswap(0, 1, 2)
    source.cx([1, 2, 1], [2, 1, 2])
    source.cx([0, 1, 0], [1, 0, 1])
    compiled = checked(source, coupled(3), "ExpandToffolis", BEAM, "Instantiate(effort=100)")
    assert compiled.num_nonlocal_gates() <= 7


def test_rerouting_windows_shortens_a_hasty_route():
    source, target = quantum_volume(12, 8, seed=1), line(12)
    routed = compiled_by(source, target, "Beam(effort=0)", "Windows(effort=0)").num_nonlocal_gates()
    assert checked(source, target, "Beam(effort=0)", "Reroute").num_nonlocal_gates() < routed


@pytest.mark.parametrize("step", ["Rewrite(effort=10)", "Instantiate(effort=30)"])
def test_where_every_pair_is_coupled_no_gate_moves_to_a_bad_one(step):
    target, bad = Target.from_configuration(["u"], num_qubits=4), {(0, 1), (1, 0)}
    errors = {
        pair: InstructionProperties(error=0.4 if pair in bad else 0.01) for pair in permutations(range(4), 2)
    }
    target.add_instruction(CXGate(), errors)
    source, rng = QuantumCircuit(4), np.random.default_rng(0)
    for _ in range(40):
        source.cx(*(pair := rng.choice([pair for pair in errors if pair not in bad]).tolist()))
        (source.t if rng.random() < 0.3 else source.h)(pair[1])
    for seed in range(3):
        routed, rewritten = (
            checked(source, target, *steps, seed=seed, initial_layout=(0, 1, 2, 3))
            for steps in ((BEAM,), (BEAM, step))
        )
        assert cost_of(rewritten, target).log_fidelity > cost_of(routed, target).log_fidelity > np.log(0.6)
