"""The checks that every method's result goes through, and its score."""

from __future__ import annotations

import time
from dataclasses import asdict, replace

from qiskit import QuantumCircuit
from qiskit.transpiler.passes import RemoveBarriers

from benchmarks.evaluation.term_order import free_step, in_order_of
from benchmarks.evaluation.terms import Row
from qutuner import verify
from qutuner.circuits.cost import Cost, cost_of
from qutuner.circuits.kinds import measures
from qutuner.circuits.placed import Placed
from qutuner.devices import misfit
from qutuner.objectives import OBJECTIVES
from qutuner.problem import Problem

CHECK_S = 5.0
ACCEPTED = ("same", "unchecked")
_VERDICTS = {True: "same", False: "wrong", None: "unchecked"}


def mark(problem: Problem, placed: Placed, network: QuantumCircuit | None = None) -> Row:
    """A result's cost, and whether it is `same`, `unchecked`, `wrong` or `unfit`."""
    row: Row = {"cost": asdict(cost_of(placed.circuit, problem.device.target))}
    if fault := misfit(placed.circuit, problem.device):
        return row | {"verdict": "unfit", "detail": fault}
    if network is not None and (step := free_step(problem.circuit)):
        problem = replace(problem, circuit=in_order_of(network, step))
    check = _check(problem, placed, problem.from_zero)
    row["verdict"] = _VERDICTS[check.same]
    if check.same is False:
        row["detail"] = check.detail
    elif problem.from_zero and not measures(problem.circuit):
        # A circuit that measures nothing is usually a part of a larger one, and meets other inputs there.
        row["as_a_block"] = _VERDICTS[_check(problem, placed, False).same]
    return row


def _check(problem: Problem, placed: Placed, from_zero: bool) -> verify.Check:
    """Without barriers or the global phase, since some rivals drop them on purpose."""
    source, compiled = (RemoveBarriers()(circuit) for circuit in (problem.circuit, placed.circuit))
    deadline = time.monotonic() + CHECK_S
    placed = replace(placed, circuit=compiled)
    return verify.check(source, placed, from_zero=from_zero, up_to_phase=True, deadline=deadline)


def scored(row: Row, baseline: Row) -> Row:
    """A row with its gains. `claimed` is the score that it would have if nobody checked it."""
    if "cost" not in row:
        return row | {"score": 0.0, "claimed": 0.0, "reductions": (0.0, 0.0, 0.0)}
    costs = Cost(**row["cost"]), Cost(**baseline["cost"])
    claimed, reductions = OBJECTIVES[row["objective"]].score(*costs), OBJECTIVES["gates"].changes(*costs)
    if row["verdict"] in ACCEPTED and costs[0].uses_dead_coupler > costs[1].uses_dead_coupler:
        row = row | {"verdict": "unfit", "detail": "it uses a dead coupler, and the baseline does not"}
    if row["verdict"] in ACCEPTED:
        return row | {"score": claimed, "claimed": claimed, "reductions": reductions}
    return row | {"score": 0.0, "claimed": claimed, "reductions": (0.0, 0.0, 0.0)}
