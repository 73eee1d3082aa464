"""The `measure` stage: what recipes cost on each sample, and how long each of their steps takes."""

from __future__ import annotations

import math
import time
from dataclasses import astuple, replace
from functools import partial
from random import Random
from typing import Any

from qutuner.circuits.cost import Cost
from qutuner.compilers import get_compiler
from qutuner.compilers.efforts import Efforts
from qutuner.compilers.space import suited, trimmed
from qutuner.errors import InputError
from qutuner.objectives import OBJECTIVES
from qutuner.pipeline import layout
from qutuner.pipeline.default import menu
from qutuner.pipeline.default.samples import Sample, samples_of
from qutuner.pipeline.shards import Shards
from qutuner.pipeline.tables import Row, write_table
from qutuner.pipeline.workers import results_of
from qutuner.problem import Problem
from qutuner.steps import Steps, name_of
from qutuner.workers.dispatcher import Dispatcher
from qutuner.workers.jobs import Compile, Measure, Verify
from qutuner.workers.pool import shared_pool
from qutuner.workers.tasks import Status, Task

TOO_SLOW, FAILED, WRONG = "too slow", "failed", "wrong"

_MOST_TWO_QUBIT = 100_000  # Once routed. A longer circuit would take the time of twenty others.
_OCCASIONAL = 3
_SLOWEST_FOREIGN_S = 0.6  # By the catalogue.
_CHECK_S = 1.5
_WITHIN_REACH = 2.5  # Times the best cost.


def run(params: dict[str, Any]) -> None:
    config, shards = params["samples"], Shards(layout.MEASURED_SHARDS, params["labels"])
    samples = samples_of(params, (row for row in shards.kept() if row["revision"] == config["revision"]))
    keys = [sample.key(config["revision"]) for sample in samples]
    jobs = [
        partial(measure, sample, key, config["cap_s"])
        for sample, key in zip(samples, keys, strict=True)
        if _is_due(shards.get(key), config["cap_s"])
    ]
    for shard in results_of(jobs, params["workers"], "Measuring"):
        shards.put(shard | {"revision": config["revision"]})
    rows = [shards.get(key) for key in keys]
    for sample, row in zip(samples, rows, strict=True):
        if "failure" in row:
            print(f"Left out {sample.name}: {row['failure']}")
    write_table(layout.MEASURED, rows)


def _is_due(shard: Row, cap_s: float) -> bool:
    return not shard or ("failure" in shard and shard["cap_s"] < cap_s)


def measure(sample: Sample, key: str, cap_s: float) -> Row:
    """`cap_s` limits one step. The first result is the quickest recipe's, to which the others refer."""
    shard = {"key": key, "cap_s": cap_s, "sample": sample.to_row()}
    try:
        problem = sample.problem()
        with Dispatcher(shared_pool(), 1, sample.compiler, problem) as dispatcher:
            trying = _Trying(dispatcher, sample, problem, cap_s)
            trying.try_approaches()
            trying.try_efforts_and_endings()
            trying.try_polishing_swaps()
            verdict = trying.check_best()
            if trying.results[0]["cost"] is None:
                raise InputError("the quickest recipe gave a wrong circuit")
    except InputError as error:
        return shard | {"failure": str(error).partition("\n")[0]}
    return shard | {"length": len(problem.circuit.data), "check": verdict, "recipes": trying.results}


