"""CPU time of the models' advice, features included, and its share of one level-3 compilation."""

import time
from collections.abc import Callable
from functools import partial

from qiskit import QuantumCircuit, transpile
from qiskit.circuit.random import random_circuit

from qutuner.compilers import get_compiler
from qutuner.devices import load_device
from qutuner.models.bundle import load_bundle, shipped_bundle
from qutuner.pipeline.default.subjects import FLAT, STRUCTURED, circuit_of
from qutuner.problem import Problem


def least_seconds(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def circuits() -> dict[str, QuantumCircuit]:
    mixed = random_circuit(100, 1400, max_operands=2, seed=1)
    mixed.mcx([0, 1, 2, 3], 4)
    return {
        "random": random_circuit(8, 20, max_operands=2, seed=1),
        "long and random": random_circuit(100, 1400, max_operands=2, seed=1),
        "with a wide gate": mixed,
        "molecule": circuit_of("molecule", 30, STRUCTURED, "speed"),
        "molecule, flat": circuit_of("molecule", 30, FLAT, "speed"),
        "quantum volume": circuit_of("quantum_volume", 60, STRUCTURED, "speed"),
    }


def main() -> None:
    bundle, device = load_bundle(shipped_bundle("qiskit", "gates", "default")), load_device("fake_fez")
    for name, circuit in circuits().items():
        level3 = least_seconds(partial(transpile, circuit, target=device.target, optimization_level=3), 1)
        # A copy each time, so that nothing is remembered of the circuit.
        problems = [Problem(circuit.copy(), device, False, 0) for _ in range(3)]
        space = get_compiler("qiskit").space(problems[0], "default")
        advice = min(least_seconds(partial(bundle.advise, problem, space), 1) for problem in problems)
        print(f"{name:16} {circuit.size():7,} operations: {advice * 1e3:3.0f} ms ({advice / level3:.1%})")


if __name__ == "__main__":
    main()
