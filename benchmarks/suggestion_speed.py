"""CPU time of the features and of the models, each as a share of one level-3 compilation."""

import time
from collections.abc import Callable
from functools import partial

from qiskit import transpile
from qiskit.circuit.random import random_circuit

from qutuner.circuits.features import features_of
from qutuner.devices import load_device
from qutuner.models.bundle import load_bundle, shipped_bundle


def least_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def main() -> None:
    bundle = load_bundle(shipped_bundle("qiskit", "gates", "default"))
    target = load_device("fake_washington").target
    for qubits, depth in ((8, 20), (20, 80), (40, 380)):
        circuit = random_circuit(qubits, depth, max_operands=2, seed=1)
        level3 = least_seconds(partial(transpile, circuit, target=target, optimization_level=3), 1)
        features = least_seconds(partial(features_of, circuit), 5)
        models = least_seconds(partial(bundle.suggest, features_of(circuit), False), 5)
        print(
            f"{circuit.size():6} gates: features {features * 1e3:3.0f} ms ({features / level3:.1%}), "
            f"models {models * 1e3:3.0f} ms ({models / level3:.1%})"
        )


if __name__ == "__main__":
    main()
