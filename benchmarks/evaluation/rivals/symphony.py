"""Symphony (arXiv:2608.11579), which reorders a Hamiltonian's terms and ignores the couplers."""

from __future__ import annotations

from collections.abc import Iterator

import phoenix

from benchmarks.evaluation.rivals.routing import best_of, routed
from benchmarks.evaluation.term_order import free_step
from benchmarks.evaluation.terms import Attempt, Inapplicable, Means
from qutuner.problem import Problem

# Its own scan, which would choose before routing, from the middle outwards in case time runs out.
DENSITIES = (0.25, 0.5, 0.75, 0.0, 1.0)


def compile_step(problem: Problem, compiler: str, means: Means) -> Attempt:
    if (step := free_step(problem.circuit)) is None:
        raise Inapplicable
    hamiltonian = phoenix.Hamiltonian(step.operator * step.time)

    def attempts() -> Iterator[Attempt]:
        for density in DENSITIES:
            network = phoenix.compile_hamiltonian_simulation(
                hamiltonian, rho_threshold=density, optimize=False
            )
            placed = routed(problem, phoenix.post_transpile(network))
            yield Attempt(placed, {"choice": f"rho_threshold={density}"}, network)

    return best_of(problem, attempts())
