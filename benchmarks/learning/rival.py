"""The strongest adviser that needs no model: one order of recipes, fitted greedily on the models' labels."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from qutuner.compilers import get_compiler
from qutuner.compilers.efforts import LONG, USUAL, Efforts, work_within
from qutuner.compilers.interface import Space
from qutuner.compilers.parameters import spelled_out
from qutuner.compilers.space import suited, trimmed
from qutuner.models.advice import Advice
from qutuner.models.default.advisor import Advisor, context_of, estimates_of
from qutuner.models.default.dataset import Example
from qutuner.models.default.situation import OBJECTIVE_NAMES
from qutuner.problem import Problem
from qutuner.steps import WORK, Steps, name_of, parameters_of, step

COMPILER, OBJECTIVE = "qiskit", "gates"
_LENGTH = 16
_TRIES = (1, 2, 4, 8, _LENGTH)  # It is fitted to the mean of its best results after so many.
_EARLY_PLACES = 5  # Where a recipe may be put, besides last.


@dataclass(frozen=True)
class FixedOrder:
    recipes: Sequence[Steps]
    ending: tuple[str, ...]

    def advise(self, problem: Problem, space: Space, budget_s: float | None = None) -> Advice:
        """It skips the recipes that do not apply, and the steps that would find nothing."""

        def with_work(text: str) -> str:
            return step(text, work=work_within(budget_s)) if WORK in parameters_of(text) else text

        space = suited(space, get_compiler(COMPILER).catalogue, problem.circuit)
        usable = filter(None, (trimmed(steps.map(with_work), space) for steps in self.recipes))
        recipes = dict.fromkeys(replace(steps, seed=problem.seed) for steps in usable)
        return Advice(list(recipes), tuple(text for text in self.ending if name_of(text) in space.after))


def fitted(advisor: Advisor, examples: Sequence[Example]) -> FixedOrder:
    """It chooses among all that the advisor can suggest, and pays the same price for time."""
    catalogue = get_compiler(COMPILER).catalogue
    spell, planned = cache(partial(spelled_out, catalogue)), Efforts(catalogue).planned
    known = [steps for steps in advisor.library.recipes if all(name_of(s) in catalogue for s in steps.names)]
    by_level = ((steps, level) for level in (LONG, USUAL) for steps in known)
    recipes = [planned(steps, *level, work_within(None)).map(spell) for steps, level in by_level]
    wanted = [
        each
        for each in examples
        if (each.about["compiler"], each.about["objective"]) == (COMPILER, OBJECTIVE)
    ]
    gains, worth = np.array([_labels(advisor, example, recipes) for example in wanted]).swapaxes(0, 1)
    order = _greedy_order(worth)
    first = next(recipes[place] for place in order if not np.isnan(worth[:, place]).any())
    like_it = [
        at for at, steps in enumerate(recipes) if (steps.before, steps.router) == (first.before, first.router)
    ]
    return FixedOrder(
        [recipes[place] for place in order], recipes[max(like_it, key=gains.mean(0).__getitem__)].after
    )


def _labels(advisor: Advisor, example: Example, recipes: Sequence[Steps]) -> np.ndarray:
    """Gain and worth, NaN where a recipe does not apply. The models fill gaps in the measurements."""
    names = tuple(example.about["steps"])
    space = Space(names, names, names, recipes[0], (), free_seed=True)
    own = OBJECTIVE_NAMES.index(OBJECTIVE)
    measured = [outcome for outcome in example.outcomes if not math.isnan(outcome.gains[own])]
    usable = {place: fit for place, steps in enumerate(recipes) if (fit := trimmed(steps, space))}
    rows = {steps: len(measured) + row for row, steps in enumerate(dict.fromkeys(usable.values()))}
    context = context_of(advisor.models, example.situation)
    estimates = estimates_of(advisor.models, context, OBJECTIVE, [*(each.steps for each in measured), *rows])
    surprises = np.array([each.gains[own] for each in measured]) - estimates.gains[: len(measured)]
    corrections = estimates.weights_on(range(len(measured))) @ surprises
    labels = np.full((2, len(recipes)), np.nan)
    labels[:, list(usable)] = (np.array([estimates.gains, estimates.worth]) + corrections)[
        :, [rows[steps] for steps in usable.values()]
    ]
    return labels


def _greedy_order(worth: np.ndarray) -> list[int]:
    """Each recipe goes in where it adds most, so that one which seldom applies can come first."""
    applies, values = ~np.isnan(worth), np.nan_to_num(worth).clip(0)  # The quickest recipe is always there.

    def merit(order: list[int]) -> float:
        tries = applies[:, order].cumsum(1)
        return sum((values[:, order] * (tries <= count)).max(1).mean() for count in _TRIES)

    order: list[int] = []
    for length in range(min(_LENGTH, worth.shape[1])):
        places = {*range(min(length, _EARLY_PLACES)), length}
        others = (recipe for recipe in range(worth.shape[1]) if recipe not in order)
        order = max(
            ([*order[:at], recipe, *order[at:]] for recipe in others for at in sorted(places)), key=merit
        )
    return order
