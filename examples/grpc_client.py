"""Tunes a circuit on a running `qutuner serve`: python examples/grpc_client.py [HOST:PORT]"""

import sys

from qiskit import QuantumCircuit

from qutuner.service.client import Client

circuit = QuantumCircuit(4)
circuit.h([0, 1])
circuit.ccx(0, 1, 2)
circuit.ccx(1, 2, 3)
circuit.cx(0, 3)
circuit.measure_all()


def show(progress):
    print(f"{progress.elapsed_s:4.1f} s, {progress.evaluations} recipes, score {progress.best_score:.3f}")


with Client(*sys.argv[1:]) as client:
    result = client.tune(circuit, "fake_guadalupe", budget_s=2, on_progress=show)

reply = result.reply
print(f"two-qubit gates: {reply.baseline_cost.two_qubit} -> {reply.cost.two_qubit} ({result.verification})")
print(f"model: {reply.model_name} {reply.model_version}")
print(f"gates: {dict(result.circuit.count_ops())}")
