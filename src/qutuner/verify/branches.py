"""Comparing two narrow dynamic programs by following every outcome of every measurement."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from qutuner.verify._native import Budget, Fused
from qutuner.verify.classical import Memory, assigned, evaluate
from qutuner.verify.dense import State, by_bits, overlap
from qutuner.verify.gates import Rows
from qutuner.verify.inputs import preparation, worst_over_inputs
from qutuner.verify.program import Assign, Clear, Fence, Jump, Program, Read, Run
from qutuner.verify.verdict import Check, by_infidelity

MAX_WIRES = 18
_NEGLIGIBLE = 1e-11  # A branch less likely than this is not followed.
_STEP_WORK = 10_000


def compare_branches(source: Program, compiled: Program, from_zero: bool, budget: Budget) -> Check | None:
    if max(source.width, compiled.width) > MAX_WIRES:
        return None

    def infidelity_on(seed: int | None) -> float:
        first, second = (_outcomes(program, seed, source.measures, budget) for program in (source, compiled))
        both = [(first[bits], second[bits]) for bits in first if bits in second]
        if source.measures:
            return float(1 - sum(np.sqrt(sum(a) * sum(b)) for a, b in both) ** 2)
        return 1 - sum(overlap(np.dstack(a), np.dstack(b), budget) for a, b in both) ** 2

    infidelity, inputs = worst_over_inputs(infidelity_on, from_zero, budget)
    return by_infidelity("branches", infidelity, inputs, exact=from_zero)


def _outcomes(program: Program, seed: int | None, measured: bool, budget: Budget) -> dict[int, list]:
    """For each final value of the bits, the chances of its branches, or unless `measured` their states."""
    tail = len(program.steps)
    while tail and isinstance(program.steps[tail - 1], Read | Fence):
        tail -= 1
    tail = max([tail, *(step.to for step in program.steps if isinstance(step, Jump))])
    last_reads = {step.bit: step.wire for step in program.steps[tail:] if isinstance(step, Read)}
    wires = sorted(set(last_reads.values()))
    masks = [sum(1 << bit for bit, read in last_reads.items() if read == wire) for wire in reversed(wires)]
    spare = [wire for wire in range(program.width) if wire not in program.ends]

    found: dict[int, list] = defaultdict(list)
    for state, memory in _leaves(program, tail, preparation(program.starts, seed), budget):
        budget.spend(_STEP_WORK + 20 * state.size)
        bits = sum(
            value << bit for bit, value in memory.items() if isinstance(bit, int) and bit not in last_reads
        )
        if not measured:
            kept = by_bits(state, [*spare, *program.ends]).reshape(2 ** len(spare), 1, -1, 1)
            found[bits].append(kept[0])
            continue
        chances = (np.abs(by_bits(state, wires)) ** 2).reshape(2 ** len(wires), -1).sum(axis=1)
        likely = np.flatnonzero(chances > _NEGLIGIBLE / chances.size).tolist()
        budget.spend(2000 * len(likely))
        for outcome in likely:
            ones = sum(mask for place, mask in enumerate(masks) if outcome >> place & 1)
            found[bits | ones].append(chances[outcome])
    return found


def _leaves(program: Program, stop: int, start: Rows, budget: Budget) -> Iterator[tuple[State, Memory]]:
    """States are not normalised: the squared norm of each is the chance of its branch."""
    runs = {
        position: Fused(step.rows, program.width, budget)
        for position, step in enumerate(program.steps)
        if isinstance(step, Run)
    }
    zero = np.zeros(2**program.width, dtype=np.complex128)
    zero[0] = 1
    first = Fused(start, program.width, budget).evolve(zero, budget)
    pending: list[tuple[int, State, Memory]] = [(0, first, {})]
    while pending:
        position, state, memory = pending.pop()
        if position >= stop:
            yield state, memory
            continue
        budget.spend(_STEP_WORK)
        step = program.steps[position]
        if isinstance(step, Read | Clear):
            budget.spend(8 * state.size)
            halves = state.reshape(-1, 2, 2**step.wire)
            for value in (0, 1):
                if np.linalg.norm(halves[:, value]) ** 2 > _NEGLIGIBLE:
                    part = np.zeros_like(halves)
                    part[:, value if isinstance(step, Read) else 0] = halves[:, value]
                    written = {**memory, step.bit: value} if isinstance(step, Read) else memory
                    pending.append((position + 1, part.ravel(), written))
            continue
        if isinstance(step, Run):
            state = runs[position].evolve(state, budget)
        elif isinstance(step, Assign):
            memory = assigned(step.target, evaluate(step.value, memory), memory)
        if isinstance(step, Jump) and not (step.unless and evaluate(step.unless, memory)):
            pending.append((step.to, state, memory))
        else:
            pending.append((position + 1, state, memory))
