"""Our own steps as moves, for either compiler, and the conversions on each side of a run of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

from qiskit.transpiler import TranspilerError

from qutuner.circuits.tolerance import ROUNDING_BUDGET
from qutuner.compilers.prefixes import Move, Prefixes
from qutuner.compilers.states import ForeignDraft, NativeDraft, State, drafted
from qutuner.ir._native import Work, folded, with_qubits_restored, without_swaps
from qutuner.passes.catalogue import hardware_for, with_known_states_used
from qutuner.passes.entry import CatalogueEntry, PassContext, Stage
from qutuner.steps import EFFORT, STOP

OUT_OF_NATIVE_FORM = Move[State]("into Qiskit's form", 0, drafted)
# A circuit's native form lasts as long as the circuit does, since many recipes begin from one.
_read: WeakKeyDictionary[State, dict[tuple[object, ...], NativeDraft]] = WeakKeyDictionary()


def in_native_form(state: State, context: PassContext) -> NativeDraft:
    if isinstance(state, NativeDraft):
        return state
    is_routed, known = context.stage is Stage.AFTER, _read.setdefault(state, {})
    if (key := (context.device, context.objective, context.from_zero, is_routed)) not in known:
        given = state.draft() if isinstance(state, ForeignDraft) else state
        hardware = hardware_for(context, len(given.starts))
        known[key] = NativeDraft.of(given, hardware, context.from_zero, is_routed)
    return known[key]


def own_moves(entry: CatalogueEntry, context: PassContext) -> list[Move[State]]:
    """A step that changes nothing leaves the circuit in the form that it had."""
    effort, stop = (entry.parameters[key].default if key in entry.parameters else 0 for key in (EFFORT, STOP))

    def within(state: State, seconds: float | None) -> tuple[State, int]:
        native, work = in_native_form(state, context), Work(effort, stop, seconds)
        circuit = entry.build(context)(native.circuit, work)
        if context.device.is_logical and context.stage is not Stage.BEFORE:
            circuit = with_qubits_restored(circuit)
        if circuit.rounded <= ROUNDING_BUDGET:
            result = native.followed_by(circuit, context.stage is not Stage.BEFORE)
            return state if result is native else result, work.stop
        if context.stage is Stage.ROUTER:
            raise TranspilerError(f"{entry.name} would round away more than the tolerance")
        return state, work.stop

    is_anytime = EFFORT in entry.parameters
    move = Move[State](
        entry.name,
        context.seed,
        lambda state: within(state, None)[0],
        entry.name,
        within if is_anytime else None,
    )
    return [move]


def known_state_gates_removed(
    prefixes: Prefixes[State], source: State, moves: Sequence[Move[State]], context: PassContext
) -> int | None:
    """The CX gates that known states save, beyond those that folding saves on any input."""
    places = [place for place, move in enumerate(moves) if move.entry == "PropagateKnownStates"]
    states = (prefixes.last(source, moves[:place]) for place in places)
    circuits = [in_native_form(state, replace(context, stage=Stage.BEFORE)).circuit for state in states]
    saved = (folded(without_swaps(each)).cost() - with_known_states_used(each).cost() for each in circuits)
    return sum(max(0, gates) for gates in saved) if places else None
