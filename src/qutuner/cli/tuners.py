"""Where `qutuner tune` has its work done: in this process or on a server."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from qutuner.cli.jobs import ServerFailure


class Tuner(NamedTuple):
    """`qutuner.tune` and `tune_batch`, with the device filled in. A result has `.circuit` and `.report()`."""

    one: Callable[..., Any]
    batch: Callable[..., list[Any]]


@contextmanager
def local(backend: str | None, bundle: Path | None, workers: int | None) -> Iterator[Tuner]:
    from qutuner.workers.pool import shared_pool

    shared_pool()  # First, so that the workers import Qiskit while this process does.
    from qutuner.batch.tuning import tune_batch
    from qutuner.devices import load_device
    from qutuner.tuner import tune

    given: dict[str, Any] = {"backend": load_device(backend), "bundle": bundle, "workers": workers}
    yield Tuner(partial(tune, **given), partial(tune_batch, **given, progress=False))


@contextmanager
def remote(backend: str | None, server: str) -> Iterator[Tuner]:
    from qutuner.service import require_extra

    require_extra()
    from qutuner.service.client import Client, ServiceError

    def call(method: Callable[..., Any], sources: Any, **settings: Any) -> Any:
        try:  # Circuits are read here, where their includes are.
            return method(sources, backend, **settings)
        except ServiceError as error:
            raise ServerFailure(error) from None

    with Client(server) as client:
        yield Tuner(partial(call, client.tune), partial(call, client.tune_batch))
