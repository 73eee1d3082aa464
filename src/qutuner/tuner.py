"""circuit -> features -> pruning model -> retrieval -> ranker -> evaluate -> refine -> verify -> result"""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from qutuner.circuits.features import features_of
from qutuner.compilers import COMPILER_NAMES, get_compiler
from qutuner.devices import load_device
from qutuner.errors import InputError
from qutuner.objectives import OBJECTIVES
from qutuner.recipe import source_of
from qutuner.result import Progress, Result
from qutuner.search.options import MAX_WORKERS, one_of, problem_of, whole_number
from qutuner.search.pace import Limits
from qutuner.search.plans import PLANS
from qutuner.search.pool import shared_pool, usable_cores
from qutuner.search.startup import find_bundle, start_up
from qutuner.steps import Steps


def tune(
    circuit: Any,
    backend: Any,
    *,
    compiler: str = "qiskit",
    objective: str = "gates",
    preset: str = "default",
    budget_s: float | None = None,
    max_evaluations: int | None = None,
    seed: int = 42,
    qubits_initially_zero: bool | None = None,
    initial_layout: Any = None,
    bundle: str | Path | None = None,
    workers: int | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> Result:
    """Compile `circuit` for `backend`, never worse than Qiskit's level 3 or TKET's level 2, and check it.

    `budget_s` bounds the call, apart from a first call's start-up and a baseline that takes longer.
    `max_evaluations` alone gives a repeatable search. With neither, the default preset takes up to 10 s.
    `qubits_initially_zero=None` means True if the circuit measures. Bad input raises `InputError`.
    """
    plan = PLANS[one_of("preset", preset, PLANS)]
    limits = Limits.of(plan, budget_s, max_evaluations)
    workers = usable_cores() if workers is None else whole_number("workers", workers, 1, MAX_WORKERS)
    if on_progress is not None and not callable(on_progress):
        raise InputError(f"on_progress must be a function that takes a Progress, not {on_progress!r}.")
    compiler, objective = (
        one_of("compiler", compiler, COMPILER_NAMES),
        one_of("objective", objective, OBJECTIVES),
    )
    folder = find_bundle(bundle, compiler, objective, preset)

    pool = shared_pool()
    source = source_of(circuit)
    problem = problem_of(source, load_device(backend), objective, seed, qubits_initially_zero, initial_layout)
    reading_s = time.monotonic() - limits.started

    engine = get_compiler(compiler)
    models = start_up(pool, workers, folder)
    from qutuner.search.run import search  # Only now, so that bad input is refused without loading torch.

    limits = replace(limits, started=time.monotonic() - reading_s)

    def suggest() -> list[Steps]:
        return models.suggest(features_of(problem.circuit), problem.from_zero) if models else []

    def tick(elapsed_s: float, evaluations: int, best_score: float) -> None:
        if on_progress:
            on_progress(Progress(elapsed_s, limits.budget_s, evaluations, best_score))

    outcome = search(
        pool, workers, engine, problem, engine.space(problem, preset), plan, limits, suggest, tick
    )
    return Result.of(
        outcome, source, problem, engine, preset, models.manifest if models else None, limits.started
    )
