"""What a check answers, and the tolerance that it answers to."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

# The largest infidelity that counts as the same. Level 3 itself loses up to 1e-9 for each gate.
TOLERANCE = 1e-5


class Verification(StrEnum):
    """How sure a result is: an exact check, simulation on random inputs, or only tested passes."""

    PROVED = "proved"
    SAMPLED = "sampled"
    TRUSTED = "trusted"


@dataclass(frozen=True)
class Check:
    """`same` is None where no method could tell. `level` is set only where `same` is True."""

    same: bool | None
    level: Verification | None
    method: str
    detail: str


def agreed(method: str, detail: str, *, exact: bool) -> Check:
    return Check(True, Verification.PROVED if exact else Verification.SAMPLED, method, detail)


def differed(method: str, detail: str) -> Check:
    return Check(False, None, method, detail)


def undecided(detail: str) -> Check:
    return Check(None, None, "none", detail)


def by_infidelity(method: str, infidelity: float, inputs: str, *, exact: bool) -> Check:
    detail = f"infidelity {max(infidelity, 0):.1e} on {inputs}"
    return agreed(method, detail, exact=exact) if infidelity <= TOLERANCE else differed(method, detail)


def combined(checks: list[Check], detail: str, *, exact: bool = True) -> Check:
    """One answer for checks that all agreed: the weakest level counts."""
    methods = dict.fromkeys(method for check in checks for method in check.method.split(", "))
    proved = all(check.level is Verification.PROVED for check in checks)
    return agreed(", ".join(methods), detail, exact=exact and proved)
