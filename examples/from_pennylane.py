"""Tune a PennyLane circuit, and measure an observable on the result in PennyLane. It needs pennylane."""

import pennylane as qml

import qutuner

WIRES = ["a", "b", "c", "d"]
observable = qml.Z("a") @ qml.X("c") + 0.5 * qml.Z("d")


def ansatz(angle):
    for index, wire in enumerate(WIRES):
        qml.RY(angle * (index + 1), wire)
    qml.Toffoli(["a", "b", "c"])
    qml.IsingZZ(angle, ["a", "d"])
    qml.Toffoli(["b", "d", "a"])


# In: OpenQASM text of the gates alone, with the order of the wires stated. The angles become numbers.
gates = qml.tape.make_qscript(ansatz)(0.4)
text = qml.to_openqasm(gates, wires=qml.wires.Wires(WIRES), measure_all=False)
result = qutuner.tune(text, "fake_manila", max_evaluations=6)

# Out: each gate of the device is one of PennyLane's, on the wire with that device qubit's number.
GATES = {"cx": qml.CNOT, "cz": qml.CZ, "ecr": qml.ECR, "rz": qml.RZ, "sx": qml.SX, "x": qml.X}
ends = dict(zip(WIRES, result.report()["final_layout"], strict=True))


@qml.qnode(qml.device("default.qubit"))
def tuned():
    for step in result.circuit.data:
        GATES[step.name](*step.params, wires=[result.circuit.find_bit(qubit).index for qubit in step.qubits])
    return qml.expval(qml.map_wires(observable, ends))  # Routing moves the qubits.


@qml.qnode(qml.device("default.qubit"))
def original():
    ansatz(0.4)
    return qml.expval(observable)


print(result)
print(f"Expectation: {tuned():.6f} tuned, {original():.6f} original")
