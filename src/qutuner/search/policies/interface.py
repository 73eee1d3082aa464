"""What the loop asks of a policy, and what it shows to one."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, Protocol

from qutuner.compilers.interface import Space
from qutuner.models.advice import Advice
from qutuner.passes.entry import CatalogueEntry
from qutuner.search.admission import Admission, Proposal, Slot
from qutuner.search.budget import Budget
from qutuner.search.forecast import Forecast
from qutuner.search.trials import Trial, Trials


@dataclass(frozen=True)
class SearchState:
    """The loop keeps these up to date. A policy only reads them."""

    space: Space
    catalogue: Mapping[str, CatalogueEntry]
    seed: int
    trials: Trials
    budget: Budget
    forecast: Forecast
    admission: Admission
    suggestions: Future[Advice]
    background: Callable[[Callable[[], Any]], Future[Any]]  # With no budget, the future is finished.


class Policy(Protocol):
    @property
    def is_thinking(self) -> bool:
        """Whether a proposal may come of background work that is still running."""

    def propose(self, slot: Slot) -> Proposal | None:
        """A new recipe that should finish in time. None: wait for results, or stop if none is awaited."""

    def observe(self, proposal: Proposal, trial: Trial | None, seconds: float) -> None:
        """`trial` is None if the recipe failed."""


PolicyMaker = Callable[[SearchState], Policy]
