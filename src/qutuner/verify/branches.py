"""Comparing two narrow dynamic programs by following every outcome of every measurement."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterator

import numpy as np

from qutuner.verify._native import Budget, Fused
from qutuner.verify.claim import Claim
from qutuner.verify.classical import Memory, assigned, evaluate
from qutuner.verify.dense import State, by_bits, overlap
from qutuner.verify.gates import Rows
from qutuner.verify.inputs import preparation, worst_over_inputs
from qutuner.verify.program import Assign, Clear, Fence, Jump, Program, Read, Run
from qutuner.verify.verdict import Check, Gap, by_gap

MAX_WIRES = 18
_NEGLIGIBLE = 1e-11  # A branch less likely than this is not followed.
_STEP_WORK = 10_000


def compare_branches(source: Program, compiled: Program, claim: Claim, budget: Budget) -> Check | None:
    if max(source.width, compiled.width) > MAX_WIRES:
        return None
    # A qubit that ends as it was measured needs only its value compared.
    last_wires = _last_reads(source, source.ends)[1].values()
    collapsed = [qubit for qubit, wire in enumerate(source.ends) if wire in last_wires]

    def gap_on(seed: int | None) -> Gap:
        first, second = (
            _outcomes(program, seed, None if claim.bits_only else collapsed, budget)
            for program in (source, compiled)
        )
        both = [(np.dstack(first[key]), np.dstack(second[key])) for key in first if key in second]
        budget.spend(_STEP_WORK * len(both))
        return Gap(1 - sum(overlap(a, b, budget) for a, b in both) ** 2)

    gap, inputs = worst_over_inputs(gap_on, claim, budget)
    return by_gap("branches", gap, inputs, claim.tolerance, exact=claim.from_zero)


def _last_reads(program: Program, wires: Container[int]) -> tuple[int, dict[int, int]]:
    """Where the closing measurements of these wires begin, and the wire that each bit then holds."""
    tail = len(program.steps)
    for step in reversed(program.steps):
        if not (isinstance(step, Fence) or (isinstance(step, Read) and step.wire in wires)):
            break
        tail -= 1
    tail = max([tail, *(step.to for step in program.steps if isinstance(step, Jump))])
    return tail, {step.bit: step.wire for step in program.steps[tail:] if isinstance(step, Read)}


def _outcomes(
    program: Program, seed: int | None, collapsed: list[int] | None, budget: Budget
) -> dict[tuple[int, int], list[State]]:
    """For each final value of the bits and of the `collapsed` qubits, the other qubits' state in each branch.

    With None, all qubits are thrown away, so that a state is only the root of its chance.
    """
    if collapsed is None:
        tail, last_reads = _last_reads(program, range(program.width))
        wires, kept, spare = sorted(set(last_reads.values())), [], []
    else:
        wires = [program.ends[qubit] for qubit in collapsed]
        tail, last_reads = _last_reads(program, wires)
        kept = [wire for wire in program.ends if wire not in wires]
        spare = [wire for wire in range(program.width) if wire not in program.ends]
    masks = [sum(1 << bit for bit, read in last_reads.items() if read == wire) for wire in reversed(wires)]

    found: dict[tuple[int, int], list[State]] = defaultdict(list)
    for state, memory in _leaves(program, tail, preparation(program.starts, seed), budget):
        budget.spend(_STEP_WORK + 20 * state.size)
        bits = sum(
            value << bit for bit, value in memory.items() if isinstance(bit, int) and bit not in last_reads
        )
        parts = by_bits(state, [*spare, *wires, *kept]).reshape(2 ** len(spare), 2 ** len(wires), -1)[0]
        roots = np.linalg.norm(parts, axis=1)
        likely = np.flatnonzero(roots**2 > _NEGLIGIBLE / roots.size).tolist()
        budget.spend(2000 * len(likely))
        for outcome in likely:
            ones = sum(mask for place, mask in enumerate(masks) if outcome >> place & 1)
            key, part = (0, roots[outcome]) if collapsed is None else (outcome, parts[outcome])
            found[bits | ones, key].append(part.reshape(1, -1, 1))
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
