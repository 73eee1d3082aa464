"""What to try next: the starts, then perturbations of the best, then whichever move has been paying."""

from __future__ import annotations

import itertools
import math
import random
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any

from qutuner.compilers.interface import Space, Stage
from qutuner.search.crew import Seat
from qutuner.search.families import Families
from qutuner.search.ledger import Ledger, Trial
from qutuner.search.moves import Moves
from qutuner.search.pace import Pace
from qutuner.search.plans import Plan
from qutuner.search.surrogate import Surrogate
from qutuner.steps import Steps

# Each move's share of the time before any has paid.
_SHARES = {"reseed": 0.4, "start": 0.12, Stage.ROUTER: 0.1, Stage.BEFORE: 0.2, Stage.AFTER: 0.18}
_OPENING_SHARE = 0.4  # Of the budget, in which the starts have the workers to themselves.
_OPENING_PATIENCE = 6
_SURROGATE_SHARE = 0.05  # Of the workers' time.
_LONGEST_NEW_PASS = 0.25  # Of the horizon.
_BATCH = 48
_SHORTLIST = 5
_DRAWS = 12

Background = Callable[[Callable[[], Any]], Future[Any]]


@dataclass(frozen=True)
class Proposal:
    steps: Steps
    move: str
    parent: Trial | None = None
    predicted_s: float = 0.0
    is_refinement: bool = False


@dataclass
class _Account:
    """The time that a move has had, and its recent gains."""

    share: float
    spent: float = 0.0
    gain: float = 0.0


