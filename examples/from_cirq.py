"""Tune a Cirq circuit for a grid of qubits, and get a Cirq circuit back. It needs cirq-core and ply."""

import cirq
from cirq.contrib.qasm_import import circuit_from_qasm
from qiskit import qasm2
from qiskit.transpiler import CouplingMap, Target

import qutuner

qubits = cirq.LineQubit.range(4)
a, b, c, d = qubits
source = cirq.Circuit(
    cirq.H.on_each(a, b), cirq.TOFFOLI(a, b, c), cirq.CZ(a, d) ** 0.3, cirq.TOFFOLI(b, c, d), cirq.ry(0.4)(a)
)

# Device qubit i is grid[i].
grid = cirq.GridQubit.rect(2, 3)
device = Target.from_configuration(["cz", "rz", "sx", "x"], coupling_map=CouplingMap.from_grid(2, 3))

# In: OpenQASM text, with the order of the qubits stated. It has no place for the global phase.
result = qutuner.tune(source.to_qasm(qubit_order=qubits, precision=17), device, max_evaluations=6)

# Out: Cirq calls the wires q_0, q_1 and so on.
tuned = circuit_from_qasm(qasm2.dumps(result.circuit)).transform_qubits(
    {cirq.NamedQubit(f"q_{index}"): qubit for index, qubit in enumerate(grid)}
)
report = result.report()
starts, ends = ([grid[wire] for wire in report[key]] for key in ("initial_layout", "final_layout"))

print(result)
for qubit, start, end in zip(qubits, starts, ends, strict=True):
    print(f"{qubit} starts on {start} and ends on {end}")
