"""Whole certificates, made by hand and by real recipes."""

from dataclasses import replace

import numpy as np
import pytest
from qiskit import ClassicalRegister, QuantumCircuit, transpile
from qiskit.circuit import Barrier, CircuitInstruction, Delay, Parameter
from qiskit.circuit.library import PauliEvolutionGate, XGate
from qiskit.quantum_info import SparsePauliOp
from verify.samples import random_circuit
from verify.snapshots import snapshot_of

from qutuner.circuits.certificate import Change, Code, Other, certificate_of
from qutuner.circuits.placed import Placed
from qutuner.compilers import get_compiler
from qutuner.devices import load_device
from qutuner.problem import Problem
from qutuner.steps import Steps
from qutuner.verify import Verification, check


def ladder(angle=0.3):
    circuit = QuantumCircuit(12)
    circuit.h(range(12))
    circuit.rzz(angle, range(11), range(1, 12))
    circuit.barrier()
    return Placed.of(circuit)


def checked(source, result, *items):
    trace = certificate_of([source, *items, result])
    return check(source.circuit, result, from_zero=False, trace=lambda: trace)


def spoiled(array, index, value):
    copy = array.copy()
    copy[index] = value
    return copy


GOOD = snapshot_of(ladder())
MALFORMED = {
    "code": {"codes": spoiled(GOOD.codes, 0, 200)},
    "wire": {"wires": spoiled(GOOD.wires, (13, 1), 12)},
    "nan": {"values": spoiled(GOOD.values, (13, 0), np.nan)},
    "symbol": {"references": spoiled(GOOD.references, 13, 0)},
    "parameter": {"references": spoiled(GOOD.references, 13, 0), "symbols": [Parameter("stranger")]},
    "reference": {"references": spoiled(GOOD.references, -1, -1)},
    "short values": {"values": GOOD.values[1:]},
    "short windows": {"windows": GOOD.windows[1:]},
    "wide barrier": {"others": [Other(Barrier(12), tuple(range(1, 13)), ())]},
    "phase": {"phase": np.inf},
    "width": {"width": 2**40},
    "layout": {"ends": (0,) * 12},
    "fewer qubits": {"starts": (0,), "ends": (0,)},
    "change": {"change": 9},
}


@pytest.mark.parametrize("fields", MALFORMED.values(), ids=MALFORMED)
def test_a_malformed_certificate_proves_nothing_and_spoils_nothing(fields):
    snapshot = replace(GOOD, **fields)
    answer = checked(ladder(), ladder(), snapshot)
    assert answer.same and answer.method != "certificate"
    assert checked(ladder(), ladder(0.4), snapshot).same is False


def test_the_ends_of_a_certificate_are_not_believed():
    assert checked(ladder(), ladder(), GOOD).method == "certificate"
    for claimed in (ladder(), ladder(0.4)):
        trace = certificate_of([claimed, snapshot_of(claimed), claimed])
        assert check(ladder().circuit, ladder(0.4), from_zero=False, trace=lambda t=trace: t).same is False


def test_the_global_phase_is_followed_from_link_to_link():
    assert checked(ladder(), ladder(), replace(GOOD, phase=1.0)).same
    shifted = ladder()
    shifted.circuit.global_phase = 0.25
    answer = checked(ladder(), shifted, GOOD)
    assert answer.same is False and answer.gap.phase % (2 * np.pi) == pytest.approx(0.25)


def test_symbols_take_the_values_of_the_parameters():
    angle = Parameter("angle")
    is_zz = GOOD.codes == Code.ZZ
    references = np.where(is_zz, 0, GOOD.references)
    snapshot = replace(GOOD, references=references, symbols=[2 * angle])
    answer = checked(ladder(0.6 * angle), ladder(0.6 * angle), snapshot)
    assert (answer.level, answer.method) == (Verification.SAMPLED, "certificate")
    assert checked(ladder(0.6 * angle), ladder(0.3 * angle), snapshot).same is False


def test_rounding_adds_up_over_the_links():
    numbers = range(len(GOOD.codes))
    drift = [ladder(0.3 + 3e-4 * step) for step in range(5)]
    links = [GOOD, *(snapshot_of(placed, Change.WINDOWS, numbers) for placed in drift[1:])]
    assert checked(drift[0], drift[1], *links[:2]).method == "certificate"
    assert checked(drift[0], drift[4], *links).method != "certificate"


