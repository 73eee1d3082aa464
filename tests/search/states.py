"""A small space, and the state of a search over it with no workers."""

from concurrent.futures import Future

import numpy as np

from qutuner.compilers.interface import Space
from qutuner.models.advice import Advice, Estimates, StepTime
from qutuner.objectives import OBJECTIVES
from qutuner.passes.entry import Catalogue, CatalogueEntry, Setting
from qutuner.search.admission import Admission
from qutuner.search.budget import Budget, Limits
from qutuner.search.forecast import Forecast
from qutuner.search.policies.interface import SearchState
from qutuner.search.trials import Trials
from qutuner.steps import Steps

ANYTIME = {"effort": Setting(50, 0, 10**7, (50, 400)), "stop": Setting(0, 0, 2**62)}
CATALOGUE = Catalogue(
    CatalogueEntry(name, print, seconds_per_gate=1e-6, parameters=ANYTIME) for name in ("own", "other", "a")
)
CATALOGUE.update({name: CatalogueEntry(name, print) for name in "xy"})
BASELINE = Steps((), "stock", 0, ("loop",))
SPACE = Space(("x", "y"), ("stock", "own"), ("loop", "a", "b"), BASELINE, (), free_seed=True)


def after(names, router="stock", seed=0):
    return Steps((), router, seed, tuple(names))


def trials_of(space=SPACE):
    return Trials(OBJECTIVES["gates"], space, lambda name: name == "b")


def state_of(trials, budget_s=None, space=SPACE, advice=None):
    (suggestions := Future()).set_result(advice or Advice())
    budget = Budget(Limits(budget_s), 2)
    forecast = Forecast(CATALOGUE, 100, budget)
    admission = Admission(trials, budget, forecast, BASELINE)
    return SearchState(
        space, CATALOGUE, 0, trials, budget, forecast, admission, suggestions, lambda work: Future()
    )


def settle(state, steps, cost):
    state.admission.issue(steps)
    state.admission.settle(steps, trial := state.trials.add(steps, cost, 1))
    return trial


def advice_of(*rows):
    """A row has a recipe, its gain, its factors and its router's seconds."""
    recipes, gains, factors, seconds = zip(*rows, strict=True)
    times = [{steps.router: StepTime(each, 1.0)} for steps, each in zip(recipes, seconds, strict=True)]
    small = np.full(len(rows), 0.001)
    estimates = Estimates(np.array(gains), np.array(factors), small, np.array(seconds), small, times)
    return Advice(recipes, ("a",), estimates)
