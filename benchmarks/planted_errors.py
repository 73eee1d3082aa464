"""What share of one-gate errors the checker catches, by kind of circuit, width and method.

    python benchmarks/planted_errors.py [--mutants 40]

Each circuit is generated and compiled at level 3 for a line of qubits. A mutant drops one gate, adds
an X, reverses a CX or shifts an angle by 0.1.

Every mutant of an unmeasured circuit changes its action on some input. In a measured circuit from
|0...0> many are harmless, so there Qiskit's state vector says which ones count, which limits the width.
"""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from collections.abc import Iterator

import numpy as np
from qiskit import ClassicalRegister, QuantumCircuit, transpile
from qiskit.circuit.library import XGate, quantum_volume
from qiskit.circuit.random import random_clifford_circuit
from qiskit.quantum_info import Statevector
from qiskit.synthesis import adder_ripple_c04, synth_qft_full
from qiskit.transpiler import CouplingMap

from qutuner.circuits.placed import Placed
from qutuner.verify import TOLERANCE, check

UNMEASURED_WIDTHS = (6, 14, 40, 100)
MEASURED_WIDTHS = (6, 10)


def circuits(width: int) -> Iterator[QuantumCircuit]:
    yield random_clifford_circuit(width, 6 * width, gates=["h", "s", "cx"], seed=width)
    yield adder_ripple_c04(width // 2 - 1, kind="full")
    yield synth_qft_full(width, approximation_degree=max(0, width - 6), do_swaps=False)
    yield quantum_volume(width, 3, seed=width)
    layers = QuantumCircuit(width)
    layers.h(range(width))
    for angle in (0.4, 0.7):
        layers.rzz(angle, range(width - 1), range(1, width))
        layers.rx(1.3 - angle, range(width))
    yield layers


def level_3(source: QuantumCircuit) -> Placed:
    line = CouplingMap.from_line(source.num_qubits)
    options = {"optimization_level": 3, "seed_transpiler": 0, "qubits_initially_zero": False}
    return Placed.of(transpile(source, coupling_map=line, basis_gates=["rz", "sx", "x", "cx"], **options))


def mutant(placed: Placed, rng: np.random.Generator) -> Placed:
    circuit = placed.circuit.copy()
    # Dropping a rotation by almost nothing would stay within the tolerance.
    choices = [
        index
        for index, step in enumerate(circuit.data)
        if step.is_standard_gate() and all(abs(np.sin(angle / 2)) > 0.05 for angle in step.params)
    ]
    index = int(rng.choice(choices))
    step, change = circuit.data[index], rng.integers(3)
    if change == 0:
        del circuit.data[index]
    elif change == 1 and step.name == "cx":
        circuit.data[index] = step.replace(qubits=step.qubits[::-1])
    elif change == 1 and step.name == "rz":
        circuit.data[index] = step.replace(params=[step.params[0] + 0.1])
    else:
        circuit.data.insert(index, step.replace(operation=XGate(), qubits=step.qubits[:1]))
    return Placed(circuit, placed.starts, placed.ends)


def measured(placed: Placed) -> Placed:
    circuit = placed.circuit.copy()
    circuit.add_register(ClassicalRegister(len(placed.ends), "c"))
    circuit.measure(placed.ends, range(len(placed.ends)))
    return Placed(circuit, placed.starts, placed.ends)


def changes_outcomes(first: Placed, second: Placed) -> bool:
    p, q = (Statevector(placed.circuit).probabilities(list(placed.ends)) for placed in (first, second))
    return bool(1 - np.sqrt(p * q).sum() ** 2 > TOLERANCE)


def tally(width: int, from_zero: bool, mutants: int) -> tuple[Counter[str], Counter[str]]:
    rng = np.random.default_rng(width)
    counts, methods = Counter[str](), Counter[str]()
    freedoms = {"from_zero": from_zero, "measured_bits_only": from_zero}
    for source in circuits(width):
        right = level_3(source)
        finish = measured if from_zero else lambda placed: placed
        reference = finish(Placed.of(source)).circuit
        counts["originals passed"] += check(reference, finish(right), **freedoms).same is True
        for _ in range(mutants):
            wrong = mutant(right, rng)
            answer = check(reference, finish(wrong), **freedoms)
            if from_zero and not changes_outcomes(right, wrong):
                counts["harmless"] += 1
                counts["false alarms"] += answer.same is False
                continue
            counts["errors"] += 1
            counts[{False: "refuted", None: "undecided", True: "passed"}[answer.same]] += 1
            methods[answer.method] += answer.same is False
    return counts, +methods


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--mutants", type=int, default=40, help="for each of five circuits at each width")
    mutants = parser.parse_args().mutants

    columns = ("originals passed", "errors", "refuted", "undecided", "passed", "harmless", "false alarms")
    print("| Circuits | Qubits |", " | ".join(columns), "| Refuted by |")
    print("|---" * (len(columns) + 3) + "|")
    faults = 0
    for from_zero, widths in ((False, UNMEASURED_WIDTHS), (True, MEASURED_WIDTHS)):
        for width in widths:
            counts, methods = tally(width, from_zero, mutants)
            kind = "measured bits only, from zero" if from_zero else "unmeasured, any input"
            by_method = ", ".join(f"{name} {count}" for name, count in methods.most_common())
            cells = (kind, width, *(counts[column] for column in columns), by_method)
            print("|", " | ".join(map(str, cells)), "|", flush=True)
            faults += counts["passed"] + counts["false alarms"]
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
