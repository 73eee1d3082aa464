"""The `pack` stage: the learnt weights, with the index of one objective, as a bundle."""

from __future__ import annotations

import json
import shutil
from importlib.metadata import version
from typing import Any

from qutuner.models.bundle import shipped_bundle
from qutuner.models.default.dataset import load_examples
from qutuner.models.default.retrieval import Library
from qutuner.models.files import PRUNING_FILE, RANKER_FILE, load_index, save_index, version_of
from qutuner.models.manifest import Manifest
from qutuner.pipeline import layout
from qutuner.pipeline.default import menu
from qutuner.pipeline.tables import write_json


def run(params: dict[str, Any], bundle: str) -> None:
    compiler, objective, preset = bundle.split("-")
    about, folder = json.loads((layout.LEARNT / layout.ABOUT).read_bytes()), layout.bundle_folder(bundle)
    examples, columns = load_examples(layout.EXAMPLES)
    library = Library.empty(len(columns))
    if params["learning"]["from_shipped"]:
        arrays, recipes = load_index(shipped_bundle(compiler, objective, preset))
        library = Library(**arrays, recipes=recipes)
    library = library.extended(examples, objective, menu.ENDINGS)

    folder.mkdir(parents=True, exist_ok=True)
    for name in (PRUNING_FILE, RANKER_FILE):
        shutil.copyfile(layout.LEARNT / name, folder / name)
    save_index(folder, {"vectors": library.vectors, "places": library.places}, library.recipes)
    Manifest(
        **about,
        name=bundle,
        version=version_of(folder),
        compiler=compiler,
        compiler_version=version(compiler),
        objective=objective,
        preset=preset,
        device=", ".join(about["corpus"]["device"]),
        candidates=params["approaches"],
    ).save(folder)
    write_json(layout.metrics(bundle), about["training"] | {"recipes": len(library.recipes)})
