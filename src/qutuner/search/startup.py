"""What the first call pays for outside its budget: the workers, torch and the models."""

from __future__ import annotations

import os
from functools import lru_cache
from pathlib import Path

from qiskit import QuantumCircuit

from qutuner.compilers import COMPILER_NAMES, get_compiler
from qutuner.devices.logical import logical_device
from qutuner.errors import InputError
from qutuner.models.bundle import Bundle, bundle_objective, load_bundle, shipped_bundle
from qutuner.models.manifest import read_manifest
from qutuner.objectives import OBJECTIVES
from qutuner.problem import Problem
from qutuner.search.options import one_of
from qutuner.workers.pool import Pool

# Where pytket's passes are quick enough to be tried, and should not be imported within the budget.
_SIZES_FOR_PYTKET = range(1, 2000)


def find_bundle(bundle: object, compiler: str, objective: str, preset: str) -> Path:
    """The folder of the models to use. It loads nothing heavy."""
    one_of("compiler", compiler, COMPILER_NAMES)
    lender = bundle_objective(one_of("objective", objective, OBJECTIVES))
    if bundle is None:
        return shipped_bundle(compiler, lender if preset == "paper" else objective, preset)
    if not isinstance(bundle, str | os.PathLike):
        raise InputError(f"bundle must be the path of a folder, not {type(bundle).__name__}.")
    manifest = read_manifest(Path(bundle))
    trained = (manifest.compiler, manifest.objective, manifest.preset)
    if trained not in ((compiler, objective, preset), (compiler, lender, preset)):
        raise InputError(
            f"{bundle}: the bundle is for {'-'.join(trained)}, but this call is for "
            f"{compiler}-{objective}-{preset}. Set compiler, objective and preset to match."
        )
    return Path(bundle)


def start_up(pool: Pool, workers: int, folder: Path, operations: int = 0) -> Bundle:
    """Load the models here while the fork server loads the compiler. Later calls return at once.

    `operations` is the size of the circuit that is about to be tuned.
    """
    if not pool.is_warm and operations in _SIZES_FOR_PYTKET:
        pool.load_compiler("pytket")
    pool.load_compiler(read_manifest(folder).compiler)
    pool.prepare(workers + 1)
    bundle = _warmed(load_bundle(folder))
    pool.warm(workers + 1)
    return bundle


@lru_cache(maxsize=8)
def _warmed(bundle: Bundle) -> Bundle:
    circuit = QuantumCircuit(2)
    circuit.cx(0, 1)
    manifest = bundle.manifest
    problem = Problem(circuit, logical_device(), False, 0, manifest.objective)
    bundle.advise(problem, get_compiler(manifest.compiler).space(problem, manifest.preset))
    return bundle
