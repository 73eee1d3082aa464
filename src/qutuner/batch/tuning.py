"""`tune_batch`: a search for each structure, whose findings the other circuits of that structure follow."""

from __future__ import annotations

import inspect
import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from qutuner.batch.lanes import Turn, run_in_lanes
from qutuner.batch.members import members_of
from qutuner.batch.progress import BatchProgress, progress_bar
from qutuner.batch.region import connected_region, used_qubits
from qutuner.batch.sharing import Findings, GivenRecipes, starts_within
from qutuner.batch.structure import groups_of
from qutuner.circuits.placed import Placed
from qutuner.circuits.read import Source
from qutuner.compilers import get_compiler
from qutuner.compilers.interface import PRESETS, Space
from qutuner.devices import load_device
from qutuner.devices.live import live_target
from qutuner.errors import InputError, warn
from qutuner.models.advice import Advice
from qutuner.problem import Problem
from qutuner.result import Result, result_of
from qutuner.search.budget import Limits
from qutuner.search.options import flag, one_of, problem_of, worker_count
from qutuner.search.policies.interface import PolicyMaker
from qutuner.search.startup import find_bundle, start_up
from qutuner.search.winner import Outcome
from qutuner.steps import Steps
from qutuner.tuner import tune
from qutuner.workers.dispatcher import Dispatcher
from qutuner.workers.pool import shared_pool

DEFAULT_BATCH_BUDGET_S = {"default": 60.0, "paper": None}  # For a call that sets no limit.
TUNE_DEFAULTS = {name: each.default for name, each in list(inspect.signature(tune).parameters.items())[2:]}

# Time, against that of a circuit which follows a search.
_SEARCH_WEIGHT, _PER_FOLLOWER = 4.0, 0.12
_PLACING_WEIGHT = 1.5  # Times that, for the search that places a sweep.
_MOST_TRIED, _FOLLOWERS_PER_TRY = 8, 20  # Recipes, among which the first follower chooses for the rest.
_PLANNED = 0.95  # Of the budget. The rest lets the last followers run over their shares.
# A deadline kills the jobs that are running, and their workers take about this long to replace.
_GRACE_S = 1.0
_NOTABLE_LOSS = 0.02  # Of score, against the leader.
_SHORTEST_SEARCH_S = 0.7


def tune_batch(
    circuits: Iterable[Any],
    backend: Any = None,
    budget_s: float | None = None,
    same_layout: bool = False,
    *,
    progress: bool | None = None,
    on_progress: Callable[[BatchProgress], None] | None = None,
    **options: Any,
) -> list[Result]:
    """A result for each circuit, in order, with its own baseline and check. `options` are those of `tune`.

    `budget_s` is for them all, by default 60. Circuits that differ only in their angles share one search, and
    `max_evaluations` is for each search. With `same_layout` all start on the same device qubits and keep to
    them. `progress` turns the bar on or off. Bad circuits raise one `InputError` before any work starts.
    """
    require_known(options)
    if not (on_progress is None or callable(on_progress)):
        raise InputError(f"on_progress must be a function that takes a BatchProgress, not {on_progress!r}.")
    batch = _Batch(circuits, backend, TUNE_DEFAULTS | options | {"budget_s": budget_s})
    shown = False if progress is None and on_progress else progress
    with progress_bar(len(batch.members), shown) as bar:
        results = batch.run(flag("same_layout", same_layout), [bar, *filter(None, [on_progress])])
    warn(dict.fromkeys(warning for result in results for warning in result.warnings))
    return results


def require_known(options: Iterable[str]) -> None:
    if unknown := [name for name in options if name not in TUNE_DEFAULTS]:
        raise InputError(f"there is no option {unknown[0]!r}. The options are: {', '.join(TUNE_DEFAULTS)}.")


