"""Computes what recipes share once: common prefixes, and different routes to one circuit."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Protocol, TypeVar
from weakref import WeakValueDictionary, ref

from qutuner.steps import step

MAX_CACHED_GATES = 300_000
_ONE_RECIPE = 20  # Moves.
_SMALL_SHARE = 0.01


class State(Protocol):
    """A circuit between two passes, hashed by identity."""

    is_compact: ClassVar[
        bool
    ]  # Whether it takes so little memory that a whole recipe of such states may stay.

    @property
    def size(self) -> int: ...

    def signature(self) -> Hashable:
        """Cheap, and equal for equal circuits."""

    def same_as(self, other: Any) -> bool:
        """Whether two states of one signature are interchangeable."""


S = TypeVar("S", bound=State)


@dataclass(frozen=True)
class Move(Generic[S]):
    """One step of a recipe. Moves of equal name and seed do the same thing to equal states."""

    name: str
    seed: int
    apply: Callable[[S], S]
    entry: str = ""  # The catalogue entry that it belongs to, if any.
    within: Callable[[S, float], tuple[S, int]] | None = (
        None  # By so many seconds, and where that stopped it.
    )


class Prefixes(Generic[S]):
    """Remembers where each move led from each state, dropping the least recently used past `max_gates`."""

    def __init__(self, on_step: Callable[[str], None], max_gates: int = MAX_CACHED_GATES) -> None:
        self._on_step = on_step
        self._max_gates = max_gates
        self._results: OrderedDict[tuple[ref[S], str, int], tuple[S, int]] = OrderedDict()
        self._seen: WeakValueDictionary[Hashable, S] = WeakValueDictionary()
        self.gates = 0

    def walk(self, state: S, moves: Iterable[Move[S]]) -> Iterator[S]:
        """The state after each move."""
        for move in moves:
            state = self._after(state, move)
            yield state

    def last(self, state: S, moves: Iterable[Move[S]]) -> S:
        for move in moves:
            state = self._after(state, move)
        return state

    def known(self, state: S, moves: Iterable[Move[S]]) -> list[S]:
        """The state after each move, up to the first that would have to be run."""
        states = []
        for move in moves:
            if (result := self._results.get((ref(state), move.name, move.seed))) is None:
                break
            states.append(state := result[0])
        return states

    def within(self, state: S, move: Move[S], seconds: float) -> tuple[S, int]:
        """A result that was cut short is remembered under the step that repeats it."""
        if move.within is None or (ref(state), move.name, move.seed) in self._results:
            return self._after(state, move), 0
        self._on_step(move.entry)
        result, stop = move.within(state, seconds)
        return self._remember(
            state, step(move.name, stop=stop) if stop else move.name, move.seed, result
        ), stop

    def _after(self, state: S, move: Move[S]) -> S:
        key = (ref(state), move.name, move.seed)
        if (known := self._results.get(key)) is not None:
            self._results.move_to_end(key)
            return known[0]
        self._on_step(move.entry)
        return self._remember(state, move.name, move.seed, move.apply(state))

    def _remember(self, state: S, name: str, seed: int, result: S) -> S:
        if result is not state:
            result = self._first_seen(result, state)
        size = 1 if result is state else result.size
        self.gates += size - self._results.pop((ref(state), name, seed), (None, 0))[1]
        self._results[ref(state), name, seed] = result, size
        if self.gates > self._max_gates:
            self._make_room(_ONE_RECIPE if result.is_compact else 1)
        return result

    def _make_room(self, kept: int) -> None:
        """The small states of the latest recipe stay, since all that follows is remembered under them."""
        keys = list(self._results)
        for place, key in enumerate(keys[:-kept]):
            if self.gates <= self._max_gates:
                return
            if len(keys) - place > _ONE_RECIPE or self._results[key][1] > _SMALL_SHARE * self._max_gates:
                self.gates -= self._results.pop(key)[1]

    def _first_seen(self, state: S, parent: S) -> S:
        signature = state.signature()
        if parent.signature() == signature and state.same_as(parent):
            return parent
        seen = self._seen.get(signature)
        if seen is not None and state.same_as(seen):
            return seen
        self._seen[signature] = state
        return state
