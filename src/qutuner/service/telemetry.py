"""Prometheus metrics, and one JSON line on standard output for each call or event."""

from __future__ import annotations

import json
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import grpc
from prometheus_client import Counter, Gauge, Histogram

_BUCKETS_S = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300)

CALLS = Counter("qutuner_calls", "Finished calls.", ["method", "model", "version", "code"])
CALL_SECONDS = Histogram("qutuner_call_seconds", "Time to answer a call.", ["method"], buckets=_BUCKETS_S)
QUEUE_SECONDS = Histogram("qutuner_queue_seconds", "Time a call waited for a worker.", buckets=_BUCKETS_S)
QUEUED = Gauge("qutuner_queued_calls", "Calls waiting for a worker.")
WORKERS = Gauge("qutuner_workers", "Workers, by state.", ["state"])
WORKERS_LOST = Counter("qutuner_workers_lost", "Workers that died, or were killed for not stopping.")
TORCHSERVE_RESTARTS = Counter("qutuner_torchserve_restarts", "Times that TorchServe had to be started again.")


def log(event: str, **fields: Any) -> None:
    now = datetime.now(UTC).isoformat(timespec="milliseconds")
    with suppress(OSError):  # A closed pipe or a full disk is no reason to fail a call.
        print(json.dumps({"time": now, "event": event, **fields}), flush=True)


class CallRecord:
    """Collects what is known about a call, to be logged and counted once."""

    def __init__(self, method: str, peer: str) -> None:
        self.fields: dict[str, Any] = {"method": method, "peer": peer}
        self._start = time.monotonic()

    def finish(self, code: grpc.StatusCode, message: str = "") -> None:
        seconds = time.monotonic() - self._start
        # Only names that the server holds become labels, so callers cannot multiply the series.
        labels = (self.fields.get(key, "") for key in ("method", "model", "version"))
        CALLS.labels(*labels, code.name).inc()
        CALL_SECONDS.labels(self.fields["method"]).observe(seconds)
        if message:
            self.fields["message"] = message
        log("call", code=code.name, seconds=round(seconds, 4), **self.fields)
