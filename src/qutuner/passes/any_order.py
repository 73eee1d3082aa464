"""The routers that choose the order of an evolution's terms, as catalogue entries for either compiler."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from qutuner.ir import _native
from qutuner.ir._native import Circuit, Ordered, TrotterStep, Work
from qutuner.passes.catalogue import OWN_ENTRIES, room_for
from qutuner.passes.entry import Assumption, CatalogueEntry, PassContext


def _by_swaps(
    context: PassContext, circuit: Circuit, steps: Sequence[TrotterStep], work: Work, caution: int
) -> Ordered:
    return _native.order_by_swaps(circuit, steps, *room_for(context, circuit, caution), work, context.seed)


def _by_synthesis(
    context: PassContext, circuit: Circuit, steps: Sequence[TrotterStep], work: Work, caution: int
) -> Ordered:
    room = room_for(context, circuit, caution)
    return _native.order_by_synthesis(circuit, steps, *room, context.from_zero, work, context.seed)


def _like(name: str, kernel: Callable[..., Ordered], summary: str) -> CatalogueEntry:
    def build(context: PassContext, effort: int, stop: int, caution: int) -> Callable[..., Ordered]:
        return partial(kernel, context, caution=caution)

    router = next(entry for entry in OWN_ENTRIES if entry.name == name)
    return replace(
        router,
        name=f"AnyOrder{name}",
        build=build,
        needs=frozenset({Assumption.FREE_ORDER}),
        summary=summary,
        takes_source=True,
    )


ANY_ORDER_ENTRIES = (
    _like("Synthesis", _by_synthesis, "Synthesis that takes an evolution's terms as they become cheap"),
    _like("Beam", _by_swaps, "Swaps that take an evolution's pairs as they come side by side"),
)
