"""Runs our own steps one by one, with no recipe around them."""

from qutuner.compilers.own_moves import own_moves
from qutuner.compilers.prefixes import Prefixes
from qutuner.compilers.qiskit.draft import Given
from qutuner.compilers.qiskit.finishing import circuit_of
from qutuner.compilers.states import certificate_of
from qutuner.devices import load_device
from qutuner.passes.catalogue import OWN_ENTRIES
from qutuner.passes.entry import Catalogue, PassContext, Stage
from qutuner.problem import Problem

CATALOGUE = Catalogue(OWN_ENTRIES)


def states_after(source, target, steps, seed=1, from_zero=False, **options):
    """A step that may run on either side of routing runs after it if a router came first."""
    device, moves, routed = load_device(target), [], False
    for name in steps:
        entry = CATALOGUE[name]
        stage = Stage.AFTER if routed and Stage.AFTER in entry.stages else max(entry.stages)
        routed = stage is not Stage.BEFORE
        moves += own_moves(entry, PassContext(device, from_zero, seed, stage=stage, **options).about(source))
    return list(Prefixes(lambda name: None).walk(Given.of(source), moves))


def compiled_by(source, target, *steps, **options):
    return circuit_of(
        states_after(source, target, steps, **options)[-1], Problem(source, load_device(target), False, 0)
    )


def certified_by(source, target, *steps, **options):
    states = states_after(source, target, steps, **options)
    return circuit_of(states[-1], Problem(source, load_device(target), False, 0)), certificate_of(
        source, states
    )
