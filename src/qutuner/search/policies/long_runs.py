"""How to spend a budget where effort keeps paying: on a long circuit, or once small changes have been tried.

Each worker goes through rounds of its own: a long run of the best router, and then one of the last passes on
the best circuit that it holds.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from qutuner.search.admission import Proposal, Slot, is_near
from qutuner.search.policies.contenders import CLOSE, COMPARE, SURVEY, Contenders
from qutuner.search.policies.interface import SearchState
from qutuner.search.policies.moves import Moves
from qutuner.search.policies.outlooks import Outlooks, router_of
from qutuner.search.policies.planning import Planning
from qutuner.search.policies.starts import Suggestions
from qutuner.search.trials import Trial
from qutuner.steps import Steps, name_of
from qutuner.workers.tasks import BorrowedWorker

# The two-qubit gates that more effort must be expected to save, for long runs to come first, or at all.
_WORTH_FIRST, _WORTH_AT_ALL = 10.0, 0.1
_LEAST_EFFORT_GAIN = 0.008  # The models' small predictions are noise.

ROUTE, POLISH = "route", "polish"

_SMALL_CHANGES_END, _TOO_SHORT = 0.3, 0.1  # Of the budget.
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
        self._planning = Planning(state, moves, suggestions)
        self._suggestions = suggestions
        self._contenders = Contenders(state, self._planning, suggestions)
        self._outlooks = Outlooks(state, suggestions)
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
        saved = sum(self._effort_gains()) * self._trials.leader.cost.two_qubit
        return saved >= (_WORTH_AT_ALL if is_late or self._has_begun else _WORTH_FIRST)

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
        routing, ending = self._effort_gains()
        routing_share = 0.25 + 0.55 * routing / (routing + ending)
        if slot.worker in self._has_routed:
            self._has_routed.remove(slot.worker)
            polishing_s = (1 - routing_share) * usable_s
            is_last = slot.within_s < polishing_s + usable_s / 2
            if proposal := self._polish(slot, slot.within_s if is_last else polishing_s):
                return proposal
        round_s = slot.within_s / max(1, slot.within_s // usable_s)
        if self._idle_rounds >= _PATIENCE * self._budget.workers:
            return None
        return self._route(slot, routing_share * round_s) or self._polish(slot, round_s)

    def observe(self, proposal: Proposal, trial: Trial | None) -> None:
        """Of every move, since small changes also show which approach is best."""
        parent, leader = proposal.parent, self._trials.leader
        if proposal.move != POLISH:
            self._contenders.observe(proposal, trial)
        elif trial and parent:
            self._outlooks.observe_polish(trial)
            if trial.score < parent.score + _LEAST_GAIN:
                self._polished.add(self._open_ended(trial.steps))
        mark = self._last_gain
        if leader and not (mark and self._trials.may_win(mark) and leader.score < mark.score + _LEAST_GAIN):
            self._idle_rounds, self._last_gain = 0, leader

    def _effort_gains(self) -> list[float]:
        return [max(gain, _LEAST_EFFORT_GAIN) for gain in self._suggestions.advice.effort_gains]

    def _awaits_contenders(self) -> bool:
        return self._contenders.are_awaited and not self._routings and not self._polished

    def _route(self, slot: Slot, within_s: float) -> Proposal | None:
        contenders, planning = self._contenders.ranked(), self._planning
        hopeful, bests = self._outlooks.hopeful(contenders), {router_of(t): t for t in reversed(contenders)}
        close = [
            trial
            for trial in contenders
            if is_near(
                trial, bests[router_of(trial)] if router_of(trial) in hopeful else contenders[0], CLOSE
            )
        ]
        close = [trial for trial in close if not self._outlooks.is_beaten(router_of(trial))] or close
        after = planning.last_passes(_JUDGING_SHARE * within_s)
        for trial in sorted(close, key=lambda t: (self._routings[router_of(t)], router_of(t) not in hopeful)):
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
        for trial, so_far in self._unpolished(slot) if any(map(self._efforts.is_anytime, bare)) else ():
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

    def _unpolished(self, slot: Slot) -> list[tuple[Trial, Steps]]:
        """Those near the best, and each hopeful router's best. A worker's own go first, if as good."""
        trials, hopeful = self._trials, self._outlooks.hopeful(self._contenders.ranked())
        ranked = sorted(filter(trials.is_promising, trials), key=trials.rank, reverse=True)
        left = {t: so_far for t in ranked if (so_far := self._open_ended(t.steps)) not in self._polished}
        bests = {router_of(trial): trial for trial in reversed(left) if router_of(trial) in hopeful}.values()
        near = [trial for trial in left if is_near(trial, next(iter(left))) or trial in bests]
        good = (trial for trial in near if is_near(trial, near[0], CLOSE) or trial in bests)
        held = [t for t in good if slot.worker and slot.worker.cached_steps(t.steps) >= len(left[t].names)]
        return [(trial, left[trial]) for trial in sorted(near, key=lambda trial: trial not in held)]

    def _open_ended(self, steps: Steps) -> Steps:
        """Without the pass that ends every polish, whose work the next would undo."""
        endings = [name_of(step) for step in self._planning.last_passes(0)[-1:]]
        is_closed = [name_of(step) for step in steps.after[-1:]] == endings
        return replace(steps, after=steps.after[:-1]) if is_closed else steps
