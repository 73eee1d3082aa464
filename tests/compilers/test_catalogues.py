"""Every entry of both catalogues keeps the meaning of every kind of circuit that it is trusted for.

QUTUNER_PROPERTY_SEEDS=40 runs the same tests on more circuits.
"""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from helpers import KINDS, assert_same_meaning, random_circuit
from qiskit import QuantumCircuit
from qiskit.circuit import Parameter
from qiskit.transpiler import passes

from qutuner.circuits.kinds import kinds_of
from qutuner.compilers import COMPILER_NAMES, get_compiler
from qutuner.passes.entry import Assumption, Stage
from qutuner.problem import Problem
from qutuner.steps import EFFORT, Steps, step

SEEDS = int(os.environ.get("QUTUNER_PROPERTY_SEEDS", "4"))
QUICK_ROUTER = {"qiskit": "Sabre", "pytket": "LightSabre"}
# These take tenths of a second on a dozen gates, so they get one small circuit of each kind for every four.
SLOW = {
    *("TemplateOptimization", "CliffordResynthesis", "PauliSquash", "FullPeepholeOptimise"),
    *("ThreeQubitSquash", "Level2", "SynthesiseTK"),
}
USES = [
    (compiler, entry.name, stage)
    for compiler in COMPILER_NAMES
    for entry in get_compiler(compiler).catalogue.values()
    for stage in sorted(entry.stages)
]


RUNNERS = {}


@cache
def random_sample(kind, seed, gates):
    return random_circuit(kind, seed, width=3 + (gates > 8), gates=gates)


def hazards():
    """Small circuits of the shapes on which passes are known to go wrong."""
    resets = QuantumCircuit(2, 2, name="resets that begin and end a block")
    resets.h([0, 1])
    resets.measure(0, 0)
    with resets.if_test((0, 1)):
        resets.reset(1)
    resets.measure(1, 1)
    yield resets

    swaps = QuantumCircuit(2, 2, name="a swap that ends a block")
    swaps.ry(1.0, 0)
    swaps.measure(0, 0)
    with swaps.if_test((0, 1)):
        swaps.swap(0, 1)
    swaps.measure([0, 1], [0, 1])
    yield swaps

    twice = QuantumCircuit(3, 2, name="a bit written twice, and gates after a measurement")
    twice.ry(1.0, 0)
    twice.cx(0, 1)
    twice.ry(0.5, 1)
    twice.measure(0, 1)
    twice.x(0)
    twice.swap(1, 2)
    twice.measure([1, 2], [0, 0])
    yield twice

    known = QuantumCircuit(3, 2, name="known states that meet a parameter, an open control and a phase")
    known.rx(Parameter("angle"), 0)
    known.cx(0, 1)
    known.cx(2, 1, ctrl_state=0)
    known.x(2)
    known.h(0)
    known.cz(0, 2)
    known.ry(0.7, 0)
    known.measure([0, 1], [0, 1])
    yield known

    unread = QuantumCircuit(2, name="resets and no measurement")
    unread.ry(1.0, 0)
    unread.cx(0, 1)
    unread.cx(1, 0)
    unread.reset(0)
    unread.swap(0, 1)
    yield unread

    loops = QuantumCircuit(2, 2, name="a while loop, a switch and a for loop")
    loops.ry(1.0, 0)
    loops.measure(0, 0)
    with loops.while_loop((0, 1)):
        loops.ry(0.6, 1)
        loops.x(0)
        loops.measure(0, 0)
    loops.cx(1, 0)
    loops.measure(1, 1)
    with loops.switch(loops.cregs[0]) as case:
        with case(2):
            loops.rx(0.8, 1)
        with case(case.DEFAULT):
            loops.h(0)
    with loops.for_loop(range(2)):
        loops.ry(0.4, 0)
    loops.cx(1, 0)
    loops.measure([0, 1], [0, 1])
    yield loops


HAZARDS = tuple(hazards())


def alone(compiler, name, stage, seed):
    if EFFORT in get_compiler(compiler).catalogue[name].parameters:
        name = step(name, effort=3)
    if stage is Stage.ROUTER:
        return Steps((), name, seed, ())
    before, after = ((name,), ()) if stage is Stage.BEFORE else ((), (name,))
    return Steps(before, QUICK_ROUTER[compiler], seed, after)


