"""How to spend a budget where effort keeps paying: on a long circuit, or once small changes have been tried.

Each worker goes through rounds of its own: a long run of the best router, and then one of the last passes on
the best circuit that it holds.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from qutuner.search.admission import Proposal, Slot, is_near
from qutuner.search.policies.contenders import CLOSE, COMPARE, SURVEY, Contenders
from qutuner.search.policies.interface import SearchState
from qutuner.search.policies.moves import Moves
from qutuner.search.policies.planning import Planning
from qutuner.search.policies.starts import Suggestions
from qutuner.search.trials import Trial
from qutuner.steps import Steps, name_of
from qutuner.workers.tasks import BorrowedWorker

LONG, _SHORTEST = 200, 6  # Two-qubit gates in the leader.

ROUTE, POLISH = "route", "polish"

_SMALL_CHANGES_END, _TOO_SHORT = 0.3, 0.1  # Of the budget.
_ROUTING_SHARE = 0.55  # Of a round. The last passes have the rest.
_JUDGING_SHARE = 0.12  # Of a router's run, for the last passes by which it is judged.
_ROUND_S_PER_GATE, _LONGEST_ROUND_S = 0.04, 60.0
_LEAST_RUN_S = 0.05
_PLANNED = 0.9  # Of a run's time, since a step that is cut short loses more than one that ends early.
_PATIENCE = 4  # Rounds for each worker.
_LEAST_GAIN = 0.002


class LongRuns:
    def __init__(self, state: SearchState, moves: Moves, suggestions: Suggestions) -> None:
        self._trials, self._budget = state.trials, state.budget
        self._forecast, self._efforts = state.forecast, state.forecast.efforts
        self._is_possible = state.budget.timed and any(map(self._efforts.is_anytime, state.space.routers))
        self._planning = Planning(state, moves)
        self._contenders = Contenders(state, self._planning, suggestions)
        self._has_begun = False
        self._routings: Counter[str] = Counter()  # By router.
        self._has_routed: set[BorrowedWorker | None] = set()  # And has not polished since.
        self._polished: set[Steps] = set()
        self._idle_rounds = 0  # Begun since the last gain.
        self._last_gain: Trial | None = None

    @property
    def has_stopped_paying(self) -> bool:
        return self._idle_rounds >= _PATIENCE * self._budget.workers and not self._has_routed

    def is_wanted(self, are_changes_spent: bool) -> bool:
        if not self._is_possible or self._trials.leader is None or self.has_stopped_paying:
            return False
        is_late = are_changes_spent or self._budget.spent_share > _SMALL_CHANGES_END
        return self._trials.leader.cost.two_qubit >= (_SHORTEST if is_late or self._has_begun else LONG)

    def made(self, proposal: Proposal) -> bool:
        return proposal.move in (SURVEY, COMPARE, ROUTE, POLISH)

    def reserves(self, slot: Slot) -> bool:
        """Whether a worker for which there is no long run had better idle than make small changes."""
        is_ending = slot.within_s < _TOO_SHORT * self._budget.total_s and bool(self._polished)
        return is_ending or self._awaits_contenders()

    def propose(self, slot: Slot) -> Proposal | None:
        self._has_begun = True
        proposal = self._contenders.propose(slot, may_compare=not self._routings and not self._polished)
        if proposal or self._awaits_contenders():
            return proposal
        assert self._trials.leader is not None
        usable_s = min(_ROUND_S_PER_GATE * self._trials.leader.cost.two_qubit, _LONGEST_ROUND_S)
        if slot.worker in self._has_routed:
            self._has_routed.remove(slot.worker)
            polishing_s = (1 - _ROUTING_SHARE) * usable_s
            is_last = slot.within_s < polishing_s + usable_s / 2
            if proposal := self._polish(slot, slot.within_s if is_last else polishing_s):
                return proposal
        round_s = slot.within_s / max(1, slot.within_s // usable_s)
        if self._idle_rounds >= _PATIENCE * self._budget.workers:
            return None
        return self._route(slot, _ROUTING_SHARE * round_s) or self._polish(slot, round_s)

    def observe(self, proposal: Proposal, trial: Trial | None) -> None:
        """Of every move, since small changes also show which approach is best."""
        parent, leader = proposal.parent, self._trials.leader
        if proposal.move != POLISH:
            self._contenders.observe(proposal, trial)
        elif trial and parent and trial.score < parent.score + _LEAST_GAIN:
            self._polished.add(self._open_ended(trial.steps))
        mark = self._last_gain
        if leader and not (mark and self._trials.may_win(mark) and leader.score < mark.score + _LEAST_GAIN):
            self._idle_rounds, self._last_gain = 0, leader

    def _awaits_contenders(self) -> bool:
        return self._contenders.are_awaited and not self._routings and not self._polished

    def _route(self, slot: Slot, within_s: float) -> Proposal | None:
        contenders, planning = self._contenders.ranked(), self._planning
        close = [trial for trial in contenders if is_near(trial, contenders[0], CLOSE)]
        after = planning.last_passes(_JUDGING_SHARE * within_s)
        for trial in sorted(close, key=lambda trial: self._routings[name_of(trial.steps.router)]):
            router = trial.steps.router
            bare = planning.moves.reseed(
                replace(trial.steps, router=self._efforts.set(router, 0), after=after)
            )
            fixed_s = self._forecast.recipe_s(bare, slot.worker)
            longer = planning.lasting(router, room_s := _PLANNED * (within_s - fixed_s))
            is_too_short = self._efforts.of(longer) < self._efforts.of(router) / 2
            if room_s < max(_LEAST_RUN_S, fixed_s / 2) or is_too_short:
                continue
            if proposal := planning.admit(replace(bare, router=longer), ROUTE, trial, slot):
                self._routings[name_of(router)] += 1
                self._has_routed.add(slot.worker)
                self._idle_rounds += 1
                return replace(proposal, within_s=1.15 * within_s)
        return None

    def _polish(self, slot: Slot, within_s: float) -> Proposal | None:
        """Goes on from the best circuit that this worker holds, or can repeat in a small part of the time."""
        planning, forecast = self._planning, self._forecast
        bare = planning.last_passes(0)
        for trial, so_far in self._unpolished() if any(map(self._efforts.is_anytime, bare)) else ():
            again_s = forecast.recipe_s(so_far, slot.worker) - forecast.step_s("")
            fixed_s = forecast.recipe_s(replace(so_far, after=(*so_far.after, *bare)), slot.worker)
            room_s = _PLANNED * (within_s - fixed_s)
            spent_s = sum(map(self._efforts.of, so_far.after)) / 1000
            if room_s < max(_LEAST_RUN_S, again_s, spent_s / 4):
                continue
            steps = replace(so_far, after=(*so_far.after, *planning.last_passes(room_s)))
            if proposal := planning.admit(steps, POLISH, trial, slot):
                self._polished.add(so_far)
                return replace(proposal, within_s=within_s)
        return None

    def _unpolished(self) -> Iterator[tuple[Trial, Steps]]:
        trials, best = self._trials, None
        for trial in sorted(filter(trials.is_promising, trials), key=trials.rank, reverse=True):
            if (so_far := self._open_ended(trial.steps)) in self._polished:
                continue
            if not is_near(trial, best := best or trial):
                return
            yield trial, so_far

    def _open_ended(self, steps: Steps) -> Steps:
        """Without the pass that ends every polish, whose work the next would undo."""
        endings = [name_of(step) for step in self._planning.last_passes(0)[-1:]]
        is_closed = [name_of(step) for step in steps.after[-1:]] == endings
        return replace(steps, after=steps.after[:-1]) if is_closed else steps
