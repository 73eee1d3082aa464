"""Runs each method on each circuit in a process that can be killed, and records a row for it."""

from __future__ import annotations

import multiprocessing
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import pebble

from benchmarks.evaluation import retraining
from benchmarks.evaluation.inputs import Input, Inputs
from benchmarks.evaluation.marking import mark
from benchmarks.evaluation.ours import Tuner, Variant
from benchmarks.evaluation.rows import Rows
from benchmarks.evaluation.studies import BASELINE, LLM, METHODS, ON_ONE_CORE, PPO
from benchmarks.evaluation.terms import CAP_S, INAPPLICABLE, SEED, Inapplicable, Means, Row, Setting, Unready
from qutuner.circuits.read import read_circuit
from qutuner.devices import load_device
from qutuner.errors import InputError
from qutuner.models.bundle import shipped_bundle
from qutuner.models.manifest import read_manifest
from qutuner.pipeline import layout
from qutuner.problem import Problem
from qutuner.workers.threads import usable_cores
from qutuner.workers.worker import warm_up_qiskit

GRACE_S = 30.0  # For start-up, fetching the result and the checks, none of which is timed.
RETRAINED = "qiskit-gates-paper"


def run_one(source: Input, setting: Setting, method: str, means: Means) -> Row:
    device = load_device(setting.backend)
    try:
        circuit = read_circuit(source() if callable(source) else source).circuit
    except InputError:
        return {"verdict": "unreadable", "seconds": 0.0}
    if not device.is_logical and circuit.num_qubits > device.target.num_qubits:
        return {"verdict": "too wide", "seconds": 0.0}
    problem = Problem(circuit, device, setting.from_zero, SEED, setting.objective)
    started = time.monotonic()
    try:
        attempt = METHODS[method](problem, setting.compiler, means)
    except (ImportError, OSError, Unready):
        raise  # A fault of this machine, which must not be recorded as the method's.
    except Inapplicable:
        return {"verdict": INAPPLICABLE, "seconds": 0.0}
    except Exception as error:
        detail = f"{type(error).__name__}: {error}".partition("\n")[0][:120]
        seconds = time.monotonic() - started
        return (
            _timed_out() if seconds > CAP_S else {"verdict": "failed", "detail": detail, "seconds": seconds}
        )
    row = {"seconds": time.monotonic() - started} | attempt.notes
    if row["seconds"] > CAP_S and not row.get("capped"):  # Only a search has a result to show at the cap.
        return _timed_out()
    return row | mark(problem, attempt.placed, attempt.network)


def _timed_out() -> Row:
    return {"verdict": "failed", "detail": "no result in time", "capped": True, "seconds": CAP_S}


def run_all(circuits: Inputs, runs: Sequence[tuple[Setting, str]], rows: Rows, means: Means) -> None:
    """Methods that can use every core run one at a time. The rest follow, one on each core."""
    baselines = [(setting, BASELINE) for setting, _ in runs]
    keys = (
        {"circuit": circuit, "method": method, **asdict(setting), **_model_of(setting, method, means)}
        for circuit in circuits
        for setting, method in dict.fromkeys([*baselines, *runs])
    )
    missing = [key for key in keys if not rows.having(**key)]
    for method in dict.fromkeys(key["method"] for key in missing):
        _train_for(method, means)
    run = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M")
    alone = [key for key in missing if key["method"] not in ON_ONE_CORE]
    together = [key for key in missing if key["method"] in ON_ONE_CORE]
    for workers, batches in ((1, [[key] for key in alone]), (usable_cores(), [together])):
        with _pool(workers) as pool:
            for batch in batches:
                ready = [key for key in batch if key["method"] == BASELINE or _has_baseline(key, rows)]
                for key, row in _run_batch(pool, ready, circuits, means):
                    rows.add(key | row | {"seconds": round(row["seconds"], 3), "run": run})
                    place = f"{[*alone, *together].index(key) + 1}/{len(missing)}"
                    print(f"{place} {key['circuit']}, {key['method']}: {row['verdict']}", flush=True)


@contextmanager
def _pool(workers: int) -> Iterator[pebble.ProcessPool]:
    context = multiprocessing.get_context("spawn")
    with pebble.ProcessPool(workers, initializer=warm_up_qiskit, context=context) as pool:
        try:
            yield pool
        finally:
            pool.stop()  # Or Ctrl-C would wait for every run in the queue.


def _run_batch(
    pool: pebble.ProcessPool, keys: list[Row], circuits: Inputs, means: Means
) -> Iterator[tuple[Row, Row]]:
    futures = []
    for key in keys:
        arguments = circuits[key["circuit"]], Setting.of(key), key["method"], means
        futures.append(pool.schedule(run_one, arguments, timeout=CAP_S + GRACE_S))
    for key, future in zip(keys, futures, strict=True):
        started = time.monotonic()
        try:
            yield key, future.result()
        except TimeoutError:
            yield key, _timed_out()
        except pebble.ProcessExpired:
            yield key, {"verdict": "failed", "detail": "it crashed", "seconds": time.monotonic() - started}


def _model_of(setting: Setting, method: str, means: Means) -> Row:
    """Part of a row's key, so that a new model is measured afresh."""
    if isinstance(tuner := METHODS[method], Tuner):
        return {"model": _version(shipped_bundle(setting.compiler, setting.objective, tuner.preset))}
    return {"model": means.llm_model} if method == LLM else {}


@cache
def _version(bundle: Path) -> str:
    return read_manifest(bundle).version


def _has_baseline(key: Row, rows: Rows) -> bool:
    baselines = rows.having(circuit=key["circuit"], method=BASELINE, **asdict(Setting.of(key)))
    return any("cost" in row for row in baselines)


def _train_for(method: str, means: Means) -> None:
    """Training comes first, since it would not fit under the cap on one run."""
    if method == PPO:
        from benchmarks.evaluation.rivals import ppo

        ppo.train(means)
    elif isinstance(variant := METHODS[method], Variant) and variant.corpus_share:
        retraining.smaller_bundle(means.training, f"qiskit-gates-{variant.preset}", variant.corpus_share)


def measure_models(rows: Rows, means: Means) -> None:
    """The parts of the ablation that need no circuit to be compiled."""
    model = _version(means.training / layout.bundle_folder(RETRAINED))
    if not rows.having(**(key := {"neighbours_in": RETRAINED, "model": model})):
        rows.add(key | retraining.neighbours_recipes(means.training, RETRAINED))
    for removed in retraining.REMOVALS:
        key = {"removed": removed, "model": model}
        if not rows.having(**key):
            rows.add(key | retraining.losses_without(means.training, RETRAINED, removed))
