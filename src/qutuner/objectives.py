"""How a cost is scored against the baseline's. Higher is better, and the baseline scores 0."""

from __future__ import annotations

from typing import Protocol

from qutuner.circuits.cost import Cost


class Objective(Protocol):
    needs_errors: bool

    def changes(self, cost: Cost, baseline: Cost) -> tuple[float, ...]:
        """Relative improvements, which are also one pass's columns of the pass embedding."""

    def score(self, cost: Cost, baseline: Cost) -> float: ...


class Gates:
    needs_errors = False
    weights = (0.8, 0.1, 0.1)

    def changes(self, cost: Cost, baseline: Cost) -> tuple[float, ...]:
        pairs = (
            (baseline.two_qubit, cost.two_qubit),
            (baseline.one_qubit, cost.one_qubit),
            (baseline.depth, cost.depth),
        )
        return tuple((old - new) / max(old, 1) for old, new in pairs)

    def score(self, cost: Cost, baseline: Cost) -> float:
        return sum(w * change for w, change in zip(self.weights, self.changes(cost, baseline), strict=True))


class Fidelity:
    needs_errors = True

    def changes(self, cost: Cost, baseline: Cost) -> tuple[float, ...]:
        return (self.score(cost, baseline),)

    def score(self, cost: Cost, baseline: Cost) -> float:
        if not baseline.log_fidelity:
            return cost.log_fidelity  # Nothing improves on an error-free baseline.
        return 1 - cost.log_fidelity / baseline.log_fidelity


OBJECTIVES: dict[str, Objective] = {"gates": Gates(), "fidelity": Fidelity()}
