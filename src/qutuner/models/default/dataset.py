"""Everything that the default models are trained on, in one file that needs no quantum library to read."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from qutuner.models.default.situation import Situation
from qutuner.steps import Steps

FAILED = -1.0  # How far a recipe that failed, or could not be used, counts as behind the best.


@dataclass(frozen=True)
class Outcome:
    recipe: Steps  # As the menu has it.
    steps: Steps  # As it ran, with all its parameters.
    gains: list[float]  # Over the quickest recipe, by objective. NaN where that is not known.
    step_seconds: dict[str, float]  # Of the steps that were not cached.
    seconds: float  # With nothing cached.
    was_killed: bool  # Its one time is then a lower bound.


@dataclass(frozen=True)
class Example:
    """One sample. Its outcomes begin with the quickest recipe's, and then `compared` at one effort."""

    about: dict[str, Any]
    situation: Situation
    embedding: list[float]
    compared: int
    outcomes: list[Outcome]


def save_examples(path: Path, examples: list[Example], columns: list[str]) -> None:
    arrays, rows = {}, []
    for number, example in enumerate(examples):
        situation = example.situation
        arrays[f"nodes {number}"], arrays[f"strengths {number}"] = situation.nodes, situation.strengths
        arrays[f"edges {number}"] = situation.edges.astype(np.int16, order="C")
        outcomes = [
            vars(each) | {"recipe": each.recipe.to_dict(), "steps": each.steps.to_dict()}
            for each in example.outcomes
        ]
        rows.append(vars(example) | {"situation": situation.figures, "outcomes": outcomes})
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(save(arrays, metadata={"qutuner": json.dumps({"columns": columns, "examples": rows})}))


def load_examples(path: Path) -> tuple[list[Example], list[str]]:
    """With the names of the embedding's columns."""
    examples = []
    with safe_open(path, framework="np") as file:
        header = json.loads(file.metadata()["qutuner"])
        for number, row in enumerate(header["examples"]):
            nodes, edges, strengths = (
                file.get_tensor(f"{p} {number}") for p in ("nodes", "edges", "strengths")
            )
            situation = Situation(row["situation"], nodes, edges.astype(np.int64), strengths)
            outcomes = [
                Outcome(**each | {part: Steps.from_dict(each[part]) for part in ("recipe", "steps")})
                for each in row["outcomes"]
            ]
            examples.append(Example(**row | {"situation": situation, "outcomes": outcomes}))
    return examples, header["columns"]
