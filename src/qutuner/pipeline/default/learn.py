"""The `learn` stage. It reads one file, so it runs on a machine with no quantum library."""

from __future__ import annotations

import hashlib
import shutil
from collections import Counter
from random import Random
from typing import Any

from qutuner.errors import InputError
from qutuner.models.bundle import shipped_bundle
from qutuner.models.default.dataset import Example, load_examples
from qutuner.models.default.training import train, untrained
from qutuner.models.default.weights import Models
from qutuner.models.fitting import Schedule, accelerator, best_epoch
from qutuner.models.manifest import read_manifest
from qutuner.pipeline import layout
from qutuner.pipeline.tables import write_json

_LEAST_HELD_OUT = 1


def run(params: dict[str, Any]) -> None:
    config, (examples, columns) = params["learning"], load_examples(layout.EXAMPLES)
    if config["from_shipped"]:
        models, (taught, held_out) = _shipped(columns), _split(examples, config["held_out"], config["seed"])
    else:
        models, taught, held_out = untrained(examples, columns, config["seed"]), examples, []
    inputs = hashlib.sha256(layout.EXAMPLES.read_bytes() + repr(config).encode()).hexdigest()[:16]
    checkpoints = layout.CHECKPOINTS / layout.DEFAULT

    history, losses = train(
        models, taught, Schedule(**config["schedule"]), config["seed"], checkpoints / inputs
    )

    training = {"hardware": accelerator().type, "settings": config, "best_epoch": best_epoch(history)}
    training |= {"losses": losses}
    if held_out:
        from qutuner.models.default.comparing import compared

        training["held_out"] = compared(models, _shipped(columns), held_out)
    models.save(layout.LEARNT)
    names = {"figures": models.figures, "columns": models.columns, "tokens": models.tokens}
    write_json(
        layout.LEARNT / layout.ABOUT,
        names | _about(examples, params["samples"]["leave_out"]) | {"training": training},
    )
    write_json(layout.losses(layout.DEFAULT) / "models.json", history)
    shutil.rmtree(checkpoints, ignore_errors=True)


def _shipped(columns: list[str]) -> Models:
    """Every default bundle has these weights."""
    manifest = read_manifest(folder := shipped_bundle("qiskit", "gates", "default"))
    if manifest.columns != columns:
        raise InputError(
            "The shipped bundles know other recipes than these. Set learning.from_shipped=false."
        )
    return Models.load(folder, manifest.figures, manifest.columns, manifest.tokens)


def _split(examples: list[Example], share: float, seed: int) -> tuple[list[Example], list[Example]]:
    """By circuit, since one of the user's is a sample for each compiler. If any are theirs, only those."""
    own = [example for example in examples if example.about["family"] == "own"]
    circuits = sorted({example.about["seed"] for example in own or examples})
    held = set(Random(seed).sample(circuits, max(_LEAST_HELD_OUT, round(share * len(circuits)))))
    taught = [example for example in examples if example.about["seed"] not in held]
    if len(taught) < 2:
        raise InputError("Too few circuits are left to learn from, once some are held out. Add more.")
    return taught, [example for example in examples if example.about["seed"] in held]


def _about(examples: list[Example], left_out: list[str]) -> dict[str, Any]:
    def counts(field: str) -> dict[str, int]:
        return dict(Counter(str(example.about[field]) for example in examples).most_common())

    corpus = {field: counts(field) for field in ("form", "device", "compiler", "objective")}
    sizes = {
        "samples": len(examples),
        "families": len(counts("family")),
        "families_left_out": left_out,
        "max_qubits": max(example.about["width"] for example in examples),
        "max_two_qubit": max(example.about["two_qubit"] for example in examples),
    }
    outcomes = [outcome for example in examples for outcome in example.outcomes]
    seconds = sum(sum(outcome.step_seconds.values()) for outcome in outcomes)
    labelling = {"recipes": len(outcomes), "core_hours": round(seconds / 3600, 2), "checks": counts("check")}
    return {"corpus": corpus | sizes, "labelling": labelling}
