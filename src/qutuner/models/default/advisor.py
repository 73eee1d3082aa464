"""situation -> pruning model -> retrieval -> ranker -> advice"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from qutuner.compilers.efforts import LIGHT, LONG, USUAL, Efforts
from qutuner.compilers.interface import Space
from qutuner.compilers.parameters import spelled_out
from qutuner.compilers.space import trimmed
from qutuner.models.advice import Advice, Estimates, StepTime, approach_of
from qutuner.models.default.networks import MEMBERS, Context, inputs_of
from qutuner.models.default.retrieval import Library, Retrieval
from qutuner.models.default.situation import OBJECTIVE_NAMES, Situation
from qutuner.models.default.weights import Models
from qutuner.models.files import load_index
from qutuner.models.manifest import Manifest
from qutuner.models.threads import one_thread
from qutuner.passes.entry import Catalogue
from qutuner.steps import Steps, name_of

_FOR_EACH_PASS = 0.004  # In gain. Past the efforts that were measured, more kinds of move pay for longer.


class Advisor:
    def __init__(self, models: Models, library: Library, approaches: int) -> None:
        """`approaches` is how many it retrieves."""
        self.models, self.library = models, library
        self._retrieval, self._approaches = Retrieval(library), approaches

    @classmethod
    def load(cls, folder: Path, manifest: Manifest) -> Advisor:
        arrays, recipes = load_index(folder)
        models = Models.load(folder, manifest.figures, manifest.columns, manifest.tokens)
        return cls(models, Library(**arrays, recipes=recipes), manifest.candidates)

    def advise(
        self, situation: Situation, objective: str, space: Space, catalogue: Catalogue, work: int
    ) -> Advice:
        """Each retrieved approach at three efforts. `work` is for the steps that cannot stop early."""
        efforts, spell = Efforts(catalogue), cache(partial(spelled_out, catalogue))
        context = context_of(self.models, situation)

        def estimate(recipes: Sequence[Steps]) -> Estimates:
            return estimates_of(self.models, context, objective, [steps.map(spell) for steps in recipes])

        def planned(steps: Steps, ending: tuple[str, ...], level: tuple[int, int]) -> Steps:
            own = replace(steps, after=ending) if efforts.is_anytime(steps.router) else steps
            return efforts.planned(replace(own, seed=space.baseline.seed), *level, work).map(spell)

        retrieved = self._retrieval.around(context.embeddings.mean(0)[0].numpy())
        usable = list(filter(None, (trimmed(steps, space) for steps in retrieved)))
        approaches = list(islice(_firsts(usable, approach_of), self._approaches))
        anytime = [steps for steps in approaches if efforts.is_anytime(steps.router)]
        if not anytime:
            return Advice([planned(steps, (), USUAL) for steps in approaches])
        endings = list(dict.fromkeys(steps.after for steps in usable if efforts.is_anytime(steps.router)))
        top = anytime[int(estimate([planned(steps, endings[0], USUAL) for steps in anytime]).worth.argmax())]
        by_ending = estimate([planned(top, ending, level) for level in (USUAL, LONG) for ending in endings])
        short = endings[int(by_ending.worth[: len(endings)].argmax())]
        lasting = by_ending.gains[len(endings) :] + _FOR_EACH_PASS * np.array([*map(len, endings)])
        long = endings[int(lasting.argmax())]

        levels = (USUAL, (LONG[0], USUAL[1]), LONG)
        usual, routed, polished = estimate([planned(top, long, level) for level in levels]).gains.tolist()
        plans = ((short, USUAL), (long, LONG), (long, LIGHT))
        recipes = [planned(steps, *plan) for steps in approaches for plan in plans]
        recipes = list(dict.fromkeys([*recipes, *filter(None, [space.quickest])]))
        estimates = estimate(recipes)
        order = estimates.portfolio_order()
        effort_gains = routed - usual, polished - routed
        return Advice([recipes[row] for row in order], long, estimates.of(order), estimate, effort_gains)


def context_of(models: Models, situation: Situation) -> Context:
    with one_thread(), torch.inference_mode():
        return models.pruning(inputs_of([situation], models.figures))


def estimates_of(models: Models, context: Context, objective: str, recipes: Sequence[Steps]) -> Estimates:
    """The recipes have their parameters written out."""
    encoder, own = models.encoder, OBJECTIVE_NAMES.index(objective)
    encoded = encoder.encode(recipes)
    with one_thread(), torch.inference_mode():
        predicted = models.ranker(context, torch.tensor(encoded)[None])
    gains, factors, noise, fixed_s, slowness, spread = (part[:, 0].double().numpy() for part in predicted)
    gains = gains[..., own] - gains[..., own].mean(1, keepdims=True)
    mean = gains.mean(0)
    shared = np.concatenate([*factors[:, :, own], (gains - mean).T], axis=1) / MEMBERS**0.5
    fixed_s, slowness = np.exp(np.log(fixed_s + 1e-9).mean(0)), slowness.mean(0)
    steps = [
        {name_of(text): StepTime(fixed[token], slow[token]) for token, text in encoder.places(each)}
        for each, fixed, slow in zip(recipes, fixed_s.tolist(), slowness.tolist(), strict=True)
    ]
    seconds = (encoded[:, 0] * fixed_s + encoded[:, 1] * slowness).sum(1)
    return Estimates(
        mean, shared, np.sqrt(np.square(noise[..., own]).mean(0)), seconds, spread.mean(0), steps
    )


def _firsts(recipes: Iterable[Steps], kind: Callable[[Steps], object]) -> Iterable[Steps]:
    firsts: dict[object, Steps] = {}
    for steps in recipes:
        firsts.setdefault(kind(steps), steps)
    return firsts.values()
