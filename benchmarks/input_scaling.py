"""Time and peak memory of reading, costing and tuning 100,000 operations, as ratios to 10,000.

    python benchmarks/input_scaling.py [--tune]

A ratio near 10 is linear growth. Each figure comes from a fresh process, and memory is that of its whole
process tree. It exits 1 if time or memory grows more than 20 times.
"""

import argparse
import contextlib
import random
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import psutil

from qutuner.circuits.cost import cost_of
from qutuner.circuits.read import parse_circuit
from qutuner.devices import load_device

SIZES = (10_000, 100_000)
WIDTH = 12
MAX_GROWTH = 20
# Figures below these are mostly noise, so growth is judged from them.
FLOOR_S, FLOOR_MIB = 0.01, 16


def program(version: int, operations: int) -> str:
    rng = random.Random(0)
    lines = [f"OPENQASM {version}.0;", f"qreg q[{WIDTH}];"]
    for _ in range(operations // 2):
        control, target = rng.sample(range(WIDTH), 2)
        lines += [f"rx({rng.uniform(-3, 3)}) q[{control}];", f"cz q[{control}], q[{target}];"]
    return "\n".join(lines)


def tree_mib() -> float:
    """The summed resident sizes, which count shared pages once for each process."""
    total = 0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total / 2**20


@contextlib.contextmanager
def watching_memory() -> Iterator[list[float]]:
    samples = [tree_mib()]
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.05):
            samples.append(tree_mib())

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield samples
    finally:
        done.set()
    samples.append(tree_mib())


def measure(task: str, operations: int) -> tuple[float, float]:
    """Seconds, and how far the memory of the process tree rises, in MiB."""
    version = 3 if task == "read OpenQASM 3" else 2
    text, device = program(version, operations), load_device("square_grid")
    small = parse_circuit(program(version, 10), "warm-up")
    clock = time.thread_time  # Leaves out the thread that samples memory.
    if task.startswith("read"):
        work = lambda: parse_circuit(text, "benchmark")  # noqa: E731
    elif task == "cost":
        circuit = parse_circuit(text, "benchmark").circuit
        work = lambda: cost_of(circuit, device.target)  # noqa: E731
    else:
        from qutuner import tune

        tune(small, device, max_evaluations=1)
        clock = time.perf_counter  # The workers do the work, so this row is wall time.
        work = lambda: tune(parse_circuit(text, "benchmark"), device, max_evaluations=1)  # noqa: E731
    with watching_memory() as samples:
        start = clock()
        _result = work()  # Held, so that the last sample counts it.
        seconds = clock() - start
    return seconds, max(samples) - samples[0]


def is_linear(small: tuple[float, float], large: tuple[float, float]) -> bool:
    figures = zip(small, large, (FLOOR_S, FLOOR_MIB), strict=True)
    return all(after <= MAX_GROWTH * max(before, floor) for before, after, floor in figures)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tune", action="store_true", help="also tune, with one evaluation")
    tasks = ["read OpenQASM 2", "read OpenQASM 3", "cost"] + ["tune"] * parser.parse_args().tune
    missed = 0
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for task in tasks:
            (small_s, small_mib), (large_s, large_mib) = pool.map(measure, [task] * 2, SIZES)
            met = is_linear((small_s, small_mib), (large_s, large_mib))
            missed += not met
            print(
                f"{task:16} time x{large_s / small_s:4.1f} ({small_s:.3f} s to {large_s:.3f} s), "
                f"extra memory {small_mib:.0f} MiB to {large_mib:.0f} MiB{'' if met else '  MISSED'}"
            )
    return int(missed > 0)


if __name__ == "__main__":
    raise SystemExit(main())
