"""What the policies share: changing a leading recipe, choosing among changes by the surrogate, and gains."""

from __future__ import annotations

import math
import random
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import cache

from qutuner.passes.entry import Stage
from qutuner.search.admission import Proposal, Slot
from qutuner.search.policies.families import Families
from qutuner.search.policies.interface import SearchState
from qutuner.search.policies.moves import Moves
from qutuner.search.policies.starts import Suggestions
from qutuner.search.policies.surrogate_loading import new_surrogate
from qutuner.search.trials import Trial
from qutuner.steps import Steps

DRAWS = 12
LEAST_GAIN = 1e-12
_BATCH = 48
_DONORS = 16  # Of the suggestions, which lend their first or their last passes.
_DRAWS_IN_A_BATCH = 3  # Once most neighbours have been tried, more would cost more than compiling.


class LocalSearch:
    """A base for policies. `step_s` is the time by which a pass is drawn less often."""

    def __init__(self, state: SearchState, step_s: Callable[[str], float], shortlist_length: int) -> None:
        self._state, self._trials, self._admission = state, state.trials, state.admission
        self._rng = random.Random(state.seed)
        self._moves = Moves(state.space, self._rng, step_s, state.catalogue)
        self._moves.avoided = state.trials.avoided
        self._suggestions = Suggestions(state, self._moves)
        self._families = Families(state.trials, state.space.quickest)
        self._surrogate, self._surrogate_s = cache(new_surrogate), 0.0
        self._shortlist_length = shortlist_length
        self._shortlist: list[Proposal] = []
        self._scoring: Future[list[Proposal]] | None = None
        self._top: Trial | None = None
        self._refined = self._steps_without_gain = 0

    @property
    def is_thinking(self) -> bool:
        return self._suggestions.are_awaited or self._scoring is not None

    def _refinement(self, proposal: Proposal | None) -> Proposal | None:
        if proposal is None:
            return None
        self._refined += 1
        return replace(proposal, is_refinement=True)

    def _note_gain(self, proposal: Proposal, trial: Trial | None) -> float:
        """What the trial gained over the best before it, or 0."""
        trials, gain = self._trials, 0.0
        if trial is not None and trials.is_promising(trial):
            if self._top is None or not trials.is_promising(self._top):  # It may have been refuted since.
                self._top = trials.best_of(other for other in trials if other is not trial)
            rivals = (other.score for other in (self._top, trials.floor) if other and not other.rejected)
            gain = min(trial.score - max(rivals, default=-math.inf), 1.0)
        if gain > LEAST_GAIN:
            self._top, self._steps_without_gain = trial, 0
            return gain
        self._steps_without_gain += proposal.is_refinement
        return 0.0

    def _note_change(self, parent: Trial, steps: Steps, trial: Trial | None) -> bool:
        """Whether the change improved on its parent."""
        valid = trial is not None and self._trials.is_promising(trial)
        improved = valid and trial is not None and trial.score > parent.score + LEAST_GAIN
        self._moves.learn(parent.steps, steps, improved)
        return improved

    def _draw(self, stage: Stage, slot: Slot, draws: int = DRAWS) -> Proposal | None:
        for _ in range(draws):
            parent = self._parent(stage)
            steps = self._moves.fit(self._change(stage, parent.steps))
            if steps and stage is Stage.AFTER and slot.worker and slot.worker.should_leave(steps):
                continue
            if proposal := self._admission.admit(steps, stage, parent, slot):
                return proposal
        return None

    def _parent(self, stage: Stage) -> Trial:
        leading = self._families.leading()
        decay = 0.2 if stage is Stage.AFTER else 0.4
        return self._rng.choices(leading, [decay**place for place in range(len(leading))])[0].best

    def _change(self, stage: Stage, steps: Steps) -> Steps:
        if stage is Stage.ROUTER or self._rng.random() > 0.25:
            return self._moves.change(stage, steps)
        starts = self._state.space.starts or self._suggestions.recipes[:_DONORS]
        donor = self._rng.choice([*(f.best.steps for f in self._families.leading()), *starts])
        if stage is Stage.AFTER:
            return replace(steps, after=donor.after)
        return replace(steps, before=donor.before)

    def _guided(self, slot: Slot, may_fit: bool = True) -> Proposal | None:
        """The best of a batch of changes, by expected improvement less `_penalty`."""
        if proposal := self._from_shortlist(slot):
            return proposal
        if self._scoring is None and may_fit:
            self._scoring = self._score_changes(slot)
        self._take_shortlist()
        return self._from_shortlist(slot)

    def _penalty(self, proposal: Proposal) -> float:
        return 0.0

    def _observations(self) -> list[tuple[Steps, float]]:
        return [(trial.steps, trial.score) for trial in self._trials if self._trials.is_believed(trial)]

    def _take_shortlist(self) -> None:
        if self._scoring is not None and self._scoring.done():
            self._shortlist, self._scoring = self._scoring.result(), None

    def _from_shortlist(self, slot: Slot) -> Proposal | None:
        while self._shortlist:
            chosen = self._shortlist.pop(0)
            if proposal := self._admission.admit(
                self._moves.fit(chosen.steps), "guided", chosen.parent, slot
            ):
                return proposal
        return None

    def _score_changes(self, slot: Slot) -> Future[list[Proposal]] | None:
        if not (stages := self._moves.stages):
            return None
        started, observed = time.thread_time(), self._observations()
        drawn = (self._draw(self._rng.choice(stages), slot, _DRAWS_IN_A_BATCH) for _ in range(_BATCH))
        batch = list({proposal.steps: proposal for proposal in drawn if proposal}.values())
        self._surrogate_s += time.thread_time() - started
        if not batch:
            return None

        def shortlist() -> list[Proposal]:
            surrogate, started = self._surrogate(), time.thread_time()
            estimate = self._suggestions.advice.estimate
            worth = surrogate.log_expected_improvement(observed, [p.steps for p in batch], estimate)
            worth = worth - [self._penalty(proposal) for proposal in batch]
            self._surrogate_s += time.thread_time() - started
            return [batch[index] for index in (-worth).argsort(kind="stable")[: self._shortlist_length]]

        return self._state.background(shortlist)
