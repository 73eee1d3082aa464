"""The recipes that a search starts from: the models' suggestions and the compiler's own."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace

from qutuner.passes.entry import CatalogueEntry
from qutuner.search.admission import Proposal, Slot
from qutuner.search.policies.interface import SearchState
from qutuner.search.policies.moves import Moves
from qutuner.steps import Steps, name_of, parameters_of, step

_SHARE = 0.4  # Of the budget, in which the starts have the workers to themselves.
_SLOW_SHARE = 0.3  # Of the budget. A start that needs more, default efforts aside, goes last.
_PATIENCE = 6


class Suggestions:
    """The models' recipes, which arrive while the search runs."""

    def __init__(self, state: SearchState, moves: Moves) -> None:
        self.recipes: list[Steps] = []
        self.are_awaited = True
        self._state, self._moves = state, moves
        for steps in state.space.starts:
            moves.recommend(steps)

    def take(self) -> bool:
        """True the one time that they have just arrived."""
        if not self.are_awaited or not self._state.suggestions.done():
            return False
        seed = self._state.space.baseline.seed
        self.recipes = [
            self._with_allowances(replace(steps.map(self._plain), seed=seed))
            for steps in self._state.suggestions.result()
        ]
        self.are_awaited = False
        for steps in self.recipes[:10]:
            self._moves.recommend(steps)
        return True

    def _with_allowances(self, steps: Steps) -> Steps:
        """The models know nothing of what this call allows, such as a tolerance."""
        state = self._state
        spenders = (name for name in state.space.before if state.catalogue[name].runs_once)
        return replace(steps, before=(*steps.before, *spenders))

    def _plain(self, text: str) -> str:
        """Without the parameters that are at their defaults, so that one recipe has one spelling."""
        entry = self._state.catalogue.get(name_of(text))
        defaults = {key: setting.default for key, setting in entry.parameters.items()} if entry else {}
        return step(name_of(text), **{k: v for k, v in parameters_of(text).items() if v != defaults.get(k)})


class Starts:
    """The starts that are still untried."""

    def __init__(self, state: SearchState, moves: Moves, starts: Sequence[Steps]) -> None:
        self._state, self._moves = state, moves
        self._starts = list(starts)
        self._owed = set(starts)  # Tried even when the suggestions have stopped paying.
        self._without_gain = 0

    @property
    def is_paying(self) -> bool:
        return self._state.budget.spent_share < _SHARE and (
            self._without_gain < _PATIENCE or bool(self._owed)
        )

    def interleave(self, suggested: Sequence[Steps]) -> None:
        """The models' recipes go first, with the compiler's own between them, since a model can be wrong.

        A model that suggests none of our routers has not seen them, so the starts that use one go before.
        """

        def has_own_router(steps: Steps) -> bool:
            return self._state.catalogue.get(name_of(steps.router), CatalogueEntry).is_native

        first = [] if any(map(has_own_router, suggested)) else list(filter(has_own_router, self._starts))
        pairs = itertools.zip_longest(suggested, (steps for steps in self._starts if steps not in first))
        self._starts = [*first, *(steps for pair in pairs for steps in pair if steps is not None)]

    def propose(self, slot: Slot) -> Proposal | None:
        admission = self._state.admission
        for given in sorted(self._starts, key=self._delay):
            steps = self._moves.fit(given)
            if steps is not None and admission.must_wait(steps):
                continue
            if steps and (
                proposal := admission.admit(admission.low_effort_first(steps), "start", None, slot)
            ):
                return proposal
            if steps and not admission.fits(steps, slot):  # The forecast may yet fall.
                continue
            self._starts.remove(given)
            self._owed.discard(given)
            if proposal := admission.admit(steps, "start", None, slot):
                return proposal
        return None

    def observe(self, gained: bool) -> None:
        self._without_gain = 0 if gained else self._without_gain + 1

    def retry(self, steps: Steps) -> None:
        """A start that failed gets another turn, in which the pass to blame is left out."""
        self._starts.insert(0, steps)
        self._owed.add(steps)

    def _delay(self, steps: Steps) -> tuple[bool, ...]:
        state, efforts = self._state, self._state.forecast.efforts
        usual = steps.map(lambda text: text if efforts.is_high(text) else efforts.set(text, 0))
        return (
            state.trials.baseline is None and steps.router == state.space.baseline.router,  # It may be stuck.
            state.forecast.recipe_s(usual) > _SLOW_SHARE * state.budget.total_s,
            self._without_gain >= _PATIENCE and steps not in self._owed,
        )
