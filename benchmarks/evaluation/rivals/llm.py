"""The paper's language-model baseline: chain of thought, with the recipes of five similar circuits."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks.evaluation.corpus import StaticIndex, dataset_of
from benchmarks.evaluation.rivals.evaluator import evaluator
from benchmarks.evaluation.terms import CAP_S, SEED, Attempt, Means, Unready
from qutuner.circuits.features import SCALARS, features_of
from qutuner.circuits.write import dump_circuit
from qutuner.compilers import get_compiler
from qutuner.compilers.interface import Space
from qutuner.problem import Problem

EXAMPLES = 5
MOST_PASSES = 12
REASONING_CHARACTERS = 1500
REPLY_TOKENS = 2048  # More than the longest reply that the schema allows.

_PROMPT = """\
Choose the optimisation passes to run on a quantum circuit after it has been routed.
The aim is to lower 0.8 x two-qubit gates + 0.1 x one-qubit gates + 0.1 x depth.

The passes:
{passes}

The circuit, which may be cut short:
{circuit}

Its features: {features}

The best passes found for similar circuits:
{examples}

Think step by step: look at the circuit and its features, then at what the passes do, then at the examples.
Answer in JSON, with those steps as `reasoning`, and the names of the passes to run, in order, as `passes`.
"""


def ask_model(problem: Problem, compiler: str, means: Means) -> Attempt:
    import openai

    key = os.environ.get("LLM_API_KEY", "none")
    client = openai.OpenAI(base_url=means.llm_url, api_key=key, max_retries=0)
    _index(means.training, compiler)
    with evaluator(problem, compiler, "paper") as judge:
        try:
            reply = client.chat.completions.create(
                model=means.llm_model,
                messages=[{"role": "user", "content": _prompt(problem, compiler, judge.space, means)}],
                response_format=reply_format(judge.space.after),
                temperature=0.0,
                seed=SEED,
                max_tokens=REPLY_TOKENS,
                timeout=CAP_S,
            )
        except openai.APITimeoutError:
            raise
        except openai.APIError as error:
            raise Unready(f"{means.llm_url}: {error}") from None
        passes = passes_in(reply.choices[0].message.content or "", judge.space.after)
        judge.score([steps := judge.after_routing(passes)])
        attempt = judge.attempt(steps)
        return replace(attempt, notes=attempt.notes | {"passes": passes})


def reply_format(offered: Sequence[str]) -> dict[str, Any]:
    """The server samples within this schema. Both parts are bounded, or a small model never ends them."""
    passes = {"type": "string", "enum": list(offered)}
    parts = {
        "reasoning": {"type": "string", "maxLength": REASONING_CHARACTERS},
        "passes": {"type": "array", "items": passes, "minItems": 1, "maxItems": MOST_PASSES},
    }
    schema = {"type": "object", "properties": parts, "required": list(parts), "additionalProperties": False}
    return {"type": "json_schema", "json_schema": {"name": "recipe", "strict": True, "schema": schema}}


def passes_in(reply: str, offered: Sequence[str]) -> list[str]:
    """A server may ignore the schema."""
    passes = json.loads(reply)["passes"]
    if unknown := set(passes) - set(offered):
        raise ValueError(f"the reply names a pass that is not offered: {min(unknown)[:40]}")
    return passes


@cache
def _index(training: Path, compiler: str) -> StaticIndex:
    return StaticIndex(dataset_of(training, f"{compiler}-gates-paper"))


def _prompt(problem: Problem, compiler: str, space: Space, means: Means) -> str:
    training = means.training
    features, catalogue = features_of(problem.circuit), get_compiler(compiler).catalogue
    recipes = dataset_of(training, f"{compiler}-gates-paper").recipes
    nearest = _index(training, compiler).around(features, problem.from_zero).recipes[:EXAMPLES]
    examples = ([name for name in recipes[number].after if name in space.after] for number in nearest)
    return _PROMPT.format(
        passes="\n".join(f"- {name}: {catalogue[name].summary}" for name in space.after),
        circuit=dump_circuit(problem.circuit, "qasm2").decode()[: means.llm_characters],
        features=", ".join(
            f"{name} {value:.3g}" for name, value in zip(SCALARS, features.scalars, strict=True)
        ),
        examples="\n".join(map(json.dumps, examples)),
    )
