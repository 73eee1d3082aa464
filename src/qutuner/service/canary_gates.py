"""The gates of the built-in canaries, as OpenQASM 2 on a register `q`."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterable, Sequence

_TO_Z = {"X": "h", "Y": "rx(pi/2)", "Z": "id"}
_FROM_Z = _TO_Z | {"Y": "rx(-pi/2)"}


def fourier(width: int) -> Iterable[str]:
    for target in range(width):
        yield f"h q[{target}]"
        for control in range(target + 1, width):
            yield f"cu1(pi/{2 ** (control - target)}) q[{control}],q[{target}]"


def adder() -> Iterable[str]:
    yield from ("x q[1]", "h q[2]", "x q[3]")
    bits = [("q[0]", "q[1]", "q[2]"), ("q[2]", "q[3]", "q[4]")]
    for carry, b, a in bits:
        yield from (f"cx {a},{b}", f"cx {a},{carry}", f"ccx {carry},{b},{a}")
    yield "cx q[4],q[5]"
    for carry, b, a in reversed(bits):
        yield from (f"ccx {carry},{b},{a}", f"cx {a},{carry}", f"cx {carry},{b}")


def clifford(width: int) -> Iterable[str]:
    choices = random.Random(0)
    for _ in range(width * max(6, width // 2)):
        control, target = choices.sample(range(width), 2)
        yield from (f"{choices.choice('hs')} q[{control}]", f"cx q[{control}],q[{target}]")


def ising(width: int) -> Iterable[str]:
    yield "h q"
    for a, b in itertools.combinations(range(width), 2):
        yield from (f"cx q[{a}],q[{b}]", f"rz({0.3 + 0.1 * a + 0.05 * b:.2f}) q[{b}]", f"cx q[{a}],q[{b}]")
    yield "rx(0.7) q"


def molecule(width: int) -> Iterable[str]:
    """Double excitations, with Z on the orbitals in between."""
    choices = random.Random(0)
    for _ in range(width // 2):
        ends, angle = sorted(choices.sample(range(width), 4)), choices.uniform(0.1, 0.5)
        wires = [*range(ends[0], ends[1] + 1), *range(ends[2], ends[3] + 1)]
        for letters in (each for each in itertools.product("XY", repeat=4) if each.count("Y") % 2):
            at_ends = dict(zip(ends, letters, strict=True))
            yield from _rotation([at_ends.get(wire, "Z") for wire in wires], wires, angle)


def lattice(side: int) -> Iterable[str]:
    """Two steps of a Heisenberg model on a square grid."""
    sites = range(side * side)
    bonds = [(a, b) for a in sites for b in (a + 1, a + side) if b in sites and (b % side or b == a + side)]
    for bond, (letter, angle) in itertools.product(2 * bonds, {"X": 0.3, "Y": 0.4, "Z": 0.5}.items()):
        yield from _rotation(letter * 2, bond, angle)


def multiplier(bits: int) -> Iterable[str]:
    """Of polynomials modulo `x ** bits + 1`, on every pair of inputs at once."""
    yield from (f"h q[{wire}]" for wire in range(2 * bits))
    for a, b in itertools.product(range(bits), repeat=2):
        yield f"ccx q[{a}],q[{bits + b}],q[{2 * bits + (a + b) % bits}]"


def _rotation(letters: Sequence[str], wires: Sequence[int], angle: float) -> Iterable[str]:
    ladder = [f"cx q[{a}],q[{b}]" for a, b in itertools.pairwise(wires)]
    yield from (f"{_TO_Z[letter]} q[{wire}]" for letter, wire in zip(letters, wires, strict=True))
    yield from (*ladder, f"rz({angle:.3f}) q[{wires[-1]}]", *reversed(ladder))
    yield from (f"{_FROM_Z[letter]} q[{wire}]" for letter, wire in zip(letters, wires, strict=True))
