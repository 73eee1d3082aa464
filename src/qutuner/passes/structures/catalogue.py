"""The structural steps, in the order in which a start runs them."""

from __future__ import annotations

from qutuner.passes.entry import CatalogueEntry
from qutuner.passes.structures import controls, givens, matrices
from qutuner.passes.structures.cliffords import LINE_CLIFFORDS

STRUCTURE_ENTRIES: tuple[CatalogueEntry, ...] = (
    LINE_CLIFFORDS,
    *givens.ENTRIES,
    *matrices.ENTRIES,
    *controls.ENTRIES,
)
