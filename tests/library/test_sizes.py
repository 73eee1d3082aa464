"""The forecast of a gate's size follows Qiskit's synthesis, and one past the limit is never built."""

import numpy as np
import pytest
from library.samples import holding, unitary, wrapped
from qiskit import QuantumCircuit
from qiskit.circuit import library
from qiskit.quantum_info import SparseObservable, SparsePauliOp, random_clifford, random_statevector
from qiskit.synthesis import LieTrotter, MatrixExponential, QDrift, SuzukiTrotter
from qiskit.synthesis.linear import random_invertible_binary_matrix
from qiskit.transpiler.passes import HighLevelSynthesis

from qutuner import InputError
from qutuner.circuits.read import read_circuit
from qutuner.circuits.sizes import lowered_size
from qutuner.compilers.qiskit.lowering import LOWERED

pytestmark = pytest.mark.filterwarnings(
    "ignore::DeprecationWarning", "ignore:Cannot synthesize a WeightedSum"
)

TERMS = SparsePauliOp(["XXYZI", "IZZII", "YIYZZ", "IIIIX"], [1.0, 0.7, 0.5, 0.2])
ANGLES = np.random.default_rng(1).random(256)


def evolution(formula, operator=TERMS, time=0.5):
    return library.PauliEvolutionGate(operator, time, synthesis=formula)


def layer():
    circuit = QuantumCircuit(2)
    circuit.h(0), circuit.cx(0, 1), circuit.rz(0.3, 1), circuit.t(1)
    return circuit.to_gate()


def conjugated():
    circuit = QuantumCircuit(30)
    circuit.cx(range(29), range(1, 30)), circuit.rz(0.3, 29), circuit.cx(range(28, -1, -1), range(29, 0, -1))
    return circuit.to_gate()


def looped(gate, turns):
    circuit = QuantumCircuit(gate.num_qubits)
    with circuit.for_loop(range(turns)):
        circuit.append(gate, circuit.qubits)
    return circuit.data[0].operation


MODEST = {
    "state": lambda: library.StatePreparation(random_statevector(128, seed=1)),
    "product state": lambda: library.Initialize(np.ones(256), normalize=True),
    "isometry": lambda: library.Isometry(unitary(5)[:, :4], 0, 0),
    "unitary": lambda: library.UnitaryGate(unitary(5)),
    "diagonal": lambda: library.DiagonalGate(np.exp(1j * ANGLES)),
    "multiplexer": lambda: library.UCGate([unitary(1, seed) for seed in range(32)]),
    "multiplexed rotation": lambda: library.UCRYGate(list(ANGLES)),
    "reciprocal": lambda: library.ExactReciprocalGate(7, 1 / 128),
    "up to a diagonal": lambda: library.MCGupDiag(unitary(1), 6, 0, 0),
    "qft": lambda: library.QFTGate(40),
    "mcx": lambda: library.MCXGate(20),
    "wide mcx": lambda: library.MCXGate(80),
    "gray code": lambda: library.MCXGrayCode(8),
    "mcphase": lambda: library.MCPhaseGate(0.3, 40),
    "mcmt": lambda: library.MCMTGate(library.HGate(), 10, 10),
    "ms": lambda: library.MSGate(20, 0.3),
    "multiplier": lambda: library.MultiplierGate(8),
    "modular multiplier": lambda: library.MultiplierGate(8, 8),
    "adder": lambda: library.HalfAdderGate(40),
    "comparator": lambda: library.IntegerComparatorGate(7, 40),
    "quadratic form": lambda: library.QuadraticFormGate(6, np.ones((6, 6)), np.ones(6)),
    "weighted sum": lambda: library.WeightedSumGate(20, list(range(20))),
    "clifford": lambda: random_clifford(30, seed=1),
    "linear": lambda: library.LinearFunction(random_invertible_binary_matrix(40, seed=1)),
    "trotter": lambda: evolution(LieTrotter(20)),
    "suzuki": lambda: evolution(SuzukiTrotter(4, 2)),
    "qdrift": lambda: evolution(QDrift(50, seed=1)),
    "projectors": lambda: evolution(
        LieTrotter(9), SparseObservable.from_list([("0X+1Z1", 1), ("ZrIIYY", 2)])
    ),
    "power": lambda: layer().power(50, annotated=True),
    "controls": lambda: layer().power(5, annotated=True).control(10),
    "conjugation": lambda: conjugated().control(10, annotated=True),
}


@pytest.mark.parametrize("case", MODEST)
def test_the_forecast_is_close(case):
    gate = MODEST[case]()
    for spare in (0, 2) if "mcx" in case or "multiplier" in case else (0,):
        circuit = holding(gate, spare)
        lowering = HighLevelSynthesis(
            basis_gates=sorted(LOWERED), qubits_initially_zero=spare > 0, optimization_level=1
        )
        real = len(lowering(read_circuit(circuit).circuit).data)
        assert lowered_size(circuit, case) == pytest.approx(real, rel=0.3, abs=20)


HUGE = {
    "power": lambda: layer().power(10**7, annotated=True),
    "power of a power": lambda: wrapped(layer().power(-1000, annotated=True)).power(1000, annotated=True),
    "controls": lambda: layer().power(1000, annotated=True).control(100),
    "root": lambda: library.QFTGate(20).power(0.5, annotated=True),
    "state": lambda: library.StatePreparation(np.random.default_rng(1).random(2**18), normalize=True),
    "unitary": lambda: library.UnitaryGate(np.kron(unitary(5), unitary(5)), check_input=False),
    "qft": lambda: wrapped(library.QFTGate(1100)),
    "mcx": lambda: library.MCXGate(4000),
    "mcphase": lambda: library.MCPhaseGate(0.3, 600),
    "gray code": lambda: library.MCXGrayCode(40),
    "multiplier": lambda: library.MultiplierGate(500),
    "reciprocal": lambda: library.ExactReciprocalGate(40, 0.1),
    "polynomial": lambda: library.PolynomialPauliRotationsGate(40, [0.1, 0.2]),
    "oracle": lambda: library.PhaseOracleGate(" ^ ".join(f"x{bit}" for bit in range(40))),
    "reps": lambda: evolution(LieTrotter(10**9)),
    "order": lambda: evolution(SuzukiTrotter(30)),
    "qdrift": lambda: evolution(QDrift(), time=1e4),
    "exponential": lambda: evolution(MatrixExponential(), SparsePauliOp("X" * 30)),
    "loop": lambda: looped(library.QFTGate(100), 100),
}


@pytest.mark.parametrize("case", HUGE)
def test_a_gate_past_the_limit_is_refused(case):
    with pytest.raises(InputError, match="limit"):
        read_circuit(holding(HUGE[case]()))


@pytest.mark.parametrize(
    "circuit",
    [
        lambda: holding(layer().power(124_000, annotated=True)),
        lambda: holding(library.QFTGate(990)),
        lambda: holding(library.MCXGate(4000), spare=1),
        lambda: holding(library.StatePreparation("+" * 100)),
        lambda: holding(library.LinearFunction(np.tri(1000))),
        lambda: holding(conjugated().control(3000, annotated=True)),
    ],
)
def test_a_large_gate_that_fits_is_read_as_it_is(circuit):
    circuit = circuit()
    assert read_circuit(circuit).circuit.count_ops() == circuit.count_ops()
