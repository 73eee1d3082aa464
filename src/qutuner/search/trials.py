"""What one search has learnt: every recipe tried, which of them may win, and which passes to avoid."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Set
from dataclasses import dataclass
from functools import cached_property

from qutuner.circuits.cost import Cost
from qutuner.compilers.interface import Space
from qutuner.objectives import Objective
from qutuner.steps import Steps, name_of

NOISE_ALLOWED = 1.01  # Times the baseline's log fidelity.


@dataclass(eq=False)
class Trial:
    steps: Steps
    cost: Cost
    order: int
    found_s: float
    score: float = 0.0  # The objective's merit, which may count more than the score that is reported.
    rejected: bool = False
    checked: bool = False
    stays_noisy: bool = False  # Too noisy to win, and no better placement was found for it.
    shrinkage: float | None = None  # Set if it was dropped once routed. Its score is then an estimate.

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(map(name_of, self.steps.names))


class Trials:
    """Scores are relative to the floor, which no winner may fall below.

    That is the baseline. Until it arrives it is the stand-in, and until then the first valid circuit.
    """

    def __init__(self, objective: Objective, space: Space, is_untrusted: Callable[[str], bool]) -> None:
        self.by_recipe: dict[Steps, Trial] = {}
        self.baseline: Trial | None = None
        self.floor: Trial | None = None
        self.leader: Trial | None = None
        self.reference: Cost | None = None
        self.avoided: set[str] = set()
        self.revision = 0  # Rises whenever earlier scores or standings change.
        self._objective = objective
        self._space = space
        self._is_untrusted = is_untrusted
        self._original: Cost | None = None
        self._stand_in: Trial | None = None
        self._barred: set[str] = set()
        self._cleared: set[str] = set()
        self._standing: Counter[str] = Counter()

    def __iter__(self) -> Iterator[Trial]:
        return iter(self.by_recipe.values())

    def add(self, steps: Steps, cost: Cost, found_s: float) -> Trial:
        trial = self.by_recipe[steps] = Trial(steps, cost, len(self.by_recipe), found_s)
        self._standing.update(trial.names)
        if steps == self._space.baseline:
            self.baseline = trial
        elif steps == self._space.stand_in and self.baseline is None:
            self._stand_in = trial
        if self.floor is None or trial in (self.baseline, self._stand_in):
            self._revise()
            return trial
        trial.score = self.score(cost)
        if self.may_win(trial) and (self.leader is None or self.rank(trial) > self.rank(self.leader)):
            self.leader = trial
        return trial

    def compare_with(self, original: Cost) -> None:
        """Score against the compiler's own result, where the baseline had to differ from that."""
        self._original = original
        self._revise()

    def add_estimate(self, steps: Steps, routed: Cost, shrinkage: float, found_s: float) -> Trial:
        score = self.score(routed, shrinkage)
        trial = Trial(steps, routed, len(self.by_recipe), found_s, score, shrinkage=shrinkage)
        self.by_recipe[steps] = trial
        self._standing.update(set(map(name_of, (*steps.before, steps.router))))
        return trial

    def score(self, cost: Cost, shrinkage: float | None = None) -> float:
        assert self.reference is not None
        score = self._objective.merit(cost, self.reference)
        return score if shrinkage is None else 1 - (1 - score) * shrinkage

    def reported_score(self, trial: Trial) -> float:
        assert self.reference is not None
        return self._objective.score(trial.cost, self.reference)

    def correct(self, trial: Trial, cost: Cost) -> None:
        """A pass under a time limit of its own can give another circuit when it is run again."""
        if cost != trial.cost:
            trial.cost = cost
            self._revise()

    def rank(self, trial: Trial) -> tuple[float, ...]:
        """Live couplers come first. Ties go to less noise, then to the baseline, then to a shorter recipe."""
        return (
            not trial.cost.uses_dead_coupler,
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
        return trial.checked or trial is self.baseline or self._barred.isdisjoint(trial.names)

    def has_excess_t_gates(self, trial: Trial) -> bool:
        floor = self.floor if self._space.limits_t_gates else None
        return floor is not None and not floor.rejected and trial.cost.t_gates > floor.cost.t_gates

    def counts(self, trial: Trial) -> bool:
        """Whether its score says anything about what its recipe can do."""
        return self.is_believed(trial) and not self.has_excess_t_gates(trial)

    def is_promising(self, trial: Trial) -> bool:
        """Whether it may win, or might once it has been moved to better qubits."""
        fits = self._has_allowed_couplers(trial) and not self.has_excess_t_gates(trial)
        return fits and trial.shrinkage is None and not trial.stays_noisy and self.is_believed(trial)

    def is_noisy(self, trial: Trial) -> bool:
        """Whether the contract bars it: by its log fidelity, or by a score that its merit hides."""
        if self.floor is None or self.reference is None or self.floor.rejected:
            return False
        allowed = NOISE_ALLOWED * min(self.floor.cost.log_fidelity, self.reference.log_fidelity)
        if trial.cost.log_fidelity < allowed:
            return True
        floor = self.floor
        return trial.score >= floor.score and self.reported_score(trial) < self.reported_score(floor)

    def may_win(self, trial: Trial) -> bool:
        return self.is_promising(trial) and not self.is_noisy(trial)

    def noisy_challenger(self) -> Trial | None:
        """The best trial that only its noise keeps from leading."""
        if self.leader is None:
            return None
        ahead = (t for t in self if t.score > self.leader.score and self.is_promising(t))
        return max(filter(self.is_noisy, ahead), key=self.rank, default=None)

    def leave_noisy(self, *trials: Trial) -> None:
        for trial in trials:
            trial.stays_noisy = True
        self.revision += 1

    def is_trusted(self, trial: Trial) -> bool:
        """Whether it may be returned with no check. The baseline is what the caller would have had."""
        return trial is self.baseline or not self._untrusted(trial.names)

    def is_doubtful(self, trial: Trial) -> bool:
        """Whether it leans on an untrusted pass that has not yet passed a check on this circuit."""
        return not self.is_trusted(trial) and bool(self._untrusted(trial.names) - self._cleared)

    def blame(self, step: str, weight: int) -> None:
        """Avoid a pass once its failures outweigh its successes."""
        name = name_of(step)
        self._standing[name] -= weight
        if name and self._standing[name] < 0 and name not in self._space.baseline.after:
            self.avoided.add(name)

    def confirm(self, trial: Trial) -> None:
        trial.checked = True
        self._cleared.update(trial.names)
        self._revise()

    def refute(self, trial: Trial) -> None:
        """Drop a wrong result with its twins, and bar the passes most likely to have made it."""
        for other in self:
            if other is trial or (
                other.cost == trial.cost and not other.checked and other is not self.baseline
            ):
                other.rejected = True
        if trial is not self.baseline:
            names = trial.names - set(self._space.baseline.names)
            new, router = names - self._cleared, name_of(trial.steps.router)
            self._bar(self._untrusted(new) or self._untrusted(names) or new - {router} or new)
        self._revise()

    def leave_unchecked(self, trial: Trial) -> None:
        """The check could not tell, so untrusted passes are of no use on this circuit."""
        if not self.is_trusted(trial):
            trial.rejected = True
            space = self._space
            offered = {*space.before, *space.routers, *space.after, *trial.names}
            self._bar(self._untrusted(trial.names if self._cleared else offered))
            self._revise()

    def reject(self, trial: Trial) -> None:
        trial.rejected = True
        self._revise()

    def history(self, winner: Trial) -> list[tuple[float, float]]:
        """The best score over time, leaving out what was later dropped."""
        points: list[tuple[float, float]] = []
        last = self.reported_score(winner)
        floor = min(self.reported_score(self.floor) if self.floor else 0.0, last)
        for trial in filter(self.may_win, self):
            score = self.reported_score(trial)
            if floor <= score <= last and (not points or score > points[-1][1]):
                points.append((trial.found_s, score))
        return points

    def _untrusted(self, names: Set[str]) -> set[str]:
        return set(filter(self._is_untrusted, names))

    def _has_allowed_couplers(self, trial: Trial) -> bool:
        is_needed = self.baseline.cost.uses_dead_coupler if self.baseline else self._space.needs_dead_coupler
        return is_needed or not trial.cost.uses_dead_coupler

    def _is_valid(self, trial: Trial | None) -> bool:
        if trial is None or trial.shrinkage is not None or not self._has_allowed_couplers(trial):
            return False
        return self.is_believed(trial) and (trial.checked or self.is_trusted(trial))

    def _bar(self, names: Set[str]) -> None:
        self._barred.update(names)
        self.avoided.update(names)

    def _revise(self) -> None:
        earlier = self.floor, self.reference
        self.floor = self.baseline or next(filter(self._is_valid, (self._stand_in, *self)), None)
        self.reference = self._original or (self.floor or next(iter(self))).cost
        for trial in self:
            trial.stays_noisy &= earlier == (self.floor, self.reference)
            trial.score = self.score(trial.cost, trial.shrinkage)
        self.leader = self.best_of(self)
        self.revision += 1
