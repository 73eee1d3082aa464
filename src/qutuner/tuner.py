"""circuit -> features -> pruning model -> retrieval -> ranker -> evaluate -> refine -> verify -> result"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from qutuner.circuits.tolerance import TOLERANCE
from qutuner.compilers import get_compiler
from qutuner.compilers.interface import PRESETS
from qutuner.devices import load_device
from qutuner.errors import warn
from qutuner.recipe import source_of
from qutuner.result import Progress, Result, result_of, ticker
from qutuner.search.budget import Limits
from qutuner.search.options import one_of, problem_of, worker_count
from qutuner.search.startup import find_bundle, start_up
from qutuner.workers.pool import shared_pool


def tune(
    circuit: Any,
    backend: Any = None,
    *,
    compiler: str = "qiskit",
    objective: str = "gates",
    preset: str = "default",
    budget_s: float | None = None,
    max_evaluations: int | None = None,
    seed: int = 42,
    qubits_initially_zero: bool | None = None,
    measured_bits_only: bool = False,
    tolerance: float = TOLERANCE,
    qubits: Iterable[int] | None = None,
    initial_layout: Any = None,
    bundle: str | Path | None = None,
    workers: int | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> Result:
    """Compile `circuit` for `backend`, never worse than Qiskit's level 3 or TKET's level 2, and check it.

    `budget_s` bounds the call, apart from a first call's start-up. Only a first valid circuit is waited for.
    `max_evaluations` alone gives a repeatable search. With neither, the default preset takes up to 10 s.
    The result does the same to every input state and every qubit, unless `qubits_initially_zero`,
    `measured_bits_only` or a larger `tolerance` of infidelity asks for less. It touches only the device's
    `qubits`, if those are given. With no backend it is in `cx` and `u`, and each qubit stays in its place.
    Bad input raises `InputError`.
    """
    limits = Limits.of(one_of("preset", preset, PRESETS), budget_s, max_evaluations)
    workers = worker_count(workers)
    tick = ticker(on_progress, limits.budget_s)
    folder = find_bundle(bundle, compiler, objective, preset)

    pool = shared_pool()
    device = load_device(backend)
    started = limits.started if pool.is_warm else time.monotonic()  # A first device loads libraries.
    source = source_of(circuit)
    problem = problem_of(
        source,
        device,
        objective,
        seed,
        qubits_initially_zero,
        initial_layout,
        measured_bits_only,
        tolerance=tolerance,
        qubits=qubits,
    )
    reading_s = time.monotonic() - started

    engine, models = get_compiler(compiler), start_up(pool, workers, folder, len(problem.circuit.data))
    from qutuner.search.loop import search  # Only now, so that bad input is refused without loading torch.
    from qutuner.search.policies.presets import POLICIES

    limits = replace(limits, started=time.monotonic() - reading_s)
    space = engine.space(problem, preset)
    suggest = partial(models.advise, problem, space, limits.budget_s)
    outcome = search(pool, workers, engine, problem, space, POLICIES[preset], limits, suggest, tick)
    result = result_of(outcome, source, problem, engine, preset, models.manifest, limits.started)
    warn(result.warnings)
    return result
