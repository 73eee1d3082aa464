"""CPU time and peak memory of reading, costing and tuning 100,000 operations, as ratios to 10,000.

    python benchmarks/input_scaling.py [--tune]

A ratio near 10 is linear growth. Each figure comes from a fresh process.
"""

import argparse
import random
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from qutuner.circuits.cost import cost_of
from qutuner.circuits.read import parse_circuit
from qutuner.devices import load_device

SIZES = (10_000, 100_000)
WIDTH = 12


def program(version: int, operations: int) -> str:
    rng = random.Random(0)
    lines = [f"OPENQASM {version}.0;", f"qreg q[{WIDTH}];"]
    for _ in range(operations // 2):
        control, target = rng.sample(range(WIDTH), 2)
        lines += [f"rx({rng.uniform(-3, 3)}) q[{control}];", f"cz q[{control}], q[{target}];"]
    return "\n".join(lines)


def measure(task: str, operations: int) -> tuple[float, float]:
    """Seconds, and the growth of this process's peak memory in MiB."""
    version = 3 if task == "read OpenQASM 3" else 2
    text, device = program(version, operations), load_device("square_grid")
    small = parse_circuit(program(version, 10), "warm-up")
    clock = time.process_time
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
    peak, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, clock()
    work()
    return clock() - start, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tune", action="store_true", help="also tune, with one evaluation")
    tasks = ["read OpenQASM 2", "read OpenQASM 3", "cost"] + ["tune"] * parser.parse_args().tune
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for task in tasks:
            (small_s, small_mib), (large_s, large_mib) = pool.map(measure, [task] * 2, SIZES)
            print(
                f"{task:16} time x{large_s / small_s:4.1f} ({small_s:.3f} s to {large_s:.3f} s), "
                f"extra memory {small_mib:.0f} MiB to {large_mib:.0f} MiB"
            )


if __name__ == "__main__":
    main()
