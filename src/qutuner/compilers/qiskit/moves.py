"""A recipe for the Qiskit compiler, spelled out as moves from one draft to the next."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from qiskit.passmanager import FlowControllerLinear
from qiskit.transpiler import PassManager, TranspilerError
from qiskit.transpiler.passes import GatesInBasis

from qutuner.circuits.cost import cost_of
from qutuner.compilers.any_order_moves import any_order_move
from qutuner.compilers.own_moves import OUT_OF_NATIVE_FORM, own_moves
from qutuner.compilers.prefixes import Move
from qutuner.compilers.qiskit import presets
from qutuner.compilers.qiskit.draft import Draft, Given
from qutuner.compilers.qiskit.finishing import fit, in_device_gates, off_dead_directions, translate
from qutuner.compilers.qiskit.lowering import LOWERED, PAULI_NETWORKS, lower
from qutuner.compilers.space import entry_for
from qutuner.compilers.states import NativeDraft, State, drafted
from qutuner.compilers.structure_moves import structure_moves
from qutuner.devices import misfit
from qutuner.devices.live import live_target
from qutuner.passes.entry import CatalogueEntry, PassContext, Stage
from qutuner.steps import Steps

STOCK_ROUTER, SHORTENED_ROUTER = "Level3", "ShortLevel3"
Build = Callable[[PassContext], Any]


def is_stock(steps: Steps) -> bool:
    """Whether the recipe is Qiskit's own level 3, up to its optimisation stage."""
    return steps.router in (STOCK_ROUTER, SHORTENED_ROUTER) and not steps.before


def routing_moves(
    catalogue: Mapping[str, CatalogueEntry], steps: Steps, context: PassContext
) -> list[Move[State]]:
    """From the source to a circuit on the device."""
    unseeded = replace(context, seed=0, stage=Stage.BEFORE)
    seeded = replace(context, seed=steps.seed, stage=Stage.ROUTER)
    if is_stock(steps):
        effort = "stock" if steps.router == STOCK_ROUTER else "shortened"
        # Nothing is made canonical here: the order of a graph's nodes can sway the passes that follow.
        return [
            _on_draft("stock init", 0, lambda draft: draft.run(_built(presets.level3_init, unseeded))),
            _on_draft(
                f"{effort} routing",
                steps.seed,
                lambda draft: _stock_routing(draft, seeded, effort),
                steps.router,
            ),
        ]
    router = entry_for(catalogue, steps.router, Stage.ROUTER)
    if router.takes_source:
        return [any_order_move(router, seeded, lowering_move(context))]
    entries = [entry_for(catalogue, name, Stage.BEFORE) for name in steps.before]
    moves = [*structure_moves(entries, context), lowering_move(context, PAULI_NETWORKS in steps.before)]
    for entry in (entry for entry in entries if entry.name != PAULI_NETWORKS and not entry.is_structural):
        moves += (
            own_moves(entry, unseeded) if entry.is_native else [OUT_OF_NATIVE_FORM, _before(entry, unseeded)]
        )
    if router.is_native:
        return [*moves, *own_moves(router, seeded)]
    moves.append(OUT_OF_NATIVE_FORM)
    if router.prepare is not None:
        moves.append(_plain("preparation", router.name, router.prepare, unseeded))
    moves.append(
        _plain("routing", router.name, router.build, seeded if router.seeded else replace(seeded, seed=0))
    )
    return [*moves, _on_draft("translation", 0, lambda draft: _on_device(draft, context))]


def after_moves(
    catalogue: Mapping[str, CatalogueEntry], steps: Steps, context: PassContext
) -> list[Move[State]]:
    moves = []
    for name in steps.after:
        entry = entry_for(catalogue, name, Stage.AFTER)
        own = replace(context, seed=steps.seed if entry.seeded else 0, stage=Stage.AFTER)
        moves += (
            own_moves(entry, own) if entry.is_native else [*_leaving_native_form(context), _after(entry, own)]
        )
    return moves


def fitting_moves(context: PassContext) -> list[Move[State]]:
    """They leave a native circuit as it is if the device can run it so."""
    device = context.device

    def fits(state: State) -> bool:
        has_own_stages = device.translation_method or device.scheduling_method
        return isinstance(state, NativeDraft) and not has_own_stages and state.cost is not None

    def unless_it_fits(move: Move[State]) -> Move[State]:
        return Move(f"last {move.name}", 0, lambda state: state if fits(state) else move.apply(state))

    fitting = _on_draft("fitting", 0, lambda draft: fit(draft, context))
    return [unless_it_fits(move) for move in (*_leaving_native_form(context), fitting)]


