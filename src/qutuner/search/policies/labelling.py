"""The search that makes a label as the paper does: given and random starts, then expected improvement."""

from __future__ import annotations

import math

from qutuner.search.admission import Proposal, Slot
from qutuner.search.policies.interface import SearchState
from qutuner.search.policies.local_search import DRAWS, LocalSearch
from qutuner.search.trials import Trial
from qutuner.steps import Steps

_SHORTLIST = 5  # Steps for each fit of the surrogate, which can take longer than a small circuit.
_LONGEST_PASS_S, _LONGEST_PASS_S_PER_GATE = 0.04, 0.03


class LabellingPolicy(LocalSearch):
    """Neither `max_steps` nor `patience`, the steps without gain, ends it before `least_evaluations`."""

    def __init__(
        self, state: SearchState, max_steps: int, patience: int, random_starts: int, least_evaluations: int
    ) -> None:
        super().__init__(state, state.forecast.step_s, _SHORTLIST)
        self._max_steps, self._patience, self._least_evaluations = max_steps, patience, least_evaluations
        self._starts = [*state.space.starts, *(self._random_recipe() for _ in range(random_starts))]

    def propose(self, slot: Slot) -> Proposal | None:
        self._suggestions.take()
        while self._starts:
            steps = self._moves.fit(self._starts[0])
            if steps and self._admission.must_wait(steps):
                return None
            del self._starts[0]
            if proposal := self._admission.admit(steps, "start", None, slot):
                return proposal
        if self._admission.pending or not (leading := self._families.leading()) or self._is_finished():
            return None
        self._moves.reconsider(_LONGEST_PASS_S + _LONGEST_PASS_S_PER_GATE * leading[0].best.cost.two_qubit)
        return self._refinement(self._guided(slot) or self._restart(slot))

    def observe(self, proposal: Proposal, trial: Trial | None, seconds: float) -> None:
        self._note_gain(proposal, trial)
        if proposal.parent is not None:
            self._note_change(proposal.parent, proposal.steps, trial)
        elif trial is None:  # It gets another turn, in which the pass to blame is left out.
            self._starts.insert(0, proposal.steps)

    def _penalty(self, proposal: Proposal) -> float:
        return math.log(proposal.predicted_s)

    def _random_recipe(self) -> Steps:
        return self._moves.scatter(weighed=self._state.budget.reads_clock)

    def _is_finished(self) -> bool:
        if self._admission.issued < self._least_evaluations:
            return False
        return self._refined >= self._max_steps or self._steps_without_gain >= self._patience

    def _restart(self, slot: Slot) -> Proposal | None:
        """A tiny circuit's best recipe can run out of neighbours while evaluations are still owed."""
        if self._admission.issued >= self._least_evaluations:
            return None
        drawn = (self._moves.fit(self._random_recipe()) for _ in range(DRAWS))
        return next(
            filter(None, (self._admission.admit(steps, "start", None, slot) for steps in drawn)), None
        )
