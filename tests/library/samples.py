"""A small example of everything that `qiskit.circuit.library` exports."""

import inspect
import warnings

import numpy as np
from qiskit import QuantumCircuit
from qiskit.circuit import Gate, Parameter, library
from qiskit.quantum_info import Pauli, SparsePauliOp, random_statevector, random_unitary

# Base classes with no circuit of their own, and a table.
NOT_CIRCUITS = {"BlueprintCircuit", "FunctionalPauliRotations", "get_standard_gate_name_mapping"}
HAMILTONIAN = SparsePauliOp(["XXI", "IZZ", "YIY", "III"], [1.0, 0.7, 0.5, 0.3])


def holding(operation, spare=0):
    circuit = QuantumCircuit(max(operation.num_qubits + spare, 1), operation.num_clbits)
    circuit.append(operation, range(operation.num_qubits), circuit.clbits, copy=False)
    return circuit


def wrapped(operation, name="mine"):
    gate = Gate(name, operation.num_qubits, [])
    gate.definition = holding(operation)
    return gate


def unitary(width, seed=1):
    return random_unitary(2**width, seed=seed).data


def _entangler():
    circuit = QuantumCircuit(2, global_phase=0.2)
    circuit.h(0), circuit.cx(0, 1), circuit.t(1)
    return circuit


_GRAPH = [[0, 1, 1], [1, 0, 0], [1, 0, 0]]
_PHASES = list(np.exp(1j * np.arange(1, 9) ** 2))
_ANGLES = [0.3, -1.1, 0.8, 2.0]
_STATE = random_statevector(8, seed=2).data
_TABLES = ([1, -1, -1, -1], [1, 1, -1, -1])

_ARGUMENTS = {
    "AND AndGate OR OrGate": (3, [1, -1, 1]),
    "Barrier InnerProduct InnerProductGate FullAdderGate HalfAdderGate ModularAdderGate": (2,),
    "CDKMRippleCarryAdder DraperQFTAdder VBERippleCarryAdder": (2,),
    "MultiplierGate RGQFTMultiplier": (2, 2),
    "HRSCumulativeMultiplier": (1,),
    "BitFlipOracleGate PhaseOracle PhaseOracleGate": ("(a & ~b) | c",),
    "BitwiseXorGate XOR random_bitwise_xor random_iqp": (3, 5),
    "Diagonal DiagonalGate": (_PHASES,),
    "EfficientSU2 efficient_su2 RealAmplitudes real_amplitudes": (2,),
    "ExcitationPreserving excitation_preserving": (2,),
    "PauliFeatureMap pauli_feature_map ZFeatureMap z_feature_map ZZFeatureMap zz_feature_map": (2,),
    "PauliTwoDesign pauli_two_design QuantumVolume quantum_volume": (3, 2, 7),
    "NLocal": (2, library.RYGate(Parameter("a")), library.CZGate(), [[0, 1]]),
    "TwoLocal n_local": (2, "ry", "cz"),
    "EvolvedOperatorAnsatz evolved_operator_ansatz hamiltonian_variational_ansatz": (HAMILTONIAN,),
    "QAOAAnsatz qaoa_ansatz": (SparsePauliOp(["ZZI", "IZZ", "III"], [1.0, 0.6, 0.2]),),
    "ExactReciprocal ExactReciprocalGate": (2, 0.25),
    "FourierChecking fourier_checking": _TABLES,
    "GMS": (3, [[0, 0.3, 0.5], [0, 0, 0.7], [0, 0, 0]]),
    "GR": (2, 0.3, 0.5),
    "GRX GRY GRZ MSGate": (3, 0.3),
    "GraphState GraphStateGate HiddenLinearFunction hidden_linear_function": (_GRAPH,),
    "GroverOperator grover_operator": (holding(library.CCZGate()),),
    "HamiltonianGate": (HAMILTONIAN.to_matrix(), 0.6),
    "IQP iqp": ([[6, 5, 3], [5, 4, 5], [3, 5, 1]],),
    "Initialize StatePreparation": (_STATE,),
    "IntegerComparator IntegerComparatorGate": (3, 5),
    "Isometry": (unitary(2)[:, :2], 1, 1),
    "LinearAmplitudeFunction LinearAmplitudeFunctionGate": (2, 0.5, 0.1, (0, 3), (0, 2)),
    "LinearFunction": ([[1, 1, 0], [0, 1, 1], [0, 0, 1]],),
    "LinearPauliRotations LinearPauliRotationsGate": (2, 0.4, 0.3),
    "MCGupDiag": (unitary(1), 2, 0, 0),
    "MCMT MCMTGate MCMTVChain": (library.HGate(), 2, 2),
    "MCPhaseGate MCU1Gate": (0.7, 3),
    "MCXGate MCXGrayCode MCXVChain": (3,),
    "MCXRecursive": (5,),
    "PauliEvolutionGate": (HAMILTONIAN, 0.6),
    "PauliGate": ("XYZ",),
    "PauliProductMeasurement": (Pauli("-XYZ"),),
    "PauliProductRotationGate": (Pauli("XYZ"), 0.4),
    "Permutation": (3, [1, 2, 0]),
    "PermutationGate": ([1, 2, 0],),
    "PhaseEstimation phase_estimation": (2, holding(library.TGate())),
    "PiecewiseChebyshev": (np.sin, 1, [0, 2], 2),
    "PiecewiseChebyshevGate": (np.sin, 2, 1, [0, 2]),
    "PiecewiseLinearPauliRotations PiecewiseLinearPauliRotationsGate": (2, [0, 2], [0.3, 0.5], [0.1, 0.2]),
    "PiecewisePolynomialPauliRotations PiecewisePolynomialPauliRotationsGate": (
        2,
        [0, 2, 4],
        [[0.1, 0.3], [0.2, 0.5]],
    ),
    "PolynomialPauliRotations PolynomialPauliRotationsGate": (2, [0.1, 0.2, 0.3]),
    "QFT QFTGate": (3,),
    "QuadraticForm QuadraticFormGate": (2, [[1, 1], [0, 1]], [1, 0], 1),
    "RVGate": (0.3, 0.5, 0.7),
    "UCGate": ([unitary(1, seed) for seed in range(4)],),
    "UCPauliRotGate": (_ANGLES, "Y"),
    "UCRXGate UCRYGate UCRZGate": (_ANGLES,),
    "UniformSuperpositionGate": (5, 3),
    "UnitaryGate": (unitary(3),),
    "UnitaryOverlap unitary_overlap": (_entangler(), library.real_amplitudes(2, reps=1)),
    "WeightedAdder WeightedSumGate": (2, [1, 2]),
}
ARGUMENTS = {name: arguments for names, arguments in _ARGUMENTS.items() for name in names.split()}
ARGUMENTS |= {
    gate.base_class.__name__: (0.3, -0.8, 1.4, 0.6)[: len(gate.params)]
    for gate in library.get_standard_gate_name_mapping().values()
    if gate.name != "delay"
}
EXPORTED = sorted(
    name
    for name, value in vars(library).items()
    if not name.startswith("_") and not inspect.ismodule(value) and name not in NOT_CIRCUITS
)


def sample(name):
    """An operation or a circuit. A newly exported name that needs arguments fails until they are listed."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Many of the classes are deprecated.
        return getattr(library, name)(*ARGUMENTS.get(name, ()))
