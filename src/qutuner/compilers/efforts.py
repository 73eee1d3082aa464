"""Reading and setting the effort of anytime steps."""

from __future__ import annotations

from collections.abc import Mapping

from qutuner.passes.entry import CatalogueEntry
from qutuner.steps import EFFORT, STOP, WORK, Steps, name_of, parameters_of, prefixes, step

# The efforts at which a recipe is advised: that of its router, and the sum of those of its last passes.
LIGHT, USUAL, LONG = (0, 0), (50, 100), (400, 800)
_USUAL_WORK, _MOST_WORK = 1500, 6000
_WORK_SHARE = 0.15  # Of the budget.


class Efforts:
    def __init__(self, catalogue: Mapping[str, CatalogueEntry]) -> None:
        self._settings = {
            name: entry.parameters[EFFORT] for name, entry in catalogue.items() if EFFORT in entry.parameters
        }
        self._working = {name for name, entry in catalogue.items() if WORK in entry.parameters}

    def is_anytime(self, text: str) -> bool:
        return name_of(text) in self._settings

    def of(self, text: str) -> int:
        """Nominal milliseconds, or 0 for a step that takes no effort."""
        setting = self._settings.get(name_of(text))
        return 0 if setting is None else parameters_of(text).get(EFFORT, setting.default)

    def is_high(self, text: str) -> bool:
        return self.of(text) > self.of(name_of(text))

    def set(self, text: str, effort: int) -> str:
        """The step at the nearest effort that it allows. One that takes no effort stays as it is."""
        if (setting := self._settings.get(name_of(text))) is None:
            return text
        effort = min(max(effort, setting.least), setting.most)
        bare = _without(text, EFFORT, STOP)
        return bare if effort == setting.default else step(bare, effort=effort)

    def planned(self, steps: Steps, routing: int, ending: int, work: int) -> Steps:
        """The passes after routing share `ending` in the proportions of the efforts that they have."""
        scale = ending / max(1, sum(map(self.of, steps.after)))
        return Steps(
            tuple(step(text, work=work) if name_of(text) in self._working else text for text in steps.before),
            self.set(steps.router, routing),
            steps.seed,
            tuple(self.set(text, round(scale * self.of(text))) for text in steps.after),
        )


def work_within(budget_s: float | None) -> int:
    """What a step that cannot stop early plans for."""
    return _USUAL_WORK if budget_s is None else min(int(1000 * _WORK_SHARE * budget_s), _MOST_WORK)


def derived(steps: Steps, parent: Steps | None) -> Steps:
    """`stop` is kept only on the first steps, as far as they repeat the parent's, whose result is cached."""
    if not any(STOP in parameters_of(text) for text in steps.names):
        return steps
    shared = len(set(prefixes(steps)) & set(prefixes(parent))) if parent else 0
    names = (*steps.names[:shared], *(_without(text, STOP) for text in steps.names[shared:]))
    routed = len(steps.before)
    return Steps(names[:routed], names[routed], steps.seed, names[routed + 1 :])


def _without(text: str, *keys: str) -> str:
    return step(
        name_of(text), **{key: value for key, value in parameters_of(text).items() if key not in keys}
    )
