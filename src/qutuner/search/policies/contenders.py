"""Finds which approaches deserve a long run: the promising run with no effort, the close with some."""

from __future__ import annotations

from dataclasses import replace

from qutuner.models.advice import Approach, approach_of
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

_OVERRUN, _RISKED = 3.0, 0.15  # Times a forecast, and of the time left.
_COMPARED = 5
_USEFUL_RUN_S = 0.8
# In expected gain.
_PRICE_OF_TIME = 0.06  # Of all that is left, at the least.
_WORTH_A_DELAY = 0.015  # Of the long runs, past the time for surveys.
_LEAST_PROMISE = 0.0002


class Contenders:
    def __init__(self, state: SearchState, planning: Planning, suggestions: Suggestions) -> None:
        self._state, self._planning, self._suggestions = state, planning, suggestions
        self._budget, self._forecast, self._efforts = state.budget, state.forecast, state.forecast.efforts
        self._counts = state.trials.counts
        self._best: dict[Approach, Trial] = {}
        self._issued: set[tuple[str, Approach]] = set()
        self._failed: set[Approach] = set()
        self._running = 0

    @property
    def are_awaited(self) -> bool:
        return self._running > 0 and self._budget.spent_share < _COMPARING_ENDS

    def ranked(self) -> list[Trial]:
        """The best result of each approach whose router can use more effort, best first."""
        trials, tried = self._state.trials, list(self._best.values())
        quickest = self._state.space.quickest
        first = trials.by_recipe.get(quickest) if quickest else None
        if first and all(name_of(router) != name_of(first.steps.router) for _, router in self._best):
            tried.append(first)  # It speaks for its router where there was no time for a survey.
        usable = (t for t in tried if self._efforts.is_anytime(t.steps.router) and self._counts(t))
        return sorted(usable, key=trials.rank, reverse=True)

    def propose(self, slot: Slot, may_compare: bool) -> Proposal | None:
        if proposal := self._survey(slot) or (self._compare(slot) if may_compare else None):
            self._issued.add((proposal.move, approach_of(proposal.steps)))
            self._running += 1
        return proposal

    def observe(self, proposal: Proposal, trial: Trial | None) -> None:
        self._running -= proposal.move in (SURVEY, COMPARE)
        if proposal.move == SURVEY and (trial is None or not self._counts(trial)):
            self._failed.add(approach_of(proposal.steps))
        if trial is None or trial.shrinkage is not None:
            return
        was_cut_short = proposal.move == SURVEY and STOP in parameters_of(trial.steps.router)
        if was_cut_short and any(is_near(other, trial, CLOSE) for other in self.ranked()):
            return  # It may have fallen back on another router's result.
        best = self._best.get(approach := approach_of(trial.steps))
        if self._counts(trial) and (best is None or not self._counts(best) or trial.score > best.score):
            self._best[approach] = trial

    def _survey(self, slot: Slot) -> Proposal | None:
        """An approach gets a turn if it promises more than its time would gain in a long run of the best."""
        budget, planning, total_s = self._budget, self._planning, self._budget.total_s
        room_s = min(_ONE_SURVEY * total_s, _SURVEY_ENDS * total_s - budget.elapsed_s)
        effort_gain = max(_PRICE_OF_TIME, sum(self._suggestions.advice.effort_gains))
        cores = max(1, budget.workers - (self._state.trials.baseline is None))
        price = effort_gain / (cores * slot.within_s)
        surveyed = {approach for _, approach in self._issued}
        held = (surveyed | self._best.keys()) - self._failed
        after = planning.last_passes(0)
        for start, promise in self._suggestions.beliefs.approaches_by_promise(held).items():
            light = replace(start, router=self._efforts.set(start.router, 0), after=after)
            if promise < _LEAST_PROMISE or (steps := planning.moves.fit(light)) is None:
                continue
            if (SURVEY, approach_of(steps)) in self._issued:
                continue
            if (risked_s := self._risked_s(steps)) > _RISKED * slot.within_s:
                continue
            seconds = self._forecast.recipe_s(steps, slot.worker) + risked_s
            is_owed = promise - price * seconds > _WORTH_A_DELAY
            is_quick = seconds <= room_s and promise > price * seconds
            if (is_owed or is_quick) and (proposal := planning.admit(steps, SURVEY, None, slot)):
                # A survey leaves time for a long run, unless it may be the only candidate of a long circuit.
                longest_s = max(_ONE_SURVEY * total_s, (total_s - _USEFUL_RUN_S) / 2)
                is_only_hope = not held and total_s >= 2 * _USEFUL_RUN_S
                share = 0.5 if is_owed else 2 * _ONE_SURVEY
                return replace(proposal, step_share=share, within_s=None if is_only_hope else longest_s)
        return None

    def _risked_s(self, steps: Steps) -> float:
        """A compiler's own pass cannot be stopped with a result, and its time is the hardest to predict."""
        entries = ((step, self._state.catalogue[step]) for step in steps.before)
        stock = (step for step, entry in entries if not entry.is_native and not entry.is_structural)
        return _OVERRUN * sum(map(self._forecast.step_s, stock))

    def _compare(self, slot: Slot) -> Proposal | None:
        """Steps gain unequally from effort, so those near the best run again with some, and are timed."""
        ranked, total_s, planning = self.ranked(), self._budget.total_s, self._planning
        near = {trial.cost: trial for trial in reversed(ranked) if is_near(trial, ranked[0])}.values()
        best_by_router = {name_of(trial.steps.router): trial for trial in near}.values()
        after = planning.last_passes(run_s := _ONE_COMPARISON * total_s)
        for trial in sorted(near, key=lambda trial: (trial not in best_by_router, -trial.score))[:_COMPARED]:
            steps = replace(trial.steps, router=planning.lasting(trial.steps.router, run_s), after=after)
            ends_s = self._budget.elapsed_s + self._forecast.recipe_s(steps, slot.worker)
            is_due = ends_s < _COMPARING_ENDS * total_s and (COMPARE, approach_of(steps)) not in self._issued
            if is_due and (proposal := planning.admit(steps, COMPARE, trial, slot)):
                return proposal
        return None
