"""Whether tuning for fidelity gives outcomes closer to the ideal, under Aer's noise model of a device.

    python benchmarks/noisy_outcomes.py [DEVICE:WIDTH,WIDTH...] [--evaluations N] [--rows FILE]

Each circuit is compiled by level 3, scheduled as late as possible, and sampled with the device's gate and
readout errors and with its qubits' decay while they wait. Closeness is the Hellinger fidelity between that
distribution and the exact one. A circuit whose closeness is from 0.2 to 0.8 is then tuned for each objective.
Every figure is added to the file of rows, and one that is there is not measured again. No result depends on
the machine's load.
"""

from __future__ import annotations

import argparse
import json
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from qiskit import QuantumCircuit, transpile
from qiskit.circuit.library import phase_estimation
from qiskit.quantum_info import Statevector, hellinger_fidelity
from qiskit.synthesis import adder_qft_d00, adder_ripple_c04, synth_qft_full
from qiskit.transpiler import PassManager
from qiskit.transpiler.passes import ALAPScheduleAnalysis, PadDelay
from qiskit_aer import AerSimulator
from qiskit_aer.noise import NoiseModel
from scipy.stats import ttest_rel

import qutuner
from qutuner.circuits.cost import cost_of
from qutuner.devices import Device, load_device
from qutuner.devices.region import region_of

SEED = 42
SHOTS = 100_000  # They cost little, since they are all drawn from one density matrix.
WAYS = ("level 3", "gates", "fidelity")
RUNS = ("fake_fez:8,9,10", "fake_torino:8,9", "fake_sherbrooke:8,9")
LEAST_CLOSENESS, MOST_CLOSENESS = 0.2, 0.8

Row = dict[str, Any]


def prepared(body: QuantumCircuit, *, ones: Iterable[int] = (), plus: Iterable[int] = ()) -> QuantumCircuit:
    circuit = QuantumCircuit(body.num_qubits)
    for qubit in ones:
        circuit.x(qubit)
    for qubit in plus:
        circuit.h(qubit)
    return circuit.compose(body)


