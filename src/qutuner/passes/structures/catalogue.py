"""The structural steps, in the order in which a start runs them."""

from __future__ import annotations

from qutuner.passes.entry import CatalogueEntry
from qutuner.passes.structures import controls, matrices

STRUCTURE_ENTRIES: tuple[CatalogueEntry, ...] = (*matrices.ENTRIES, *controls.ENTRIES)
