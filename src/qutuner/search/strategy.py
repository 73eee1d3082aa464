"""What to try next: the starts, then perturbations of the best, then whichever move has been paying."""

from __future__ import annotations

import math
import random
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any

from qutuner.compilers.interface import Space
from qutuner.passes.entry import Stage
from qutuner.search.admission import Admission, Proposal, Slot
from qutuner.search.families import Families
from qutuner.search.ledger import Ledger, Trial
from qutuner.search.moves import Moves
from qutuner.search.opening import Opening
from qutuner.search.pace import Pace
from qutuner.search.plans import Plan
from qutuner.search.splices import Splice, Splices
from qutuner.search.surrogate import Surrogate
from qutuner.steps import Steps

# Each move's share of the time before any has paid.
_SHARES = {"reseed": 0.5, "start": 0.12, Stage.ROUTER: 0.1, Stage.BEFORE: 0.16, Stage.AFTER: 0.12}
_SURROGATE_SHARE = 0.05  # Of the workers' time.
_LONGEST_NEW_PASS = 0.25  # Of the horizon.
_SPLICED_SHARE = 0.3  # Of the changes that are drawn, in a plan with perturbations.
_LEAST_GAIN = 1e-12
_BATCH = 48
_DRAWS = 12
_DRAWS_IN_A_BATCH = 3  # Once most neighbours have been tried, more would cost more than compiling.

Background = Callable[[Callable[[], Any]], Future[Any]]


