"""Vendors' names for native gates. Each becomes a gate of Qiskit's that the native one can play."""

from __future__ import annotations

from collections.abc import Collection

_QISKITS_NAMES = {
    **dict.fromkeys(("u1q", "phasedx", "prx"), "r"),
    **dict.fromkeys(("zz", "zzphase", "zzmax"), "rzz"),
    **dict.fromkeys(("xx", "xxphase", "ms"), "rxx"),
    **dict.fromkeys(("yy", "yyphase"), "ryy"),
    **dict.fromkeys(("gpi2", "v"), "sx"),
    **dict.fromkeys(("virtualz", "vz"), "rz"),
    "gpi": "x",
    "cnot": "cx",
    "phaseshift": "p",
    "cphaseshift": "cp",
}
_TURN_THEIR_FRAME = {"gpi", "gpi2"}


def qiskits_name(name: str) -> str:
    return _QISKITS_NAMES.get(name.lower(), name.lower())


def implied_gates(names: Collection[str]) -> list[str]:
    """A pulse about any axis of the equator is one about X, with a change of frame before and after it."""
    return ["rz"] if _TURN_THEIR_FRAME.intersection(map(str.lower, names)) else []


def has_only_zz_max(names: Collection[str]) -> bool:
    """Whether `rzz` is fixed at pi/2. Quantinuum writes that as `ZZ`, while others' `zz` takes any angle."""
    spellings = [name for name in names if qiskits_name(name) == "rzz"]
    return bool(spellings) and all(name == "ZZ" or name.lower() == "zzmax" for name in spellings)