def lowering_move(context: PassContext, pauli_networks: bool = False) -> Move[State]:
    def apply(state: State) -> State:
        is_bounded = context.device.target.has_angle_bounds()
        if isinstance(state, Given) and state.circuit.count_ops().keys() <= LOWERED and not is_bounded:
            return state
        return _as_written(lower(drafted(state), context.device, context.from_zero, pauli_networks), context)

    return Move(f"lowering {pauli_networks}", 0, apply)


def _on_draft(name: str, seed: int, apply: Callable[[Draft], Draft], entry: str = "") -> Move[State]:
    return Move(name, seed, lambda state: apply(drafted(state)), entry)


def _leaving_native_form(context: PassContext) -> list[Move[State]]:
    def translated(draft: Draft) -> Draft:
        return _on_device(draft, context) if draft.is_untranslated else draft

    return [OUT_OF_NATIVE_FORM, _on_draft("native translation", 0, translated)]


def _stock_routing(draft: Draft, context: PassContext, effort: str) -> Draft:
    """Level 3's layout, routing and translation, unless its result would be on a dead coupler."""
    target = context.device.target

    def routed(effort: str) -> Draft:
        return _as_written(translate(draft.run(presets.Routing(context, effort)), context), context)

    stock = routed(effort)
    if live_target(context.device) is target or not cost_of(stock.dag, target).uses_dead_coupler:
        return stock
    # Its optimisation stage ends with a search for a better placement.
    cost = cost_of(stock.run(presets.level3_optimization(context, effort), routed=True).dag, target)
    if not cost.uses_dead_coupler:
        return stock
    live = off_dead_directions(routed("thorough"), context)
    return stock if cost_of(live.dag, target).uses_dead_coupler else replace(live, dead_baseline=cost)


def _as_written(draft: Draft, context: PassContext) -> Draft:
    angles = draft.angles.allowing(draft.dag, context.device.target)
    return draft if angles == draft.angles else replace(draft, angles=angles)


def _on_device(draft: Draft, context: PassContext) -> Draft:
    draft = replace(draft, is_untranslated=False)
    # A backend's own translation stage may do more than change gates, so it always runs.
    if context.device.translation_method is None and misfit(draft.dag, context.device) is None:
        return draft
    return in_device_gates(draft, context).canonical()


def _plain(part: str, name: str, build: Build, context: PassContext) -> Move[State]:
    return _on_draft(
        f"{name} {part}", context.seed, lambda draft: draft.run(_built(build, context)).canonical(), name
    )


def _before(entry: CatalogueEntry, context: PassContext) -> Move[State]:
    def apply(draft: Draft) -> Draft:
        return lower(_run(entry, draft, context), context.device, context.from_zero).canonical()

    return _on_draft(f"{entry.name} before routing", 0, apply, entry.name)


def _after(entry: CatalogueEntry, context: PassContext) -> Move[State]:
    def apply(draft: Draft) -> Draft:
        draft = _run(entry, draft, context)
        outside = _built(_gates_in_basis, replace(context, seed=0))
        outside.run(draft.dag)
        if not outside.property_set["all_gates_in_basis"]:
            draft = translate(draft, context)
        return draft.canonical()

    return _on_draft(entry.name, context.seed, apply, entry.name)


def _gates_in_basis(context: PassContext) -> GatesInBasis:
    return GatesInBasis(target=context.device.target)


def _run(entry: CatalogueEntry, draft: Draft, context: PassContext) -> Draft:
    result = draft.run(_built(entry.build, context), routed=context.stage is Stage.AFTER)
    if result.dag.count_ops().get("barrier", 0) < draft.dag.count_ops().get("barrier", 0):
        raise TranspilerError(f"{entry.name} dropped a barrier")
    return result


@lru_cache(maxsize=512)
def _built(build: Build, context: PassContext) -> Any:
    """A pass, a list of passes or a pass manager, as one task that is built once."""
    made = build(context)
    if isinstance(made, PassManager):
        return made.to_flow_controller()
    return FlowControllerLinear(made) if isinstance(made, list) else made
