"""A provider's own gates, and the rules that it adds to `SessionEquivalenceLibrary`."""

from math import pi

import pytest
from library.compiling import assert_same_unitary, compiled, compiled_every_way
from library.kicks import ByMatrix, Defined, Opaque
from library.samples import holding
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter, SessionEquivalenceLibrary, library
from qiskit.quantum_info import Operator
from qiskit.transpiler import Target

import qutuner
from qutuner.circuits.equivalences import install_rules, packed_rules
from qutuner.circuits.meanings import meaning_of
from qutuner.devices import load_device
from qutuner.steps import Steps

ANGLE = Parameter("angle")


@pytest.fixture(autouse=True)
def own_rules():
    before = packed_rules()
    install_rules(None)
    yield
    install_rules(before)


def target_with(kick):
    target = Target(num_qubits=2)
    for gate in (kick(ANGLE), library.RZGate(ANGLE)):
        target.add_instruction(gate, {(0,): None, (1,): None})
    target.add_instruction(library.CZGate(), {(0, 1): None, (1, 0): None})
    return target


def test_a_rule_that_ignores_the_global_phase_still_gives_the_right_one():
    SessionEquivalenceLibrary.add_equivalence(library.SXGate(), holding(Defined(0.0)))
    circuit = QuantumCircuit(2)
    circuit.h(0)
    circuit.cx(0, 1)
    result = qutuner.tune(circuit, target_with(Defined), max_evaluations=1)
    for each in (result.circuit, result.recipe.apply(circuit, target_with(Defined))):
        assert Operator.from_circuit(each) == Operator(circuit)


def test_pytket_takes_a_providers_gate_in_the_circuit():
    rule = holding(Defined(0.0))
    rule.global_phase = pi / 4
    SessionEquivalenceLibrary.add_equivalence(library.SXGate(), rule)
    circuit = QuantumCircuit(2)
    circuit.append(Defined(0.3), [0])
    result = qutuner.tune(circuit, target_with(Defined), compiler="pytket", max_evaluations=1)
    assert Operator.from_circuit(result.circuit) == Operator(circuit)


def root_of_x(kick, turn):
    rule = QuantumCircuit(1, global_phase=pi / 4)
    if turn:
        rule.rz(turn, 0)
    rule.append(kick(turn), [0])
    if turn:
        rule.rz(-turn, 0)
    return rule


def source():
    circuit = QuantumCircuit(2)
    circuit.h(0), circuit.cx(0, 1), circuit.ry(0.3, 1)
    return circuit


def spelled_out(result):
    plain = result.copy_empty_like()
    for step in result.data:
        plain.append(
            library.RGate(pi / 2, *step.params) if step.name == "kick" else step.operation, step.qubits
        )
    return plain


def kicks(circuit):
    return {step.params[0] for step in circuit.data if step.name == "kick"}


@pytest.mark.parametrize("compiler", ["qiskit", "pytket"])
@pytest.mark.parametrize("kick", [Opaque, Defined, ByMatrix])
def test_a_device_s_gate_is_compiled_to_and_checked_under_the_rules_of_the_moment(kick, compiler):
    device = load_device(target_with(kick))
    recipe = Steps((), {"qiskit": "Sabre", "pytket": "LightSabre"}[compiler], 3, ())
    has_baseline = (kick, compiler) != (Opaque, "qiskit")  # Level 3 itself needs the gate's matrix.
    for turn in (0.0, 0.7):
        SessionEquivalenceLibrary.set_entry(library.SXGate(), [root_of_x(kick, turn)])
        for result in compiled(source(), compiler, device, baseline=has_baseline, recipe=recipe):
            assert kicks(result) == {turn}
            assert_same_unitary(source(), spelled_out(result))


def test_a_gate_in_the_source_may_have_only_a_rule():
    SessionEquivalenceLibrary.add_equivalence(Opaque(ANGLE), holding(library.RGate(pi / 2, ANGLE)))
    angle = Parameter("free")
    for result in compiled_every_way(holding(Opaque(2 * angle))):
        assert_same_unitary(holding(library.RGate(pi / 2, 2 * angle)), result)


def test_a_rule_is_solved_for_the_angle_of_the_gate():
    rule = holding(Opaque(ANGLE / (2 * pi)))
    SessionEquivalenceLibrary.add_equivalence(library.RXGate(ANGLE), rule)
    assert Operator(meaning_of(Opaque(0.1))) == Operator(library.RXGate(0.2 * pi))


def test_nothing_is_sent_without_added_rules_and_nothing_is_packed_twice():
    assert packed_rules() is None
    SessionEquivalenceLibrary.add_equivalence(library.SXGate(), root_of_x(Defined, 0.0))
    assert packed_rules() is packed_rules() is not None


def test_warm_workers_follow_the_caller_s_rules():
    class InAScript(Defined):
        """Plain pickle cannot carry it."""

    def tuned():
        return qutuner.tune(source(), target_with(InAScript), max_evaluations=2, workers=1)

    for turn in (0.0, 0.7):
        SessionEquivalenceLibrary.set_entry(library.SXGate(), [root_of_x(InAScript, turn)])
        result = tuned()
        assert kicks(result.circuit) == {turn} and result.verification == "proved"
    install_rules(None)
    with pytest.raises(qutuner.InputError, match="Unable to translate"):
        tuned()
