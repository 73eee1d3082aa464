"""Tune a circuit with mid-circuit measurement and feed-forward: teleport a state, then read it."""

from math import pi

from qiskit import ClassicalRegister, QuantumCircuit, QuantumRegister
from qiskit_aer.primitives import SamplerV2

import qutuner

message, here, there = qubits = QuantumRegister(3, "qubit")
bell, received = ClassicalRegister(2, "bell"), ClassicalRegister(1, "received")
teleport = QuantumCircuit(qubits, bell, received)

teleport.ry(pi / 3, message)  # Reads 1 in a quarter of the shots.
teleport.h(here)
teleport.cx(here, there)
teleport.cx(message, here)
teleport.h(message)
teleport.measure([message, here], bell)
with teleport.if_test((bell[1], True)):
    teleport.x(there)
with teleport.if_test((bell[0], True)):
    teleport.z(there)
teleport.measure(there, received)

# The device needs `if_else`. The costs count the gates inside the branches.
result = qutuner.tune(teleport, "fake_fez", max_evaluations=8)
print(f"One-qubit gates: {result.baseline_cost.one_qubit} at level 3, {result.cost.one_qubit} tuned")
print(f"Checked: {result.verification}")

shots = SamplerV2(seed=1).run([result.circuit], shots=4000).result()[0].data.received
print(f"Received 1 in {shots.array.mean():.1%} of the shots")
