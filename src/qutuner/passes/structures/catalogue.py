"""The structural steps, in the order in which a start runs them."""

from __future__ import annotations

from qutuner.passes.entry import CatalogueEntry
from qutuner.passes.structures import controls, givens, matrices

STRUCTURE_ENTRIES: tuple[CatalogueEntry, ...] = (*givens.ENTRIES, *matrices.ENTRIES, *controls.ENTRIES)
