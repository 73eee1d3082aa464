"""Compares the pieces of control flow that a replay has paired, for every state and value of the bits."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from qutuner.verify import gates
from qutuner.verify.barriers import kicked
from qutuner.verify.claim import Claim
from qutuner.verify.classical import bits_in, has_variable
from qutuner.verify.effort import READING_WORK, Effort
from qutuner.verify.methods import QUICK, compare
from qutuner.verify.program import Assign, Clear, Jump, Program, Read, Run, Writer
from qutuner.verify.reading import Flow, Reading
from qutuner.verify.verdict import REPLAY, Check, Gap, agreed, undecided

_ALIKE = agreed(REPLAY, "the same step for step", Gap(0.0), exact=True)


def compare_flows(
    before: Reading,
    after: Reading,
    counterparts: Iterable[tuple[int, int, Sequence[int]]],
    claim: Claim,
    effort: Effort,
) -> Iterator[Check]:
    """One check for each pair that is not the same object, up to the first that does not agree."""
    busy_before, busy_after = (
        {role: wires for _, role, wires, _ in reading.listing.fences()} if reading.flows else {}
        for reading in (before, after)
    )
    answers: dict[tuple[object, ...], Check] = {}  # Feedback repeats the same few blocks on other wires.
    for earlier, later, wires in counterparts:
        old, new = before.flows[earlier], after.flows[later]
        is_same = old.operation is new.operation and (old.bits, old.bit_of) == (new.bits, new.bit_of)
        if is_same and wires == busy_before[earlier]:
            continue
        # Where only one of the two has a wire, the other gets an idle one.
        lost = [wire for wire in busy_before[earlier] if wire not in wires]
        first = _alone(before, old, [*wires, *lost], effort)
        second = _alone(after, new, [*busy_after[later], *range(-len(lost), 0)], effort)
        keys = _key(first), _key(second)
        if keys not in answers:
            answers[keys] = _ALIKE if keys[0] == keys[1] else _on_random_bits(first, second, claim, effort)
        answer = answers[keys]
        shift = answer.gap.phase + second.phase - first.phase
        yield replace(answer, gap=answer.gap._replace(phase=shift))
        if not answer.same:
            return


def _alone(reading: Reading, flow: Flow, busy: Sequence[int], effort: Effort) -> Program:
    """The flow as a program of its own, with its busy wires first and in this order."""
    names = {wire: name for name, wire in enumerate(dict.fromkeys([*busy, *flow.wires]))}
    writer = Writer(effort.budget(READING_WORK))
    writer.write_flow(reading, replace(flow, wires=[names[wire] for wire in flow.wires]))
    return writer.program(range(len(busy)), range(len(busy)))


def _key(program: Program) -> tuple[object, ...]:
    return program.width, *(
        step.rows.tobytes()
        if isinstance(step, Run)
        else (step.unless, step.to)
        if isinstance(step, Jump)
        else step
        for step in program.steps
    )


def _on_random_bits(first: Program, second: Program, claim: Claim, effort: Effort) -> Check:
    """The general methods start every bit at 0, so each is first given a toss, of which a copy is kept."""
    steps = (*first.steps, *second.steps)
    conditions = [step.unless for step in steps if isinstance(step, Jump) and step.unless]
    if any(isinstance(step, Assign) for step in steps) or any(map(has_variable, conditions)):
        return undecided("a block with classical variables has changed")
    bits = sorted(first.measured_bits.union(second.measured_bits, *map(bits_in, conditions)))

    def tossed(program: Program) -> Program:
        coin, toss = program.width, Run(gates.as_rows([gates.h(program.width)]))
        ahead = [
            step
            for bit in bits
            for step in (toss, Read(coin, bit), Read(coin, bit + bits[-1] + 1), Clear(coin))
        ]
        moved = (Jump(s.unless, s.to + len(ahead)) if isinstance(s, Jump) else s for s in program.steps)
        return replace(program, steps=(*ahead, *moved), width=coin + bool(bits), phase=0.0)

    pair = kicked(tossed(first), tossed(second))
    return compare(*pair, Claim(from_zero=False, bits_only=False, phased=claim.phased), effort, QUICK)
