"""Large changes to a recipe: the last passes of another one, run ahead of its own or behind them."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import dropwhile

from qutuner.steps import Steps

_LONGEST = 40  # Passes after routing.
_AHEAD_WEIGHT = 0.7  # A new beginning cannot use the cache.


@dataclass(frozen=True)
class Splice:
    passes: tuple[str, ...]
    ahead: bool

    def onto(self, steps: Steps) -> Steps:
        first, second = (self.passes, steps.after) if self.ahead else (steps.after, self.passes)
        shared = first[-1:] == second[:1]
        after = first + second[shared:]
        return replace(steps, after=after) if len(after) <= _LONGEST else steps


class Splices:
    """Tries several passes in each evaluation, so that a few evaluations cover most of the promising ones."""

    def __init__(self, baseline: Steps, is_usable: Callable[[str], bool]) -> None:
        self._usual = baseline.after
        self._is_usable = is_usable
        self._tries: Counter[tuple[str, bool]] = Counter()
        self._wins: Counter[str] = Counter()

    def of(self, donors: Iterable[Steps]) -> list[Splice]:
        """The most promising first."""
        splices = dict.fromkeys(splice for donor in donors for splice in self._cut(donor))
        return sorted(splices, key=lambda splice: -self._promise(splice))

    def note_tried(self, splice: Splice) -> None:
        self._tries.update((name, splice.ahead) for name in self._unusual(splice.passes))

    def note_gain(self, parent: Steps, child: Steps) -> None:
        self._wins.update(list(Counter(child.after) - Counter(parent.after)))

    def _cut(self, donor: Steps) -> Iterator[Splice]:
        passes = tuple(filter(self._is_usable, donor.after))
        if self._unusual(passes):
            yield Splice(passes, ahead=False)
            # Some passes see more in a circuit that the usual ones have not yet rewritten.
            yield Splice(tuple(dropwhile(self._usual.__contains__, passes)), ahead=True)

    def _unusual(self, passes: Iterable[str]) -> list[str]:
        return [name for name in dict.fromkeys(passes) if name not in self._usual]

    def _promise(self, splice: Splice) -> float:
        names = self._unusual(splice.passes)
        hope = sum((1 + 3 * self._wins[name]) / (1 + self._tries[name, splice.ahead]) ** 2 for name in names)
        return hope / math.sqrt(1 + len(names)) * (_AHEAD_WEIGHT if splice.ahead else 1.0)
