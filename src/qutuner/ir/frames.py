"""A run of gates as Pauli rotations, with its Cliffords moved to the end, as synthesis would see it."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from qutuner.ir.outline import CODES, ENTANGLERS, NAMES, Outline

# A gate is a list of rotations: a Pauli on each of its qubits, and an angle. The angle is a number of eighths
# of a turn, or `a`, `b` or `c` for one of the gate's own, which `/` halves.
_ROTATIONS = {
    "h": "Z2 X2 Z2",
    "s sdg": "Z2",
    "sx sxdg": "X2",
    "t tdg": "Z1",
    "rx": "Xa",
    "ry": "Ya",
    "rz p u1": "Za",
    "u2": "Zb Y2 Za",
    "u u3": "Zc Ya Zb",
    "r": "Zb Xa Zb",
    "cx": "ZX2 ZI2 IX2",
    "cy": "ZY2 ZI2 IY2",
    "cz": "ZZ2 ZI2 IZ2",
    "ecr": "ZX2",
    "ch": "IY1 ZZ2 ZI2 IZ2 IY1",
    "cp cu1": "ZZa/ ZIa/ IZa/",
    "cs csdg": "ZZ1 ZI1 IZ1",
    "csx": "ZX1 ZI1 IX1",
    "crx": "ZXa/ IXa/",
    "cry": "ZYa/ IYa/",
    "crz": "ZZa/ IZa/",
    "cu cu3": "ZZc/ ZYa/ IYa/ ZZb/",
    "rxx": "XXa",
    "ryy": "YYa",
    "rzz": "ZZa",
    "rzx": "ZXa",
    "iswap dcx": "XX2 YY2",
    "swap": "XX2 YY2 ZZ2",
    "xx_plus_yy xx_minus_yy": "ZIb XXa/ YYa/ ZIb",
    "ccx rccx": "ZZX1 ZIX1 IZX1 IIX1 ZZI1 ZII1 IZI1",
    "ccz": "ZZZ1 ZIZ1 IZZ1 IIZ1 ZZI1 ZII1 IZI1",
    "cswap": "ZXX1 ZYY1 ZZZ1 IXX1 IYY1 IZZ1 ZII1",
}
Rotation = tuple[tuple[tuple[int, str], ...], int, float]  # Legs, the place of its angle or -1, and a factor.


def _parsed(text: str) -> Rotation:
    paulis = text.rstrip("12abc/")
    angle, legs = text[len(paulis) :], tuple((leg, each) for leg, each in enumerate(paulis) if each != "I")
    if angle.isdigit():
        return legs, -1, int(angle) / 2
    return legs, "abc".index(angle[0]), (1 if angle[-1] == "/" else 2) / math.pi


_BY_CODE = {
    CODES[name]: tuple(map(_parsed, rotations.split()))
    for names, rotations in _ROTATIONS.items()
    for name in names.split()
}
_CX = CODES["cx"]
_MOST_PAULIS = 1500
_COSTS = np.array([ENTANGLERS[name] for name in NAMES])


@dataclass(frozen=True)
class Frames:
    letters: np.ndarray  # Of each rotation that is not a Clifford, as in an outline.
    entanglers: int
    last_weight: float  # The mean weight of the Clifford's rows, which is 1 if nothing is left to undo.


def frames_of(outline: Outline, rows: np.ndarray, width: int) -> Frames:
    xs, zs = [1 << wire for wire in range(width)], [1 << width + wire for wire in range(width)]
    found = []
    columns = (column[rows].tolist() for column in (outline.codes, outline.wires, outline.angles))
    for code, wires, angles in zip(*columns, strict=True):
        if code == _CX:
            first, second, _ = wires
            xs[first] ^= xs[second]
            zs[second] ^= zs[first]
            continue
        for legs, place, factor in _BY_CODE.get(code, ()):
            quarters = factor if place < 0 else factor * angles[place]
            is_clifford = abs((quarters + 0.5) % 1 - 0.5) < 1e-5  # False for a free angle.
            if is_clifford and round(quarters) % 2 == 0:
                continue
            image = 0
            for leg, pauli in legs:
                image ^= (xs[wires[leg]] if pauli != "Z" else 0) ^ (zs[wires[leg]] if pauli != "X" else 0)
            if not is_clifford:
                found.append(image)
                continue
            for leg, pauli in legs:
                xs[wires[leg]] ^= image if pauli != "X" else 0
                zs[wires[leg]] ^= image if pauli != "Z" else 0

    used = [wire for wire in np.unique(outline.wires[rows]).tolist() if wire >= 0]
    last = _letters([images[wire] for wire in used[:_MOST_PAULIS] for images in (xs, zs)], width)
    return Frames(
        _letters(found[:_MOST_PAULIS], width),
        int(_COSTS[outline.codes[rows]].sum() * min(1, _MOST_PAULIS / max(len(found), 1))),
        np.count_nonzero(last) / max(len(last), 1),
    )


def _letters(paulis: list[int], width: int) -> np.ndarray:
    size = width // 4 + 1
    packed = np.frombuffer(b"".join(pauli.to_bytes(size, "little") for pauli in paulis), np.uint8)
    bits = np.unpackbits(packed.reshape(-1, size), axis=1, bitorder="little")
    return bits[:, :width] + 2 * bits[:, width : 2 * width]
