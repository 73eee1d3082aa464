"""Recipes whose anytime steps are given the effort that fills some time."""

from __future__ import annotations

from functools import cached_property

from qutuner.search.admission import Proposal, Slot
from qutuner.search.policies.interface import SearchState
from qutuner.search.policies.moves import Moves
from qutuner.search.trials import Trial
from qutuner.steps import Steps

_ONE_FIXED_PASS = 0.03  # Of the budget, for a pass after routing that takes no effort.


class Planning:
    def __init__(self, state: SearchState, moves: Moves) -> None:
        self._state, self.moves = state, moves
        self._forecast, self._efforts = state.forecast, state.forecast.efforts

    def lasting(self, step: str, seconds: float) -> str:
        """The step with the effort that makes it that much longer than it is with none."""
        return self._efforts.set(step, self._forecast.effort_for(step, seconds))

    def last_passes(self, seconds: float) -> tuple[str, ...]:
        """They share that time by their efforts. Every routing gets the same, so that their costs compare."""
        efforts, longest_s = self._efforts, _ONE_FIXED_PASS * self._state.budget.total_s
        passes = [s for s in self._thorough if efforts.is_anytime(s) or self._forecast.step_s(s) <= longest_s]
        per_effort_s = seconds / (sum(map(efforts.of, passes)) or 1)
        return tuple(self.lasting(step, per_effort_s * efforts.of(step)) for step in passes)

    def admit(self, steps: Steps, move: str, parent: Trial | None, slot: Slot) -> Proposal | None:
        fitted = self.moves.fit(steps)
        return self._state.admission.admit_any_effort(fitted, move, parent, slot) if fitted else None

    @cached_property
    def _thorough(self) -> tuple[str, ...]:
        """The last passes of the start that puts most effort into them."""
        endings = (steps.after for steps in self._state.space.starts)
        return max(endings, key=lambda after: sum(map(self._efforts.of, after)), default=())
