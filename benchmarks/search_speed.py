"""How well the search uses its time, as ratios measured side by side in one run.

    python benchmarks/search_speed.py [FOLDER] [--backend NAME] [--budget SECONDS]

It takes the circuits in FOLDER, or generates five. Run it on a quiet machine with two or more cores.
It exits 1 if a figure misses its target.
"""

from __future__ import annotations

import argparse
import contextlib
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path

os.environ["RAYON_NUM_THREADS"] = "1"  # As in a worker, so that compiling from scratch gets one core too.

import psutil
import rustworkx
from qiskit import QuantumCircuit
from qiskit.quantum_info import random_clifford
from qiskit.synthesis import adder_ripple_c04, synth_qft_full

import qutuner
from qutuner.circuits.read import read_circuit
from qutuner.compilers import get_compiler
from qutuner.compilers.efforts import USUAL, Efforts
from qutuner.devices import load_device
from qutuner.models.bundle import load_bundle, shipped_bundle
from qutuner.passes.entry import Stage
from qutuner.problem import Problem
from qutuner.search.offline import Session
from qutuner.search.policies.moves import Moves
from qutuner.steps import Steps

CANDIDATES = 60
HEAVY = ("qiskit", "qiskit_ibm_runtime", "pytket", "torch", "torch_geometric", "faiss", "botorch")
# Their own run is the same on both sides and takes seconds, which would hide everything else.
SLOW_PASSES = {"HoareOptimizer", "TemplateOptimization"}
BELL = 'OPENQASM 2.0;\ninclude "qelib1.inc";\nqreg q[2];\nh q[0];\ncx q[0], q[1];\n'


def generated() -> list[QuantumCircuit]:
    qaoa = QuantumCircuit(20)
    qaoa.h(range(20))
    for a, b in rustworkx.undirected_gnm_random_graph(20, 40, seed=1).edge_list():
        qaoa.rzz(0.7, a, b)
    qaoa.rx(0.4, range(20))
    clifford = random_clifford(10, seed=1).to_circuit()
    return [synth_qft_full(8), synth_qft_full(16), adder_ripple_c04(8), qaoa, clifford]


def paper_candidates(problem: Problem) -> list[Steps]:
    """Perturbations of a recipe that drifts now and then, as the best one does in a search."""
    space = get_compiler("qiskit").space(problem, "paper")
    moves = Moves(space, random.Random(0), lambda name: 0.0)
    moves.avoided = SLOW_PASSES
    parent, candidates = space.baseline, {}
    while len(candidates) < CANDIDATES:
        candidates[steps := moves.change(Stage.AFTER, parent)] = None
        if len(candidates) % 10 == 0:
            parent = steps
    return list(candidates)


def from_scratch_s(problem: Problem, candidates: list[Steps]) -> float:
    compiler = get_compiler("qiskit")
    started = time.perf_counter()
    for steps in candidates:
        with contextlib.suppress(Exception):  # A failed candidate takes time on both sides.
            compiler.runner(problem).cost(steps)
    return time.perf_counter() - started


def pooled_s(problem: Problem, candidates: list[Steps], workers: int, with_baseline: bool) -> float:
    started = time.perf_counter()
    with Session(problem, "qiskit", "default", workers) as session:
        started = started if with_baseline else time.perf_counter()
        session.evaluate(candidates, cap_s=60)
        return time.perf_counter() - started


def reseeded(problem: Problem) -> list[Steps]:
    """The default preset's most common move."""
    space = get_compiler("qiskit").space(problem, "default")
    advice = load_bundle(shipped_bundle("qiskit", "gates", "default")).advise(problem, space)
    first = Efforts(get_compiler("qiskit").catalogue).planned(advice.recipes[0], *USUAL, 0)
    return [Steps(first.before, first.router, seed, first.after) for seed in range(CANDIDATES // 2)]


def family() -> list[psutil.Process]:
    return [psutil.Process(), *psutil.Process().children(recursive=True)]


def family_cpu_s() -> float:
    total = 0.0
    for process in family():
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])  # Its own, and that of the workers it has reaped.
    return total


@contextlib.contextmanager
def watching_memory() -> Iterator[list[int]]:
    """Samples of the summed resident sizes, which count shared pages once for each process."""
    samples: list[int] = []
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.25):
            with contextlib.suppress(psutil.NoSuchProcess):
                samples.append(sum(process.memory_info().rss for process in family()))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield samples
    finally:
        done.set()


def python_s(*arguments: str) -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - started


def heavy_imports_of_help() -> int:
    command = [sys.executable, "-X", "importtime", "-c", "from qutuner.cli import main; main()", "--help"]
    log = subprocess.run(command, check=True, capture_output=True, text=True).stderr
    return len({line.rpartition("|")[2].strip() for line in log.splitlines()} & set(HEAVY))


def cold_start_extra_s(backend: str) -> float:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "bell.qasm")).write_text(BELL)
        tune = ("-c", "from qutuner.cli import main; main()", "tune", str(path), "--backend", backend)
        runs = [
            (python_s(*tune, "--budget", "1"), python_s("-c", f"import {', '.join(HEAVY)}")) for _ in range(3)
        ]
    tuning_s, importing_s = map(min, zip(*runs, strict=True))
    return tuning_s - importing_s


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--backend", default="fake_washington")
    parser.add_argument("--budget", type=float, default=5.0)
    args = parser.parse_args()

    device = load_device(args.backend)
    given = sorted(args.folder.rglob("*.qasm")) if args.folder else generated()
    problems = [Problem(read_circuit(circuit).circuit, device, False, 42) for circuit in given]
    qutuner.tune(problems[0].circuit, device, budget_s=1, workers=2)
    from_scratch_s(problems[0], paper_candidates(problems[0])[:2])

    scratch_s = sum(from_scratch_s(p, paper_candidates(p)) for p in problems)
    shared_s = sum(pooled_s(p, paper_candidates(p), 1, with_baseline=True) for p in problems)
    one_s, two_s = (sum(pooled_s(p, reseeded(p), n, with_baseline=False) for p in problems) for n in (1, 2))

    with watching_memory() as samples:
        own_s, all_s, wall_s = time.process_time(), family_cpu_s(), time.perf_counter()
        for problem in problems:
            qutuner.tune(problem.circuit, device, budget_s=args.budget, workers=2)
        own_s, all_s = time.process_time() - own_s, family_cpu_s() - all_s
        wall_s = time.perf_counter() - wall_s

    rows = [
        ("paper-preset candidates a second, against compiling from scratch", scratch_s / shared_s, ">=", 5),
        ("candidates a second, two workers against one", one_s / two_s, ">=", 1.7),
        ("cores kept busy by a search with two workers", all_s / wall_s, ">=", 1.7),
        ("share of CPU time outside the workers (models, surrogate, dispatch)", own_s / all_s, "<=", 0.2),
        ("peak memory of the process tree, GB", max(samples) / 1e9, "<=", 3),
        ("heavy libraries imported by --help", heavy_imports_of_help(), "<=", 0),
        (
            "seconds that a cold `tune --budget 1` adds to its imports",
            cold_start_extra_s(args.backend),
            "<=",
            3,
        ),
    ]
    missed = 0
    for label, value, relation, target in rows:
        met = value >= target if relation == ">=" else value <= target
        missed += not met
        print(f"{label:70} {value:6.2f}  (target {relation} {target}){'' if met else '  MISSED'}")
    return int(missed > 0)


if __name__ == "__main__":
    raise SystemExit(main())
