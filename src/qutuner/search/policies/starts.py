"""The recipes that a search starts from, which are the models' suggestions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from qutuner.errors import warn
from qutuner.models.advice import Advice
from qutuner.search.admission import Proposal, Slot
from qutuner.search.policies.beliefs import Beliefs
from qutuner.search.policies.interface import SearchState
from qutuner.search.policies.moves import Moves
from qutuner.steps import Steps, name_of, parameters_of, step

_SHARE = 0.4  # Of the budget, in which the starts have the workers to themselves.
_SLOW_SHARE = 0.3  # Of the budget. A start that needs more, default efforts aside, goes last.
_PATIENCE = 6
_WORTH_A_TRY = 0.002  # In expected gain, even once the starts have stopped paying.


class Suggestions:
    """The models' advice, which arrives while the search runs."""

    def __init__(self, state: SearchState, moves: Moves) -> None:
        self.advice = Advice()
        self.beliefs = Beliefs(self.advice, state.trials, state.forecast.efforts)
        self.are_awaited = True
        self._state, self._moves = state, moves
        for steps in state.space.starts:
            moves.recommend(steps)

    @property
    def recipes(self) -> Sequence[Steps]:
        return self.advice.recipes

    def take(self) -> bool:
        """True the one time that they have just arrived."""
        state = self._state
        if not self.are_awaited or not state.suggestions.done():
            return False
        self.are_awaited = False
        if error := state.suggestions.exception():  # It costs gain, and must not cost the result.
            warn([f"The models gave no advice ({error!r}), so the search had only small changes to try."])
        advice = Advice() if error else state.suggestions.result()
        if advice.estimates is None:
            advice = replace(advice, recipes=list(dict.fromkeys(map(self._for_this_call, advice.recipes))))
        else:
            state.forecast.expect(advice.recipes, advice.estimates)
        self.advice, self.beliefs = advice, Beliefs(advice, state.trials, state.forecast.efforts)
        for steps in self.recipes[:10]:
            self._moves.recommend(steps)
        return True

    def _for_this_call(self, steps: Steps) -> Steps:
        """The published models know nothing of what this call allows, such as a tolerance."""
        state = self._state
        spenders = (name for name in state.space.before if state.catalogue[name].runs_once)
        before = (*steps.before, *(name for name in spenders if name not in steps.before))
        return replace(steps, before=before, seed=state.space.baseline.seed).map(self._plain)

    def _plain(self, text: str) -> str:
        """Without the parameters that are at their defaults, so that one recipe has one spelling."""
        entry = self._state.catalogue.get(name_of(text))
        defaults = {key: setting.default for key, setting in entry.parameters.items()} if entry else {}
        return step(name_of(text), **{k: v for k, v in parameters_of(text).items() if v != defaults.get(k)})


class Starts:
    """The suggestions that are still untried, taken by what each is expected to add."""

    def __init__(self, state: SearchState, moves: Moves, suggestions: Suggestions) -> None:
        self._state, self._moves, self._suggestions = state, moves, suggestions
        self._tried: list[Steps] = []
        self._dropped: set[Steps] = set()
        self._issued: dict[Steps, Steps] = {}  # The suggestion behind each recipe as it was run.
        self._without_gain = 0

    @property
    def is_paying(self) -> bool:
        if self._state.budget.spent_share >= _SHARE:
            return False
        return self._without_gain < _PATIENCE or max(self._untried().values(), default=0) > _WORTH_A_TRY

    def propose(self, slot: Slot) -> Proposal | None:
        admission = self._state.admission
        for given in sorted(self._untried(), key=self._delay):
            steps = self._moves.fit(given)
            if steps is not None and admission.must_wait(steps):
                continue
            if steps and (
                proposal := admission.admit(admission.low_effort_first(steps), "start", None, slot)
            ):
                return proposal
            if steps and not admission.fits(steps, slot):  # The forecast may yet fall.
                continue
            if proposal := admission.admit(steps, "start", None, slot):
                self._tried.append(given)
                self._issued[proposal.steps] = given
                return proposal
            self._dropped.add(given)
        return None

    def observe(self, gained: bool) -> None:
        self._without_gain = 0 if gained else self._without_gain + 1

    def retry(self, steps: Steps) -> None:
        """A start that failed gets another turn, in which the pass to blame is left out."""
        if (given := self._issued.pop(steps, None)) in self._tried:
            self._tried.remove(given)

    def _untried(self) -> dict[Steps, float]:
        gone = {*self._tried, *self._dropped}
        untried = [steps for steps in self._suggestions.recipes if steps not in gone]
        return self._suggestions.beliefs.recipes_by_promise(untried, self._tried)

    def _delay(self, steps: Steps) -> tuple[bool, ...]:
        state, efforts = self._state, self._state.forecast.efforts
        if not state.budget.timed:
            return ()
        usual = steps.map(lambda text: text if efforts.is_high(text) else efforts.set(text, 0))
        return (
            state.trials.baseline is None and steps.router == state.space.baseline.router,  # It may be stuck.
            state.forecast.recipe_s(usual) > _SLOW_SHARE * state.budget.total_s,
        )
