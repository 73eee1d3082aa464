"""What share of one-gate errors the checker catches, by kind of certificate, width and method.

    python benchmarks/planted_errors.py [--mutants 10]

Each circuit is generated, and compiled for a grid of qubits by two of QuTuner's recipes or for a line
by Qiskit's level 3. A mutant drops one gate, adds an X, reverses a CX or shifts an angle by 0.1.

A true certificate is that of the right result, and comes with a mutant of that result. A forged one
starts as the true one and, from a random link on, is that of a mutant of the source, whose result it
comes with. So every link but one holds. Half of the false links also claim another kind of change.

Every mutant of an unmeasured circuit changes its action on some input. In a measured circuit from
|0...0> many are harmless, so there Qiskit's state vector says which ones count, which limits the width.
"""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product
from math import isqrt

import numpy as np
from qiskit import ClassicalRegister, QuantumCircuit, transpile
from qiskit.circuit.library import XGate, quantum_volume
from qiskit.circuit.random import random_clifford_circuit
from qiskit.quantum_info import Statevector
from qiskit.synthesis import adder_ripple_c04, synth_qft_full
from qiskit.transpiler import CouplingMap, Target

from qutuner.circuits.certificate import Certificate, Change, Snapshot
from qutuner.circuits.placed import Placed
from qutuner.compilers import get_compiler
from qutuner.devices import Device, load_device
from qutuner.problem import Problem
from qutuner.steps import Steps
from qutuner.verify import TOLERANCE, Check, check

BASIS = ["rz", "sx", "x", "cx"]
RECIPES = [
    Steps(("PairToffolis", "MirrorPairs"), router, 0, ("Windows(effort=10)", "AnnealOneQubitGates(effort=5)"))
    for router in ("Beam(effort=10)", "Synthesis(effort=10)")
]


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)
    methods: Counter[str] = field(default_factory=Counter)

    def add_original(self, answer: Check) -> None:
        self.counts["originals"] += 1
        self.counts["originals passed"] += answer.same is True
        self.counts["false alarms"] += answer.same is False

    def add_error(self, answer: Check) -> None:
        self.counts["errors"] += 1
        self.counts[{False: "refuted", None: "undecided", True: "passed"}[answer.same]] += 1
        self.methods[answer.method] += answer.same is False


