"""How to spend a budget on a long circuit, where seeds differ little and effort keeps paying.

Each start is tried with no effort, and the close ones with a little. Then each worker makes one long run
of the best router, and one of the last passes on the best routing that it holds.
"""

from __future__ import annotations

import time
from collections import Counter
from dataclasses import replace
from functools import cached_property

from qutuner.search.admission import Proposal, Slot, is_near
from qutuner.search.policies.interface import SearchState
from qutuner.search.policies.moves import Moves
from qutuner.search.policies.starts import Suggestions
from qutuner.search.trials import Trial
from qutuner.steps import STOP, Steps, name_of, parameters_of

LONG = 200  # Two-qubit gates in the leader.

SURVEY, COMPARE, ROUTE, POLISH = "survey", "compare", "route", "polish"

# Shares of the budget.
_SURVEY_ENDS, _COMPARING_ENDS = 0.14, 0.22
_ONE_SURVEY = 0.1
_ONE_COMPARISON = 0.03
_ONE_FIXED_PASS = 0.03  # For a pass after routing that takes no effort.
_TOO_SHORT = 0.1

_COMPARED = 3
_ROUTING_SHARE = 0.6  # Of a round. The last passes have the rest.
_SHORTEST_ROUND_S, _LONGEST_ROUND_S = 0.8, 60.0
_LEAST_RUN_S = 0.05
_PLANNED = 0.9  # Of a run's time, since a step that is cut short loses more than one that ends early.
_CLOSE = 1.05  # Times the best cost.

Approach = tuple[tuple[str, ...], str]  # The passes before routing, and the router's name.


def _approach(steps: Steps) -> Approach:
    return tuple(map(name_of, steps.before)), name_of(steps.router)


