"""The paper's language-model baseline: chain of thought, with the recipes of five similar circuits."""

from __future__ import annotations

import json
import os
import re
from functools import cache
from pathlib import Path

from benchmarks.evaluation.corpus import StaticIndex, dataset_of
from benchmarks.evaluation.rivals.evaluator import evaluator
from benchmarks.evaluation.terms import CAP_S, SEED, Attempt, Means, Unready
from qutuner.circuits.features import SCALARS, features_of
from qutuner.circuits.write import dump_circuit
from qutuner.compilers import get_compiler
from qutuner.compilers.interface import Space
from qutuner.problem import Problem

EXAMPLES = 5
REPLY_TOKENS = 1024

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
End your answer with the passes to run, in order, as a JSON list of their names.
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
                temperature=0.0,
                seed=SEED,
                max_tokens=REPLY_TOKENS,
                timeout=CAP_S,
            )
        except openai.APITimeoutError:
            raise
        except openai.APIError as error:
            raise Unready(f"{means.llm_url}: {error}") from None
        passes = passes_in(reply.choices[0].message.content or "")
        if unknown := set(passes) - set(judge.space.after):
            raise ValueError(f"the reply names a pass that is not offered: {min(unknown)[:40]}")
        judge.score([steps := judge.after_routing(passes)])
        return judge.attempt(steps)


def passes_in(reply: str) -> list[str]:
    """The reply's last list of names."""
    if not (lists := re.findall(r'\[\s*"\w+"(?:\s*,\s*"\w+")*\s*\]', reply.replace("'", '"'))):
        raise ValueError("the reply holds no list of passes")
    return json.loads(lists[-1])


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