def circuits(width: int) -> Iterator[tuple[str, QuantumCircuit]]:
    """Each has few likely outcomes, since noise barely changes a flat distribution."""
    qubits, rng = list(range(width)), np.random.default_rng(width)
    yield "Fourier transform", prepared(synth_qft_full(width), plus=qubits[1:])

    phase = QuantumCircuit(1)
    phase.p(2 * math.pi * 37 / 2 ** (width - 1), 0)
    yield "phase estimation", prepared(phase_estimation(width - 1, phase), ones=qubits[-1:])

    kind = "fixed" if width % 2 else "half"
    yield "ripple adder", prepared(adder_ripple_c04((width - 1) // 2, kind), ones=[0, 2, 4], plus=[1])
    kind = "half" if width % 2 else "fixed"
    yield "Fourier adder", prepared(adder_qft_d00(width // 2, kind), ones=[0, 2, 4], plus=[1])

    toffolis = QuantumCircuit(width)
    for _ in range(width):
        toffolis.ccx(*rng.choice(width, 3, replace=False))
    yield "Toffoli network", prepared(toffolis, ones=qubits[2::2], plus=[0, 1])

    parities = QuantumCircuit(width)
    for _ in range(6 * width):
        parities.cx(*rng.choice(width, 2, replace=False))
    yield "CX network", prepared(parities, ones=qubits[2::2], plus=[0, 1])

    ising = QuantumCircuit(width)
    for _ in range(3):
        for reach in (1, 3):
            ising.rzz(0.6, qubits, [*qubits[reach:], *qubits[:reach]])
        ising.rx(0.3, qubits)
    yield "Ising model", ising

    heisenberg = QuantumCircuit(width)
    for first in [*qubits[::2], *qubits[1::2]] * 4:
        for gate in (heisenberg.rxx, heisenberg.ryy, heisenberg.rzz):
            gate(0.15, first, (first + 1) % width)
    yield "Heisenberg ring", prepared(heisenberg, ones=qubits[: width // 2])


def noisy_counts(compiled: QuantumCircuit, device: Device) -> dict[str, int]:
    """On the qubits in use alone, since loading a whole device's noise takes far longer than simulating."""
    used = sorted({compiled.find_bit(qubit).index for step in compiled.data for qubit in step.qubits})
    target, narrow = region_of(device, tuple(used)).target, QuantumCircuit(len(used), compiled.num_clbits)
    for step in compiled.data:
        wires = [used.index(compiled.find_bit(qubit).index) for qubit in step.qubits]
        narrow.append(step.operation, wires, [compiled.find_bit(bit).index for bit in step.clbits])
    # Aer lets a qubit decay only in a gate or a delay.
    timed = PassManager([ALAPScheduleAnalysis(target=target), PadDelay(target=target)]).run(narrow)
    backend = SimpleNamespace(version=2, target=target, operation_names=list(target), dt=target.dt)
    simulator = AerSimulator(method="density_matrix", noise_model=NoiseModel.from_backend(backend))
    return (
        simulator.run(timed, shots=SHOTS, seed_simulator=SEED, max_parallel_threads=1).result().get_counts()
    )


class Bench:
    def __init__(self, backend: str, evaluations: int, path: Path) -> None:
        self._device = load_device(backend)
        self._settings = {"backend": backend, "evaluations": evaluations}
        self._path = path
        self._rows = list(map(json.loads, path.read_text().splitlines())) if path.exists() else []

    def row(self, name: str, circuit: QuantumCircuit, way: str) -> Row:
        key = {**self._settings, "circuit": name, "qubits": circuit.num_qubits, "way": way}
        if known := next((row for row in self._rows if row.items() >= key.items()), None):
            return known
        row = key | self._figures(circuit, self._compiled(circuit.measure_all(inplace=False), way))
        self._rows.append(row)
        with self._path.open("a") as file:
            print(json.dumps(row), file=file)
        return row

    def _compiled(self, circuit: QuantumCircuit, way: str) -> QuantumCircuit:
        # From |0...0> the tuner would remove most of these circuits, which would say nothing about noise.
        if way == WAYS[0]:
            options = {"optimization_level": 3, "seed_transpiler": SEED, "qubits_initially_zero": False}
            return transpile(circuit, target=self._device.target, **options)
        most = self._settings["evaluations"]
        return qutuner.tune(circuit, self._device, objective=way, max_evaluations=most, seed=SEED).circuit

    def _figures(self, circuit: QuantumCircuit, compiled: QuantumCircuit) -> Row:
        ideal = Statevector(circuit).probabilities_dict()
        closeness = hellinger_fidelity(noisy_counts(compiled, self._device), ideal)
        cost = cost_of(compiled, self._device.target)
        figures = {
            "log_fidelity": cost.log_fidelity,
            "closeness": closeness,
        }
        return {"two_qubit": cost.two_qubit} | {name: round(value, 4) for name, value in figures.items()}


def measured(bench: Bench, widths: Iterable[int]) -> Iterator[list[float]]:
    """The closeness of each circuit that is in range, for each way to compile it."""
    for width in widths:
        for name, circuit in circuits(width):
            if LEAST_CLOSENESS <= bench.row(name, circuit, WAYS[0])["closeness"] <= MOST_CLOSENESS:
                yield [bench.row(name, circuit, way)["closeness"] for way in WAYS]


def table_row(label: str, figures: list[list[float]]) -> str:
    """Means, then paired differences with their 95% intervals."""
    if len(figures) < 2:
        return f"| {label} | {len(figures)} | too few circuits are in range |"
    level3, gates, fidelity = np.transpose(figures)
    cells = [f"{each.mean():.3f}" for each in (level3, gates, fidelity)]
    for ahead, behind in ((gates, level3), (fidelity, level3), (fidelity, gates)):
        low, high = ttest_rel(ahead, behind).confidence_interval()
        cells.append(f"{(ahead - behind).mean():+.3f} ({low:+.3f} to {high:+.3f})")
    return f"| {label} | {len(figures)} | {' | '.join(cells)} | {(fidelity > gates).sum()} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "runs", nargs="*", default=RUNS, help="each qubit more takes 4 times as long to simulate"
    )
    parser.add_argument("--evaluations", type=int, default=24)
    parser.add_argument(
        "--rows", type=Path, default=Path(__file__).parent / "results" / "noisy_outcomes.jsonl"
    )
    args = parser.parse_args()

    gaps = "gates less level 3", "fidelity less level 3", "fidelity less gates", "fidelity ahead on"
    print(f"| Device | Circuits | {' | '.join((*WAYS, *gaps))} |\n{'|---' * 9}|")
    everything = []
    for run in args.runs:
        backend, _, widths = run.partition(":")
        figures = list(measured(Bench(backend, args.evaluations, args.rows), map(int, widths.split(","))))
        print(table_row(f"`{backend}`", figures), flush=True)
        everything += figures
    print(table_row("All", everything))


if __name__ == "__main__":
    main()
