"""The circuits of the contest, each with its device."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.evaluation.inputs import Input, hamiltonians_in
from benchmarks.evaluation.terms import SEED
from benchmarks.learning.rival import OBJECTIVE
from qutuner.circuits.read import read_circuit
from qutuner.devices import Device, device_from_description, load_device
from qutuner.pipeline.cases import families_named
from qutuner.pipeline.default.subjects import ANY_ORDER, FLAT, STRUCTURED, SUBJECTS, circuit_of
from qutuner.problem import Problem
from qutuner.search.options import problem_of

Problems = dict[str, Callable[[], Problem]]
_ROWS, _COLUMNS = 10, 12


def listed(listing: Path) -> Problems:
    """A line has a circuit's file, a device, and perhaps `from-zero`. Paths are relative to the list."""
    problems: Problems = {}
    for line in filter(str.strip, listing.read_text(encoding="utf-8-sig").splitlines()):
        file, device, *flags = shlex.split(line)
        place = listing.parent / device
        backend = place if place.is_file() else device
        problems[Path(file).stem] = partial(_problem, listing.parent / file, backend, "from-zero" in flags)
    return problems


def hamiltonians(folder: Path) -> Problems:
    return {
        f"{name}, {order} order": partial(_problem, circuit, "fake_fez")
        for order in ("given", "any")
        for name, circuit in hamiltonians_in(folder, preserve_order=order == "given").items()
    }


def left_out(words: list[str]) -> Problems:
    """The families that a training left out, in each form, on a shape of device that none has."""
    problems: Problems = {}
    for family in sorted(families_named(set(SUBJECTS), words)):
        subject = SUBJECTS[family]
        width = min(subject.usual[1] * 5 // 8, _ROWS * _COLUMNS)
        for form in (STRUCTURED, FLAT, *[ANY_ORDER] * subject.is_evolution):
            circuit = partial(circuit_of, family, width, form, f"left out/{family}")
            problems[f"{family}_{width}, {form}"] = partial(_problem, circuit, _triangular())
    return problems


def _triangular() -> Device:
    sites = [(row, column) for row in range(_ROWS) for column in range(_COLUMNS)]
    coupling = [
        [sites.index((row, column)), sites.index(other)]
        for row, column in sites
        for other in ((row, column + 1), (row + 1, column), (row + 1, column + 1))
        if other in sites
    ]
    fields = {
        "qubits": len(sites),
        "gates": ["cz", "rz", "sx", "x", "reset", "if_else"],
        "coupling": coupling,
    }
    return device_from_description({"name": "triangular", **fields})


def _problem(given: Input, backend: Device | Path | str, from_zero: bool = False) -> Problem:
    source = read_circuit(given if isinstance(given, Path) else given())
    return problem_of(source, load_device(backend), OBJECTIVE, SEED, from_zero, None)
