"""The `train` stage. It reads one file of tensors, so it runs on a machine with no quantum library."""

from __future__ import annotations

import hashlib
import shutil
from typing import Any

from qutuner.models.dataset import Dataset
from qutuner.models.fitting import Schedule
from qutuner.models.manifest import read_manifest
from qutuner.models.training import Settings, train_bundle
from qutuner.pipeline import layout
from qutuner.pipeline.tables import write_json


def settings_of(params: dict[str, Any], bundle: str) -> Settings:
    fields = params["training"] | params["bundles"][bundle]["ranking"]
    return Settings(**fields | {model: Schedule(**fields[model]) for model in ("pruning", "ranker")})


def run(params: dict[str, Any], bundle: str) -> None:
    settings = settings_of(params, bundle)
    inputs = hashlib.sha256(layout.dataset(bundle).read_bytes() + repr(settings).encode()).hexdigest()[:16]
    folder, checkpoints = layout.bundle_folder(bundle), layout.CHECKPOINTS / bundle

    curves = train_bundle(Dataset.load(layout.dataset(bundle)), settings, folder, checkpoints / inputs)

    for model, history in curves.items():
        write_json(layout.losses(bundle) / f"{model}.json", history)
    manifest = read_manifest(folder)
    figures = {model: manifest.training[model] for model in curves}
    write_json(layout.metrics(bundle), figures | {"labels": manifest.labelling["reached"]})
    shutil.rmtree(checkpoints, ignore_errors=True)
