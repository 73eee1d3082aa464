"""Runs one of Qiskit's passes, charges what it rounds, and holds it back where the budget would not last."""

from __future__ import annotations

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from itertools import accumulate
from math import inf
from typing import Any

from qiskit.circuit import Operation
from qiskit.dagcircuit import DAGCircuit
from qiskit.passmanager import PassManagerState, PropertySet, Task

from qutuner.circuits.loops import bodies
from qutuner.circuits.tolerance import ROUNDED, ROUNDING_BUDGET
from qutuner.compilers.qiskit.comparing import is_unchanged
from qutuner.compilers.qiskit.flows import with_each_pass
from qutuner.compilers.qiskit.rounding.blocks import Block, rounded_blocks, rounded_unitaries
from qutuner.compilers.qiskit.rounding.rotations import NEAR_IDENTITY, dropped_gates, merged_rotations
from qutuner.compilers.qiskit.rounding.shields import expand_unitaries, hide_blocks, reveal

WITHHELD = "qutuner_withheld"  # In the property set: why a pass was held back, once one has been.
TOO_MUCH_ROUNDING = "it may round away more than the tolerance"


Outcome = tuple[DAGCircuit, PassManagerState]


def guarded(task: Task) -> Task:
    """The same pass or flow, with a guard on each pass that rounds. The passes themselves are shared."""
    return with_each_pass(task, _guarded_pass)


def _guarded_pass(task: Task) -> Task:
    guard = _GUARDS.get(type(task).__name__)
    return task if guard is None else _Guarded(task, guard)


class _Attempt:
    """One run of a pass, which can be taken back."""

    def __init__(self, task: Task, dag: DAGCircuit, state: PassManagerState) -> None:
        self._task, self._state = task, state
        self._saved = PropertySet(state.property_set)
        self.spent: float = self._saved[ROUNDED] or 0.0
        self.before = deepcopy(dag)
        self.after = self.run(dag)

    @property
    def allowance(self) -> float:
        """All that is left, so that level 3 is held back only where it has to be."""
        return ROUNDING_BUDGET - self.spent

    @property
    def fewer(self) -> dict[str, int]:
        """By how many each kind of gate has gone down."""
        left = self.after.count_ops()
        return {
            name: n - left.get(name, 0)
            for name, n in self.before.count_ops().items()
            if n > left.get(name, 0)
        }

    def run(self, dag: DAGCircuit) -> DAGCircuit:
        return self._task.execute(dag, self._state)[0]

    def charge(self, distance: float) -> None:
        self._state.property_set[ROUNDED] = self.spent + distance

    def undo(self) -> DAGCircuit:
        properties = self._state.property_set
        properties.clear()
        # Lists of blocks name nodes that may be about to change.
        properties.update(self._saved, block_list=None, run_list=None, **{WITHHELD: TOO_MUCH_ROUNDING})
        return self.before

    def all_or_nothing(self, distance: float) -> DAGCircuit:
        if distance > self.allowance:
            return self.undo()
        self.charge(distance)
        return self.after


@dataclass(frozen=True)
class _Guarded(Task):
    task: Task
    guard: Callable[[_Attempt], DAGCircuit]

    def execute(self, passmanager_ir: DAGCircuit, state: PassManagerState, callback: Any = None) -> Outcome:
        attempt = _Attempt(self.task, passmanager_ir, state)
        return attempt.after if is_unchanged(attempt.before, attempt.after) else self.guard(attempt), state


def _affordable(
    attempt: _Attempt, measure: Callable[[DAGCircuit], list[tuple[float, Block]]]
) -> tuple[list[tuple[float, int]], float]:
    """The smallest moves that the allowance covers, each with its turns, and the least that it does not."""
    moves = sorted(
        (distance, turns) for body, turns in bodies(attempt.before) for distance, _ in measure(body)
    )
    totals = accumulate(distance * turns for distance, turns in moves)
    over = (move[0] for move, total in zip(moves, totals, strict=True) if total > attempt.allowance)
    cutoff = 0.999 * next(over, inf)  # Equal blocks are measured with different noise, and must fare alike.
    return [move for move in moves if move[0] < cutoff], cutoff


def _on_blocks(largest: float) -> Callable[[_Attempt], DAGCircuit]:
    """For a pass over two-qubit blocks that itself moves them by up to `largest`, and leaves the rest."""

    def guard(attempt: _Attempt) -> DAGCircuit:
        moves, cutoff = _affordable(attempt, rounded_blocks)
        dag, hidden = attempt.after, list[Operation]()
        if cutoff < inf:
            dag = reveal(attempt.run(hide_blocks(attempt.undo(), cutoff, hidden)), hidden)
        attempt.charge(sum(distance * turns for distance, turns in moves if distance <= largest))
        return dag

    return guard


def _on_unitaries(attempt: _Attempt) -> DAGCircuit:
    if attempt.fewer.keys().isdisjoint({"unitary"}):
        return attempt.after
    moves, cutoff = _affordable(attempt, rounded_unitaries)
    dag = attempt.after if cutoff == inf else attempt.run(expand_unitaries(attempt.undo(), cutoff))
    attempt.charge(sum(distance * turns for distance, turns in moves))
    return dag


def _on_identities(attempt: _Attempt) -> DAGCircuit:
    names = attempt.fewer.keys()
    return attempt.all_or_nothing(sum(turns * dropped_gates(b, names) for b, turns in bodies(attempt.before)))


def _on_merges(attempt: _Attempt) -> DAGCircuit:
    return attempt.all_or_nothing(sum(turns * merged_rotations(b) for b, turns in bodies(attempt.before)))


def _for_each_gate(distance: float) -> Callable[[_Attempt], DAGCircuit]:
    """For a pass that may move the circuit this far with each gate that it removes or replaces."""

    def guard(attempt: _Attempt) -> DAGCircuit:
        most_turns = max(turns for _, turns in bodies(attempt.before))
        return attempt.all_or_nothing(distance * sum(attempt.fewer.values()) * most_turns)

    return guard


_GUARDS: dict[str, Callable[[_Attempt], DAGCircuit]] = {
    "TwoQubitPeepholeOptimization": _on_blocks(inf),
    "ConsolidateBlocks": _on_blocks(2 * NEAR_IDENTITY),
    "ShrinkBlocks": _on_blocks(0.0),
    "UnitarySynthesis": _on_unitaries,
    "RemoveIdentityEquivalent": _on_identities,
    "CommutativeCancellation": _on_merges,
    "CommutativeOptimization": _for_each_gate(NEAR_IDENTITY),
    "SubstitutePi4Rotations": _for_each_gate(NEAR_IDENTITY),
    "CommutativeInverseCancellation": _for_each_gate(1e-5),
    "TemplateOptimization": _for_each_gate(1e-5),
    "Split2QUnitaries": _for_each_gate(2e-8),
    "RecogniseFinalSwaps": _for_each_gate(3e-9),
}
