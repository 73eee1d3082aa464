"""Many evaluations of one circuit, for labelling. Each recipe is compiled once, whatever asks for it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from qutuner.circuits.cost import Cost
from qutuner.circuits.kinds import kinds_of
from qutuner.compilers import get_compiler
from qutuner.compilers.interface import Space
from qutuner.errors import InputError
from qutuner.passes.entry import Stage
from qutuner.problem import Problem
from qutuner.search.baseline import baseline_task
from qutuner.search.budget import Limits
from qutuner.steps import Steps, prefixes
from qutuner.verify import Verification
from qutuner.workers.dispatcher import Dispatcher
from qutuner.workers.jobs import Compile, Compiled, Evaluate, Evaluated, Job, Profile, Verify
from qutuner.workers.pool import Pool, shared_pool
from qutuner.workers.tasks import Status, Task


class Session:
    """A context manager over killable workers. `cap_s` is the most that any one job may take.

    Entering it compiles the baseline, and raises `InputError` if that fails or passes `baseline_cap_s`.
    """

    baseline_cost: Cost

    def __init__(
        self,
        problem: Problem,
        compiler_name: str,
        preset: str,
        workers: int = 1,
        baseline_cap_s: float = 600.0,
        pool: Pool | None = None,
    ) -> None:
        self._problem = problem
        self._compiler = get_compiler(compiler_name)
        self.space = self._compiler.space(problem, preset)
        self._workers = workers
        self._baseline_cap_s = baseline_cap_s
        self._pool = pool or shared_pool()
        self._memo: dict[Job, Task] = {}

    def __enter__(self) -> Session:
        self._dispatcher = Dispatcher(self._pool, self._workers, self._compiler.name, self._problem)
        try:
            task = replace(baseline_task(self.space, self._workers), cap_s=self._baseline_cap_s)
            self._dispatcher.run([task])
            if task.status is not Status.DONE:
                raise InputError(f"this circuit cannot be compiled for the device: {task.value}")
        except BaseException:
            self._dispatcher.close()
            raise
        self.baseline_cost = task.value.cost
        baseline = self.space.baseline
        self._memo[task.job] = self._memo[Compile(baseline)] = task
        self._memo[Evaluate(baseline)] = replace(task, value=Evaluated(baseline, self.baseline_cost))
        return self

    def __exit__(self, *_: object) -> None:
        self._dispatcher.close()

    def evaluate(self, steps_list: Sequence[Steps], cap_s: float) -> list[Cost | None]:
        """Each recipe's cost, or None if it raised, crashed or was killed."""
        tasks = self._run([Evaluate(steps) for steps in steps_list], cap_s)
        return [task.value.cost if task.status is Status.DONE else None for task in tasks]

    def profile(self, cap_s: float) -> dict[str, tuple[Cost, Cost] | None]:
        """Costs without and with each pass, keyed "stage:name". None if it fails or is too slow."""
        space = self.space
        routers = space.routers if len(space.routers) > 1 else ()
        parts = zip(Stage, (space.before, routers, space.after), strict=True)
        jobs = [Profile(stage, name) for stage, names in parts for name in names]
        tasks = self._run([job for job in jobs if not self._is_hopeless(job.name, cap_s)], cap_s)
        costs = {task.job: task.value for task in tasks if task.status is Status.DONE}
        return {f"{job.stage}:{job.name}": costs.get(job) for job in jobs}

    def optimise(
        self,
        objective: str,
        starts: Sequence[Steps],
        max_steps: int,
        patience: int,
        cap_s: float,
        random_starts: int = 0,
        max_seconds: float | None = None,
        least_evaluations: int = 0,
    ) -> list[tuple[Steps, Cost | None]]:
        """The baseline, then every recipe tried. One that failed, or leans on a refuted pass, has None."""
        # These load torch, which profiling does without.
        from qutuner.search.loop import Search
        from qutuner.search.policies.labelling import LabellingPolicy

        policy = partial(
            LabellingPolicy,
            max_steps=max_steps,
            patience=patience,
            random_starts=random_starts,
            least_evaluations=least_evaluations,
        )
        problem = replace(self._problem, objective=objective)
        space = replace(self.affordable(cap_s), starts=tuple(starts))
        limits = Limits(hang_s=cap_s, last_start_s=max_seconds)
        outcome = Search(self._dispatcher, self._compiler, problem, space, limits, memo=self._memo).run(
            policy
        )
        if outcome.interrupted:
            raise KeyboardInterrupt
        trials = outcome.trials
        believed = {trial.steps: trial.cost for trial in trials if trials.is_believed(trial)}
        every = dict.fromkeys((space.baseline, *outcome.tried, *trials.by_recipe))
        return [(steps, believed.get(steps)) for steps in every]

    def affordable(self, cap_s: float) -> Space:
        """The space, less the passes after routing that are forecast to be killed."""
        after = tuple(name for name in self.space.after if not self._is_hopeless(name, cap_s))
        return replace(self.space, after=after)

    def seconds(self, steps: Steps) -> float:
        """What an evaluated recipe would take with nothing cached, or how long it ran before it failed."""
        task = self._memo[Evaluate(steps)]
        if task.status is not Status.DONE:
            return task.seconds
        by_name: dict[str, float] = {}
        by_prefix: dict[object, float] = {}
        for job, other in self._memo.items():
            if isinstance(job, Evaluate) and other.status is Status.DONE:
                for name, prefix in zip(job.steps.names, prefixes(job.steps), strict=True):
                    if name in other.step_seconds:
                        by_name[name] = other.step_seconds[name]
                        by_prefix.setdefault(prefix, by_name[name])
        # A pass whose input was reached by another route never ran under this prefix.
        pairs = zip(steps.names, prefixes(steps), strict=True)
        passes_s = sum(by_prefix.get(prefix, by_name.get(name, 0.0)) for name, prefix in pairs)
        return passes_s + task.step_seconds.get("", 0.0)

    def compiled(self, steps: Steps, cap_s: float) -> Compiled | None:
        (task,) = self._run([Compile(steps)], cap_s)
        return task.value if task.status is Status.DONE else None

    def verified(self, steps: Steps, cap_s: float) -> Verification | None:
        """How sure the recipe's result is. None if it is wrong, or unchecked and not of trusted passes."""
        if (compiled := self.compiled(steps, cap_s)) is None:
            return None
        (checked,) = self._run([Verify(steps, compiled)], cap_s)
        if checked.status is Status.DONE and checked.value.check.same is not None:
            return checked.value.check.level
        kinds = kinds_of(self._problem.circuit)
        trusted = all(kinds <= self._compiler.catalogue[name].trusted_for for name in steps.names)
        return Verification.TRUSTED if trusted else None

    def _is_hopeless(self, name: str, cap_s: float) -> bool:
        """Whether a pass is forecast to be killed, which would cost the whole cap and teach nothing."""
        entry, cost = self._compiler.catalogue[name], self.baseline_cost
        gates = cost.two_qubit + cost.one_qubit if entry.stages == {Stage.AFTER} else 0
        forecast_s = entry.seconds_per_gate * max(gates, len(self._problem.circuit.data))
        return forecast_s > 2 * cap_s and name not in self.space.baseline.names

    def _run(self, jobs: Sequence[Job], cap_s: float) -> list[Task]:
        new = [Task(job, cap_s) for job in dict.fromkeys(jobs) if job not in self._memo]
        self._memo.update((task.job, task) for task in self._dispatcher.run(new))
        return [self._memo[job] for job in jobs]
