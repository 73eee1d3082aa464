"""Our own steps as moves, for either compiler, and the conversions on each side of a run of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from qiskit.transpiler import TranspilerError

from qutuner.circuits.tolerance import ROUNDING_BUDGET
from qutuner.compilers.prefixes import Move, Prefixes, S
from qutuner.compilers.states import ForeignDraft, NativeDraft, State, drafted
from qutuner.ir._native import Work, folded, with_qubits_restored, without_swaps
from qutuner.passes.catalogue import hardware_for, with_known_states_used
from qutuner.passes.entry import CatalogueEntry, PassContext, Stage
from qutuner.steps import EFFORT, STOP

OUT_OF_NATIVE_FORM = Move[State]("into Qiskit's form", 0, drafted)


def own_moves(entry: CatalogueEntry, context: PassContext) -> list[Move[State]]:
    return [_into_native_form(context), _kernel_move(entry, context)]


def _into_native_form(context: PassContext) -> Move[State]:
    def apply(state: State) -> State:
        if isinstance(state, NativeDraft):
            return state
        given = state.draft() if isinstance(state, ForeignDraft) else state
        hardware = hardware_for(context, len(given.starts))
        native = NativeDraft.of(given, hardware, context.from_zero, context.stage is Stage.AFTER)
        return replace(native, size=native.circuit.size // 4)

    return Move(f"into the native form {context.stage is Stage.AFTER}", 0, apply)


def _kernel_move(entry: CatalogueEntry, context: PassContext) -> Move[State]:
    effort, stop = (entry.parameters[key].default if key in entry.parameters else 0 for key in (EFFORT, STOP))

    def within(state: State, seconds: float | None) -> tuple[State, int]:
        assert isinstance(state, NativeDraft)
        work = Work(effort, stop, seconds)
        circuit = entry.build(context)(state.circuit, work)
        if context.device.is_logical and context.stage is not Stage.BEFORE:
            circuit = with_qubits_restored(circuit)
        if circuit.rounded <= ROUNDING_BUDGET:
            return state.followed_by(circuit, context.stage is not Stage.BEFORE), work.stop
        if context.stage is Stage.ROUTER:
            raise TranspilerError(f"{entry.name} would round away more than the tolerance")
        return state, work.stop

    is_anytime = EFFORT in entry.parameters
    return Move(
        entry.name,
        context.seed,
        lambda state: within(state, None)[0],
        entry.name,
        within if is_anytime else None,
    )


def known_state_gates_removed(prefixes: Prefixes[S], source: S, moves: Sequence[Move[S]]) -> int | None:
    """The CX gates that known states save, beyond those that folding saves on any input."""
    places = [place for place, move in enumerate(moves) if move.entry == "PropagateKnownStates"]
    states = (prefixes.last(source, moves[:place]) for place in places)
    circuits = [state.circuit for state in states if isinstance(state, NativeDraft)]
    saved = (folded(without_swaps(each)).cost() - with_known_states_used(each).cost() for each in circuits)
    return sum(max(0, gates) for gates in saved) if places else None
