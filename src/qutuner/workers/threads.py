"""A worker uses one thread, except for the baseline, which should take no longer than the user's own call."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

_MOST_THREADS = 16  # Level 3 runs 20 routing trials, and every worker keeps this many threads asleep.
_SERIAL = "QISKIT_IN_PARALLEL"  # Qiskit's native passes read it each time they run.


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def baseline_threads() -> int:
    return min(usable_cores(), _MOST_THREADS)


def worker_environment() -> dict[str, str]:
    return {
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        "MKL_NUM_THREADS": "1",
        "RAYON_NUM_THREADS": str(baseline_threads()),
        "QISKIT_PARALLEL": "FALSE",
        "QISKIT_FORCE_THREADS": "FALSE",
        _SERIAL: "TRUE",
    }


@contextlib.contextmanager
def all_threads() -> Iterator[None]:
    """In a worker, let Qiskit's passes use `baseline_threads()`. Their results do not depend on it."""
    os.environ[_SERIAL] = "FALSE"
    try:
        yield
    finally:
        os.environ[_SERIAL] = "TRUE"
