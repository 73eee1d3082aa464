"""What serving adds to a call, and how the service bears load, a roll-out, a rollback and a killed worker.

    python benchmarks/service_load.py [--calls 200] [--clients 8] [--pairs 40]

Every reply is compared with the same call made in this process. Prints JSON; exits with 1 if a check fails.
"""

import argparse
import itertools
import json
import random
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import psutil
from qiskit import QuantumCircuit

import qutuner
from qutuner.models.bundle import SHIPPED
from qutuner.service.archive import archive_bundle
from qutuner.service.client import Client, ServiceError

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from serving import Server, copy_bundle, wait_for

MODEL = "qiskit-gates-default"
DEVICE = "fake_guadalupe"
SHORT, LONG = 6, 24  # Evaluations. Short calls show the overhead; long ones last through a roll-out.
CASES = 8
HUNG_S = 90
MAX_OVERHEAD_MS = 50


@dataclass(frozen=True)
class Case:
    circuit: QuantumCircuit
    seed: int
    evaluations: int

    def locally(self) -> QuantumCircuit:
        return qutuner.tune(
            self.circuit, DEVICE, max_evaluations=self.evaluations, seed=self.seed, workers=1
        ).circuit

    def remotely(self, client: Client) -> tuple[QuantumCircuit, str]:
        result = client.tune(
            self.circuit, DEVICE, max_evaluations=self.evaluations, seed=self.seed, timeout_s=HUNG_S
        )
        return result.circuit, result.reply.model_version


@dataclass(frozen=True)
class Outcome:
    code: str
    seconds: float
    version: str = ""


def make_case(seed: int, evaluations: int) -> Case:
    choices, circuit = random.Random(seed), QuantumCircuit(4 + seed % 3)
    for _ in range(10):
        a, b = choices.sample(range(circuit.num_qubits), 2)
        circuit.h(a)
        circuit.cx(a, b)
        circuit.rz(choices.uniform(0, 3), b)
    circuit.measure_all()
    return Case(circuit, seed, evaluations)


def same(one: QuantumCircuit, other: QuantumCircuit) -> bool:
    return one == other and one.layout.final_index_layout() == other.layout.final_index_layout()


