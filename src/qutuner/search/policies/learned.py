"""The default policy: the models' suggestions, then whichever move has been paying."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from qutuner.passes.entry import Stage
from qutuner.search.admission import Proposal, Slot
from qutuner.search.policies import surrogate_loading
from qutuner.search.policies.interface import SearchState
from qutuner.search.policies.local_search import LocalSearch
from qutuner.search.policies.long_runs import LongRuns
from qutuner.search.policies.starts import Starts
from qutuner.search.trials import Trial
from qutuner.steps import Steps

# Each move's share of the time before any has paid.
_SHARES = {
    "reseed": 0.5,
    "start": 0.12,
    Stage.ROUTER: 0.1,
    Stage.BEFORE: 0.16,
    Stage.AFTER: 0.12,
    "guided": 0.25,
    "effort": 0.08,
}
_SURROGATE_SHARE = 0.05  # Of the workers' time.
_LEAST_OBSERVATIONS = 6  # For the surrogate.
_LOADING_AFTER_S, _LOADING_S = (
    1.0,
    3.0,
)  # BoTorch's import slows this thread, so it keeps clear of the deadline.
_SHORTLIST = 5  # Steps for each fit of the surrogate, which can take longer than a small circuit.
_LONGEST_NEW_PASS = 0.25  # Of the horizon.
_EFFORT_GROWTH = (2, 8)  # The least and the most by which one move multiplies an effort.


@dataclass
class _Account:
    """The time that a move has had, divided by its weight, and its recent gains."""

    share: float
    spent: float = 0.0
    gain: float = 0.0


class LearnedPolicy(LocalSearch):
    """`max_steps` bounds the refinement, which follows the starts."""

    def __init__(self, state: SearchState, max_steps: float = math.inf) -> None:
        super().__init__(state, state.forecast.step_s, _SHORTLIST)
        self._budget, self._max_steps = state.budget, max_steps
        self._starts = Starts(state, self._moves, self._suggestions)
        self._long_runs = LongRuns(state, self._moves, self._suggestions)
        self._last_gain_at, self._last_gain_s = 0, 0.0
        moves = [*["reseed"] * state.space.free_seed, "start", *self._moves.stages, "guided"]
        self._accounts = {
            move: _Account(_SHARES[move]) for move in (*moves, *["effort"] * state.budget.timed)
        }

    def propose(self, slot: Slot) -> Proposal | None:
        if self._suggestions.take():
            for trial in self._trials:
                self._suggestions.beliefs.observe(trial)
        if self._suggestions.are_awaited:
            return None
        self._take_shortlist()
        are_changes_spent = bool(self._families.leading()) and self._is_finished()
        if self._max_steps and self._long_runs.is_wanted(are_changes_spent):
            proposal = self._long_runs.propose(slot)
            if proposal or self._long_runs.reserves(slot):
                return proposal
        if (proposal := self._next(slot)) is None:
            return None
        return replace(proposal, screened=True, step_share=self._step_share(proposal))

    def observe(self, proposal: Proposal, trial: Trial | None, seconds: float) -> None:
        if gain := self._note_gain(proposal, trial):
            self._last_gain_at, self._last_gain_s = self._admission.issued, self._budget.elapsed_s
        if trial is not None:
            self._suggestions.beliefs.observe(trial)
        self._long_runs.observe(proposal, trial)
        if self._long_runs.made(proposal):
            return
        if proposal.parent is not None:
            self._note_change(proposal.parent, proposal.steps, trial)
        else:
            self._starts.observe(gain > 0)
            if trial is None:
                self._starts.retry(proposal.steps)
        if proposal.is_refinement:
            account = self._accounts[proposal.move]
            account.spent += (seconds - proposal.predicted_s) / self._weight(account)
            if gain:
                for other in self._accounts.values():
                    other.gain *= 0.6
                account.gain += math.sqrt(gain)

    def _next(self, slot: Slot) -> Proposal | None:
        if (self._starts.is_paying or not self._families.leading()) and (
            proposal := self._starts.propose(slot)
        ):
            return proposal
        if not self._families.leading() or self._is_finished():
            return None
        self._moves.reconsider(_LONGEST_NEW_PASS * self._horizon_s())
        return self._refinement(self._refine(slot))

    def _step_share(self, proposal: Proposal) -> float:
        if proposal.move != "start":
            return 0.15
        return 0.5 if self._trials.leader in (None, self._trials.floor) else 0.25

    def _is_finished(self) -> bool:
        if self._refined >= self._max_steps or self._long_runs.has_stopped_paying:
            return True
        # A larger circuit has more outcomes to find, and a search that gained late may gain again.
        if self._steps_without_gain >= max(30 + 10 * self._stakes(), self._last_gain_at):
            return True
        if not self._budget.timed or self._steps_without_gain < 20:
            return False
        return self._budget.elapsed_s - self._last_gain_s > self._horizon_s()

    def _stakes(self) -> float:
        """The two-qubit gates that are left to remove, counted more highly under a long budget."""
        generosity = max(1.0, self._budget.total_s / 5) ** 0.25 if self._budget.timed else 1.0
        return generosity * self._families.leading()[0].best.cost.two_qubit

    def _horizon_s(self) -> float:
        """How long a further gain is worth waiting for."""
        return min(self._budget.total_s, 0.15 + 0.12 * self._stakes())

    def _weight(self, account: _Account) -> float:
        total = sum(other.gain for other in self._accounts.values())
        return account.share + (0.5 * account.gain / total if total else 0.0)

    def _penalty(self, proposal: Proposal) -> float:
        return math.log(proposal.predicted_s)

    def _refine(self, slot: Slot) -> Proposal | None:
        for move, account in sorted(self._accounts.items(), key=lambda item: item[1].spent):
            if proposal := self._make(move, slot):
                for other in self._accounts.values():  # A move with nothing to offer saves up no turns.
                    other.spent = max(other.spent, account.spent)
                account.spent += proposal.predicted_s / self._weight(account)
                return proposal
        return None

    def _make(self, move: str, slot: Slot) -> Proposal | None:
        if move == "start":
            return self._starts.propose(slot)
        if move == "reseed":
            return self._reseed(slot)
        if move == "effort":
            return self._raise_effort(slot)
        if move == "guided":
            return self._guided(
                slot, self._affords_fit() and len(self._observations()) >= _LEAST_OBSERVATIONS
            )
        return self._draw(Stage(move), slot)

    def _affords_fit(self) -> bool:
        """Under a budget the search goes on without the surrogate, which loads during a long search."""
        budget = self._budget
        if not budget.timed:
            return True
        if budget.elapsed_s > _LOADING_AFTER_S and budget.left_s > _LOADING_S:
            surrogate_loading.start_loading()
        is_within_share = self._surrogate_s <= _SURROGATE_SHARE * budget.workers * budget.elapsed_s
        return surrogate_loading.is_loaded.is_set() and is_within_share

    def _reseed(self, slot: Slot) -> Proposal | None:
        def seconds(steps: Steps) -> float:
            return self._state.forecast.recipe_s(replace(steps, seed=-1), slot.worker)

        for parent in self._families.worth_a_seed(seconds):
            steps = self._moves.fit(self._moves.reseed(parent.steps))
            if proposal := self._admission.admit(steps, "reseed", parent, slot):
                return proposal
        return None

    def _raise_effort(self, slot: Slot) -> Proposal | None:
        """A leading recipe with more effort on its router or on one of its last passes, as time allows."""
        forecast, parent = self._state.forecast, self._parent(Stage.AFTER)
        steps, efforts = parent.steps, forecast.efforts
        room_s = _LONGEST_NEW_PASS * min(slot.within_s, self._horizon_s())
        names = [steps.router, *steps.after]
        least, most = _EFFORT_GROWTH
        for place in self._rng.sample(range(len(names)), len(names)):
            had = max(efforts.of(names[place]), 1)
            effort = min(most * had, forecast.effort_for(names[place], room_s))
            if not efforts.is_anytime(names[place]) or effort < least * had:
                continue
            router, *after = (
                efforts.set(name, effort) if at == place else name for at, name in enumerate(names)
            )
            raised = self._moves.fit(replace(steps, router=router, after=tuple(after)))
            if proposal := self._admission.admit(raised, "effort", parent, slot):
                return proposal
        return None
