"""A whole recipe as moves: runs of pytket's steps and of our own, with a conversion between each two."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import cast

from qiskit.passmanager import FlowControllerLinear
from qiskit.transpiler import CouplingMap, Target
from qiskit.transpiler.passes import SabreSwap, Unroll3qOrMore

from qutuner.compilers.any_order_moves import any_order_move
from qutuner.compilers.own_moves import OUT_OF_NATIVE_FORM, own_moves
from qutuner.compilers.prefixes import Move
from qutuner.compilers.qiskit.draft import Draft
from qutuner.compilers.qiskit.finishing import fit
from qutuner.compilers.qiskit.jumps import minding_jumps
from qutuner.compilers.qiskit.lowering import lower
from qutuner.compilers.qiskit.moves import fitting_moves, lowering_move
from qutuner.compilers.space import entry_for
from qutuner.compilers.states import State, drafted
from qutuner.compilers.structure_moves import structure_moves
from qutuner.compilers.tket.circuits import Bridge, TketDraft
from qutuner.compilers.tket.device import on_live_couplers, whole_architecture
from qutuner.compilers.tket.moves import Use, pytket_moves
from qutuner.passes.entry import CatalogueEntry, PassContext, Stage
from qutuner.problem import Problem
from qutuner.steps import Steps


def uses_of(catalogue: Mapping[str, CatalogueEntry], steps: Steps, context: PassContext) -> list[Use]:
    def use(name: str, stage: Stage) -> Use:
        entry = entry_for(catalogue, name, stage)
        seed = steps.seed if entry.seeded and stage is not Stage.BEFORE else 0
        return Use(entry, replace(context, seed=seed, stage=stage))

    return [
        *(use(name, Stage.BEFORE) for name in steps.before),
        use(steps.router, Stage.ROUTER),
        *(use(name, Stage.AFTER) for name in steps.after),
    ]


def moves_of(
    catalogue: Mapping[str, CatalogueEntry], steps: Steps, problem: Problem, *, guarded: bool = True
) -> list[Move[State]]:
    """Unless `guarded`, pytket's steps take dead couplers and any rounding as pytket does."""
    context = PassContext.of(problem)
    uses = uses_of(catalogue, steps, context)
    router, moves = uses[len(steps.before)], []
    if router.entry.takes_source:
        moves, uses = [any_order_move(*router, lowering_move(context))], uses[len(steps.before) + 1 :]
    elif uses[0].entry.is_native or any(use.entry.is_structural for use in uses):
        moves = [*structure_moves((use.entry for use in uses), context), lowering_move(context)]
        uses = [use for use in uses if not use.entry.is_structural]
    for is_native, group in groupby(uses, key=lambda use: use.entry.is_native):
        run = list(group)
        if is_native:
            moves += (move for use in run for move in own_moves(*use))
            continue
        moves += _into_pytket(problem, run[0].context.stage if moves else None)
        moves += cast(list[Move[State]], pytket_moves(catalogue, run, guarded=guarded))
        moves.append(_out_of_pytket(run[-1].context, guarded))
    return [*moves, *fitting_moves(context)] if not uses or uses[-1].entry.is_native else moves


def _into_pytket(problem: Problem, stage: Stage | None) -> list[Move[State]]:
    """From the source, or from what our steps have made of it by that stage."""
    if stage is None:
        return [Move("the source into pytket's form", 0, lambda source: Bridge(problem).draft)]

    def apply(state: State) -> State:
        return Bridge(problem, drafted(state), is_routed=stage is Stage.AFTER).draft

    return [OUT_OF_NATIVE_FORM, Move(f"into pytket's form {stage}", 0, apply)]


def _out_of_pytket(context: PassContext, guarded: bool) -> Move[State]:
    def apply(state: State) -> State:
        assert isinstance(state, TketDraft) and state.bridge is not None
        draft = state.draft()
        if context.stage is Stage.BEFORE:
            return lower(draft, context.device, context.from_zero)
        if state.bridge.holds_blocks and whole_architecture(context.device) is not None:
            draft = _with_blocks_routed(draft, context, guarded)
        return fit(draft, replace(context, seed=0, stage=Stage.AFTER))

    return Move(f"out of pytket's form {guarded}", 0, apply)


def _with_blocks_routed(draft: Draft, context: PassContext, guarded: bool) -> Draft:
    """pytket saw only markers in the place of control flow."""

    def route(on: CouplingMap | Target) -> Draft:
        passes = [Unroll3qOrMore(), minding_jumps(SabreSwap(on, seed=0, trials=4), draft.dag)]
        return draft.run(FlowControllerLinear(passes), routed=True)

    anywhere = partial(route, context.device.target)
    return on_live_couplers(context.device, route, anywhere) if guarded else anywhere()
