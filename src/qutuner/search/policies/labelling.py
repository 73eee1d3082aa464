"""The search that makes a label: random starts too, a set number of steps, and every result counted."""

from __future__ import annotations

from collections.abc import Sequence

from qutuner.search.admission import Proposal, Slot
from qutuner.search.policies.interface import SearchState
from qutuner.search.policies.learned import LearnedPolicy
from qutuner.search.policies.local_search import DRAWS
from qutuner.steps import Steps


class LabellingPolicy(LearnedPolicy):
    """Neither `max_steps` nor `patience`, the steps without gain, ends it before `least_evaluations`."""

    def __init__(
        self, state: SearchState, max_steps: int, patience: int, random_starts: int, least_evaluations: int
    ) -> None:
        self._patience, self._random_starts, self._least_evaluations = (
            patience,
            random_starts,
            least_evaluations,
        )
        super().__init__(state, max_steps)

    def propose(self, slot: Slot) -> Proposal | None:
        self._suggestions.take()
        return self._next(slot)

    def _first_recipes(self) -> Sequence[Steps]:
        return [*self._state.space.starts, *(self._random_recipe() for _ in range(self._random_starts))]

    def _random_recipe(self) -> Steps:
        return self._moves.scatter(weighed=self._budget.reads_clock)

    def _is_finished(self) -> bool:
        if self._admission.issued < self._least_evaluations:
            return False
        return self._refined >= self._max_steps or self._steps_without_gain >= self._patience

    def _refine(self, slot: Slot) -> Proposal | None:
        return self._step(slot) or self._restart(slot)

    def _step(self, slot: Slot) -> Proposal | None:
        return super()._refine(slot)

    def _restart(self, slot: Slot) -> Proposal | None:
        """A tiny circuit's best recipe can run out of neighbours while evaluations are still owed."""
        if self._admission.pending or self._admission.issued >= self._least_evaluations:
            return None
        drawn = (self._moves.fit(self._random_recipe()) for _ in range(DRAWS))
        return next(
            filter(None, (self._admission.admit(steps, "start", None, slot) for steps in drawn)), None
        )


class GuidedLabellingPolicy(LabellingPolicy):
    """As the paper labels: every step is by expected improvement, and waits for the results before it."""

    def _step(self, slot: Slot) -> Proposal | None:
        return None if self._admission.pending else self._guided(slot)


LABELLING_POLICIES = {"default": LabellingPolicy, "paper": GuidedLabellingPolicy}