def timed(action: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return action(*arguments), time.perf_counter() - start


def measure_overhead(client: Client, cases: list[Case], pairs: int) -> dict[str, Any]:
    """The served time runs from a QuantumCircuit to a QuantumCircuit, as the local one does."""
    for case in cases:
        case.remotely(client)
    local_s, served_s, different = [], [], 0
    for number in range(pairs):
        case = cases[number % len(cases)]
        local, seconds = timed(case.locally)
        local_s.append(seconds)
        (served, _), seconds = timed(case.remotely, client)
        served_s.append(seconds)
        different += not same(local, served)
    local_ms, served_ms = (round(1000 * statistics.median(times), 1) for times in (local_s, served_s))
    return {
        "pairs": pairs,
        "in_process_median_ms": local_ms,
        "served_median_ms": served_ms,
        "added_ms": round(served_ms - local_ms, 1),
        "different_circuits": different,
    }


def memory(server: Server) -> dict[str, int]:
    """Proportional set size, which counts the pages that forked workers share only once."""
    total = 0
    for process in server.family():
        with suppress(psutil.NoSuchProcess):
            usage = process.memory_full_info()
            total += getattr(usage, "pss", usage.rss)
    return {
        "total_mib": total >> 20,
        "gateway_rss_mib": psutil.Process(server.process.pid).memory_info().rss >> 20,
        "torchserve_rss_mib": server.java().memory_info().rss >> 20,
        "workers": len(server.workers()),
    }


class Load:
    """Clients call without pause, and go on past `calls` if the operator has not finished by then."""

    def __init__(self, server: Server, cases: list[Case], calls: int) -> None:
        self.outcomes: list[Outcome] = []
        self.killed_pid = 0
        self._server, self._cases, self._calls = server, cases, calls
        self._expected = [case.locally() for case in cases]
        self._operating = True

    def warm_up(self, clients: int) -> None:
        """Keep the server busy until it has started all the workers that it is going to."""
        with self._server.client() as client, ThreadPoolExecutor(clients) as threads:
            list(threads.map(lambda case: case.remotely(client), self._cases))
        self.settle()

    def settle(self) -> None:
        wait_for(lambda: not self._server.metric("qutuner_workers", state="starting"), HUNG_S)

    def run(self, clients: int, archive: Path) -> None:
        numbers = itertools.count()
        with ThreadPoolExecutor(clients) as threads:
            callers = [threads.submit(self._keep_calling, numbers) for _ in range(clients)]
            try:
                self._operate(archive)
            finally:
                self._operating = False
            for caller in callers:
                caller.result()

    def _operate(self, archive: Path) -> None:
        with self._server.client() as operator:
            self._wait_until(0.05)
            self.killed_pid = self._server.events("call")[-1]["worker_pid"]
            psutil.Process(self.killed_pid).kill()
            self._wait_until(0.15)
            self.settle()
            operator.rollout(archive, timeout_s=HUNG_S)
            wait_for(lambda: any(outcome.version == "next" for outcome in self.outcomes), HUNG_S)
            self.settle()
            operator.rollback(MODEL, timeout_s=HUNG_S)

    def _wait_until(self, share: float) -> None:
        wait_for(lambda: len(self.outcomes) >= share * self._calls, HUNG_S)

    def _keep_calling(self, numbers: Iterator[int]) -> None:
        with self._server.client() as client:
            for number in numbers:
                if number >= self._calls and not self._operating:
                    return
                self.outcomes.append(self._call(client, number % len(self._cases)))

    def _call(self, client: Client, index: int) -> Outcome:
        start = time.perf_counter()
        try:
            circuit, version = self._cases[index].remotely(client)
        except ServiceError as error:
            return Outcome(error.code.name, time.perf_counter() - start)
        seconds = time.perf_counter() - start
        return Outcome("OK" if same(circuit, self._expected[index]) else "WRONG", seconds, version)


def calls_open_at(event: dict[str, Any], server: Server) -> int:
    moment = datetime.fromisoformat(event["time"])
    return sum(
        0 < (datetime.fromisoformat(line["time"]) - moment).total_seconds() < line["seconds"]
        for line in server.events("call")
        if line["method"] == "Tune"
    )


def summarise(load: Load, server: Server) -> dict[str, Any]:
    codes = [outcome.code for outcome in load.outcomes]
    seconds = [outcome.seconds for outcome in load.outcomes if outcome.code == "OK"]
    percentiles = statistics.quantiles(seconds, n=100, method="inclusive")
    failed = [line for line in server.events("call") if line["code"] != "OK"]
    killed = min(1, sum(line.get("worker_pid") == load.killed_pid for line in failed))
    versions = [outcome.version for outcome in load.outcomes if outcome.version]
    return {
        "calls": len(codes),
        "calls_by_version": {version: versions.count(version) for version in set(versions)},
        "calls_open_at_each_switch": [calls_open_at(switch, server) for switch in server.events("switched")],
        "wrong_answers": codes.count("WRONG"),
        "hung_calls": codes.count("DEADLINE_EXCEEDED"),
        "failed_by_the_kill": killed,
        "other_failures": sum(code not in ("OK", "WRONG", "DEADLINE_EXCEEDED") for code in codes) - killed,
        "p50_ms": round(1000 * percentiles[49]),
        "p99_ms": round(1000 * percentiles[98]),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--calls", type=int, default=200)
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--pairs", type=int, default=40, help="calls timed both in process and served")
    parser.add_argument("--cores", type=int, default=2, help="the server's")
    options = parser.parse_args()
    short, long = ([make_case(seed, size) for seed in range(CASES)] for size in (SHORT, LONG))

    with TemporaryDirectory() as name:
        folder = Path(name)
        # The same weights under a new version, so that every call has one right answer throughout.
        archive = archive_bundle(copy_bundle(SHIPPED / MODEL, folder / "next", "next"), folder)
        with Server(folder / "state", f"--cores={options.cores}") as server, server.client() as client:
            load = Load(server, long, options.calls)
            overhead = measure_overhead(client, short, options.pairs)
            load.warm_up(options.clients)
            at_start = memory(server)
            _, seconds = timed(load.run, options.clients, archive)
            load.settle()
            at_end = memory(server)
        with suppress(AssertionError):
            wait_for(lambda: not server.family(), timeout_s=2)
        report = summarise(load, server) | {
            "seconds": round(seconds, 1),
            "processes_left": len(server.family()),
        }

    report |= {"clients": options.clients, "memory_at_start": at_start, "memory_at_end": at_end}
    print(json.dumps({"overhead": overhead, "load": report}, indent=2))
    faults = ("wrong_answers", "hung_calls", "other_failures", "processes_left")
    failed = [fault for fault in faults if report[fault]]
    failed += ["different_circuits"] * bool(overhead["different_circuits"])
    failed += ["added_ms"] * (overhead["added_ms"] > MAX_OVERHEAD_MS)
    failed += ["calls_by_version"] * (len(report["calls_by_version"]) != 2)
    failed += ["calls_open_at_each_switch"] * (not all(report["calls_open_at_each_switch"]))
    print(f"Failed: {', '.join(failed)}" if failed else "All checks passed.", file=sys.stderr)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
