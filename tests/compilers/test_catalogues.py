"""Every entry of both catalogues keeps the meaning of every kind of circuit that it is trusted for.

QUTUNER_PROPERTY_SEEDS=40 runs the same tests on more circuits.
"""

import os
from functools import cache

import numpy as np
import pytest
from helpers import KINDS, assert_same_meaning, random_circuit
from qiskit import QuantumCircuit
from qiskit.transpiler import passes

from qutuner.circuits.kinds import kinds_of
from qutuner.compilers import COMPILER_NAMES, get_compiler
from qutuner.compilers.interface import Assumption, Problem, Stage
from qutuner.steps import Steps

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


@cache
def runner_for(compiler, device, kind, seed, gates, from_zero):
    circuit = random_circuit(kind, seed, width=3 + (gates > 8), gates=gates)
    return circuit, get_compiler(compiler).runner(Problem(circuit, device, from_zero, seed))


def alone(compiler, name, stage, seed):
    if stage is Stage.ROUTER:
        return Steps((), name, seed, ())
    before, after = ((name,), ()) if stage is Stage.BEFORE else ((), (name,))
    return Steps(before, QUICK_ROUTER[compiler], seed, after)


@pytest.mark.parametrize(("compiler", "name", "stage"), USES)
def test_a_trusted_pass_keeps_the_meaning(compiler, name, stage, line):
    entry = get_compiler(compiler).catalogue[name]
    from_zero = Assumption.ZERO_INPUT in entry.needs
    slow = name in SLOW
    finished, refusals = 0, []
    for index, kind in enumerate(KINDS):
        for seed in range(index, SEEDS, 4) if slow else range(SEEDS):
            circuit, runner = runner_for(compiler, line, kind, seed, 8 if slow else 14, from_zero)
            if Assumption.MEASURED in entry.needs and not circuit.num_clbits:
                continue
            try:
                compiled = runner.compile(alone(compiler, name, stage, seed))
            except Exception as refusal:  # It costs a candidate, which a wrong circuit would not.
                refusals.append(refusal)
                continue
            finished += 1
            if kinds_of(circuit) <= entry.trusted_for:
                assert_same_meaning(circuit, compiled, from_zero=from_zero)
    assert finished >= 2, refusals


def test_the_paper_preset_has_qiskits_29_passes(line):
    circuit = random_circuit("measured", 0)
    space = get_compiler("qiskit").space(Problem(circuit, line, True, 1), "paper")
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
