import pytest
import sympy
from helpers import assert_same_meaning, random_circuit
from pytket import Circuit, OpType
from pytket.circuit import PauliExpBox
from pytket.extensions.qiskit import IBMQBackend, qiskit_to_tk, tk_to_qiskit
from pytket.passes import SequencePass
from pytket.pauli import Pauli
from pytket.predicates import CompilationUnit
from qiskit.circuit import Gate as QiskitGate
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.quantum_info import Operator
from qiskit_ibm_runtime.fake_provider import FakeGuadalupeV2

from qutuner.circuits.cost import cost_of
from qutuner.circuits.tket import from_tket
from qutuner.compilers import get_compiler
from qutuner.compilers.qiskit.stretches import Gate
from qutuner.compilers.tket.circuits import Bridge
from qutuner.compilers.tket.gates import add_gates
from qutuner.devices import load_device
from qutuner.passes.entry import PassContext
from qutuner.problem import Problem
from qutuner.steps import Steps

TKET = get_compiler("pytket")
STANDARD_GATES = [
    gate
    for gate in get_standard_gate_name_mapping().values()
    if isinstance(gate, QiskitGate) and 0 < gate.num_qubits < 4
]
PLAIN_GATES = "h t s x rz ry cx cx cz cp rzz swap"


@pytest.mark.parametrize("gate", STANDARD_GATES, ids=lambda gate: gate.name)
def test_each_standard_gate_keeps_its_matrix(gate):
    angles = [0.3 + 0.9 * index for index in range(len(gate.params))]
    circuit = Circuit(gate.num_qubits)
    add_gates(circuit, [Gate(gate.name, angles, list(range(gate.num_qubits))[::-1])])
    assert Operator(circuit.get_unitary()) == Operator(gate.base_class(*angles))


@pytest.mark.parametrize("seed", range(3))
def test_the_baseline_is_level_2(seed):
    backend = FakeGuadalupeV2()
    circuit = random_circuit("measured", seed, width=5, gates=14, pool=PLAIN_GATES).decompose("cx_o0")
    theirs = qiskit_to_tk(circuit)
    IBMQBackend.default_compilation_pass_offline(backend.configuration(), backend.properties(), 2).apply(
        theirs
    )
    wanted = cost_of(tk_to_qiskit(theirs, perm_warning=False))
    problem = Problem(circuit, load_device(backend), False, 42)
    got = TKET.runner(problem).cost(TKET.space(problem, "paper").baseline)
    assert got.two_qubit == wanted.two_qubit
    # Level 2 passes its angles through Qiskit and back, and their last digits decide a few one-qubit gates.
    assert got.one_qubit == pytest.approx(wanted.one_qubit, abs=3)


@pytest.mark.parametrize(
    "steps",
    [
        Steps((), "Level2", 0, ("Level2Optimisation", "AutoSquash")),
        Steps(("GreedyPauliSimp", "CliffordSimp"), "LightSabre", 2, ("PauliSimp", "Relocate")),
        Steps(("CliffordSimp",), "LineRoute", 0, ()),
    ],
)
def test_an_exported_sequence_compiles_and_reports_its_maps(steps, line):
    circuit = random_circuit("unitary", 0, gates=14, pool=PLAIN_GATES).decompose("cx_o0")
    native = qiskit_to_tk(circuit)
    exported = TKET.export(steps, PassContext(line, False, 0))
    assert isinstance(exported, SequencePass)
    exported.apply(unit := CompilationUnit(native))
    starts, ends = (
        [moved[q].index[0] for q in native.qubits] for moved in (unit.initial_map, unit.final_map)
    )
    compiled = tk_to_qiskit(unit.circuit)
    assert_same_meaning(circuit, compiled, starts=starts, ends=ends)
    assert cost_of(compiled).two_qubit == TKET.runner(Problem(circuit, line, False, 0)).cost(steps).two_qubit


def test_an_exported_sequence_keeps_conditions_and_symbols(line):
    angle = sympy.Symbol("angle")
    native = Circuit(3, 1).Rz(angle, 0).CX(0, 1).CX(1, 2).CX(2, 0).Measure(0, 0)
    native.CZ(1, 2, condition_bits=[0], condition_value=1)
    TKET.export(Steps((), "LightSabre", 0, ()), PassContext(line, False, 0)).apply(native)
    assert native.free_symbols() == {angle}
    assert native.n_gates_of_type(OpType.Conditional) > 0
    assert all(abs(a.index[0] - b.index[0]) == 1 for a, b in (c.qubits for c in native if len(c.qubits) == 2))


def test_a_native_circuit_is_compiled_with_its_boxes_and_implicit_swaps(line):
    native = Circuit()
    qubits = [*native.add_q_register("z", 1), *native.add_q_register("a", 2)]
    for turn in (0.3, 0.2):
        native.add_gate(PauliExpBox([Pauli.X, Pauli.Y, Pauli.Z], turn), qubits)
    native.SWAP(qubits[0], qubits[1]).H(qubits[0]).replace_SWAPs()
    source = from_tket(native)
    runner = TKET.runner(problem := Problem(source, line, False, 0, native=native))
    for before in ((), ("GuidedPauliSimp",), ("GreedyPauliSimp",)):
        assert_same_meaning(source, runner.compile(Steps(before, "LightSabre", 0, ())))
    assert Bridge(problem).draft.circuit.n_gates_of_type(OpType.PauliExpBox) == 2


def test_noise_aware_placement_beats_the_blind_one():
    circuit = random_circuit("measured", 0, width=3, gates=8, pool="h cx")
    runner = TKET.runner(Problem(circuit, load_device(FakeGuadalupeV2()), False, 0, "fidelity"))
    blind, aware = (runner.cost(Steps((), router, 0, ())) for router in ("GraphRoute", "NoiseRoute"))
    assert aware.log_fidelity > blind.log_fidelity
