"""What a search hands on to the other circuits of its structure, and the policy by which they try it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from qutuner.passes.entry import Catalogue
from qutuner.search.admission import Proposal, Slot
from qutuner.search.budget import Budget, Limits
from qutuner.search.forecast import Forecast
from qutuner.search.policies.interface import SearchState
from qutuner.search.trials import Trial
from qutuner.search.winner import Outcome
from qutuner.steps import Steps, name_of

_STARTS_TRIED = 2
_LEAST_RECIPE_SHARE = 0.25  # Of a follower's time, however slow its baseline is.
_UNLISTED_SHARE = 0.5  # Of a follower's time. Past that, a compiler's own passes are left out.
_ROUTER_SHARE = 0.7  # Of the time for effort, for a router that cannot keep all of its own.
_MARGIN = 1.2  # Recipes are cut to that much less than there is, so that the choice can then stand.
_ROOM_TO_CHOOSE_AGAIN = 2.0
_NEGLIGIBLE_S = 0.02  # No recipe is passed over to save less than this, and less than half a baseline.
_NEWEST_WEIGHT = 0.25  # Of the latest follower's times, in the running means.


@dataclass(frozen=True)
class Findings:
    """The recipes that did well on one circuit, best first, and how long things take."""

    recipes: tuple[Steps, ...]
    baseline_s: float
    forecast: Forecast
    unlisted_s: float = 0.0  # What a recipe and its check take beyond the forecast.
    chosen: Steps | None = None  # It has beaten the others when all were cut to `chosen_in_s`.
    chosen_in_s: float = 0.0
    own_recipes: tuple[Steps, ...] = ()  # Those of our kernels alone, whose times can be planned.

    @classmethod
    def of(cls, outcome: Outcome, catalogue: Catalogue) -> Findings:
        trials, winner = outcome.trials, outcome.winner.trial
        gaining = (trial for trial in trials if trials.may_win(trial) and 0 < trial.score <= winner.score)
        ranked = (winner, *sorted(gaining, key=trials.rank, reverse=True))
        recipes = tuple(dict.fromkeys(trial.steps for trial in ranked))
        own = tuple(steps for steps in recipes if all(catalogue[step].is_native for step in steps.names))
        return cls(
            recipes, _baseline_s(outcome), _forecast(catalogue, winner.cost.two_qubit), own_recipes=own
        )

    def within(self, share_s: float, count: int) -> list[Steps]:
        """For a follower with that time: the best recipe if its routing fits, or else up to `count`."""
        forecast, room_s = self.forecast, self._room_s(share_s)
        recipes = self.recipes
        if self.unlisted_s > _UNLISTED_SHARE * share_s and self.own_recipes not in ((), recipes):
            chosen = self.chosen if self.chosen and _is_like(self.chosen, self.own_recipes) else None
            return replace(self, recipes=self.own_recipes, chosen=chosen).within(share_s, count)
        if self.chosen is not None and room_s <= _ROOM_TO_CHOOSE_AGAIN * self.chosen_in_s:
            recipes, count = (self.chosen, *recipes), 1
        for steps in dict.fromkeys((self.recipes[0], recipes[0])):
            if _fixed_s(forecast, steps) + forecast.efforts.of(steps.router) / 1000 <= room_s:
                return [_cut(forecast, steps, room_s)]
        room_s /= _MARGIN
        longest_s = max(room_s, min(self.baseline_s / 2, _NEGLIGIBLE_S))
        by_routing: dict[object, Steps] = {}
        for steps in recipes:
            if len(by_routing) < count and _fixed_s(forecast, steps) <= longest_s:
                cut = _cut(forecast, steps, room_s)
                # A seed that was lucky at one effort is no better than another at a lower one.
                by_routing.setdefault((cut.before, cut.router, cut.router == steps.router and cut.seed), cut)
        return list(by_routing.values()) or [_cut(forecast, min(recipes, key=partial(_fixed_s, forecast)), 0)]

    def after(self, outcome: Outcome, tried: Sequence[Steps]) -> Findings:
        """With what a follower has shown. A cold worker slows a baseline, so a quick one is believed."""
        if (baseline_s := _baseline_s(outcome)) == math.inf:
            return self
        listed_s = list(map(self.forecast.listed_s, tried))
        timed = replace(
            self,
            baseline_s=min(baseline_s, _mean(self.baseline_s, baseline_s)),
            unlisted_s=_mean(self.unlisted_s, (outcome.seconds - baseline_s - sum(listed_s)) / len(tried)),
        )
        if len(tried) > 1 and (winner := outcome.winner.trial).score > 0:
            return replace(timed, chosen=winner.steps, chosen_in_s=_MARGIN * max(listed_s))
        return timed

    def _room_s(self, share_s: float) -> float:
        return max(share_s - self.baseline_s - max(self.unlisted_s, 0.0), _LEAST_RECIPE_SHARE * share_s)


def starts_within(recipes: Sequence[Steps], catalogue: Catalogue, gates: int, seconds: float) -> list[Steps]:
    """In place of a search: the first recipes, cut down to share that time."""
    starts, forecast = recipes[:_STARTS_TRIED], _forecast(catalogue, gates)
    return [_cut(forecast, steps, seconds / len(starts)) for steps in starts]


def _is_like(steps: Steps, others: Sequence[Steps]) -> bool:
    return steps.map(name_of) in (other.map(name_of) for other in others)


def _cut(forecast: Forecast, steps: Steps, seconds: float) -> Steps:
    """The last passes give way first, since a router at another effort makes another circuit."""
    efforts = forecast.efforts
    room = max(0, int(1000 * (seconds - _fixed_s(forecast, steps))))
    if forecast.listed_s(steps) <= seconds:
        return steps
    routing = own if (own := efforts.of(steps.router)) <= room else int(_ROUTER_SHARE * room)
    scale = min(1.0, (room - routing) / max(1, sum(map(efforts.of, steps.after))))
    return replace(
        steps,
        router=steps.router if routing == own else efforts.set(steps.router, routing),
        after=tuple(efforts.set(step, int(scale * efforts.of(step))) for step in steps.after),
    )


def _fixed_s(forecast: Forecast, steps: Steps) -> float:
    return forecast.listed_s(steps) - sum(map(forecast.efforts.of, steps.names)) / 1000


def _forecast(catalogue: Catalogue, gates: int) -> Forecast:
    return Forecast(catalogue, gates, Budget(Limits(), 1))


def _baseline_s(outcome: Outcome) -> float:
    return outcome.trials.baseline.found_s if outcome.trials.baseline else math.inf


def _mean(old: float, new: float) -> float:
    return (1 - _NEWEST_WEIGHT) * old + _NEWEST_WEIGHT * new


class GivenRecipes:
    """A policy that tries each once. Anytime steps that pass `within_s` are cut short."""

    is_thinking = False

    def __init__(self, state: SearchState, recipes: Sequence[Steps], within_s: float | None) -> None:
        self._admission, self._recipes, self._within_s = state.admission, recipes, within_s

    def propose(self, slot: Slot) -> Proposal | None:
        for steps in self._recipes:
            if proposal := self._admission.admit_any_effort(steps, "start", None, slot):
                return replace(proposal, within_s=self._within_s)
        return None

    def observe(self, proposal: Proposal, trial: Trial | None, seconds: float) -> None:
        pass
