"""What users would run instead: Qiskit's level 3, once or over seeds, and TKET's levels."""

from __future__ import annotations

import itertools
import time
from dataclasses import dataclass

from pytket import OpType, passes
from pytket.extensions.qiskit import IBMQBackend
from pytket.predicates import CompilationUnit
from pytket.unit_id import Node
from qiskit import QuantumCircuit, transpile
from qiskit.transpiler import Target

from benchmarks.evaluation.terms import SEED, Attempt, Inapplicable, Means
from qutuner.circuits.cost import cost_of
from qutuner.circuits.placed import Placed
from qutuner.compilers import get_compiler
from qutuner.compilers.tket.circuits import Bridge, TketDraft
from qutuner.devices import Device
from qutuner.devices.live import live_target
from qutuner.objectives import OBJECTIVES
from qutuner.problem import Problem
from qutuner.workers.threads import usable_cores


def baseline(problem: Problem, compiler: str, means: Means) -> Attempt:
    """The tuner's own copy of the best preset. The rivals `level 3` and `TKET level 2` check it."""
    engine = get_compiler(compiler)
    return Attempt(Placed.of(engine.runner(problem).compile(engine.space(problem, "default").baseline)))


def level3(problem: Problem, compiler: str, means: Means) -> Attempt:
    return Attempt(Placed.of(_transpiled(problem, problem.device.target, SEED)))


def _transpiled(problem: Problem, target: Target, seed: int) -> QuantumCircuit:
    return transpile(
        problem.circuit,
        target=target,
        optimization_level=3,
        routing_method="none" if problem.device.is_logical else None,
        seed_transpiler=seed,
        qubits_initially_zero=problem.from_zero,
    )


@dataclass(frozen=True)
class OverSeeds:
    """The best of level 3's seeds, in as much core time as every core for `budget_s`."""

    budget_s: float

    def __call__(self, problem: Problem, compiler: str, means: Means) -> Attempt:
        target, deadline = problem.device.target, time.process_time() + self.budget_s * usable_cores()
        best = _transpiled(problem, target, SEED)
        if cost_of(best, target).uses_dead_coupler:
            target = live_target(problem.device)
            best = _transpiled(problem, target, SEED)
        first, top = cost_of(best, target), 0.0
        for seed in itertools.count():
            if time.process_time() >= deadline:
                break
            circuit = _transpiled(problem, target, seed)
            cost = cost_of(circuit, target)
            score = OBJECTIVES[problem.objective].score(cost, first)
            if score > top and cost.uses_dead_coupler <= first.uses_dead_coupler:
                best, top = circuit, score
        return Attempt(Placed.of(best), {"evaluations": seed + 1})


@dataclass(frozen=True)
class TketLevel:
    level: int

    def __call__(self, problem: Problem, compiler: str, means: Means) -> Attempt:
        bridge = Bridge(problem)
        if bridge.holds_blocks or problem.circuit.num_parameters:
            raise Inapplicable  # pytket lacks this control flow, and its router refuses free angles.
        device, unit = problem.device, CompilationUnit(bridge.draft.circuit)
        preset = self._without_routing() if device.is_logical else self._on_live_couplers(device)
        preset.apply(unit)
        circuit, entries, exits = unit.circuit, unit.initial_map, unit.final_map
        # It drops idle qubits, which may then rest on any spare node.
        spare = (node for node in map(Node, itertools.count()) if node not in circuit.qubits)
        for qubit in bridge.draft.starts:
            if qubit not in entries:
                entries[qubit] = exits[qubit] = next(spare)
                circuit.add_qubit(entries[qubit])
        starts, ends = (tuple(wires[qubit] for qubit in bridge.draft.starts) for wires in (entries, exits))
        compiled = TketDraft(circuit, starts, ends)
        draft = bridge.to_qiskit(compiled, bridge.width_of(compiled))
        return Attempt(draft.placed(problem.circuit.num_qubits))

    def _on_live_couplers(self, device: Device) -> passes.BasePass:
        """Its router needs the qubits numbered without gaps, so they are renamed afterwards."""
        coupling, whole = live_target(device).build_coupling_map(), device.ibm_description[0]
        live = sorted(map(int, coupling.largest_connected_component()))
        changes = {"n_qubits": len(live), "coupling_map": [list(pair) for pair in coupling.reduce(live)]}
        configuration = whole.from_dict(whole.to_dict() | changes)
        preset = IBMQBackend.default_compilation_pass_offline(configuration, None, self.level)
        names = {Node(place): Node(qubit) for place, qubit in enumerate(live)}
        return passes.SequencePass([preset, passes.RenameQubitsPass(names)], strict=False)

    def _without_routing(self) -> passes.BasePass:
        rotations = passes.AutoRebase({OpType.CX, OpType.Rz, OpType.Rx, OpType.H})
        greedy = [passes.RemoveBarriers(), rotations, passes.GreedyPauliSimp(only_reduce=True, trials=10)]
        peephole = [passes.FullPeepholeOptimise(), passes.AutoRebase({OpType.CX, OpType.U3})]
        return passes.SequencePass(greedy + peephole if self.level == 3 else peephole, strict=False)
