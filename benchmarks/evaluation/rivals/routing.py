"""Level 3 as the router of what a specialist has built, and the choice among a specialist's settings."""

from __future__ import annotations

import time
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

from qiskit import QuantumCircuit, transpile
from qiskit.transpiler import Target

from benchmarks.evaluation.marking import ACCEPTED, mark
from benchmarks.evaluation.terms import CAP_S, SEED, Attempt, Inapplicable
from qutuner.circuits.cost import cost_of
from qutuner.circuits.placed import Placed
from qutuner.devices.live import live_target
from qutuner.objectives import OBJECTIVES
from qutuner.problem import Problem

_STEPS_FROM_EACH_QUBIT = 5_000


def routed(problem: Problem, circuit: QuantumCircuit) -> Placed:
    """On the live couplers, along a line if it is written for one. Qubits past the source's are spare."""
    target = live_target(problem.device)
    line = _line(target, circuit.num_qubits) if _is_for_a_line(circuit) else None
    compiled = transpile(
        circuit,
        target=target,
        optimization_level=3,
        initial_layout=line,
        # Or level 3 takes the circuit's own swaps out, and routes it afresh.
        routing_method="none" if line or problem.device.is_logical else None,
        seed_transpiler=SEED,
        qubits_initially_zero=problem.from_zero,
    )
    placed, width = Placed.of(compiled), problem.circuit.num_qubits
    return Placed(compiled, placed.starts[:width], placed.ends[:width])


def best_of(problem: Problem, attempts: Iterable[Attempt]) -> Attempt:
    """The cheapest that passes its marking. No further one is begun after a third of the cap."""
    started, made = time.monotonic(), []
    for attempt in attempts:
        made.append((attempt, cost_of(attempt.placed.circuit, problem.device.target)))
        if time.monotonic() - started > CAP_S / 3:
            break
    if not made:
        raise Inapplicable
    notes = {"seconds": time.monotonic() - started, "evaluations": len(made)}
    objective, first = OBJECTIVES[problem.objective], made[0][1]
    ranked = [attempt for attempt, cost in sorted(made, key=lambda each: -objective.score(each[1], first))]
    accepted = (
        each for each in ranked[:-1] if mark(problem, each.placed, each.network)["verdict"] in ACCEPTED
    )
    best = next(accepted, ranked[-1])
    return replace(best, notes=best.notes | notes)


def _is_for_a_line(circuit: QuantumCircuit) -> bool:
    gates = (step for step in circuit.data if step.name != "barrier")
    spans = ([circuit.find_bit(qubit).index for qubit in step.qubits] for step in gates)
    return all(max(wires) - min(wires) <= 1 for wires in spans if wires)


def _line(target: Target, length: int) -> list[int] | None:
    """By a depth-first search. Taking the lowest neighbour first winds along a lattice's rows."""
    if (coupling := target.build_coupling_map()) is None:
        return None
    neighbours = [sorted(coupling.graph.neighbors_undirected(qubit)) for qubit in range(target.num_qubits)]

    def paths(path: list[int]) -> Iterable[list[int]]:
        yield path
        for qubit in neighbours[path[-1]]:
            if qubit not in path:
                yield from paths([*path, qubit])

    tried = (
        path for start in range(target.num_qubits) for path in islice(paths([start]), _STEPS_FROM_EACH_QUBIT)
    )
    return next((path for path in tried if len(path) == length), None)
