"""What a check answers."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from math import sqrt
from typing import NamedTuple

from qutuner.circuits.tolerance import TOLERANCE

REPLAY = "certificate"  # The name of the method that replays one.


class Verification(StrEnum):
    """How sure a result is: an exact check, simulation on random inputs, or only tested passes."""

    PROVED = "proved"
    SAMPLED = "sampled"
    TRUSTED = "trusted"


class Gap(NamedTuple):
    """How far apart two circuits are, and the phase by which the second leads, where there is one."""

    infidelity: float
    phase: float = 0.0


@dataclass(frozen=True)
class Check:
    """`same` is None where no method could tell. `level` is set only where `same` is True.

    So is `gap`, and where nothing differs but the global phase.
    """

    same: bool | None
    level: Verification | None
    method: str
    detail: str
    gap: Gap = Gap(0.0)  # noqa: RUF009


def agreed(method: str, detail: str, gap: Gap, *, exact: bool) -> Check:
    return Check(True, Verification.PROVED if exact else Verification.SAMPLED, method, detail, gap)


def differed(method: str, detail: str) -> Check:
    return Check(False, None, method, detail)


def undecided(detail: str) -> Check:
    return Check(None, None, "none", detail)


def by_gap(method: str, gap: Gap, inputs: str, tolerance: float, *, exact: bool) -> Check:
    detail = f"infidelity {max(gap.infidelity, 0):.1e} on {inputs}"
    return (
        agreed(method, detail, gap, exact=exact) if gap.infidelity <= tolerance else differed(method, detail)
    )


def combined(checks: list[Check], detail: str, *, exact: bool = True) -> Check:
    """One answer for checks of the same pair that all agreed: the weakest level counts."""
    methods = dict.fromkeys(method for check in checks for method in check.method.split(", "))
    proved = all(check.level is Verification.PROVED for check in checks)
    return agreed(", ".join(methods), detail, max(check.gap for check in checks), exact=exact and proved)


def chained(checks: list[Check], detail: str, tolerance: float = TOLERANCE) -> Check | None:
    """One answer for steps that each agreed with the one before. None if their errors may add up too far."""
    distance = sum(sqrt(max(check.gap.infidelity, 0)) for check in checks)
    if distance > sqrt(tolerance):
        return None
    whole = combined(checks, detail)
    gap = Gap(distance**2, sum(check.gap.phase for check in checks))
    return agreed(whole.method, detail, gap, exact=whole.level is Verification.PROVED)
