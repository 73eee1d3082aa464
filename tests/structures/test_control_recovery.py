"""Controlled gates and adders in circuits of CX and one-qubit gates."""

import numpy as np
import pytest
from qiskit import QuantumCircuit, transpile
from qiskit.circuit import Parameter, library
from qiskit.circuit.random import random_circuit
from qiskit.synthesis import adder_ripple_c04, multiplier_cumulative_h18, synth_mcx_gray_code
from structures.control_steps import (
    CATALOGUE,
    assert_same_state,
    checked,
    cx_count,
    found_by,
    line_of,
    placed,
    restructured,
)

from qutuner import verify
from qutuner.circuits.placed import Placed
from qutuner.compilers import get_compiler
from qutuner.problem import Problem
from qutuner.steps import Steps

FILE_GATES = ["rz", "ry", "rx", "h", "s", "sdg", "t", "tdg", "x", "sx", "u", "cx"]


def flat(circuit, level=0):
    gates = ["u", "cx"] if level else FILE_GATES
    return transpile(circuit, basis_gates=gates, optimization_level=level, qubits_initially_zero=False)


def among_others(operation, seed):
    width = operation.num_qubits
    before, after = (random_circuit(width, 1, max_operands=1, seed=seed + side) for side in (0, 50))
    return before.compose(placed(operation, seed=seed)).compose(after)


@pytest.mark.parametrize("level", [0, 1])
@pytest.mark.parametrize(
    "gate",
    [
        library.MCXGate(3, ctrl_state=2),
        synth_mcx_gray_code(4).to_gate(),
        library.MCXGate(5),
        library.MCPhaseGate(-2.1, 6, ctrl_state=9),
    ],
    ids=lambda gate: gate.name,
)
def test_a_written_out_gate_becomes_a_ladder(gate, level):
    source = flat(among_others(gate, gate.num_qubits), level)
    result = restructured(source, spare=2, ladders="ControlLadders(shape=2)")
    assert cx_count(result) <= 6 * gate.num_qubits - 10
    assert_same_state(source, result)


@pytest.mark.parametrize("level", [0, 1])
@pytest.mark.parametrize(("controls", "idle"), [(4, 1), (4, 3), (7, 2), (24, 1), (14, 2), (24, 11)])
def test_a_gate_that_was_written_with_dirty_qubits(controls, idle, level):
    source = flat(placed(library.MCXGate(controls, ctrl_state=6), idle), level)
    result = restructured(source, spare=1, ladders="ControlLadders(shape=2)")
    assert cx_count(result) == 6 * controls - 5
    if controls < 10:
        assert_same_state(source, result)


@pytest.mark.parametrize(("method", "controls"), [("mcrx", 5), ("mcry", 7), ("mcrz", 8), ("mcry", 31)])
def test_a_rotation_that_qiskit_writes_out_at_once(method, controls):
    source = QuantumCircuit(controls + 1)
    getattr(source, method)(Parameter("a"), np.random.default_rng(0).permutation(controls).tolist(), controls)
    source.append(library.QFTGate(2), [0, 1])
    source = placed(source.to_gate()) if method == "mcrz" else source
    result = restructured(source, spare=controls, ladders="ControlLadders(shape=2)")
    if controls < 8:
        assert_same_state(source, result)
    assert result.count_ops()["cx"] == 6 * controls - 8


def test_wide_gates_in_a_row_are_each_found_and_proved():
    oracle = QuantumCircuit(16)
    oracle.mcp(np.pi, list(range(15)), 15)
    source = flat(library.grover_operator(oracle))
    assert cx_count(restructured(source, spare=20)) == 2 * (8 * 14 + 1)


@pytest.mark.parametrize("controls", [3, 6])
def test_a_near_miss_is_left_alone(controls):
    source = flat(placed(library.MCXGate(controls)))
    inner = [place for place, step in enumerate(source.data) if step.name == "u" and step.params[2] < 0]
    step = source.data[place := inner[len(inner) // 2]]
    source.data[place] = step.replace(library.UGate(step.params[0] + 1e-5, *step.params[1:]))
    assert not found_by("RecoverControls", source, spare=5)


def test_other_circuits_do_not_suit():
    circuit = library.zz_feature_map(8, entanglement="full")
    circuit.ccx(0, 1, 2)
    assert not any(entry.suits(flat(circuit)) for entry in CATALOGUE.values())


@pytest.mark.parametrize("adder", [library.HalfAdderGate(3), library.FullAdderGate(2)])
def test_a_controlled_adder_is_known_by_what_it_does(adder):
    body = adder.definition.decompose(["MAJ", "UMA"])
    source = QuantumCircuit(adder.num_qubits + 1)
    for step in body.data:
        *controls, target = (body.find_bit(qubit).index for qubit in step.qubits)
        source.mcx([adder.num_qubits, *controls], target)
    result = restructured(source, spare=1)
    assert cx_count(result) <= 16 * adder.num_state_qubits + 6
    assert_same_state(source, result)


def test_a_flat_multiplier_costs_what_the_librarys_does():
    source = multiplier_cumulative_h18(4)
    assert cx_count(restructured(flat(source), spare=1)) == cx_count(restructured(source, spare=1))


def test_a_flat_adders_toffolis_pair_up_again_with_a_proof():
    source, device = flat(adder_ripple_c04(6)), line_of(14)
    run = get_compiler("qiskit").runner(Problem(source, device, False, 0))
    plain, steps = (Steps((*first, "PairToffolis"), "Beam", 0, ()) for first in ((), ("RecoverToffolis",)))
    check = verify.check(
        source, Placed.of(run.compile(steps)), from_zero=False, trace=lambda: run.trace(steps)
    )
    assert check.level == "proved" and "links holds" in check.detail
    assert run.cost(steps).two_qubit < run.cost(plain).two_qubit


def test_an_adder_with_one_exception_is_not_taken_for_one():
    body, source = library.HalfAdderGate(9).definition, QuantumCircuit(20)
    for step in body.data:
        *controls, target = (body.find_bit(qubit).index for qubit in step.qubits)
        source.mcx([19, *controls], target)
    source.mcx([19, *range(18)], 18)
    (found,) = found_by("FactorControls", source, spare=1)
    assert max(found.wires) < source.num_qubits and checked(source, [found]).level == "proved"


@pytest.mark.parametrize("seed", range(10))
def test_runs_that_share_a_control_among_other_gates(seed):
    rng, source, runs = np.random.default_rng(seed), QuantumCircuit(8), []
    for control in (0, 1, 2):
        others = [wire for wire in range(control, 8) if wire != control]
        gates = [[control, *rng.permutation(others)[: rng.integers(2, 4)].tolist()] for _ in range(3)]
        runs.append([*gates, [control, int(rng.choice(others))], *gates[::-1]])
    while any(runs):
        *controls, target = next(run for run in runs[rng.random() < 0.1 :] + runs if run).pop()
        source.mcx(controls, target)
        if rng.random() < 0.1:
            source.h(int(rng.integers(3, 8)))
    assert_same_state(source, restructured(source, spare=1))