@pytest.mark.parametrize(("compiler", "name", "stage"), USES)
def test_a_pass_keeps_the_meaning_of_the_kinds_it_is_trusted_for(compiler, name, stage, line):
    entry = get_compiler(compiler).catalogue[name]
    from_zero, bits_only = (
        need in entry.needs for need in (Assumption.ZERO_INPUT, Assumption.MEASURED_BITS_ONLY)
    )
    measures = bits_only or Assumption.MEASURED in entry.needs
    circuits = [
        random_sample(kind, seed, 8 if name in SLOW else 14)
        for index, kind in enumerate(KINDS)
        for seed in (range((index + 2) % 4, SEEDS, 4) if name in SLOW else range(SEEDS))
    ]
    usable = [c for c in (*circuits, *HAZARDS) if c.num_clbits or not measures]
    shown, refusals = set(), []
    for circuit in usable:
        if not kinds_of(circuit) <= entry.trusted_for:
            continue
        key = (compiler, id(circuit), from_zero, bits_only)
        if key not in RUNNERS:
            RUNNERS[key] = get_compiler(compiler).runner(
                Problem(circuit, line, from_zero, 0, measured_bits_only=bits_only)
            )
        try:
            compiled = RUNNERS[key].compile(alone(compiler, name, stage, circuit.size()))
        except Exception as refusal:  # This costs a candidate, but misleads nobody.
            refusals.append(refusal)
            continue
        assert_same_meaning(circuit, compiled, from_zero=from_zero, measured_bits_only=bits_only)
        shown |= kinds_of(circuit)
    assert shown >= entry.trusted_for & frozenset().union(*map(kinds_of, usable)), refusals


def test_the_paper_preset_has_qiskits_29_passes(line):
    circuit = random_circuit("measured", 0)
    space = get_compiler("qiskit").space(Problem(circuit, line, True, 1, measured_bits_only=True), "paper")
    assert len([name for name in space.after if hasattr(passes, name)]) == 29
    assert [name for name in space.after if not hasattr(passes, name)] == ["Level3Optimization"]


def witnesses():
    special = QuantumCircuit(3, 3)
    special.reset(0)
    special.cx(0, 1)
    special.h([0, 1, 2])
    special.cx(1, 2)
    special.cx(1, 2)
    special.ry(0.3, 1)
    special.barrier()
    special.rz(0.0, 0)
    special.sx(1)
    special.rz(0.4, 1)
    special.sx(1)
    special.cx(0, 1)
    special.rx(0.3, 1)
    special.barrier()
    special.measure(0, 0)
    special.reset(0)
    with special.if_test((0, 1)):
        special.x(0)
        special.id(1)
        special.barrier(0)
    special.swap(1, 2)
    special.measure([1, 2], [1, 2])
    special.reset(0)
    plain = QuantumCircuit(2, 2)
    for _ in range(2):
        plain.rz(np.pi / 4, 0)
        plain.cx(0, 1)
    plain.rz(0.2, 0)
    plain.measure([0, 1], [0, 1])
    idle = QuantumCircuit(2, 1)
    idle.measure(0, 0)
    idle.x([1, 1, 1])
    body = QuantumCircuit(2)
    body.x(0)
    idle.if_test((0, 1), body, [0, 1], [])
    spent = QuantumCircuit(1, 1)
    spent.measure(0, 0)
    spent.reset(0)
    return plain, spent, special, idle, random_circuit("measured", 0, width=3, gates=10)


@pytest.mark.parametrize(
    "name",
    [
        entry.name
        for entry in get_compiler("qiskit").catalogue.values()
        # Routing needs plain gates, so no annotated operation reaches the optimisation stage.
        if entry.paper and Stage.AFTER in entry.stages and entry.name != "OptimizeAnnotated"
    ],
)
def test_each_of_the_papers_passes_can_act(name, line):
    def acts(circuit):
        try:
            without, with_it = (
                get_compiler("qiskit").runner(Problem(circuit, line, True, 0)).profile(Stage.AFTER, name)
            )
        except Exception:
            return False
        return without != with_it

    assert any(map(acts, witnesses()))


def test_the_docs_name_every_entry():
    folder = Path(__file__).parents[2] / "docs"
    text = (folder / "passes.md").read_text()
    assert [name for _, name, _ in USES if f"`{name}`" not in text] == []
