"""Rewrites and instantiations a second, beside BQSKit's instantiation, on one thread.

    pip install bqskit && python benchmarks/optimiser_speed.py

Each fitter gets the same targets and the same CZ gates, and starts from random angles. A cell has fits a
second, and in brackets those that reach the target. It exits 1 unless both of ours are at least 5 times
those of each of BQSKit's methods.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = os.environ["RAYON_NUM_THREADS"] = "1"

import time
from collections.abc import Callable

import bqskit
import numpy as np
from bqskit.ir.gates import CZGate, U3Gate, VariableUnitaryGate
from qiskit import QuantumCircuit
from qiskit.circuit.library import QFTGate, quantum_volume
from qiskit.quantum_info import Operator

from qutuner.compilers.own_moves import in_native_form
from qutuner.compilers.qiskit.draft import Given
from qutuner.devices import load_device
from qutuner.ir import _native
from qutuner.passes.catalogue import OWN_ENTRIES
from qutuner.passes.entry import Catalogue, PassContext, Stage

SIZES = ((3, 4), (3, 8), (3, 18), (4, 6), (4, 12), (4, 80))  # Qubits on a line, and CZ gates.
METHODS = ("minimization", "qfactor")
TARGETS, SECONDS, LEAST_RATIO = 20, 3.0, 5
REACHED = 1e-3  # In Frobenius norm, which is about where BQSKit's own synthesis stops.
CATALOGUE = Catalogue(OWN_ENTRIES)

Fitter = Callable[[int], float]  # From a seed to the distance that is left.


def context_for(stage: Stage, qubits: int) -> PassContext:
    return PassContext(load_device("fake_fez"), False, 1, stage=stage, qubits=qubits)


def native(circuit: QuantumCircuit) -> _native.Circuit:
    return in_native_form(Given.of(circuit), context_for(Stage.BEFORE, circuit.num_qubits)).circuit


def target_of(qubits: int, gates: int, seed: int) -> QuantumCircuit:
    rng, circuit = np.random.default_rng(seed), QuantumCircuit(qubits)
    for qubit in range(qubits):
        circuit.u(*rng.uniform(0, 2 * np.pi, 3), qubit)
    for gate in range(gates):
        circuit.cz(first := gate % (qubits - 1), first + 1)
        for qubit in (first, first + 1):
            circuit.u(*rng.uniform(0, 2 * np.pi, 3), qubit)
    return circuit


def ours(target: QuantumCircuit) -> Fitter:
    circuit = native(target)
    return lambda seed: _native.refitted_distance(circuit, seed)


def theirs(target: QuantumCircuit, method: str) -> Fitter:
    wanted, circuit = Operator(target).reverse_qargs().data, bqskit.Circuit(target.num_qubits)
    local = VariableUnitaryGate(1) if method == "qfactor" else U3Gate()
    for step in target.data:
        wires = [target.find_bit(qubit).index for qubit in step.qubits]
        circuit.append_gate(CZGate() if step.name == "cz" else local, wires)

    def fit(seed: int) -> float:
        reached = circuit.instantiate(wanted, method=method, seed=seed).get_unitary().numpy
        return float(np.sqrt(max(0, 2 * (len(wanted) - abs(np.vdot(wanted, reached))))))

    return fit


def rates(fitters: list[Fitter]) -> tuple[float, float]:
    """Fits a second, and those of them that reach their target."""
    started, distances = time.process_time(), []
    while (seconds := time.process_time() - started) < SECONDS:
        distances.append(fitters[len(distances) % len(fitters)](len(distances)))
    return len(distances) / seconds, sum(distance < REACHED for distance in distances) / seconds


def rewrites_a_second(circuit: QuantumCircuit) -> float:
    route = CATALOGUE["Beam"].build(context_for(Stage.ROUTER, circuit.num_qubits))
    routed = route(native(circuit), _native.Work(50, 0, None))
    rewrite = CATALOGUE["Rewrite"].build(context_for(Stage.AFTER, circuit.num_qubits))
    started, work = time.process_time(), _native.Work(1000 * SECONDS, 0, None)
    rewrite(routed, work)
    return work.rewrites / (time.process_time() - started)


def main() -> int:
    fourier = QuantumCircuit(30)
    fourier.append(QFTGate(30), range(30))
    for name, circuit in (("Fourier transform", fourier), ("quantum volume", quantum_volume(30, seed=1))):
        print(f"Rewrites a second, {name} on 30 qubits: {rewrites_a_second(circuit):,.0f}")
    print("\n| Qubits | CZ gates | QuTuner | BQSKit, Ceres | BQSKit, QFactor |\n|--:|--:|--:|--:|--:|")
    is_fast = True
    for qubits, gates in SIZES:
        targets = [target_of(qubits, gates, seed) for seed in range(TARGETS)]
        own = rates([ours(target) for target in targets])
        peers = [rates([theirs(target, method) for target in targets]) for method in METHODS]
        is_fast &= bool(np.all(own >= LEAST_RATIO * np.array(peers)))
        cells = " | ".join(f"{fits:,.1f} ({reached:,.1f})" for fits, reached in (own, *peers))
        print(f"| {qubits} | {gates} | {cells} |", flush=True)
    return int(not is_fast)


if __name__ == "__main__":
    raise SystemExit(main())
