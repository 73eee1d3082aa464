"""Runs a recipe by a deadline, and says where that cut each anytime step short."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence

from qutuner.compilers.prefixes import Move, Prefixes, S
from qutuner.passes.entry import CatalogueEntry
from qutuner.steps import STOP, Steps, step

# For each gate, what the steps take after a deadline has stopped them, and counting the cost.
_CLOSING_S = 1.5e-6
_ROUTED_GROWTH = 4


def run_until(
    prefixes: Prefixes[S],
    state: S,
    moves: Sequence[Move[S]],
    steps: Steps,
    catalogue: Mapping[str, CatalogueEntry],
    gates: int,
    deadline: float,
) -> Steps:
    """The anytime steps share the time that is left by their efforts. `gates` counts the source's."""
    stops: list[int] = []
    for place, move in enumerate(moves):
        if move.within is None:
            state = prefixes.last(state, [move])
            continue
        rest = [catalogue[later.entry] for later in moves[place:] if later.within]
        share = rest[0].effort_s / (sum(entry.effort_s for entry in rest) or 1)
        closing_s = _CLOSING_S * _ROUTED_GROWTH * gates * len(rest) / 2
        seconds = max(0.0, deadline - time.monotonic() - closing_s) * (share or 1)
        state, stop = prefixes.within(state, move, seconds)
        stops.append(stop)

    def as_run(name: str) -> str:
        stop = stops.pop(0) if STOP in catalogue[name].parameters else 0
        return step(name, stop=stop) if stop else name

    before = tuple(map(as_run, steps.before))
    return Steps(before, as_run(steps.router), steps.seed, tuple(map(as_run, steps.after)))
