"""The recipes that a search starts from: the models' suggestions and the compiler's own."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace

from qutuner.compilers.interface import Space
from qutuner.search.admission import Admission, Proposal, Slot
from qutuner.search.ledger import Ledger, Trial
from qutuner.search.moves import Moves
from qutuner.search.pace import Pace
from qutuner.search.plans import Plan
from qutuner.steps import Steps

_SHARE = 0.4  # Of the budget, in which the starts have the workers to themselves.
_SLOW_SHARE = 0.3  # Of the budget. A start that is forecast to take more goes last.
_PATIENCE = 6


class Opening:
    def __init__(
        self,
        plan: Plan,
        space: Space,
        ledger: Ledger,
        pace: Pace,
        moves: Moves,
        admission: Admission,
        suggestions: Future[Sequence[Steps]],
    ) -> None:
        self.first_valid: Trial | None = None
        self.suggested: list[Steps] = []
        self._baseline, self._ledger, self._pace = space.baseline, ledger, pace
        self._moves, self._admission = moves, admission
        self._suggestions: Future[Sequence[Steps]] | None = suggestions
        self._stops_at_first_valid = plan.first_valid_start
        self._starts = [] if plan.first_valid_start else list(space.starts)
        self._starts += [moves.scatter(weighed=pace.measures) for _ in range(plan.random_starts)]
        self._owed = set(self._starts)  # Tried even when the suggestions have stopped paying.
        self._without_gain = 0
        for steps in space.starts:
            moves.recommend(steps)

    @property
    def awaits_suggestions(self) -> bool:
        return self._suggestions is not None

    @property
    def is_paying(self) -> bool:
        return self._pace.spent_share < _SHARE and (self._without_gain < _PATIENCE or bool(self._owed))

    def take_suggestions(self) -> None:
        """The models' recipes go first, with the compiler's own between them, since a model can be wrong."""
        if self._suggestions is None or not self._suggestions.done():
            return
        self.suggested = [replace(steps, seed=self._baseline.seed) for steps in self._suggestions.result()]
        self._suggestions = None
        for steps in self.suggested[:10]:
            self._moves.recommend(steps)
        pairs = itertools.zip_longest(self.suggested, self._starts)
        self._starts = [steps for pair in pairs for steps in pair if steps is not None]

    def propose(self, slot: Slot) -> Proposal | None:
        for given in (
            list(self._starts) if self._stops_at_first_valid else sorted(self._starts, key=self._delay)
        ):
            steps = self._moves.fit(given)
            if steps is not None and self._admission.must_wait(steps):
                continue
            quick = steps and self._admission.rehearsal(steps)
            if quick and (proposal := self._admission.admit(self._moves.fit(quick), "start", None, slot)):
                return proposal
            self._starts.remove(given)
            self._owed.discard(given)
            if steps == self._baseline and self._stops_at_first_valid:
                self.first_valid = self._ledger.baseline
                return None
            if proposal := self._admission.admit(steps, "start", None, slot):
                return proposal
        return None

    def learn(self, valid: Trial | None, gained: bool) -> None:
        self.first_valid = self.first_valid or valid
        self._without_gain = 0 if gained else self._without_gain + 1

    def retry(self, steps: Steps) -> None:
        """A start that failed gets another turn, in which the pass to blame is left out."""
        if not self._stops_at_first_valid:
            self._starts.insert(0, steps)
            self._owed.add(steps)

    def _delay(self, steps: Steps) -> tuple[bool, ...]:
        return (
            self._ledger.baseline is None and steps.router == self._baseline.router,  # It may be stuck there.
            self._pace.predict_s(steps) > _SLOW_SHARE * self._pace.budget_s,
            self._without_gain >= _PATIENCE and steps not in self._owed,
        )
