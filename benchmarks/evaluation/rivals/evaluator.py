"""QuTuner's own evaluator, with its workers and caches, lent to a rival search."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from benchmarks.evaluation.terms import CAP_S, Attempt
from qutuner.circuits.placed import Placed
from qutuner.models.threads import one_thread
from qutuner.pipeline.label import score_of
from qutuner.problem import Problem
from qutuner.search.offline import Session
from qutuner.search.policies.surrogate import warm_up
from qutuner.steps import Steps
from qutuner.workers.pool import shared_pool
from qutuner.workers.threads import usable_cores

EVALUATION_CAP_S = 10.0  # Or one slow pass could take a search's whole time.
FAILED = -1.0


class Evaluator:
    """Scores recipes until its time is up. Like the paper's searches, it checks no equivalence."""

    def __init__(self, session: Session, objective: str, started: float, limit_s: float) -> None:
        self._cap_s = min(EVALUATION_CAP_S, limit_s / 4)
        self.space = session.affordable(self._cap_s / 2)  # As QuTuner skips what cannot finish.
        self.scores = {session.space.baseline: 0.0}
        self._session, self._objective = session, objective
        self._failures = 0
        self._started, self._limit_s = started, limit_s

    @property
    def left_s(self) -> float:
        return self._started + self._limit_s - time.monotonic()

    def after_routing(self, passes: Sequence[str]) -> Steps:
        return replace(self.space.baseline, after=tuple(passes))

    def score(self, recipes: Sequence[Steps]) -> list[float]:
        new = [steps for steps in dict.fromkeys(recipes) if steps not in self.scores]
        while new and self.left_s > 0:
            # A few for each worker, so that all stay busy and the time limit is still kept.
            rounds = 3 if self.left_s > 3 * self._cap_s else 1
            batch, new = new[: rounds * usable_cores()], new[rounds * usable_cores() :]
            costs = self._session.evaluate(batch, min(self._cap_s, self.left_s))
            for steps, cost in zip(batch, costs, strict=True):
                score = score_of(self._session, self._objective, cost)
                self.scores[steps] = FAILED if score is None else max(score, FAILED)
                self._failures += score is None
        return [self.scores.get(steps, FAILED) for steps in recipes]

    def attempt(self, steps: Steps | None = None) -> Attempt:
        """That recipe's result, or the best so far. Fetching it from a worker is not timed."""
        seconds = time.monotonic() - self._started
        notes = {"seconds": seconds, "evaluations": len(self.scores), "failed_evaluations": self._failures}
        notes["capped"] = seconds >= CAP_S
        steps = steps or max(self.scores, key=self.scores.__getitem__)
        if (compiled := self._session.compiled(steps, 2 * EVALUATION_CAP_S)) is None:
            raise ValueError("the recipe does not compile")
        return Attempt(Placed.of(compiled.unpack()), notes)


@contextmanager
def evaluator(problem: Problem, compiler: str, preset: str, limit_s: float = CAP_S) -> Iterator[Evaluator]:
    warm_up()
    shared_pool().warm(usable_cores())
    started = time.monotonic()
    with Session(problem, compiler, preset, usable_cores(), baseline_cap_s=CAP_S) as session, one_thread():
        yield Evaluator(session, problem.objective, started, limit_s)
