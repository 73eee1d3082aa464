"""Puts a gate in place of each barrier, so that a gate or knowledge of the state that crossed it shows."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

from qutuner.verify import gates
from qutuner.verify.program import Fence, Program, Read, Run

# Arbitrary angles, which no gate of a real circuit commutes with by accident.
_KICK = (0.7346, 1.1923, 2.0581)


def kicked(first: Program, second: Program) -> tuple[Program, Program]:
    """Barriers are matched by width. One that only final measurements follow may be crossed."""
    counts = second.barrier_widths
    widths = {width for width, count in first.barrier_widths.items() if counts[width] == count}
    if not widths:
        return first, second
    finals = _final_barriers(first), _final_barriers(second)
    if Counter(finals[0].values()) != Counter(finals[1].values()):
        finals = {}, {}

    def with_kicks(program: Program, spared: dict[int, int]) -> Program:
        steps = (
            Run(gates.as_rows([gates.u(wire, *_KICK) for wire in step.wires]))
            if isinstance(step, Fence) and len(step.wires) in widths and position not in spared
            else step
            for position, step in enumerate(program.steps)
        )
        return replace(program, steps=tuple(steps))

    return with_kicks(first, finals[0]), with_kicks(second, finals[1])


def _final_barriers(program: Program) -> dict[int, int]:
    """The position and width of each barrier that measurements follow, and nothing else."""
    final: dict[int, int] = {}
    measured: set[int] = set()
    busy: set[int] = set()
    for position, step in reversed(list(enumerate(program.steps))):
        if isinstance(step, Read):
            measured.add(step.wire)
        elif isinstance(step, Run):
            busy.update(gates.wires_of(step.rows))
        elif not isinstance(step, Fence):
            break
        elif busy.isdisjoint(step.wires) and not measured.isdisjoint(step.wires):
            final[position] = len(step.wires)
    return final