class _Trying:
    def __init__(self, dispatcher: Dispatcher, sample: Sample, problem: Problem, cap_s: float) -> None:
        self.results: list[Row] = []
        self._dispatcher, self._sample, self._problem, self._cap_s = dispatcher, sample, problem, cap_s
        compiler = get_compiler(sample.compiler)
        self._catalogue, self._efforts = compiler.catalogue, Efforts(compiler.catalogue)
        self._space = suited(compiler.space(problem, "default"), self._catalogue, problem.circuit)
        self._random = Random(f"{sample.seed}/recipes")
        self._costs: dict[Steps, Cost | None] = {}
        self._approaches: dict[Steps, float] = {}  # With their scores.
        self._too_slow: set[str] = set()
        self._ends = time.monotonic() + 5 * cap_s
        assert self._space.quickest is not None
        if (reference := self._run(self._space.quickest)) is None:
            raise InputError("the quickest recipe failed or took too long")
        if reference.two_qubit > _MOST_TWO_QUBIT:
            raise InputError(f"it has {reference.two_qubit:,} two-qubit gates once routed")
        self._reference = reference

    def try_approaches(self) -> None:
        """All at one low effort, so that they compare."""
        random = self._random
        efforts = random.choice((0, 20, 50)), random.choice((0, 0, 50)), 200
        ending = random.choice(menu.ENDINGS[:2])[: -len(menu.USUAL_ENDING)]
        common = {self._fitted(steps) for steps in menu.COMMON}
        others = [steps for steps in menu.OCCASIONAL[self._sample.compiler] if self._is_worthwhile(steps)]
        others = [steps for steps in others if self._fitted(steps) not in common]
        for steps in (*menu.COMMON, *random.sample(others, min(_OCCASIONAL, len(others)))):
            if ending and steps.after == menu.USUAL_ENDING:
                steps = replace(steps, after=menu.ENDINGS[1])
            if cost := self._run(self._efforts.planned(steps, *efforts)):
                self._approaches[steps] = self._score(cost)

    def try_efforts_and_endings(self) -> None:
        """On the best approach, and less of it on the best with another router."""
        random, planned = self._random, self._efforts.planned
        if not (ranked := sorted(self._approaches, key=lambda steps: -self._approaches[steps])):
            return
        best, low = ranked[0], random.choice((0, 20, 50))
        for ending in (menu.USUAL_ENDING, *random.sample(menu.ENDINGS[1:], 2)):
            self._run(planned(replace(best, after=ending), low, random.choice((30, 100, 200)), 200))
        self._run(planned(best, low, 30, 200), reseeded=True)
        high, ending = random.choice((200, 400, 800)), random.choice(menu.ENDINGS[:3])
        self._run(planned(best, high, 30, 200))
        self._run(planned(replace(best, after=ending), high, random.choice((300, 800)), 200))
        rival = next((steps for steps in ranked if name_of(steps.router) != name_of(best.router)), None)
        if rival and 1 - self._approaches[rival] < 1.3 * (1 - self._approaches[best]):
            self._run(planned(rival, high, 30, 200))
        self._run(planned(best, low, 30, 1500))

    def try_polishing_swaps(self) -> None:
        """Rewrites can halve what a router of swaps leaves, so one that is far behind may yet win."""
        ranked = sorted(self._approaches, key=lambda steps: -self._approaches[steps])
        swapping = next((steps for steps in ranked if name_of(steps.router).endswith("Beam")), None)
        if swapping is None or swapping is ranked[0]:
            return
        if 1 - self._approaches[swapping] < _WITHIN_REACH * (1 - self._approaches[ranked[0]]):
            self._run(self._efforts.planned(replace(swapping, after=menu.USUAL_ENDING), 20, 700, 200))

    def check_best(self) -> str:
        """A wrong pass scores well, so a result that is refuted counts as a failure."""
        costs = {steps: cost for steps, cost in self._costs.items() if cost}
        best = max(costs, key=lambda steps: self._score(costs[steps]))
        (compiled,) = self._dispatcher.run([Task(Compile(best), 3 * self._cap_s)])
        if compiled.status is not Status.DONE:
            return "unchecked"
        job = Verify(best, compiled.value, time.monotonic() + _CHECK_S)
        (checked,) = self._dispatcher.run([Task(job, 2 * _CHECK_S)])
        if checked.status is not Status.DONE or checked.value.check.same is None:
            return "unchecked"
        if checked.value.check.same:
            return str(checked.value.check.level)
        for result in self.results:
            if result["cost"] == _figures(costs[best]):
                result |= {"cost": None, "failure": WRONG}
        return WRONG

    def _is_worthwhile(self, steps: Steps) -> bool:
        if (fitted := self._fitted(steps)) is None:
            return False
        entries = (self._catalogue[step] for step in fitted.names)
        per_gate_s = sum(each.seconds_per_gate for each in entries if not each.is_native)
        return per_gate_s * self._reference.two_qubit < _SLOWEST_FOREIGN_S

    def _fitted(self, steps: Steps) -> Steps | None:
        return trimmed(replace(steps, seed=self._problem.seed), self._space)

    def _score(self, cost: Cost) -> float:
        return OBJECTIVES[self._problem.objective].merit(cost, self._reference)

    def _run(self, recipe: Steps, reseeded: bool = False) -> Cost | None:
        if (steps := self._fitted(recipe)) is None:
            return None
        steps = replace(steps, seed=steps.seed + reseeded)
        if steps in self._costs:
            return self._costs[steps]
        routing = (steps.before, name_of(steps.router))
        if not self._too_slow.isdisjoint((*steps.names, str(routing))) or time.monotonic() > self._ends:
            return None
        caps = {name_of(step): self._cap_s + self._efforts.of(step) / 500 for step in (*steps.names, "")}
        (task,) = self._dispatcher.run([Task(Measure(steps), math.inf, caps)])
        result: Row = {"steps": replace(recipe, seed=int(reseeded)).to_dict(), "cost": None, "seconds": {}}
        if task.status is Status.DONE:
            result |= {"cost": _figures(task.value.cost), "seconds": task.value.seconds}
        elif task.status is Status.KILLED:
            result |= {"failure": TOO_SLOW, "seconds": {task.step: self._cap_s}}
            self._too_slow.add(str(routing) if task.step == steps.router else task.step)
        else:
            result["failure"] = FAILED
        self.results.append(result)
        self._costs[steps] = task.value.cost if task.status is Status.DONE else None
        return self._costs[steps]


def _figures(cost: Cost) -> list[Any]:
    """As `Cost` takes them."""
    return [float(f"{each:.5g}") if isinstance(each, float) else each for each in astuple(cost)]