@dataclass
class _Account:
    """The time that a move has had, divided by its weight, and its recent gains."""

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
        admission: Admission,
        seed: int,
        suggestions: Future[Sequence[Steps]],
        background: Background,
    ) -> None:
        self.proposed = 0
        self.pending = 0
        self._plan, self._space, self._ledger, self._pace = plan, space, ledger, pace
        self._admission, self._background = admission, background
        self._rng = random.Random(seed)
        self._moves = Moves(space, self._rng, pace.step_s if plan.weighs_time else lambda name: 0.0)
        self._moves.avoided = ledger.avoided
        self._opening = Opening(plan, space, ledger, pace, self._moves, admission, suggestions)
        self._splices = Splices(space.baseline, self._moves.is_usable)
        self._families = Families(ledger)
        self._surrogate, self._surrogate_s = Surrogate(), 0.0
        self._perturbed = self._refined = self._steps_without_gain = 0
        self._last_gain_at, self._last_gain_s = 0, 0.0
        self._top: Trial | None = None
        self._shortlist: list[Proposal] = []
        self._scoring: Future[list[Proposal]] | None = None
        moves = [*(["reseed"] if space.free_seed else []), "start", *self._moves.stages]
        self._accounts = {move: _Account(_SHARES[move]) for move in moves}
        if plan.guided_share:
            self._accounts["guided"] = _Account(plan.guided_share)

    @property
    def is_thinking(self) -> bool:
        """Whether a proposal may come of work that is still running."""
        return self._opening.awaits_suggestions or self._scoring is not None

    def propose(self, slot: Slot) -> Proposal | None:
        """A new recipe that should finish in time. None: wait for results, or stop if none is awaited."""
        plan, opening = self._plan, self._opening
        opening.take_suggestions()
        if self._scoring is not None and self._scoring.done():
            self._shortlist, self._scoring = self._scoring.result(), None

        if plan.first_valid_start and opening.first_valid is None:
            if self.pending or opening.awaits_suggestions:
                return None
            is_opening = True
        else:
            is_opening = not plan.first_valid_start and (opening.is_paying or not self._families.leading())
        if is_opening and (proposal := opening.propose(slot)):
            return self._issue(proposal)
        if not self._families.leading() or self._is_finished():
            return None

        self._moves.reconsider(_LONGEST_NEW_PASS * self._horizon_s())
        if self._perturbed < plan.perturbations and (proposal := self._perturb(slot)):
            self._perturbed += 1
            return self._issue(proposal)
        if proposal := self._refine(slot) or self._restart(slot):
            self._refined += 1
            return self._issue(replace(proposal, is_refinement=True))
        return None

    def learn(self, proposal: Proposal, trial: Trial | None, seconds: float) -> None:
        self.pending -= 1
        self._admission.settle(proposal.steps, trial)
        valid = trial if trial is not None and self._ledger.is_promising(trial) else None
        gain = self._gain(valid) if valid else 0.0
        if gain > _LEAST_GAIN:
            self._top, self._steps_without_gain = valid, 0
            self._last_gain_at, self._last_gain_s = self.proposed, self._pace.elapsed_s
        else:
            self._steps_without_gain += proposal.is_refinement

        if proposal.parent is None:
            self._opening.learn(valid, gain > _LEAST_GAIN)
            if trial is None:
                self._opening.retry(proposal.steps)
        else:
            improved = valid is not None and valid.score > proposal.parent.score + _LEAST_GAIN
            self._moves.learn(proposal.parent.steps, proposal.steps, improved)
            if improved:
                self._splices.note_gain(proposal.parent.steps, proposal.steps)
        if proposal.is_refinement:
            account = self._accounts[proposal.move]
            account.spent += (seconds - proposal.predicted_s) / self._weight(account)
            if gain > _LEAST_GAIN:
                for other in self._accounts.values():
                    other.gain *= 0.6
                account.gain += math.sqrt(gain)

    def _gain(self, trial: Trial) -> float:
        ledger = self._ledger
        if self._top is None or not ledger.is_promising(self._top):  # What led may have been refuted since.
            self._top = ledger.best_of(other for other in ledger.trials.values() if other is not trial)
        rivals = (other.score for other in (self._top, ledger.baseline) if other and not other.rejected)
        return min(trial.score - max(rivals, default=-math.inf), 1.0)

    def _issue(self, proposal: Proposal) -> Proposal:
        self._admission.issue(proposal.steps)
        self.proposed += 1
        self.pending += 1
        return proposal

    def _is_finished(self) -> bool:
        plan = self._plan
        if self.proposed < plan.least_evaluations:
            return False
        if plan.max_steps is not None and self._refined >= plan.max_steps:
            return True
        if plan.patience is not None:
            return self._steps_without_gain >= plan.patience
        # A larger circuit has more outcomes to find, and a search that gained late may gain again.
        if self._steps_without_gain >= max(30 + 10 * self._stakes(), self._last_gain_at):
            return True
        if not self._pace.timed or self._steps_without_gain < 20:
            return False
        return self._pace.elapsed_s - self._last_gain_s > self._horizon_s()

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

    def _perturb(self, slot: Slot) -> Proposal | None:
        """The leader with the most promising splice, or else with a small change."""
        parent = self._parent(Stage.AFTER)
        for splice in self._offered_splices():
            steps = self._moves.fit(splice.onto(parent.steps))
            if proposal := self._admission.admit(steps, Stage.AFTER, parent, slot):
                self._splices.note_tried(splice)
                return proposal
        return self._draw(Stage.AFTER, slot)

    def _offered_splices(self) -> list[Splice]:
        return self._splices.of([*self._opening.suggested, *self._space.starts])

    def _refine(self, slot: Slot) -> Proposal | None:
        if self._plan.guided_share == 1:
            return None if self.pending else self._guided(slot)
        for move, account in sorted(self._accounts.items(), key=lambda item: item[1].spent):
            if move == "start":
                proposal = self._opening.propose(slot)
            else:
                proposal = self._guided(slot) if move == "guided" else self._draw(move, slot)
            if proposal:
                for other in self._accounts.values():  # A move with nothing to offer saves up no turns.
                    other.spent = max(other.spent, account.spent)
                account.spent += proposal.predicted_s / self._weight(account)
                return proposal
        return None

    def _restart(self, slot: Slot) -> Proposal | None:
        """A tiny circuit's best recipe can run out of neighbours while evaluations are still owed."""
        if self.pending or self.proposed >= self._plan.least_evaluations:
            return None
        drawn = (self._moves.fit(self._moves.scatter(weighed=self._pace.measures)) for _ in range(_DRAWS))
        return next(
            filter(None, (self._admission.admit(steps, "start", None, slot) for steps in drawn)), None
        )

    def _draw(self, move: str, slot: Slot, draws: int = _DRAWS) -> Proposal | None:
        if move == "reseed":
            for parent in self._families.worth_a_seed(lambda steps: self._reseeding_s(steps, slot)):
                steps = self._moves.fit(self._moves.reseed(parent.steps))
                if proposal := self._admission.admit(steps, move, parent, slot):
                    return proposal
            return None
        stage = Stage(move)
        for _ in range(draws):
            parent = self._parent(stage)
            steps = self._moves.fit(self._change(stage, parent.steps))
            if steps and stage is Stage.AFTER and slot.seat and slot.seat.should_leave(steps):
                continue
            if proposal := self._admission.admit(steps, move, parent, slot):
                return proposal
        return None

    def _reseeding_s(self, steps: Steps, slot: Slot) -> float:
        return self._pace.predict_s(replace(steps, seed=-1), slot.seat)

    def _parent(self, stage: Stage) -> Trial:
        leading = self._families.leading()
        decay = 0.2 if stage is Stage.AFTER else 0.4
        return self._rng.choices(leading, [decay**place for place in range(len(leading))])[0].best

    def _change(self, stage: Stage, steps: Steps) -> Steps:
        wants_splice = self._plan.perturbations and self._rng.random() < _SPLICED_SHARE
        if wants_splice and (splices := self._offered_splices()):
            return self._rng.choice(splices).onto(steps)
        if stage is Stage.ROUTER or self._rng.random() > 0.25:
            return self._moves.change(stage, steps)
        donor = self._rng.choice([*(f.best.steps for f in self._families.leading()), *self._space.starts])
        if stage is Stage.AFTER:
            return replace(steps, after=donor.after)
        return replace(steps, before=donor.before)

    def _guided(self, slot: Slot) -> Proposal | None:
        """The best of a batch of mutations, by expected improvement for its time."""
        only_move = self._plan.guided_share == 1
        allowance_s = _SURROGATE_SHARE * self._pace.workers * self._pace.elapsed_s
        affordable = only_move or not self._pace.timed or self._surrogate_s <= allowance_s
        if proposal := self._from_shortlist(slot):
            return proposal
        if self._scoring is None and affordable:
            self._scoring = self._score_mutations(slot)
        if self._scoring is not None and self._scoring.done():
            self._shortlist, self._scoring = self._scoring.result(), None
        return self._from_shortlist(slot)

    def _from_shortlist(self, slot: Slot) -> Proposal | None:
        while self._shortlist:
            chosen = self._shortlist.pop(0)
            if proposal := self._admission.admit(
                self._moves.fit(chosen.steps), "guided", chosen.parent, slot
            ):
                return proposal
        return None

    def _score_mutations(self, slot: Slot) -> Future[list[Proposal]] | None:
        ledger, stages = self._ledger, self._moves.stages
        observed = [(t.steps, t.score) for t in ledger.trials.values() if ledger.is_believed(t)]
        if not stages or (len(observed) < 6 and self._plan.guided_share < 1):
            return None
        started = time.thread_time()
        drawn = (self._draw(self._rng.choice(stages), slot, draws=_DRAWS_IN_A_BATCH) for _ in range(_BATCH))
        batch = list({proposal.steps: proposal for proposal in drawn if proposal}.values())
        self._surrogate_s += time.thread_time() - started
        if not batch:
            return None

        def shortlist() -> list[Proposal]:
            started = time.thread_time()
            worth = self._surrogate.log_expected_improvement(observed, [p.steps for p in batch])
            if self._plan.weighs_time:
                worth = worth - [math.log(proposal.predicted_s) for proposal in batch]
            self._surrogate_s += time.thread_time() - started
            return [batch[index] for index in (-worth).argsort(kind="stable")[: self._plan.guided_batch]]

        return self._background(shortlist)
