from __future__ import annotations

from qutuner.passes.entry import CatalogueEntry

ENTRIES: tuple[CatalogueEntry, ...] = ()
