"""Recipes whose anytime steps are given the effort that fills some time."""

from __future__ import annotations

from qutuner.search.admission import Proposal, Slot
from qutuner.search.policies.interface import SearchState
from qutuner.search.policies.moves import Moves
from qutuner.search.policies.starts import Suggestions
from qutuner.search.trials import Trial
from qutuner.steps import Steps

_ONE_FIXED_PASS = 0.03  # Of the budget, for a pass after routing that takes no effort.
_CLOSING_WEIGHT = 0.15  # Of the others' effort. The last pass tidies one-qubit gates, and soon stops paying.


class Planning:
    def __init__(self, state: SearchState, moves: Moves, suggestions: Suggestions) -> None:
        self._state, self.moves, self._suggestions = state, moves, suggestions
        self._forecast, self._efforts = state.forecast, state.forecast.efforts

    def lasting(self, step: str, seconds: float) -> str:
        """The step with the effort that makes it that much longer than it is with none."""
        return self._efforts.set(step, self._forecast.effort_for(step, seconds))

    def last_passes(self, seconds: float) -> tuple[str, ...]:
        """They share that time by their efforts. Every routing gets the same, so that their costs compare."""
        efforts, longest_s = self._efforts, _ONE_FIXED_PASS * self._state.budget.total_s
        passes = [s for s in self._thorough if efforts.is_anytime(s) or self._forecast.step_s(s) <= longest_s]
        weights = [float(efforts.of(step)) for step in passes]
        if others := sum(weights[:-1]):
            weights[-1] = min(weights[-1], _CLOSING_WEIGHT * others)
        per_weight_s = seconds / (sum(weights) or 1)
        return tuple(
            self.lasting(s, per_weight_s * weight) for s, weight in zip(passes, weights, strict=True)
        )

    def admit(self, steps: Steps, move: str, parent: Trial | None, slot: Slot) -> Proposal | None:
        fitted = self.moves.fit(steps)
        return self._state.admission.admit_any_effort(fitted, move, parent, slot) if fitted else None

    @property
    def _thorough(self) -> tuple[str, ...]:
        """The advised ending, or else that of the suggestion which puts most effort into its own."""
        endings = (steps.after for steps in self._suggestions.recipes)
        return self._suggestions.advice.ending or max(
            endings, key=lambda after: sum(map(self._efforts.of, after)), default=()
        )
