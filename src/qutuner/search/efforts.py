"""Reading and setting the effort of anytime steps."""

from __future__ import annotations

from collections.abc import Mapping

from qutuner.passes.entry import CatalogueEntry
from qutuner.steps import EFFORT, STOP, WORK, Steps, name_of, parameters_of, step
from qutuner.workers.tasks import prefixes


class Efforts:
    def __init__(self, catalogue: Mapping[str, CatalogueEntry]) -> None:
        self._settings = {
            name: entry.parameters[EFFORT] for name, entry in catalogue.items() if EFFORT in entry.parameters
        }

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


def with_work_for(text: str, seconds: float, catalogue: Mapping[str, CatalogueEntry]) -> str:
    """A step that cannot stop early plans for about that long, up to the most that a search would try."""
    if (setting := catalogue[text].parameters.get(WORK)) is None:
        return text
    return step(text, work=min(int(1000 * seconds), max(setting.choices)))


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
