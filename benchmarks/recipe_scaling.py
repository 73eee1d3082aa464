"""Our quickest recipe beside level 3, at 1,000, 10,000 and 100,000 operations.

    python benchmarks/recipe_scaling.py

Each figure comes from a fresh process, and both compilers get one thread. Memory is how far the process
grows. It exits 1 unless the recipe takes at most half of level 3's time and scores above 0, its conversions
are under a tenth of its time, and ten times the size costs at most 12 times the time and the memory.
"""

import os
import random
import resource
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from multiprocessing import get_context
from typing import NamedTuple

import psutil
from qiskit import QuantumCircuit
from qiskit.transpiler import generate_preset_pass_manager

from qutuner.circuits.cost import Cost, cost_of
from qutuner.compilers import get_compiler, states
from qutuner.devices import load_device
from qutuner.objectives import OBJECTIVES
from qutuner.problem import Problem

SIZES = (1_000, 10_000, 100_000)
DEVICE, WIDTH, SEED = "fake_fez", 50, 42
MOST_TIME, MOST_CONVERTING, MOST_GROWTH = 0.5, 0.1, 12
REPEATS = {1_000: 5, 10_000: 3, 100_000: 1}  # The fastest counts.


def reversible(rng: random.Random, circuit: QuantumCircuit) -> None:
    """Toffolis, CX and T gates among qubits of nearby numbers, as in arithmetic."""
    first = rng.randrange(WIDTH - 7)
    a, b, c = rng.sample(range(first, first + 8), 3)
    rng.choice(
        [lambda: circuit.ccx(a, b, c), lambda: circuit.cx(a, b), lambda: circuit.t(a), lambda: circuit.h(a)]
    )()


def scattered(rng: random.Random, circuit: QuantumCircuit) -> None:
    """Rotations about ZZ between any two qubits, and about X, with no structure to find."""
    a, b = rng.sample(range(WIDTH), 2)
    angle = rng.uniform(0.1, 3)
    circuit.rzz(angle, a, b) if rng.random() < 0.5 else circuit.rx(angle, a)


FAMILIES = {"reversible": reversible, "scattered": scattered}


class Run(NamedTuple):
    seconds: float
    converting_s: float
    mib: float
    cost: Cost


def circuit_of(family: str, size: int) -> QuantumCircuit:
    rng, circuit = random.Random(SEED), QuantumCircuit(WIDTH)
    while len(circuit.data) < size:
        FAMILIES[family](rng, circuit)
    return circuit


def timing_conversions() -> Counter[str]:
    """Wraps the two functions through which a circuit enters and leaves the native form."""
    spent: Counter[str] = Counter()

    def timed(name, function):
        def wrapper(*arguments, **options):
            started = time.perf_counter()
            result = function(*arguments, **options)
            spent[name] += time.perf_counter() - started
            return result

        return wrapper

    for name in ("read", "write"):
        setattr(states, name, timed(name, getattr(states, name)))
    return spent


def measure(family: str, size: int, is_ours: bool) -> Run:
    device, compiler, spent = load_device(DEVICE), get_compiler("qiskit"), timing_conversions()
    level3 = generate_preset_pass_manager(
        3, target=device.target, seed_transpiler=SEED, qubits_initially_zero=False
    )

    def compiled(circuit: QuantumCircuit) -> QuantumCircuit:
        if not is_ours:
            return level3.run(circuit)
        problem = Problem(circuit, device, False, SEED)
        return compiler.runner(problem).compile(compiler.space(problem, "default").quickest)

    compiled(circuit_of(family, 20))  # Tables are built on first use.
    circuit, runs = circuit_of(family, size), []
    before = psutil.Process().memory_info().rss / 2**20
    for _ in range(REPEATS[size]):
        spent.clear()
        started = time.perf_counter()
        result = compiled(circuit)
        seconds = time.perf_counter() - started
        grown = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10 - before
        runs.append(
            Run(seconds, spent.total(), runs[0].mib if runs else grown, cost_of(result, device.target))
        )
    return min(runs, key=lambda run: run.seconds)


def main() -> int:
    os.environ["RAYON_NUM_THREADS"] = "1"
    passed = True
    print("| Circuit | Operations | Time / level 3's | Score | Converting | Time grows | Memory grows |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for family in FAMILIES:
            runs = [
                [pool.submit(measure, family, size, ours).result() for ours in (True, False)]
                for size in SIZES
            ]
            growths = [(1.0, 1.0)] + [
                (b.seconds / a.seconds, b.mib / a.mib) for (a, _), (b, _) in pairwise(runs)
            ]
            for size, (ours, theirs), growth in zip(SIZES, runs, growths, strict=True):
                share, converting = ours.seconds / theirs.seconds, ours.converting_s / ours.seconds
                score = OBJECTIVES["gates"].score(ours.cost, theirs.cost)
                passed &= (
                    share <= MOST_TIME
                    and score > 0
                    and converting < MOST_CONVERTING
                    and max(growth) <= MOST_GROWTH
                )
                grown = " | ".join("" if size == SIZES[0] else f"{times:.1f}" for times in growth)
                print(
                    f"| {family} | {size:,} | {share:.2f} | {score:.2f} | {converting:.1%} | {grown} |",
                    flush=True,
                )
    return int(not passed)


if __name__ == "__main__":
    raise SystemExit(main())
