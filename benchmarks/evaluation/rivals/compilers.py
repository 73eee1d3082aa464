"""What users would run instead: Qiskit's level 3, once or over seeds, and TKET's levels."""

from __future__ import annotations

import itertools
import time
from dataclasses import dataclass

from pytket.extensions.qiskit import IBMQBackend
from pytket.predicates import CompilationUnit
from pytket.unit_id import Node
from qiskit import QuantumCircuit, transpile

from benchmarks.evaluation.terms import SEED, Attempt, Means
from qutuner.circuits.cost import cost_of
from qutuner.circuits.placed import Placed
from qutuner.compilers import get_compiler
from qutuner.compilers.tket.circuits import Bridge, TketDraft
from qutuner.objectives import OBJECTIVES
from qutuner.problem import Problem
from qutuner.workers.threads import usable_cores


def baseline(problem: Problem, compiler: str, means: Means) -> Attempt:
    """The tuner's own copy of the best preset. The rivals `level 3` and `TKET level 2` check it."""
    engine = get_compiler(compiler)
    return Attempt(Placed.of(engine.runner(problem).compile(engine.space(problem, "default").baseline)))


def level3(problem: Problem, compiler: str, means: Means) -> Attempt:
    return Attempt(Placed.of(_transpiled(problem, SEED)))


def _transpiled(problem: Problem, seed: int) -> QuantumCircuit:
    return transpile(
        problem.circuit,
        target=problem.device.target,
        optimization_level=3,
        seed_transpiler=seed,
        qubits_initially_zero=problem.from_zero,
    )


@dataclass(frozen=True)
class OverSeeds:
    """The best of level 3's seeds, in as much core time as every core for `budget_s`."""

    budget_s: float

    def __call__(self, problem: Problem, compiler: str, means: Means) -> Attempt:
        target, deadline = problem.device.target, time.process_time() + self.budget_s * usable_cores()
        best = _transpiled(problem, SEED)
        first, top = cost_of(best, target), 0.0
        for seed in itertools.count():
            if time.process_time() >= deadline:
                break
            circuit = _transpiled(problem, seed)
            cost = cost_of(circuit, target)
            score = OBJECTIVES[problem.objective].score(cost, first)
            if score > top and cost.uses_dead_coupler <= first.uses_dead_coupler:
                best, top = circuit, score
        return Attempt(Placed.of(best), {"evaluations": seed + 1})


@dataclass(frozen=True)
class TketLevel:
    level: int

    def __call__(self, problem: Problem, compiler: str, means: Means) -> Attempt:
        preset = IBMQBackend.default_compilation_pass_offline(*problem.device.ibm_description, self.level)
        bridge = Bridge(problem)
        unit = CompilationUnit(bridge.draft.circuit)
        preset.apply(unit)
        circuit, entries, exits = unit.circuit, unit.initial_map, unit.final_map
        # It drops idle qubits, which may then rest on any spare node.
        spare = (node for node in map(Node, itertools.count()) if node not in circuit.qubits)
        for qubit in bridge.draft.starts:
            if qubit not in entries:
                entries[qubit] = exits[qubit] = next(spare)
                circuit.add_qubit(entries[qubit])
        starts, ends = (tuple(wires[qubit] for qubit in bridge.draft.starts) for wires in (entries, exits))
        draft = bridge.to_qiskit(TketDraft(circuit, starts, ends), problem.device.target.num_qubits)
        return Attempt(draft.placed(problem.circuit.num_qubits))
