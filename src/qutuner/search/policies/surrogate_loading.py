"""BoTorch takes seconds to load, so that waits until a search has a use for it."""

from __future__ import annotations

from functools import cache
from threading import Event, Thread
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qutuner.search.policies.surrogate import Surrogate

is_loaded = Event()


def new_surrogate() -> Surrogate:
    from qutuner.search.policies.surrogate import Surrogate

    is_loaded.set()
    return Surrogate()


@cache
def start_loading() -> None:
    """On a thread that no search waits for."""
    Thread(target=new_surrogate, name="qutuner-botorch").start()
