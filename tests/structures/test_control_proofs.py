"""The checker must refute a substitute that is wrong on one input in 2^40."""

import numpy as np
import pytest
from qiskit import QuantumCircuit
from qiskit.circuit import library
from qiskit.circuit.random import random_circuit
from qiskit.quantum_info import Operator
from structures.control_steps import checked, found_by, placed

from qutuner.circuits.certificate import Substitution
from qutuner.verify.claim import Claim
from qutuner.verify.effort import Effort
from qutuner.verify.pieces.controls import compare_controlled
from qutuner.verify.pieces.piece import Piece
from qutuner.verify.reading import Draw


def compared(before, after, zero=()):
    return compare_controlled(
        Piece(before, after, frozenset(zero), Draw({})), Claim(False, False, True), Effort(None)
    )


def mutants(circuit, count):
    rng = np.random.default_rng(0)
    for number, place in enumerate(rng.choice(len(circuit.data), count, replace=False).tolist()):
        mutant, step = circuit.copy(), circuit.data[place]
        if number % 2 and len(step.qubits) > 1:
            mutant.data[place] = (
                step.replace(qubits=step.qubits[::-1])
                if step.name != "cz"
                else step.replace(library.CXGate())
            )
        elif number % 2 and step.params:
            mutant.data[place] = step.replace(
                step.operation.base_class(step.params[0] + 0.05, *step.params[1:])
            )
        else:
            del mutant.data[place]
        yield mutant


@pytest.mark.parametrize(
    ("step", "gate", "spare"),
    [
        ("ControlLadders", library.MCXGate(40, ctrl_state=12345), 40),
        ("ControlLadders(shape=3)", library.RYGate(0.7).control(40, annotated=True), 40),
        ("ControlLadders", library.MCPhaseGate(0.9, 40), 1),
        ("ControlLadders", library.MCXGate(40), 0),
        ("RippleAdders", library.HalfAdderGate(16).control(annotated=True), 1),
        ("DistributeControls", library.MCMTGate(library.YGate(), 30, 4), 60),
    ],
)
def test_planted_errors_are_refuted(step, gate, spare):
    source = placed(gate, idle=1)
    (right,) = found_by(step, source, spare)
    assert checked(source, [right]).level == "proved"
    for mutant in mutants(right.circuit, 6):
        assert checked(source, [Substitution(right.positions, right.wires, mutant)]).same is False


def test_an_error_on_one_input_alone_is_refuted():
    source = QuantumCircuit(41)
    source.mcp(0.5, list(range(40)), 40)
    for wrong in (library.MCPhaseGate(0.51, 40), library.MCPhaseGate(0.5, 40, ctrl_state=2**40 - 2)):
        assert compared(source, placed(wrong)).same is False
    assert compared(source, QuantumCircuit(41)).same is False


def test_an_error_spread_over_tiny_entries_is_not_passed():
    """A reflection about the even superposition has entries within 2^-59 of the identity's."""
    reflection = QuantumCircuit(60)
    reflection.h(range(60))
    reflection.mcp(np.pi, list(range(59)), 59)
    reflection.h(range(60))
    answer = compared(reflection, QuantumCircuit(60))
    assert answer is None or answer.same is False


def test_an_ancilla_must_be_clean_to_be_relied_on_and_be_given_back():
    source, through = QuantumCircuit(4), QuantumCircuit(4)
    source.ccx(0, 1, 2)
    through.ccx(0, 1, 3)
    through.cx(3, 2)
    assert compared(source, through, zero=[3]).same is False
    through.ccx(1, 0, 3)
    assert compared(source, through, zero=[3]).same and compared(source, through).same is False


def test_a_phase_that_depends_on_the_controls_is_no_global_one():
    source, leading = QuantumCircuit(3), QuantumCircuit(3, global_phase=0.25)
    source.ccx(0, 1, 2)
    leading.ccx(0, 1, 2)
    assert compared(source, leading).gap.phase == pytest.approx(0.25)
    leading.p(0.3, 0)
    assert compared(source, leading).same is False


@pytest.mark.parametrize("seed", range(12))
def test_the_answer_is_that_of_the_matrices(seed):
    before = random_circuit(4, 4, max_operands=4, seed=seed)
    before.ccx(2, 0, 3)
    after = before.decompose(reps=2)
    check = compared(before, after)
    assert check.same and np.allclose(
        Operator(after).data, np.exp(1j * check.gap.phase) * Operator(before).data
    )
    for mutant in mutants(after, 2):
        assert compared(before, mutant).same == Operator(mutant).equiv(Operator(before))
