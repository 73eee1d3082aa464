"""How much pytket's passes can round away, as a distance between operators.

They round only where a gate or a block is nearly degenerate, which takes an angle close to a multiple of
pi/4. The figures are the largest errors measured on such circuits, with a margin.
"""

from __future__ import annotations

from collections.abc import Iterator
from math import pi, remainder
from typing import NamedTuple

from pytket import Circuit
from pytket import passes as tp

from qutuner.compilers.tket.tools import cx_count, sequence, unconditional

RECIPE_ALLOWANCE = 2.4e-3  # For all of a recipe's passes together, out of sqrt(1e-5) for the call.
STRETCH_ALLOWANCE = 1e-9  # For each gate, where the Qiskit compiler runs one of pytket's passes.

_ANY_GATE = 4e-11  # Every pass takes 1e-11 half-turns for zero.
_SQUASH = 3e-8  # About the square root of the machine's precision.
_CLOSE, _NEAR = 2e-5, 3e-3  # Radians from a multiple of pi/4.
_NOT_WORTH_A_SCAN = 1e-5
_MERGE = sequence(tp.RemoveRedundancies(), tp.CommuteThroughMultis(), tp.RemoveRedundancies())


class _Rounding(NamedTuple):
    block: float = 0.0  # The most that one resynthesised block is off by.
    only_to_save: bool = True  # Whether a block is replaced only by one with fewer CX gates.


_ROUNDING = {
    **dict.fromkeys(("FullPeepholeOptimise", "ThreeQubitSquash"), _Rounding(2e-5)),
    "PauliSquash": _Rounding(2e-5, only_to_save=False),
    **dict.fromkeys(
        ("KAKDecomposition", "PeepholeOptimise2Q", "Level2Optimisation", "Level2Repeated"), _Rounding(2e-6)
    ),
    **dict.fromkeys(("DecomposeTK2", "SynthesiseTK"), _Rounding(2e-6, only_to_save=False)),
    **dict.fromkeys(
        (
            *("AutoSquash", "CliffordSimp", "EulerAngleReduction", "OptimisePhaseGadgets"),
            *("SquashRzPhasedX", "SquashTK1", "SynthesiseTket"),
        ),
        _Rounding(),
    ),
}


def rounding_bound(
    name: str, source: Circuit, result: Circuit, allowance: float, *, rerouted: bool = False
) -> float:
    """The most that the pass `name` rounded away. If `rerouted`, swaps may hide the CX gates it saved."""
    least = _ANY_GATE * source.n_gates
    if (rounding := _ROUNDING.get(name)) is None:
        return least
    plain = source.copy()
    tp.DecomposeBoxes().apply(plain)
    blocks = cx_count(plain) if rounding.block else 0
    if blocks and rounding.only_to_save and not rerouted:
        blocks = max(0, blocks - cx_count(result))
    worst = least + _SQUASH * plain.n_gates + rounding.block * blocks
    if worst <= min(allowance, _NOT_WORTH_A_SCAN):
        return worst
    offsets = list(_offsets(plain))
    if blocks and _MERGE.apply(plain):  # Two ordinary rotations can add up to a weak one.
        offsets = max(offsets, list(_offsets(plain)), key=lambda found: sum(o < _CLOSE for o in found))
    close = [offset for offset in offsets if offset < _CLOSE]
    in_blocks = _SQUASH * len(offsets) + sum(min(4 * offset, rounding.block) for offset in close)
    return least + _SQUASH * len(close) + min(in_blocks, rounding.block * blocks)


def _offsets(circuit: Circuit) -> Iterator[float]:
    """How far from a multiple of pi/4 each angle is that is near one, and that pytket can tell from it."""
    for command in circuit.get_commands():
        op = unconditional(command.op)
        for turns in op.params if op.is_gate() else ():
            if isinstance(turns, float) and _ANY_GATE < (offset := abs(remainder(turns, 0.25)) * pi) < _NEAR:
                yield offset
