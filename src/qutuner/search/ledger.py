"""What one search has learnt: every recipe tried, which of them may win, and which passes to avoid."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Set
from dataclasses import dataclass

from qutuner.circuits.cost import Cost
from qutuner.objectives import Objective
from qutuner.steps import Steps

NOISE_ALLOWED = 1.01  # Times the baseline's log fidelity.


@dataclass(eq=False)
class Trial:
    steps: Steps
    cost: Cost
    order: int
    found_s: float
    score: float = 0.0
    rejected: bool = False
    checked: bool = False
    stays_noisy: bool = False  # Too noisy to win, and no better placement was found for it.
    shrinkage: float | None = None  # Set if it was dropped once routed. Its score is then an estimate.


class Ledger:
    """Until the baseline arrives, scores are relative to the first candidate."""

    def __init__(self, objective: Objective, baseline: Steps, untrusted: frozenset[str]) -> None:
        self.trials: dict[Steps, Trial] = {}
        self.baseline: Trial | None = None
        self.leader: Trial | None = None
        self.avoided: set[str] = set()
        self.revision = 0  # Rises whenever earlier scores or standings change.
        self._objective = objective
        self._baseline_steps = baseline
        self._untrusted = untrusted
        self.reference: Cost | None = None
        self._barred: set[str] = set()
        self._cleared: set[str] = set()
        self._standing: Counter[str] = Counter()

    def add(self, steps: Steps, cost: Cost, found_s: float, reference: Cost | None = None) -> Trial:
        """`reference` is what scores compare with, where the baseline only stands in for that."""
        trial = self.trials[steps] = Trial(steps, cost, len(self.trials), found_s)
        self._standing.update(set(steps.names))
        if steps == self._baseline_steps:
            self.baseline, self.reference = trial, reference or cost
            self._revise()
            return trial
        self.reference = self.reference or cost
        trial.score = self.score(cost)
        if self.may_win(trial) and (self.leader is None or self.rank(trial) > self.rank(self.leader)):
            self.leader = trial
        return trial

    def add_estimate(self, steps: Steps, routed: Cost, shrinkage: float, found_s: float) -> Trial:
        score = self.score(routed, shrinkage)
        self.trials[steps] = Trial(steps, routed, len(self.trials), found_s, score, shrinkage=shrinkage)
        self._standing.update({*steps.before, steps.router})
        return self.trials[steps]

    def score(self, cost: Cost, shrinkage: float | None = None) -> float:
        assert self.reference is not None
        score = self._objective.score(cost, self.reference)
        return score if shrinkage is None else 1 - (1 - score) * shrinkage

    def correct(self, trial: Trial, cost: Cost) -> None:
        """A pass under a time limit of its own can give another circuit when it is run again."""
        if cost != trial.cost:
            trial.cost = cost
            self._revise()

    def rank(self, trial: Trial) -> tuple[float, ...]:
        """Ties go to the less noisy placement, then to the baseline, then to the shorter recipe."""
        return (
            round(trial.score, 12),
            round(trial.cost.log_fidelity, 12),
            trial is self.baseline,
            -len(trial.steps.names),
            -trial.order,
        )

    def best_of(self, trials: Iterable[Trial]) -> Trial | None:
        return max(filter(self.may_win, trials), key=self.rank, default=None)

    def is_believed(self, trial: Trial) -> bool:
        if trial.rejected:
            return False
        return trial.checked or trial is self.baseline or self._barred.isdisjoint(trial.steps.names)

    def is_promising(self, trial: Trial) -> bool:
        """Whether it may win, or might once it has been moved to better qubits."""
        dead_allowed = self.baseline is not None and self.baseline.cost.uses_dead_coupler
        fits = dead_allowed or not trial.cost.uses_dead_coupler
        return fits and trial.shrinkage is None and not trial.stays_noisy and self.is_believed(trial)

    def is_noisy(self, trial: Trial) -> bool:
        baseline = self.baseline
        if baseline is None or baseline.rejected:
            return False
        return trial.cost.log_fidelity < NOISE_ALLOWED * baseline.cost.log_fidelity

    def may_win(self, trial: Trial) -> bool:
        return self.is_promising(trial) and not self.is_noisy(trial)

    def noisy_challenger(self) -> Trial | None:
        """The best trial that only its noise keeps from leading."""
        if self.leader is None:
            return None
        ahead = (t for t in self.trials.values() if t.score > self.leader.score and self.is_promising(t))
        return max(filter(self.is_noisy, ahead), key=self.rank, default=None)

    def leave_noisy(self, *trials: Trial) -> None:
        for trial in trials:
            trial.stays_noisy = True
        self.revision += 1

    def is_trusted(self, trial: Trial) -> bool:
        """Whether it may be returned with no check. The baseline is what the caller would have had."""
        return trial is self.baseline or self._untrusted.isdisjoint(trial.steps.names)

    def is_doubtful(self, trial: Trial) -> bool:
        """Whether it leans on an untrusted pass that has not yet passed a check on this circuit."""
        return not self.is_trusted(trial) and bool(self._untrusted & set(trial.steps.names) - self._cleared)

    def blame(self, name: str, weight: int) -> None:
        """Avoid a pass once its failures outweigh its successes."""
        self._standing[name] -= weight
        if name and self._standing[name] < 0 and name not in self._baseline_steps.after:
            self.avoided.add(name)

    def confirm(self, trial: Trial) -> None:
        trial.checked = True
        self._cleared.update(trial.steps.names)
        self._revise()

    def refute(self, trial: Trial) -> None:
        """Drop a wrong result with its twins, and bar the passes most likely to have made it."""
        for other in self.trials.values():
            if other is trial or (
                other.cost == trial.cost and not other.checked and other is not self.baseline
            ):
                other.rejected = True
        if trial is not self.baseline:
            names = set(trial.steps.names) - set(self._baseline_steps.names)
            new = names - self._cleared
            self._bar(new & self._untrusted or names & self._untrusted or new - {trial.steps.router} or new)
        self._revise()

    def leave_unchecked(self, trial: Trial) -> None:
        """The check could not tell, so untrusted passes are of no use on this circuit."""
        if not self.is_trusted(trial):
            trial.rejected = True
            self._bar(self._untrusted & set(trial.steps.names) if self._cleared else set(self._untrusted))
            self._revise()

    def reject(self, trial: Trial) -> None:
        trial.rejected = True
        self._revise()

    def history(self, winner: Trial) -> list[tuple[float, float]]:
        """The best score over time, leaving out what was later dropped."""
        points: list[tuple[float, float]] = []
        floor = min(self.baseline.score if self.baseline else 0.0, winner.score)
        for trial in self.trials.values():
            counts = self.may_win(trial) and floor <= trial.score <= winner.score
            if counts and (not points or trial.score > points[-1][1]):
                points.append((trial.found_s, trial.score))
        return points

    def _bar(self, names: Set[str]) -> None:
        self._barred.update(names)
        self.avoided.update(names)

    def _revise(self) -> None:
        for trial in self.trials.values():
            trial.score = self.score(trial.cost, trial.shrinkage)
        self.leader = self.best_of(self.trials.values())
        self.revision += 1
