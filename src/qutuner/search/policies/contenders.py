"""Finds which starts deserve a long run: each is tried with no effort, and the close ones with a little."""

from __future__ import annotations

from dataclasses import replace

from qutuner.search.admission import Proposal, Slot, is_near
from qutuner.search.policies.interface import SearchState
from qutuner.search.policies.planning import Planning
from qutuner.search.policies.starts import Suggestions
from qutuner.search.trials import Trial
from qutuner.steps import STOP, Steps, name_of, parameters_of

SURVEY, COMPARE = "survey", "compare"
CLOSE = 1.05  # Times the best cost.

# Shares of the budget.
_SURVEY_ENDS, _COMPARING_ENDS = 0.12, 0.2
_ONE_SURVEY = 0.1
_ONE_COMPARISON = 0.015  # For its router, and as much for its last passes.

_COMPARED = 5
_USEFUL_RUN_S = 0.8

Approach = tuple[tuple[str, ...], str]  # The passes before routing, and the router's name.


def _approach(steps: Steps) -> Approach:
    return tuple(map(name_of, steps.before)), name_of(steps.router)


class Contenders:
    def __init__(self, state: SearchState, planning: Planning, suggestions: Suggestions) -> None:
        self._state, self._planning, self._suggestions = state, planning, suggestions
        self._budget, self._forecast, self._efforts = state.budget, state.forecast, state.forecast.efforts
        self._best: dict[Approach, Trial] = {}
        self._issued: set[tuple[str, Approach]] = set()
        self._running = 0

    @property
    def are_awaited(self) -> bool:
        return self._running > 0 and self._budget.spent_share < _COMPARING_ENDS

    def ranked(self) -> list[Trial]:
        """The best result of each approach whose router can use more effort, best first."""
        trials, tried = self._state.trials, list(self._best.values())
        quickest = self._state.space.quickest
        first = trials.by_recipe.get(quickest) if quickest else None
        if first and all(router != name_of(first.steps.router) for _, router in self._best):
            tried.append(first)  # It speaks for its router where there was no time for a survey.
        usable = (t for t in tried if self._efforts.is_anytime(t.steps.router) and self._counts(t))
        return sorted(usable, key=trials.rank, reverse=True)

    def propose(self, slot: Slot, may_compare: bool) -> Proposal | None:
        if proposal := self._survey(slot) or (self._compare(slot) if may_compare else None):
            self._issued.add((proposal.move, _approach(proposal.steps)))
            self._running += 1
        return proposal

    def observe(self, proposal: Proposal, trial: Trial | None) -> None:
        self._running -= proposal.move in (SURVEY, COMPARE)
        if trial is None or trial.shrinkage is not None:
            return
        was_cut_short = proposal.move == SURVEY and STOP in parameters_of(trial.steps.router)
        if was_cut_short and any(is_near(other, trial, CLOSE) for other in self.ranked()):
            return  # It may have fallen back on another router's result.
        best = self._best.get(approach := _approach(trial.steps))
        if self._counts(trial) and (best is None or not self._counts(best) or trial.score > best.score):
            self._best[approach] = trial

    def _counts(self, trial: Trial) -> bool:
        return self._state.trials.is_believed(trial) and not self._state.trials.has_excess_t_gates(trial)

    def _survey(self, slot: Slot) -> Proposal | None:
        """Each anytime router gets a turn. The other starts get one if they are quick and time is left."""
        total_s, planning = self._budget.total_s, self._planning
        room_s = min(_ONE_SURVEY * total_s, _SURVEY_ENDS * total_s - self._budget.elapsed_s)
        routers = {router for _, (_, router) in self._issued} | {router for _, router in self._best}
        quickest = self._state.space.quickest
        is_slow = quickest is not None and self._forecast.recipe_s(quickest) > 2 * _ONE_SURVEY * total_s
        tried = routers | {name_of(quickest.router)} if quickest and is_slow else routers
        starts, after = (*self._state.space.starts, *self._suggestions.recipes), planning.last_passes(0)
        for start in sorted(
            starts,
            key=lambda start: name_of(start.router) in tried or not self._efforts.is_anytime(start.router),
        ):
            light = replace(start, router=self._efforts.set(start.router, 0), after=after)
            if (steps := planning.moves.fit(light)) is None or (SURVEY, _approach(steps)) in self._issued:
                continue
            is_owed = self._efforts.is_anytime(steps.router) and name_of(steps.router) not in routers
            is_quick = self._forecast.recipe_s(steps, slot.worker) <= room_s
            if (is_owed or is_quick) and (proposal := planning.admit(steps, SURVEY, None, slot)):
                # A survey leaves time for a long run, unless it may be the only candidate of a long circuit.
                longest_s = max(_ONE_SURVEY * total_s, (total_s - _USEFUL_RUN_S) / 2)
                is_only_hope = not routers and total_s >= 2 * _USEFUL_RUN_S
                share = 0.5 if is_owed else 2 * _ONE_SURVEY
                return replace(proposal, step_share=share, within_s=None if is_only_hope else longest_s)
        return None

    def _compare(self, slot: Slot) -> Proposal | None:
        """Steps gain unequally from effort, so those near the best run again with some, and are timed."""
        ranked, total_s, planning = self.ranked(), self._budget.total_s, self._planning
        near = {trial.cost: trial for trial in reversed(ranked) if is_near(trial, ranked[0])}.values()
        best_by_router = {name_of(trial.steps.router): trial for trial in near}.values()
        after = planning.last_passes(run_s := _ONE_COMPARISON * total_s)
        for trial in sorted(near, key=lambda trial: (trial not in best_by_router, -trial.score))[:_COMPARED]:
            steps = replace(trial.steps, router=planning.lasting(trial.steps.router, run_s), after=after)
            ends_s = self._budget.elapsed_s + self._forecast.recipe_s(steps, slot.worker)
            is_due = ends_s < _COMPARING_ENDS * total_s and (COMPARE, _approach(steps)) not in self._issued
            if is_due and (proposal := planning.admit(steps, COMPARE, trial, slot)):
                return proposal
        return None
