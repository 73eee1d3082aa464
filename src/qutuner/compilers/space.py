"""Catalogue entries: how to declare one, find one, and choose those that a problem allows."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from qiskit import QuantumCircuit

from qutuner.circuits.evolutions import EVOLUTION, has_free_order
from qutuner.circuits.kinds import Kind, measures
from qutuner.circuits.tolerance import TOLERANCE
from qutuner.compilers.interface import PRESETS, Space
from qutuner.compilers.parameters import spelled_out
from qutuner.devices.live import needs_dead_coupler
from qutuner.errors import InputError
from qutuner.passes.entry import Assumption, CatalogueEntry, PassContext, Stage
from qutuner.problem import Problem
from qutuner.steps import Steps, name_of

BEFORE, AFTER, EITHER = (Stage.BEFORE,), (Stage.AFTER,), (Stage.BEFORE, Stage.AFTER)


def entry(
    name: str,
    build: Callable[[PassContext], Any],
    summary: str,
    stages: Iterable[Stage] = AFTER,
    *,
    needs: Iterable[Assumption] = (),
    trusted_for: Iterable[Kind] = Kind,
    paper: bool = False,
    seconds_per_gate: float = CatalogueEntry.seconds_per_gate,
) -> CatalogueEntry:
    """An entry for a pass that takes no seed."""
    return CatalogueEntry(
        name,
        build,
        frozenset(stages),
        frozenset(needs),
        frozenset(trusted_for),
        paper,
        summary,
        seeded=False,
        seconds_per_gate=seconds_per_gate,
    )


def space_of(
    catalogue: Mapping[str, CatalogueEntry],
    problem: Problem,
    preset: str,
    baseline: Steps,
    starts: Iterable[Steps],
) -> Space:
    """The entries whose needs the problem meets, and the starts with every other name taken out."""
    if preset not in PRESETS:
        raise InputError(f"there is no preset {preset!r}. Choose one of: {', '.join(PRESETS)}.")
    holds = {
        Assumption.FREE_ORDER: has_free_order(problem.circuit),
        Assumption.ZERO_INPUT: problem.from_zero,
        Assumption.MEASURED: measures(problem.circuit),
        Assumption.MEASURED_BITS_ONLY: problem.measured_bits_only,
        Assumption.TOLERANCE: problem.tolerance > TOLERANCE,
        Assumption.ANY_ANGLE: not problem.device.is_clifford_and_t,
        Assumption.DEPTH: problem.objective == "depth",
        Assumption.PARAMETERS: problem.circuit.num_parameters > 0,
        Assumption.EVOLUTION: EVOLUTION in problem.circuit.count_ops(),
    }
    paper = preset == "paper"
    usable = [
        entry
        for entry in catalogue.values()
        if all(holds[need] for need in entry.needs) and (entry.paper or not paper)
    ]
    before, routers, after = (tuple(e.name for e in usable if stage in e.stages) for stage in Stage)
    if paper:
        before, routers = (), (baseline.router,)
    space = Space(
        before,
        routers,
        after,
        baseline,
        starts=(),
        free_seed=not paper,
        limits_t_gates=problem.device.is_clifford_and_t,
        needs_dead_coupler=needs_dead_coupler(problem.circuit, problem.device),
    )
    usable_starts = (trimmed(replace(s, seed=baseline.seed) if paper else s, space) for s in starts)
    spelled = (steps.map(partial(spelled_out, catalogue)) for steps in usable_starts if steps)
    return replace(space, starts=tuple(steps for steps in dict.fromkeys(spelled) if steps != baseline))


def suited(space: Space, catalogue: Mapping[str, CatalogueEntry], circuit: QuantumCircuit) -> Space:
    """Without the structural steps that would find nothing in the circuit."""
    looks = {name: catalogue[name].suits for name in space.before}
    return replace(space, before=tuple(name for name, suits in looks.items() if not suits or suits(circuit)))


def trimmed(steps: Steps, space: Space) -> Steps | None:
    """The recipe less the passes that the space lacks. None without its router."""
    before = tuple(step for step in steps.before if name_of(step) in space.before)
    after = tuple(step for step in steps.after if name_of(step) in space.after)
    return replace(steps, before=before, after=after) if name_of(steps.router) in space.routers else None


def entry_for(catalogue: Mapping[str, CatalogueEntry], name: str, stage: Stage) -> CatalogueEntry:
    entry = catalogue[name] if name_of(name) in catalogue else None
    if entry is None or stage not in entry.stages:
        what = "router" if stage is Stage.ROUTER else f"pass for use {stage} routing"
        raise InputError(f"the catalogue has no {what} named {name!r}. `qutuner passes` lists what it has.")
    return entry
