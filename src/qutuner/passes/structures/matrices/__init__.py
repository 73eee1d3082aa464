"""States, isometries and unitaries on a few qubits, fitted to a line."""

from __future__ import annotations

from qutuner.passes.entry import CatalogueEntry, Setting
from qutuner.passes.structures.entry import structure_entry
from qutuner.passes.structures.matrices.named import fit_matrices, holds_matrices
from qutuner.passes.structures.matrices.stretches import fit_stretches, holds_stretches
from qutuner.passes.structures.rounding import ROUNDING

_WORK = Setting(1500, 0, 10**6, (200, 1500, 6000))

ENTRIES: tuple[CatalogueEntry, ...] = (
    structure_entry(
        "FitMatrices",
        fit_matrices,
        "States, isometries and unitaries, fitted to a line with nearly the fewest gates possible",
        2e-5,
        holds_matrices,
        work=_WORK,
        rounding=ROUNDING,
    ),
    structure_entry(
        "FitStretches",
        fit_stretches,
        "The same for long stretches of plain gates on a few qubits",
        2e-5,
        holds_stretches,
        work=_WORK,
        rounding=ROUNDING,
    ),
)
