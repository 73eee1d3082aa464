"""The paper's reinforcement-learning baseline: a PPO agent that adds passes until it chooses to stop."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3 import PPO

from benchmarks.evaluation.rivals.evaluator import EVALUATION_CAP_S, FAILED
from benchmarks.evaluation.terms import SEED, Attempt, Means
from qutuner.circuits.features import SCALARS, features_of
from qutuner.circuits.placed import Placed
from qutuner.circuits.read import parse_circuit
from qutuner.compilers import get_compiler
from qutuner.devices import load_device
from qutuner.objectives import OBJECTIVES
from qutuner.passes.entry import Stage
from qutuner.pipeline import layout
from qutuner.pipeline.tables import read_table
from qutuner.problem import Problem
from qutuner.search.offline import Session
from qutuner.workers.pool import shared_pool

TRAINING_STEPS = 40_960  # The paper trains for 2,000,000.
TRAINING_CIRCUITS, MOST_TRAINING_GATES = 4000, 40
STEP_PENALTY, MOST_PASSES = 0.015, 12
PASSES = [e.name for e in get_compiler("qiskit").catalogue.values() if e.paper and Stage.AFTER in e.stages]


class PassChoice(gymnasium.Env):
    """One episode builds one circuit's optimisation stage. The last action is to stop."""

    action_space = gymnasium.spaces.Discrete(len(PASSES) + 1)
    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (len(SCALARS) + 4 + len(PASSES),))

    def __init__(self, next_problem: Callable[[np.random.Generator], Problem]) -> None:
        self._next_problem = next_problem
        self._open = ExitStack()

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict]:
        super().reset(seed=seed)
        self.close()
        problem = self._next_problem(self.np_random)
        self.session = self._open.enter_context(Session(problem, "qiskit", "paper"))
        self._offered = self.session.affordable(EVALUATION_CAP_S / 2).after
        self.steps = replace(self.session.space.baseline, after=())
        self._scalars = np.log1p(features_of(problem.circuit).scalars)
        self._chosen = np.zeros(len(PASSES))
        return self._look()[0], {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict]:
        stops = action == len(PASSES)
        if not stops:
            self._chosen[action] += 1
            if PASSES[action] in self._offered:
                self.steps = replace(self.steps, after=(*self.steps.after, PASSES[action]))
        observation, score = self._look()
        if score is None:
            return observation, FAILED, True, False, {}
        if stops or self._chosen.sum() >= MOST_PASSES:
            return observation, max(score, FAILED) - STEP_PENALTY * self._chosen.sum(), True, False, {}
        return observation, 0.0, False, False, {}

    def close(self) -> None:
        self._open.close()

    def _look(self) -> tuple[np.ndarray, float | None]:
        (cost,), baseline = self.session.evaluate([self.steps], EVALUATION_CAP_S), self.session.baseline_cost
        changes = np.clip(OBJECTIVES["gates"].changes(cost or baseline, baseline), -3, 1)
        parts = self._scalars, changes, [self._chosen.sum() / MOST_PASSES], self._chosen
        return np.concatenate(parts, dtype=np.float32), cost and OBJECTIVES["gates"].score(cost, baseline)


def train(means: Means) -> None:
    if _policy_file(means.training).exists():
        return
    rows = read_table(means.training / layout.CORPUS)
    rows = [
        row for row in rows if row["source"] == "qcircuitbench" and row["two_qubit"] <= MOST_TRAINING_GATES
    ]
    rows = np.random.default_rng(SEED).permutation(rows)[:TRAINING_CIRCUITS]
    device = load_device("fake_washington")

    def draw(rng: np.random.Generator) -> Problem:
        row = rng.choice(rows)
        return Problem(parse_circuit(row["qasm"], row["name"]).circuit, device, True, SEED)

    with PassChoice(draw) as choice:
        agent = PPO("MlpPolicy", choice, 1e-4, batch_size=2048, clip_range=0.2, seed=SEED, verbose=1)
        if (unfinished := _policy_file(means.training).with_suffix(".part")).exists():
            agent = PPO.load(unfinished, choice, seed=None)
        while agent.num_timesteps < TRAINING_STEPS:
            agent.learn(agent.n_steps, reset_num_timesteps=False).save(unfinished)
    unfinished.rename(_policy_file(means.training))


def _policy_file(training: Path) -> Path:
    return training / "evaluation" / f"ppo-{TRAINING_STEPS}.zip"


@cache
def _agent(training: Path) -> PPO:
    return PPO.load(_policy_file(training))


def follow_policy(problem: Problem, compiler: str, means: Means) -> Attempt:
    agent = _agent(means.training)
    shared_pool().warm(1)
    started = time.monotonic()
    with PassChoice(lambda rng: problem) as choice:
        observation, ended = choice.reset()[0], False
        while not ended:
            observation, _, ended, *_ = choice.step(int(agent.predict(observation, deterministic=True)[0]))
        if (compiled := choice.session.compiled(choice.steps, EVALUATION_CAP_S)) is None:
            raise ValueError("the recipe does not compile")
    notes = {"seconds": time.monotonic() - started, "training_steps": agent.num_timesteps}
    return Attempt(Placed.of(compiled.unpack()), notes)
