"""A run of pytket's steps as moves from one draft to the next, each of which keeps the contract."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

from pytket import OpType
from pytket import passes as tp
from pytket.circuit import Op
from qiskit.transpiler import TranspilerError

from qutuner.compilers.prefixes import Move
from qutuner.compilers.qiskit.rounding import TOO_MUCH_ROUNDING
from qutuner.compilers.tket import routing as tket_routing
from qutuner.compilers.tket.circuits import TketDraft
from qutuner.compilers.tket.device import to_device
from qutuner.compilers.tket.gates import NAMES
from qutuner.compilers.tket.holding import hold, release
from qutuner.compilers.tket.rounding import RECIPE_ALLOWANCE, rounding_bound
from qutuner.compilers.tket.snapping import snapped
from qutuner.compilers.tket.tools import Mapped, tracked, unconditional
from qutuner.devices.live import DEAD_COUPLER
from qutuner.passes.entry import CatalogueEntry, PassContext, Stage

# The next best thing, where a pass would round too much. Any other pass is skipped.
_GENTLER = {
    "FullPeepholeOptimise": "PeepholeOptimise2Q",
    "ThreeQubitSquash": "KAKDecomposition",
    **dict.fromkeys(("PeepholeOptimise2Q", "Level2Optimisation", "Level2Repeated"), "CliffordSimp"),
}
_REROUTED = ("FullPeepholeOptimise", "PeepholeOptimise2Q", "ThreeQubitSquash")

Build = Callable[[PassContext], tp.BasePass]
Catalogue = Mapping[str, CatalogueEntry]


class _Option(NamedTuple):
    """A pass that is not yet built, and the name under which its rounding is known."""

    build: Build
    rounds_like: str


class Use(NamedTuple):
    """A step of a recipe, with the stage and seed that it has there."""

    entry: CatalogueEntry
    context: PassContext


def pytket_moves(catalogue: Catalogue, run: Sequence[Use], *, guarded: bool = True) -> list[Move[TketDraft]]:
    """A run that leaves the circuit routed ends as level 2 does, in the device's gates."""
    before, after = (replace(run[0].context, seed=0, stage=stage) for stage in (Stage.BEFORE, Stage.AFTER))

    def rewriting(entry: str, first: _Option, at: PassContext) -> Move[TketDraft]:
        gentler = _gentler(catalogue, first.rounds_like)
        apply = partial(_rewrite, options=(first, *gentler), context=at, guarded=guarded)
        return Move(f"{entry} {at.stage} {guarded}", 0, apply, entry)

    moves = [Move("open", 0, partial(_hold_bounded, context=after))]
    for entry, context in run:
        if context.stage is not Stage.ROUTER:
            moves.append(rewriting(entry.name, _Option(entry.build, entry.name), context))
            continue
        if entry.prepare is not None:
            moves.append(rewriting(entry.name, _Option(entry.prepare, "FullPeepholeOptimise"), before))
        route = partial(_route, build=entry.build, context=context, guarded=guarded)
        moves.append(Move(f"{entry.name} {context.stage} {guarded}", context.seed, route, entry.name))
    if run[-1].context.stage is Stage.BEFORE:
        return moves
    return [*moves, Move(f"close {guarded}", 0, partial(_close, context=after, guarded=guarded))]


def _gentler(catalogue: Catalogue, name: str) -> Iterator[_Option]:
    while name := _GENTLER.get(name, ""):
        yield _Option(catalogue[name].build, name)


def _hold_bounded(draft: TketDraft, context: PassContext) -> TketDraft:
    """A free angle in a gate with angle bounds is the user's to keep in range, so no pass may touch it."""
    target = context.device.target
    if not (target.has_angle_bounds() and draft.circuit.is_symbolic()):
        return draft

    def bounded(op: Op) -> bool:
        name = NAMES.get(unconditional(op).type)
        return bool(op.free_symbols()) and name in target and target.gate_has_angle_bounds(name)

    unboxed = draft.circuit.copy()
    tp.DecomposeBoxes().apply(unboxed)
    circuit, held = hold(unboxed, "bounded", bounded)
    return replace(draft, circuit=circuit, bounded=tuple(held)) if held else draft


def _rewrite(
    draft: TketDraft, options: tuple[_Option, ...], context: PassContext, guarded: bool
) -> TketDraft:
    """The first option that rounds away at most half of what the recipe has left, if any does."""
    exact, distance = snapped(draft.circuit) if guarded else (draft.circuit, 0.0)
    if 0 < distance <= (RECIPE_ALLOWANCE - draft.rounded) / 2:
        draft = replace(draft, circuit=exact, rounded=draft.rounded + distance)
    allowance = (RECIPE_ALLOWANCE - draft.rounded) / 2
    for build, name in options:
        mapped = tracked(draft.circuit, [_built(build, context)])
        rerouted = context.stage is Stage.AFTER and name in _REROUTED
        rounded = rounding_bound(name, draft.circuit, mapped[0], allowance, rerouted=rerouted)
        if rounded <= allowance or not guarded:
            return _moved(draft, mapped, name, rounded)
        draft = replace(draft, departure=draft.departure or TOO_MUCH_ROUNDING)
    return draft


def _route(draft: TketDraft, build: Build, context: PassContext, guarded: bool) -> TketDraft:
    mapped = tracked(draft.circuit, [_built(build, context)])
    if guarded and tket_routing.uses_dead_coupler(mapped[0], context.device):
        live = tket_routing.on_live_couplers(draft.circuit, context)
        if live is not None:
            draft, mapped = replace(draft, departure=draft.departure or DEAD_COUPLER), live
    return _moved(draft, mapped, "the router")


def _close(draft: TketDraft, context: PassContext, guarded: bool) -> TketDraft:
    if draft.bounded:
        draft = _moved(draft, tket_routing.bring_together(draft.circuit, context.device), "the router")
    options = _Option(_squashed, "AutoSquash"), _Option(_only_rebased, "AutoRebase")
    draft = _rewrite(draft, options, context, guarded)
    if not draft.bounded:
        return draft
    return replace(draft, circuit=release(draft.circuit, "bounded", draft.bounded), bounded=())


def _squashed(context: PassContext) -> tp.BasePass:
    return to_device(context.device)


def _only_rebased(context: PassContext) -> tp.BasePass:
    return to_device(context.device, squashing=False)


@lru_cache(maxsize=256)
def _built(build: Build, context: PassContext) -> tp.BasePass:
    return build(context)


def _moved(draft: TketDraft, mapped: Mapped, name: str, rounded: float = 0.0) -> TketDraft:
    old, (new, entries, exits) = draft.circuit, mapped
    if new.n_gates_of_type(OpType.Barrier) < old.n_gates_of_type(OpType.Barrier):
        raise TranspilerError(f"{name} dropped a barrier")
    added = sorted(set(entries).difference(draft.starts))
    starts = tuple(entries[qubit] for qubit in (*draft.starts, *added))
    ends = tuple(exits[qubit] for qubit in (*draft.ends, *added))
    if (starts, ends, new.n_gates) == (draft.starts, draft.ends, old.n_gates) and new == old:
        return draft
    return replace(draft, circuit=new, starts=starts, ends=ends, rounded=draft.rounded + rounded)
