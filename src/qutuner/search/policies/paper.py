"""The paper's schedule: the first suggestion that compiles, perturbations of it, then guided steps."""

from __future__ import annotations

from qutuner.passes.entry import Stage
from qutuner.search.admission import Proposal, Slot
from qutuner.search.policies.interface import SearchState
from qutuner.search.policies.local_search import LocalSearch
from qutuner.search.policies.splices import Splice, Splices
from qutuner.search.trials import Trial
from qutuner.steps import Steps

_SPLICED_SHARE = 0.3  # Of the changes that are drawn.


class PaperPolicy(LocalSearch):
    """It gives no weight to time. `patience` is the guided steps without gain after which it stops."""

    def __init__(
        self, state: SearchState, perturbations: int = 10, max_steps: int = 20, patience: int = 5
    ) -> None:
        super().__init__(state, lambda step: 0.0, shortlist_length=1)
        self._perturbations, self._max_steps, self._patience = perturbations, max_steps, patience
        self._splices = Splices(state.space.baseline, self._moves.is_usable)
        self._untried: list[Steps] = []
        self._has_start = False

    def propose(self, slot: Slot) -> Proposal | None:
        if self._suggestions.take():
            self._untried = list(self._suggestions.recipes)
        self._take_shortlist()
        if self._trials.baseline is None:  # Every recipe begins with its routing.
            return None
        if not self._has_start:
            if self._admission.pending or self._suggestions.are_awaited:
                return None
            if proposal := self._start(slot):
                return proposal
        is_finished = self._refined >= self._max_steps or self._steps_without_gain >= self._patience
        if is_finished or not self._families.leading():
            return None
        self._moves.reconsider()
        if self._perturbations and (proposal := self._perturb(slot)):
            self._perturbations -= 1
            return proposal
        return None if self._admission.pending else self._refinement(self._guided(slot))

    def observe(self, proposal: Proposal, trial: Trial | None, seconds: float) -> None:
        self._note_gain(proposal, trial)
        if proposal.parent is None:
            self._has_start |= trial is not None and self._trials.is_promising(trial)
        elif self._note_change(proposal.parent, proposal.steps, trial):
            self._splices.note_gain(proposal.parent.steps, proposal.steps)

    def _start(self, slot: Slot) -> Proposal | None:
        while self._untried:
            steps = self._moves.fit(self._untried.pop(0))
            if steps == self._state.space.baseline:
                self._has_start = True
                return None
            if proposal := self._admission.admit(steps, "start", None, slot):
                return proposal
        return None

    def _perturb(self, slot: Slot) -> Proposal | None:
        """The leader with the most promising splice, or else with a small change."""
        parent = self._parent(Stage.AFTER)
        for splice in self._offered_splices():
            steps = self._moves.fit(splice.onto(parent.steps))
            if proposal := self._admission.admit(steps, Stage.AFTER, parent, slot):
                self._splices.note_tried(splice)
                return proposal
        return self._draw(Stage.AFTER, slot)

    def _offered_splices(self) -> list[Splice]:
        return self._splices.of([*self._suggestions.recipes, *self._state.space.starts])

    def _change(self, stage: Stage, steps: Steps) -> Steps:
        if self._rng.random() < _SPLICED_SHARE and (splices := self._offered_splices()):
            return self._rng.choice(splices).onto(steps)
        return super()._change(stage, steps)
