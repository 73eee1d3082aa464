"""The link in which parts of a circuit give way to substitutes: what it allows, and what it must refuse."""

import pytest
from qiskit import QuantumCircuit
from qiskit.providers.fake_provider import GenericBackendV2
from qiskit.transpiler import CouplingMap

from qutuner import verify
from qutuner.circuits.certificate import Substituted, Substitution, certificate_of
from qutuner.circuits.placed import Placed
from qutuner.compilers.qiskit.compiler import QiskitCompiler, QiskitRunner
from qutuner.compilers.tket.compiler import TketCompiler, TketRunner
from qutuner.devices import load_device
from qutuner.passes.entry import Catalogue
from qutuner.passes.structures.entry import structure_entry
from qutuner.passes.structures.substituting import substituted
from qutuner.problem import Problem
from qutuner.steps import Steps
from qutuner.verify.claim import Claim
from qutuner.verify.effort import Effort
from qutuner.verify.pieces.link import replay_substitutions
from qutuner.verify.reading import Draw

WIDTH = 12  # Too wide to be checked as a whole before the certificate is.


def source_circuit():
    circuit = QuantumCircuit(WIDTH)
    for qubit in range(WIDTH):
        circuit.ry(0.3 + qubit, qubit)
    circuit.cz(0, 1)
    circuit.cx(5, 6)
    circuit.rz(0.7, 1)
    circuit.cx(1, 7)
    return circuit


def through_ancilla(gives_back=True):
    body = QuantumCircuit(3)
    body.cx(0, 2)
    body.cz(2, 1)
    if gives_back:
        body.cx(0, 2)
    body.rz(0.7, 1)
    return Substitution((WIDTH, WIDTH + 2), (0, 1, WIDTH), body)


def replayed(circuit, link, from_zero=False):
    return replay_substitutions(circuit, link, Draw({}), Claim(from_zero, False, True), Effort(None))[0]


@pytest.mark.parametrize(
    ("compiler", "runner", "router", "after"),
    [
        (QiskitCompiler, QiskitRunner, "Beam", ("Windows",)),
        (QiskitCompiler, QiskitRunner, "Synthesis", ()),
        (QiskitCompiler, QiskitRunner, "Sabre", ("Level3Loop",)),
        (TketCompiler, TketRunner, "Beam", ("KAKDecomposition",)),
        (TketCompiler, TketRunner, "LightSabre", ("Windows",)),
    ],
)
def test_a_borrowed_qubit_is_followed_through_every_later_link(compiler, runner, router, after):
    entry = structure_entry(
        "Borrow", lambda context, circuit: [through_ancilla()], "", 0, lambda circuit: True
    )
    device = load_device(GenericBackendV2(16, coupling_map=CouplingMap.from_grid(4, 4), seed=1))
    problem, steps = Problem(source_circuit(), device, False, 0), Steps(("Borrow",), router, 0, after)
    run = runner(Catalogue([*compiler().catalogue.values(), entry]), problem)
    check = verify.check(
        problem.circuit, Placed.of(run.compile(steps)), from_zero=False, trace=lambda: run.trace(steps)
    )
    assert check.same and "links holds" in check.detail


def test_a_borrowed_qubit_must_be_given_back():
    source = source_circuit()
    circuit, link = substituted(source, [through_ancilla(gives_back=False)])
    wires = tuple(range(WIDTH))
    result = Placed(circuit, wires, wires)
    certificate = certificate_of([Placed(source, wires, wires), link, Placed.of(circuit)])
    assert replayed(source, link).same is False
    assert verify.check(source, result, from_zero=False, trace=lambda: certificate).same is False


@pytest.mark.parametrize(
    ("opening", "from_zero", "same"),
    [
        ("", True, True),
        ("", False, False),
        ("h", True, False),
        ("barrier", True, False),
        ("reset", False, True),
    ],
)
def test_a_substitute_may_rely_only_on_zeros_that_are_known(opening, from_zero, same):
    circuit = QuantumCircuit(2)
    if opening:
        getattr(circuit, opening)([0, 1])
    circuit.cx(0, 1)
    _, link = substituted(circuit, [Substitution([len(circuit.data) - 1], [0, 1], QuantumCircuit(2))])
    assert replayed(circuit, link, from_zero).same is same


@pytest.mark.parametrize("order", [[1, 0, 2], [0, 1], [0, 1, 1, 2]])
def test_instructions_keep_their_order_and_number(order):
    circuit = QuantumCircuit(3)
    circuit.cx(0, 1)
    circuit.cx(1, 2)
    circuit.h(0)
    assert replayed(circuit, Substituted([0, 2, 1], 3)).same
    with pytest.raises(ValueError, match=r"order|once"):
        replayed(circuit, Substituted(order, 3))


def test_a_part_with_another_instruction_inside_it_is_refused():
    circuit = QuantumCircuit(2)
    circuit.cx(0, 1)
    circuit.h(1)
    circuit.cx(0, 1)
    with pytest.raises(ValueError, match="inside"):
        substituted(circuit, [Substitution([0, 2], [0, 1], QuantumCircuit(2))])