def circuits(width: int) -> Iterator[QuantumCircuit]:
    yield random_clifford_circuit(width, 6 * width, gates=["h", "s", "cx"], seed=width)
    yield synth_qft_full(width, approximation_degree=max(0, width - 6), do_swaps=False)
    for nested in (adder_ripple_c04(width // 2 - 1, kind="full"), quantum_volume(width, 3, seed=width)):
        yield transpile(nested, basis_gates=["u", "cx", "ccx"], optimization_level=0)
    layers = QuantumCircuit(width)
    layers.h(range(width))
    for angle in (0.4, 0.7):
        layers.rzz(angle, range(width - 1), range(1, width))
        layers.rx(1.3 - angle, range(width))
    yield layers


def level_3(source: QuantumCircuit) -> Placed:
    line = CouplingMap.from_line(source.num_qubits)
    options = {"optimization_level": 3, "seed_transpiler": 0, "qubits_initially_zero": False}
    return Placed.of(transpile(source, coupling_map=line, basis_gates=BASIS, **options))


@cache
def grid_for(width: int) -> Device:
    """With some qubits to spare."""
    side = isqrt(width) + 1
    return load_device(Target.from_configuration(BASIS, coupling_map=CouplingMap.from_grid(side, side)))


def by_recipe(source: QuantumCircuit, steps: Steps) -> tuple[Placed, Certificate] | None:
    """None if the router gives up, as synthesis does where swaps would be cheaper."""
    runner = get_compiler("qiskit").runner(Problem(source, grid_for(source.num_qubits), False, 0))
    try:
        return Placed.of(runner.compile(steps)), runner.trace(steps)
    except ValueError:
        return None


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
    elif change == 1 and step.params:
        circuit.data[index] = step.replace(params=[step.params[0] + 0.1, *step.params[1:]])
    else:
        circuit.data.insert(index, step.replace(operation=XGate(), qubits=step.qubits[:1], params=[]))
    return Placed(circuit, placed.starts, placed.ends)


def spliced(true: Certificate, other: Certificate, rng: np.random.Generator) -> Certificate:
    """The false link is well formed, so only its replay can show what is wrong with it."""
    cut = int(rng.integers(1, min(len(true), len(other))))
    before, joint = true[cut - 1](), other[cut]()
    if isinstance(joint, Snapshot) and isinstance(before, Snapshot):
        joint = replace(joint, windows_before=np.resize(joint.windows_before, len(before.codes)))
        if rng.integers(2):
            joint = replace(joint, change=Change(int(rng.integers(1, len(Change)))))
    return [*true[:cut], lambda: joint, *other[cut + 1 :]]


def with_certificates(width: int, mutants: int, forged: bool) -> Tally:
    rng, tally = np.random.default_rng(width), Tally()

    def checked(source: QuantumCircuit, result: Placed, certificate: Certificate) -> Check:
        return check(source, result, from_zero=False, trace=lambda: certificate)

    for source, steps in product(circuits(width), RECIPES):
        if (compiled := by_recipe(source, steps)) is None:
            continue
        right, true = compiled
        tally.add_original(checked(source, right, true))
        for _ in range(mutants):
            if not forged:
                tally.add_error(checked(source, mutant(right, rng), true))
            elif other := by_recipe(mutant(Placed.of(source), rng).circuit, steps):
                tally.add_error(checked(source, other[0], spliced(true, other[1], rng)))
    return tally


def measured(placed: Placed) -> Placed:
    circuit = placed.circuit.copy()
    circuit.add_register(ClassicalRegister(len(placed.ends), "c"))
    circuit.measure(placed.ends, range(len(placed.ends)))
    return Placed(circuit, placed.starts, placed.ends)


def changes_outcomes(first: Placed, second: Placed) -> bool:
    p, q = (Statevector(placed.circuit).probabilities(list(placed.ends)) for placed in (first, second))
    return bool(1 - np.sqrt(p * q).sum() ** 2 > TOLERANCE)


def without_certificates(width: int, mutants: int, from_zero: bool) -> Tally:
    rng, tally = np.random.default_rng(width), Tally()
    freedoms = {"from_zero": from_zero, "measured_bits_only": from_zero}
    finish = measured if from_zero else lambda placed: placed
    for source in circuits(width):
        right = level_3(source)
        reference = finish(Placed.of(source)).circuit
        tally.add_original(check(reference, finish(right), **freedoms))
        for _ in range(mutants):
            wrong = mutant(right, rng)
            answer = check(reference, finish(wrong), **freedoms)
            if from_zero and not changes_outcomes(right, wrong):
                tally.counts["harmless"] += 1
                tally.counts["false alarms"] += answer.same is False
            else:
                tally.add_error(answer)
    return tally


ROWS: list[tuple[str, Callable[[int, int, bool], Tally], bool, tuple[int, ...]]] = [
    ("true certificate", with_certificates, False, (40, 100)),
    ("forged certificate", with_certificates, True, (40, 100)),
    ("level 3, no certificate", without_certificates, False, (14, 100)),
    ("the same, measured bits only, from zero", without_certificates, True, (10,)),
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--mutants", type=int, default=10, help="for each circuit and recipe in each row")
    mutants = parser.parse_args().mutants

    columns = ("originals", "originals passed", "errors", "refuted", "undecided", "passed")
    columns += ("harmless", "false alarms")
    print("| Results | Qubits |", " | ".join(columns), "| Refuted by |")
    print("|---" * (len(columns) + 3) + "|")
    faults = 0
    for kind, run, variant, widths in ROWS:
        for width in widths:
            tally = run(width, mutants, variant)
            by_method = ", ".join(f"{name} {count}" for name, count in (+tally.methods).most_common())
            cells = (kind, width, *(tally.counts[column] for column in columns), by_method)
            print("|", " | ".join(map(str, cells)), "|", flush=True)
            faults += tally.counts["passed"] + tally.counts["false alarms"]
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
