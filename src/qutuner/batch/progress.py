"""What a batch says while it runs."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from tqdm import tqdm


@dataclass(frozen=True)
class BatchProgress:
    """`done` of the `total` circuits are finished. `budget_s` is None if only evaluations limit the batch."""

    elapsed_s: float
    budget_s: float | None
    done: int
    total: int


@contextmanager
def progress_bar(total: int, shown: bool | None) -> Iterator[Callable[[BatchProgress], None]]:
    """On standard error. By default it shows where someone is watching: on a terminal, or in a notebook."""
    if shown is None:
        shown = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    # Searches take far longer than the circuits that follow them, so a rate would mislead.
    layout = "Tuning {bar:30} {n_fmt}/{total_fmt} circuits, {elapsed}"
    with tqdm(total=total, disable=not shown, bar_format=layout, miniters=0, leave=False) as bar:
        yield lambda progress: bar.update(progress.done - bar.n)
