"""The share of the error budget that a structural step may spend on leaving out what is negligible."""

from __future__ import annotations

from qutuner.circuits.tolerance import SPENDABLE
from qutuner.passes.entry import Setting

# In percent. Two steps at the default leave something for the later ones.
ROUNDING = Setting(45, 0, 100, (0, 45, 90))


def distance_allowed(rounding: int) -> float:
    return SPENDABLE * rounding / 100
