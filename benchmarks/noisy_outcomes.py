"""Whether a higher estimated fidelity (EF) gives outcomes closer to the ideal, under Aer's noise model.

    python benchmarks/noisy_outcomes.py [--backend NAME] [--evaluations N] [--shots N]

Ten small circuits are compiled by level 3 and tuned for each objective, then sampled with the device's noise.
Closeness is the Hellinger fidelity between the sampled distribution and the exact one.
"""

from __future__ import annotations

import argparse
import math
from collections.abc import Iterable
from itertools import combinations
from statistics import fmean

from qiskit import QuantumCircuit, transpile
from qiskit.circuit.library import grover_operator, phase_estimation
from qiskit.quantum_info import Statevector, hellinger_fidelity, random_clifford
from qiskit.synthesis import adder_ripple_c04, synth_qft_full
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel
from qiskit_ibm_runtime.fake_provider import FakeProviderForBackendV2

import qutuner
from qutuner.circuits.cost import cost_of

SEED = 42
WAYS = ("level 3", "gates", "fidelity")
LEAST_EF_GAP = 0.01  # Closer pairs differ by less than the shot noise.


def prepared(body: QuantumCircuit, *, ones: Iterable[int] = (), plus: Iterable[int] = ()) -> QuantumCircuit:
    circuit = QuantumCircuit(body.num_qubits)
    for qubit in ones:
        circuit.x(qubit)
    for qubit in plus:
        circuit.h(qubit)
    return circuit.compose(body)


def circuits() -> dict[str, QuantumCircuit]:
    """Each has few likely outcomes, since noise barely changes a flat distribution."""
    ghz = QuantumCircuit(6)
    ghz.cx(0, range(1, 6))
    secret = QuantumCircuit(6)
    secret.cx([0, 1, 3, 4], 5)
    secret.h(range(6))
    toffolis = QuantumCircuit(5)
    for first in range(3):
        toffolis.ccx(first, first + 1, first + 2)
    swap_test = QuantumCircuit(5)
    swap_test.cswap([0, 0], [1, 2], [3, 4])
    swap_test.h(0)
    oracle = QuantumCircuit(3)
    oracle.ccz(0, 1, 2)
    phase = QuantumCircuit(1)
    phase.p(2 * math.pi * 5 / 16, 0)
    ring = QuantumCircuit(5)
    for _ in range(2):
        ring.rzz(0.8, range(5), [1, 2, 3, 4, 0])
        ring.rx(0.4, range(5))
    return {
        "GHZ": prepared(ghz, plus=[0]),
        "Bernstein-Vazirani": prepared(secret, ones=[5], plus=range(6)),
        "Toffoli chain": prepared(toffolis, ones=[0], plus=[1]),
        "swap test": prepared(swap_test, ones=[1], plus=[0, 3]),
        "Grover": prepared(grover_operator(oracle), plus=range(3)),
        "adder": prepared(adder_ripple_c04(2), ones=[0, 3], plus=[1]),
        "Fourier transform": prepared(synth_qft_full(5), plus=range(1, 5)),
        "phase estimation": prepared(phase_estimation(4, phase), ones=[4]),
        "Ising ring": ring,
        "Clifford": random_clifford(5, seed=SEED).to_circuit(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--backend", default="fake_washington")
    parser.add_argument("--evaluations", type=int, default=40)
    parser.add_argument("--shots", type=int, default=20_000)
    args = parser.parse_args()

    backend = FakeProviderForBackendV2().backend(args.backend)
    simulator = AerSimulator(noise_model=NoiseModel.from_backend(backend), seed_simulator=SEED)

    def figures(compiled: QuantumCircuit, ideal: dict[str, float]) -> tuple[float, float]:
        counts = simulator.run(compiled, shots=args.shots).result().get_counts()
        return math.exp(cost_of(compiled, backend.target).log_fidelity), hellinger_fidelity(counts, ideal)

    print("| Circuit | Qubits | " + " | ".join(f"{way}: EF, closeness" for way in WAYS) + " |")
    print("|---" * (2 + len(WAYS)) + "|")
    rows = []
    for name, circuit in circuits().items():
        ideal = Statevector(circuit).probabilities_dict()
        circuit.measure_all()
        # From |0...0> the tuner would remove most of these circuits, which would say nothing about EF.
        options = {"max_evaluations": args.evaluations, "seed": SEED, "qubits_initially_zero": False}
        compiled = [
            transpile(
                circuit, backend, optimization_level=3, seed_transpiler=SEED, qubits_initially_zero=False
            ),
            *(qutuner.tune(circuit, backend, objective=way, **options).circuit for way in WAYS[1:]),
        ]
        rows.append([figures(each, ideal) for each in compiled])
        cells = " | ".join(f"{ef:.3f}, {closeness:.3f}" for ef, closeness in rows[-1])
        print(f"| {name} | {circuit.num_qubits} | {cells} |", flush=True)
    means = (map(fmean, zip(*column, strict=True)) for column in zip(*rows, strict=True))
    print("| Mean | | " + " | ".join(f"{ef:.3f}, {closeness:.3f}" for ef, closeness in means) + " |")

    pairs = [sorted(pair) for row in rows for pair in combinations(row, 2)]
    agree = [high[1] > low[1] for low, high in pairs if high[0] - low[0] >= LEAST_EF_GAP]
    print(f"\nOf {len(agree)} pairs at least {LEAST_EF_GAP} apart, the higher EF was closer in {sum(agree)}.")


if __name__ == "__main__":
    main()
