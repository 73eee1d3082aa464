"""Which steps of a recipe did something, and what. It reads a runner's cache, and runs no step again."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from qiskit.circuit.library import get_standard_gate_name_mapping

from qutuner.circuits.cost import Cost
from qutuner.compilers.interface import StepGain
from qutuner.compilers.prefixes import Move
from qutuner.compilers.qiskit.draft import Draft, Given
from qutuner.compilers.states import NativeDraft, State, drafted
from qutuner.passes.entry import Stage
from qutuner.steps import Steps, name_of

LONG = 5000  # Gates, past which a step's result is counted only if that takes no time.
_STANDARD = get_standard_gate_name_mapping()
_CX_GATES = {
    **{name: 2 * (gate.num_qubits - 1) for name, gate in _STANDARD.items() if gate.num_qubits in (1, 2)},
    **dict.fromkeys(("cx", "cy", "cz", "ch", "ecr"), 1),
    **{"barrier": 0, "swap": 3, "rccx": 3, "ccx": 6, "ccz": 6, "cswap": 7},
}

# A recipe's first state, and each move with the state after it, as far as those are known.
Path = Callable[[Steps], tuple[State, Sequence[Move[State]], Sequence[State]]]


def without_idle_steps(steps: Steps, path: Path) -> Steps:
    """A step goes only if the recipe without it is known to reach the very same circuit."""

    def end_of(recipe: Steps) -> State | None:
        _, moves, states = path(recipe)
        return states[-1] if len(states) == len(moves) else None

    if (end := end_of(steps)) is None:
        return steps
    for part in ("after", "before"):
        for place in reversed(range(len(getattr(steps, part)))):
            names = getattr(steps, part)
            shorter = replace(steps, **{part: names[:place] + names[place + 1 :]})
            if end_of(shorter) is end:
                steps = shorter
    return steps


def gains_of(steps: Steps, path: Path, final: Cost) -> tuple[StepGain, ...]:
    first, moves, states = path(steps)
    changes = list(zip(moves, (first, *states), states, strict=False))
    stages = [*[Stage.BEFORE] * len(steps.before), Stage.ROUTER, *[Stage.AFTER] * len(steps.after)]
    is_short = final.two_qubit + final.one_qubit <= LONG
    gains: list[StepGain] = []
    for step, stage in zip(steps.names, stages, strict=True):
        before, after = _take(changes, step, stage)
        on_device = final if len(gains) == len(stages) - 1 else None
        if on_device is None and isinstance(after, NativeDraft) and is_short:
            on_device = after.cost
        earlier = gains[-1].two_qubit_after if stage is Stage.AFTER else _cx_gates(before, is_short)
        count = on_device.two_qubit if on_device else _cx_gates(after, is_short)
        gains.append(StepGain(step, stage, earlier, count, on_device))
    return tuple(gains)


def _take(
    changes: list[tuple[Move[State], State, State]], step: str, stage: Stage
) -> tuple[State | None, State | None]:
    """Removes the step's own moves, and gives the states on each side of them. A router can have several."""
    places = [place for place, (move, *_) in enumerate(changes) if name_of(move.entry) == name_of(step)]
    taken = [changes.pop(place) for place in reversed(places if stage is Stage.ROUTER else places[:1])]
    return (taken[-1][1], taken[0][2]) if taken else (None, None)


def _cx_gates(state: State | None, is_short: bool) -> int | None:
    """None while the circuit holds a gate that is not yet written out."""
    if isinstance(state, NativeDraft):
        return state.circuit.cost()
    if state is None or not (is_short or isinstance(state, Given | Draft)):
        return None
    counts = (state.circuit if isinstance(state, Given) else drafted(state).dag).count_ops()
    if not counts.keys() <= _CX_GATES.keys():
        return None
    return sum(_CX_GATES[name] * times for name, times in counts.items())
