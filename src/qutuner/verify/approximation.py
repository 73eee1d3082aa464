"""The one kind of link that may spend a caller's tolerance: the same gates, with some angles moved."""

from __future__ import annotations

from operator import attrgetter

import numpy as np

from qutuner.circuits.certificate import Code, Snapshot
from qutuner.verify.verdict import REPLAY, Check, Gap, agreed, differed

_FRAME = attrgetter("width", "starts", "ends", "others")
_GATES = attrgetter("codes", "wires", "references")


def replay_approximation(before: Snapshot | None, after: Snapshot, tolerance: float) -> Check:
    """Changing one gate moves the whole by no more than it moves that gate, in operator norm."""
    if before is None or not _has_same_gates(before, after):
        return differed(REPLAY, "an approximation changes more than angles")
    moved = np.any(before.values != after.values, axis=1)
    if np.any((before.codes[moved] != Code.ZZ) | (before.references[moved] >= 0)):
        return differed(REPLAY, "an approximation changes more than the fixed angles of ZZ rotations")
    infidelity = float(np.abs(before.values[moved, 0] - after.values[moved, 0]).sum() / 2) ** 2
    if not infidelity <= tolerance:
        return differed(REPLAY, f"an approximation may cost an infidelity of {infidelity:.1e}")
    return agreed(REPLAY, "", Gap(infidelity), exact=True)


def _has_same_gates(before: Snapshot, after: Snapshot) -> bool:
    return (
        _FRAME(before) == _FRAME(after)
        and all(map(np.array_equal, _GATES(before), _GATES(after)))
        and before.values.shape == after.values.shape
        and before.symbols is after.symbols
        and before.phase == after.phase
    )
