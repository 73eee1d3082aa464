"""Small changes to a recipe: insertions, deletions, replacements, reorderings and repeats."""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, product

from qutuner.compilers.interface import Space
from qutuner.passes.entry import CatalogueEntry, Stage
from qutuner.steps import Steps, name_of, step

MAX_REPEATS = 3
_SEEDS = 2**31


class Moves:
    """Draws changes, favouring passes that are untried, have paid before, or are quick."""

    def __init__(
        self,
        space: Space,
        rng: random.Random,
        step_s: Callable[[str], float],
        catalogue: Mapping[str, CatalogueEntry] | None = None,
    ) -> None:
        """With no `catalogue`, every step keeps its default parameters."""
        self._variants = {name: _variants(entry) for name, entry in (catalogue or {}).items()}
        self._once = {name for name, entry in (catalogue or {}).items() if entry.runs_once}
        self._taking_source = {name for name, entry in (catalogue or {}).items() if entry.takes_source}
        self._space = space
        self._rng = rng
        self._step_s = step_s
        self._names = {Stage.BEFORE: space.before, Stage.ROUTER: space.routers, Stage.AFTER: space.after}
        self._tries: Counter[tuple[Stage, str]] = Counter()
        self._wins: Counter[tuple[Stage, str]] = Counter()
        self._recommended: set[tuple[Stage, str]] = set()
        self.avoided: set[str] = set()
        self._longest_s = math.inf
        self._menus: dict[tuple[Stage, str], tuple[list[str], list[float]]] = {}

    @property
    def stages(self) -> list[Stage]:
        """The parts of a recipe that this space lets vary."""
        return [stage for stage, names in self._names.items() if len(names) > (stage is Stage.ROUTER)]

    def fit(self, steps: Steps) -> Steps | None:
        """The recipe less what this space forbids or this call avoids; None without its router."""
        baseline = self._space.baseline
        if len(self._space.routers) == 1 and not self._space.before:
            steps = replace(steps, before=baseline.before, router=self._space.routers[0])
        if not self._space.free_seed:
            steps = replace(steps, seed=baseline.seed)
        before = steps.before if steps.before == baseline.before else self._keep(Stage.BEFORE, steps.before)
        if name_of(steps.router) in self._taking_source:
            before = ()
        stand_in = self._space.stand_in
        if stand_in and replace(steps, after=steps.after[: len(stand_in.after)]) == stand_in:
            more = self._keep(Stage.AFTER, steps.after[len(stand_in.after) :])
            return replace(stand_in, after=(*stand_in.after, *more))
        steps = replace(steps, before=before, after=self._keep(Stage.AFTER, steps.after))
        already_routed = replace(steps, after=baseline.after) == baseline
        return steps if already_routed or self._keep(Stage.ROUTER, (steps.router,)) else None

    def reconsider(self, longest_s: float = math.inf) -> None:
        """Weigh the passes again by their latest times, and draw none that takes longer than this."""
        self._longest_s = longest_s
        self._menus.clear()

    def is_usable(self, name: str) -> bool:
        return name_of(name) not in self.avoided and self._step_s(name) <= self._longest_s

    def recommend(self, steps: Steps) -> None:
        self._menus.clear()
        self._recommended |= {(stage, name_of(name)) for stage, name in _uses(steps)}

    def learn(self, parent: Steps, child: Steps, gained: bool) -> None:
        self._menus.clear()
        for use in _uses(child) - _uses(parent):
            self._tries[use] += 1
            self._wins[use] += gained

    def reseed(self, steps: Steps) -> Steps:
        return replace(steps, seed=self._rng.randrange(_SEEDS)) if self._space.free_seed else steps

    def change(self, stage: Stage, steps: Steps) -> Steps:
        if stage is Stage.ROUTER:
            return replace(steps, router=self._draw(stage, exclude=steps.router) or steps.router)
        if stage is Stage.BEFORE:
            return replace(steps, before=self._edit(stage, steps.before))
        return replace(steps, after=self._edit(stage, steps.after))

    def scatter(self, weighed: bool = False) -> Steps:
        """A recipe drawn with no regard to results, or else with its passes weighed as a change's are."""
        rng, space = self._rng, self._space

        def sequence(stage: Stage, longest: int) -> tuple[str, ...]:
            names = self._names[stage]
            count = rng.randint(0, min(longest, len(names)))
            drawn = (self._draw(stage) for _ in range(count)) if weighed else rng.sample(names, count)
            chosen = filter(None, dict.fromkeys(drawn))
            return tuple(name for name in chosen for _ in range(rng.choice((1, 1, 1, 2, MAX_REPEATS))))

        before = sequence(Stage.BEFORE, 2) if space.before else space.baseline.before
        return Steps(before, rng.choice(space.routers), space.baseline.seed, sequence(Stage.AFTER, 6))

    def _keep(self, stage: Stage, names: Sequence[str]) -> tuple[str, ...]:
        allowed = self._names[stage]
        first = (
            name for place, name in enumerate(names) if name not in self._once or name not in names[:place]
        )
        return tuple(name for name in first if name_of(name) in allowed and name_of(name) not in self.avoided)

    def _draw(self, stage: Stage, exclude: str = "") -> str | None:
        if (stage, exclude) not in self._menus:
            self._menus[stage, exclude] = self._menu(stage, exclude)
        names, totals = self._menus[stage, exclude]
        return self._rng.choices(names, cum_weights=totals)[0] if names else None

    def _menu(self, stage: Stage, exclude: str) -> tuple[list[str], list[float]]:
        """The passes that can be drawn, and their cumulative weights."""
        offered = (variant for name in self._names[stage] for variant in self._variants.get(name, [name]))
        names = [name for name in offered if self.is_usable(name) and name != exclude]
        typical_s = self._step_s("") + 0.01
        weights = [
            (1 + 2 * ((stage, name_of(name)) in self._recommended) + 4 * self._wins[stage, name])
            / (1 + self._tries[stage, name]) ** 1.5
            / (typical_s + self._step_s(name)) ** 0.5
            for name in names
        ]
        return names, list(accumulate(weights))

    def _edit(self, stage: Stage, old: tuple[str, ...]) -> tuple[str, ...]:
        rng, new = self._rng, list(old)
        # The end is favoured, because the rest of the recipe is then cached.
        kinds = ("append", "insert", "replace", "delete", "repeat", "move")
        kind = rng.choices(kinds, (4, 2, 2, 1.5, 1, 0.5))[0] if old else "append"
        place = rng.randrange(len(old)) if old else 0
        end = len(old) - (bool(old) and rng.random() < 0.6)  # The last pass is often there to tidy up.
        if kind == "delete":
            del new[place]
        elif kind == "repeat":
            new.insert(end, old[place])
        elif kind == "move":
            new.insert(rng.randrange(len(old)), new.pop(place))
        elif name := self._draw(stage):
            place = end if kind == "append" else place
            new[place : place + (kind == "replace")] = [name]
        had, has = Counter(map(name_of, old)), Counter(map(name_of, new))
        if any(count > max(MAX_REPEATS, had[name]) for name, count in has.items()):
            return old
        return tuple(new)


def _variants(entry: CatalogueEntry) -> list[str]:
    """The step with each combination of its parameters' choices. Defaults are not written out."""
    options = [
        [(key, value) for value in setting.choices]
        for key, setting in entry.parameters.items()
        if setting.choices
    ]
    return [
        step(entry.name, **{key: value for key, value in chosen if value != entry.parameters[key].default})
        for chosen in product(*options)
    ]


def _uses(steps: Steps) -> Counter[tuple[Stage, str]]:
    before = [(Stage.BEFORE, name) for name in steps.before]
    return Counter([*before, (Stage.ROUTER, steps.router), *((Stage.AFTER, name) for name in steps.after)])
