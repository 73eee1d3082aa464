"""What a run of the full profile leaves in the checkout: labels, weights and the model card's figures."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from qutuner.errors import InputError
from qutuner.pipeline import layout
from qutuner.pipeline.model_card import update_model_card
from qutuner.pipeline.shards import Shards
from qutuner.pipeline.tables import read_table, write_table

MAX_BUNDLE_BYTES = 10_000_000


def keep_labels(params: dict[str, Any], run_folder: Path) -> None:
    for name in (*params["bundles"], *[layout.MEASURED_SHARDS] * bool(params["default_bundles"])):
        Shards(name, params["labels"], run_folder).keep()
    if (barred := params["corpus"]["barred"]) and (run_folder / layout.EVALUATION).exists():
        saved = read_table(run_folder / barred) if (run_folder / barred).exists() else []
        added = [row for row in read_table(run_folder / layout.EVALUATION) if row not in saved]
        write_table(run_folder / barred, [*saved, *added])


def promote(bundles: Sequence[str], run_folder: Path, checkout: Path) -> None:
    shipped = checkout / "src/qutuner/bundles"
    folders = [run_folder / layout.bundle_folder(name) for name in bundles]
    for folder in folders:
        if (size := sum(path.stat().st_size for path in folder.iterdir())) > MAX_BUNDLE_BYTES:
            raise InputError(f"{folder}: {size:,} bytes is too large to ship. Label fewer circuits for it.")
    for folder in folders:
        shutil.copytree(folder, shipped / folder.name, copy_function=shutil.copyfile, dirs_exist_ok=True)
    update_model_card(checkout / "docs/model-card.md", shipped)
    print(f"Promoted into {shipped}. Commit it with labels/ and docs/model-card.md.")
