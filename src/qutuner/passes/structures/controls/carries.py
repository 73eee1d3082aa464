"""Ripple-carry adders after Cuccaro et al. (arXiv:quant-ph/0410184), with loose Toffolis for the carries."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from qutuner.passes.structures.controls.sketch import Move, around, ccx, cx, loose_toffoli, undone


class Addition(NamedTuple):
    """Adds `addend` and `carry_in` to `total`, and flips `carry_out` on overflow. Low bits come first."""

    addend: Sequence[int]
    total: Sequence[int]
    carry_in: int | None = None
    carry_out: int | None = None
    control: int | None = None


def rippled(addition: Addition, clean: int) -> list[Move]:
    """`clean` serves only with no carry in. A control acts on the sums alone, as the carries are undone."""
    addend, total, carry, carry_out, control = addition

    def add(source: int, target: int) -> Move:
        return cx(source, target) if control is None else ccx(control, source, target)

    rising: list[Move] = []
    falling: list[Move] = []
    for place, (a, b) in enumerate(zip(addend, total, strict=True)):
        if place == len(total) - 1 and carry_out is None:
            falling[:0] = [add(a, b)] if carry is None else around([cx(a, carry)], [add(carry, b)])
            break
        if carry is None:
            up, carry = loose_toffoli(a, b, clean), clean
            down = [*undone(up), add(a, b)]
        else:
            majority = loose_toffoli(carry, b, a)
            up = [cx(a, b), cx(a, carry), *majority]
            summed = (
                [cx(a, carry), cx(carry, b)] if control is None else [add(carry, b), cx(a, b), cx(a, carry)]
            )
            down, carry = [*undone(majority), *summed], a
        rising += up
        falling[:0] = down
    overflow = [] if carry_out is None or carry is None else [add(carry, carry_out)]
    return rising + overflow + falling
