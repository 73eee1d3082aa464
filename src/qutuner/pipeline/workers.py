"""Running many independent jobs, on local processes or on a Dask cluster, with progress."""

from __future__ import annotations

import multiprocessing
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from datetime import timedelta
from typing import Any

from qutuner.errors import InputError
from qutuner.pipeline.tables import Row

Job = Callable[[], Row]
_REPORT_EVERY_S = 10


def results_of(jobs: Sequence[Job], workers: dict[str, Any], title: str) -> Iterator[Row]:
    """Each job's result, as soon as it is there."""
    print(f"{title}: {len(jobs)} to do", flush=True)
    if not jobs:
        return
    results = _on_dask(jobs, workers["dask"]) if workers["dask"] else _locally(jobs, workers["local"])
    started = reported = time.monotonic()
    for done, result in enumerate(results, start=1):
        yield result
        now = time.monotonic()
        if now - reported > _REPORT_EVERY_S or done == len(jobs):
            left = timedelta(seconds=round((now - started) / done * (len(jobs) - done)))
            print(
                f"{title}: {done} of {len(jobs)} after {now - started:.0f} s, about {left} left", flush=True
            )
            reported = now


def _locally(jobs: Sequence[Job], count: int | None) -> Iterator[Row]:
    count = min(count or _cores(), len(jobs))
    if count == 1:
        yield from (job() for job in jobs)
        return
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _end_with_parent)
    try:
        yield from (future.result() for future in as_completed([pool.submit(job) for job in jobs]))
    except BaseException:
        for worker in multiprocessing.active_children():  # Nobody is left to save their results.
            worker.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _on_dask(jobs: Sequence[Job], address: str) -> Iterator[Row]:
    try:
        import distributed

        client = distributed.Client(address, set_as_default=False)
    except ImportError:
        raise InputError("A cluster needs Dask. Run: pip install 'qutuner[cluster]'") from None
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address} ({error}).") from error
    with client:
        futures = [client.submit(job, pure=False) for job in jobs]
        for future in distributed.as_completed(futures, loop=client.loop):
            yield future.result()
            future.release()  # Or the scheduler would compute it again when its worker is lost.


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _end_with_parent() -> None:
    """A pool's workers would otherwise wait for ever after `kill -9`."""

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
