"""Small circuits, their compiled forms and mutants, with the truth worked out from Qiskit's operators."""

import numpy as np
from qiskit import QuantumCircuit, qasm2, transpile
from qiskit.circuit import BreakLoopOp, ContinueLoopOp, get_control_flow_name_mapping
from qiskit.circuit.library import get_standard_gate_name_mapping
from qiskit.quantum_info import Operator
from qiskit.transpiler import CouplingMap, Target

from qutuner.circuits.placed import Placed
from qutuner.verify import check

STANDARD = get_standard_gate_name_mapping()
GATE_SETS = {
    "clifford": ["h", "s", "sdg", "x", "y", "z", "sx", "cx", "cx", "cz", "swap", "ecr"],
    "toffoli": ["h", "x", "t", "cx", "ccx", "cswap"],
    "rotations": ["h", "rz", "rx", "ry", "u", "cx", "cx", "cp", "rzz", "cry", "swap"],
}


def qasm(body, bits=2):
    header = f'include "qelib1.inc"; qreg q[2]; {f"creg c[{bits}];" if bits else ""}'
    return qasm2.loads(header + body, custom_instructions=qasm2.LEGACY_CUSTOM_INSTRUCTIONS)


def same(source, other, from_zero, **freedoms):
    return check(source, Placed.of(other), from_zero=from_zero, **freedoms).same


def random_circuit(family, width, length, seed, measured=False):
    rng = np.random.default_rng(seed)
    circuit = QuantumCircuit(width, width if measured else 0)
    for name in rng.choice(GATE_SETS[family], length):
        gate = STANDARD[name]
        angles = rng.uniform(-3, 3, len(gate.params))
        circuit.append(gate.base_class(*angles), rng.choice(width, gate.num_qubits, replace=False).tolist())
    if measured:
        chosen = rng.permutation(width)[: rng.integers(1, width + 1)].tolist()
        circuit.measure(chosen, range(len(chosen)))
    return circuit


def compiled(source, spare=1, seed=0, from_zero=False, entangler="cx"):
    basis = ["rz", "sx", "x", entangler]
    line = CouplingMap.from_line(source.num_qubits + spare)
    target = Target.from_configuration([*basis, "measure", "reset"], coupling_map=line)
    for name, operation in get_control_flow_name_mapping().items():
        target.add_instruction(operation, name=name)
    target.add_instruction(BreakLoopOp, name="break_loop")
    target.add_instruction(ContinueLoopOp, name="continue_loop")
    circuit = transpile(
        source,
        target=target,
        initial_layout=np.random.default_rng(seed).permutation(source.num_qubits + spare)[spare:].tolist(),
        optimization_level=3,
        seed_transpiler=seed,
        qubits_initially_zero=from_zero,
    )
    return Placed.of(circuit)


def mutant(placed, seed):
    """The circuit with one gate dropped or one one-qubit gate added, which may or may not matter."""
    rng = np.random.default_rng(seed)
    circuit = placed.circuit.copy()
    gates = [index for index, step in enumerate(circuit.data) if step.is_standard_gate()]
    index = rng.choice(gates)
    step = circuit.data[index]
    extra = [None, STANDARD["x"], STANDARD["s"], STANDARD["rz"].base_class(0.3)][rng.integers(4)]
    if extra is None:
        del circuit.data[index]
    else:
        circuit.data.insert(index, step.replace(operation=extra, qubits=step.qubits[:1]))
    return Placed(circuit, placed.starts, placed.ends)


def truly_same(source, placed, from_zero, bits_only=False):
    """For circuits that measure only at the end. None if the two are too close to call."""
    first, second = (_behaviour(each, from_zero, bits_only) for each in (Placed.of(source), placed))
    distance = np.abs(first - second).max()
    return True if distance < 1e-6 else False if distance > 0.02 else None


def _behaviour(placed, from_zero, bits_only):
    """The operator on the source's qubits, or for a measured circuit what each outcome does to them."""
    circuit = placed.circuit
    unitary = circuit.copy_empty_like()
    wire_of_bit = {}
    for step in circuit.data:
        if step.name == "measure":
            wire = circuit.find_bit(step.qubits[0]).index
            wire_of_bit[circuit.find_bit(step.clbits[0]).index] = wire
        else:
            assert not {circuit.find_bit(qubit).index for qubit in step.qubits} & set(wire_of_bit.values())
            unitary.append(step)

    def spread(wires):
        return [sum((n >> i & 1) << wire for i, wire in enumerate(wires)) for n in range(2 ** len(wires))]

    columns = Operator(unitary).data[:, [0] if from_zero else spread(placed.starts)]
    if not wire_of_bit:
        return columns[spread(placed.ends)]
    outcomes = sum((np.arange(len(columns)) >> wire & 1) << bit for bit, wire in wire_of_bit.items())
    parts = (columns * (outcomes == outcome)[:, None] for outcome in range(2**circuit.num_clbits))
    if bits_only:
        return np.array([part.conj().T @ part for part in parts])
    return np.array([np.outer(kept := part[spread(placed.ends)], kept.conj()) for part in parts])