def test_the_lowering_of_evolutions_and_annotated_gates_replays():
    rng = np.random.default_rng(0)
    source, inner = QuantumCircuit(30), QuantumCircuit(4)
    terms = [("XYZX", rng.choice(30, 4, replace=False).tolist(), rng.normal()) for _ in range(40)]
    source.append(PauliEvolutionGate(SparsePauliOp.from_sparse_list(terms, 30)), range(30))
    inner.append(XGate().control(3, annotated=True), range(4))
    for first in range(20):
        source.append(inner.to_gate().control(2, annotated=True), range(first, first + 6))
    basis = ["h", "x", "t", "tdg", "s", "sdg", "sx", "sxdg", "rx", "rz", "p", "u", "cx", "ccx", "cp", "ch"]
    lowered = Placed.of(
        transpile(source, basis_gates=basis, optimization_level=0, qubits_initially_zero=False)
    )
    answer = checked(Placed.of(source), lowered, lowered)
    assert (answer.level, answer.method) == (Verification.PROVED, "certificate")


def scrambled(seed, measured):
    circuit = random_circuit("rotations", 24, 60, seed)
    circuit.ry(0.7, range(4, 24))
    toffolis = random_circuit("toffoli", 24, 16, seed)
    circuit.compose(toffolis, inplace=True)
    circuit.barrier(range(10))
    circuit.compose(toffolis.inverse(), inplace=True)
    if measured:
        circuit.reset(3)
        circuit.cx(3, 4)
        circuit.add_register(ClassicalRegister(20))
        circuit.measure(range(20), range(20))
    return circuit


@pytest.mark.parametrize("router", ["Beam(effort=2)", "Synthesis(effort=2)"])
@pytest.mark.parametrize(("measured", "free"), [(False, False), (False, True), (True, False), (True, True)])
def test_a_real_certificate_proves_its_result_and_no_other(router, measured, free):
    source = scrambled(0, measured)
    before = ["PairToffolis", *["PropagateKnownStates"] * free, *["TrimUnobserved"] * measured, "MirrorPairs"]
    steps = Steps(tuple(before), router, 0, ("Windows(effort=4)", "AnnealOneQubitGates(effort=1)"))
    problem = Problem(source, load_device("square_grid"), free, 0, measured_bits_only=measured and free)
    runner = get_compiler("qiskit").runner(problem)
    result, trace = Placed.of(runner.compile(steps)), runner.trace(steps)
    freedoms = {"from_zero": free, "measured_bits_only": problem.measured_bits_only}

    answer = check(source, result, **freedoms, trace=lambda: trace)
    assert (answer.level, answer.method) == (Verification.PROVED, "certificate")

    wrong = result.circuit.copy()
    places = [
        index for index, step in enumerate(wrong.data) if step.name == ("measure" if measured else "cz")
    ]
    place = places[len(places) // 2]
    wrong.data.insert(place, CircuitInstruction(XGate(), wrong.data[place].qubits[:1]))
    answer = check(source, replace(result, circuit=wrong), **freedoms, trace=lambda: trace)
    assert answer.same is False
    assert f"link {len(trace) - 1} of the certificate fails" in answer.detail


def test_the_delays_of_a_schedule_do_not_break_the_last_link():
    scheduled = ladder()
    scheduled.circuit.data.insert(14, CircuitInstruction(Delay(160), scheduled.circuit.qubits[2:3]))
    assert checked(ladder(), scheduled, GOOD).method == "certificate"


def test_wide_feedback_with_free_angles_replays():
    def feedback(scale):
        circuit, angle = QuantumCircuit(20, 4), Parameter("angle")
        for bit in range(4):
            circuit.compose(random_circuit("rotations", 20, 40, bit), inplace=True)
            circuit.measure(bit, bit)
            with circuit.if_test((circuit.clbits[bit], 1)):
                circuit.rx(scale * angle, 10 + bit)
                circuit.cx(10 + bit, 19)
        return circuit

    runner = get_compiler("qiskit").runner(Problem(feedback(1), load_device("square_grid"), False, 0))
    steps = Steps(("MirrorPairs",), "Beam(effort=2)", 0, ())
    result, trace = Placed.of(runner.compile(steps)), runner.trace(steps)
    answer = check(feedback(1), result, from_zero=False, trace=lambda: trace)
    assert answer.level is Verification.SAMPLED and answer.method.startswith("certificate")
    assert not check(feedback(2), result, from_zero=False, trace=lambda: trace).same