class LongRuns:
    def __init__(self, state: SearchState, moves: Moves, suggestions: Suggestions) -> None:
        self._state, self._moves, self._suggestions = state, moves, suggestions
        self._budget, self._forecast, self._efforts = state.budget, state.forecast, state.forecast.efforts
        self._is_possible = state.budget.timed and any(map(self._efforts.is_anytime, state.space.routers))
        self._best: dict[Approach, Trial] = {}
        self._issued: Counter[tuple[str, Approach]] = Counter()
        self._polished: set[Steps] = set()
        self._short_runs = 0  # Surveys and comparisons that are running.
        self._routing_ends = self._round_ends = 0.0

    @property
    def is_wanted(self) -> bool:
        leader = self._state.trials.leader
        return self._is_possible and leader is not None and leader.cost.two_qubit >= LONG

    def made(self, proposal: Proposal) -> bool:
        return proposal.move in (SURVEY, COMPARE, ROUTE, POLISH)

    def reserves(self, slot: Slot) -> bool:
        """Whether a worker for which there is no long run had better idle than make small changes."""
        is_ending = slot.within_s < _TOO_SHORT * self._budget.total_s and bool(self._polished)
        return is_ending or self._awaits_short_runs()

    def propose(self, slot: Slot) -> Proposal | None:
        if proposal := self._survey(slot) or self._compare(slot):
            self._short_runs += 1
        elif not self._awaits_short_runs():
            if (now := time.monotonic()) >= self._round_ends:
                round_s = min(slot.within_s, _LONGEST_ROUND_S)
                self._routing_ends, self._round_ends = now + _ROUTING_SHARE * round_s, now + round_s
            proposal = self._route(slot) or self._polish(slot)
        if proposal:
            self._issued[proposal.move, _approach(proposal.steps)] += 1
        return proposal

    def observe(self, proposal: Proposal, trial: Trial | None, seconds: float) -> None:
        self._short_runs -= proposal.move in (SURVEY, COMPARE)
        if proposal.move == ROUTE and seconds < 0.25 * (proposal.within_s or 0.0):
            self._routing_ends = 0.0  # The router has found all that it can.
        if trial is None or proposal.move == POLISH:
            return
        if (
            STOP in parameters_of(trial.steps.router)
            and proposal.move == SURVEY
            and not self._stands_out(trial)
        ):
            return
        best = self._best.get(approach := _approach(trial.steps))
        if best is None or trial.score > best.score:
            self._best[approach] = trial

    def _stands_out(self, trial: Trial) -> bool:
        """A router that was cut short may have fallen back on another's result."""
        return not any(is_near(other, trial, _CLOSE) for other in self._contenders())

    def _awaits_short_runs(self) -> bool:
        return self._short_runs > 0 and not self._round_ends and self._budget.spent_share < _COMPARING_ENDS

    @cached_property
    def _thorough_passes(self) -> tuple[str, ...]:
        """The last passes of the start that puts most effort into them."""
        endings = (steps.after for steps in self._state.space.starts)
        return max(endings, key=lambda after: sum(map(self._efforts.of, after)), default=())

    @cached_property
    def _light_passes(self) -> tuple[str, ...]:
        """The same for every routing, so that their costs compare."""
        return tuple(self._efforts.set(name_of(step), 0) for step in self._affordable_passes())

    def _affordable_passes(self) -> list[str]:
        longest_s = _ONE_FIXED_PASS * self._budget.total_s
        passes = self._thorough_passes
        return [s for s in passes if self._efforts.is_anytime(s) or self._forecast.step_s(s) <= longest_s]

    def _contenders(self) -> list[Trial]:
        """The best result of each approach whose router can use more effort, best first."""
        trials, tried = self._state.trials, list(self._best.values())
        quickest = self._state.space.quickest
        first = trials.by_recipe.get(quickest) if quickest else None
        if first and all(router != name_of(first.steps.router) for _, router in self._best):
            tried.append(first)  # It speaks for its router where there was no time for a survey.
        usable = (t for t in tried if self._efforts.is_anytime(t.steps.router) and trials.is_believed(t))
        return sorted(usable, key=trials.rank, reverse=True)

    def _admit(self, steps: Steps, move: str, parent: Trial | None, slot: Slot) -> Proposal | None:
        fitted = self._moves.fit(steps)
        return self._state.admission.admit_any_effort(fitted, move, parent, slot) if fitted else None

    def _survey(self, slot: Slot) -> Proposal | None:
        """Each anytime router gets a turn. The other starts get one if they are quick and time is left."""
        total_s = self._budget.total_s
        room_s = min(_ONE_SURVEY * total_s, _SURVEY_ENDS * total_s - self._budget.elapsed_s)
        routers = {router for _, (_, router) in self._issued}
        quickest = self._state.space.quickest
        is_slow = quickest is not None and self._forecast.recipe_s(quickest) > 2 * _ONE_SURVEY * total_s
        tried = routers | {name_of(quickest.router)} if quickest and is_slow else routers
        starts = (*self._state.space.starts, *self._suggestions.recipes)
        for start in sorted(
            starts,
            key=lambda start: name_of(start.router) in tried or not self._efforts.is_anytime(start.router),
        ):
            light = replace(start, router=self._efforts.set(start.router, 0), after=self._light_passes)
            if (steps := self._moves.fit(light)) is None or self._issued[SURVEY, _approach(steps)]:
                continue
            is_owed = self._efforts.is_anytime(steps.router) and name_of(steps.router) not in routers
            is_quick = self._forecast.recipe_s(steps, slot.worker) <= room_s
            if (is_owed or is_quick) and (proposal := self._admit(steps, SURVEY, None, slot)):
                # A survey leaves time for a round, unless it may be the only candidate of a long circuit.
                longest_s = max(_ONE_SURVEY * total_s, (total_s - _SHORTEST_ROUND_S) / 2)
                is_only_hope = not routers and total_s >= 2 * _SHORTEST_ROUND_S
                share = 0.5 if is_owed else 2 * _ONE_SURVEY
                return replace(proposal, step_share=share, within_s=None if is_only_hope else longest_s)
        return None

    def _compare(self, slot: Slot) -> Proposal | None:
        """Routers gain unequally from effort, so those near the best run again with some, and are timed."""
        if self._round_ends:
            return None
        contenders, total_s = self._contenders(), self._budget.total_s
        near = [trial for trial in contenders if is_near(trial, contenders[0])]
        best_by_router = {name_of(trial.steps.router): trial for trial in reversed(near)}
        for trial in [trial for trial in near if trial in best_by_router.values()][:_COMPARED]:
            effort = self._forecast.effort_for(trial.steps.router, _ONE_COMPARISON * total_s)
            steps = replace(trial.steps, router=self._efforts.set(trial.steps.router, effort))
            ends_s = self._budget.elapsed_s + self._forecast.recipe_s(steps, slot.worker)
            is_due = ends_s < _COMPARING_ENDS * total_s and not self._issued[COMPARE, _approach(steps)]
            if is_due and (proposal := self._admit(steps, COMPARE, trial, slot)):
                return proposal
        return None

    def _route(self, slot: Slot) -> Proposal | None:
        contenders = self._contenders()
        close = [trial for trial in contenders if is_near(trial, contenders[0], _CLOSE)]
        runs = Counter(router for move, (_, router) in self._issued.elements() if move == ROUTE)
        within_s = min(self._routing_ends - time.monotonic(), slot.within_s)
        for trial in sorted(close, key=lambda trial: runs[name_of(trial.steps.router)]):
            router = trial.steps.router
            bare = self._moves.reseed(replace(trial.steps, router=self._efforts.set(router, 0)))
            fixed_s = self._forecast.recipe_s(bare, slot.worker)
            effort = self._forecast.effort_for(router, room_s := _PLANNED * (within_s - fixed_s))
            if room_s < max(_LEAST_RUN_S, fixed_s / 2) or effort < self._efforts.of(router) / 2:
                continue
            if proposal := self._admit(
                replace(bare, router=self._efforts.set(router, effort)), ROUTE, trial, slot
            ):
                return replace(proposal, within_s=1.15 * within_s)
        return None

    def _polish(self, slot: Slot) -> Proposal | None:
        """The best routing that this worker holds, or can repeat in a small part of the time."""
        trials, efforts = self._state.trials, self._efforts
        within_s = min(self._round_ends - time.monotonic(), slot.within_s)
        passes = self._affordable_passes()
        names, total_effort = set(map(name_of, passes)), sum(map(efforts.of, passes))
        ranked = sorted(filter(trials.is_promising, trials), key=trials.rank, reverse=True)
        for trial in ranked if total_effort else ():
            kept = tuple(step for step in trial.steps.after if name_of(step) not in names)
            routing = replace(trial.steps, after=())
            if routing in self._polished or not is_near(trial, ranked[0]):
                continue
            routed_s = self._forecast.recipe_s(
                replace(routing, after=kept), slot.worker
            ) - self._forecast.step_s("")
            bare = replace(routing, after=(*kept, *(efforts.set(step, 0) for step in passes)))
            room_s = _PLANNED * (within_s - self._forecast.recipe_s(bare, slot.worker))
            if room_s < max(_LEAST_RUN_S, routed_s):
                continue
            shares = ((step, room_s * efforts.of(step) / total_effort) for step in passes)
            after = (efforts.set(step, self._forecast.effort_for(step, seconds)) for step, seconds in shares)
            if proposal := self._admit(replace(routing, after=(*kept, *after)), POLISH, trial, slot):
                self._polished.add(routing)
                return replace(proposal, within_s=within_s)
        return None