class Strategy:
    """`background` runs work off the dispatching thread; with no budget it returns a finished future."""

    def __init__(
        self,
        plan: Plan,
        space: Space,
        ledger: Ledger,
        pace: Pace,
        seed: int,
        suggestions: Future[Sequence[Steps]],
        background: Background,
    ) -> None:
        self.proposed = 0
        self.pending = 0
        self.surrogate_s = 0.0
        self._plan, self._space, self._ledger, self._pace = plan, space, ledger, pace
        self._background = background
        self._rng = random.Random(seed)
        self._moves = Moves(space, self._rng, pace.step_s if plan.weighs_time else lambda name: 0.0)
        self._moves.avoided = ledger.avoided
        self._families = Families(ledger)
        self._surrogate = Surrogate()
        self._seen = {space.baseline}
        self._suggestions: Future[Sequence[Steps]] | None = suggestions
        self._starts = [] if plan.first_valid_start else list(space.starts)
        self._starts += [self._moves.scatter() for _ in range(plan.random_starts)]
        self._own_starts = set(self._starts)
        self._first_valid: Trial | None = None
        self._perturbed = self._refined = self._steps_without_gain = self._starts_without_gain = 0
        self._last_gain_at, self._last_gain_s = 0, 0.0
        self._top: Trial | None = None
        self._shortlist: list[Proposal] = []
        self._scoring: Future[list[Proposal]] | None = None
        moves = ["start", *self._moves.stages, *(["reseed"] if space.free_seed else [])]
        self._accounts = {move: _Account(_SHARES[move]) for move in moves}
        if plan.guided_share:
            self._accounts["guided"] = _Account(plan.guided_share)
        for steps in space.starts:
            self._moves.recommend(steps)

    @property
    def is_thinking(self) -> bool:
        """Whether a proposal may come of work that is still running."""
        return self._suggestions is not None or (self._scoring is not None and not self._scoring.done())

    def propose(self, seat: Seat | None, within_s: float) -> Proposal | None:
        """A new recipe that should finish in time. None: wait for results, or stop if none is awaited."""
        self._take_suggestions()
        if self._in_opening() and (proposal := self._start(seat, within_s)):
            return self._issue(proposal)
        if self._plan.first_valid_start and self._first_valid is None and (self.pending or self.is_thinking):
            return None
        if not self._families.leading() or self._is_finished():
            return None
        self._moves.longest_s = _LONGEST_NEW_PASS * self._horizon_s()
        if self._perturbed < self._plan.perturbations:
            origin = self._first_valid or self._ledger.baseline
            if origin and (proposal := self._draw(Stage.AFTER, seat, within_s, origin)):
                self._perturbed += 1
                return self._issue(proposal)
        proposal = self._refine(seat, within_s)
        self._refined += proposal is not None
        return proposal and self._issue(replace(proposal, is_refinement=True))

    def learn(self, proposal: Proposal, trial: Trial | None, seconds: float) -> None:
        self.pending -= 1
        ledger = self._ledger
        if self._top is None or not ledger.may_win(self._top):  # What led has been refuted: start afresh.
            self._top = ledger.best_of(other for other in ledger.trials.values() if other is not trial)
            self._steps_without_gain = 0
        valid = trial is not None and ledger.may_win(trial)
        bar = max((t.score for t in (self._top, ledger.baseline) if t and not t.rejected), default=-math.inf)
        gain = min(trial.score - bar, 1.0) if trial and valid else 0.0
        if gain > 1e-12:
            self._top, self._last_gain_at, self._steps_without_gain = trial, self.proposed, 0
            self._last_gain_s = self._pace.elapsed_s
        else:
            self._steps_without_gain += proposal.is_refinement

        if proposal.move == "start":
            self._starts_without_gain = 0 if gain > 1e-12 else self._starts_without_gain + 1
            if valid and self._first_valid is None:
                self._first_valid = trial
        elif proposal.parent:
            improved = trial is not None and valid and trial.score > proposal.parent.score + 1e-12
            self._moves.learn(proposal.parent.steps, proposal.steps, improved)
        if proposal.is_refinement:
            account = self._accounts[proposal.move]
            account.spent += (seconds - proposal.predicted_s) / self._weight(account)
            if gain > 1e-12:
                for other in self._accounts.values():
                    other.gain *= 0.6
                account.gain += math.sqrt(gain)

    def _issue(self, proposal: Proposal) -> Proposal:
        self._seen.add(proposal.steps)
        self.proposed += 1
        self.pending += 1
        return proposal

    def _take_suggestions(self) -> None:
        """The models' recipes go first, with the space's own between them, since a model can be wrong."""
        if self._suggestions is None or not self._suggestions.done():
            return
        suggested = [replace(steps, seed=self._space.baseline.seed) for steps in self._suggestions.result()]
        self._suggestions = None
        for steps in suggested[:10]:
            self._moves.recommend(steps)
        if self._plan.max_steps is not None:
            self._own_starts.update(suggested)
        pairs = itertools.zip_longest(suggested, self._starts)
        self._starts = [steps for pair in pairs for steps in pair if steps is not None]

    def _in_opening(self) -> bool:
        if self._plan.first_valid_start:
            return self._first_valid is None and not self.pending
        if not self._families.leading():
            return True
        paying = self._starts_without_gain < _OPENING_PATIENCE
        return self._pace.spent_share < _OPENING_SHARE and (paying or bool(self._own_starts))

    def _start(self, seat: Seat | None, within_s: float) -> Proposal | None:
        order = list(self._starts)
        if self._starts_without_gain >= _OPENING_PATIENCE:
            order.sort(key=lambda steps: steps not in self._own_starts)
        if self._ledger.baseline is None:  # The baseline's router may be what is keeping it.
            order.sort(key=lambda steps: steps.router == self._space.baseline.router)
        for given in order:
            steps = self._moves.fit(given)
            if steps is not None and self._awaits_baseline(steps):
                continue
            self._starts.remove(given)
            self._own_starts.discard(given)
            if steps is not None and (proposal := self._admit(steps, "start", None, seat, within_s)):
                return proposal
            if steps == self._space.baseline and self._plan.first_valid_start:
                self._first_valid = self._ledger.baseline
                return None
        return None

    def _awaits_baseline(self, steps: Steps) -> bool:
        baseline = self._space.baseline
        return self._ledger.baseline is None and replace(steps, after=baseline.after) == baseline

    def _admit(
        self, steps: Steps | None, move: str, parent: Trial | None, seat: Seat | None, within_s: float
    ) -> Proposal | None:
        if (
            steps is None
            or steps in self._seen
            or steps in self._ledger.trials
            or self._awaits_baseline(steps)
        ):
            return None
        predicted_s = self._pace.predict_s(steps, seat)
        return Proposal(steps, move, parent, predicted_s) if predicted_s < within_s else None

    def _is_finished(self) -> bool:
        plan = self._plan
        if plan.max_steps is not None and self._refined >= plan.max_steps:
            return True
        if plan.patience is not None:
            return self._steps_without_gain >= plan.patience
        # A larger circuit has more outcomes to find, and a search that gained late may gain again.
        if self._steps_without_gain >= max(30 + 10 * self._stakes(), self._last_gain_at):
            return True
        waited_s = self._pace.elapsed_s - self._last_gain_s
        return self._pace.timed and self._steps_without_gain >= 20 and waited_s > self._horizon_s()

    def _stakes(self) -> float:
        """The two-qubit gates that are left to remove, counted more highly under a long budget."""
        generosity = max(1.0, self._pace.budget_s / 5) ** 0.25 if self._pace.timed else 1.0
        return generosity * self._families.leading()[0].best.cost.two_qubit

    def _horizon_s(self) -> float:
        """How long a further gain is worth waiting for."""
        return min(self._pace.budget_s, 0.15 + 0.12 * self._stakes())

    def _weight(self, account: _Account) -> float:
        total = sum(other.gain for other in self._accounts.values())
        return account.share + (0.5 * account.gain / total if total else 0.0)

    def _refine(self, seat: Seat | None, within_s: float) -> Proposal | None:
        if self._plan.guided_share == 1:
            return None if self.pending else self._guided(seat, within_s)
        for move, account in sorted(self._accounts.items(), key=lambda item: item[1].spent):
            if move == "start":
                proposal = self._start(seat, within_s)
            elif move == "guided":
                proposal = self._guided(seat, within_s)
            else:
                proposal = self._draw(move, seat, within_s)
            if proposal:
                for other in self._accounts.values():  # A move with nothing to offer saves up no turns.
                    other.spent = max(other.spent, account.spent)
                account.spent += proposal.predicted_s / self._weight(account)
                return proposal
        return None

    def _draw(
        self, move: str, seat: Seat | None, within_s: float, origin: Trial | None = None
    ) -> Proposal | None:
        for _ in range(_DRAWS):
            if move == "reseed":
                parent = self._families.worth_a_seed(
                    lambda s: self._pace.predict_s(replace(s, seed=-1), seat)
                )
                steps = parent and self._moves.reseed(parent.steps)
            else:
                parent = origin or self._parent(Stage(move))
                steps = self._change(Stage(move), parent.steps, mix=origin is None)
            if steps and (proposal := self._admit(self._moves.fit(steps), move, parent, seat, within_s)):
                return proposal
        return None

    def _parent(self, stage: Stage) -> Trial:
        leading = self._families.leading()
        decay = 0.2 if stage is Stage.AFTER else 0.5
        return self._rng.choices(leading, [decay**place for place in range(len(leading))])[0].best

    def _change(self, stage: Stage, steps: Steps, mix: bool) -> Steps:
        if mix and stage is not Stage.ROUTER and self._rng.random() < 0.2:
            donors = [*(family.best.steps for family in self._families.leading()), *self._space.starts]
            donor = self._rng.choice(donors)
            return (
                replace(steps, after=donor.after)
                if stage is Stage.AFTER
                else replace(steps, before=donor.before)
            )
        return self._moves.change(stage, steps)

    def _guided(self, seat: Seat | None, within_s: float) -> Proposal | None:
        """The best of a batch of mutations, by expected improvement for its time."""
        only_move = self._plan.guided_share == 1
        allowance_s = _SURROGATE_SHARE * self._pace.workers * self._pace.elapsed_s
        affordable = only_move or not self._pace.timed or self.surrogate_s <= allowance_s
        if not self._shortlist and self._scoring is None and affordable:
            self._scoring = self._score_mutations(seat, within_s, 1 if only_move else _SHORTLIST)
        if self._scoring is not None and self._scoring.done():
            self._shortlist, self._scoring = self._scoring.result(), None
        while self._shortlist:
            chosen = self._shortlist.pop(0)
            if proposal := self._admit(
                self._moves.fit(chosen.steps), "guided", chosen.parent, seat, within_s
            ):
                return proposal
        return None

    def _score_mutations(
        self, seat: Seat | None, within_s: float, keep: int
    ) -> Future[list[Proposal]] | None:
        ledger, stages = self._ledger, self._moves.stages
        observed = [(t.steps, t.score) for t in ledger.trials.values() if ledger.is_believed(t)]
        if not stages or (len(observed) < 6 and keep > 1):
            return None
        started = time.thread_time()
        drawn = (self._draw(self._rng.choice(stages), seat, within_s) for _ in range(_BATCH))
        batch = list({proposal.steps: proposal for proposal in drawn if proposal}.values())
        self.surrogate_s += time.thread_time() - started
        if not batch:
            return None

        def shortlist() -> list[Proposal]:
            started = time.thread_time()
            worth = self._surrogate.log_expected_improvement(observed, [p.steps for p in batch])
            if self._plan.weighs_time:
                worth = worth - [math.log(proposal.predicted_s) for proposal in batch]
            self.surrogate_s += time.thread_time() - started
            return [batch[index] for index in (-worth).argsort(kind="stable")[:keep]]

        return self._background(shortlist)