class _Batch:
    """Each group's first circuit leads it. `_weights` has the circuits that are still to do."""

    def __init__(self, circuits: Iterable[Any], backend: Any, options: dict[str, Any]) -> None:
        self._preset = preset = one_of("preset", options["preset"], PRESETS)
        budget_s, evaluations = options["budget_s"], options["max_evaluations"]
        is_unlimited = budget_s is None and evaluations is None
        limits = Limits.of(preset, DEFAULT_BATCH_BUDGET_S[preset] if is_unlimited else budget_s, evaluations)
        self._workers = worker_count(options["workers"])
        self._bundle = find_bundle(options["bundle"], options["compiler"], options["objective"], preset)
        self._pool, self._device = shared_pool(), load_device(backend)
        started = limits.started if self._pool.is_warm else time.monotonic()
        # An iterator would serve only the first circuit.
        self._options: dict[str, Any] = {
            name: list(v) if hasattr(v, "__next__") else v for name, v in options.items()
        }
        self.members = members_of(circuits, self._problem)
        groups = groups_of([member.source.circuit for member in self.members])
        self._reading_s, self._limits = time.monotonic() - started, limits

        self._followers = {leader: followers for leader, *followers in groups}
        self._leader_of = {index: leader for leader, *followers in groups for index in followers}
        self._weights = {index: float(member.size) for index, member in enumerate(self.members)}
        for leader, followers in self._followers.items():
            self._weights[leader] *= _SEARCH_WEIGHT + _PER_FOLLOWER * len(followers)
        self._findings: dict[int, Findings] = {}
        self._spaces: dict[int, Space] = {}
        self._results: dict[int, Result] = {}

    def run(self, same_layout: bool, listeners: Sequence[Callable[[BatchProgress], None]]) -> list[Result]:
        if not self.members:
            return []
        must_place = same_layout and self._settle_given_layout()
        self._listeners, self._compiler = listeners, get_compiler(self._options["compiler"])
        # Under a budget each search that runs beside the others has a spare worker.
        spares = min(self._workers, len(self.members)) - 1 if self._limits.budget_s else 0
        operations = min(len(member.source.circuit.data) for member in self.members)
        self._models = start_up(self._pool, self._workers + spares, self._bundle, operations)
        self._limits = replace(self._limits, started=time.monotonic() - self._reading_s)
        if must_place:
            self._place(max(self._followers, key=lambda leader: self.members[leader].size))
        self._in_turns(self._lead, self._followers)
        self._in_turns(self._follow, self._leader_of)
        return [self._results[index] for index in range(len(self.members))]

    def _problem(self, source: Source) -> Problem:
        options = self._options
        return problem_of(
            source,
            self._device,
            options["objective"],
            options["seed"],
            options["qubits_initially_zero"],
            options["initial_layout"],
            options["measured_bits_only"],
            tolerance=options["tolerance"],
            qubits=options["qubits"],
        )

    def _confine(self, qubits: Iterable[int], layout: Sequence[int] | None) -> None:
        self._options |= {"qubits": sorted(qubits), "initial_layout": layout}
        self.members = [replace(member, problem=self._problem(member.source)) for member in self.members]

    def _settle_given_layout(self) -> bool:
        """Whether a layout has yet to be found."""
        first = self.members[0]
        for member in self.members:
            widths = member.source.circuit.num_qubits, first.source.circuit.num_qubits
            if widths[0] != widths[1]:
                raise member.error(
                    f"it has {widths[0]} qubits and {first.label} has {widths[1]}, but same_layout needs "
                    "one width. Add idle qubits, or tune each width apart."
                )
            if member.problem.initial_layout != first.problem.initial_layout:
                raise member.error(
                    f"it names other device qubits than {first.label}, but same_layout needs the same. "
                    "Give an initial_layout."
                )
        layout, region = first.problem.initial_layout, first.problem.device.region
        if layout is not None and not self._device.is_logical:
            starts = [region.qubits[wire] for wire in layout] if region else layout
            if connected_region(live_target(self._device), starts) != set(starts):
                raise InputError(
                    f"same_layout keeps to the qubits of the initial layout, but {list(starts)} are not "
                    "connected. Choose connected ones, or leave same_layout out."
                )
            self._confine(starts, starts)
        return layout is None

    def _place(self, head: int) -> None:
        """The largest circuit chooses the qubits. If it has strayed beyond its own, it searches again."""
        weight = self._weights[head] = _PLACING_WEIGHT * self._weights[head]
        self._in_turns(self._lead, [head])
        compiled = self._results[head].compiled
        starts, used = Placed.of(compiled).starts, used_qubits(compiled)
        region = connected_region(live_target(self._device), starts, used, self._options["qubits"])
        if region is None:
            raise InputError(f"same_layout needs {len(starts)} connected qubits, and there are not so many.")
        if region != used | set(starts):
            self._confine(region, None)
            self._weights[head] = weight
            self._in_turns(self._lead, [head])
        self._confine(region, Placed.of(self._results[head].compiled).starts)

    def _in_turns(self, work: Callable[[Turn], None], indices: Iterable[int]) -> None:
        """These circuits get their share of the time that is left."""
        weights = {index: self._weights[index] for index in indices if index in self._weights}
        if not weights:
            return
        share, now = sum(weights.values()) / sum(self._weights.values()), time.monotonic()
        planned = self._limits.started + _PLANNED * (self._limits.budget_s or math.inf)
        run_in_lanes(work, weights, self._workers, now + share * (planned - now), self._tell)
        self._weights = {index: weight for index, weight in self._weights.items() if index not in weights}

    def _tell(self) -> None:
        elapsed_s = time.monotonic() - self._limits.started
        for listener in self._listeners:
            listener(BatchProgress(elapsed_s, self._limits.budget_s, len(self._results), len(self.members)))

    def _lead(self, turn: Turn) -> None:
        from qutuner.search.policies.presets import POLICIES

        problem, catalogue = self.members[turn.index].problem, self._compiler.catalogue
        space = self._spaces[turn.index] = self._compiler.space(problem, self._preset)

        suggest = partial(
            self._models.advise, problem, space, None if turn.share_s == math.inf else turn.share_s
        )
        if turn.share_s < _SHORTEST_SEARCH_S:
            recipes = space.starts or suggest().recipes
            starts = starts_within(recipes, catalogue, self.members[turn.index].size, turn.share_s / 2)
            outcome = self._try(turn, space, starts)
            self._results[turn.index] = replace(self._results[turn.index], more_time_may_help=True)
        else:
            outcome = self._search(turn, space, POLICIES[self._preset], turn.share_s, suggest)
        self._findings[turn.index] = Findings.of(outcome, catalogue)

    def _follow(self, turn: Turn) -> None:
        leader, share_s = self._leader_of[turn.index], turn.share_s
        space, findings = self._spaces[leader], self._findings[leader]
        if share_s == math.inf:
            self._try(turn, space, findings.recipes[:1])
        elif findings.baseline_s > max(share_s, _GRACE_S):
            # It will not finish, so the recipe runs beside it, and is checked at once.
            (steps,) = recipes = findings.within(share_s, 1)
            space = space if steps in (space.baseline, space.stand_in) else replace(space, quickest=steps)
            policy = partial(GivenRecipes, recipes=(), within_s=None)
            outcome = self._search(turn, space, policy, share_s, keeps_spare=False)
            self._findings[leader] = self._findings[leader].after(outcome, recipes)
        else:
            tries = min(1 + len(self._followers[leader]) // _FOLLOWERS_PER_TRY, _MOST_TRIED)
            recipes = findings.within(share_s, tries)
            outcome = self._try(turn, space, recipes)
            self._findings[leader] = self._findings[leader].after(outcome, recipes)
        own, led = self._results[turn.index], self._results[leader]
        may_help = led.more_time_may_help or own.score < led.score - _NOTABLE_LOSS
        self._results[turn.index] = replace(own, late_gain=led.late_gain, more_time_may_help=may_help)

    def _try(self, turn: Turn, space: Space, recipes: Sequence[Steps]) -> Outcome:
        """The baseline and these recipes. They may run a little late, which later turns make up for."""
        within_s = None if turn.share_s == math.inf else turn.share_s + _GRACE_S / 2
        allowed_s = min(len(recipes) * turn.share_s + _GRACE_S, max(self._left_s(), _GRACE_S))
        policy = partial(GivenRecipes, recipes=recipes, within_s=within_s)
        return self._search(turn, replace(space, quickest=None), policy, allowed_s)

    def _left_s(self) -> float:
        return self._limits.started + (self._limits.budget_s or math.inf) - time.monotonic()

    def _search(
        self,
        turn: Turn,
        space: Space,
        policy: PolicyMaker,
        allowed_s: float,
        suggest: Callable[[], Advice] = Advice,
        keeps_spare: bool = True,
    ) -> Outcome:
        """Without `keeps_spare`, the spare worker is free for any job."""
        from qutuner.search.loop import Search

        budget_s = None if allowed_s == math.inf else max(allowed_s, 1e-3)
        limits = Limits(budget_s, self._limits.max_evaluations)
        member, compiler = self.members[turn.index], self._compiler
        size, spare = turn.workers + (not keeps_spare), keeps_spare and budget_s is not None
        try:
            with Dispatcher(self._pool, size, compiler.name, member.problem, spare) as dispatcher:
                outcome = Search(dispatcher, compiler, member.problem, space, limits, turn.on_tick).run(
                    policy, suggest
                )
        except InputError as error:
            raise member.error(error) from None
        self._results[turn.index] = result_of(
            outcome,
            member.source,
            member.problem,
            compiler,
            self._preset,
            self._models.manifest,
            limits.started,
        )
        return outcome
