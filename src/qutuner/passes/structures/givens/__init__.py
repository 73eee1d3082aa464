"""Networks of Givens rotations, which move free fermions along a line."""

from __future__ import annotations

from qutuner.passes.entry import CatalogueEntry
from qutuner.passes.structures.entry import structure_entry
from qutuner.passes.structures.givens.rebuilding import holds_networks, rebuild_networks
from qutuner.passes.structures.rounding import ROUNDING

ENTRIES: tuple[CatalogueEntry, ...] = (
    structure_entry(
        "GivensNetworks",
        rebuild_networks,
        "Free-fermion networks with the fewest rotations, or from zero their Slater determinants",
        4e-5,
        holds_networks,
        rounding=ROUNDING,
    ),
)
