"""How a cost is scored against the baseline's. Higher is better, and the baseline scores 0."""

from __future__ import annotations

from abc import ABC, abstractmethod

from qutuner.circuits.cost import Cost


class Objective(ABC):
    needs_errors = False
    weights: tuple[float, ...] = (1.0,)

    @abstractmethod
    def changes(self, cost: Cost, baseline: Cost) -> tuple[float, ...]:
        """Relative improvements, which are also one pass's columns of the pass embedding."""

    def score(self, cost: Cost, baseline: Cost) -> float:
        return sum(w * change for w, change in zip(self.weights, self.changes(cost, baseline), strict=True))

    def merit(self, cost: Cost, baseline: Cost) -> float:
        """What a search chooses by, among results that score no less than the baseline."""
        return self.score(cost, baseline)


class Gates(Objective):
    weights = (0.8, 0.1, 0.1)

    def changes(self, cost: Cost, baseline: Cost) -> tuple[float, ...]:
        return _reductions(cost, baseline, "two_qubit", "one_qubit", "depth")


class Depth(Objective):
    weights = (0.8, 0.2)
    layers_weight = 0.5

    def changes(self, cost: Cost, baseline: Cost) -> tuple[float, ...]:
        return _reductions(cost, baseline, "two_qubit_depth", "two_qubit")

    def merit(self, cost: Cost, baseline: Cost) -> float:
        """Layers that repeat are worth some depth."""
        price = self.layers_weight / max(baseline.two_qubit_depth, 1)
        saved = price * (baseline.distinct_layers - cost.distinct_layers)
        return (self.score(cost, baseline) + saved) / (1 + price * baseline.distinct_layers)


class Fidelity(Objective):
    needs_errors = True

    def changes(self, cost: Cost, baseline: Cost) -> tuple[float, ...]:
        return (_less_loss(cost.log_fidelity, baseline.log_fidelity),)

    def merit(self, cost: Cost, baseline: Cost) -> float:
        """With what the qubits lose while they wait."""
        return _less_loss(*(each.log_fidelity + each.idle_log_fidelity for each in (cost, baseline)))


def _reductions(cost: Cost, baseline: Cost, *figures: str) -> tuple[float, ...]:
    pairs = ((getattr(baseline, figure), getattr(cost, figure)) for figure in figures)
    return tuple((old - new) / max(old, 1) for old, new in pairs)


def _less_loss(new: float, old: float) -> float:
    return 1 - new / old if old else new  # Nothing improves on an error-free baseline.


OBJECTIVES: dict[str, Objective] = {"gates": Gates(), "fidelity": Fidelity(), "depth": Depth()}
